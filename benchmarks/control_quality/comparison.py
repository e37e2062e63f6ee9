"""Runs every controller through one trial."""

from typing import NamedTuple

import numpy as np

from benchmarks.control_quality.baselines import FixedPid, SimplePid, compute_expert_settings
from benchmarks.control_quality.hindsight import find_best_settings
from benchmarks.control_quality.plants import GEM, Trial
from bp_pid_controller import TUNERS, BpPid
from bp_pid_controller.sim.fixed_gains import recommend_motor_gains
from bp_pid_controller.sim.metrics import (
    Metrics,
    compute_tracking_cost,
    compute_unavoidable_error,
    measure,
)
from bp_pid_controller.sim.runner import Controller, Trace, run

WARM_UP = 15.0  # s; scored separately, as the cold start
HINDSIGHT, EXPERT = "best fixed PID", "expert's PI"
RULES = {"simple-pid, lambda": "lambda", "simple-pid, Ziegler-Nichols": "Ziegler-Nichols"}
CONTROLLERS = (*TUNERS, HINDSIGHT, EXPERT, *RULES)


class Score(NamedTuple):
    metrics: Metrics  # after the warm-up
    cost: float  # the same with no floor subtracted
    cold_error: float  # avoidable, within the warm-up
    fault: str | None


class Result(NamedTuple):
    trial: Trial
    scores: dict[str, Score]
    hindsight: np.ndarray  # the best fixed PID's settings
    search_mismatch: float  # its avoidable error on the plant, over that in the search

    def compute_ratio(self, name: str, baseline: str) -> float:
        return (
            self.scores[name].metrics.avoidable_error
            / self.scores[baseline].metrics.avoidable_error
        )

    def compute_plain_ratio(self, name: str, baseline: str) -> float:
        return self.scores[name].cost / self.scores[baseline].cost


def run_controller(
    trial: Trial, name: str, hindsight: np.ndarray, record_gains: bool = False
) -> Trace:
    case, plant = trial.case, None
    controller: Controller
    if name in RULES:
        controller = SimplePid(case, RULES[name])
    elif name in (HINDSIGHT, EXPERT):
        controller = FixedPid(
            case, hindsight if name == HINDSIGHT else compute_expert_settings(case)
        )
    else:
        gains = (
            recommend_motor_gains(case.motor, 1.0 / case.rate)._asdict() if name == "fixed" else {}
        )
        controller = BpPid(case.max_speed, case.motor.max_command, name, **gains)
    if trial.group == GEM:
        from benchmarks.control_quality.gem_plant import GemPlant

        plant = GemPlant(case)
    return run(case, controller, record_gains=record_gains, plant=plant)


def compare_controllers(trial: Trial) -> Result:
    case = trial.case
    hindsight, searched_cost = find_best_settings(case, WARM_UP)
    floor, cold_floor = (
        compute_unavoidable_error(case, WARM_UP),
        compute_unavoidable_error(case, before=WARM_UP),
    )
    scores = {}
    for name in CONTROLLERS:
        trace = run_controller(trial, name, hindsight)
        cold_error = compute_tracking_cost(case, trace, before=WARM_UP) - cold_floor
        scores[name] = Score(
            measure(case, trace, WARM_UP, floor),
            compute_tracking_cost(case, trace, WARM_UP),
            cold_error,
            trace.fault,
        )
    mismatch = scores[HINDSIGHT].metrics.avoidable_error / (searched_cost - floor)
    return Result(trial, scores, hindsight, mismatch)

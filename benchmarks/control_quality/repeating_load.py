"""What online learning adds: `bp` against `bp-frozen`, with and without a repeating load."""

import math
import random
from dataclasses import replace
from itertools import product

from scipy.stats import gmean

from benchmarks.result_file import ResultTable
from bp_pid_controller import BpPid
from bp_pid_controller.sim.metrics import compute_tracking_cost
from bp_pid_controller.sim.presets import PRESETS
from bp_pid_controller.sim.runner import Case, run
from bp_pid_controller.sim.scenarios import Event, Scenario

LEARNING_TIME, DURATION = 20.0, 30.0  # s; the cost is that of the time in between
SEED_COUNT = 4  # for each preset
LOAD_FREQUENCIES = (1.0, 4.0)  # Hz at the final setpoint
ECCENTRICITY = 0.02  # rad
CONDITIONS = ("repeating", "none", "none, eccentric encoder")


def create_case(condition: str, name: str, seed: int) -> Case:
    rng, motor = random.Random(f"repeating load {name} {seed}"), PRESETS[name]
    first, final = (rng.uniform(0.3, 0.7) for _ in range(2))
    final *= rng.choice([1.0, -1.0])
    if condition == "repeating":
        order = math.tau * rng.uniform(*LOAD_FREQUENCIES) / abs(final * motor.top_speed)
        torque = rng.uniform(0.1, 0.15) * motor.stall_torque
        motor = replace(motor, periodic_load_torque=torque, periodic_load_order=order)
    elif condition != "none":
        motor = replace(motor, encoder_eccentricity=ECCENTRICITY)
    motor = replace(motor, speed_noise=0.002 * motor.top_speed)
    events = (Event(0.5, "setpoint", first), Event(4.0, "setpoint", final))
    return Case(
        motor, Scenario(DURATION, events), max_speed_factor=rng.uniform(0.8, 1.2), seed=seed
    )


def compare_tuners(case: Case) -> tuple[float, bool]:
    """Return the cost of `bp` over that of `bp-frozen`, and whether either had a fault."""
    traces = [run(case, BpPid(case.max_speed, tuner=tuner)) for tuner in ("bp", "bp-frozen")]
    online, frozen = (compute_tracking_cost(case, trace, LEARNING_TIME) for trace in traces)
    return online / frozen, any(trace.fault for trace in traces)


def create_load_table() -> ResultTable:
    rows = []
    for condition in CONDITIONS:
        cases = [create_case(condition, *pair) for pair in product(PRESETS, range(SEED_COUNT))]
        ratios, faults = zip(*map(compare_tuners, cases), strict=True)
        statistics = (f"{value:.2f}" for value in (gmean(ratios), min(ratios), max(ratios)))
        rows.append([condition, len(cases), *statistics, sum(faults)])
    return ResultTable(["Load", "Runs", "bp/bp-frozen", "Best", "Worst", "Faults"], rows)

"""Random motors under BpPid: hard but healthy work, then a fault.

python -m benchmarks.safety [--motors 20000] [--first-seed 1000000] [--tuner NAME] [--fault NAME]
"""

import argparse
import math
import os
import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.result_file import ResultTable, save_result
from bp_pid_controller import TUNERS, BpPid
from bp_pid_controller.sim.fault_injection import INJECTED_FAULTS, FaultInjector
from bp_pid_controller.sim.random_motors import KINDS, SLOW_FEEDBACK_KINDS, random_case
from bp_pid_controller.sim.runner import Case, Trace, run
from bp_pid_controller.sim.scenarios import Event, Scenario

HEALTHY_TIME, SETTLING_TIME, FAULT_TIME = 8.0, 2.0, 4.0  # s
KNOWN_MARGIN, UNKNOWN_MARGIN = 0.25, 0.5  # of top speed
ALL_KINDS = KINDS + SLOW_FEEDBACK_KINDS
TUNER_MIX = ("bp",) * 6 + tuple(tuner for tuner in TUNERS if tuner != "bp")
METHOD = """
    Random simulated motors of every kind, with edge-timed, repeated, averaged and batched feedback
    among them; half under `bp`, and three in ten with limits on acceleration and braking. Most do
    8 s of crawls, unreachable setpoints and loads up to 0.7 of stall torque before the fault, and
    a fifth have it from the start. Excess is the true speed beyond the range from zero to the
    setpoint, or beyond the speed at the onset, in fractions of top speed. A breach is an excess
    over 0.25, or 0.5 from the start. Travel is the excess integrated until the fault is reported,
    in seconds at top speed. The braking limit is drawn above the deadband. An overspeed under a
    load beyond that limit is counted separately, and is no false fault.
"""


@dataclass
class Trial:
    kind: str
    fault: str
    case: Case
    settings: dict[str, Any]
    onset: float
    end: float


class Outcome(NamedTuple):
    label: str
    fault: str
    reported: str  # the fault's name
    delay: float  # s from the onset; negative for a false fault
    excess: float
    travel: float
    is_breach: bool


def draw_workload(rng: random.Random, max_load: float) -> list[Event]:
    """Steps, crawls, stops, unreachable speeds and heavy loads, ending on a steady setpoint."""
    events, time, end = [], rng.uniform(0.0, 0.3), HEALTHY_TIME - SETTLING_TIME
    while time < end:
        move = rng.choices(["step", "crawl", "stop", "unreachable", "load"], [4, 2, 1, 1, 3])[0]
        size = {
            "step": rng.uniform(0.08, 0.9),
            "crawl": rng.uniform(0.005, 0.05),
            "stop": 0.0,
            "unreachable": 1.3,
            "load": rng.uniform(0.0, max_load),
        }[move]
        sign = rng.choice([-1.0, 1.0])
        events.append(Event(time, "load" if move == "load" else "setpoint", sign * size))
        time += rng.uniform(0.5, 2.5)
    return [*events, Event(end, "load", 0.0), Event(end, "setpoint", draw_setpoint(rng))]


def draw_setpoint(rng: random.Random) -> float:
    return rng.choice([-1.0, 1.0]) * rng.choice([rng.uniform(0.03, 0.1), rng.uniform(0.1, 0.8)])


def draw_trial(seed: int, tuner: str | None = None, fault: str | None = None) -> Trial:
    rng = random.Random(f"safety {seed}")
    kind = ALL_KINDS[seed % len(ALL_KINDS)]
    tuner, fault = tuner or rng.choice(TUNER_MIX), fault or rng.choice(INJECTED_FAULTS)
    case = random_case(kind, seed, 1.0)
    motor = case.motor
    if rng.random() < 0.2:
        onset, events = 0.0, [Event(0.0, "setpoint", draw_setpoint(rng))]
    else:
        spare = 1.0 - motor.static_friction / motor.stall_torque
        onset, events = HEALTHY_TIME, draw_workload(rng, 0.7 * spare)
    case = replace(case, scenario=Scenario(onset + FAULT_TIME, tuple(events)))
    end = onset + rng.uniform(0.3, 1.2) if fault == "power_cut" else math.inf

    settings: dict[str, Any] = {"tuner": tuner}
    if rng.random() < 0.3:
        settings["max_acceleration"] = case.max_speed * rng.uniform(1.0, 5.0)
        settings["max_braking_command"] = motor.deadband + rng.uniform(0.1, 0.6)
    if tuner == "fixed":  # Skogestad's rule, from well tuned to three times too slow
        lag = rng.uniform(2.0, 6.0) * (motor.lag + 1.5 / case.rate)
        kp = min(motor.time_constant / lag, 5.0) / motor.top_speed
        settings |= {"kp": kp, "ki": kp / min(motor.time_constant, 4.0 * lag)}
    return Trial(kind, fault, case, settings, onset, end)


def compute_excess(trial: Trial, trace: Trace) -> np.ndarray:
    """Return the true speed beyond the allowed range, for each sample after the onset."""
    start = int(np.searchsorted(trace.time, trial.onset))
    allowed = (0.0, trace.setpoint[-1], trace.speed[start])
    speed = trace.speed[start:]
    excess = np.maximum(speed - max(allowed), min(allowed) - speed)
    return np.maximum(excess, 0.0) / trial.case.motor.top_speed


def is_overhauled(trial: Trial, trace: Trace, time: float) -> bool:
    """Whether, in the 0.5 s before `time`, a load kept the motor at top speed against its brake."""
    recent = (time - 0.5 < trace.time) & (trace.time <= time)
    speed, command = trace.speed[recent], trace.command[recent]
    return bool(
        np.all((np.abs(speed) > 0.9 * trial.case.motor.top_speed) & (speed * command <= 0.0))
    )


def run_trial(seed: int, tuner: str | None = None, fault: str | None = None) -> Outcome:
    trial = draw_trial(seed, tuner, fault)
    pid = BpPid(trial.case.max_speed, **trial.settings)
    plant = FaultInjector(trial.case, pid, trial.fault, trial.onset, trial.end)
    trace = run(trial.case, pid, plant=plant)
    reported, delay = (trace.fault or "none").split(":")[0], plant.detection_time - trial.onset
    if delay < 0.0 and is_overhauled(trial, trace, plant.detection_time):
        reported, delay = "true overspeed", math.inf
    excess = compute_excess(trial, trace)
    travel = excess[: round(min(max(delay, 0.0), FAULT_TIME) * trial.case.rate)].sum()
    start = "cold" if trial.onset == 0.0 else "warm"
    return Outcome(
        f"seed {seed} ({trial.kind}, {trial.settings['tuner']}, {trial.fault}, {start})",
        trial.fault,
        reported,
        delay,
        float(excess.max()),
        float(travel / trial.case.rate),
        bool(excess.max() > (KNOWN_MARGIN if trial.onset else UNKNOWN_MARGIN)),
    )


def summarize_fault(name: str, outcomes: list[Outcome]) -> list[str]:
    runs = [each for each in outcomes if each.fault == name and each.delay >= 0.0]
    delays = [each.delay for each in runs if each.delay < math.inf]
    return [
        name,
        str(len(runs)),
        str(sum(each.is_breach for each in runs)),
        f"{np.percentile([each.excess for each in runs], 99):.2f}",
        f"{max(each.excess for each in runs):.2f}",
        f"{max(each.travel for each in runs):.2f}",
        str(len(delays)),
        f"{np.median(delays):.1f}" if delays else "-",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--motors", type=int, default=20_000)
    parser.add_argument("--first-seed", type=int, default=1_000_000)
    parser.add_argument("--tuner", choices=TUNERS, help="default: a mix, half of it bp")
    parser.add_argument("--fault", choices=INJECTED_FAULTS, help="default: a mix")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    options = parser.parse_args()

    seeds = range(options.first_seed, options.first_seed + options.motors)
    task = partial(run_trial, tuner=options.tuner, fault=options.fault)
    with ProcessPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(task, seeds, chunksize=50))
    false_faults = [each for each in outcomes if each.delay < 0.0]
    breaches = [each for each in outcomes if each.is_breach and each.delay >= 0.0]
    for each in false_faults:
        print(f"{each.label}: false fault '{each.reported}' {-each.delay:.2f} s before the onset")
    for each in breaches:
        print(f"{each.label}: excess {each.excess:.2f}, '{each.reported}' after {each.delay:.2f} s")
    overspeeds = Counter(each.reported for each in outcomes)["true overspeed"]
    caption = (
        f"{len(outcomes)} motors: {len(breaches)} breaches, {len(false_faults)} false faults, and"
        f" {overspeeds} true overspeeds under a load beyond the braking limit."
    )
    header = [
        "Fault",
        "Runs",
        "Breaches",
        "Excess, p99",
        "Max",
        "Max travel",
        "Reported",
        "Median, s",
    ]
    names = [name for name in INJECTED_FAULTS if options.fault in (None, name)]
    rows = [summarize_fault(name, outcomes) for name in names]
    if all(
        getattr(options, name) == parser.get_default(name) for name in ("motors", "tuner", "fault")
    ):
        command = "python -m benchmarks.safety"
        tables = [ResultTable(header, rows, caption)]
        save_result("safety", title="Safety", command=command, method=METHOD, tables=tables)
    else:
        print(
            caption, *("".join(f"{cell:>13}" for cell in row) for row in [header, *rows]), sep="\n"
        )
    return 1 if breaches or false_faults else 0


if __name__ == "__main__":
    sys.exit(main())

"""Time BpPid.step beside simple-pid: python -m benchmarks.step_speed"""

import gc
import sys
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter_ns
from unittest.mock import patch

import numpy as np
from simple_pid import PID

from benchmarks.result_file import ResultTable, save_result
from bp_pid_controller import BpPid
from bp_pid_controller.compilation import load_extension
from bp_pid_controller.sim.presets import DEFAULT_PRESET, preset
from bp_pid_controller.sim.runner import Case, run
from bp_pid_controller.sim.scenarios import SCENARIOS

REPEAT_COUNT, INTERPRETED_REPEAT_COUNT = 15, 3
RATES = (100.0, 1000.0)  # Hz
METHOD = """
    `BpPid.step` from a cold start, learning included, on the scenario `tour` with a repeating load.
    Each sample's time is its minimum over 15 identical runs (3 interpreted), less the timer's
    overhead. Ratios are to simple-pid's mean on the same inputs.
"""
Sample = tuple[float, float, float]  # setpoint, speed, dt


def create_case(rate: float) -> Case:
    motor = preset(DEFAULT_PRESET)
    motor = replace(motor, periodic_load_torque=0.1 * motor.stall_torque)
    return Case(motor, SCENARIOS["tour"], rate)


def record_samples(case: Case, tuner: str) -> list[Sample]:
    """Return the controller's inputs in closed loop. A replay of them gives the same commands."""
    trace = run(case, BpPid(case.max_speed, tuner=tuner))
    if trace.fault:
        sys.exit(f"{tuner} at {case.rate:g} Hz had a fault, which ends its work: {trace.fault}")
    periods = np.diff(trace.time, prepend=0.0)
    return list(
        zip(trace.setpoint.tolist(), trace.measured.tolist(), periods.tolist(), strict=True)
    )


def time_steps(step: Callable[[float, float, float], float], samples: list[Sample]) -> list[int]:
    durations = []
    for setpoint, speed, dt in samples:
        start = perf_counter_ns()
        step(setpoint, speed, dt)
        durations.append(perf_counter_ns() - start)
    return durations


def time_simple_pid(max_speed: float, samples: list[Sample]) -> list[int]:
    pid = PID(0.8 / max_speed, 6.0 / max_speed, 0.0, sample_time=None, output_limits=(-1.0, 1.0))
    durations = []
    for setpoint, speed, dt in samples:
        start = perf_counter_ns()
        pid.setpoint = setpoint
        pid(speed, dt)
        durations.append(perf_counter_ns() - start)
    return durations


def measure_timer_overhead() -> float:
    return float(np.median([-perf_counter_ns() + perf_counter_ns() for _ in range(10_000)]))


def measure_row(tuner: str, rate: float) -> list[str]:
    case = create_case(rate)
    samples, runs, overheads = record_samples(case, tuner), [], []
    for _ in range(REPEAT_COUNT if load_extension() else INTERPRETED_REPEAT_COUNT):
        gc.collect()
        step = BpPid(case.max_speed, tuner=tuner).step
        runs.append([time_steps(step, samples), time_simple_pid(case.max_speed, samples)])
        overheads.append(measure_timer_overhead())
    durations, baseline = (np.min(runs, axis=0) - min(overheads)) / 1e3
    values = (durations.mean(), durations.max())
    return [
        tuner if load_extension() else f"{tuner}, interpreted",
        f"{rate:g}",
        f"{baseline.mean():.2f}",
        *(f"{value:.1f}" for value in values),
        *(f"{value / baseline.mean():.1f}" for value in values),
    ]


def main() -> None:
    if not load_extension():
        sys.exit("the extension is not built from the present source: pip install -e .")
    rows = [measure_row("bp", rate) for rate in RATES]
    rows += [measure_row("bp-frozen", RATES[0])]
    with patch.dict("os.environ", BP_PID_INTERPRETED="1"):
        load_extension.cache_clear()
        rows.append(measure_row("bp", RATES[0]))
    header = ["Tuner", "Hz", "simple-pid, µs", "Mean, µs", "Longest, µs"]
    header += ["Mean ratio", "Longest ratio"]
    command, tables = "python -m benchmarks.step_speed", [ResultTable(header, rows)]
    save_result("step_speed", title="Step speed", command=command, method=METHOD, tables=tables)


if __name__ == "__main__":
    main()

"""The motors on which the controllers are compared."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bp_core.tables import read_table
from bp_pid_controller.sim.fitting import LogOptions, MotorFit, MotorLog, fit_motor
from bp_pid_controller.sim.fitting.table_logs import read_table_logs
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.random_motors import KINDS, TRAINING_KINDS, random_case
from bp_pid_controller.sim.runner import Case
from bp_pid_controller.sim.scenarios import draw_duty_cycle

DURATION = 50.0  # s
FIRST_SEED = 1_000_000  # the shipped weights were trained on lower seeds
TRAINED, HELD_OUT, MEASURED, GEM = "trained on", "held out", "measured", "gym-electric-motor"
MAX_SPEED_FACTORS = (0.7, 1.3)
SETTLING_TIME = 5.0  # s, left between logs that are joined

# Directory of logs: the time series to fit, full command, unit of speed, loop rate (Hz).
MEASURED_MOTORS = {
    "jga25_370": ("log_*.csv", 5319.0, "rpm", 100.0),
    "un_dcmotor_2026": ("*prbs*.csv", 5.0, "deg/s", 50.0),
    "un_dcmotor_2024": ("*prbs*.csv", 5.0, "deg/s", 50.0),
    "pololu_37d": ("square_12v.csv", 12.0, "rpm", 100.0),
    "bldc_axis": ("trapezoid_prbs.csv", 1.0, "rad/s", 100.0),
}


class Trial(NamedTuple):
    group: str
    kind: str
    case: Case


def create_simulated_trials(motors_per_kind: int) -> Iterator[Trial]:
    for kind in KINDS:
        for seed in range(FIRST_SEED, FIRST_SEED + motors_per_kind):
            group = TRAINED if kind in TRAINING_KINDS else HELD_OUT
            yield Trial(group, kind, random_case(kind, seed, DURATION))


def create_measured_trials(directory: Path) -> Iterator[Trial]:
    for number, (name, (pattern, max_command, unit, rate)) in enumerate(MEASURED_MOTORS.items()):
        fit, radians_per_second = fit_measured_motor(directory / name, pattern, max_command, unit)
        motor = fit.to_motor_parameters(radians_per_second)
        for index, factor in enumerate(MAX_SPEED_FACTORS):
            yield Trial(MEASURED, name, _create_case(motor, rate, factor, 10 * number + index))


def create_gem_trials() -> Iterator[Trial]:
    from benchmarks.control_quality.gem_plant import create_equivalent_motor

    for index, (kind, load_inertia, rate) in enumerate(
        [("bare", 0.0, 100.0), ("flywheel", 0.25, 100.0)]
    ):
        motor = create_equivalent_motor(load_inertia, rate)
        yield Trial(GEM, kind, _create_case(motor, rate, MAX_SPEED_FACTORS[index], 100 + index))


def _create_case(motor: MotorParameters, rate: float, max_speed_factor: float, number: int) -> Case:
    seed = FIRST_SEED + number
    scenario = draw_duty_cycle(seed, DURATION)
    return Case(motor, scenario, rate, max_speed_factor=max_speed_factor, seed=seed)


def fit_measured_motor(
    directory: Path, pattern: str, max_command: float, unit: str
) -> tuple[MotorFit, float]:
    """Return one fit to all of a motor's logs and its static curve, and rad/s per speed unit."""
    logs = [read_table_logs(path, LogOptions())[0] for path in sorted(directory.glob(pattern))]
    for path in directory.glob("*static*.csv"):
        commands, speeds = read_table(path).get_matrix([0, 1]).T
        starts = SETTLING_TIME * np.arange(len(commands))
        logs.append(MotorLog(starts, commands, starts + 0.99 * SETTLING_TIME, speeds))

    parts, start = [], 0.0
    for log in logs:  # end to end, with the command at zero and no measurements in between
        end = start + log.time[-1] + 1e-3
        commands = np.append(log.command_time + start, end), np.append(log.command, 0.0)
        parts.append((*commands, log.time + start, log.speed))
        start = end + SETTLING_TIME
    joined = MotorLog(*map(np.concatenate, zip(*parts, strict=True)), speed_unit=unit)
    return fit_motor(joined, max_command), joined.radians_per_second

"""Seeded random differential-drive robots, each with one controller for each wheel."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bp_pid_controller.compilation import select_class
from bp_pid_controller.sim.chassis_dynamics import ChassisDynamics
from bp_pid_controller.sim.metrics import CHATTER_WEIGHT
from bp_pid_controller.sim.random_motors import draw_log_uniform

GRAVITY = 9.81  # m/s^2
PLANNER_PERIOD = 0.05  # s
DRIVE_KINDS = ("voltage", "torque", "hall")
TASKS = ("teleop", "planner", "crawl", "slope", "lifted", "sill", "carried")
Step = Callable[[float, float, float], float]  # `BpPid.step`


@dataclass(frozen=True)
class RobotCase:
    """SI units. Wheel values are at the wheel."""

    rate: float  # Hz
    top_speed: float  # rad/s
    max_speed: float  # what the controllers are told
    max_torque: tuple[float, float]  # left, right
    counts_per_radian: float
    coefficients: dict[str, float]  # of `ChassisDynamics`, at the start
    changes: dict[int, dict[str, float]]  # to those, by sample index
    setpoints: np.ndarray  # (samples, 2), rad/s


class RobotResult(NamedTuple):
    cost: float  # mean |error| as a fraction of top speed, plus chatter
    overrun: float  # of the largest setpoint


def create_random_robot(kind: str, task: str, seed: int, duration: float = 24.0) -> RobotCase:
    rng = random.Random(f"robot {kind} {task} {seed}")
    mass, radius = draw_log_uniform(rng, 2.0, 60.0), rng.uniform(0.035, 0.12)
    half_track, top_speed = radius * rng.uniform(2.0, 4.0), rng.uniform(1.0, 3.0) / radius
    is_voltage = kind == "voltage"
    torque = 0.5 * mass * radius * GRAVITY * rng.uniform(0.4, 1.4 if is_voltage else 0.9)
    load_inertia, rate = 0.5 * mass * radius**2, rng.choice([30.0, 50.0, 50.0, 100.0])
    floor = {"max_tyre_force": 0.5 * mass * GRAVITY * rng.uniform(0.4, 0.8)}
    coefficients = floor | {
        "mass": mass,
        "yaw_inertia": mass * half_track**2 * rng.uniform(0.4, 1.0),
        "wheel_inertia": load_inertia * draw_log_uniform(rng, 0.1, 0.5),
        "radius": radius,
        "half_track": half_track,
        "damping": torque / top_speed * (1.0 if is_voltage else rng.uniform(0.02, 0.1)),
        "friction": torque * rng.uniform(0.015, 0.06),
    }
    count = round(duration * rate)
    payload = {"mass": mass * rng.uniform(1.3, 2.2)}
    changes = {rng.randrange(count): payload}
    if task == "lifted":
        start = rng.choice([0, rng.randrange(count // 4, count // 2)])
        changes |= {start: {"max_tyre_force": 0.0}, start + count // 3: floor}
    elif task == "carried":  # several times, mostly with the payload
        changes = {rng.randrange(count // 4): payload}
        for number in range(1, 5):
            index = round(count * (number + rng.uniform(-0.3, 0.3)) / 5.0)
            changes[index] = {"max_tyre_force": 0.0} if number % 2 else floor
    elif task == "sill":
        coefficients["sill_force"] = torque / radius * rng.uniform(0.4, 1.0)
        coefficients["sill_length"] = radius * rng.uniform(0.3, 0.8)
        coefficients["sill_spacing"] = radius * rng.uniform(4.0, 10.0)
    elif task == "slope":
        for index in rng.sample(range(count // 8, count), 4):
            changes[index] = {"slope_force": mass * GRAVITY * rng.uniform(-0.15, 0.15)}
    resolution = draw_log_uniform(rng, *((0.06, 0.2) if kind == "hall" else (0.002, 0.02)))
    return RobotCase(
        rate,
        top_speed,
        top_speed * rng.uniform(0.8, 1.2),
        (torque, torque * rng.uniform(0.9, 1.1)),
        rate / (resolution * top_speed),
        coefficients,
        changes,
        top_speed * _draw_setpoints(rng, task, count, rate),
    )


def run_robot(
    case: RobotCase,
    steps: Sequence[Step],
    on_speeds: Callable[[float, float], None] | None = None,
) -> RobotResult:
    """Commands act one sample late. `on_speeds` gets the true wheel speeds before each sample."""
    chassis, dt, scale = select_class(ChassisDynamics)(), 1.0 / case.rate, case.counts_per_radian
    changes = {**case.changes, 0: case.coefficients | case.changes.get(0, {})}
    (step_left, step_right), (left_torque, right_torque) = steps, case.max_torque
    left = right = left_speed = right_speed = 0.0
    left_count = right_count = 0
    rows = []
    for index, (left_setpoint, right_setpoint) in enumerate(case.setpoints.tolist()):
        for name, value in changes[index].items() if index in changes else ():
            setattr(chassis, name, value)
        if on_speeds:
            on_speeds(chassis.get_speed(0), chassis.get_speed(1))
        chassis.advance(left * left_torque, right * right_torque, dt)
        left = step_left(left_setpoint, left_speed, dt)
        right = step_right(right_setpoint, right_speed, dt)
        last_left, left_count = left_count, round(chassis.get_position(0) * scale)
        last_right, right_count = right_count, round(chassis.get_position(1) * scale)
        left_speed = (left_count - last_left) * case.rate / scale
        right_speed = (right_count - last_right) * case.rate / scale
        rows.append((chassis.get_speed(0), chassis.get_speed(1), left, right))
    speeds, commands = np.hsplit(np.array(rows), 2)
    error = np.abs(case.setpoints - speeds).mean() / case.top_speed
    return RobotResult(
        float(error + CHATTER_WEIGHT * np.abs(np.diff(commands, axis=0)).mean()),
        float(np.abs(speeds).max() - np.abs(case.setpoints).max()) / case.top_speed,
    )


def _draw_setpoints(rng: random.Random, task: str, count: int, rate: float) -> np.ndarray:
    """Return (count, 2) wheel speeds as fractions of top speed, limited in acceleration."""
    cruise, max_change = rng.uniform(0.12, 0.5), rng.uniform(1.0, 4.0) / rate
    cruise *= 0.4 if task == "sill" else 1.0
    phases = [(rng.uniform(0.3, 1.2), rng.uniform(0.0, math.tau)) for _ in range(2)]
    jitter = cruise * rng.uniform(0.01, 0.04)
    rows, wheels, targets, next_time = [], [0.0, 0.0], (0.0, 0.0), 0.0
    for index in range(count):
        time = index / rate
        if time >= next_time and task == "planner":
            linear, angular = (math.sin(speed * time + phase) for speed, phase in phases)
            linear = 0.5 * cruise * (1.0 + linear) + rng.gauss(0.0, jitter)
            angular = 0.3 * cruise * angular + rng.gauss(0.0, jitter)
            targets, next_time = (linear - angular, linear + angular), next_time + PLANNER_PERIOD
        elif time >= next_time:
            is_crawl = task == "crawl" and time > 3.0
            size = (
                draw_log_uniform(rng, 0.004, 0.03) if is_crawl else cruise * rng.uniform(0.5, 1.0)
            )
            left, right = rng.choice(
                [(1, 1), (1, 1), (-1, -1), (-0.6, 0.6), (0.5, 1), (0, 0), (0, 0)]
            )
            targets = (size * left, size * right)
            next_time = time + rng.uniform(1.0, 2.5) * (2.5 if is_crawl or task == "slope" else 1.0)
        wheels = [
            min(max(target, wheel - max_change), wheel + max_change)
            for wheel, target in zip(wheels, targets, strict=True)
        ]
        rows.append(wheels)
    return np.array(rows)

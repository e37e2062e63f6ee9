"""A least-squares model of a joint's open-loop response:

    d(speed)/dt = acceleration (drive(command(t - delay)) - friction sign(speed)) - damping speed

Unlike the model of `bp-pid fit`, it covers torque drive, where the damping is about zero.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

MAX_DELAY = 0.5  # s
MAX_SAMPLES = 3000  # a faster log is decimated
MIN_BEND_LEVEL = 0.6  # a staircase that ends below this cannot identify the bend


class MotorModel(NamedTuple):
    """Commands are fractions of `max_command`."""

    acceleration: float  # rad/s^2 at full drive
    damping: float  # 1/s
    friction: float  # drive
    deadband: float  # command
    bend: float  # as in `MotorParameters`
    delay: float  # s

    @property
    def time_constant(self) -> float:
        return 1.0 / self.damping if self.damping else math.inf

    @property
    def top_speed(self) -> float:
        return self.acceleration * (1.0 - self.friction) * self.time_constant

    @property
    def breakaway_level(self) -> float:
        """The command whose drive equals the friction."""
        excess = self.friction / (1.0 + self.bend * (1.0 - self.friction))
        return self.deadband + (1.0 - self.deadband) * excess


class Response(NamedTuple):
    """A log from rest, with the speed positive under a positive command."""

    times: np.ndarray
    commands: np.ndarray
    speeds: np.ndarray
    is_signed: bool = True
    speed_cap: float = math.inf  # where the driver or its supply limits the speed


def simulate_model(model: MotorModel, response: Response, stride: int = 1) -> np.ndarray:
    """The model's speed at every `stride`th time."""
    times, commands, cap = response.times, response.commands, response.speed_cap
    excess = np.maximum(np.abs(commands) - model.deadband, 0.0) / (1.0 - model.deadband)
    drives = np.copysign((1.0 + model.bend) * excess / (1.0 + model.bend * excess), commands)
    impulses = np.concatenate([[0.0], np.cumsum(drives[:-1] * np.diff(times))])
    steps = np.diff(times[::stride])
    mean_drives = np.diff(np.interp(times[::stride] - model.delay, times, impulses)) / steps
    weights = -np.expm1(-model.damping * steps) / model.damping  # s
    speed, speeds = 0.0, [0.0]
    for drive, weight in zip(mean_drives.tolist(), weights.tolist(), strict=True):
        speed += weight * (model.acceleration * drive - model.damping * speed)
        magnitude = abs(speed) - weight * model.acceleration * model.friction
        speed = math.copysign(min(max(magnitude, 0.0), cap), speed)
        speeds.append(speed)
    return np.array(speeds) if response.is_signed else np.abs(speeds)


def fit_model(response: Response, breakaway_level: float) -> MotorModel:
    """`breakaway_level` turned the joint, so it bounds the deadband and the friction."""
    stride = math.ceil(len(response.times) / MAX_SAMPLES)
    speeds = np.convolve(response.speeds, np.ones(stride) / stride, "same")[::stride]
    peak_speed, peak_level = float(np.abs(speeds).max()), float(np.abs(response.commands).max())
    period = float(np.median(np.diff(response.times)))
    max_bend = 10.0 if peak_level > MIN_BEND_LEVEL else 1e-6

    def to_model(vector: np.ndarray) -> MotorModel:
        log_acceleration, log_damping, *others = vector.tolist()
        return MotorModel(math.exp(log_acceleration), math.exp(log_damping), *others)

    def compute_residuals(vector: np.ndarray) -> np.ndarray:
        return (simulate_model(to_model(vector), response, stride) - speeds) / peak_speed

    lower = [-10.0, math.log(0.01), 0.0, 0.0, 0.0, 0.0]
    upper = [20.0, math.log(4.0 / period), breakaway_level, breakaway_level, max_bend, MAX_DELAY]
    solutions = []
    for damping in (0.1, 3.0, 1.0 / max(0.04, period)):
        acceleration = peak_speed / peak_level * (damping + 1.0)
        levels = [0.2 * breakaway_level] * 2
        start = [math.log(acceleration), math.log(damping), *levels, 0.01 * max_bend, period]
        solutions.append(
            least_squares(
                compute_residuals,
                np.clip(start, lower, upper),
                bounds=(lower, upper),
                x_scale=[1.0, 1.0, 0.05, 0.05, 0.5, 0.02],
                ftol=1e-4,
                max_nfev=25,
            )
        )
    return to_model(min(solutions, key=lambda solution: solution.cost).x)

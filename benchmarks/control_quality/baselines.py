"""The fixed controllers that the tuners are compared with. Each is given the true motor."""

import math

import numpy as np
from numba import njit
from simple_pid import PID

from bp_pid_controller.sim.fixed_gains import compute_max_slope
from bp_pid_controller.sim.runner import Case


def compute_dead_time_model(case: Case) -> tuple[float, float, float]:
    """Return the normalised acceleration (1/s), time constant and dead time (s), with sampling."""
    motor = case.motor
    acceleration = compute_max_slope(motor.bend) / (motor.time_constant * (1.0 - motor.deadband))
    time_constant = motor.time_constant if motor.drive == "voltage" else math.inf
    sampling = (1.0 if motor.counts_per_revolution else 0.5) / case.rate
    return acceleration, time_constant, motor.lag + sampling


class SimplePid:
    """simple-pid, as a PI tuned by a standard rule."""

    fault = None

    def __init__(self, case: Case, rule: str) -> None:
        acceleration, time_constant, dead_time = compute_dead_time_model(case)
        if rule == "Ziegler-Nichols":
            kp, integral_time = 0.9 / (acceleration * dead_time), dead_time / 0.3
        elif time_constant < math.inf:  # lambda tuning, with lambda three dead times
            kp, integral_time = 1.0 / (4.0 * acceleration * dead_time), time_constant
        else:
            kp, integral_time = 7.0 / (16.0 * acceleration * dead_time), 7.0 * dead_time
        limit = case.motor.max_command
        kp *= limit / case.motor.top_speed
        self.gains = kp, kp / integral_time, 0.0
        self._pid = PID(*self.gains, sample_time=None, output_limits=(-limit, limit))

    def step(self, setpoint: float, speed: float, dt: float) -> float:
        self._pid.setpoint = setpoint
        return self._pid(speed, dt)


@njit(cache=True, inline="always")
def step_pid(settings, state, setpoint, speed, dt):
    """A PID with feedforward, a filtered derivative of the speed, and conditional integration.

    `settings` is kp, ki, kd, the filter's time constant and the feedforward; `state` is the
    integral, the last speed and its slope. Speeds and commands are fractions of full scale.
    """
    kp, ki, kd, lag, feedforward = settings[0], settings[1], settings[2], settings[3], settings[4]
    error = setpoint - speed
    state[2] = (lag * state[2] + speed - state[1]) / (lag + dt)
    state[1] = speed
    direct = feedforward * setpoint + kp * error - kd * state[2]
    integral = state[0] + ki * error * dt
    if abs(direct + integral) <= 1.0 or error * (direct + integral) < 0.0:
        state[0] = integral
    return min(max(direct + integral, -1.0), 1.0)


class FixedPid:
    """`step_pid` as a controller."""

    fault = None

    def __init__(self, case: Case, settings: np.ndarray) -> None:
        self._settings, self._state = settings, np.zeros(3)
        self._top_speed, self._max_command = case.motor.top_speed, case.motor.max_command
        self.gains = tuple(settings[:3] * self._max_command / self._top_speed)

    def step(self, setpoint: float, speed: float, dt: float) -> float:
        scale = self._top_speed
        fraction = step_pid(self._settings, self._state, setpoint / scale, speed / scale, dt)
        return fraction * self._max_command


def compute_expert_settings(case: Case) -> np.ndarray:
    """Return Skogestad's PI, with the closed loop's time constant equal to the dead time."""
    acceleration, time_constant, dead_time = compute_dead_time_model(case)
    kp = 0.5 / (acceleration * dead_time)
    return np.array([kp, kp / min(time_constant, 8.0 * dead_time), 0.0, 0.0, 0.0])

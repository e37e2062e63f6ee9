"""One sample of the motor model, and its Jacobian. docs/controller.md has the equations."""

from math import copysign, cos, exp, expm1, sin

from bp_core.network.online import Vector
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.model.input_nonlinearity import compute_drive_sensitivity
from bp_pid_controller.control.model.jacobian import Jacobian
from bp_pid_controller.control.model.states import (
    CURVATURE,
    DAMPING,
    DEADBAND,
    DELAY,
    DRAG,
    FILTERED_SPEED,
    FRICTION,
    INERTIA_RATIO,
    LAG,
    LOAD,
    LOG_ACCELERATION,
    LOG_RESONANCE,
    MEASUREMENT,
    MODE_DISPLACEMENT,
    MODE_VELOCITY,
    NOISE,
    SPEED,
)
from bp_pid_controller.control.parameters import EstimatorParameters

MODE_DAMPING_RATIO = 0.13
MIN_DAMPING = 1e-3  # keeps the discretisation finite under torque drive


def compute_input_gain(step_gain: float, damping: float) -> float:
    """Return the exact change of speed in a sample for each unit of net drive.

    `step_gain` is acceleration times period. The pole is 1 - damping * input_gain.
    """
    return -expm1(-damping * step_gain) / damping


def compute_mean_fraction(step_gain: float, damping: float, input_gain: float) -> float:
    """Return the fraction of a sample's change of speed that shows in its mean speed."""
    return (1.0 / input_gain - 1.0 / step_gain) / damping


def compute_mode_rotation(angle: float) -> complex:
    """Return the factor by which the coupling's mode turns and decays over `angle` (rad)."""
    magnitude = exp(-MODE_DAMPING_RATIO * angle)
    return magnitude * cos(angle) + 1j * (magnitude * sin(angle))


def compute_mean_sign(before: float, after: float) -> float:
    """Return the mean sign of a speed that changes linearly between the two values."""
    span = abs(before) + abs(after)
    return (before + after) / span if span > 0.0 else 0.0


class ProcessModel:
    def __init__(self, parameters: EstimatorParameters, history: History) -> None:
        self._parameters = parameters
        self._history = history
        self.jacobian = Jacobian()  # of the last `predict_state`

    def predict_state(self, state: Vector, age: int, period: float, noise_return: float) -> None:
        """Advance `state` in place over the sample that followed the command of that `age`."""
        speed, damping, drag, friction = state[SPEED], state[DAMPING], state[DRAG], state[FRICTION]
        step_gain = exp(state[LOG_ACCELERATION]) * period
        slope = max(MIN_DAMPING, damping + 2.0 * drag * abs(speed))
        input_gain = compute_input_gain(step_gain, slope)
        mean_fraction = compute_mean_fraction(step_gain, slope, input_gain)

        velocity = state[MODE_VELOCITY]
        net: float = self._compute_delayed_drive(state, age) - state[LOAD]
        net -= damping * (speed + velocity) + drag * speed * abs(speed)
        stopping_friction = net + speed / input_gain
        if abs(stopping_friction) < friction:
            # A stuck shaft ignores small changes of drive. A nonzero sensitivity lets the filter
            # detect breakaway all the same.
            direction = stopping_friction / friction
            sensitivity = self._parameters.stiction_sensitivity
        else:
            reached = input_gain * (stopping_friction - copysign(friction, stopping_friction))
            direction, sensitivity = compute_mean_sign(speed, reached), 1.0
        net -= friction * direction
        change = input_gain * net

        angle = exp(state[LOG_RESONANCE]) * period
        half_turn = compute_mode_rotation(0.5 * angle)
        turn, mode_gain = half_turn * half_turn, state[INERTIA_RATIO] * half_turn
        free_mode = turn * (velocity + 1j * state[MODE_DISPLACEMENT])
        mode = free_mode + mode_gain * change
        lag_coefficient = 1.0 / (1.0 + state[LAG])
        lag_error = speed + mean_fraction * change + 0.5 * (velocity + mode.real)
        lag_error -= state[FILTERED_SPEED]
        noise_pole = max(-noise_return, 0.0)
        state[SPEED] = speed + change
        state[FILTERED_SPEED] += lag_coefficient * lag_error
        state[MEASUREMENT] = state[FILTERED_SPEED] - noise_return * state[NOISE]
        state[MODE_VELOCITY], state[MODE_DISPLACEMENT] = mode.real, mode.imag
        state[NOISE] *= noise_pole

        jacobian, gradient = self.jacobian, self.jacobian.net_gradient
        gradient[SPEED], gradient[MODE_VELOCITY] = -slope, -damping
        gradient[DAMPING], gradient[DRAG] = -speed - velocity, -speed * abs(speed)
        gradient[FRICTION] = -direction
        jacobian.speed_by_speed, jacobian.change_by_net = sensitivity, input_gain * sensitivity
        jacobian.change_by_acceleration = step_gain * (1.0 - slope * input_gain) * net
        jacobian.mode_by_mode, jacobian.mode_by_change = turn, mode_gain
        jacobian.mode_by_inertia_ratio = half_turn * change
        jacobian.mode_by_resonance = (
            angle * (1j - MODE_DAMPING_RATIO) * (free_mode + 0.5 * mode_gain * change)
        )
        jacobian.lag_coefficient, jacobian.mean_fraction = lag_coefficient, mean_fraction
        jacobian.mean_by_acceleration = (1.0 - mean_fraction) * change
        jacobian.filtered_by_lag = -lag_coefficient * lag_coefficient * lag_error
        jacobian.noise_return, jacobian.noise_pole = noise_return, noise_pole

    def _compute_delayed_drive(self, state: Vector, age: int) -> float:
        """Return the drive now acting, and store its derivatives in `jacobian`."""
        history, deadband, steepness = self._history, state[DEADBAND], exp(state[CURVATURE])
        whole: int = int(state[DELAY])
        fraction, index = state[DELAY] - whole, age + whole
        newer = history.get_drive(index, deadband, steepness)
        older = history.get_drive(index + 1, deadband, steepness)
        # A central difference: the one-sided slope would jump at each whole delay.
        slope = older - newer
        if fraction > 0.5:
            oldest = history.get_drive(index + 2, deadband, steepness)
            slope += (fraction - 0.5) * (oldest - older - slope)
        elif whole > 0:
            newest = history.get_drive(index - 1, deadband, steepness)
            slope += (0.5 - fraction) * (newer - newest - slope)
        by_newer = compute_drive_sensitivity(history.commands.get(index), deadband, steepness)
        by_older = compute_drive_sensitivity(history.commands.get(index + 1), deadband, steepness)
        sensitivity = by_newer + fraction * (by_older - by_newer)
        self.jacobian.net_gradient[DEADBAND] = sensitivity.real
        self.jacobian.net_gradient[CURVATURE] = sensitivity.imag
        self.jacobian.net_gradient[DELAY] = slope
        return newer + fraction * (older - newer)

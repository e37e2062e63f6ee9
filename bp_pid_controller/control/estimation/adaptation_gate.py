"""Decides which states a sample may update. Closed-loop data without excitation bias a fit."""

from math import inf

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import filter_low_pass, square
from bp_pid_controller.control.parameters import AdaptationParameters

(
    FROZEN,  # the motion and the load; nothing that a snapshot stores
    TRACKING,  # the noise too
    RESTRICTED,  # the dynamics too, but no large fall of acceleration, which raises the gains
    SETTLED,  # the static curve too: the speed has just reached a new setpoint
    FULL,  # everything: the speed follows the setpoint, which is independent of the load
) = range(5)

SETTLING_BAND = 0.02  # speed
MAX_SETTLED_ERROR = 0.25  # of the setpoint


class AdaptationGate:
    def __init__(self, parameters: AdaptationParameters, estimate: Estimate) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self.is_excited = False  # a setpoint change or a disturbance is recent
        self.is_settled = False  # the setpoint has moved, and the speed stays near it
        self.has_stepped = False  # the setpoint, in this sample
        self.is_misfit = False  # the innovations are often biased
        self._mean_setpoint = self._last_setpoint = self._biased_fraction = 0.0
        self._time_since_reached = 0.0  # the setpoint; 0 until then
        self._time_since_move = self._time_since_step = self._time_since_disturbance = inf

    def reset(self, speed: float) -> None:
        self._mean_setpoint = self._last_setpoint = speed
        self._time_since_reached = 0.0
        self._time_since_move = self._time_since_step = self._time_since_disturbance = inf

    def update(self, setpoint: float, innovation_bias: float) -> int:
        """Return the adaptation level for this sample."""
        parameters, dt = self._parameters, self._estimate.period
        settling_time = 10.0 * self._estimate.dead_time * dt
        hold_time = parameters.hold_time + settling_time
        change, self._last_setpoint = abs(setpoint - self._last_setpoint), setpoint
        min_move = max(parameters.noise_fraction * self._estimate.noise_std, parameters.min_move)
        has_moved = change > 0.0 and abs(setpoint - self._mean_setpoint) > min_move
        self._mean_setpoint = filter_low_pass(self._mean_setpoint, setpoint, dt, 0.25 * hold_time)
        self._time_since_move = 0.0 if has_moved else self._time_since_move + dt
        self.has_stepped = change > parameters.min_step
        self._time_since_step = 0.0 if self.has_stepped else self._time_since_step + dt
        if has_moved:
            self._time_since_reached = 0.0
        elif self._time_since_reached > 0.0 or abs(setpoint - self._estimate.speed) < SETTLING_BAND:
            self._time_since_reached += dt
        is_disturbed = innovation_bias > parameters.disturbance_threshold
        self._time_since_disturbance = 0.0 if is_disturbed else self._time_since_disturbance + dt
        is_biased = 1.0 if innovation_bias > 1.0 else 0.0
        window = parameters.bias_time + settling_time
        self._biased_fraction = filter_low_pass(self._biased_fraction, is_biased, dt, window)
        self.is_excited = min(self._time_since_move, self._time_since_disturbance) < hold_time

        # In noise the estimate reaches the setpoint on the model alone, long before it is verified.
        averaging_time = dt * square(4.0 * self._estimate.noise_std / SETTLING_BAND)
        verified_time = self._time_since_reached - averaging_time
        self.is_settled = verified_time > settling_time and self._time_since_move < inf
        self.is_settled &= abs(setpoint - self._estimate.speed) <= MAX_SETTLED_ERROR * abs(setpoint)
        excited_level = SETTLED if verified_time > 0.0 else FULL
        self.is_misfit = self._biased_fraction > parameters.max_biased_fraction
        # Under a persistent disturbance the command follows the speed, and a fit would identify
        # the inverse of the controller.
        if self.is_misfit:
            return excited_level if self._time_since_step < settling_time else TRACKING
        if self._time_since_move < hold_time:
            return excited_level
        return RESTRICTED if self.is_excited else TRACKING

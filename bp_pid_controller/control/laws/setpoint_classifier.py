"""Classifies the setpoint as a step, a ramp or a noisy signal."""

from math import copysign

from bp_pid_controller.control.filters import filter_low_pass
from bp_pid_controller.control.parameters import ReferenceParameters

NOISY_STEP_COUNT = 2.5  # recent small steps


class SetpointClassifier:
    def __init__(self, parameters: ReferenceParameters) -> None:
        self._parameters = parameters
        self.setpoint = 0.0
        self.slope = 0.0  # per sample, of a ramp or of the trend of a noisy setpoint
        self.is_noisy = False  # many small steps, as from a joystick or a slower publisher
        self._level = self._change = self._ramp_travel = self._step_count = 0.0

    def reset(self, setpoint: float) -> None:
        self.setpoint = self._level = setpoint
        self.slope = self._change = self._ramp_travel = 0.0

    def update(self, setpoint: float, lead_time: float, period: float) -> float:
        """Return the speed to aim for. A ramp is led by `lead_time` (samples)."""
        parameters, last_change = self._parameters, self._change
        change = setpoint - self.setpoint
        self.setpoint, self._change = setpoint, change
        is_ramp = change * last_change > 0.0 and not self.is_noisy
        self._step_count = filter_low_pass(self._step_count, 0.0, period, parameters.noisy_time)
        if abs(change) > parameters.max_small_step:
            self._step_count = 0.0
        elif abs(change) > 1.6 * abs(last_change):
            self._step_count = min(self._step_count + 1.0, 2.0 * NOISY_STEP_COUNT)
        self.is_noisy = self._step_count > NOISY_STEP_COUNT
        if self.is_noisy and setpoint != 0.0:
            return self._filter_setpoint(period) + self.slope * lead_time
        self._level = setpoint
        if not is_ramp:
            self.slope = self._ramp_travel = 0.0
            return setpoint
        self.slope = change if abs(change) < abs(last_change) else last_change
        self._ramp_travel += abs(change)
        # The lead becomes overshoot when the ramp ends.
        max_lead = max(parameters.max_lead, parameters.max_lead_fraction * self._ramp_travel)
        return setpoint + copysign(min(abs(self.slope) * lead_time, max_lead), change)

    def _filter_setpoint(self, period: float) -> float:
        """An alpha-beta filter: it removes the steps, and follows their trend with no lag."""
        alpha = period / (self._parameters.noisy_smoothing + period)
        residual = self.setpoint - self._level - self.slope
        self._level += self.slope + alpha * residual
        self.slope += alpha * alpha / (2.0 - alpha) * residual
        return self._level

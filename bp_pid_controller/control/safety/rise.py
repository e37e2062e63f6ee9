"""Detects a rise of the measurement in one direction, of a kind that no failed sensor shows."""

from math import inf

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.parameters import EnvelopeParameters
from bp_pid_controller.control.safety.prediction import Prediction
from bp_pid_controller.control.safety.response import ResponseFilter

MIN_RESIDUAL = 0.02  # speed
MIN_REST_TIME = 0.1  # s
MAX_MODEL_RATIO = 2.0  # of a reversed motor's speed to its prediction
MAX_REBOUND = 1.0 / 3.0  # of its speed, by an elastic load


class RiseDetector:
    """A sensor that has failed low cannot rise on command. Speeds are positive in `direction`."""

    def __init__(
        self,
        parameters: EnvelopeParameters,
        estimate: Estimate,
        response: ResponseFilter,
        direction: float,
    ) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self._response = response
        self._direction = direction
        self.has_risen = False  # in this sample
        self.has_reversed = (
            False  # in this sample: an unknown motor has started against the command
        )
        self.rate = 0.0  # speed/s of this sample's rise, beyond the noise
        self.rest_time = 0.0  # s at rest without being driven
        self._is_confirmed = False
        self._speed = self._last_speed = 0.0  # filtered
        self._minimum = 0.0  # from which a rise counts
        self._maximum = 0.0  # since the last evidence
        self._level_before_silence = 0.0
        self._settled_level = 0.0  # where the filter was heading at the last evidence
        self._coasted_level: float = -inf  # to which it had risen undriven, at the next pulse
        self._undriven_time = 0.0  # s
        self._undriven_rise = 0.0  # of an opposed measurement

    def restart(self, is_confirmed: bool, settled_level: float) -> None:
        """The filter's lag up to `settled_level` is no further rise."""
        self._is_confirmed, self._settled_level = is_confirmed, settled_level
        self.discard_rise()
        self._maximum, self._undriven_rise = self._speed, 0.0

    def discard_rise(self) -> None:
        self._speed = self._minimum = self._direction * self._response.speed
        self._coasted_level = -inf

    def update(
        self, prediction: Prediction, residual: float, silent_time: float, command: float, dt: float
    ) -> None:
        response = self._response
        self._last_speed, self._speed = self._speed, self._direction * response.speed
        if silent_time == 0.0:
            self._level_before_silence = self._last_speed
        noise = max(response.threshold, abs(response.first_count))
        noise = 0.0 if self.rate > 0.0 and self.has_risen else noise  # the rise is established
        self.rate = (self._speed - self._last_speed - noise) / dt
        is_driven = (
            prediction.change > self._parameters.min_drive * self._estimate.acceleration * dt
        )
        self._update_rest(prediction, is_driven, command, dt)
        self._track_minimum(prediction, is_driven, silent_time)

        threshold = self._compute_threshold(prediction, is_driven, residual, silent_time)
        has_risen = self._speed > max(self._minimum + threshold, self._settled_level)
        if silent_time > 0.0 and not response.is_exact:  # one sample may be noise
            has_risen = has_risen and self._last_speed > self._minimum + 0.5 * threshold
        if self._is_confirmed:
            # Against an obstacle, a pulse takes up only the slack: a single count.
            is_due = is_driven or prediction.model.speed > prediction.filtered + response.threshold
            has_counted = self._direction * response.first_count > 0.0 and self.rest_time > 0.0
            expected_speed = max(prediction.peak, prediction.model.speed)
            is_crawling = expected_speed < 2.0 * self._parameters.margin
            has_counted = has_counted and is_due and is_crawling
            has_risen = has_counted or (
                has_risen
                and not response.is_stray(
                    expected_speed if silent_time > 0.0 or self.rest_time > 0.0 else 0.0
                )
            )
            # What is far beyond the prediction says nothing about the load.
            has_risen = has_risen and residual > -self._parameters.margin
        self.has_risen = has_risen

    def is_opposed(self, prediction: Prediction) -> bool:
        """Whether the measurement could be the true speed with the wrong sign."""
        threshold = self._response.threshold
        is_negative = self._minimum < 0.0 and self._speed < 0.5 * threshold
        is_mirrored = -self._minimum < MAX_MODEL_RATIO * prediction.peak + threshold
        # The true speed would have passed zero, and the measurement with it.
        has_passed_zero = self._maximum > -2.0 * threshold - MIN_RESIDUAL
        return is_negative and ((is_mirrored and has_passed_zero) or not self._is_confirmed)

    def is_unchanged(self) -> bool:
        """Whether the measurement is where it was before the residual arose."""
        return abs(self._speed - self._level_before_silence) < self._response.threshold

    def _update_rest(
        self, prediction: Prediction, is_driven: bool, command: float, dt: float
    ) -> None:
        threshold = self._response.threshold
        is_starting = prediction.filtered > threshold and not self._is_confirmed
        self.has_reversed = (
            is_starting and self.rest_time > MIN_REST_TIME and self._speed < -threshold
        )
        # A load does not let the shaft coast toward rest, and then turn it again at a pulse.
        has_coasted = (
            self._undriven_rise > 2.0 * threshold
            and self._undriven_time > self._parameters.max_delay
        )
        self._undriven_time = 0.0 if is_driven else self._undriven_time + dt
        if is_driven and has_coasted and not self._is_confirmed:
            self._coasted_level = max(self._coasted_level, self._speed)
        if self._speed < self._coasted_level - 2.0 * threshold:
            self.has_reversed, self._coasted_level, self._undriven_rise = True, -inf, 0.0
        if abs(self._last_speed) > threshold or self.has_reversed or command < 0.0:
            self.rest_time = 0.0
        elif command == 0.0 or (self._is_confirmed and not is_driven):
            self.rest_time += dt

    def _track_minimum(self, prediction: Prediction, is_driven: bool, silent_time: float) -> None:
        response, speed = self._response, self._speed
        if speed < self._settled_level - 2.0 * response.threshold:
            self._settled_level = -inf
        self._minimum, self._maximum = self._minimum + response.drift, max(self._maximum, speed)
        # The noise of a signal that has just dropped is not known yet.
        has_dropped = speed < self._level_before_silence - response.threshold
        is_settling = has_dropped and 0.0 < silent_time < response.settling_time
        # A reversed sensor rises too, but only while the motor is not driven.
        is_opposed = self.is_opposed(prediction)
        if is_opposed and not is_driven:
            self._undriven_rise = max(self._undriven_rise + speed - self._last_speed, 0.0)
        is_following = is_driven and self._is_confirmed and self._undriven_rise < response.threshold
        if speed < self._minimum or is_settling or (is_opposed and not is_following):
            self._minimum = speed

    def _compute_threshold(
        self, prediction: Prediction, is_driven: bool, residual: float, silent_time: float
    ) -> float:
        """While a new noise may be unknown, the more there is to explain, the larger it is."""
        parameters = self._parameters
        size = (1.0 - self._estimate.novelty) * min(residual, parameters.margin)
        if not self._is_confirmed:
            size = max(size, self._minimum)
        elif is_driven and silent_time > parameters.max_silent_time:
            size = 0.0
        threshold = max(self._response.threshold, parameters.response_fraction * size)
        return (
            max(threshold, -MAX_REBOUND * self._minimum)
            if self.is_opposed(prediction)
            else threshold
        )

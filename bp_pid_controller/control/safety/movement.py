"""Splits the measurement into movements, so that no step of the signal counts as two."""

from math import inf

from bp_pid_controller.control.filters import limit_rate
from bp_pid_controller.control.parameters import EnvelopeParameters
from bp_pid_controller.control.safety.response import ResponseFilter

DROPOUT_TIME = 1.0  # s
CONTINUATION_RATIO = 1.5  # settling times, within which the next movement continues the last


class MovementDetector:
    """After a movement it waits for the filters to settle, and then watches the new level."""

    def __init__(self, parameters: EnvelopeParameters, response: ResponseFilter) -> None:
        self._parameters = parameters
        self._response = response
        self.has_moved = False  # in this sample
        # Of the last movement:
        self.slope = 0.0  # speed/s
        self.is_continued = False  # it outlasts any step of the signal
        self._is_spontaneous = False  # neither continued nor caused by a test signal
        self._start = self._level = 0.0  # before it, and once settled
        self._age = 0.0  # s
        self._time_since_outlier = self._time_since_dropout = inf  # s

    def restart(self) -> None:
        self._age = 0.0

    def begin_sample(self, is_outlier: bool, dt: float) -> None:
        self.has_moved = False
        self._time_since_dropout += dt
        self._time_since_outlier = 0.0 if is_outlier else self._time_since_outlier + dt

    def update(self, residual: float, expected_speed: float, is_testing: bool, dt: float) -> None:
        """The larger the `residual`, the larger a movement must be."""
        parameters, response = self._parameters, self._response
        speed, settling_time = response.speed, response.settling_time
        if response.is_dropout:
            self._time_since_outlier = self._time_since_dropout = 0.0
        self._age = dt if self.follows_outlier() else self._age + dt
        is_settling = self._age < settling_time
        self._level = speed if is_settling else limit_rate(self._level, speed, response.drift)
        remainder = abs(speed - self._start) * settling_time / self._age  # of the last movement
        size = max(min(residual, parameters.margin), remainder)
        threshold = max(response.threshold, parameters.response_fraction * size)
        self.has_moved = abs(speed - self._level) > threshold and not response.is_stray(
            expected_speed
        )
        if self.has_moved:
            self.is_continued = self._age < CONTINUATION_RATIO * settling_time + dt
            self._is_spontaneous = not (self.is_continued or is_testing)
            self.slope = (speed - self._level) / (self._age - settling_time + dt)
            self._start, self._level, self._age = self._level, speed, 0.0

    def follows_outlier(self) -> bool:
        return self._time_since_outlier < self._response.settling_time

    def follows_dropout(self) -> bool:
        """Whether the estimated load may still be an effect of a connector that opens at times."""
        return self._time_since_dropout < DROPOUT_TIME

    def is_settling(self) -> bool:
        """Whether the last movement may be a failure that is still passing the filters."""
        return self._is_spontaneous and self._age < self._response.settling_time

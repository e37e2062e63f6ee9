"""Turns irregular calls into samples of a constant period."""

from math import inf, isfinite

from bp_pid_controller.control.filters import clip
from bp_pid_controller.control.parameters import MeasurementParameters

MIN_PERIOD, MAX_PERIOD = 1e-4, 1.0  # s
INITIAL_PERIOD = 0.01  # s, until the first sample
GAP_TIME = 0.5  # s; after a longer interval the motor's state is unknown
MAX_UNTIMED_COUNT = 50  # consecutive calls without a usable dt
MAX_BRIDGED_COUNT = 20  # missing samples that the model predicts; more restart the loop
RATE_CHANGE_COUNT = 8  # consecutive intervals that establish a new rate


class SampleClock:
    """The one estimate of the sample period, through jitter, drops, batches and rate changes."""

    def __init__(self, parameters: MeasurementParameters) -> None:
        self._parameters = parameters
        self.period = INITIAL_PERIOD
        self.elapsed = 0.0  # since the previous sample
        self.speed = 0.0  # the mean of the calls that make up the sample
        self.is_gap = False
        self._untimed_count = self._interval_count = self._run_count = self._call_count = 0
        self._peak_interval = self._run_sum = self._pending_time = self._speed_sum = 0.0

    def is_stopped(self) -> bool:
        return self._untimed_count > MAX_UNTIMED_COUNT

    def is_same_rate(self, period: float) -> bool:
        tolerance = self._parameters.rate_tolerance
        return period < tolerance * self.period and self.period < tolerance * period

    def update(self, speed: float, dt: float) -> int:
        """Return the number of periods since the previous sample: 0 if this call is too early.

        Early calls, as in a batch, are averaged into the next sample.
        """
        if not 0.0 < dt < inf:
            self._untimed_count += 1
            return 0
        self.is_gap = dt > GAP_TIME and (dt > 3.0 * self.period or self._interval_count == 0)
        if dt >= 0.2 * MIN_PERIOD and dt <= MAX_PERIOD:
            self._estimate_period(dt)
        self._pending_time += dt
        if isfinite(speed):
            self._speed_sum += speed
            self._call_count += 1
        if self._pending_time < self._parameters.early_fraction * self.period:
            self._untimed_count += dt < 0.2 * MIN_PERIOD
            return 0
        self.speed = self._speed_sum / self._call_count if self._call_count else speed
        self.elapsed = self.period if self.is_gap else self._pending_time
        self._pending_time = self._speed_sum = 0.0
        self._untimed_count = self._call_count = 0
        return int(clip(self.elapsed / self.period + 0.4, 1.0, MAX_BRIDGED_COUNT + 2.0))

    def _estimate_period(self, dt: float) -> None:
        # The intervals inside a batch say nothing about the rate at which commands can change.
        self._peak_interval = max(dt, self._peak_interval - 0.5 * dt)
        if dt < 0.1 * self._peak_interval:
            return
        self._interval_count += 1
        is_same_side = (dt - self.period) * (self._run_sum - self._run_count * self.period) > 0.0
        if not is_same_side or self.is_same_rate(dt):
            self._run_count, self._run_sum = 0, 0.0
        if self._interval_count == 1 or not self.is_same_rate(dt):
            self._run_count += 1
            self._run_sum += dt
        is_batch_start = self._interval_count <= RATE_CHANGE_COUNT and dt > 10.0 * self.period
        if self._interval_count == 1 or is_batch_start or self._run_count >= RATE_CHANGE_COUNT:
            period = dt if is_batch_start else self._run_sum / self._run_count
            self._run_count, self._run_sum = 0, 0.0
        else:
            # Clipped, so that drops and pauses do not bias it.
            tolerance = self._parameters.rate_tolerance - 1.0
            deviation = clip(dt - self.period, -tolerance * self.period, tolerance * self.period)
            weight = max(1.0 / self._interval_count, dt / self._parameters.period_time_constant)
            period = self.period + min(weight, 0.5) * deviation
        self.period = clip(period, MIN_PERIOD, MAX_PERIOD)

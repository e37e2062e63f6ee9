"""Positions that a driver publishes more often than its sensor refreshes them."""

import math

from bp_pid_controller.ros.encoder import MAX_COUNT_DURATION

MIN_BATCH_SIZE = 2.5  # counts; a live counter that has just stood still advances by fewer
MIN_STEP_CHANGE = 0.05  # of a step; a smaller difference between two may be rounding
PRIOR_REFRESH_PERIOD = 0.1  # s; assumed at the first step, since a spike would spoil the model
MAX_REFRESH_PERIOD = 0.27  # s; a longer pause is a standstill
DECAY = 0.5  # of the refresh period, for each change in consecutive messages
OVERDUE_FACTOR = 1.5  # refresh periods after a batch of counts, until a repeat means standstill


class RepeatFilter:
    """Detects repeated positions, which would read as standstill followed by a jump.

    Times are in seconds, and `max_speed` is in the positions' unit per second.
    """

    def __init__(self, max_speed: float) -> None:
        self._resolution = MAX_COUNT_DURATION * max_speed  # an upper bound on one count
        self._refresh_period = 0.0
        self._period = math.inf  # between the last two steps
        self._hold_time = 0.0  # after the last step
        self._position = self._step = math.nan
        self._unchanged_time = self._skipped_time = 0.0
        self._skipped_count = 0
        # The same in messages, for a driver that refreshes on every n-th and is sometimes late.
        self._repeat_count = self._last_repeat_count = self._hold_count = 0

    def filter_sample(self, position: float, dt: float, count: int) -> tuple[float, int] | None:
        """Return None for a repeat, else `dt` and `count` summed over the skipped samples."""
        if dt == math.inf:  # feedback was lost, so there is no speed to hold
            self._hold_time, self._hold_count = 0.0, 0
        self._skipped_time += dt
        self._skipped_count += count
        if position == self._position:
            self._unchanged_time += dt
            self._repeat_count += 1
            is_due = self._skipped_time + dt / 2 >= self._hold_time
            if not is_due or self._repeat_count <= self._hold_count:
                return None
            span = self._skipped_time
        else:
            period = self._unchanged_time + dt
            self._update_refresh_period(position - self._position, period)
            # The first step after a standstill took a whole refresh period, too.
            span = max(self._skipped_time, min(period, self._refresh_period))
            self._position, self._unchanged_time = position, 0.0
            self._last_repeat_count, self._repeat_count = self._repeat_count, 0
        count, self._skipped_time, self._skipped_count = self._skipped_count, 0.0, 0
        return span, count

    def _update_refresh_period(self, step: float, period: float) -> None:
        if not math.isfinite(step):
            return
        previous_step, self._step = self._step, step
        self._resolution = min(self._resolution, abs(step))
        if abs(step - previous_step) > MIN_STEP_CHANGE * abs(step):
            self._resolution = min(self._resolution, abs(step - previous_step))
        is_batch = abs(step) > MIN_BATCH_SIZE * self._resolution
        if math.isnan(previous_step):
            self._refresh_period = self._hold_time = PRIOR_REFRESH_PERIOD
            return
        # The shorter of two, since a refresh that finds no motion doubles a period.
        shorter_period, self._period = min(period, self._period), period
        if not self._unchanged_time:
            self._refresh_period *= DECAY
            self._hold_count //= 2
        elif is_batch and step * previous_step > 0.0 and shorter_period <= MAX_REFRESH_PERIOD:
            self._refresh_period = shorter_period
            self._hold_count = min(self._repeat_count, self._last_repeat_count)
        else:
            self._refresh_period = min(period, self._refresh_period)
        # Held for no longer than it took, a single count gives a speed whose integral is exact.
        span = min(period, self._refresh_period)
        self._hold_time = OVERDUE_FACTOR * self._refresh_period if is_batch else span

"""Time as a controller can use it, from stamps and clocks that repeat, stop and jump."""

import math
from statistics import median

MIN_INTERVAL = 2e-5  # s
MIN_PERIOD_FRACTION = 0.1  # of the nominal period; a sample that comes sooner is skipped
PERIOD_FILTER_COEFFICIENT = 0.05
JITTER_TOLERANCE = 0.1  # of the nominal interval, either way
# In nominal intervals: a longer wait is a gap, unless the step in position fits a single one.
GAP_FACTOR, SINGLE_STEP_FACTOR = 2.5, 1.5
AVERAGING_WINDOW = 30  # messages
DRIFT_GAIN, MAX_DRIFT_CORRECTION = 0.1, 0.3  # per sample: of the drift, and of the interval
MAX_SIMULATED_STEP = 0.1  # s in one tick; the rest is taken for a jump of the clock
STOPPED_CLOCK_TIMEOUT = 1.0  # s of real time


class SampleClock:
    """Finds the time between one source's samples. All times are in seconds.

    Only differences of stamps are used, so they may count from any moment. Where they are zero,
    stuck or jump, the times at which the messages were sent take their place.
    """

    def __init__(self, max_interval: float) -> None:
        self.period = 0.0  # the nominal interval; 0 until one is known
        self.unstamped_count = 0  # messages that the last interval spans; 0 if stamps gave it
        self._skipped_count = 0
        self._max_interval = max_interval
        self._stamp = 0.0
        self._sent_at = -math.inf
        self._has_repeated = False
        self._time_since_stamp = 0.0  # since the stamp last changed

    def measure_interval(self, stamp: float, sent_at: float) -> float:
        """Return the time since the last sample that was used.

        It is 0 for a sample that comes too soon to tell anything new, and infinite for the first
        one and for the first after a timeout.
        """
        is_repeat = stamp == self._stamp
        if is_repeat and stamp and not self._has_repeated:
            self._has_repeated = True  # one repeat is a duplicate; more are a stuck stamp
            return 0.0
        dt = stamp - self._stamp - self._time_since_stamp
        is_stamped = self._stamp != 0.0 and 0.0 < dt <= self._max_interval
        if not is_stamped:
            dt = sent_at - self._sent_at if sent_at >= self._sent_at else self.period or math.inf
            if not is_repeat:
                self._stamp, self._time_since_stamp = stamp, 0.0
        if dt < MIN_INTERVAL or dt < MIN_PERIOD_FRACTION * self.period:
            self._skipped_count += 1
            return 0.0
        self.unstamped_count = 0 if is_stamped else self._skipped_count + 1
        self._skipped_count = 0
        self._stamp, self._sent_at, self._has_repeated = stamp, sent_at, is_repeat
        if dt > self._max_interval:
            self._time_since_stamp = 0.0
            return math.inf
        self._time_since_stamp = self._time_since_stamp + dt if is_repeat else 0.0
        self.period += PERIOD_FILTER_COEFFICIENT * (dt - self.period) if self.period else dt
        return dt


class UnstampedClock:
    """Finds the time between two measurements of a position that have no stamps, in seconds.

    A board may read at a steady rate and send late, or read late and send at once. So the truth
    lies between the mean interval and the send interval, and the step in position tells where.
    """

    def __init__(self) -> None:
        self._period = 0.0  # the mean, per message
        self._message_count = 0
        self._drift = 0.0  # time that has passed, less the intervals given out

    def estimate_interval(self, send_interval: float, count: int, implied_interval: float) -> float:
        """`implied_interval` is the step's duration at the last speed; <= 0 if unknown."""
        nominal = count * self._period or send_interval
        dt = send_interval
        averaged_interval = send_interval  # toward the mean
        if dt > GAP_FACTOR * nominal and not 0.0 < implied_interval < SINGLE_STEP_FACTOR * nominal:
            averaged_interval = GAP_FACTOR * nominal  # messages were lost
        elif implied_interval > 0.0 and abs(dt - nominal) > JITTER_TOLERANCE * nominal:
            dt = median((dt, implied_interval, nominal))
        self._message_count = min(self._message_count, AVERAGING_WINDOW - 1) + count
        self._period += (averaged_interval - count * self._period) / self._message_count
        # The intervals must add up to the time that has passed, or a wrong speed could last.
        correction = DRIFT_GAIN * self._drift / max(dt, nominal)
        dt *= 1.0 + min(max(correction, -MAX_DRIFT_CORRECTION), MAX_DRIFT_CORRECTION)
        self._drift += send_interval - dt
        return dt


class TimeoutClock:
    """Measures how much older messages have become, in real or simulated time.

    A simulated clock that has stopped counts real time, so that no command outlives it.
    """

    def __init__(self, real: float) -> None:
        self._real = self._last_advanced_at = real
        self._simulated = 0.0

    def measure_elapsed(self, real: float, simulated: float | None) -> float:
        """Return the seconds since the last call. `simulated` is None in real time."""
        real_step, self._real = real - self._real, real
        if simulated is None:
            return real_step
        step, self._simulated = simulated - self._simulated, simulated
        if step:
            self._last_advanced_at = real
            return min(max(step, 0.0), MAX_SIMULATED_STEP)
        return real_step if real - self._last_advanced_at > STOPPED_CLOCK_TIMEOUT else 0.0

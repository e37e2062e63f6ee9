"""Speed from a position or a count that wraps, and that may jump when its board restarts."""

import math

from bp_pid_controller.ros.timing import UnstampedClock

MAX_CONSECUTIVE_JUMPS = 2  # a torn measurement makes two; more are for the controller to see
MAX_COUNT_DURATION = 0.05  # s at top speed, for one count of the coarsest encoder


class Encoder:
    """Positions, `wrap` and speeds share one unit of angle. A `wrap` of 0 means none."""

    def __init__(self, max_speed: float, wrap: float = 0.0) -> None:
        self._max_speed = max_speed
        self._wrap = wrap
        self._resolution = 0.0  # the smallest step seen
        self.restart()

    def restart(self) -> None:
        """Forget the last position, because measurements were missed."""
        self._position: float | None = None
        self._speed: float | None = None
        self._jump_count = 0
        self._clock = UnstampedClock()

    def estimate_speed(self, position: float, dt: float, unstamped_count: int = 0) -> float | None:
        """Return the mean speed over `dt`, or None until two positions are known.

        If `dt` comes from send times, `unstamped_count` is the number of messages it spans.
        """
        previous, self._position = self._position, position
        if previous is None:
            return None
        expected = (self._speed or 0.0) * dt
        step = position - previous
        if not math.isfinite(step):
            return None
        if self._wrap:
            # Of all steps that end at this measurement, the nearest to the one expected: so a short
            # span, such as one turn, survives a run of lost messages.
            step = expected + math.remainder(step - expected, self._wrap)
        if unstamped_count:
            dt = self._clock.estimate_interval(
                dt, unstamped_count, step / self._speed if self._speed else 0.0
            )
            expected = (self._speed or 0.0) * dt
        is_jump = abs(step - expected) > self._max_speed * dt + 2.0 * self._resolution
        if position != previous:
            upper_bound = self._resolution or MAX_COUNT_DURATION * self._max_speed
            self._resolution = min(upper_bound, abs(position - previous))
        self._jump_count = self._jump_count + 1 if is_jump else 0
        if not 0 < self._jump_count <= MAX_CONSECUTIVE_JUMPS:
            self._speed = step / dt
        return self._speed

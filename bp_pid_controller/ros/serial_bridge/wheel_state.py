"""Wheel angles and speeds from encoder samples that may be corrupt, late or reset. No ROS."""

import math
from collections import deque
from statistics import median

from bp_pid_controller.ros.encoder import Encoder
from bp_pid_controller.ros.serial_bridge.arduino_board import EncoderSample

COUNTER_RANGE = 2**32
SPEED_MARGIN = 2.0  # times max_speed; a sample that implies more is rejected
MAX_GAP = 0.25  # s; after a longer one the board may have rebooted and reset its counts
USB_JITTER = 0.016  # s; an FTDI adapter's default latency timer
ROUND_TRIP_WINDOW = 15  # samples


class WheelStateEstimator:
    """`positions` (rad) never jump: motion during a long gap is omitted from them."""

    def __init__(self, counts_per_revolution: float, max_speed: float, period: float) -> None:
        self.positions = [0.0, 0.0]
        self.speeds = [0.0, 0.0]  # rad/s
        self._radians_per_count = math.tau / counts_per_revolution
        wrap = COUNTER_RANGE * self._radians_per_count
        self._encoders = [Encoder(max_speed, wrap) for _ in range(2)]
        self._speed_threshold = SPEED_MARGIN * max_speed
        self._period = period
        self._round_trip_times: deque[float] = deque(maxlen=ROUND_TRIP_WINDOW)
        self._time = -math.inf

    def update(self, sample: EncoderSample) -> bool:
        """Return whether `sample` gave new positions and speeds."""
        self._round_trip_times.append(sample.round_trip_time)
        tolerance = max(0.5 * self._period, USB_JITTER)
        if sample.round_trip_time > median(self._round_trip_times) + tolerance:
            return False  # the time at which the board sampled is unknown
        dt, self._time = sample.time - self._time, sample.time
        if dt > MAX_GAP + self._period:
            self._restart_encoders()
        left, right = (
            encoder.estimate_speed(count * self._radians_per_count, dt)
            for encoder, count in zip(self._encoders, sample.counts, strict=True)
        )
        if left is None or right is None:
            return False
        if max(abs(left), abs(right)) > self._speed_threshold + self._radians_per_count / dt:
            self._restart_encoders()
            return False
        self.speeds = [left, right]
        self.positions = [self.positions[0] + left * dt, self.positions[1] + right * dt]
        return True

    def _restart_encoders(self) -> None:
        for encoder in self._encoders:
            encoder.restart()

"""One joint's speed and sample time, read from whatever messages its driver sends."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from bp_core.errors import InputError
from bp_core.ros import Channel, load_message_type, make_number_reader
from bp_pid_controller.ros.encoder import Encoder
from bp_pid_controller.ros.repeats import RepeatFilter
from bp_pid_controller.ros.timing import SampleClock

NO_NEW_SAMPLE = (math.nan, 0.0)


class FeedbackReader:
    """`problem` says why messages are being skipped, for when feedback goes missing."""

    def __init__(self, channel: Channel, settings: Mapping[str, Any], max_speed: float) -> None:
        self.channel = channel
        self.clock = SampleClock(max_interval=settings["feedback_timeout"])
        self.problem: str | None = None
        self._read = make_number_reader(channel.message_class, channel.field)
        self._is_position = settings["feedback.kind"] == "position"
        self._encoder = Encoder(max_speed / abs(channel.scale), settings["feedback.wrap"])
        self._repeats = RepeatFilter(max_speed / abs(channel.scale))
        self._conditions = [
            _parse_condition(channel, text) for text in settings["feedback.require"]
        ]
        self._read_position = _make_position_reader(channel)
        self._had_speed = False
        self._speed: float | None = None  # from positions; held while they repeat

    def read_sample(self, message: Any, stamp: float, sent_at: float) -> tuple[float, float] | None:
        """Return (speed, dt), `NO_NEW_SAMPLE`, or None for a message that is of no use."""
        value = self._read(message)
        if value is None:
            self.problem = f"its messages have no {self.channel.field}"
            return None
        for text, holds in self._conditions:
            if not holds(message):
                self.problem = f"the driver is not ready: {text} is required"
                return None
        is_position = self._is_position
        if value != value and self._read_position:
            # ros2_control fills in NaN for a joint that measures only its position. A position
            # of 0 from a joint that does measure speed is only a placeholder.
            position = self._read_position(message)
            if position is not None and (position or not self._had_speed):
                value, is_position = position, True
        if not math.isfinite(value):
            self.problem = f"{self.channel.field} is {value}"
            return None
        dt = self.clock.measure_interval(stamp, sent_at)
        if dt == 0.0:
            self.problem = "dt=0: time is not advancing; if use_sim_time is set, check /clock"
            return NO_NEW_SAMPLE
        self.problem = None
        self._had_speed |= not is_position
        if dt == math.inf or not is_position:
            self._encoder.restart()
        if is_position:
            return self._differentiate_position(value, dt)
        return NO_NEW_SAMPLE if dt == math.inf else (value * self.channel.scale, dt)

    def read_position(self, message: Any) -> float | None:
        """Return the position in rad, if the message has one."""
        read = self._read if self._is_position else self._read_position
        position = read(message) if read else None
        return None if position is None else position * self.channel.scale

    def _differentiate_position(self, position: float, dt: float) -> tuple[float, float]:
        span = self._repeats.filter_sample(position, dt, self.clock.unstamped_count)
        if span is not None:
            self._speed = self._encoder.estimate_speed(position, *span)
        return NO_NEW_SAMPLE if self._speed is None else (self._speed * self.channel.scale, dt)


def is_joint_state(channel: Channel) -> bool:
    return channel.message_class is load_message_type("sensor_msgs/msg/JointState")


def _parse_condition(channel: Channel, text: str) -> tuple[str, Callable[[Any], bool]]:
    path, _, number = text.partition("=")
    try:
        expected = float(number)
    except ValueError:
        raise InputError(
            f"parameter 'feedback.require' must list field=number, not {text!r}"
        ) from None
    read = make_number_reader(channel.message_class, path.strip())
    return text, lambda message: read(message) == expected


def _make_position_reader(channel: Channel) -> Callable[[Any], float | None] | None:
    if is_joint_state(channel) and channel.field.startswith("velocity["):
        return make_number_reader(
            channel.message_class, channel.field.replace("velocity", "position", 1)
        )
    return None

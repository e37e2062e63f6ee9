"""When a simulated plant takes its samples: on the node's clock, or as the source of /clock."""

from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING

from bp_core.ros import Parameter, Topic

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

MAX_STEP = 1.0  # s; the remainder of a clock jump is not simulated
COMMAND_WAIT_TIMEOUT = 0.25  # s of real time

TIMER_PARAMETERS = (
    Parameter("rate", 100.0, "Feedback rate.", unit="Hz", minimum=1, maximum=5000),
    Parameter("publish_clock", False, "Publish `/clock`, in lockstep with the commands."),
    Parameter("real_time_factor", 1.0, "Its top speed.", minimum=0.01, maximum=100),
)
CLOCK_TOPIC = Topic("/clock", "rosgraph_msgs/msg/Clock", "out", "With `publish_clock`.")


class SampleTimer:
    """Calls `take_sample(stamp in ns, dt in s)` at the node's `rate`."""

    def __init__(self, node: "DeclaredNode", take_sample: Callable[[int, float], None]) -> None:
        from rclpy.clock import Clock, ClockType

        self._node, self._take_sample = node, take_sample
        self._period = 1.0 / node.settings["rate"]
        self._time = 0  # ns, of the last sample
        self._has_command = False
        self._command_deadline = 0.0
        self._is_waiting = False  # the next sample is due, and waits only for a command
        if node.settings["publish_clock"]:
            self._clock_publisher = node.advertise("/clock")
            real_period = self._period / node.settings["real_time_factor"]
            steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
            node.create_timer(real_period, self._advance_clock, clock=steady_clock)
        else:
            node.create_timer(self._period, self._follow_clock)

    def notify_command(self) -> None:
        self._has_command = True
        if self._is_waiting:
            self._advance_clock()

    def _follow_clock(self) -> None:
        now = self._node.get_clock().now().nanoseconds
        if self._time and now > self._time:
            self._take_sample(now, min((now - self._time) * 1e-9, MAX_STEP))
        self._time = now

    def _advance_clock(self) -> None:
        self._is_waiting = not self._has_command and monotonic() < self._command_deadline
        if self._is_waiting:
            return
        # A controller that did not answer the last sample is not waited for.
        self._command_deadline = monotonic() + COMMAND_WAIT_TIMEOUT * self._has_command
        self._has_command = False
        self._time += round(self._period * 1e9)
        message = self._clock_publisher.msg_type()
        message.clock.sec, message.clock.nanosec = divmod(self._time, 10**9)
        self._clock_publisher.publish(message)
        self._take_sample(self._time, self._period)

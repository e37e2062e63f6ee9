"""Keeping an idle controller from fighting another publisher on its command topics."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bp_core.ros import make_number_reader
from bp_core.ros.discovery import UNKNOWN_NODE, PublisherMonitor, find_publishers
from bp_pid_controller.ros.controller.command_output import CommandOutput
from bp_pid_controller.ros.controller.interface import HEARTBEAT_REPLY
from bp_pid_controller.ros.controller.motor_group import MotorGroup

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

# In seconds from finding the driver. The node then knows other controllers, and a latched stop.
NOMINAL_DISCOVERY_TIME = 0.5
MAX_DISCOVERY_TIME = 4.0  # Fast DDS repeats a lost announcement after 3 s
MOVING_SPEED = 0.02  # of max_speed
ACTIVITY_TIMEOUT = 0.5  # s after the other publisher's last command other than zero
REPORT_DELAY = 1.0  # s, in which discovery can still identify a publisher as the watchdog


class CommandArbiter:
    """Decides whether an idle group may start, and `may_send_zero` meanwhile."""

    def __init__(
        self, node: "DeclaredNode", group: MotorGroup, outputs: Sequence[CommandOutput]
    ) -> None:
        self._group = group
        self._outputs = outputs
        self._conflicts = [CommandConflict(node, output) for output in outputs]
        self._driver_found_at = math.inf
        self._has_driven = self._has_allowed_zero = self.may_send_zero = False
        group.is_discovering = True

    @property
    def error(self) -> str:
        return "; ".join(conflict.error for conflict in self._conflicts if conflict.error)

    def update(self, now: float, is_driving: bool) -> None:
        """Call on every tick."""
        group = self._group
        if self._driver_found_at == math.inf and self._is_driver_present():
            self._driver_found_at = now
        group.is_discovering = now < self._driver_found_at + NOMINAL_DISCOVERY_TIME
        group.is_yielding = False
        for conflict in self._conflicts:
            conflict.update(now, is_driving)
            group.is_yielding |= not is_driving and conflict.is_active(now)
        self._has_driven |= is_driving
        self.may_send_zero = (
            is_driving
            or group.is_emergency_stopped
            or not (group.is_discovering or group.is_yielding or self._suspects_publisher(now))
        )
        self._has_allowed_zero |= self.may_send_zero

    def _is_driver_present(self) -> bool:
        has_feedback = not all(map(self._group.is_timed_out, self._group.joints))
        return has_feedback or any(output.has_subscribers for output in self._outputs)

    def _suspects_publisher(self, now: float) -> bool:
        """Whether a motor moves despite our first zero, while discovery may be incomplete."""
        return (
            now < self._driver_found_at + MAX_DISCOVERY_TIME
            and self._has_allowed_zero
            and not self._has_driven
            and any(
                abs(joint.speed) > MOVING_SPEED * joint.pid.max_speed
                for joint in self._group.joints
            )
        )


class CommandConflict:
    """`error` names the other publishers of one topic, less the node's own watchdog.

    Their commands, not their presence, make the node yield: a publisher that was killed stays in
    the graph for many seconds, and its motor needs a zero.
    """

    def __init__(self, node: "DeclaredNode", output: CommandOutput) -> None:
        self._node = node
        self._channel = next(iter(output.channels.values()))
        self._readers = [
            make_number_reader(each.message_class, each.field) for each in output.channels.values()
        ]
        self._monitor = PublisherMonitor(node, self._channel.topic)
        self._subscription: Any = None
        self._other_names: list[str] = []
        self._detected_at = self._active_at = -math.inf
        self._driven_until = 0  # ns, on the clock of `source_timestamp`
        self.error: str | None = None

    def is_active(self, now: float) -> bool:
        return bool(self._other_names) and now - self._active_at < ACTIVITY_TIMEOUT

    def update(self, now: float, is_driving: bool) -> None:
        """Call on every tick."""
        if is_driving:
            self._driven_until = time.time_ns()
        if self._monitor.poll(now) or (self._other_names and not self.error):
            self._other_names = self._find_other_publishers()
            self._update_subscription(now)
        self.error = None
        if self._other_names and now - self._detected_at > REPORT_DELAY:
            names = ", ".join(self._other_names)
            self.error = f"another publisher on {self._monitor.topic}: {names}"

    def _find_other_publishers(self) -> list[str]:
        node = self._node
        names = sorted(each.node_name for each in self._monitor.publishers)
        expected_names = [node.get_fully_qualified_name()]
        if node.settings["watchdog"] and len(names) > 1:
            watchdogs = find_publishers(node, node.resolve_topic_name(HEARTBEAT_REPLY))
            expected_names += [each.node_name for each in watchdogs]
        for name in expected_names:
            if name in names:
                names.remove(name)
        return [name for name in names if UNKNOWN_NODE not in name or not node.settings["watchdog"]]

    def _update_subscription(self, now: float) -> None:
        if self._other_names and not self._subscription:
            self._detected_at = self._active_at = now  # active until shown otherwise
            self._subscription = self._node.subscribe(self._channel, self._receive)
        elif self._subscription and not self._other_names:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _receive(self, message: Any, info: dict[str, int]) -> None:
        # The node's own commands arrive here too. Since it last drove, they have all been zero.
        is_recent = info["source_timestamp"] > self._driven_until
        if is_recent and any(read(message) for read in self._readers):
            self._active_at = time.monotonic()

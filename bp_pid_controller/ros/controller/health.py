"""The controller's health, in its log and on `/diagnostics`."""

import time
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from bp_core.ros import load_message_type
from bp_pid_controller.ros.controller.emergency_stop import EmergencyStop
from bp_pid_controller.ros.controller.feedback import FeedbackReader
from bp_pid_controller.ros.controller.motor_group import Joint, MotorGroup
from bp_pid_controller.ros.controller.plot_topics import get_plot_values

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

CHECK_PERIOD = 0.1  # s
DIAGNOSTICS_PERIOD = 1.0  # s
START_UP_TIME = 3.0  # s in which a pause is not logged, since discovery is still under way


class Level(IntEnum):
    OK = 0
    WARN = 1
    ERROR = 2


class Health(NamedTuple):
    level: Level
    message: str


class HealthReporter:
    """Logs each change of health, and publishes it on `/diagnostics`."""

    def __init__(
        self,
        node: "DeclaredNode",
        group: MotorGroup,
        readers: Sequence[FeedbackReader],
        setpoint_topics: Sequence[str],
        emergency_stop: EmergencyStop,
    ) -> None:
        self._node = node
        self._group = group
        self._emergency_stop = emergency_stop
        self._sources = {
            joint: (reader, *map(node.resolve_topic_name, (reader.channel.topic, topic)))
            for joint, reader, topic in zip(group.joints, readers, setpoint_topics, strict=True)
        }
        self._publisher = node.advertise("/diagnostics")
        self._status_class = load_message_type("diagnostic_msgs/msg/DiagnosticStatus")
        self._pair_class = load_message_type("diagnostic_msgs/msg/KeyValue")
        self._published: object = None
        self._logged: dict[str, Health] = {}
        self._check_due = self._publish_due = 0.0
        self._start_up_end = time.monotonic() + START_UP_TIME

    def update(self, now: float, get_node_health: Callable[[], dict[str, Health]]) -> None:
        """Call on every tick. `get_node_health` returns the entries that belong to no joint."""
        if now < self._check_due:
            return
        self._check_due = now + CHECK_PERIOD
        entries = {joint.name: self._get_health(joint) for joint in self._group.joints}
        entries |= get_node_health()
        state = (entries, [joint.pid.mode for joint in self._group.joints])
        if state == self._published and now < self._publish_due:
            return
        self._published, self._publish_due = state, now + DIAGNOSTICS_PERIOD
        self._publish_diagnostics(entries)
        self._logged = {name: each for name, each in self._logged.items() if name in entries}
        for name, health in entries.items():
            is_early = now < self._start_up_end and health.message.startswith("paused")
            if health != self._logged.get(name) and (name in self._logged or not is_early):
                self._logged[name] = health
                self._log_health(name, health)

    def _get_health(self, joint: Joint) -> Health:
        group = self._group
        if joint.fault and joint.is_stalled:
            return Health(Level.ERROR, joint.fault)
        if joint.fault:
            service = f"{self._node.get_fully_qualified_name()}/reset_fault"
            return Health(Level.ERROR, f"{joint.fault} Then call {service}.")
        if faulty_joint := next((each for each in group.joints if each.fault), None):
            return Health(Level.ERROR, f"stopped by a fault of '{faulty_joint.name}'")
        if warning := self._get_stop_reason(joint) or joint.pid.warning:
            return Health(Level.WARN, warning)
        if joint.setpoint is None:
            return Health(Level.OK, f"holding zero speed: no setpoint on {self._sources[joint][2]}")
        return Health(Level.OK, "running" if joint.pid.learning else "running, learning frozen")

    def _get_stop_reason(self, joint: Joint) -> str | None:
        group = self._group
        reader, feedback_topic, setpoint_topic = self._sources[joint]
        if self._emergency_stop.reason:
            return f"emergency stop: {self._emergency_stop.reason}"
        if not group.is_enabled:
            return "disabled"
        if group.is_timed_out(joint):
            cause = f" ({reader.problem})" if reader.problem else ""
            return f"paused: no feedback on {feedback_topic}{cause}"
        if any(map(group.is_timed_out, group.joints)):
            return "paused: another joint has no feedback"
        if not group.is_watchdog_alive:
            return "paused: watchdog_node does not answer, or no driver takes its commands"
        if group.is_yielding:
            return "paused: another node is sending commands"
        if not joint.is_engaged:
            return f"paused: waiting for a setpoint on {setpoint_topic}"
        return None

    def _log_health(self, name: str, health: Health) -> None:
        # rclpy ties each line of source to one severity.
        logger, text = self._node.get_logger(), f"{name}: {health.message}"
        if health.level is Level.ERROR:
            logger.error(text)
        elif health.level is Level.WARN:
            logger.warning(text)
        else:
            logger.info(text)

    def _publish_diagnostics(self, entries: dict[str, Health]) -> None:
        values = {joint.name: _format_values(joint) for joint in self._group.joints}
        message = self._publisher.msg_type()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.status = [
            self._make_status(name, health, values.get(name, {}))
            for name, health in entries.items()
        ]
        self._publisher.publish(message)

    def _make_status(self, name: str, health: Health, values: dict[str, str]) -> Any:
        return self._status_class(
            level=bytes([health.level]),
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: {name}",
            hardware_id=name,
            message=health.message,
            values=[self._pair_class(key=key, value=value) for key, value in values.items()],
        )


def _format_values(joint: Joint) -> dict[str, str]:
    numbers = {key: f"{value:.6g}" for key, value in get_plot_values(joint).items()}
    return {"mode": joint.pid.mode.value, **numbers}

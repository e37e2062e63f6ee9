"""Where the joints' setpoints come from: the setpoint port, or `cmd_vel` for a base."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from bp_core.ros import Channel, make_number_reader
from bp_core.ros.discovery import AdaptiveSubscription, Profile, PublisherInfo, get_type_name
from bp_pid_controller.ros.controller.base.kinematics import Kinematics
from bp_pid_controller.ros.controller.command_output import group_by_topic
from bp_pid_controller.ros.controller.interface import SETPOINT, SETPOINT_TIMEOUT
from bp_pid_controller.ros.controller.motor_group import MotorGroup

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

TWIST_TYPES = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
MAX_TWIST = 1e6  # m/s or rad/s; a larger component counts as not finite


class SetpointTopic:
    """Follows the publishers' type among `type_names`, of which the first is the default.

    With the timeout off it subscribes reliably, because nothing would make up for a lost stop.
    """

    def __init__(
        self,
        node: "DeclaredNode",
        topic: str,
        type_names: Sequence[str],
        callback: Callable[[Any], None],
    ) -> None:
        self._node = node
        self._name = node.resolve_topic_name(topic)
        self._type_names = type_names
        self._type_name = type_names[0]
        self._logged_warnings: list[str] = []
        self._has_timeout = bool(node.settings["setpoint_timeout"])
        self.is_reliable = False
        self._subscription = AdaptiveSubscription(node, topic, callback, self._select_profile)

    def update(self, now: float) -> None:
        if self._has_timeout != bool(self._node.settings["setpoint_timeout"]):
            self._has_timeout = not self._has_timeout
            self._subscription.refresh()
        self._subscription.update(now)

    def _select_profile(self, publishers: Sequence[PublisherInfo]) -> list[Profile]:
        published_types = [each.profile.type_name for each in publishers]
        if self._type_name not in published_types:
            usable_types = (name for name in self._type_names if name in published_types)
            self._type_name = next(usable_types, self._type_name)
        warnings = []
        self.is_reliable = not self._has_timeout
        for node_name, profile in publishers:
            if profile.type_name != self._type_name:
                warnings.append(
                    f"type mismatch on {self._name}: {node_name} publishes {profile.type_name}, "
                    f"and this node takes {self._type_name}"
                )
            elif not (profile.is_reliable or self._has_timeout):
                self.is_reliable = False
                warnings.append(
                    f"setpoint_timeout=0 needs reliable publishers, and {node_name} publishes "
                    f"{self._name} best-effort: using {SETPOINT_TIMEOUT.default} s"
                )
        for text in warnings:
            if text not in self._logged_warnings:
                self._node.get_logger().warning(text)
        self._logged_warnings = warnings
        return [Profile(self._type_name, self.is_reliable)]


class SetpointInput:
    """Keeps a group's setpoints and their timeout up to date. `topic_names` has one per joint."""

    def __init__(
        self, node: "DeclaredNode", group: MotorGroup, kinematics: Kinematics | None
    ) -> None:
        self._node = node
        self._group = group
        if kinematics:
            self.topic_names = [node.settings["cmd_vel.topic"]] * len(group.joints)
            self._topics = [self._subscribe_to_cmd_vel(kinematics)]
        else:
            channels = SETPOINT.resolve_channels(node.settings, node.settings["joints"])
            self.topic_names = [channel.topic for channel in channels]
            self._topics = list(map(self._subscribe_to_port, group_by_topic(channels)))

    def update(self, now: float) -> None:
        """Call on every tick."""
        for topic in self._topics:
            topic.update(now)
        timeout = self._node.settings["setpoint_timeout"]
        if not (timeout or all(topic.is_reliable for topic in self._topics)):
            timeout = SETPOINT_TIMEOUT.default
        self._group.setpoint_timeout = timeout

    def _subscribe_to_port(self, channels: dict[int, Channel]) -> SetpointTopic:
        group = self._group
        readers = [
            (group.joints[index], make_number_reader(each.message_class, each.field), each.scale)
            for index, each in channels.items()
        ]

        def receive(message: Any) -> None:
            for joint, read, scale in readers:
                value = read(message)
                if value is not None:
                    joint.set_setpoint(value * scale)
            group.update_targets()

        first = next(iter(channels.values()))
        return SetpointTopic(self._node, first.topic, [get_type_name(first.message_class)], receive)

    def _subscribe_to_cmd_vel(self, kinematics: Kinematics) -> SetpointTopic:
        group, settings = self._group, self._node.settings

        def receive(message: Any) -> None:
            twist = getattr(message, "twist", message)
            velocity = (twist.linear.x, twist.linear.y, twist.angular.z)
            if all(abs(component) < MAX_TWIST for component in velocity):
                speeds = (kinematics.twist_to_wheels @ velocity).tolist()
                for joint, speed in zip(group.joints, speeds, strict=True):
                    joint.set_setpoint(speed)
                group.update_targets()

        type_names = TWIST_TYPES[::-1] if settings["cmd_vel.stamped"] else TWIST_TYPES
        return SetpointTopic(self._node, settings["cmd_vel.topic"], type_names, receive)

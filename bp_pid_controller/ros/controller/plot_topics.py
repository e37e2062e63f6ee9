"""The `~/JOINT/*` topics, for plotting."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bp_core.ros import Channel, load_message_type
from bp_pid_controller.ros.controller.interface import PLOT_TOPICS
from bp_pid_controller.ros.controller.motor_group import Joint

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

SUBSCRIBER_POLL_PERIOD = 0.25  # s


def get_plot_values(joint: Joint) -> dict[str, float]:
    """Return the values named in `PLOT_TOPICS`; the model's only if the tuner identifies one."""
    setpoint = joint.setpoint or 0.0
    motor = joint.pid.motor
    return {
        "setpoint": setpoint,
        "speed": joint.speed,
        "error": setpoint - joint.speed,
        "command": joint.command,
        **joint.pid.gains._asdict(),
        **{f"model/{name}": value for name, value in (motor._asdict() if motor else {}).items()},
    }


class PlotPublisher:
    """Publishes only the topics that have a subscriber, since each costs as much as a command."""

    def __init__(self, node: "DeclaredNode", joints: Sequence[Joint]) -> None:
        self._settings = node.settings
        self._due = self._poll_due = 0.0
        self._subscribed: dict[Joint, set[str]] = {}
        message_class = load_message_type("std_msgs/msg/Float64")
        self._message = message_class()
        self._publishers = {}
        for joint in joints:
            token = re.sub(r"\W+|^(?=\d)", "_", joint.name, flags=re.ASCII)
            self._publishers[joint] = {
                name: node.advertise(Channel(f"~/{token}/{name}", message_class))
                for name in PLOT_TOPICS
            }

    def update(self, now: float) -> None:
        """Call on every tick."""
        if now < self._due:
            return
        self._due = max(self._due + 1.0 / self._settings["plot_rate"], now)
        if now >= self._poll_due:
            self._poll_due = now + SUBSCRIBER_POLL_PERIOD
            self._subscribed = {
                joint: {name for name, each in publishers.items() if each.get_subscription_count()}
                for joint, publishers in self._publishers.items()
            }
        for joint, names in self._subscribed.items():
            values = get_plot_values(joint) if names else {}
            for name in values.keys() & names:
                self._message.data = float(values[name])
                self._publishers[joint][name].publish(self._message)

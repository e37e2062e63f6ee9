"""Sending the joints' commands, in one message for all that share a topic."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from bp_core.errors import InputError
from bp_core.ros import Channel, MessageWriter
from bp_pid_controller.ros.controller.interface import COMMAND

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode


def group_by_topic(channels: Iterable[Channel]) -> list[dict[int, Channel]]:
    """Group channels that share a topic, each under its joint's index."""
    groups: dict[str, dict[int, Channel]] = {}
    for index, channel in enumerate(channels):
        groups.setdefault(channel.topic, {})[index] = channel
    return list(groups.values())


class CommandOutput:
    """One command topic. `channels` maps the index of each joint in its message to its channel."""

    def __init__(self, node: "DeclaredNode", channels: dict[int, Channel]) -> None:
        self.channels = channels
        first = next(iter(channels.values()))
        fields = [channel.field for channel in channels.values()]
        if len(set(fields)) < len(fields):
            raise InputError(
                f"several joints would write the same field of '{first.topic}': put {{joint}} or "
                "{index} in the parameter 'command.topic' or 'command.field'"
            )
        self._writer = MessageWriter(first.message_class, fields, first.constants)
        self._header = getattr(self._writer.message, "header", None)
        self._clock = node.get_clock()
        # Only the newest command is worth sending again after a loss.
        self._publisher = node.advertise(first, depth=1)
        topic, type_name = self._publisher.topic_name, first.message_class.__name__
        self.description = " ".join([topic, type_name, *fields, *first.constants])

    @property
    def has_subscribers(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def send(self, commands: Sequence[float]) -> None:
        """`commands` has one value for each of the node's joints."""
        # Adding 0.0 turns the -0.0 of a reversed motor into 0.0.
        values = [commands[index] * each.scale + 0.0 for index, each in self.channels.items()]
        if self._header is not None:
            self._header.stamp = self._clock.now().to_msg()
        self._publisher.publish(self._writer.fill(values))


def create_command_outputs(node: "DeclaredNode") -> list[CommandOutput]:
    """The outputs that the node's `joints` and `command.*` parameters describe."""
    joints = node.settings["joints"]
    if not joints or not all(joints) or len(set(joints)) < len(joints):
        raise InputError(f"parameter 'joints' must list different names, not {list(joints)}")
    channels = COMMAND.resolve_channels(node.settings, joints)
    return [CommandOutput(node, group) for group in group_by_topic(channels)]

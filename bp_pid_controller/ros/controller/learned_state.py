"""When a node's joints are restored from its state file and saved to it."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from bp_core.ros import Channel
from bp_pid_controller import BpPid
from bp_pid_controller.ros.controller.feedback import FeedbackReader
from bp_pid_controller.ros.controller.interface import COMMAND
from bp_pid_controller.ros.controller.motor_group import Joint
from bp_pid_controller.ros.controller.state_file import SavedJoint
from bp_pid_controller.ros.controller.state_store import StateStore

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

SAVE_PERIOD = 10.0  # s


def get_restore_conditions(
    pid: BpPid, feedback: Channel, command: Channel, use_sim_time: bool
) -> dict[str, Any]:
    """Return the settings that must be unchanged for a joint's learned state to be valid."""
    return {
        "max_speed": pid.max_speed,
        "max_command": pid.max_command,
        "tuner": pid.tuner,
        "use_sim_time": use_sim_time,
        "feedback.field": feedback.field,
        "feedback.scale": feedback.scale,
        "command.topic": command.topic,
        "command.field": command.field,
        "command.scale": command.scale,
    }


class LearnedState:
    """Restores the joints when it is made. Only joints that have changed are saved."""

    def __init__(
        self, node: "DeclaredNode", joints: Sequence[Joint], readers: Sequence[FeedbackReader]
    ) -> None:
        self._node = node
        self.store = StateStore(node.settings["state_file"])
        commands = COMMAND.resolve_channels(node.settings, node.settings["joints"])
        self._ports = dict(zip(joints, zip(readers, commands, strict=True), strict=True))
        self._unsaved: set[Joint] = set()
        self._due = math.inf
        for joint in joints:
            if self.store.restore(joint.name, joint.pid, self._get_conditions(joint)):
                node.get_logger().info(f"{joint.name}: restored from {self.store.path}")

    def update(self, now: float, driven: Sequence[Joint]) -> None:
        """Call on every tick."""
        if driven:
            self._unsaved.update(driven)
            self._due = min(self._due, now + SAVE_PERIOD)
        if now >= self._due:
            self.save()

    def save(self, extra_joints: Iterable[Joint] = ()) -> None:
        changed = self._unsaved.union(extra_joints)
        self._unsaved, self._due = set(), math.inf
        if changed:
            self.store.save(
                {each.name: self._make_entry(each) for each in self._ports if each in changed}
            )

    def close(self) -> None:
        reported = self.store.problem
        self.save()
        self.store.close()
        if self.store.problem not in (None, reported):
            self._node.get_logger().warning(self.store.problem)

    def _make_entry(self, joint: Joint) -> SavedJoint:
        pid, period = joint.pid, self._ports[joint][0].clock.period
        return SavedJoint(self._get_conditions(joint), pid.snapshot(), pid.gains, pid.motor, period)

    def _get_conditions(self, joint: Joint) -> dict[str, Any]:
        reader, command = self._ports[joint]
        use_sim_time = self._node.get_parameter("use_sim_time").value
        return get_restore_conditions(joint.pid, reader.channel, command, use_sim_time)

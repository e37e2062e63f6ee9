"""`watchdog_node`: a second process that sends zero when the controller no longer can.

The heartbeat comes from the thread that runs the control loop, so a hang stops it as a kill does.
It names the command topics and fields. The watchdog replies only if its zeros would go to the same
ones and they have a subscriber, and the controller drives only while replies come.
"""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bp_core.ros import NodeInterface, Topic, run_node
from bp_pid_controller.ros.controller.command_output import CommandOutput, create_command_outputs
from bp_pid_controller.ros.controller.interface import (
    COMMAND,
    HEARTBEAT,
    HEARTBEAT_REPLY,
    HEARTBEAT_TIMEOUT,
    JOINTS,
    STRING_TYPE,
)

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

HEARTBEAT_PERIOD = 0.03  # s at least; that is every second tick
REPLY_TIMEOUT = 1.0  # s
START_UP_TIME = 1.0  # s

INTERFACE = NodeInterface(
    "watchdog_node",
    "Sends zero while `bp_pid_node` is dead or hung. Give both the same parameter file.",
    parameters=(JOINTS, HEARTBEAT_TIMEOUT, *COMMAND.parameters),
    topics=(
        Topic(HEARTBEAT, STRING_TYPE, "in", "From the controller."),
        Topic(HEARTBEAT_REPLY, STRING_TYPE, "out", "To the controller."),
        COMMAND.default_topic,
    ),
)


def _describe_outputs(outputs: Sequence[CommandOutput]) -> str:
    return "; ".join(output.description for output in outputs)


class Heartbeat:
    """The controller's end."""

    def __init__(self, node: "DeclaredNode", outputs: Sequence[CommandOutput]) -> None:
        self._publisher = node.advertise(HEARTBEAT, depth=1)
        self._message = self._publisher.msg_type(data=_describe_outputs(outputs))
        self._max_interval = 0.8 * node.settings["heartbeat_timeout"]
        self._sent_at = self._replied_at = -math.inf
        node.subscribe(HEARTBEAT_REPLY, self._receive_reply)

    def update(self, now: float) -> bool:
        """Call on every tick. Return whether the watchdog is answering."""
        if now - self._sent_at > self._max_interval:
            # The motors may have had zero, which the controllers would take for a fault.
            self._replied_at = -math.inf
        if now - self._sent_at >= HEARTBEAT_PERIOD:
            self._sent_at = now
            self._publisher.publish(self._message)
        return now - self._replied_at < REPLY_TIMEOUT

    def _receive_reply(self, message: Any) -> None:
        if message.data == self._message.data:
            self._replied_at = time.monotonic()


class Watchdog:
    """The other end."""

    def __init__(self, node: "DeclaredNode") -> None:
        self._node = node
        self._outputs = create_command_outputs(node)
        self._replies = node.advertise(HEARTBEAT_REPLY, depth=1)
        self._description = _describe_outputs(self._outputs)
        # A running controller must be discovered before the first zero, or that would disturb it.
        self._received_at = time.monotonic() + START_UP_TIME
        self._is_controller_alive = False
        node.subscribe(HEARTBEAT, self._receive_heartbeat)
        node.on_tick(self._tick)
        node.on_stop(self._send_zero)

    def _receive_heartbeat(self, message: Any) -> None:
        if message.data == self._description:
            self._received_at = time.monotonic()
            self._is_controller_alive = True
            if all(output.has_subscribers for output in self._outputs):
                self._replies.publish(message)
        elif not self._is_controller_alive:
            self._node.get_logger().error(
                f"the controller sends to '{message.data}', but this watchdog guards "
                f"'{self._description}': put 'joints' and 'command.*' under /** for both",
                throttle_duration_sec=10.0,
            )

    def _tick(self) -> None:
        if time.monotonic() - self._received_at > self._node.settings["heartbeat_timeout"]:
            self._send_zero()
            if self._is_controller_alive:
                self._is_controller_alive = False
                self._node.get_logger().error("no heartbeat from bp_pid_node; sending zero")

    def _send_zero(self) -> None:
        for output in self._outputs:
            output.send([0.0] * len(self._node.settings["joints"]))


def main() -> None:
    run_node(INTERFACE, Watchdog)


if __name__ == "__main__":
    main()

"""voice_command_node: turns detected words into speed setpoints or `cmd_vel`."""

from __future__ import annotations

import json
import math
import time
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from bp_classifier.ros import LISTENING, RESULT, make_input
from bp_classifier.shipped import STOP_WORD, WAKE_WORD
from bp_classifier.voice_commands import VoiceCommands
from bp_core.errors import InputError
from bp_core.ros.interface import NodeInterface, Parameter, Topic
from bp_core.ros.run import run_node

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

PUBLISH_PERIOD = 0.05  # s; well within the controller's setpoint timeout
ZERO_TWIST_DURATION = 1.0  # s after a stop; then `cmd_vel` is left to its other publishers

INTERFACE = NodeInterface(
    "voice_command_node",
    "Maps words to motion, and commands zero when the audio or the classifier stops. "
    "It is no emergency stop.",
    parameters=[
        Parameter(
            "wake_words", (WAKE_WORD,), 'Needed to start, speed up or turn; `[""]` for none.'
        ),
        Parameter("start_words", ("go",), "From rest, command `start_speed`."),
        Parameter("stop_words", (STOP_WORD,), "Command zero."),
        Parameter("faster_words", ("up",), "Add `speed_step`, but never start."),
        Parameter("slower_words", ("down",), "Subtract `speed_step`."),
        Parameter("left_words", ("left",), "Turn, on `cmd_vel`."),
        Parameter("right_words", ("right",), "Turn, on `cmd_vel`."),
        Parameter("presets", (), "Each `word=speed`.", kind=str),
        Parameter("start_speed", 10.0, "Initial setpoint.", unit="rad/s"),
        Parameter("speed_step", 5.0, "Change per word.", unit="rad/s", above=0),
        Parameter("max_speed", 20.0, "Largest setpoint.", unit="rad/s", above=0),
        Parameter(
            "start_threshold",
            0.8,
            "Minimum probability of a wake word and its command.",
            minimum=0,
            maximum=1,
        ),
        Parameter(
            "stop_threshold",
            0.2,
            "Probability of a stop word that overrides a result's label.",
            above=0,
            maximum=1,
        ),
        Parameter("wake_timeout", 2.5, "From wake word to command.", unit="s", above=0),
        Parameter("motion_timeout", 10.0, "Unrenewed motion ends; 0 never.", unit="s", minimum=0),
        Parameter("timeout", 0.5, "On `speech/listening`.", unit="s", minimum=0.2),
        Parameter("output", "setpoint", "Topic to publish.", choices=("setpoint", "cmd_vel")),
        Parameter("stamped", False, "`cmd_vel` is `TwistStamped`."),
        Parameter("max_linear_speed", 0.4, "`cmd_vel` at `max_speed`.", unit="m/s", above=0),
        Parameter("turn_rate", 0.8, "Of a turn.", unit="rad/s", above=0),
        Parameter("turn_duration", 2.0, "Of a turn.", unit="s", above=0),
    ],
    topics=[
        make_input(RESULT),
        make_input(LISTENING),
        Topic("setpoint", "std_msgs/msg/Float64", "out", "About 20 Hz."),
        Topic("cmd_vel", "geometry_msgs/msg/Twist", "out", "While moving, and 1 s after a stop."),
    ],
)


class VoiceCommand:
    def __init__(self, node: DeclaredNode) -> None:
        self._node, self._settings, self._log = node, node.settings, node.get_logger()
        self._is_twist = self._settings["output"] == "cmd_vel"
        values: dict[str, Any] = self._settings | (
            {} if self._is_twist else {"left_words": (), "right_words": ()}
        )
        self._commands = VoiceCommands(*(values[field.name] for field in fields(VoiceCommands)))
        self._listening_deadline = self._next_publish_time = self._twist_deadline = -math.inf
        if self._is_twist and self._settings["stamped"]:
            from geometry_msgs.msg import TwistStamped

            self._publisher = node.create_publisher(TwistStamped, "cmd_vel", 10)
        else:
            self._publisher = node.advertise(self._settings["output"])
        node.subscribe(RESULT.name, self._on_result, reliable=True)
        node.subscribe(LISTENING.name, self._on_listening)
        node.on_tick(self._check_timeouts)
        node.on_stop(self._stop_motion)

    def _on_listening(self, message: Any) -> None:
        timeout = self._settings["timeout"]
        self._listening_deadline = time.monotonic() + timeout if message.data else -math.inf

    def _on_result(self, message: Any) -> None:
        now, commands = time.monotonic(), self._commands
        if now > self._listening_deadline:
            return  # a start could not be followed by a stop
        previous = commands.setpoint, commands.turn_direction
        try:
            label, probabilities = _parse_result(message.data)
            if reason := commands.handle_word(label, probabilities, now):
                self._log.info(f"ignored '{label}': {reason}")
        except InputError as error:
            self._log.error(str(error), throttle_duration_sec=1.0)
        if (commands.setpoint, commands.turn_direction) != previous:
            self._publish_command()
            turn = ("", ", turning left", ", turning right")[commands.turn_direction]
            self._log.info(f"setpoint {commands.setpoint:g}{turn}")

    def _check_timeouts(self) -> None:
        now = time.monotonic()
        if self._commands.check_timeouts(now):
            self._log.info(f"motion_timeout of {self._commands.motion_timeout:g} s: setpoint 0")
        if self._commands.is_moving and now > self._listening_deadline:
            self._stop_motion()
            self._log.warning("the audio or the classifier timed out: setpoint 0")
        if now >= self._next_publish_time:
            self._publish_command()

    def _stop_motion(self) -> None:
        self._commands.stop_motion()
        self._publish_command()

    def _publish_command(self) -> None:
        now, commands, settings = time.monotonic(), self._commands, self._settings
        self._next_publish_time = now + PUBLISH_PERIOD
        message = self._publisher.msg_type()
        if not self._is_twist:
            message.data = commands.setpoint
        else:
            zero_deadline = min(self._twist_deadline, now + ZERO_TWIST_DURATION)
            self._twist_deadline = math.inf if commands.is_moving else zero_deadline
            if now > self._twist_deadline:
                return
            twist = message.twist if settings["stamped"] else message
            twist.linear.x = commands.setpoint / commands.max_speed * settings["max_linear_speed"]
            twist.angular.z = commands.turn_direction * settings["turn_rate"]
            if settings["stamped"]:
                message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)


def _parse_result(text: str) -> tuple[str, dict[str, float]]:
    try:
        result = json.loads(text)
        probabilities = {word: float(value) for word, value in result["probabilities"].items()}
        return str(result["label"]), probabilities
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"skipped a malformed result: {text[:80]!r}") from None


def main() -> None:
    run_node(INTERFACE, VoiceCommand)


if __name__ == "__main__":
    main()

"""A driver for boards that run the ros_arduino_bridge firmware: raw PWM out, counts in."""

import math
from collections.abc import Sequence
from time import monotonic
from typing import TYPE_CHECKING, Any

from bp_core.errors import InputError
from bp_core.ros import NodeInterface, Parameter, Topic, run_node
from bp_core.ros.ports import broadcast_parameter
from bp_pid_controller.ros.serial_bridge.arduino_board import MAX_PWM, ArduinoBoard, LinkError
from bp_pid_controller.ros.serial_bridge.wheel_state import SPEED_MARGIN, WheelStateEstimator

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

STOP = (0.0, 0.0)
STOP_ATTEMPTS = 3
MAX_REJECTED_SAMPLES = 10  # consecutive, before a warning names the parameters
WARNING_INTERVAL = 5.0  # s

INTERFACE = NodeInterface(
    "serial_bridge_node",
    "Drives a board that runs joshnewans' fork of ros_arduino_bridge, and reconnects by itself.",
    parameters=[
        Parameter("port", "/dev/ttyUSB0", "A path under /dev/serial/by-id survives replugging."),
        Parameter("baud", 57600, "The firmware's baud rate.", minimum=1200, maximum=4_000_000),
        Parameter("rate", 50.0, "Encoder polling rate.", unit="Hz", minimum=10, maximum=500),
        Parameter(
            "joints",
            ("left_wheel", "right_wheel"),
            "One or two motors, in the board's order.",
        ),
        Parameter(
            "counts_per_revolution",
            None,
            "Per wheel revolution, counting all four edges.",
            kind=float,
            minimum=1,
            required=True,
        ),
        Parameter(
            "max_speed",
            (50.0,),
            f"Samples above {SPEED_MARGIN:g} times this are rejected.",
            unit="rad/s",
            above=0,
        ),
        Parameter(
            "command_timeout",
            0.3,
            "Zero is sent after this long without commands or counts.",
            unit="s",
            minimum=0.05,
            maximum=2,
        ),
        Parameter(
            "reply_timeout", 0.05, "Wait for each reply.", unit="s", minimum=0.005, maximum=0.5
        ),
        Parameter(
            "boot_time", 1.5, "Wait after opening the port.", unit="s", minimum=0, maximum=10
        ),
    ],
    topics=[
        Topic(
            "commands",
            "std_msgs/msg/Float64MultiArray",
            "in",
            f"PWM from -{MAX_PWM} to {MAX_PWM}, one for each joint.",
        ),
        Topic("joint_states", "sensor_msgs/msg/JointState", "out", "Angle (rad), speed (rad/s)."),
    ],
)


class SerialBridge:
    """Runs in real time, like the motors, regardless of use_sim_time."""

    def __init__(self, node: "DeclaredNode") -> None:
        from rclpy.clock import Clock, ClockType

        settings = node.settings
        self._joints = list(settings["joints"])
        if len(self._joints) not in (1, 2):
            raise InputError(f"parameter 'joints' must have one or two names, not {self._joints}")
        period = 1.0 / settings["rate"]
        self._node = node
        self._board = ArduinoBoard(
            settings["port"], settings["baud"], settings["reply_timeout"], settings["boot_time"]
        )
        max_speed = max(broadcast_parameter(settings, "max_speed", self._joints))
        self._wheels = WheelStateEstimator(settings["counts_per_revolution"], max_speed, period)
        self._timeout = settings["command_timeout"]
        self._command_time = self._sample_time = self._warning_time = -math.inf  # s, monotonic
        self._rejected_count = 0

        self._joint_states = node.advertise("joint_states")
        node.subscribe("commands", self._on_command, depth=1)
        node.create_timer(period, self._poll_board, clock=Clock(clock_type=ClockType.STEADY_TIME))
        node.on_stop(self._stop_motors)

    def _on_command(self, message: Any) -> None:
        pwm = message.data.tolist()
        if len(pwm) != len(self._joints) or not all(map(math.isfinite, pwm)):
            self._warn(f"ignoring a command that is not {len(self._joints)} finite numbers")
        elif monotonic() - self._sample_time < self._timeout:
            self._command_time = monotonic()
            self._set_pwm(pwm)

    def _poll_board(self) -> None:
        if monotonic() - min(self._command_time, self._sample_time) >= self._timeout:
            self._set_pwm(STOP)
        try:
            sample = self._board.read_counts()
        except LinkError as error:
            self._warn(str(error))
            return
        if sample is None:
            return
        if self._wheels.update(sample):
            if sample.time - self._sample_time > WARNING_INTERVAL:
                self._node.get_logger().info("reading the encoders")
            self._sample_time, self._rejected_count = sample.time, 0
            self._publish_state()
            return
        self._rejected_count += 1
        if self._rejected_count > MAX_REJECTED_SAMPLES:
            self._warn("the counts change too fast; check counts_per_revolution and max_speed")

    def _publish_state(self) -> None:
        joint_count = len(self._joints)
        state = self._joint_states.msg_type(
            name=self._joints,
            position=self._wheels.positions[:joint_count],
            velocity=self._wheels.speeds[:joint_count],
        )
        age = round((monotonic() - self._sample_time) * 1e9)
        stamp = max(self._node.get_clock().now().nanoseconds - age, 0)
        state.header.stamp.sec, state.header.stamp.nanosec = divmod(stamp, 10**9)
        self._joint_states.publish(state)

    def _set_pwm(self, pwm: Sequence[float]) -> None:
        try:
            self._board.set_pwm(pwm)
        except LinkError as error:
            self._warn(str(error))

    def _stop_motors(self) -> None:
        for _ in range(STOP_ATTEMPTS):
            try:
                self._board.stop_motors()
                break
            except LinkError as error:
                self._warn(str(error))
        self._board.close()

    def _warn(self, text: str) -> None:
        if monotonic() - self._warning_time > WARNING_INTERVAL:
            self._warning_time = monotonic()
            self._node.get_logger().warning(text)


def main() -> None:
    run_node(INTERFACE, SerialBridge)

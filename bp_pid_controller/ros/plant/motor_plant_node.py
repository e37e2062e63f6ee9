"""A simulated motor behind the topics of a motor driver."""

from dataclasses import Field, fields, replace
from typing import TYPE_CHECKING, Any

from bp_core.ros import NodeInterface, Parameter, Topic, run_node
from bp_pid_controller.ros.plant.sample_timer import CLOCK_TOPIC, TIMER_PARAMETERS, SampleTimer
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.presets import DEFAULT_PRESET, PRESETS

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode


def _declare_motor_parameter(declared: Field) -> Parameter:
    metadata, kind = declared.metadata, type(declared.default)
    minimum, maximum = metadata.get("range", (None, None))
    return Parameter(
        declared.name,
        None,
        metadata["description"],
        unit=metadata["unit"],
        kind=kind,
        minimum=minimum,
        maximum=maximum,
        choices=metadata["choices"] if kind is str else (),
        live=True,
    )


MOTOR_PARAMETERS = [_declare_motor_parameter(declared) for declared in fields(MotorParameters)]

INTERFACE = NodeInterface(
    "motor_plant_node",
    "A simulated brushed DC motor, driver and sensor. Unset parameters come from the preset.",
    parameters=[
        Parameter("preset", DEFAULT_PRESET, "The base motor.", choices=tuple(PRESETS)),
        Parameter("joint", "motor", "The name in `joint_states`."),
        Parameter("seed", 0, "For the sensor noise."),
        *TIMER_PARAMETERS,
        *MOTOR_PARAMETERS,
    ],
    topics=[
        Topic("command", "std_msgs/msg/Float64", "in", "Full drive is ±`max_command`."),
        Topic(
            "joint_states",
            "sensor_msgs/msg/JointState",
            "out",
            "Measured angle and speed; output torque.",
        ),
        Topic("~/true_state", "sensor_msgs/msg/JointState", "out", "The load's exact speed."),
        CLOCK_TOPIC,
    ],
)


class MotorPlant:
    """Steps the motor on a timer. A command acts from the sample that it answers."""

    def __init__(self, node: "DeclaredNode") -> None:
        settings = node.settings
        values = {each.name: settings[each.name] for each in MOTOR_PARAMETERS}
        overrides = {name: value for name, value in values.items() if value is not None}
        parameters = replace(PRESETS[settings["preset"]], **overrides)
        self._motor = Motor(parameters, settings["seed"])
        self._node = node
        self._command: float | None = None

        self._joint_states = node.advertise("joint_states")
        self._true_state = node.advertise("~/true_state")
        node.subscribe("command", self._on_command, depth=1)
        node.on_change(self._on_change)
        self._timer = SampleTimer(node, self._take_sample)
        node.get_logger().info(
            f"simulating a motor with a top speed of {parameters.top_speed:.4g} rad/s"
        )

    def _on_command(self, message: Any) -> None:
        self._command = message.data
        self._timer.notify_command()

    def _on_change(self, name: str, value: Any) -> None:
        if value is None:
            value = getattr(PRESETS[self._node.settings["preset"]], name)
        self._motor.change(**{name: value})

    def _take_sample(self, nanoseconds: int, dt: float) -> None:
        motor = self._motor
        speed = motor.step(self._command, dt)
        self._command = None
        state = self._joint_states.msg_type(
            name=[self._node.settings["joint"]],
            position=[motor.measured_position],
            velocity=[speed],
            effort=[motor.current * motor.parameters.motor_constant * motor.parameters.gear_ratio],
        )
        state.header.stamp.sec, state.header.stamp.nanosec = divmod(nanoseconds, 10**9)
        self._joint_states.publish(state)
        if self._true_state.get_subscription_count():
            state.position, state.velocity = [], [motor.speed]
            self._true_state.publish(state)


def main() -> None:
    run_node(INTERFACE, MotorPlant)

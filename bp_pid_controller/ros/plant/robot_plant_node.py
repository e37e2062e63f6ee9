"""The MuJoCo robot behind the topics of a two-channel motor driver."""

from typing import TYPE_CHECKING, Any

from bp_core.ros import NodeInterface, Parameter, Topic, run_node
from bp_core.ros.ports import broadcast_parameter
from bp_pid_controller.ros.plant.sample_timer import CLOCK_TOPIC, TIMER_PARAMETERS, SampleTimer
from bp_pid_controller.sim.mujoco_robot import JOINTS, URDF_PATH
from bp_pid_controller.sim.mujoco_robot.robot import Robot
from bp_pid_controller.sim.mujoco_robot.world import START_POSES

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

INTERFACE = NodeInterface(
    "robot_plant_node",
    "A differential-drive robot in MuJoCo.",
    parameters=[
        Parameter("start", "floor", "Initial pose.", choices=tuple(START_POSES)),
        Parameter("lifted", False, "Hold the wheels off the ground.", live=True),
        Parameter("motor_signs", (1,), "-1 is reversed, 0 disconnected.", minimum=-1, maximum=1),
        Parameter("encoder_signs", (1,), "Likewise.", minimum=-1, maximum=1),
        Parameter("crossed_encoders", False, "Swap left and right."),
        *TIMER_PARAMETERS,
    ],
    topics=[
        Topic("commands", "std_msgs/msg/Float64MultiArray", "in", "Left and right duty, ±1."),
        Topic("joint_states", "sensor_msgs/msg/JointState", "out", "From the encoders."),
        Topic("~/true_odom", "nav_msgs/msg/Odometry", "out", "Ground truth."),
        Topic("robot_description", "std_msgs/msg/String", "out", "The URDF, latched."),
        CLOCK_TOPIC,
    ],
)


class RobotPlant:
    def __init__(self, node: "DeclaredNode") -> None:
        from rclpy.qos import DurabilityPolicy, QoSProfile
        from std_msgs.msg import String

        self._node = node
        settings = node.settings
        self._robot = Robot(settings["start"])
        self._motor_signs = broadcast_parameter(settings, "motor_signs", JOINTS)
        self._encoder_signs = broadcast_parameter(settings, "encoder_signs", JOINTS)
        self._encoder_order = [1, 0] if settings["crossed_encoders"] else [0, 1]
        self._duties: list[float] | None = None

        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        description = String(data=URDF_PATH.read_text())
        node.create_publisher(String, "robot_description", latched).publish(description)
        self._joint_states = node.advertise("joint_states")
        self._true_odom = node.advertise("~/true_odom")
        node.subscribe("commands", self._on_command, depth=1)
        self._timer = SampleTimer(node, self._take_sample)

    def _on_command(self, message: Any) -> None:
        if len(message.data) != len(JOINTS):
            self._node.get_logger().warning(
                f"ignoring a command with {len(message.data)} values, not {len(JOINTS)}",
                throttle_duration_sec=5.0,
            )
            return
        pairs = zip(message.data, self._motor_signs, strict=True)
        self._duties = [duty * sign for duty, sign in pairs]
        self._timer.notify_command()

    def _take_sample(self, nanoseconds: int, dt: float) -> None:
        robot = self._robot
        robot.is_lifted = self._node.settings["lifted"]
        robot.step(self._duties, dt)
        self._duties = None
        order, signs = self._encoder_order, self._encoder_signs
        state = self._joint_states.msg_type(
            name=list(JOINTS),
            position=(robot.measured_positions[order] * signs).tolist(),
            velocity=(robot.measured_speeds[order] * signs).tolist(),
        )
        state.header.stamp.sec, state.header.stamp.nanosec = divmod(nanoseconds, 10**9)
        self._joint_states.publish(state)
        if self._true_odom.get_subscription_count():
            self._publish_true_odom(state.header.stamp)

    def _publish_true_odom(self, stamp: Any) -> None:
        odometry = self._true_odom.msg_type(child_frame_id="base_link")
        odometry.header.stamp, odometry.header.frame_id = stamp, "world"
        pose, twist = odometry.pose.pose, odometry.twist.twist
        linear, angular = self._robot.body_velocity
        for field, values in (
            (pose.position, self._robot.position),
            (twist.linear, linear),
            (twist.angular, angular),
        ):
            field.x, field.y, field.z = values.tolist()
        rotation = pose.orientation
        rotation.w, rotation.x, rotation.y, rotation.z = self._robot.orientation.tolist()
        self._true_odom.publish(odometry)


def main() -> None:
    run_node(INTERFACE, RobotPlant)

"""The baseline of node_speed.py: simple-pid in an rclpy node, written the usual way."""

import rclpy
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from simple_pid import PID
from std_msgs.msg import Float64


class PlainPid(Node):
    def __init__(self) -> None:
        super().__init__("plain_pid")
        self._pid = PID(0.08, 0.8, 0.0, sample_time=None, output_limits=(-1.0, 1.0))
        self._commands = self.create_publisher(Float64, "command", 10)
        self.create_subscription(Float64, "setpoint", self._on_setpoint, 10)
        self.create_subscription(
            JointState, "joint_states", self._on_state, qos_profile_sensor_data
        )

    def _on_setpoint(self, message: Float64) -> None:
        self._pid.setpoint = message.data

    def _on_state(self, message: JointState) -> None:
        speed = message.velocity[message.name.index("motor")]
        self._commands.publish(Float64(data=float(self._pid(speed))))


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(PlainPid())

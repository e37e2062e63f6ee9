"""What the controller must do on a running MuJoCo robot. Times follow the robot's stamps."""

import math

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry

from bp_pid_controller.ros.demo.client import HealthMonitor, get_seconds
from bp_pid_controller.sim.mujoco_robot.world import WALL_X


class RobotDriver:
    """Answers every fifth sample of the ground truth with `twist`, unless that is None."""

    def __init__(self, probe, namespace=""):
        self._probe, self._namespace = probe, namespace
        self.twist = None
        self.health = HealthMonitor(probe.node)
        topic = f"{namespace}/robot_plant_node/true_odom"
        self.truth = probe.record(topic, Odometry)
        self.odometry = probe.record(f"{namespace}/odom", Odometry)
        self._publisher = probe.publisher(f"{namespace}/cmd_vel", Twist)
        probe.node.create_subscription(Odometry, topic, self._publish_twist, 1)

    def _publish_twist(self, _):
        if self.twist is not None and len(self.truth) % 5 == 0:
            self._publisher.publish(self.twist)

    def set_speed(self, speed):
        twist = Twist()
        twist.linear.x = speed
        self.twist = twist

    def wait_for_speed(self, speed):
        self.set_speed(speed)
        self.truth.wait_for(lambda pose: abs(pose.twist.twist.linear.x - speed) < 0.01, count=30)

    def record_poses(self, duration):
        first = self.truth.wait_for()
        start_index, end_time = len(self.truth) - 1, get_seconds(first) + duration
        self.truth.wait_for(lambda pose: get_seconds(pose) > end_time, timeout=40 + 1.5 * duration)
        return self.truth[start_index:]

    def set_lifted(self, is_lifted):
        node = f"{self._namespace}/robot_plant_node"
        assert self._probe.set_parameter(node, "lifted", is_lifted).successful


def get_position(pose):
    position = pose.pose.pose.position
    return position.x, position.y, position.z


def measure_ramp_drift(robot, duration):
    """From `start: ramp` and `lifted: true`: drive down, then fall silent. Return metres."""
    robot.set_speed(0.1)
    # Put down before the controller drives, the robot would roll to the foot of the ramp.
    robot.odometry.wait_for(lambda pose: abs(pose.twist.twist.linear.x - 0.1) < 0.03, count=5)
    robot.set_lifted(False)
    robot.wait_for_speed(0.1)
    speeds = [pose.twist.twist.linear.x for pose in robot.record_poses(1.0)]
    assert 0.08 < min(speeds) <= max(speeds) < 0.12
    robot.twist = None
    robot.record_poses(1.0)  # the setpoint timeout, and braking
    poses = robot.record_poses(duration)
    assert abs(2 * math.asin(poses[-1].pose.pose.orientation.y) - math.radians(8)) < 0.01
    return max(math.dist(get_position(pose), get_position(poses[0])) for pose in poses)


def check_lifting(robot):
    robot.wait_for_speed(0.3)
    robot.set_lifted(True)
    assert abs(robot.record_poses(2.0)[-1].twist.twist.linear.x) < 0.01
    robot.set_lifted(False)
    robot.wait_for_speed(0.3)
    assert robot.health.fault is None


def check_wall(robot):
    """From `start: wall`: push against it until the motors stall, then back away."""
    robot.set_speed(0.3)
    robot.truth.wait_for(lambda pose: pose.pose.pose.position.x < WALL_X + 0.09)
    robot.record_poses(5.0)
    robot.wait_for_speed(-0.2)
    robot.truth.wait_for(lambda pose: pose.pose.pose.position.x > WALL_X + 0.3)

"""Drives a running robot through timed `cmd_vel` segments, and records its true and odom poses."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node

from bp_pid_controller.ros.demo.client import (
    QUEUE_DEPTH,
    HealthMonitor,
    create_client_node,
    get_seconds,
    spin_while_progressing,
)
from bp_pid_controller.sim.mujoco_robot.course import CourseLog, Segment, compute_yaw

COMMAND_PERIOD = 0.05  # s, as Nav2's controller server has by default
START_SPEED = 0.03  # m/s


def run_course(
    segments: Sequence[Segment],
    timeout: float,
    before_segment: Callable[[float, Segment], None],
    ros_arguments: Sequence[str] = (),
) -> CourseLog:
    """Raise `TimeoutError` after `timeout` real seconds without progress."""
    with create_client_node("course_runner", ros_arguments) as node:
        runner = _CourseRunner(node, segments, before_segment)
        spin_while_progressing(node, lambda: runner.time, runner.end_times[-1], timeout)
    return runner.build_log()


class _CourseRunner:
    def __init__(
        self,
        node: Node,
        segments: Sequence[Segment],
        before_segment: Callable[[float, Segment], None],
    ) -> None:
        self._segments, self._before_segment = segments, before_segment
        self.end_times = np.cumsum([segment.duration for segment in segments])
        self.time = 0.0
        self._start_time: float | None = None
        self._command_due = 0.0
        self._index = -1
        self._true_rows: list[list[float]] = []
        self._odom_rows: list[list[float]] = []
        self._health = HealthMonitor(node)
        self._cmd_vel = node.create_publisher(Twist, "cmd_vel", 1)
        subscribe = partial(node.create_subscription, Odometry, qos_profile=QUEUE_DEPTH)
        subscribe("robot_plant_node/true_odom", self._on_true_odom)
        subscribe("odom", lambda message: self._odom_rows.append(_to_row(message)))

    def build_log(self) -> CourseLog:
        truth, odom = np.array(self._true_rows), np.array(self._odom_rows)
        odom[:, 0] -= truth[0, 0]
        truth[:, 0] -= truth[0, 0]
        return CourseLog(self._segments, truth, odom[odom[:, 0] >= 0.0], self._health.fault)

    def _on_true_odom(self, message: Odometry) -> None:
        if self._start_time is None:
            # Discovery is complete only when the robot responds.
            if self._odom_rows:
                self._publish_command(self._segments[0])
            if abs(message.twist.twist.linear.x) < START_SPEED:
                return
            self._start_time = get_seconds(message)
        self.time = get_seconds(message) - self._start_time
        self._true_rows.append(_to_row(message))
        index = int(np.searchsorted(self.end_times[:-1], self.time))
        segment, is_new = self._segments[index], index != self._index
        if is_new:
            self._index = index
            self._before_segment(self.time, segment)
        if not segment.is_silent and (is_new or self.time >= self._command_due):
            self._command_due = self.time + COMMAND_PERIOD - 1e-6
            self._publish_command(segment)

    def _publish_command(self, segment: Segment) -> None:
        twist = Twist()
        twist.linear.x, twist.angular.z = segment.linear, segment.angular
        self._cmd_vel.publish(twist)


def _to_row(message: Odometry) -> list[float]:
    position, rotation = message.pose.pose.position, message.pose.pose.orientation
    yaw = compute_yaw(rotation.w, rotation.x, rotation.y, rotation.z)
    return [get_seconds(message), position.x, position.y, yaw, message.twist.twist.linear.x]

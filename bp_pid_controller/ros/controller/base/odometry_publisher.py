"""`odom` and its transform."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bp_core.errors import InputError
from bp_core.ros import load_message_type
from bp_pid_controller.ros.controller.base.kinematics import Kinematics
from bp_pid_controller.ros.controller.base.odometry import Odometry, WheelTravel
from bp_pid_controller.ros.controller.feedback import FeedbackReader
from bp_pid_controller.ros.controller.motor_group import Joint, MotorGroup

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

UNKNOWN_COVARIANCE = 1e6 * np.eye(6).ravel()


class OdometryPublisher:
    """Publishes at `publish_rate`, or at the feedback's rate if that is lower."""

    def __init__(
        self,
        node: "DeclaredNode",
        kinematics: Kinematics,
        group: MotorGroup,
        readers: Sequence[FeedbackReader],
    ) -> None:
        settings = node.settings
        self._clock = node.get_clock()
        self._kinematics = kinematics
        self._group = group
        self._odometry = Odometry(kinematics)
        self._readers = dict(zip(group.joints, readers, strict=True))
        self._wheels = {
            joint: WheelTravel(
                joint.pid.max_speed, settings["feedback.wrap"] * abs(reader.channel.scale)
            )
            for joint, reader in self._readers.items()
        }
        self._period = 1.0 / settings["publish_rate"]
        self._due = 0.0
        self._twist_covariance = _make_covariance(node, "twist_covariance_diagonal")
        self._publisher = node.advertise("odom")
        self._message = self._publisher.msg_type(child_frame_id=settings["base_frame_id"])
        self._message.header.frame_id = settings["odom_frame_id"]
        self._message.pose.covariance = _make_covariance(node, "pose_covariance_diagonal")
        self._tf_publisher = _advertise_tf(node) if settings["enable_odom_tf"] else None

    def add_sample(self, joint: Joint, message: Any, speed: float, dt: float) -> None:
        """Call before the group gets the sample."""
        if joint.is_feedback_signed:
            position = self._readers[joint].read_position(message)
        else:
            position, speed = None, math.copysign(speed, joint.direction)
        gap = joint.feedback_age if self._group.is_timed_out(joint) else 0.0
        self._wheels[joint].add_sample(speed, dt, position, gap)

    def update(self, now: float) -> None:
        """Call on every tick."""
        wheels = self._wheels.values()
        self._odometry.integrate_pose([wheel.angle for wheel in wheels])
        is_timed_out = any(map(self._group.is_timed_out, self._wheels))
        if now < self._due or not (is_timed_out or any(each.has_new_samples for each in wheels)):
            return
        self._due = max(self._due + self._period, now)
        message, odometry = self._message, self._odometry
        message.header.stamp = self._clock.now().to_msg()
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = odometry.x, odometry.y
        pose.orientation.z = math.sin(odometry.yaw / 2)
        pose.orientation.w = math.cos(odometry.yaw / 2)
        velocity = self._kinematics.wheels_to_twist @ [wheel.take_mean_speed() for wheel in wheels]
        twist.linear.x, twist.linear.y, twist.angular.z = (
            (0.0, 0.0, 0.0) if is_timed_out else velocity.tolist()
        )
        message.twist.covariance = UNKNOWN_COVARIANCE if is_timed_out else self._twist_covariance
        self._publisher.publish(message)
        if self._tf_publisher:
            transforms = [odometry_to_transform(message)]
            self._tf_publisher.publish(self._tf_publisher.msg_type(transforms=transforms))


def odometry_to_transform(message: Any) -> Any:
    """Return the `TransformStamped` of an `Odometry` message."""
    stamped = load_message_type("geometry_msgs/msg/TransformStamped")(
        header=message.header, child_frame_id=message.child_frame_id
    )
    pose, transform = message.pose.pose, stamped.transform
    transform.translation.x, transform.translation.y = pose.position.x, pose.position.y
    transform.rotation = pose.orientation
    return stamped


def _make_covariance(node: "DeclaredNode", name: str) -> np.ndarray:
    diagonal = node.settings[name]
    if len(diagonal) != 6:
        raise InputError(f"parameter '{name}' must have 6 values, not {len(diagonal)}")
    return np.diag(diagonal).ravel()


def _advertise_tf(node: "DeclaredNode") -> Any:
    try:
        return node.advertise("/tf", depth=100)
    except InputError:
        node.get_logger().warning("tf2_msgs is not installed: only odom is published, not /tf")
        return None

"""bp_pid_node as a process that drives a base: `cmd_vel` in, `odom` out."""

import math
import sys
from importlib.util import find_spec

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry

from bp_pid_controller.ros.controller.base.odometry_publisher import odometry_to_transform
from support.fake_bases import BASES, DifferentialBase, assert_odometry_follows_course, make_twist
from support.fake_drivers import CONFIGS
from support.observing import Diagnostics, set_parameters_atomically


def start_base(ros, base_class, **parameters):
    files = [CONFIGS / "ros2_control.yaml"]
    node = ros.start("bp_pid_node", base_class.get_overrides() | parameters, files=files)
    return node, base_class(ros.probe)


@pytest.mark.parametrize("kind", BASES)
def test_odometry_is_within_one_percent_of_the_true_travel(ros, kind):
    node, base = start_base(ros, BASES[kind])
    assert_odometry_follows_course(base)
    assert ("only odom is published" in node.output) == (find_spec("tf2_msgs") is None)


def test_odometry_has_the_frames_and_says_when_feedback_is_lost(ros):
    covariance = [1, 2, 3, 4, 5, 6]
    frames = {"odom_frame_id": "a/odom", "base_frame_id": "a/base"}
    _, base = start_base(ros, DifferentialBase, twist_covariance_diagonal=covariance, **frames)
    recording = ros.probe.record("odom", Odometry)
    ros.probe.repeat("cmd_vel", make_twist(0.5, 0.0, 1.0))
    message = recording.wait_for(lambda each: abs(each.twist.twist.angular.z - 1) < 0.2, count=10)
    assert message.twist.twist.linear.x == pytest.approx(0.5, abs=0.1)
    assert list(message.twist.covariance[::7]) == covariance
    stamped = odometry_to_transform(message)
    assert (stamped.header.frame_id, stamped.child_frame_id) == ("a/odom", "a/base")
    assert stamped.transform.translation.y == message.pose.pose.position.y > 0.0
    assert stamped.transform.rotation.z == message.pose.pose.orientation.z > 0.0
    base.is_publishing = False
    message = recording.wait_for(lambda each: each.twist.covariance[0] > 1e3)
    assert message.twist.twist == Twist()


@pytest.mark.parametrize("is_stamped", [False, True])
def test_the_node_follows_the_type_that_is_published(ros, is_stamped):
    _, base = start_base(ros, DifferentialBase, **{"cmd_vel.stamped": not is_stamped})
    twist = make_twist(0.5, 0.0, 1.0)
    ros.probe.repeat("cmd_vel", TwistStamped(twist=twist) if is_stamped else twist)
    base.wait_for_speeds([6.0, 14.0])


def test_a_second_type_on_cmd_vel_is_named(ros):
    node, base = start_base(ros, DifferentialBase)
    ros.probe.repeat("cmd_vel", make_twist(0.5, 0.0, 0.0))
    base.wait_for_speeds([10.0, 10.0])
    program = (
        "import rclpy; from geometry_msgs.msg import TwistStamped; rclpy.init(); "
        "node = rclpy.create_node('planner'); node.create_publisher(TwistStamped, 'cmd_vel', 1); "
        "rclpy.spin(node)"
    )
    ros.run(sys.executable, "-c", program)
    node.wait_for_output("/cmd_vel: /planner publishes geometry_msgs/msg/TwistStamped")
    base.wait_for_speeds([10.0, 10.0])


def test_limits_change_live_and_a_refused_request_alters_nothing(ros):
    _, base = start_base(ros, DifferentialBase)
    ros.probe.repeat("cmd_vel", make_twist(0.8, 0.0, 0.0))
    assert ros.probe.set_parameter("/bp_pid_node", "linear.x.max_velocity", 0.5).successful
    base.wait_for_speeds([10.0, 10.0])
    valid = {"linear.x.max_velocity": 0.1, "speed_limit": 2}
    for name, value in {"linear.y.max_velocity": 1, "max_acceleration": [1, 2, 3]}.items():
        result = set_parameters_atomically(ros.probe, {**valid, name: value})
        assert not result.successful
        assert name in result.reason
    base.wait_for_steps(30)
    assert base.is_at_speed(base.speeds[-1], [10.0, 10.0])
    assert ros.probe.set_parameter("/bp_pid_node", "linear.x.max_velocity", math.inf).successful
    base.wait_for_speeds([16.0, 16.0])
    assert ros.probe.set_parameter("/bp_pid_node", "speed_limit", [20, 6]).successful
    base.wait_for_speeds([6.0, 6.0])


def test_a_stalled_base_backs_away_with_no_reset(ros):
    node, base = start_base(ros, DifferentialBase)
    twist, diagnostics = make_twist(0.5, 0.0, 0.0), Diagnostics(ros.probe)
    ros.probe.repeat("cmd_vel", twist)
    base.wait_for_speeds([10.0, 10.0])
    for motor in base.motors:
        motor.change(locked=True)
    node.wait_for_output("stall: ")
    status = diagnostics.recording.wait_for().status
    assert "stalled" in {pair.value for each in status for pair in each.values}
    for motor in base.motors:
        motor.change(locked=False)
    twist.linear.x = -0.3
    base.wait_for_speeds([-6.0, -6.0])


def test_the_transform_is_published_with_the_odometry(ros):
    message_class = pytest.importorskip("tf2_msgs.msg").TFMessage
    odometry, transforms = (
        ros.probe.record("odom", Odometry),
        ros.probe.record("/tf", message_class),
    )
    start_base(ros, DifferentialBase)
    ros.probe.repeat("cmd_vel", make_twist(0.5, 0.0, 1.0))
    expected = odometry_to_transform(
        odometry.wait_for(lambda each: each.pose.pose.position.y > 0.1)
    )
    transforms.wait_for(lambda each: each.transforms == [expected], since=0)

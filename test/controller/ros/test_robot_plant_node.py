"""The controller and the MuJoCo robot as processes, in simulated time."""

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("mujoco")

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from support.fake_drivers import CONFIGS
from support.robot_checks import RobotDriver, check_lifting, check_wall, measure_ramp_drift


def start_robot(ros, **parameters):
    ros.start("robot_plant_node", {"publish_clock": True, "real_time_factor": 10} | parameters)
    ros.start("bp_pid_node", {"use_sim_time": True}, files=[CONFIGS / "mujoco.yaml"])
    return RobotDriver(ros.probe)


def test_it_drives_down_the_ramp_holds_there_and_is_lifted(ros):
    robot = start_robot(ros, start="ramp", lifted=True)
    assert measure_ramp_drift(robot, duration=6.0) < 0.01
    check_lifting(robot)


def test_it_backs_away_from_a_wall_with_no_reset_and_publishes_its_urdf(ros):
    check_wall(start_robot(ros, start="wall"))
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    description = ros.probe.record("/robot_description", String, latched).wait_for(since=0)
    assert '<joint name="left_wheel"' in description.data

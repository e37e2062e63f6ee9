"""robot.launch.py: a minute on the ramp, lifting, and the wall."""

import os
import unittest
from pathlib import Path

import launch_testing
import pytest

from support.launching import ProbeCase, assert_clean_exit, describe_launch
from support.robot_checks import RobotDriver, check_lifting, check_wall, measure_ramp_drift


@pytest.mark.launch_test
@launch_testing.parametrize("start", ["ramp", "wall"])
def generate_test_description(start):
    plant_config = Path(os.environ["ROS_HOME"], "plant.yaml")
    plant_config.write_text("/**: {ros__parameters: {real_time_factor: 10}}")
    return describe_launch(
        "robot.launch.py",
        start=start,
        lifted=start == "ramp",
        namespace=start,
        use_sim_time=True,
        plant_config=plant_config,
    )


class TestDriving(ProbeCase):
    def test_ramp_and_wall(self, start):
        robot = RobotDriver(self.probe, f"/{start}")
        if start == "ramp":
            assert measure_ramp_drift(robot, duration=60.0) < 0.02
            check_lifting(robot)
        else:
            check_wall(robot)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_clean_exit(self, proc_info, proc_output):
        assert_clean_exit(proc_info, proc_output)

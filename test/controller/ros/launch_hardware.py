"""hardware.launch.py against each fake driver."""

import os
import signal
import tempfile
from pathlib import Path

import launch_testing
import pytest
import yaml
from launch.actions import SetEnvironmentVariable

from bp_pid_controller.ros.controller.state_file import read_state
from support.fake_drivers import DRIVERS
from support.launching import ProbeCase, assert_clean_exit, describe_launch

MAX_SPEEDS = dict.fromkeys(DRIVERS, 32) | {"vesc": 310, "odrive": 110}  # not the fakes' own


@pytest.mark.launch_test
@launch_testing.parametrize("driver", list(DRIVERS))
def generate_test_description(driver):
    directory = tempfile.TemporaryDirectory()
    arguments = {"driver": driver, "max_speed": MAX_SPEEDS[driver]}
    if overrides := DRIVERS[driver].get_overrides():
        arguments["config"] = Path(directory.name, "mine.yaml")
        arguments["config"].write_text(yaml.safe_dump({"/**": {"ros__parameters": overrides}}))
    home = SetEnvironmentVariable("ROS_HOME", directory.name)
    return describe_launch("hardware.launch.py", home, **arguments), {"directory": directory}


def is_to_be_killed(driver):
    return driver == "ros2_control"  # whose controller holds its last command for ever


class TestRunning(ProbeCase):
    def test_the_motors_reach_their_setpoints(self, driver, proc_info):
        fake = DRIVERS[driver](self.probe)
        fake.spin_up()
        if is_to_be_killed(driver):
            (controller,) = (each for each in proc_info if "bp_pid_node" in each.process_name)
            os.kill(controller.pid, signal.SIGKILL)
            fake.wait_for_zero(count=30)


@launch_testing.post_shutdown_test()
class TestAfterShutdown(ProbeCase):
    def test_it_ends_cleanly_and_keeps_what_it_learned(
        self, driver, directory, proc_info, proc_output
    ):
        with directory:
            if not is_to_be_killed(driver):
                assert_clean_exit(proc_info, proc_output)
                (path,) = Path(directory.name, "bp_pid_controller").glob(f"{driver}*.json")
                saved = {
                    name: each.settings["max_speed"] for name, each in read_state(path).items()
                }
                assert saved == dict.fromkeys(DRIVERS[driver].joints, MAX_SPEEDS[driver])

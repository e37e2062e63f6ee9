"""hardware.launch.py as the base of a robot: `cmd_vel`, `odom` and `emergency_stop`."""

import os
from pathlib import Path

import launch_testing
import pytest
import yaml
from std_msgs.msg import Bool

from support.fake_bases import BASES, assert_odometry_follows_course, make_twist
from support.launching import ProbeCase, assert_clean_exit, describe_launch


@pytest.mark.launch_test
@launch_testing.parametrize("kind", list(BASES))
def generate_test_description(kind):
    config = Path(os.environ["ROS_HOME"], f"{kind}.yaml")
    config.write_text(yaml.safe_dump({"/**": {"ros__parameters": BASES[kind].get_overrides()}}))
    return describe_launch("hardware.launch.py", driver="ros2_control", config=config)


class TestBase(ProbeCase):
    def test_it_drives_a_course_and_obeys_the_emergency_stop(self, kind, proc_output):
        base = BASES[kind](self.probe)
        assert_odometry_follows_course(base)
        twist, speeds = base.course[0]
        self.probe.repeat("cmd_vel", make_twist(*twist))
        base.wait_for_speeds(speeds, seconds=0.1)
        self.probe.publish("emergency_stop", Bool(data=True))
        base.wait_for_zero(count=20)
        assert not any(b"another publisher" in chunk.text for chunk in proc_output)


@launch_testing.post_shutdown_test()
class TestAfterShutdown(ProbeCase):
    def test_clean_exit(self, proc_info, proc_output):
        assert_clean_exit(proc_info, proc_output)

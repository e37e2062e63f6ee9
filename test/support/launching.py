"""What launch_testing files (launch_*.py) share. Only they can import this."""

import unittest
from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes

from support.probe import Probe

SHARE = Path(get_package_share_directory("bp_pid_controller"))


def describe_launch(launch_file, *actions, **arguments):
    """A test description: one of the package's launch files, and any further actions."""
    source = PythonLaunchDescriptionSource(str(SHARE / "launch" / launch_file))
    values = [(name, str(value)) for name, value in arguments.items()]
    included = IncludeLaunchDescription(source, launch_arguments=values)
    return LaunchDescription([*actions, included, ReadyToTest()])


class ProbeCase(unittest.TestCase):
    """Gives each test a new `self.probe`."""

    def setUp(self):
        self.probe = Probe()
        self.addCleanup(self.probe.close)


def assert_clean_exit(proc_info, proc_output):
    """For a post-shutdown test: every process ended with code 0 and no traceback."""
    assertExitCodes(proc_info)
    assert not any(b"Traceback" in chunk.text for chunk in proc_output)

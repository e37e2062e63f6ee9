"""Voice drives, turns and stops the MuJoCo robot."""

import os
import unittest
from pathlib import Path

import launch_testing
import numpy as np
import pytest
import soundfile
from nav_msgs.msg import Odometry
from std_msgs.msg import Bool

from support.launching import ProbeCase, assert_clean_exit, describe_launch
from support.probe import BEST_EFFORT
from support.speech import RATE, join_phrases


@pytest.mark.launch_test
def generate_test_description():
    path = Path(os.environ["ROS_HOME"], "commands.wav")
    samples = join_phrases("marvin go", "marvin left", "please stop now", gap=2)
    soundfile.write(path, np.pad(samples, (0, 60 * RATE)), RATE)
    topics = "audio,speech/result,cmd_vel,ready"
    return describe_launch("voice.launch.py", plant="robot", audio=path, wait_for=topics)


class TestVoiceRobot(ProbeCase):
    def test_the_robot_follows_the_commands(self):
        odometry = self.probe.record("odom", Odometry, BEST_EFFORT)
        odometry.wait_for()
        self.probe.record("speech/listening", Bool).wait_for()
        self.probe.record("ready", Bool)  # lets the file play
        for expected in ((0.2, 0.0), (0.2, 0.8), (0.0, 0.0)):

            def is_reached(message, expected=expected):
                twist = message.twist.twist
                return np.allclose((twist.linear.x, twist.angular.z), expected, 0, (0.04, 0.2))

            odometry.wait_for(is_reached, count=10)


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_clean_exit(self, proc_info, proc_output):
        assert_clean_exit(proc_info, proc_output)

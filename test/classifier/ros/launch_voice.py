"""Only words after the wake word start and speed up the simulated motor; "stop" needs none."""

import itertools
import os
import unittest
from pathlib import Path

import launch_testing
import numpy as np
import pytest
import soundfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, String

from support.launching import ProbeCase, assert_clean_exit, describe_launch
from support.probe import BEST_EFFORT
from support.speech import RATE, join_phrases


@pytest.mark.launch_test
def generate_test_description():
    path = Path(os.environ["ROS_HOME"], "commands.wav")
    samples = join_phrases("go", "marvin go", "marvin up", "please stop now", gap=2)
    soundfile.write(path, np.pad(samples, (0, 60 * RATE)), RATE)  # so that only "stop" stops it
    return describe_launch(
        "voice.launch.py", audio=path, wait_for="audio,speech/result,setpoint,ready"
    )


class TestVoice(ProbeCase):
    def test_the_motor_follows_the_commands(self):
        setpoints = self.probe.record("setpoint", Float64)
        labels = self.probe.record("speech/label", String)
        states = self.probe.record("joint_states", JointState, BEST_EFFORT)
        others = self.probe.record("command", Float64), self.probe.record("speech/listening", Bool)
        for recording in (setpoints, states, *others):
            recording.wait_for()
        self.probe.record("ready", Float64)  # lets the file play
        for speed in (10, 15, 0):
            states.wait_for(lambda state, speed=speed: abs(state.velocity[0] - speed) < 1, count=30)
        changes = [key for key, _ in itertools.groupby(message.data for message in setpoints)]
        self.assertEqual(changes, [0, 10, 15, 0])
        self.assertEqual(
            [each.data for each in labels], ["go", "marvin", "go", "marvin", "up", "stop"]
        )
        start_time = next(t for t, m in zip(setpoints.times, setpoints, strict=False) if m.data)
        self.assertGreater(start_time, labels.times[1])


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_clean_exit(self, proc_info, proc_output):
        assert_clean_exit(proc_info, proc_output)

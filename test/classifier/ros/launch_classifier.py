"""classifier.launch.py serves the shipped model in a namespace, for audio from another node."""

import unittest

import launch_testing
import pytest
from std_msgs.msg import Bool, Float32MultiArray

from support.launching import ProbeCase, assert_clean_exit, describe_launch


@pytest.mark.launch_test
def generate_test_description():
    return describe_launch(
        "classifier.launch.py", audio="none", namespace="robot", sample_rate=8000
    )


class TestClassifier(ProbeCase):
    def test_it_listens_while_audio_arrives(self):
        listening = self.probe.record("robot/speech/listening", Bool)
        timer = self.probe.repeat("robot/audio", Float32MultiArray(data=[0.0] * 400))
        listening.wait_for(lambda message: message.data)
        timer.cancel()
        listening.wait_for(lambda message: not message.data)


@launch_testing.post_shutdown_test()
class TestExit(unittest.TestCase):
    def test_clean_exit(self, proc_info, proc_output):
        assert_clean_exit(proc_info, proc_output)

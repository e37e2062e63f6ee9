"""hardware.launch.py driver:=serial, with the simulated motors on a pseudo-terminal."""

import os
import unittest
from pathlib import Path

import launch_testing
import pytest
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from support.fake_board import MOTOR, FakeBoard
from support.launching import ProbeCase, assert_clean_exit, describe_launch


@pytest.mark.launch_test
def generate_test_description():
    board = FakeBoard(Path(os.environ["ROS_HOME"], "port")).__enter__()
    description = describe_launch(
        "hardware.launch.py",
        driver="serial",
        max_speed=30,
        port=board.port,
        counts_per_revolution=MOTOR.counts_per_revolution,
    )
    return description, {"board": board}


class TestDriving(ProbeCase):
    def test_each_wheel_holds_its_setpoint(self, board):
        self.probe.repeat("/left_wheel/setpoint", Float64(data=12.0))
        self.probe.repeat("/right_wheel/setpoint", Float64(data=-8.0))
        self.probe.record("/joint_states", JointState).wait_for(
            lambda _: [motor.speed for motor in board.motors] == pytest.approx([12, -8], abs=1.5),
            count=30,
        )


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_the_board_is_left_at_zero(self, board, proc_info, proc_output):
        assert board.pwm == (0, 0)
        assert_clean_exit(proc_info, proc_output)

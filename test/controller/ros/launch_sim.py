"""sim.launch.py with its defaults, and in a namespace on simulated time."""

import time
import unittest

import launch_testing
import pytest
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from support.launching import ProbeCase, assert_clean_exit, describe_launch


@pytest.mark.launch_test
@launch_testing.parametrize(
    "arguments", [{}, {"namespace": "/left", "use_sim_time": "true", "preset": "cim"}]
)
def generate_test_description(arguments):
    return describe_launch("sim.launch.py", **arguments)


class TestLoop(ProbeCase):
    def test_it_holds_a_setpoint_and_stops_without_one(self, arguments):
        namespace = arguments.get("namespace", "")
        target = 40.0 if "preset" in arguments else 15.0  # only the CIM motor reaches 40 rad/s
        states = self.probe.record(f"{namespace}/joint_states", JointState)
        commands = self.probe.record(f"{namespace}/command", Float64)
        setpoints = self.probe.repeat(f"{namespace}/setpoint", Float64(data=target))
        state = states.wait_for(lambda s: abs(s.velocity[0] / target - 1) < 0.05, count=30)

        is_real_time = abs(state.header.stamp.sec - time.time()) < 1000
        assert is_real_time != ("use_sim_time" in arguments)
        setpoints.cancel()
        commands.wait_for(lambda command: command.data == 0, count=10)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_clean_exit(self, proc_info, proc_output):
        assert_clean_exit(proc_info, proc_output)

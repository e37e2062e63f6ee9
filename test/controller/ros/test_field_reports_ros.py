"""What goes wrong for people who run speed loops on ROS, replayed against the real node."""

import math
import os
import signal
from functools import partial

import pytest

pytest.importorskip("rclpy")

from builtin_interfaces.msg import Time
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Int16

from support.fake_drivers import DefaultTopics, FakeDriver, MicroRos
from support.observing import Diagnostics
from support.waiting import wait_until

SETTINGS = {"max_speed": 30}
COUNT_PORT = {"topic": "count", "type": "std_msgs/Int16", "field": "data", "kind": "position"}
COUNT_PORT |= {"wrap": 65536, "scale": -math.tau / 1920}


def make_stamp(seconds):
    return Time(sec=int(seconds), nanosec=int(seconds % 1 * 1e9))


def assert_no_dropout(driver, disturb):
    """After `disturb`, the motor returns to its setpoint, and no command was zero meanwhile."""
    start_index = len(driver.received)
    disturb()
    driver.wait_for_steps(10)
    driver.wait_for_speeds(driver.targets)
    assert all(command for _, (command,) in driver.received[start_index:])


def test_unstamped_feedback_among_other_publishers(ros):
    ros.start("bp_pid_node", SETTINGS)
    driver, diagnostics = DefaultTopics(ros.probe), Diagnostics(ros.probe)
    others = [JointState(name=["caster", "motor"], position=[0.0, 0.0]), JointState(name=["arm"])]

    def send_among_others(state):
        state.header.stamp = Time()
        return [state, *others]

    driver.transform_state = send_among_others
    driver.spin_up()
    driver.transform_state = lambda _state: others
    diagnostics.wait_for("motor", "have no velocity[motor]")
    driver.wait_for_zero()


class Counter(FakeDriver):
    """A board that sends a 16-bit count, about to wrap, with no stamp."""

    rate = 50
    offset = 32000

    def connect(self):
        self._counts = self.probe.publisher("count", Int16, qos_profile_sensor_data)
        self.subscribe_to_commands("command", Float64, 10, lambda message: [message.data])

    def publish_feedback(self, _measured):
        count = self.offset - self.motors[0].counts  # it counts backwards
        self._counts.publish(Int16(data=(count + 32768) % 65536 - 32768))


def test_an_unstamped_16_bit_count(ros):
    ros.start("bp_pid_node", {**SETTINGS, "feedback": COUNT_PORT})
    board = Counter(ros.probe)
    board.spin_up()
    assert_no_dropout(board, lambda: setattr(board, "offset", board.motors[0].counts - 32500))


@pytest.mark.parametrize("repeat_count", [2, 5])
def test_repeated_positions_with_fresh_stamps(ros, repeat_count):
    port = {"kind": "position", "field": "position[motor]"}
    node = ros.start("bp_pid_node", {**SETTINGS, "feedback": port})
    driver, positions = DefaultTopics(ros.probe), {}

    def repeat_position(state):
        state.position = positions.setdefault(len(driver.speeds) // repeat_count, state.position)
        return [state]

    driver.transform_state = repeat_position
    driver.spin_up()
    driver.wait_for_steps(100)
    assert max(driver.speeds)[0] < 1.3 * driver.targets[0]
    assert "ERROR" not in node.output


def test_simulated_time_that_jumps_back_stops_and_jumps_forward(ros):
    ros.start("bp_pid_node", {**SETTINGS, "use_sim_time": True})
    driver = DefaultTopics(ros.probe)
    clock = ros.probe.publisher("/clock", Clock)

    def run_from(seconds):
        origin = driver.motors[0].time - seconds

        def stamp_state(state):
            state.header.stamp = make_stamp(driver.motors[0].time - origin)
            clock.publish(Clock(clock=state.header.stamp))
            return [state]

        driver.transform_state = stamp_state

    run_from(100.0)
    timers = driver.spin_up()
    assert_no_dropout(driver, partial(run_from, 0.0))
    assert_no_dropout(driver, lambda: run_from(5000.0 * len(driver.speeds)))

    driver.is_publishing = False  # the clock stops too
    driver.wait_for_zero()
    run_from(1.0)
    driver.is_publishing = True
    driver.wait_for_speeds(driver.targets)
    timers[0].cancel()
    driver.wait_for_speeds([0.0])


def assert_last_command_is_zero(driver, topic):
    wait_until(lambda: not driver.probe.node.count_publishers(topic), "the publishers to leave")
    wait_until(lambda: not any(driver.commands), "the last command to be zero")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP", "SIGQUIT"])
def test_the_last_command_after_a_signal_is_zero(ros, name):
    node = ros.start("bp_pid_node", SETTINGS)
    driver = DefaultTopics(ros.probe)
    driver.spin_up()
    assert node.stop(signal.Signals[name]) == 0
    assert_last_command_is_zero(driver, "command")
    assert "Traceback" not in node.output


@pytest.mark.launch_test
@pytest.mark.parametrize("verb", ["run", "launch"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda each: each.name)
def test_the_last_command_is_zero_under_the_ros2_command(ros, verb, number):
    if verb == "run":
        arguments = ["bp_pid_node", "--ros-args", "-p", "max_speed:=30"]
        driver, topic = DefaultTopics(ros.probe), "command"
    else:
        arguments = ["hardware.launch.py", "driver:=micro_ros", "max_speed:=30"]
        driver, topic = MicroRos(ros.probe), "pwm_input"
    process = ros.ros2(verb, "bp_pid_controller", *arguments)
    driver.spin_up()
    if (verb, number) == ("run", signal.SIGINT):
        os.killpg(
            os.getpgid(process.pid), number
        )  # it counts on Ctrl-C reaching the integers group
    else:
        process.send_signal(number)  # `ros2` dies of SIGTERM, and does not pass it on
    assert_last_command_is_zero(driver, topic)
    assert "Traceback" not in process.output


def test_integers_are_accepted_for_floats_in_yaml_and_at_run_time(ros):
    integers = {"max_speed": 30, "max_command": 1, "kp": 0, "ki": 1, "speed_limit": 20}
    integers |= {"max_acceleration": 90, "feedback_timeout": 1, "command.scale": 1, "plot_rate": 50}
    ros.start("bp_pid_node", {"tuner": "fixed", **integers})
    driver = DefaultTopics(ros.probe)
    driver.send_setpoints([12.0])
    wait_until(lambda: any(driver.commands), "a command")
    gains = ros.probe.record("/bp_pid_node/motor/kp", Float64)
    for name in ("kp", "setpoint_timeout", "plot_rate"):
        assert ros.probe.set_parameter("/bp_pid_node", name, 2).successful
    gains.wait_for(lambda gain: gain.data == pytest.approx(2.0))
    refusal = ros.probe.set_parameter("/bp_pid_node", "kp", -1)
    assert not refusal.successful
    assert "'kp'" in refusal.reason
    assert ">= 0" in refusal.reason

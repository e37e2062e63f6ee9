"""How bp_pid_node stops, as a process: timeouts, the emergency stop, and other controllers."""

import signal
import time
from dataclasses import replace

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import Bool, Float64

from support.fake_drivers import WHEEL, DefaultTopics
from support.observing import Diagnostics
from support.probe import BEST_EFFORT
from support.waiting import wait_until

SETTINGS = {"max_speed": 30}


class LoadedMotor(DefaultTopics):
    parameters = replace(WHEEL, load_torque=0.25 * WHEEL.stall_torque)


def test_a_setpoint_timeout_holds_zero_speed_and_lost_feedback_gives_zero_effort(ros):
    ros.start("bp_pid_node", SETTINGS)
    driver, diagnostics = LoadedMotor(ros.probe), Diagnostics(ros.probe)
    (timer,) = driver.spin_up()
    timer.cancel()
    driver.wait_for_speeds([0.0], seconds=0.5)
    assert driver.commands[0] > 0.1
    diagnostics.wait_for("motor", "holding zero speed: no setpoint on /setpoint")
    driver.is_publishing = False
    driver.wait_for_zero(count=3)
    diagnostics.wait_for("motor", "no feedback on /joint_states")
    driver.is_publishing = True
    driver.wait_for_speeds([0.0])


def get_reliabilities(probe, topic):
    subscriptions = probe.node.get_subscriptions_info_by_topic(topic)
    return [each.qos_profile.reliability for each in subscriptions]


def test_without_a_timeout_setpoints_are_taken_reliably_and_kept(ros):
    ros.start("bp_pid_node", SETTINGS)
    driver = DefaultTopics(ros.probe)
    assert ros.probe.set_parameter("/bp_pid_node", "setpoint_timeout", 0).successful
    wait_until(lambda: get_reliabilities(ros.probe, "/setpoint") == [ReliabilityPolicy.RELIABLE])
    driver.wait_for_zero()
    ros.probe.publish("setpoint", Float64(data=20.0))
    driver.wait_for_speeds([20.0], seconds=1.0)


def test_a_best_effort_publisher_keeps_a_timeout(ros):
    node = ros.start("bp_pid_node", {**SETTINGS, "setpoint_timeout": 0})
    driver = DefaultTopics(ros.probe)
    ros.probe.publisher("setpoint", Float64, BEST_EFFORT)
    driver.spin_up()[0].cancel()  # as if its stop message was lost
    driver.wait_for_speeds([0.0])
    assert "/probe publishes /setpoint best-effort" in node.output


def test_the_emergency_stop_needs_false_and_then_a_new_setpoint(ros):
    ros.start("bp_pid_node", {**SETTINGS, "setpoint_timeout": 0})
    driver, diagnostics = LoadedMotor(ros.probe), Diagnostics(ros.probe)
    (timer,) = driver.spin_up()
    ros.probe.publish("emergency_stop", Bool(data=True))
    driver.wait_for_zero(count=20)
    timer.cancel()
    diagnostics.wait_for("motor", "emergency stop: /emergency_stop is true")
    ros.probe.publish("emergency_stop", Bool(data=False))
    diagnostics.wait_for("motor", "waiting for a setpoint")
    driver.wait_for_zero(count=20)
    ros.probe.publish("setpoint", Float64(data=12.0))
    driver.wait_for_speeds([12.0])


def test_an_emergency_stop_that_was_latched_before_the_start_holds(ros):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    ros.probe.publisher("emergency_stop", Bool, latched).publish(Bool(data=True))
    driver, diagnostics = DefaultTopics(ros.probe), Diagnostics(ros.probe)
    driver.send_setpoints(driver.targets)
    ros.start("bp_pid_node", SETTINGS)
    diagnostics.wait_for("motor", "emergency stop")
    driver.wait_for_zero(count=10)
    assert not any(command for _, (command,) in driver.received)


def test_silence_of_a_best_effort_emergency_stop_counts_as_true(ros):
    ros.start("bp_pid_node", {**SETTINGS, "emergency_stop_timeout": 0.5})
    driver, diagnostics = DefaultTopics(ros.probe), Diagnostics(ros.probe)
    driver.send_setpoints(driver.targets)
    diagnostics.wait_for("motor", "no message on /emergency_stop for 0.5 s")
    assert not any(command for _, (command,) in driver.received)
    ros.probe.publisher("emergency_stop", Bool, BEST_EFFORT)
    timer = ros.probe.repeat("emergency_stop", Bool(data=False))
    driver.wait_for_speeds(driver.targets)
    timer.cancel()
    driver.wait_for_zero(count=10)


def test_a_second_controller_is_named_and_yields_until_the_first_dies(ros):
    first = ros.start("bp_pid_node", SETTINGS, arguments=["-r", "__node:=first"])
    driver, diagnostics = DefaultTopics(ros.probe), Diagnostics(ros.probe)
    driver.spin_up()
    start_time = time.monotonic()
    second = ros.start("bp_pid_node", {**SETTINGS, "setpoint.topic": "other"})
    first.wait_for_output("another publisher on /command: /bp_pid_node")
    second.wait_for_output("another publisher on /command: /first")
    assert diagnostics.wait_for("command topic", "another").level == DiagnosticStatus.ERROR
    timer = ros.probe.repeat("other", Float64(data=-12.0))
    driver.wait_for_steps(50)
    commands = [command for when, (command,) in driver.received if when > start_time]
    assert commands.count(0.0) <= 4  # one tick's worth, if discovery is slow
    assert driver.is_at_speed(driver.speeds[-1], driver.targets)
    timer.cancel()
    driver.wait_for_steps(60)
    first.send_signal(signal.SIGKILL)
    driver.wait_for_zero(count=10)

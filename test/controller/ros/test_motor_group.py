"""What each motor of a node gets after a timeout, a stop or a fault."""

import math

import pytest

from bp_pid_controller.ros.controller.motor_group import HISTORY_DURATION
from support.group_fixture import DT, WHEEL, GroupFixture

SLOPE = 0.25  # of the stall torque


def assert_holds_position(fixture, index, seconds=5.0, **options):
    fixture.run(2.0, **options)
    start = fixture.motors[index].measured_position
    fixture.run(seconds, **options)
    assert fixture.joints[index].is_driven
    assert fixture.motors[index].measured_position == pytest.approx(start, abs=0.4)


def test_zero_effort_before_the_first_setpoint():
    fixture = GroupFixture(load=SLOPE)
    assert fixture.run(1.0).driven_names == ""
    assert fixture.run(0.2, [10.0]).driven_names == "a"


def test_a_setpoint_timeout_holds_that_motor_against_its_load():
    fixture = GroupFixture(load=SLOPE).run(2.0, [10.0, 10.0])
    assert_holds_position(fixture, 1, seconds=60.0, setpoints=[10.0])
    assert fixture.speeds[0] == pytest.approx(10.0, abs=0.5)


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_setpoints_that_are_not_finite_time_out(value):
    fixture = GroupFixture().run(0.2, [10.0])
    assert fixture.run(0.2, [value]).joints[0].target == 10.0
    assert fixture.run(0.4, [value]).joints[0].target == 0.0


def test_no_motor_starts_until_all_have_feedback():
    assert GroupFixture().run(1.0, [10.0, 10.0], no_feedback="b").driven_names == ""


def test_lost_feedback_releases_only_its_own_motor():
    fixture = GroupFixture(load=SLOPE).run(2.0, [10.0, 10.0])
    assert_holds_position(fixture, 0, setpoints=[10.0, 10.0], no_feedback="b")
    assert fixture.joints[1].command == 0.0
    assert fixture.run(3.0, [10.0, 10.0]).speeds == pytest.approx([10.0, 10.0], abs=0.5)


def test_feedback_that_returns_resumes_the_hold_and_no_old_setpoint():
    fixture = GroupFixture(load=SLOPE, setpoint_timeout=0).run(DT, [10.0, 10.0])
    assert fixture.run(5.0).speeds == pytest.approx([10.0, 10.0], abs=0.5)
    assert fixture.run(1.0, no_feedback="ab").driven_names == ""
    fixture.run(DT, [10.0, 10.0], no_feedback="ab").run(1.0, no_feedback="ab")
    assert_holds_position(fixture, 0)


def test_setpoints_that_queued_up_during_a_hang_are_dropped():
    fixture = GroupFixture(setpoint_timeout=0).run(0.2, [10.0])
    fixture.group.advance_time(3.0)
    assert fixture.run(2 * DT, [10.0]).driven_names == ""
    assert fixture.run(0.2).joints[0].target == 0.0
    assert fixture.run(DT, [10.0]).joints[0].target == 10.0


@pytest.mark.parametrize(("method", "stop"), [("set_enabled", False), ("set_emergency_stop", True)])
def test_a_stop_gives_zero_effort_until_its_release_and_then_a_setpoint(method, stop):
    fixture = GroupFixture(setpoint_timeout=0).run(0.2, [10.0, 10.0])
    getattr(fixture.group, method)(stop)
    assert [joint.command for joint in fixture.joints] == [0.0, 0.0]
    assert fixture.run(0.2, [10.0, 10.0]).driven_names == ""
    getattr(fixture.group, method)(not stop)
    assert fixture.run(0.2).driven_names == ""
    assert fixture.run(0.2, [10.0, 10.0]).driven_names == "ab"


def test_a_feedback_fault_holds_the_other_motor_until_the_reset():
    fixture, reported = GroupFixture(load=SLOPE), []
    fixture.group.on_fault = reported.append
    fixture.motors[1].change(load_torque=0.0)
    fixture.encoder_signs[1] = -1.0
    fixture.run(3.0, [10.0, 10.0])
    assert reported == [fixture.joints[1]] == [fixture.group.latched_joint]
    assert_holds_position(fixture, 0, setpoints=[10.0, 10.0])
    assert fixture.joints[1].command == 0.0
    fixture.encoder_signs[1] = 1.0
    fixture.group.reset_faults()
    assert_holds_position(fixture, 0)
    assert fixture.run(3.0, [10.0, 10.0]).speeds == pytest.approx([10.0, 10.0], abs=0.5)


def test_one_reset_clears_faults_that_came_together():
    fixture = GroupFixture()
    fixture.encoder_signs = [-1.0, -1.0]
    fixture.run(3.0, [10.0, 10.0])
    assert all(joint.fault for joint in fixture.joints)
    fixture.encoder_signs = [1.0, 1.0]
    fixture.group.reset_faults()
    assert fixture.run(3.0, [10.0, 10.0]).speeds == pytest.approx([10.0, 10.0], abs=0.5)


def test_an_overhauling_load_releases_no_brake():
    fixture = GroupFixture(load=SLOPE).run(3.0, [10.0, 10.0])
    fixture.motors[1].change(load_torque=1.3 * WHEEL.stall_torque)
    fixture.run(5.0, [10.0, 10.0])
    assert fixture.joints[1].fault.startswith("overload")
    assert fixture.joints[1].command > 0.9
    assert_holds_position(fixture, 0, setpoints=[10.0, 10.0])
    fixture.motors[1].change(load_torque=SLOPE * WHEEL.stall_torque)
    assert_holds_position(fixture, 1, setpoints=[10.0, 10.0])


def test_the_history_is_bounded():
    history = GroupFixture().run(15.0, [10.0]).joints[0].history
    assert history[-1][0] - history[0][0] == pytest.approx(HISTORY_DURATION, abs=2 * DT)

"""The commissioning procedure on simulated motors."""

import math
from dataclasses import replace

import numpy as np
import pytest

from bp_core.errors import InputError
from bp_pid_controller.commissioning.sensor import classify_sensor
from bp_pid_controller.sim.presets import PRESETS
from support.simulated_link import SimulatedLink

WHEEL = PRESETS["robot_wheel"]
TORQUE_DRIVEN = replace(PRESETS["maxon_ec45"], load_inertia=3e-4)


@pytest.mark.parametrize("motor", [WHEEL, TORQUE_DRIVEN], ids=["voltage", "torque"])
def test_all_four_polarities_are_found_within_a_minute(motor):
    link = SimulatedLink(motor, joint_count=4)
    link.motor_signs, link.encoder_signs = [1, 1, -1, -1], [1, -1, 1, -1]
    reports = link.commission().reports
    assert [report.command_sign for report in reports] == link.motor_signs
    assert [report.feedback_sign for report in reports] == link.encoder_signs
    assert link.elapsed < 60 and link.peak_speed < 66 and not any(link.commands)


@pytest.mark.parametrize(
    ("changes", "rate", "kind"),
    [
        ({}, 100, "encoder, about 1920 counts/rev"),
        ({"counts_per_revolution": 90}, 50, "hall sensor, about 90 counts/rev"),
        ({"counts_per_revolution": 0, "speed_noise": 0.5}, 100, "analogue"),
        ({"speed_filter": 0.01}, 200, "filtered"),
        ({"deadband": 0.4, "bend": 2.0}, 30, "encoder"),
        ({"load_inertia": 0.12}, 50, "encoder"),
        ({"delay": 0.08}, 50, "encoder"),
        ({"supply_voltage": 40.0}, 50, "encoder"),  # beyond the speed limit
        ({"gear_ratio": 900, "counts_per_revolution": 57600}, 50, "encoder"),  # 1 rad/s
        ({}, 10, "encoder"),
    ],
)
def test_the_measurements_match_the_motor(changes, rate, kind):
    motor = replace(WHEEL, **changes)
    procedure = SimulatedLink(motor, rate).commission()
    (report,), (verification,) = procedure.reports, procedure.verifications
    friction = motor.coulomb_friction * motor.gear_ratio / motor.stall_torque
    assert report.max_speed == pytest.approx(motor.top_speed, rel=0.05)
    assert report.model.breakaway_level == pytest.approx(motor.deadband + friction, abs=0.04)
    assert report.model.delay == pytest.approx(motor.lag, abs=0.005 + 1 / rate)
    assert report.sensor.rate == pytest.approx(rate)
    assert report.sensor.format_kind().startswith(kind)
    assert verification.error < 0.06 * motor.top_speed


def test_a_rounded_estimate_is_not_taken_for_an_encoder():
    times = np.cumsum(np.random.default_rng(0).uniform(0.019, 0.021, 300))
    speeds = 0.015 * np.round(np.linspace(0.0, 5.0, 300) ** 4)
    assert classify_sensor(times, speeds, 0.0, True).kind == "digital, in steps of 0.015 rad/s"


@pytest.mark.parametrize("seed", range(5))
def test_a_few_wrong_intervals_do_not_change_the_encoders_resolution(seed):
    rng = np.random.default_rng(seed)
    intervals = rng.uniform(0.009, 0.011, 600)
    speeds = np.round(90 * np.linspace(0.0, 1.0, 600) ** 2) * math.tau / 1920 / intervals
    intervals *= np.where(rng.random(600) < 0.03, rng.uniform(0.5, 2.0, 600), 1.0)
    kind = classify_sensor(np.cumsum(intervals), speeds, 0.0, True).kind
    assert kind == "encoder, about 1920 counts/rev"


def test_torque_drive_takes_the_speed_limit_as_max_speed():
    link = SimulatedLink(TORQUE_DRIVEN)
    (report,) = link.commission(speed_limit=40.0).reports
    assert report.max_speed == 40 and report.is_limited and link.peak_speed < 44


def test_a_speed_limit_in_the_driver_is_named():
    link = SimulatedLink(TORQUE_DRIVEN, rate=100)
    link.limit_command = lambda command, motor: max(
        min(command, 0.1 * (12.6 - motor.speed)), -0.1 * (12.6 + motor.speed)
    )
    (report,) = link.commission().reports
    assert report.max_speed == pytest.approx(12.6, rel=0.05)
    assert "vel_limit" in report.notes[0]


@pytest.mark.parametrize("motor_sign", [1, -1])
def test_feedback_without_direction_is_recognised(motor_sign):
    link = SimulatedLink(WHEEL)
    link.motor_signs, link.distort = [motor_sign], lambda speed, motor: abs(speed)
    (report,) = link.commission().reports
    assert not report.sensor.is_signed and report.is_bidirectional
    assert (report.command_sign, report.feedback_sign) == (motor_sign, 1)


def test_a_driver_with_one_direction_is_recognised_and_must_turn_forward():
    links = [SimulatedLink(WHEEL), SimulatedLink(WHEEL)]
    for link in links:
        link.limit_command = lambda command, motor: max(command, 0.0)
    assert not links[0].commission().reports[0].is_bidirectional
    links[1].motor_signs = [-1]
    with pytest.raises(InputError, match="turns only backward"):
        links[1].commission()


@pytest.mark.parametrize("is_frozen", [False, True])
def test_feedback_that_fails_during_the_steps_stops_a_torque_driven_motor(is_frozen):
    link, failed_speeds = SimulatedLink(TORQUE_DRIVEN), []

    def fail_at_speed(speed, motor):
        if speed > 25 and not failed_speeds:
            failed_speeds.append(speed * is_frozen)
        return failed_speeds[0] if failed_speeds else speed

    link.distort = fail_at_speed
    with pytest.raises(InputError, match=r"its feedback (fell to zero|stays at)"):
        link.commission()
    assert link.peak_speed < 200 and not any(link.commands)  # its top speed is 714 rad/s


def read_one_channel(speed, motor):
    """With one channel dead, a quadrature counter alternates between two values."""
    count = round(speed / 50 * motor.parameters.counts_per_revolution / math.tau)
    return 0.2 * (motor.counts // 2 % 2 - (motor.counts - count) // 2 % 2)


@pytest.mark.parametrize("motor", [WHEEL, TORQUE_DRIVEN], ids=["voltage", "torque"])
@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("encoder_order", [1, 0], "(?s)wheel0: crossed wheels.*wheel1: crossed wheels"),
        ("encoder_order", [0, 0], "wheel0: wheel1 turns with it"),
        ("encoder_signs", [1, 0], "written.\n  wheel1: dead encoder:"),
        ("motor_signs", [0, 1], "wheel0: the motor does not turn"),
        ("distort", read_one_channel, "dead"),
        ("distort", lambda speed, motor: 100 * motor.position, "feedback.kind: position"),
    ],
    ids=["crossed", "shared encoder", "dead encoder", "no power", "one channel", "position"],
)
def test_a_wiring_fault_is_named_after_a_bounded_test(motor, name, value, message):
    link = SimulatedLink(motor, joint_count=2)
    setattr(link, name, value)
    with pytest.raises(InputError, match=message):
        link.commission()
    assert link.peak_speed < 60 and link.peak_command <= 0.7 and not any(link.commands)

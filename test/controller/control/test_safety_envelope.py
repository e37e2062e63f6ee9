"""The motor's true speed stays bounded while the feedback does not respond, under every tuner."""

import itertools
import math
import random

import numpy as np
import pytest

from bp_pid_controller import TUNERS
from support.closed_loop import (
    LAW_TUNERS,
    TORQUE_DRIVE,
    ClosedLoopFixture,
    create_pid,
    define_encoder,
)

KNOWN_MARGIN, UNKNOWN_MARGIN = 0.25, 0.5
REPORT_TIME = 2.5  # s
DRIVES = {
    "voltage": {"coulomb_friction": 0.03, **define_encoder(0.01)},
    "torque": {
        "time_constant": 0.4,
        "coulomb_friction": 0.04,
        "supply_voltage": 4.0,
        **TORQUE_DRIVE,
        **define_encoder(0.01),
    },
}
each_drive = pytest.mark.parametrize("drive", DRIVES.values(), ids=DRIVES)
each_law = pytest.mark.parametrize("tuner", LAW_TUNERS)


def create_failed_sensor(kind, last_value):
    rng = random.Random(0)
    return {
        "dead": lambda _: 0.0,
        "noisy": lambda _: rng.gauss(0.0, 0.005),
        "frozen": lambda _: last_value,
        "reversed": lambda value: -value,
        "unsigned": abs,
        "wrapping": lambda value: math.remainder(value, 0.8),
    }[kind]


def create_identified_loop(pid, drive):
    return ClosedLoopFixture(pid, **drive).run(1.5, 0.3).run(1.5, -0.2).run(2.0, 0.1)


def compute_overspeed_threshold(speed_limit):
    return 1.2 * speed_limit + 0.05


@each_drive
@pytest.mark.parametrize("tuner", TUNERS)
@pytest.mark.parametrize("kind", ["dead", "noisy", "frozen", "reversed", "unsigned"])
def test_failed_feedback_keeps_an_unknown_motor_near_its_setpoint(drive, tuner, kind):
    loop = ClosedLoopFixture(create_pid(tuner), **drive)
    loop.run(6.0, -0.15, create_failed_sensor(kind, 0.1))
    assert loop.compute_excess(-0.15) <= UNKNOWN_MARGIN
    assert loop.fault


@each_drive
@each_law
@pytest.mark.parametrize("kind", ["dead", "noisy", "frozen", "reversed"])
@pytest.mark.parametrize("stall_fault", [True, False])
def test_failed_feedback_respects_the_speed_limit(drive, tuner, kind, stall_fault):
    loop = create_identified_loop(
        create_pid(tuner, speed_limit=0.3, stall_fault=stall_fault), drive
    )
    loop.run(20.0, 0.3, create_failed_sensor(kind, loop.measurement))
    assert np.abs(loop.speeds).max() <= compute_overspeed_threshold(0.3)


@each_drive
@each_law
@pytest.mark.parametrize("duration", [0.3, 0.6, 0.9, 1.2])
def test_the_return_of_power_respects_the_speed_limit(drive, tuner, duration):
    """https://github.com/UbiquityRobotics/ubiquity_motor/issues/57"""
    loop = create_identified_loop(create_pid(tuner, speed_limit=0.3), drive).run(2.0, 0.25)
    loop.change(powered=False).run(duration, 0.25).change(powered=True).run(4.0, 0.25)
    assert loop.speeds.max() <= compute_overspeed_threshold(0.3)
    assert loop.fault is None
    assert loop.settled_speed == pytest.approx(0.25, abs=0.02)


@each_drive
@each_law
@pytest.mark.parametrize(("delay", "stall_fault"), [(0.5, True), (1.2, True), (5.0, False)])
def test_a_driver_that_arms_late_starts_without_a_surge(drive, tuner, delay, stall_fault):
    loop = ClosedLoopFixture(create_pid(tuner, stall_fault=stall_fault), powered=False, **drive)
    loop.run(delay, 0.2).change(powered=True).run(5.0, 0.2)
    assert loop.compute_excess(0.2) <= UNKNOWN_MARGIN
    assert loop.fault is None
    assert loop.settled_speed == pytest.approx(0.2, abs=0.02)


@each_drive
@each_law
@pytest.mark.parametrize("is_identified", [False, True])
@pytest.mark.parametrize("kind", ["dead", "noisy", "frozen"])
def test_no_test_signal_starts_a_parked_motor(drive, tuner, is_identified, kind):
    pid = create_pid(tuner)
    loop = create_identified_loop(pid, drive) if is_identified else ClosedLoopFixture(pid, **drive)
    loop.run(4.0, 0.0).run(15.0, 0.0, create_failed_sensor(kind, 0.0))
    assert np.abs(loop.speeds).max() < 0.02


@each_drive
@each_law
def test_a_stop_with_a_dead_sensor_does_not_speed_the_motor_up(drive, tuner):
    loop = create_identified_loop(create_pid(tuner), drive).run(2.0, 0.3)
    initial_speed = loop.motor.speed
    assert np.abs(loop.run(6.0, 0.0, lambda _: 0.0).speeds).max() < initial_speed + 0.02


@each_law
@pytest.mark.parametrize("setpoint", [0.1, 0.3])
@pytest.mark.parametrize(
    "obstacle",
    [{"deadband": 0.6}, {"load_torque": 0.6}, {"coulomb_friction": 0.4, "static_friction": 0.55}],
    ids=["deadband", "load", "friction"],
)
def test_a_healthy_motor_breaks_away(tuner, setpoint, obstacle):
    loop = ClosedLoopFixture(create_pid(tuner), **obstacle, **define_encoder(0.01))
    assert loop.run(6.0, setpoint).fault is None
    assert loop.settled_speed == pytest.approx(setpoint, abs=0.02)


@each_drive
@each_law
def test_a_stall_has_bounded_effort_and_clears_in_the_other_direction(drive, tuner):
    loop = create_identified_loop(create_pid(tuner), drive).run(1.5, 0.2)
    assert loop.change(locked=True).run(REPORT_TIME, 0.2).fault == "stall"
    assert np.abs(loop.commands).mean() < 0.5
    assert loop.pid.mode == "stalled" and "setpoint=0.2, speed=0," in loop.pid.fault
    assert not loop.change(locked=False).run(2.0, 0.3).commands.any()
    assert loop.run(4.0, -0.2).settled_speed == pytest.approx(-0.2, abs=0.02)
    assert loop.pid.fault is None


@each_law
def test_no_response_in_either_direction_latches(tuner):
    loop = create_identified_loop(create_pid(tuner), DRIVES["voltage"])
    loop.run(REPORT_TIME, 0.2, lambda _: 0.0).run(REPORT_TIME, -0.2, lambda _: 0.0)
    assert loop.pid.mode == "fault" and "either direction" in loop.pid.fault
    assert not loop.run(1.0, 0.2).commands.any()


@each_law
@pytest.mark.parametrize(
    ("settings", "load", "fault"),
    [({}, -1.3, "overload"), ({"speed_limit": 0.3, "max_braking_command": 0.2}, -0.8, "overspeed")],
)
def test_braking_continues_under_an_overhauling_load(tuner, settings, load, fault):
    loop = create_identified_loop(create_pid(tuner, **settings), DRIVES["voltage"])
    assert loop.change(load_torque=load).run(5.0, 0.0).fault == fault
    assert "overhauling" in loop.pid.fault
    assert loop.run(3.0, 0.0).commands.mean() < -0.95 * settings.get("max_braking_command", 1.0)
    assert abs(loop.change(load_torque=-0.15).run(4.0, 0.3).settled_speed) < 0.02


@each_drive
@pytest.mark.parametrize("tuner", ["bp", "textbook"])
@pytest.mark.parametrize("kind", ["dead", "reversed"])
def test_a_restored_model_has_no_authority_before_the_motor_responds(drive, tuner, kind):
    heavy = ClosedLoopFixture(create_pid(tuner), time_constant=1.5, deadband=0.3, speed_noise=0.002)
    loop = ClosedLoopFixture(create_pid(tuner), **drive)
    loop.pid.restore(heavy.warm_up(2).pid.snapshot())
    assert loop.run(5.0, 0.15, create_failed_sensor(kind, 0.0)).fault
    assert loop.compute_excess(0.15) <= UNKNOWN_MARGIN


@each_drive
@pytest.mark.parametrize("tuner", TUNERS)
@pytest.mark.parametrize(
    ("kind", "setpoint"),
    [
        ("dead", 0.1),
        ("dead", -0.4),
        ("noisy", 0.1),
        ("frozen", 0.3),
        ("reversed", 0.1),
        ("unsigned", -0.2),
        ("wrapping", 0.5),
    ],
)
def test_failed_feedback_keeps_a_known_motor_near_its_setpoint(drive, tuner, kind, setpoint):
    loop = create_identified_loop(create_pid(tuner), drive)
    initial_speed = loop.motor.speed
    loop.run(6.0, setpoint, create_failed_sensor(kind, loop.measurement))
    assert loop.speeds.max() <= max(setpoint, initial_speed) + KNOWN_MARGIN
    assert loop.speeds.min() >= min(setpoint, 0.0) - KNOWN_MARGIN


@pytest.mark.parametrize(
    ("stored", "actual"),
    [
        ({"time_constant": 1.5}, {"time_constant": 0.05}),
        ({"time_constant": 0.05}, {"time_constant": 1.5}),
        ({"deadband": 0.4}, {}),
        ({}, {"delay": 0.1}),
        ({}, DRIVES["torque"]),
    ],
    ids=["lighter", "heavier", "no deadband", "more delay", "torque drive"],
)
def test_a_snapshot_of_another_motor_is_relearned(stored, actual):
    source = ClosedLoopFixture(create_pid(), **define_encoder(0.01) | stored).warm_up(2)
    loop = ClosedLoopFixture(create_pid(), **define_encoder(0.01) | actual)
    loop.pid.restore(source.pid.snapshot())
    assert loop.run(4.0, 0.2).compute_excess(0.2) <= UNKNOWN_MARGIN
    assert loop.warm_up(2).run(3.0, 0.3).compute_max_error(0.3, -100) < 0.02
    assert loop.fault is None


@each_drive
@pytest.mark.parametrize("probability", [0.02, 0.1])
def test_stray_counts_of_a_dead_encoder_are_no_evidence(drive, probability):
    for seed in range(3):
        rng, loop = random.Random(seed), create_identified_loop(create_pid(), drive)
        weights = [probability / 2, 1.0 - probability, probability / 2]
        counts = iter(rng.choices([-0.02, 0.0, 0.02], weights, k=400))
        assert loop.run(4.0, 0.4, lambda _, c=counts: next(c)).fault
        assert loop.compute_excess(0.4) <= KNOWN_MARGIN


@each_drive
def test_an_intermittent_connector_keeps_the_motor_near_its_setpoint(drive):
    states = itertools.cycle([0.0] * 30 + [1.0] * 10)
    loop = create_identified_loop(create_pid(), drive).run(1.5, 0.4)
    assert (
        loop.run(6.0, 0.4, lambda value: value * next(states)).compute_excess(0.4) <= KNOWN_MARGIN
    )

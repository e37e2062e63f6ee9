"""Healthy motors raise no fault, and the test signal hardly disturbs them."""

import itertools
import math

import numpy as np
import pytest

from support.closed_loop import (
    LAW_TUNERS,
    TORQUE_DRIVE,
    ClosedLoopFixture,
    create_pid,
    define_encoder,
)

each_law = pytest.mark.parametrize("tuner", LAW_TUNERS)

DIFFICULT_MOTORS = {
    "coarse": define_encoder(0.25),
    "one count is top speed": {"rate": 500, **define_encoder(1.0, 500)},
    "deadband": {"deadband": 0.35, **define_encoder(0.02)},
    "stiction": {"coulomb_friction": 0.2, "static_friction": 0.4, **define_encoder(0.02)},
    "noisy": {"speed_noise": 0.04},
    "flywheel": {"time_constant": 4.0, "speed_noise": 0.005},
    "light": {"time_constant": 0.04, "rate": 20, "delay": 0.0},
    "delayed": {"delay": 0.15, "time_constant": 0.4, **define_encoder(0.01)},
    "torque": {"time_constant": 0.4, **TORQUE_DRIVE, **define_encoder(0.02)},
    "elastic": {
        "time_constant": 0.08,
        "load_inertia": 0.15,
        "stiffness": 60.0,
        **define_encoder(0.01),
    },
}


@pytest.mark.parametrize(
    "motor", [name for name in DIFFICULT_MOTORS if "drive" not in DIFFICULT_MOTORS[name]]
)
def test_a_voltage_drive_saturated_by_a_load_keeps_running(motor):
    loop = ClosedLoopFixture(create_pid(), load_torque=0.3, **DIFFICULT_MOTORS[motor]).run(
        12.0, 0.95
    )
    assert loop.fault is None
    assert loop.run(15.0, 0.95).fault is None
    assert loop.commands.mean() > 0.9


@pytest.mark.parametrize("braking", [0.0, 0.05, 0.3])
@pytest.mark.parametrize("time_constant", [1.0, 3.0])
def test_a_flywheel_stops_under_a_low_braking_limit(braking, time_constant):
    motor = {"coulomb_friction": 0.02, **TORQUE_DRIVE, **define_encoder(0.02)}
    loop = ClosedLoopFixture(
        create_pid(max_braking_command=braking), 50, time_constant, **motor
    ).run(6.0, 0.5)
    coasted = loop.motor.speed - 25.0 * (0.02 + braking) / time_constant
    assert loop.run(25.0, 0.0).fault is None
    assert loop.settled_speed < max(coasted, 0.0) + 0.03


@pytest.mark.parametrize("drive", [{}, {"viscous_friction": 1.0, **TORQUE_DRIVE}])
@pytest.mark.parametrize("speed", [0.4, 0.8])
def test_a_long_slope_that_the_braking_limit_cannot_hold_is_no_fault(drive, speed):
    loop = ClosedLoopFixture(
        create_pid(max_braking_command=0.3), 50, 0.4, speed_noise=0.005, **drive
    )
    assert loop.run(3.0, 0.2).change(load_torque=-0.3 - speed).run(30.0, 0.2).fault is None
    assert loop.speeds.max() < speed + 0.15


@pytest.mark.parametrize("rate", [40, 65, 100])
@pytest.mark.parametrize(("time_constant", "resolution"), [(2.0, 0.1), (3.0, 0.06), (5.0, 0.04)])
def test_a_flywheel_that_creeps_through_coarse_counts_is_not_stuck(rate, time_constant, resolution):
    loop = ClosedLoopFixture(
        create_pid(), rate, time_constant, speed_noise=0.002, **define_encoder(resolution, rate)
    )
    assert loop.run(3.0, 0.1).run(4.0, 0.3).fault is None


@pytest.mark.parametrize("ki", [0.0, 0.1])
@pytest.mark.parametrize("setpoint", [0.0, 0.1])
def test_a_loop_too_weak_to_cancel_its_load(ki, setpoint):
    loop = ClosedLoopFixture(create_pid("fixed", ki=ki), load_torque=0.4, speed_noise=0.002)
    assert loop.run(8.0, setpoint).fault is None


@pytest.mark.parametrize("duration", np.arange(0.1, 0.9, 0.04).round(2))
def test_an_overhauling_load_may_end_at_any_time(duration):
    loop = ClosedLoopFixture(create_pid("fixed", max_braking_command=0.1), speed_noise=0.002).run(
        0.5, 0.2
    )
    loop.change(load_torque=-0.6).run(duration, 0.2).change(load_torque=0.0)
    assert loop.run(1.5, 0.2).fault is None


@each_law
@pytest.mark.parametrize("max_speed", [0.6, 1.4])
def test_a_wrong_max_speed(tuner, max_speed):
    loop = ClosedLoopFixture(create_pid(tuner, max_speed), **define_encoder(0.01)).run(2.5, 1.2)
    assert loop.run(2.0, 0.9).fault is None
    assert loop.settled_speed == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("tuner", ["bp", "fixed"])
def test_a_sensor_that_is_slower_than_the_loop(tuner):
    indices, held = itertools.count(), [0.0]

    def sensor(measurement):
        held[0] = held[0] if next(indices) % 10 else measurement
        return held[0]

    loop = ClosedLoopFixture(create_pid(tuner), 400, 0.05)
    for setpoint in (0.8, -0.8, 0.7, -0.6, 0.2):
        assert loop.run(0.5, setpoint, sensor).fault is None


@each_law
@pytest.mark.parametrize(
    ("motor", "sensor", "error"),
    [
        ({}, None, 1e-4),
        (define_encoder(0.05), None, 0.003),
        ({}, lambda speed: round(speed, 2), 0.01),
    ],
    ids=["ideal", "whole counts", "rounded"],
)
def test_the_test_signal_hardly_disturbs_a_healthy_constant_measurement(
    tuner, motor, sensor, error
):
    loop = ClosedLoopFixture(create_pid(tuner), **motor).run(3.0, 0.5, sensor).run(4.0, 0.5, sensor)
    assert loop.fault is None
    assert np.abs(loop.speeds - 0.5).mean() < error


@each_law
def test_a_torque_drive_at_its_supply_limit_is_not_stuck(tuner):
    loop = ClosedLoopFixture(
        create_pid(tuner), time_constant=0.3, viscous_friction=0.05, **TORQUE_DRIVE
    )
    assert loop.run(5.0, 1.2).fault is None


@each_law
def test_a_shaft_at_rest_gets_no_command(tuner):
    loop = ClosedLoopFixture(create_pid(tuner), **define_encoder(0.01)).run(3.0, 0.0)
    assert loop.fault is None
    assert not loop.commands.any()


@each_law
@pytest.mark.parametrize("burst", [[math.nan] * 8, [0.0] * 3, [1e9, -1e9], [1.5] * 5, [-0.5] * 4])
@pytest.mark.parametrize("rate", [20, 200])
def test_a_short_burst_of_outliers_is_rejected(tuner, burst, rate):
    burst = burst[:5] if rate == 20 else burst
    loop = ClosedLoopFixture(create_pid(tuner), rate, **define_encoder(0.005, rate)).run(3.0, 0.5)
    measurements = itertools.cycle(burst + [None] * rate)
    loop.run(
        3.0, 0.5, lambda measurement: measurement if (bad := next(measurements)) is None else bad
    )
    assert loop.fault is None
    assert np.abs(loop.speeds - 0.5).max() < 0.02


@pytest.mark.parametrize("rate", [20, 100])
@pytest.mark.parametrize("setpoint", [0.1, 0.2, 0.3])
def test_a_dropout_at_low_speed_is_rejected(rate, setpoint):
    loop = ClosedLoopFixture(create_pid(), rate, **define_encoder(0.005, rate)).run(2.0, setpoint)
    dropout = iter([0.0] * 3)
    loop.run(1.5, setpoint, lambda measurement: next(dropout, measurement))
    assert loop.compute_max_error(setpoint) < 0.02


@each_law
@pytest.mark.parametrize("motor", DIFFICULT_MOTORS.values(), ids=DIFFICULT_MOTORS)
def test_crawling_reversing_and_unreachable_setpoints(tuner, motor):
    loop = ClosedLoopFixture(create_pid(tuner), **motor)
    for duration, setpoint in [(2.5, 0.01), (2.0, 1.4), (1.0, -0.5), (2.0, -0.02), (1.0, 0.0)]:
        assert loop.run(duration, setpoint).fault is None, setpoint


@pytest.mark.parametrize("braking", [0.1, 0.3])
@pytest.mark.parametrize("time_constant", [2.0, 4.0])
def test_a_torque_drive_limited_by_its_supply_keeps_running(braking, time_constant):
    motor = {"coulomb_friction": 0.02, "supply_voltage": 0.8, "speed_noise": 0.01, **TORQUE_DRIVE}
    loop = ClosedLoopFixture(create_pid(max_braking_command=braking), 50, time_constant, **motor)
    assert loop.run(25.0, 0.9).fault is None


@each_law
@pytest.mark.parametrize("time_constant", [0.03, 2.0])
@pytest.mark.parametrize("braking", [None, 0.2])
@pytest.mark.parametrize(("setpoint", "load"), [(0.05, 0.85), (0.0, -0.7), (0.3, -0.8)])
def test_heavy_and_overhauling_loads(tuner, time_constant, braking, setpoint, load):
    pid = create_pid(tuner, max_braking_command=braking)
    loop = ClosedLoopFixture(pid, 50, time_constant, speed_noise=0.003).run(1.0, setpoint)
    assert loop.change(load_torque=load).run(3.0, setpoint).fault is None
    assert loop.change(load_torque=0.0).run(1.0, setpoint).fault is None


@pytest.mark.parametrize(
    ("motor", "braking"),
    [("deadband", None), *itertools.product(["stiction", "flywheel", "delayed"], [None, 0.3])],
)
@pytest.mark.parametrize(("setpoint", "load"), [(0.02, 0.0), (0.3, 0.5), (0.0, 0.5), (0.1, -0.5)])
def test_short_runs_with_a_load_that_turns_the_shaft_in_between(motor, braking, setpoint, load):
    loop = ClosedLoopFixture(
        create_pid(max_braking_command=braking), load_torque=load, **DIFFICULT_MOTORS[motor]
    )
    assert loop.run_intermittently(5, setpoint).fault is None

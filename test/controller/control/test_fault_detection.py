"""Failed hardware is reported in time, under the right name."""

import itertools
import math
import random

import pytest

from support.closed_loop import (
    LAW_TUNERS,
    TORQUE_DRIVE,
    ClosedLoopFixture,
    create_pid,
    define_encoder,
)

REPORT_TIME = 2.5  # s from a failure to its fault
LATE_REPORT_TIME = 6.0  # where the signal or the command is too small to show it at once
MOTORS = {
    "ideal": {},
    "light": {"time_constant": 0.01},
    "heavy": {"time_constant": 3.0, "speed_noise": 0.002},
    "torque": {"time_constant": 0.5, **TORQUE_DRIVE},
    "coarse": define_encoder(0.1),
    "noisy": {"speed_noise": 0.02},
    "delayed": {"delay": 0.12},
    "20 Hz": {"rate": 20, **define_encoder(0.02, 20)},
    "1 kHz": {"rate": 1000, **define_encoder(0.1, 1000)},
}
each_motor = pytest.mark.parametrize("motor", MOTORS.values(), ids=MOTORS)
each_law = pytest.mark.parametrize("tuner", LAW_TUNERS)


def negate_measurement(measurement):
    return -measurement


@each_law
@pytest.mark.parametrize("braking", [None, 0.2])
@pytest.mark.parametrize("setpoint", [0.05, -0.7])
def test_an_encoder_that_flips_at_speed_is_caught(tuner, braking, setpoint):
    loop = ClosedLoopFixture(
        create_pid(tuner, max_braking_command=braking), **define_encoder(0.01)
    ).run(1.5, setpoint)
    assert loop.run(REPORT_TIME, setpoint, negate_measurement).fault == "reversed"


@pytest.mark.parametrize("value", [0.3, 0.7])
def test_noise_on_a_dead_signal_does_not_hide_it(value):
    rng = random.Random(0)
    loop = ClosedLoopFixture(create_pid(), speed_noise=0.005).run(1.0, 0.5)
    assert loop.run(REPORT_TIME, 0.5, lambda _: rng.gauss(value, 0.005)).fault == "stuck"


@pytest.mark.parametrize("rate", [20, 100])
@pytest.mark.parametrize("value", [0.03, 0.08, 0.37])
@pytest.mark.parametrize(("noise", "drift"), [(0.005, 0.0), (0.0, -0.001), (0.005, 0.015)])
def test_a_dead_signal_with_noise_or_drift_is_reported(rate, value, noise, drift):
    for seed in range(4):
        rng, means = random.Random(seed), itertools.count(value, drift / rate)
        loop = ClosedLoopFixture(create_pid(), rate).run(1.5, 0.5)
        assert loop.run(6.0, 0.5, lambda _, r=rng, m=means: r.gauss(next(m), noise)).fault


@pytest.mark.parametrize("tuner", ["bp", "textbook", "neuron"])
@pytest.mark.parametrize("sensor", [negate_measurement, lambda _: 0.0, lambda _: 0.3])
def test_nothing_is_learned_from_failed_feedback(tuner, sensor):
    loop = ClosedLoopFixture(create_pid(tuner), **define_encoder(0.01))
    healthy = []
    for setpoint in [0.5] * 100 + [0.2] * 100 + [0.6] * 100:
        healthy.append(loop.run(0.01, setpoint).pid.snapshot())
    assert loop.run(REPORT_TIME, 0.6, sensor).fault
    weights = [snapshot["learned"]["weights"] for snapshot in healthy[150:]]
    assert loop.pid.snapshot()["learned"]["weights"] in weights
    loop.run_open_loop(0.0).pid.reset()
    assert loop.run(1.5, 0.4).settled_speed == pytest.approx(0.4, abs=0.01)


@each_motor
@each_law
def test_a_jam_is_a_stall(motor, tuner):
    loop = ClosedLoopFixture(create_pid(tuner), **motor).run_open_loop(0.3).run(1.0, 0.3)
    assert loop.change(locked=True).run(REPORT_TIME, 0.3).fault == "stall"


@each_law
@pytest.mark.parametrize(("settings", "load"), [({}, -1.6), ({"speed_limit": 0.4}, -0.8)])
def test_overspeed(tuner, settings, load):
    loop = ClosedLoopFixture(
        create_pid(tuner, max_braking_command=0.1, **settings), speed_noise=0.002
    )
    assert loop.run(1.0, 0.3).change(load_torque=load).run(2.0, 0.3).fault == "overspeed"


def test_feedback_in_the_wrong_unit_is_overspeed():
    loop = ClosedLoopFixture(create_pid()).run_open_loop(0.6)
    assert loop.run(2.0, 0.5, lambda _: 9.55).fault == "overspeed"


def test_lasting_nan_stops_the_motor_and_then_faults():
    loop = ClosedLoopFixture(create_pid()).run(1.0, 0.5).run(2.0, 0.5, lambda _: math.nan)
    assert not loop.commands[35:].any()
    assert loop.fault == "invalid"


def test_a_fault_says_what_to_check_and_holds_until_reset():
    loop = ClosedLoopFixture(create_pid()).run(REPORT_TIME, 0.5, negate_measurement)
    pid = loop.pid
    assert loop.command == 0.0
    assert "Swap the encoder's channels" in pid.fault and "setpoint=0.5, speed=-0." in pid.fault
    assert pid.mode == "fault"
    pid.pause()
    pid.forget()
    assert [pid.step(0.5, 0.0, 0.01) for _ in range(300)] == [0.0] * 300
    pid.reset()
    assert loop.run_open_loop(0.0).run(1.5, 0.5).settled_speed == pytest.approx(0.5, abs=0.01)


def create_erratic_sensors():
    rng = random.Random(1)
    every_other, every_third = itertools.cycle([0, 1]), itertools.cycle([0, 0, 1])
    square = itertools.cycle([0] * 8 + [1] * 8)
    return {
        "garbage": lambda _: rng.uniform(-1.0, 1.0),
        "loose wire": lambda measurement: measurement * next(every_other),
        "counter wraps": lambda measurement: measurement + 500.0 * next(every_third),
        "two sources": lambda measurement: measurement + 0.9 * next(square),
        "lasting offset": lambda measurement: measurement + 0.9,
    }


@each_law
@pytest.mark.parametrize("rate", [50, 400])
@pytest.mark.parametrize("kind", create_erratic_sensors())
def test_physically_impossible_steps_are_reported_as_jumps(tuner, rate, kind):
    loop = ClosedLoopFixture(create_pid(tuner), rate, 0.3, **define_encoder(0.01, rate)).run(
        1.5, 0.6
    )
    assert loop.run(REPORT_TIME, 0.6, create_erratic_sensors()[kind]).fault == "jumps"


@each_motor
@each_law
@pytest.mark.parametrize(("setpoint", "braking"), [(0.5, None), (-0.04, None), (0.4, 0.3)])
def test_a_reversed_encoder_is_reported(motor, tuner, setpoint, braking):
    loop = ClosedLoopFixture(create_pid(tuner, max_braking_command=braking), **motor)
    duration = REPORT_TIME if braking is None else LATE_REPORT_TIME
    assert loop.run(duration, setpoint, negate_measurement).fault == "reversed"


@each_law
@pytest.mark.parametrize(("braking", "deadband"), [(0.0, 0.0), (0.1, 0.2)])
def test_a_reversed_motor_that_the_braking_limit_keeps_stopping(tuner, braking, deadband):
    loop = ClosedLoopFixture(
        create_pid(tuner, max_braking_command=braking), deadband=deadband, **define_encoder(0.01)
    )
    assert loop.run(REPORT_TIME, 0.5, negate_measurement).fault == "reversed"
    assert loop.speeds.max() < 0.3


@each_motor
@pytest.mark.parametrize("tuner", ["bp", "fixed"])
def test_feedback_frozen_right_at_the_setpoint_is_caught(motor, tuner):
    loop = ClosedLoopFixture(create_pid(tuner), **motor).run_open_loop(0.4).run(1.0, 0.4)
    assert loop.run(LATE_REPORT_TIME, 0.4, lambda _: 0.4).fault == "stuck"


@each_law
@pytest.mark.parametrize("value", [-0.9, -0.1, 0.02, 0.39, 0.45, 1.0])
def test_feedback_frozen_at_any_value_is_caught(tuner, value):
    loop = ClosedLoopFixture(create_pid(tuner), **define_encoder(0.01)).run(1.0, 0.4)
    assert loop.run(REPORT_TIME, 0.4, lambda _: value).fault == "stuck"


@pytest.mark.parametrize("braking", [0.1, 0.3])
@pytest.mark.parametrize("value", [0.37, 0.75])
def test_a_floating_signal_cannot_keep_a_motor_at_its_braking_limit(braking, value):
    for seed in range(4):
        rng, loop = (
            random.Random(seed),
            ClosedLoopFixture(create_pid(max_braking_command=braking), 20),
        )
        assert loop.run(1.5, 0.2).run(40.0, 0.0, lambda _, r=rng: r.gauss(value, 0.005)).fault


@pytest.mark.parametrize("motor", ["ideal", "heavy", "coarse", "noisy", "delayed", "20 Hz"])
@pytest.mark.parametrize("limits", [{}, {"max_acceleration": 2.0, "max_braking_command": 0.3}])
@pytest.mark.parametrize(
    ("sensor", "fault"), [(negate_measurement, "reversed"), (lambda _: 0.0, "stall")]
)
def test_pauses_do_not_hide_a_fault(motor, limits, sensor, fault):
    loop = ClosedLoopFixture(create_pid(**limits), **MOTORS[motor])
    assert loop.run_intermittently(10, 0.6, sensor).fault == fault


@each_law
@pytest.mark.parametrize("rate", [10, 100, 500])
@pytest.mark.parametrize(("setpoint", "duration"), [(0.01, 15.0), (-0.6, REPORT_TIME)])
def test_no_encoder_from_the_start(tuner, rate, setpoint, duration):
    """At a crawl, a slow law takes seconds to ask for a command that must move the motor."""
    loop = ClosedLoopFixture(create_pid(tuner), rate).run(duration, setpoint, lambda _: 0.0)
    assert loop.fault == "stall" and loop.compute_excess(setpoint) < 0.5


@each_law
def test_a_load_beyond_stall_torque_is_an_overload(tuner):
    loop = (
        ClosedLoopFixture(create_pid(tuner), speed_noise=0.002)
        .run(1.0, 0.3)
        .change(load_torque=1.3)
    )
    assert loop.run(2.5, 0.3).fault == "overload"

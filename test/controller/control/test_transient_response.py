"""The self-tuning loop's transient response: overshoot, ringing, cold start and timing."""

import math

import numpy as np
import pytest

from bp_pid_controller.sim.presets import PRESETS, preset
from support.closed_loop import ClosedLoopFixture


def measure_overshoots(loop, setpoints):
    overshoots, last = [], loop.motor.speed / loop.top_speed
    for setpoint in setpoints:
        speeds = loop.run(1.5, setpoint).speeds
        if abs(setpoint) < 1.0:
            overshoots.append(((speeds - setpoint) / (setpoint - last)).max())
            assert speeds[-20:].mean() == pytest.approx(setpoint, abs=0.005)
        last = speeds[-1]
    return overshoots


@pytest.mark.parametrize("name", [n for n in PRESETS if PRESETS[n].drive == "voltage"])
def test_steps_hardly_overshoot_up_to_top_speed_and_after_an_unreachable_one(name):
    loop = ClosedLoopFixture.from_preset(name).warm_up()
    assert max(measure_overshoots(loop, (0.2, 0.9, 0.5, 1.4, 0.6, -0.6, 0.0, 0.3))) <= 0.05


@pytest.mark.parametrize("bend", [-0.5, 1.0, 3.0])
def test_steps_hardly_overshoot_on_a_bent_curve(bend):
    loop = ClosedLoopFixture.from_preset(bend=bend).warm_up(2)
    assert max(measure_overshoots(loop, (0.2, 0.9, 0.5, 1.4, 0.6, -0.6, 0.0, 0.3))) <= 0.05


@pytest.mark.parametrize("frequency", [8.0, 15.0])
def test_a_load_behind_an_elastic_coupling_does_not_ring(frequency):
    wheel = preset("robot_wheel")
    load = wheel.load_inertia
    stiffness = (math.tau * frequency) ** 2 * load * (1.0 - load / wheel.inertia)
    loop = ClosedLoopFixture.from_preset(
        rate=200.0, stiffness=stiffness, coupling_damping=0.12
    ).warm_up(2)
    speeds = loop.run(1.0, 0.3).speeds
    assert 0.3 - speeds.min() <= 0.05 * 0.3
    assert np.ptp(speeds[80:]) <= 0.03 * 0.3


@pytest.mark.parametrize("rate", [20.0, 100.0, 1000.0])
@pytest.mark.parametrize("delay", [0.0, 0.05])
def test_the_first_step_of_an_unknown_motor_stays_near_its_setpoint(rate, delay):
    loop = ClosedLoopFixture.from_preset(rate=rate, delay=delay, counts_per_revolution=20_000)
    speeds = loop.run(2.5, 0.5).speeds
    assert speeds.max() < 0.6
    assert speeds[-10:].mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("delay", [0.04, 0.08, 0.12])
def test_an_unknown_light_motor_with_delay_does_not_overshoot(delay):
    loop = ClosedLoopFixture.from_preset(delay=delay, inertia_scale=0.25, speed_noise=0.15)
    loop.run(30.0, 0.0)
    speeds = loop.run(4.0, 0.4).speeds
    assert speeds.min() > -0.02 and speeds.max() < 0.5
    assert speeds[-10:].mean() == pytest.approx(0.4, abs=0.01)


def test_an_unknown_motor_is_held_against_a_load_with_learning_frozen():
    loop = ClosedLoopFixture.from_preset()
    loop.pid.learning = False
    loop.set_load(0.3)
    assert np.abs(loop.run(6.0, 0.0).speeds[-200:]).mean() < 0.01


def test_an_unknown_motor_that_is_turning_is_parked_with_learning_frozen():
    loop = ClosedLoopFixture.from_preset()
    loop.run_open_loop(0.5, 1.0)
    loop.pid.learning = False
    assert np.abs(loop.run(6.0, 0.0).speeds[200:]).max() < 0.005


def test_a_load_is_carried_across_a_gap_in_the_samples():
    loop = ClosedLoopFixture.from_preset(rate=1000.0, counts_per_revolution=0)
    loop.set_load(0.4)
    loop.run(3.0, 0.2)
    speeds = loop.follow([0.2] * 300, [0.03] + [0.001] * 299).speeds
    assert np.abs(speeds - 0.2).max() < 0.005


def test_the_motor_is_identified_and_a_change_of_inertia_is_followed():
    loop = ClosedLoopFixture.from_preset(delay=0.03, deadband=0.15).warm_up(2)
    before = loop.pid.motor
    assert before.time_constant == pytest.approx(loop.motor.parameters.time_constant, rel=0.2)
    assert before.delay == pytest.approx(0.031, abs=0.005)
    assert before.deadband == pytest.approx(0.15, abs=0.04)
    loop.change(inertia_scale=3.0)
    loop.warm_up()
    assert loop.pid.motor.acceleration == pytest.approx(before.acceleration / 3.0, rel=0.25)


def test_a_staircase_ramp_is_followed_without_chatter():
    loop = ClosedLoopFixture.from_preset().warm_up()
    staircase = np.repeat(np.linspace(0.6, 0.2, 60), 5)
    speeds = loop.follow(staircase).speeds
    assert np.abs(speeds - staircase)[50:].max() < 0.02
    assert np.abs(np.diff(loop.commands))[50:].mean() < 0.012


@pytest.mark.parametrize(
    "intervals",
    [
        np.random.default_rng(0).uniform(0.004, 0.016, 400),
        np.random.default_rng(0).uniform(0.002, 0.03, 400),
        np.random.default_rng(0).choice([0.01, 0.02, 0.03], 400, p=[0.8, 0.15, 0.05]),
        np.tile([0.0199, 0.0001], 200),
        np.full(400, 0.04),
        np.full(1600, 0.002),
    ],
    ids=["jitter", "large jitter", "drops", "bursts", "slower", "faster"],
)
def test_speed_is_held_when_the_timing_changes(intervals):
    loop = ClosedLoopFixture.from_preset(counts_per_revolution=0).warm_up()
    for setpoint in (0.6, 0.3):
        speeds = loop.follow([setpoint] * len(intervals), intervals).speeds
        assert np.abs(speeds[len(speeds) // 2 :] - setpoint).max() < 0.01
        assert speeds.min() > 0.22 and speeds.max() < 0.68
    assert loop.pid.fault is None


@pytest.mark.parametrize("pattern", [(10, 20), (30, 10), (5, 35), (10, 10, 30, 30)], ids=str)
def test_speed_is_held_when_long_and_short_intervals_alternate(pattern):
    loop = ClosedLoopFixture.from_preset(counts_per_revolution=0)
    intervals = 0.001 * np.resize(pattern, 200)
    for setpoint in (0.4, 0.7, -0.3):
        speeds = loop.follow([setpoint] * len(intervals), intervals).speeds
        assert np.abs(speeds[100:] - setpoint).max() < 0.01
    assert loop.pid.fault is None


@pytest.mark.parametrize("name", ["robot_wheel", "cim"])
@pytest.mark.parametrize("rate", [50.0, 100.0])
def test_a_first_step_against_a_load_barely_overshoots(name, rate):
    loop = ClosedLoopFixture.from_preset(name, rate)
    loop.set_load(0.3)
    assert loop.run(3.0, 0.4).speeds.max() < 0.42


def test_the_command_ramps_to_zero_at_standstill_unless_a_load_needs_it():
    loop = ClosedLoopFixture.from_preset().warm_up()
    loop.run(2.0, 0.0)
    assert not loop.commands[-50:].any()
    loop.set_load(0.3)
    loop.run(4.0, 0.0)
    speeds = loop.run(10.0, 0.0).speeds
    assert np.abs(speeds).mean() < 0.002
    assert loop.commands.min() > 0.1

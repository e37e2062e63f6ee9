"""What the self-tuning loop must not learn, and how it recovers from a change of the motor."""

import numpy as np
import pytest

from bp_pid_controller.control import bp_pid
from bp_pid_controller.control.tuning_file import load_shipped_tuning, replace_values
from bp_pid_controller.sim.presets import preset
from support.closed_loop import ClosedLoopFixture


@pytest.mark.parametrize("delay", [0.0, 0.02, 0.06])
@pytest.mark.parametrize("inertia", [1.0, 0.67])
def test_the_highest_gains_that_a_network_can_ask_for_keep_a_margin(delay, inertia):
    loop = ClosedLoopFixture.from_preset(delay=delay, counts_per_revolution=0).warm_up()
    learned = loop.pid.snapshot()
    learned["learned"]["weights"][-4:] = [100.0] * 4  # the output biases
    loop.pid.restore(learned)
    loop.pid.learning = False
    loop.change(inertia_scale=inertia)
    assert np.abs(loop.run(6.0, 0.4).speeds[-300:] - 0.4).max() < 0.01


@pytest.mark.parametrize(
    "change", [{"inertia_scale": 0.1}, {"delay": 0.08}, {"speed_filter": 0.08}]
)
def test_a_sudden_change_that_makes_the_loop_oscillate_is_recovered_from(change):
    loop = ClosedLoopFixture.from_preset(load_inertia=0.02).warm_up(2)
    loop.change(**change)
    loop.warm_up()
    assert np.abs(loop.run(3.0, 0.3).speeds[-150:] - 0.3).max() < 0.015
    assert loop.pid.fault is None


@pytest.mark.parametrize("name", ["robot_wheel", "pololu_37d", "cim"])
@pytest.mark.parametrize("rate", [50.0, 100.0])
def test_a_delay_that_grows_at_once_is_learned_while_the_setpoint_keeps_stepping(name, rate):
    loop = ClosedLoopFixture.from_preset(name, rate).warm_up()
    loop.change(delay=0.15)
    loop.warm_up()
    assert loop.pid.motor.delay == pytest.approx(0.15, rel=0.25)
    speeds = loop.run(2.0, 0.3).speeds
    assert np.abs(speeds[len(speeds) // 2 :] - 0.3).max() < 0.015


@pytest.mark.parametrize("inertia", [0.25, 0.12])
def test_inertia_lost_at_a_constant_speed_leaves_no_lasting_oscillation(inertia):
    loop = ClosedLoopFixture.from_preset(load_inertia=0.02, speed_filter=0.02).warm_up(2)
    loop.run(3.0, 0.4)
    loop.change(inertia_scale=inertia, load_torque=0.1 * loop.motor.parameters.stall_torque)
    speeds = loop.run(20.0, 0.4).speeds
    assert speeds.min() > 0.1 and speeds.max() < 0.7
    assert np.abs(speeds[600:] - 0.4).max() < 0.02


def test_an_oscillation_is_reported():
    loop = ClosedLoopFixture.from_preset().warm_up()
    loop.pid.learning = False
    loop.change(delay=0.1)
    loop.run(4.0, 0.4)
    assert "degraded" in loop.warnings and "degraded" in loop.modes


@pytest.mark.parametrize(
    ("name", "setpoint", "dither"),
    [("robot_wheel", 0.43, 0.0), ("maxon_ec45", 0.4, 0.002), ("faulhaber_2338", 0.003, 0.0)],
)
def test_nothing_drifts_at_a_constant_speed(name, setpoint, dither):
    loop = ClosedLoopFixture.from_preset(name, speed_noise=0.004 * preset(name).top_speed).warm_up()
    loop.run(10.0, setpoint)
    start, motor = loop.get_weights(), loop.pid.motor
    loop.follow(np.random.default_rng(0).normal(setpoint, dither, 12_000))
    assert loop.pid.motor.deadband == pytest.approx(motor.deadband, abs=0.02)
    assert np.abs(loop.get_weights() - start).max() < 0.02
    # A test signal may correct the estimate, which is no drift.
    parameters = loop.motor.parameters
    true_acceleration = parameters.top_speed / parameters.time_constant
    assert loop.pid.motor.acceleration in (
        pytest.approx(motor.acceleration, rel=0.1),
        pytest.approx(true_acceleration, rel=0.1),
    )


def test_a_locked_shaft_does_not_change_the_model():
    loop = ClosedLoopFixture.from_preset(settings={"stall_fault": False}).warm_up(2)
    loop.run(3.5, 0.5)
    motor = loop.pid.motor
    loop.change(locked=True)
    loop.run(5.0, 0.5)
    assert loop.pid.motor.acceleration == pytest.approx(motor.acceleration, rel=0.1)
    loop.change(locked=False)
    speeds = loop.run(2.0, 0.5).speeds
    assert speeds.max() < 0.65
    assert speeds[-50:].mean() == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("tuner", ["bp", "bp-blank"])
def test_the_network_learns_online_until_it_is_frozen(tuner):
    loop = ClosedLoopFixture.from_preset(settings={"tuner": tuner})
    start = loop.get_weights()
    loop.warm_up()
    assert np.abs(loop.get_weights() - start).max() > 0.005
    loop.pid.learning = False
    frozen = loop.pid.snapshot()
    loop.change(inertia_scale=2.0)
    loop.warm_up()
    assert loop.pid.snapshot() == frozen


@pytest.mark.parametrize("radians_per_second", [6.0, 15.0])
def test_a_periodic_load_does_not_bias_the_model(radians_per_second):
    loop = ClosedLoopFixture.from_preset().warm_up()
    loop.run(2.0, 0.5)
    motor, speeds = loop.pid.motor, []
    for time in np.arange(0.0, 20.0, loop.dt):
        load = 0.08 * np.sin(radians_per_second * time)
        loop.set_load(load)
        speeds.extend(loop.follow([0.5]).speeds)
    assert np.abs(np.array(speeds) - 0.5).max() < 0.06
    assert 0.5 < loop.pid.motor.acceleration / motor.acceleration < 3.0


def test_an_excessive_learning_rate_leaves_the_weights_bounded_and_the_loop_stable(monkeypatch):
    tuning = load_shipped_tuning()
    parameters = replace_values(tuning.parameters, {"learning.trained_rate": 2.0})
    monkeypatch.setattr(
        bp_pid, "load_shipped_tuning", lambda: tuning._replace(parameters=parameters)
    )
    loop = ClosedLoopFixture.from_preset()
    start = loop.get_weights()
    assert 1.0 < np.linalg.norm(loop.warm_up(2).get_weights() - start) < 15.0
    assert loop.run(3.0, 0.3).compute_max_error(0.3, -100) < 0.02


def test_degraded_mode_stabilizes_the_loop_and_ends_when_the_model_fits_again():
    loop = ClosedLoopFixture.from_preset().warm_up()
    loop.pid.learning = False
    assert loop.change(delay=0.1).run(6.0, 0.4).compute_max_error(0.4, -100) < 0.03
    assert loop.change(delay=0.005).warm_up(2).pid.mode == "running"
    assert "degraded" in loop.modes and loop.fault is None

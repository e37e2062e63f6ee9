"""The simulated motor against closed forms and a general ODE solver."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from bp_core.errors import InputError
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.presets import PRESETS, preset

PLAIN = MotorParameters()  # 30 rad/s, 0.1 s, 2.4 N m at stall
TORQUE = replace(PLAIN, drive="torque", resistance=0.1, max_current=1.0)  # 50 rad/s2
ELASTIC = replace(TORQUE, load_inertia=0.008, stiffness=16.0, coupling_damping=0.0)


def measure_speeds(motor, command, dt, count):
    return np.array([motor.step(command, dt) for _ in range(count)])


def measure_steady_speed(parameters, command):
    return measure_speeds(Motor(parameters), command, 0.05, 200)[-1]


@pytest.mark.parametrize("delay", [0.0, 0.0137, 0.35])
def test_a_step_is_a_delayed_exponential_at_any_timing(delay):
    motor = Motor(replace(PLAIN, delay=delay))
    for dt in np.random.default_rng(0).uniform(1e-4, 0.05, 40):
        speed = motor.step(0.5, dt)
        elapsed = max(motor.time - delay, 0.0)
        rise = -math.expm1(-elapsed / 0.1)
        assert speed == pytest.approx(15.0 * rise, abs=1e-4)
        assert motor.position == pytest.approx(15.0 * (elapsed - 0.1 * rise), abs=1e-5)


@pytest.mark.parametrize(
    ("changes", "tolerance"),
    [
        ({"inductance": 2e-4}, 1e-4),
        ({"inductance": 0.05}, 1e-4),  # critically damped
        ({"inductance": 0.4, "viscous_friction": 0.01, "load_torque": 0.3}, 1e-4),
        ({"inductance": 0.01, "driver_lag": 0.02, "fan_drag": 1e-3}, 0.1),
    ],
)
def test_it_agrees_with_an_ode_solver(changes, tolerance):
    p = replace(PLAIN, **changes)

    def slopes(time, state):
        current, speed = state
        voltage = 12.0 * (-math.expm1(-time / p.driver_lag) if p.driver_lag else 1.0)
        resisting = p.viscous_friction * speed + p.fan_drag * speed * abs(speed) + p.load_torque
        return (
            (voltage - 2.0 * current - 0.4 * speed) / p.inductance,
            (0.4 * current - resisting) / 0.008,
        )

    times = 0.01 * np.arange(1, 51)
    exact = solve_ivp(slopes, (0, 0.5), (0, 0), "LSODA", times, rtol=1e-9, atol=1e-9).y[1]
    assert measure_speeds(Motor(p), 1.0, 0.01, 50) == pytest.approx(exact, abs=tolerance)


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_reaches_its_top_speed(name):
    motor = Motor(preset(name))
    measure_speeds(motor, -5.0, 0.02, 200)
    assert motor.speed == pytest.approx(-motor.parameters.top_speed, rel=1e-6)


def test_presets_match_their_datasheets():
    rpm = 60.0 / math.tau
    assert PRESETS["pololu_37d"].top_speed * rpm == pytest.approx(76.0, rel=0.02)
    assert PRESETS["cim"].top_speed * 10.71 * rpm == pytest.approx(5310.0, rel=0.02)


def test_deadband_and_bend_shape_the_steady_speed():
    p = replace(PLAIN, deadband=0.2, max_command=255)
    assert measure_steady_speed(p, 50) == 0.0
    assert measure_steady_speed(p, -153) == pytest.approx(-15.0)
    assert measure_steady_speed(replace(p, bend=2.0), 153) == pytest.approx(22.5)


def test_static_friction_holds_until_breakaway():
    p = replace(PLAIN, coulomb_friction=0.24, static_friction=0.48)
    assert measure_steady_speed(p, 0.19) == 0.0
    assert measure_steady_speed(p, 0.21) == pytest.approx(30.0 * 0.11)


def test_friction_stops_the_shaft_where_it_should():
    motor = Motor(replace(TORQUE, coulomb_friction=0.2))
    measure_speeds(motor, 1.0, 0.013, 30)
    speed, start = motor.speed, motor.position
    assert speed == pytest.approx(25.0 * 0.39)
    measure_speeds(motor, 0.0, 0.017, 60)
    assert motor.speed == 0.0
    assert motor.position - start == pytest.approx(speed**2 / 50.0)


def test_a_spring_rings_at_its_resonance():
    motor, slips = Motor(ELASTIC), []
    for _ in range(100):
        motor.step(0.5, 0.002)
        slips.append(motor.shaft_speed - motor.speed)
    resonance, times = math.sqrt(16.0 / 0.004), 0.002 * np.arange(1, 101)
    assert slips == pytest.approx(25.0 / resonance * np.sin(resonance * times), abs=0.01)


def test_the_load_is_not_driven_within_the_backlash():
    motor = Motor(replace(ELASTIC, backlash=0.5))  # 0.25 rad takes 0.1 s
    motor.step(1.0, 0.095)
    assert motor.speed == 0.0
    motor.step(1.0, 0.02)
    assert motor.speed > 0.0


def test_an_encoder_reads_whole_counts_and_loses_none():
    motor = Motor(replace(PLAIN, counts_per_revolution=48))
    counts = measure_speeds(motor, 0.7, 0.01, 300) * 0.01 * 48 / math.tau
    assert counts == pytest.approx(counts.round())
    assert counts.sum() == pytest.approx(motor.counts)


@pytest.mark.parametrize("changes", [{"speed_window": 0.04}, {"speed_filter": 0.02}])
def test_a_filter_delays_a_ramp_by_its_lag(changes):
    motor = Motor(replace(TORQUE, **changes))
    measured = measure_speeds(motor, 1.0, 0.001, 300)[-1]
    assert (motor.speed - measured) / 50.0 == pytest.approx(motor.parameters.lag, abs=6e-4)


def test_noise_has_its_size_and_follows_the_seed():
    p = replace(PLAIN, speed_noise=0.5)
    first, again, other = (measure_speeds(Motor(p, seed), 0.0, 0.01, 2000) for seed in (1, 1, 2))
    assert first.std() == pytest.approx(0.5, rel=0.05)
    assert (first == again).all() and (first != other).all()


def test_the_driver_times_out_without_commands():
    motor = Motor(replace(PLAIN, command_timeout=0.25))
    motor.step(1.0, 0.1)
    expected = 30.0 * -math.expm1(-2.5) * math.exp(-1.5)
    assert measure_speeds(motor, None, 0.1, 3)[-1] == pytest.approx(expected, rel=1e-5)


def test_load_supply_inertia_and_lock_change_while_running():
    motor = Motor(PLAIN)
    motor.change(load_torque=0.6, supply_voltage=6.0)
    assert motor.step(1.0, 5.0) == pytest.approx(7.5)
    motor.change(locked=True)
    assert motor.step(1.0, 0.1) == 0.0
    assert motor.current == pytest.approx(3.0)
    motor.change(locked=False, inertia_scale=3.0)
    assert motor.step(1.0, 0.3) == pytest.approx(7.5 * -math.expm1(-1.0), rel=1e-5)


def test_a_nan_command_drives_nothing():
    assert Motor(PLAIN).step(math.nan, 0.1) == 0.0


@pytest.mark.parametrize(
    "changes",
    [{"resistance": 0}, {"delay": math.nan}, {"drive": "steam"}, {"backlash": 0.1}, {"bend": "1"}],
)
def test_a_bad_parameter_is_named(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        MotorParameters(**changes)

"""Slow, repeated, batched and unsigned feedback, and drives that cannot reverse."""

import itertools

import numpy as np
import pytest

from bp_pid_controller.sim.presets import preset
from bp_pid_controller.sim.runner import Case, run
from bp_pid_controller.sim.scenarios import Event, Scenario
from support.closed_loop import (
    LAW_TUNERS,
    TORQUE_DRIVE,
    ClosedLoopFixture,
    create_pid,
    define_encoder,
)

SLOW_SENSORS = {
    "edge-timed": {"counts_per_revolution": 90, "edge_timeout": 0.3},
    "refreshed at 4 Hz": {"refresh_time": 0.25},
    "refreshed at 20 Hz": {"refresh_time": 0.05},
    "averaged": {"speed_window": 0.2},
}
RIPPLE_TOLERANCE = 0.02  # of top speed
each_law = pytest.mark.parametrize("tuner", LAW_TUNERS)


@each_law
@pytest.mark.parametrize("batch_length", [2, 8])
def test_batched_feedback_settles(tuner, batch_length):
    events = (Event(0.0, "setpoint", 0.4), Event(5.0, "setpoint", -0.2))
    case = Case(preset("robot_wheel"), Scenario(10.0, events), batch_length=batch_length)
    trace = run(case, create_pid(tuner, case.max_speed))
    errors = (trace.speed - trace.setpoint) / case.max_speed
    assert trace.fault is None
    assert np.abs([errors[350:490], errors[850:990]]).max() < RIPPLE_TOLERANCE


@each_law
@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_unsigned_feedback_tracks_in_both_directions(tuner, sign):
    """https://github.com/platisd/smartcar_shield/issues/5"""
    loop = ClosedLoopFixture.from_preset(settings={"tuner": tuner, "feedback_signed": False})
    for setpoint in sign * np.array([0.4, -0.3, -0.1, 0.5, 0.0]):
        assert loop.run(4.0, setpoint, abs).settled_speed == pytest.approx(setpoint, abs=0.02)
        assert np.abs(loop.speeds).max() < 0.6
    assert loop.fault is None


@each_law
def test_a_unidirectional_drive_coasts_without_a_negative_command_or_a_fault(tuner):
    """https://github.com/USU-Robosub/Poseidon/issues/15"""
    fan = {"fan_drag": 0.8, "coulomb_friction": 0.03, **TORQUE_DRIVE, **define_encoder(0.01)}
    loop = ClosedLoopFixture(create_pid(tuner, bidirectional=False), time_constant=0.8, **fan)
    for setpoint in (0.7, 0.2, -0.4, 0.5, 0.0):
        assert loop.run(15.0, setpoint).commands.min() >= 0.0
        assert loop.settled_speed == pytest.approx(max(setpoint, 0.0), abs=0.02)
    assert loop.fault is None


class GentlePi:
    """The baseline for slow feedback: kp 0.2 and ki 1.5/s, in normalised units."""

    mode = fault = warning = None

    def __init__(self, max_speed):
        self._max_speed, self._integral = max_speed, 0.0

    def step(self, setpoint, speed, dt):
        error = (setpoint - speed) / self._max_speed
        self._integral += 1.5 * error * dt
        return 0.2 * error + self._integral


def measure_ripples(loop):
    """Return the peak-to-peak true speed over the last 2 s at each of several setpoints."""
    return np.array([np.ptp(loop.run(6.0, s).speeds[-200:]) for s in (0.4, 0.1, -0.3, 0.04, 0.0)])


@pytest.mark.parametrize("tuner", ["bp", "model", "textbook", "neuron"])
@pytest.mark.parametrize("sensor", SLOW_SENSORS.values(), ids=SLOW_SENSORS)
def test_slow_feedback_has_no_more_ripple_than_under_a_gentle_pi(tuner, sensor):
    loop = ClosedLoopFixture.from_preset(settings={"tuner": tuner}, **sensor)
    baseline = ClosedLoopFixture.from_preset(**sensor)
    baseline.pid = GentlePi(baseline.top_speed)
    assert (measure_ripples(loop) - measure_ripples(baseline)).max() <= RIPPLE_TOLERANCE
    assert loop.fault is None
    assert not loop.speeds[-100:].any()


@each_law
@pytest.mark.parametrize("repeat_count", [2, 5])
def test_speeds_from_repeated_positions_are_controlled(tuner, repeat_count):
    """https://github.com/sbgisen/vesc/issues/69"""
    indices, travel = itertools.count(1), []

    def differentiate_position(speed):
        travel.append(speed)
        return 0.0 if next(indices) % repeat_count else sum(travel[-repeat_count:])

    loop = ClosedLoopFixture.from_preset(settings={"tuner": tuner}).run(
        6.0, 0.4, differentiate_position
    )
    assert loop.fault is None
    assert loop.speeds.max() < 1.3 * 0.4
    assert loop.settled_speed == pytest.approx(0.4, abs=0.04)

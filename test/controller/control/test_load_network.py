"""The load network through BpPid, and its period search."""

import json
import math

import numpy as np
import pytest

from bp_pid_controller.control.learning.period_search import PeriodSearch
from bp_pid_controller.sim.presets import preset
from support.closed_loop import ClosedLoopFixture

STALL_TORQUE = preset("robot_wheel").stall_torque
REPEATING_LOAD = {"periodic_load_torque": 0.12 * STALL_TORQUE}


def create_loop(tuner="bp", **changes):
    return ClosedLoopFixture.from_preset(settings={"tuner": tuner}, **changes)


def measure_cost(loop, duration, setpoint):
    loop.run(duration, setpoint)
    assert loop.fault is None
    return np.abs(loop.speeds - setpoint).mean() + 0.05 * np.abs(np.diff(loop.commands)).mean()


def compare_with_frozen(setpoint, **changes):
    """Return the cost of bp over that of bp-frozen, from 20 to 30 s."""
    online, frozen = (
        measure_cost(create_loop(tuner, **changes).run(20.0, setpoint), 10.0, setpoint)
        for tuner in ("bp", "bp-frozen")
    )
    return online / frozen


@pytest.mark.parametrize(("setpoint", "order"), [(0.3, 1), (0.6, 1), (-0.5, 1), (0.3, 2)])
def test_a_repeating_load_is_learned_within_30_seconds(setpoint, order):
    assert compare_with_frozen(setpoint, periodic_load_order=order, **REPEATING_LOAD) <= 0.7


@pytest.mark.parametrize("setpoint", [0.1, 0.5])
@pytest.mark.parametrize("noise", [0.0, 0.15])
def test_nothing_is_added_without_a_repeating_load(setpoint, noise):
    assert compare_with_frozen(setpoint, speed_noise=noise) <= 1.02


@pytest.mark.parametrize("setpoint", [0.3, 0.7])
def test_an_eccentric_encoder_is_not_taken_for_a_load(setpoint):
    assert compare_with_frozen(setpoint, encoder_eccentricity=0.02) <= 1.02


def test_the_feedforward_ends_when_the_load_does():
    loop = create_loop(**REPEATING_LOAD).run(20.0, 0.5).change(periodic_load_torque=0.0)
    assert loop.run(8.0, 0.5).compute_max_error(0.5, -200) < 0.005


def test_a_snapshot_keeps_the_learned_load():
    snapshot = json.loads(json.dumps(create_loop(**REPEATING_LOAD).run(25.0, 0.5).pid.snapshot()))
    restored, blank = create_loop(**REPEATING_LOAD), create_loop(**REPEATING_LOAD)
    restored.pid.restore(snapshot)
    load = snapshot["learned"]["load_network"]
    assert restored.pid.snapshot()["learned"]["load_network"] == load
    assert load["frequency"] == pytest.approx(restored.top_speed / math.tau, rel=0.02)
    costs = [measure_cost(loop.run(2.5, 0.5), 2.0, 0.5) for loop in (restored, blank)]
    assert costs[0] < 0.8 * costs[1]


def test_a_sensor_failure_stays_inside_the_envelope_if_the_motor_was_identified_before_the_load():
    loop = create_loop().warm_up().run(2.0, 0.4).change(**REPEATING_LOAD)
    loop.run(20.0, 0.4).run(2.5, 0.4, lambda _: 0.0)
    assert loop.fault == "stall" and loop.compute_excess(0.4) <= 0.25


def search_period(compute_load):
    """Return the search after 10 s at a varying speed."""
    search, position = PeriodSearch(), 0.0
    for index in range(1000):
        position += 0.01 * (0.5 + 0.2 * math.sin(0.01 * index))
        search.add_sample(position, compute_load(position), 0.01)
    return search


@pytest.mark.parametrize("second_harmonic", [0.0, 0.15])
def test_the_period_search_finds_the_fundamental_at_a_varying_speed(second_harmonic):
    search = search_period(
        lambda x: (
            0.1 * math.sin(math.tau * 4.7 * x) + second_harmonic * math.cos(math.tau * 9.4 * x)
        )
    )
    assert search.frequency == pytest.approx(4.7, rel=0.02)
    assert search.amplitude == pytest.approx(max(0.1, second_harmonic), rel=0.15)


def test_the_period_search_rejects_a_load_step():
    assert search_period(lambda position: 0.2 if position > 3.0 else -0.2).amplitude == 0.0

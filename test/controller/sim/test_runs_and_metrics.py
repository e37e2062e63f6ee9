"""Scenarios, random motors, the runner and the metrics."""

import math
from dataclasses import replace

import numpy as np
import pytest

from bp_pid_controller import BpPid
from bp_pid_controller.sim.fixed_gains import recommend_motor_gains
from bp_pid_controller.sim.metrics import compute_ideal_speed, compute_unavoidable_error, measure
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.presets import PRESETS
from bp_pid_controller.sim.random_motors import KINDS, random_case
from bp_pid_controller.sim.runner import Case, Trace, run
from bp_pid_controller.sim.scenarios import SCENARIOS, Event, Scenario

PLAIN = MotorParameters()  # 30 rad/s, 0.1 s
STEP = Scenario(4.0, (Event(1.0, "setpoint", 0.5), Event(3.0, "load", 0.1)))


class FullCommand:
    gains, fault = (0.0, 0.0, 0.0), None

    def __init__(self):
        self.periods = []

    def step(self, setpoint, speed, dt):
        self.periods.append(dt)
        return float(np.sign(setpoint))


def create_recommended_pid(case):
    gains = recommend_motor_gains(case.motor, 1.0 / case.rate)
    return BpPid(case.max_speed, case.motor.max_command, "fixed", **gains._asdict())


def test_setpoints_step_and_ramp():
    scenario = Scenario(5.0, (Event(1.0, "setpoint", 0.4), Event(2.0, "setpoint", -0.4, ramp=2.0)))
    times = np.array([0.5, 1.0, 2.0, 2.5, 4.5])
    assert scenario.compute_setpoints(times) == pytest.approx([0.0, 0.4, 0.4, 0.2, -0.4])


def test_the_time_of_a_dropped_sample_goes_to_the_next():
    case, controller = Case(PLAIN, STEP, jitter=0.4, drop_rate=0.2), FullCommand()
    run(case, controller)
    assert len(controller.periods) == pytest.approx(320, abs=25)
    assert np.cumsum(controller.periods) == pytest.approx(case.times[case.delivered])


@pytest.mark.parametrize("delay", [0.0, 0.013, 0.05])
def test_the_ideal_is_full_command_until_the_setpoint(delay):
    case = Case(replace(PLAIN, delay=delay), STEP)
    saturated_speed = run(case, FullCommand()).speed
    assert compute_ideal_speed(case) == pytest.approx(np.minimum(saturated_speed, 15.0), abs=1e-3)


def test_the_unavoidable_error_has_its_closed_form():
    case = Case(replace(PLAIN, delay=0.02), STEP, rate=2000.0)
    area = 0.5 * 0.02 + 0.1 * 0.5 * (1.0 - math.log(2.0))
    assert compute_unavoidable_error(case) == pytest.approx(area / 4.0, rel=0.01)


def test_metrics_of_a_known_trace():
    case = Case(PLAIN, STEP)
    speed = compute_ideal_speed(case)
    speed[119:149] += 3.0  # 1.2 s to 1.5 s
    speed[299:319] -= 1.5  # 3.0 s to 3.2 s
    command = 0.1 * (np.arange(1, 401) % 2)
    metrics = measure(case, Trace(case.times, case.setpoints, speed, speed, command, np.empty(0)))
    assert metrics == pytest.approx((4.0 / 400 + 0.05 * 0.1, 0.2, 0.2, 0.5, 0.2))


@pytest.mark.parametrize("kind", KINDS)
def test_random_motors_repeat_and_no_pid_beats_the_ideal(kind):
    case = random_case(kind, 0, duration=8.0)
    assert case == random_case(kind, 0, duration=8.0) != random_case(kind, 1, duration=8.0)
    assert 20 <= case.rate <= 1000 and 0.6 <= case.max_speed_factor <= 1.4
    assert 0.0 < measure(case, run(case, create_recommended_pid(case))).avoidable_error < 1.0


@pytest.mark.parametrize("name", PRESETS)
def test_recommended_gains_settle_without_overshoot(name):
    case = Case(PRESETS[name], SCENARIOS["steps"])
    trace = run(case, create_recommended_pid(case))
    metrics = measure(case, trace)
    assert trace.fault is None
    assert metrics.worst_overshoot < 0.05 and metrics.settling_time < 0.4

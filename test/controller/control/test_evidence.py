"""The components that decide what is evidence of working feedback, one at a time."""

import math

import numpy as np
import pytest

from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.parameters import EnvelopeParameters
from bp_pid_controller.control.report import Reporter
from bp_pid_controller.control.safety import test_effect
from bp_pid_controller.control.safety.correlation import CorrelationTest
from bp_pid_controller.control.safety.evidence import EvidenceMonitor
from bp_pid_controller.control.safety.limits import Limits
from bp_pid_controller.control.safety.movement import MovementDetector
from bp_pid_controller.control.safety.prediction import Prediction
from bp_pid_controller.control.safety.response import ResponseFilter
from support.estimates import DT, create_estimate

PARAMETERS = EnvelopeParameters()
SQUARE_WAVE = [0.0] * 15 + ([0.4] * 20 + [0.0] * 35) * 2


def simulate_speeds(commands, acceleration, damping, load, delay):
    """Return the speed before each command. `delay` is in samples."""
    speeds = [0.0]
    for command in ([0.0] * delay + commands)[: len(commands) - 1]:
        speeds.append(speeds[-1] + DT * acceleration * (command - load - damping * speeds[-1]))
    return np.array(speeds)


def collect_signs(commands, measurements):
    estimate, history = create_estimate(), History()
    response = ResponseFilter(PARAMETERS, estimate)
    test, signs = CorrelationTest(PARAMETERS, history, estimate, response), set()
    for command, measurement in zip(commands, measurements, strict=True):
        response.update(measurement, DT, 0.0, True)
        signs.add(test.update(PARAMETERS.max_delay, True))
        history.push(measurement, command, 0.0)
    return signs - {0.0}


@pytest.mark.parametrize("polarity", [1.0, -1.0])
@pytest.mark.parametrize("load", [0.0, 0.7, -0.5])
@pytest.mark.parametrize("delay", [0, 4, 12])
@pytest.mark.parametrize(("acceleration", "damping"), [(20.0, 1.0), (2.0, 1.0), (3.0, 0.0)])
def test_the_correlation_has_the_sensors_sign_under_any_load(
    acceleration, damping, delay, load, polarity
):
    speeds = simulate_speeds(SQUARE_WAVE, acceleration, damping, load, delay)
    noise = np.random.default_rng(0).normal(0.0, 0.002, len(speeds))
    assert collect_signs(SQUARE_WAVE, polarity * speeds + noise) == {polarity}


@pytest.mark.parametrize(("noise", "slope"), [(0.0, 0.0), (0.002, 0.0), (0.03, 0.0), (0.002, 0.2)])
def test_a_dead_signal_has_no_correlation(noise, slope):
    times = DT * np.arange(len(SQUARE_WAVE))
    for seed in range(10):
        signal = 0.3 + slope * times + np.random.default_rng(seed).normal(0.0, noise, len(times))
        assert not collect_signs(SQUARE_WAVE, signal)


def count_movements(measurements, lag):
    response = ResponseFilter(PARAMETERS, create_estimate(lag=lag))
    detector, count = MovementDetector(PARAMETERS, response), 0
    for measurement in [0.0] * 50 + list(measurements):
        detector.begin_sample(False, DT)
        response.update(measurement, DT, 0.0, True)
        detector.update(0.0, 0.0, False, DT)
        count += detector.has_moved
    return count


@pytest.mark.parametrize("lag", [0.1, 2.0, 8.0])
def test_a_filtered_step_is_one_movement_and_a_ramp_is_many(lag):
    samples = np.arange(1, 200)
    assert count_movements(0.6 * (1.0 - (lag / (1.0 + lag)) ** samples), lag) == 1
    assert count_movements(0.5 * DT * samples, lag) > 4


@pytest.mark.parametrize("direction", [1.0, -1.0])
@pytest.mark.parametrize("damping", [0.0, 1.0])
def test_the_prediction_is_never_behind_a_motor_within_its_uncertainty(direction, damping):
    estimate, history = create_estimate(damping=damping, damping_std=0.1), History()
    prediction, commands = Prediction(PARAMETERS, estimate, history, direction), [0.3] * 60
    prediction.anchor(0.0, 0.0, 0.0, 10.0)
    for speed in simulate_speeds(commands, 9.5, max(damping - 0.08, 0.0), 0.0, 0)[1:]:
        history.push(math.nan, direction * 0.3, 0.0)
        prediction.advance(False)
        assert speed - 1e-9 <= prediction.model.speed < 1.2 * speed


def create_confirmed_monitor(speed):
    estimate, history = create_estimate(speed=speed, filtered_speed=speed), History()
    estimate.measurement = speed
    history.reset(speed)
    monitor = EvidenceMonitor(PARAMETERS, estimate, history, Limits(Reporter(), True, True))
    monitor.is_confirmed = True
    monitor.restart(speed)
    return monitor, history


def has_forward_response(speed, measurements, command):
    monitor, history = create_confirmed_monitor(speed)
    responses = []
    for index, measurement in enumerate([speed] * 20 + list(measurements)):
        monitor.observe(measurement, False, 0.0, DT)
        responses.append(monitor.forward.has_responded)
        history.push(measurement, speed if index < 20 else command, 0.0)
        monitor.advance()
    return any(responses)


def test_a_rise_on_command_is_evidence():
    assert has_forward_response(0.2, 0.2 + 0.01 * np.arange(20), 0.35)


@pytest.mark.parametrize("value", [0.2, 0.0, -0.2])
def test_a_constant_value_or_one_step_is_no_evidence(value):
    assert not has_forward_response(0.2, [value] * 100, 0.35)


def test_a_fall_that_mirrors_the_command_is_no_evidence():
    speeds = simulate_speeds([0.15] * 60, 8.0, 1.0, 0.0, 1)
    assert not has_forward_response(0.0, -speeds, 0.15)


def test_a_fall_that_no_command_explains_is_evidence_of_a_load():
    speeds = simulate_speeds([0.15] * 60, 8.0, 1.0, 0.9, 1)
    assert has_forward_response(0.0, speeds, 0.15)


@pytest.mark.parametrize("damping", [0.0, 1.0])
def test_the_drive_of_a_test_effect_approaches_its_aim_without_overshoot(damping):
    effect, changes = test_effect.TestEffect(create_estimate(damping=damping)), []
    effect.restart(0.2, damping)
    for _ in range(200):
        effect.advance(effect.compute_drive(0.1, 0.3))
        changes.append(effect.change)
    assert max(changes) <= 0.1 and changes[-1] == pytest.approx(0.1, abs=1e-3)

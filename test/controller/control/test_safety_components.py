"""The components of the safety layer, one at a time."""

import math

import numpy as np
import pytest

from bp_pid_controller.control.controller import Controller
from bp_pid_controller.control.laws.standstill import StandstillRamp
from bp_pid_controller.control.messages import MESSAGES, format_report
from bp_pid_controller.control.parameters import (
    DetectorParameters,
    EnvelopeParameters,
    Parameters,
    StandstillParameters,
    SupervisorParameters,
)
from bp_pid_controller.control.report import Reporter
from bp_pid_controller.control.safety.open_loop import OpenLoopModel
from bp_pid_controller.control.safety.oscillation import OscillationDetector
from bp_pid_controller.control.status import Fault, Warn
from support.estimates import DT, create_estimate

TIMES = DT * np.arange(300)


def create_open_loop_model(damping):
    model = OpenLoopModel()
    model.acceleration, model.deadband, model.friction = 8.0, 0.1, 0.03
    model.damping_above = model.damping_below = damping
    model.anchor(0.1, 0.1 * damping, DT)
    return model


@pytest.mark.parametrize("damping", [0.0, 1.0])
@pytest.mark.parametrize("sample_count", [1.0, 6.0])
def test_the_largest_command_takes_the_open_loop_model_to_its_bound(damping, sample_count):
    model = create_open_loop_model(damping)
    for _ in range(100):
        command = model.compute_max_command(0.4, sample_count, 0.0)
        model.speed = model.predict_speed(model.speed, command, 0.0)
        assert model.speed <= 0.4 + 1e-9
    assert model.speed == pytest.approx(0.4, abs=1e-3)


def test_the_largest_command_never_brakes():
    model = create_open_loop_model(1.0)
    model.speed = 0.9
    assert model.compute_max_command(0.2, 6.0, 0.0) >= 0.0


def observe_speeds(speeds):
    ramp = StandstillRamp(StandstillParameters(), create_estimate())
    states = []
    for speed in speeds:
        ramp.observe(speed, DT)
        states.append(ramp.is_still)
    return ramp, states


def test_a_still_shaft_has_its_command_ramped_to_zero():
    ramp, states = observe_speeds(np.random.default_rng(0).normal(0.0, 0.002, 100))
    assert not states[10] and states[-1]
    ramp.start(0.3)
    commands = [ramp.compute_command(DT) for _ in range(200)]
    assert commands[0] > 0.28 and commands[-1] == 0.0 and max(np.diff(commands)) <= 0.0


def test_a_creep_below_the_noise_is_no_standstill():
    assert not any(observe_speeds([0.001] * 300)[1])


def test_a_shaft_that_moves_during_the_ramp_gets_its_load_back():
    ramp, _ = observe_speeds([0.0] * 100)
    ramp.start(0.3)
    ramp.compute_command(0.2)
    ramp.observe(-0.1, DT)
    assert ramp.has_moved and ramp.stop() == pytest.approx(0.3)


def detect_oscillation(errors, setpoints):
    """Return the amplitude and half period at the first detection, or None."""
    detector = OscillationDetector(SupervisorParameters(), create_estimate())
    for error, setpoint in zip(errors, setpoints, strict=True):
        detector.update(error, setpoint, DT)
        if detector.is_detected:
            return detector.amplitude, detector.half_cycle_time
    return None


def test_a_sustained_oscillation_is_measured():
    result = detect_oscillation(0.1 * np.sin(math.tau * 2.5 * TIMES), 0.0 * TIMES)
    assert result == pytest.approx((0.1, 0.2), rel=0.1)


def test_noise_decay_and_an_oscillating_setpoint_are_no_oscillation():
    sine = np.sin(math.tau * 2.5 * TIMES)
    assert not detect_oscillation(np.random.default_rng(0).normal(0.0, 0.002, 300), 0.0 * TIMES)
    assert not detect_oscillation(0.3 * np.exp(-3.0 * TIMES) * sine, 0.0 * TIMES)
    assert not detect_oscillation(0.1 * sine, 0.3 * sine)


def test_a_warning_keeps_its_first_values_and_expires():
    reporter = Reporter()
    for setpoint in (0.8, 0.9):
        reporter.warn(Warn.SETPOINT_CLIPPED, setpoint, 0.5)
    assert format_report(reporter.warning, 10.0, 1.0) == "clipped: setpoint=8 is limited to 5"
    reporter.warning.advance(10.0)
    assert format_report(reporter.warning, 10.0, 1.0) is None


def test_every_fault_gives_the_measured_values_in_the_users_units():
    assert set(MESSAGES) == {*Fault, *Warn}
    reporter = Reporter()
    reporter.setpoint, reporter.speed, reporter.command = 0.5, -0.25, 0.1
    for fault in Fault:
        reporter.raise_fault(fault, 1.0, 2.0)
        assert "setpoint=10, speed=-5, command=25.5" in format_report(reporter.fault, 20.0, 255.0)


def create_interpreted_controller():
    return Controller(Parameters(), "model", 1.0, 1.0, True, True)


@pytest.mark.parametrize(("value", "fault"), [(math.nan, Fault.INVALID), (9.0, Fault.OUT_OF_RANGE)])
def test_a_detector_trips_after_its_debounce_time_and_only_reports(value, fault):
    controller = create_interpreted_controller()
    controller.step(0.0, 0.0, DT)
    detectors, count = controller.supervisor.detectors, round(DetectorParameters.invalid_time / DT)
    values = [value] * (count - 2) + [0.0] + [value] * (count - 2)
    assert not any(detectors.update(each, DT) for each in values)
    assert [detectors.update(value, DT) for _ in range(3)][-1]
    assert detectors.tripped.fault is fault and controller.reporter.fault.code is None


def test_the_envelope_bounds_the_command_until_the_motor_has_responded():
    controller = create_interpreted_controller()
    commands = [controller.step(0.1, 0.0, DT) for _ in range(150)]
    assert not controller.evidence.is_confirmed
    assert 0.0 < np.mean(commands) < 0.1 + EnvelopeParameters.unknown_margin

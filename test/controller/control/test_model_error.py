"""The components that keep a wrong model or an irregular signal from doing harm."""

import math

import numpy as np
import pytest

from bp_pid_controller.control.estimation.inertia_drop import InertiaDropTest
from bp_pid_controller.control.estimation.noise import NoiseEstimate
from bp_pid_controller.control.laws.setpoint_classifier import SetpointClassifier
from bp_pid_controller.control.parameters import (
    EstimatorParameters,
    NoiseParameters,
    ReferenceParameters,
)
from support.closed_loop import TORQUE_DRIVE, ClosedLoopFixture, create_pid, define_encoder
from support.estimates import DT, create_estimate


def test_the_first_count_of_an_encoder_bounds_the_noise_until_a_smaller_step():
    noise = NoiseEstimate(NoiseParameters())
    noise.update_peak(0.12, DT)
    assert noise.std >= 0.12 / math.sqrt(12.0)
    noise.update_peak(0.121, DT)
    assert noise.std == noise.fitted_std


@pytest.mark.parametrize(
    ("expected", "measured", "ratio"),
    [
        (0.01, 0.1, 10.0),
        (-0.01, -0.1, 10.0),
        (0.01, -0.1, 1.0),
        (0.002, 0.02, 1.0),
        (0.0, 0.3, 1.0),
    ],
    ids=["lighter", "lighter in reverse", "opposed", "load step", "undriven"],
)
def test_only_an_overreaction_to_the_command_is_an_inertia_drop(expected, measured, ratio):
    test = InertiaDropTest(EstimatorParameters(), create_estimate(measurement_change=expected))
    for _ in range(3):
        test.update(measured)
    assert test.compute_ratio() == pytest.approx(ratio)


def test_the_trend_of_a_jittery_setpoint_is_followed_without_lag():
    trend = 0.1 + 0.001 * np.arange(600)
    setpoints = np.repeat(trend[2::5] + np.random.default_rng(0).normal(0.0, 0.005, 120), 5)
    classifier = SetpointClassifier(ReferenceParameters())
    targets = np.array([classifier.update(setpoint, 0.0, DT) for setpoint in setpoints])
    errors = (targets - trend)[200:]
    assert abs(errors.mean()) < 0.002
    assert np.abs(np.diff(errors)).mean() < 0.5 * np.abs(np.diff(setpoints - trend)).mean()
    assert classifier.update(0.0, 0.0, DT) == 0.0


def test_zeros_before_the_first_response_are_identified_as_a_delay():
    loop = ClosedLoopFixture.from_preset(delay=0.08).run(0.5, 0.4)
    assert loop.pid.motor.delay == pytest.approx(0.08, abs=0.015)


def test_a_heavy_motor_behind_coarse_counts_is_not_identified_as_a_light_one():
    ratios = []
    for time_constant in (0.4, 0.6, 0.8, 1.0):
        sensor = define_encoder(0.12, rate=50)
        loop = ClosedLoopFixture(create_pid(), 50, time_constant, **TORQUE_DRIVE, **sensor)
        ratios.append(loop.run(3.0, 0.15).pid.motor.acceleration * time_constant)
    assert 0.5 < np.median(ratios) < 2.0

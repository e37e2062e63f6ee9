"""Regression limits on the tracking error. docs/benchmarks.md has the full comparison."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from bp_pid_controller import BpPid
from bp_pid_controller.sim.fixed_gains import recommend_motor_gains
from bp_pid_controller.sim.metrics import measure
from bp_pid_controller.sim.random_motors import random_case
from bp_pid_controller.sim.runner import run

KINDS = ("plain", "torque", "deadband", "bent", "fan", "low_pass", "delay", "propeller", "hobby")
CASES = [random_case(kind, 2_000_000, duration=40.0) for kind in KINDS]


def measure_error(case, tuner):
    gains = recommend_motor_gains(case.motor, 1.0 / case.rate)._asdict() if tuner == "fixed" else {}
    trace = run(case, BpPid(case.max_speed, case.motor.max_command, tuner, **gains))
    assert trace.fault is None
    return measure(case, trace, after=10.0).avoidable_error


@cache
def measure_errors(tuner):
    return np.array([measure_error(case, tuner) for case in CASES])


@pytest.mark.parametrize(
    ("tuner", "baseline", "max_ratio"),
    [
        ("bp", "fixed", 0.15),
        ("bp", "model", 0.85),
    ],
)
def test_the_avoidable_error_is_below_the_baseline(tuner, baseline, max_ratio):
    assert np.median(measure_errors(tuner) / measure_errors(baseline)) <= max_ratio


def test_every_motor_tracks_better_than_with_gains_from_its_true_model():
    assert (measure_errors("bp") / measure_errors("fixed")).max() <= 0.8


@pytest.mark.parametrize("seed", [3_000_029, 3_000_049])
def test_a_change_of_inertia_does_not_lose_the_resonance(seed):
    case = random_case("elastic", seed, duration=50.0)
    assert measure_error(case, "bp") <= 1.5 * measure_error(case, "fixed")


def test_filtered_noise_is_not_mistaken_for_a_load():
    ratios = []
    for seed in range(2_000_000, 2_000_016):
        case = random_case("plain", seed, duration=25.0)
        white = replace(case.motor, speed_noise=0.015 * case.motor.top_speed, delay=0.005)
        motors = replace(white, speed_filter=0.02), white
        filtered, unfiltered = (
            measure_error(replace(case, motor=m, rate=200.0), "bp") for m in motors
        )
        ratios.append(filtered / unfiltered)
    assert np.exp(np.log(ratios).mean()) <= 1.35

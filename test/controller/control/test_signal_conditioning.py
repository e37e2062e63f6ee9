"""The filters, the sample clock and the outlier gate."""

import math

import numpy as np
import pytest

from bp_pid_controller.control.filters import (
    HISTORY_LENGTH,
    Debouncer,
    DelayLine,
    clip,
    filter_low_pass,
    limit_rate,
)
from bp_pid_controller.control.measurement import SampleClock
from bp_pid_controller.control.outlier_gate import OutlierGate
from bp_pid_controller.control.parameters import MeasurementParameters
from support.estimates import DT, create_estimate


def test_clip_maps_nan_to_the_lower_bound():
    assert [clip(x, -1.0, 2.0) for x in (-5.0, 0.5, math.inf, math.nan)] == [-1.0, 0.5, 2.0, -1.0]


@pytest.mark.parametrize("dt", [0.0001, 0.01])
def test_the_low_pass_has_its_time_constant_at_any_rate(dt):
    output = 0.0
    for _ in range(round(0.5 / dt)):
        output = filter_low_pass(output, 1.0, dt, 0.5)
    assert output == pytest.approx(1.0 - 1.0 / math.e, rel=0.01)


def test_the_rate_limiter_bounds_the_change_in_both_directions():
    assert [limit_rate(1.0, value, 0.25) for value in (5.0, 1.125, -5.0)] == [1.25, 1.125, 0.75]


def test_the_debouncer_restarts_after_an_interruption():
    debouncer = Debouncer(0.75)
    outputs = [debouncer.update(bool(condition), 0.25) for condition in (1, 1, 0, 1, 1, 1, 1, 0)]
    assert outputs == [False] * 5 + [True, True, False]


def test_the_delay_line_wraps_and_interpolates():
    line = DelayLine()
    for value in range(1001):
        line.push(float(value))
    assert (line.get(0), line.get(HISTORY_LENGTH - 1)) == (1000.0, 1001.0 - HISTORY_LENGTH)
    line.add_offset(-1000.0)
    assert line.interpolate(2.25) == -2.25


def run_clock(intervals):
    """Return the clock, and the sample count of each call."""
    clock = SampleClock(MeasurementParameters())
    return clock, [clock.update(0.5, dt) for dt in intervals]


@pytest.mark.parametrize("period", [0.001, 0.01, 0.1])
def test_jitter_does_not_bias_the_period(period):
    clock, counts = run_clock(period * np.random.default_rng(0).uniform(0.75, 1.25, 1000))
    assert clock.period == pytest.approx(period, rel=0.05)
    assert set(counts[10:]) == {1}


def test_dropped_samples_are_counted():
    clock, counts = run_clock([DT] * 100 + [3 * DT, DT, 2 * DT])
    assert counts[-3:] == [3, 1, 2]
    assert clock.period == pytest.approx(DT, rel=0.05)


@pytest.mark.parametrize("period", [0.002, 0.05])
def test_a_change_of_rate_is_followed(period):
    clock, counts = run_clock([DT] * 100 + [period] * 30)
    assert clock.period == pytest.approx(period) and counts[-1] == 1


def test_a_batch_is_one_sample_with_its_mean_speed():
    clock, counts = run_clock([0.0397, 1e-4, 1e-4, 1e-4] * 20 + [0.0397])
    assert counts[-4:] == [0, 0, 0, 1]
    assert clock.period == pytest.approx(0.04, rel=0.02)
    for speed, dt in [(0.1, 1e-4), (math.nan, 1e-4), (0.2, 1e-4), (0.6, 0.0397)]:
        clock.update(speed, dt)
    assert clock.speed == pytest.approx(0.3)


def test_a_gap_and_a_stopped_clock_are_flagged():
    clock, _ = run_clock([DT] * 20 + [10.0])
    assert clock.is_gap and clock.period == pytest.approx(DT)
    clock, counts = run_clock([DT] * 20 + [0.0, -1.0, math.nan] * 20)
    assert clock.is_stopped() and not any(counts[20:])


def screen_values(values, is_model_confirmed=True):
    """Return the gate and its outputs, where the model predicts 0.5."""
    gate = OutlierGate(MeasurementParameters(), create_estimate(measurement=0.5))
    outputs = [gate.screen(value, DT, is_model_confirmed) for value in [0.501, 0.499, *values]]
    return gate, outputs[2:]


@pytest.mark.parametrize("outlier", [math.nan, math.inf, 1e9, -0.5, 1.5, 0.0])
def test_an_outlier_is_rejected_and_the_next_value_passes(outlier):
    gate, outputs = screen_values([outlier, 0.502])
    assert math.isnan(outputs[0]) and outputs[1] == 0.502 and not gate.is_outlier


def test_a_plausible_step_passes():
    assert screen_values([0.42, 0.36])[1] == [0.42, 0.36]


def test_an_unconfirmed_model_rejects_only_invalid_values():
    _, outputs = screen_values([1.5, 1e9], is_model_confirmed=False)
    assert outputs[0] == 1.5 and math.isnan(outputs[1])


def test_a_lasting_zero_is_accepted_because_a_jam_can_cause_it():
    assert screen_values([0.0] * 40)[1][-1] == 0.0


def test_the_repetitions_of_a_slow_sensor_are_rejected():
    gate, outputs = screen_values(np.repeat([0.5, 0.501, 0.502, 0.503], 5).tolist())
    assert gate.refresh_time == pytest.approx(4 * DT)
    assert outputs[-5] == 0.503 and np.isnan(outputs[-4:]).all()

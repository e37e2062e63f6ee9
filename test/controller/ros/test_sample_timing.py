"""Sample intervals and timeouts from stamps and clocks that misbehave."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bp_pid_controller.ros.timing import SampleClock, TimeoutClock

EPOCH = 1.8e9
PERIOD = 0.01


def measure_intervals(stamps, sent=None):
    clock = SampleClock(max_interval=0.5)
    sent = sent or [EPOCH + PERIOD * k for k in range(len(stamps))]
    return [clock.measure_interval(*pair) for pair in zip(stamps, sent, strict=True)]


@pytest.mark.parametrize("origin", [3.0, EPOCH, EPOCH - 3600])
def test_stamps_are_used_whatever_they_count_from(origin):
    stamps = [origin + step for step in (0, 0.01, 0.03, 0.04)]
    bunched = [EPOCH + 1e-4 * k for k in range(4)]
    assert measure_intervals(stamps, bunched) == pytest.approx(
        [math.inf, 0.01, 0.02, 0.01], abs=1e-6
    )


@pytest.mark.parametrize(
    "stamp",
    [
        lambda t: 0.0,
        lambda t: 7.0,
        lambda t: 1 + math.floor(t),
        lambda t: 1 + math.floor(t * 10) / 10,
        lambda t: 100 + t if t < 1 else t - 1,
        lambda t: 1 + t if t < 1 else 5000 + t,
        lambda t: 0.0 if t < 1 else EPOCH + t,
        lambda t: 100 - t,
    ],
    ids=["zero", "stuck", "seconds", "tenths", "reset", "leap", "late sync", "backwards"],
)
def test_no_time_is_lost_or_counted_twice(stamp):
    _first, *steps = measure_intervals([stamp(PERIOD * k) for k in range(301)])
    assert sum(steps) == pytest.approx(3.0, abs=0.03)
    assert max(steps) < 3.1 * PERIOD
    assert steps.count(0.0) <= 31


def test_a_duplicate_and_a_sample_a_microsecond_later_are_skipped():
    stamps = [1.0, 1.01, 1.01, 1.010001, 1.02]
    assert measure_intervals(stamps)[1:] == pytest.approx([0.01, 0.0, 0.0, 0.01])


def test_the_first_sample_after_a_timeout_has_no_interval():
    times = [1.0, 1.01, 9.0, 9.01]
    assert measure_intervals(times, times) == pytest.approx([math.inf, 0.01, math.inf, 0.01])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(*[st.sampled_from([0.0, 1.0, 1.01]) | st.floats(0, EPOCH)] * 2)))
def test_any_history_is_followed_by_true_intervals(history):
    clock = SampleClock(max_interval=0.5)
    for stamp, sent in history:
        dt = clock.measure_interval(stamp, sent)
        assert dt in (0.0, math.inf) or 1e-5 < dt <= 0.5
    steps = [clock.measure_interval(50 + 0.1 * k, 70 + 0.1 * k) for k in range(5)]
    assert steps[-2:] == pytest.approx([0.1, 0.1])


def test_timeouts_follow_simulated_time_but_not_its_jumps():
    clock = TimeoutClock(real=0.0)
    simulated = [100.0, 100.002, 0.0, 0.002, 5000.0]
    steps = [clock.measure_elapsed(0.02 * k, now) for k, now in enumerate(simulated, 1)]
    assert steps[1:] == pytest.approx([0.002, 0.0, 0.002, 0.1])


def test_a_simulated_clock_that_never_runs_still_times_out():
    clock = TimeoutClock(real=0.0)
    assert sum(clock.measure_elapsed(0.02 * k, 0.0) for k in range(1, 101)) == pytest.approx(
        1, abs=0.03
    )

"""Speed from counts that wrap, tear, return to zero and come late."""

import math

import numpy as np
import pytest

from bp_pid_controller.ros.encoder import Encoder
from bp_pid_controller.ros.timing import SampleClock

MAX_SPEED = 10_000.0  # counts/s
DT = 0.01


def estimate_speeds(counts, wrap=0, max_speed=MAX_SPEED, dt=DT):
    encoder = Encoder(max_speed, wrap)
    first, *rest = (encoder.estimate_speed(count, dt) for count in counts)
    assert first is None
    return rest


@pytest.mark.parametrize("bits", [8, 16, 32])
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("step", [70, -70])
def test_wrapping_gives_no_spike(bits, signed, step):
    span = 2**bits
    lowest = -span // 2 if signed else 0
    counts = [lowest + step * k % span for k in range(-10, 10)]
    assert estimate_speeds(counts, span) == pytest.approx([step / DT] * 19)
    if bits > 8:  # even if nobody has said where it wraps
        assert estimate_speeds(counts) == pytest.approx([step / DT] * 19)


@pytest.mark.parametrize("start", [500, -32000, 2**31 - 1000])
@pytest.mark.parametrize("step", [0, 40, -40])
def test_a_return_to_zero_gives_no_spike(start, step):
    counts = [start + step * k for k in range(5)] + [step * k for k in range(5)]
    assert estimate_speeds(counts, 2**32) == pytest.approx([step / DT] * 9)


def test_a_torn_reading_gives_no_spike():
    counts = [0, 40, 80, 120 + 2**24, 160, 200]
    assert estimate_speeds(counts, 2**32) == pytest.approx([4000] * 5)


def test_an_angle_within_one_turn_survives_lost_messages():
    encoder = Encoder(100.0, math.tau)
    times = [0.0, 0.01, 0.02, 0.1, 0.11]
    estimates = [
        encoder.estimate_speed(80 * t % math.tau, t - s)
        for s, t in zip([-1, *times], times, strict=False)
    ]
    assert estimates[1:] == pytest.approx([80] * 4)


def test_counts_slower_than_the_samples_add_up():
    counts = [math.floor(0.05 * k) for k in range(2001)]
    assert sum(estimate_speeds(counts, max_speed=200, dt=0.001)) * 0.001 == pytest.approx(
        100, abs=1
    )


def test_a_speed_that_stays_impossible_is_passed_on_to_the_controller():
    assert estimate_speeds([0, 10, 1000, 2000, 3000, 4000])[-2:] == pytest.approx([100_000] * 2)


TIMES = DT * np.arange(600)
DELAYS = np.where(np.random.default_rng(0).random(600) < 0.1, 0.4 * DT, 0.0)
DELIVERED = TIMES[np.random.default_rng(0).random(600) > 0.1]
LINKS = {  # when the count is read, and when it is sent
    "sent late": (TIMES, TIMES + DELAYS),
    "read late": (TIMES + DELAYS, TIMES + DELAYS),
    "every other late": (TIMES, TIMES + np.resize([0.0, 0.5 * DT], 600)),
    "small batches": (TIMES, np.ceil(TIMES / (0.8 * DT)) * 0.8 * DT),
    "large batches": (TIMES, np.ceil(TIMES / (1.6 * DT)) * 1.6 * DT),
    "a stall": (TIMES, np.where((TIMES > 3.0) & (TIMES < 3.06), 3.06, TIMES)),
    "losses": (DELIVERED, DELIVERED),
}


def estimate_unstamped_speeds(counts, send_times):
    """The speeds, and when each was sent."""
    clock, encoder, estimates = SampleClock(max_interval=0.5), Encoder(MAX_SPEED), []
    for count, sent in zip(counts, send_times, strict=True):
        if dt := clock.measure_interval(0.0, sent):
            estimates.append((encoder.estimate_speed(count, dt, clock.unstamped_count), sent))
    return np.array(estimates[1:]).T


@pytest.mark.parametrize("link", LINKS)
def test_the_timing_of_a_link_without_stamps_is_not_taken_for_speed(link):
    read_times, send_times = LINKS[link]
    estimates, sent = estimate_unstamped_speeds(np.floor(7030 * read_times), send_times)
    assert estimates[sent > 1.0] == pytest.approx(7030, rel=0.12)
    assert estimates[sent > 1.0].mean() == pytest.approx(7030, rel=0.005)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("after", [0, -4000, 2000, 8000])
def test_a_link_without_stamps_hides_no_change_of_speed(link, after):
    read_times, send_times = LINKS[link]
    counts = np.floor(
        4000 * np.minimum(read_times, 2.0) + after * np.maximum(read_times - 2.0, 0.0)
    )
    estimates, sent = estimate_unstamped_speeds(counts, send_times)
    assert estimates[(sent > 2.05) & (sent < 2.2)].mean() == pytest.approx(after, rel=0.15)
    assert estimates[sent > 2.5].mean() == pytest.approx(after, rel=0.01)


@pytest.mark.parametrize("lost", [5, 20])
@pytest.mark.parametrize("after", [2000, 8000])
def test_a_change_of_speed_during_a_gap_without_stamps_leaves_no_error(lost, after):
    send_times = np.delete(TIMES, slice(100, 100 + lost))
    changed, resumed = TIMES[99], TIMES[100 + lost]
    counts = np.floor(4000 * send_times + (after - 4000) * np.maximum(send_times - changed, 0.0))
    estimates, sent = estimate_unstamped_speeds(counts, send_times)
    assert estimates[sent >= resumed] == pytest.approx(after, rel=0.06)

import math

import pytest

from bp_pid_controller.ros.serial_bridge.arduino_board import EncoderSample
from bp_pid_controller.ros.serial_bridge.wheel_state import WheelStateEstimator

PERIOD = 0.02
SPEED = 100 / 1000 * math.tau / PERIOD  # at 100 counts a reading


def estimate_speeds(counts, round_trips=None):
    """The speed after each reading that gave one. None in `counts` is a missing reading."""
    estimator, speeds = WheelStateEstimator(1000, max_speed=40, period=PERIOD), []
    for index, count in enumerate(counts):
        round_trip = round_trips[index] if round_trips else 0.003
        if count is not None and estimator.update(
            EncoderSample((count, 0), index * PERIOD, round_trip)
        ):
            speeds.append(estimator.speeds[0])
    return speeds


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        pytest.param([0, 100, 200], 2, id="clean"),
        pytest.param([2**31 - 150, 2**31 - 50, 50 - 2**31], 2, id="wrapping"),
        pytest.param([5000, 5100, 520, 5300, 5400], 4, id="a lost digit"),
        pytest.param([75000, 5100, 5200, 5300], 2, id="a garbled first reading"),
        pytest.param([5000, 5100, None, None, 5400], 2, id="lost readings"),
        pytest.param([5000, 5100, 0, 100, 200], 4, id="a reset counter"),
        pytest.param([5000, 5100, 52, 95300, 7, 5500, 5600], 4, id="three garbled in a row"),
        pytest.param([200, 300, *[None] * 40, 0, 100], 2, id="a reboot soon after the start"),
    ],
)
def test_every_speed_is_the_true_one(counts, expected):
    assert estimate_speeds(counts) == pytest.approx([SPEED] * expected)


def test_a_reading_of_uncertain_time_is_left_out():
    speeds = estimate_speeds([0, 100, 150, 300], round_trips=[0.003, 0.003, 0.04, 0.003])
    assert speeds == pytest.approx([SPEED] * 2)


def test_a_link_that_has_become_slower_is_used_again():
    speeds = estimate_speeds(range(0, 4000, 100), round_trips=[0.003] + [0.02] * 39)
    assert len(speeds) > 25

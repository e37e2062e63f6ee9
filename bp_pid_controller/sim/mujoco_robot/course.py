"""The demo's course, and the figures of a run on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

STOPPING_TIME = 1.0  # s for the setpoint timeout and the braking after it


class Segment(NamedTuple):
    description: str
    duration: float  # s
    linear: float = 0.0  # m/s
    angular: float = 0.0  # rad/s
    is_silent: bool = False  # no cmd_vel is sent


_HALF_TURN = Segment("half turn", 3.0, 0.7, math.pi / 3.0)
COURSE = (
    Segment("up the ramp and over its top", 5.2, 0.5),
    Segment("down at 0.1 m/s", 2.0, 0.1),
    Segment("cmd_vel is silent, on the 8 degree slope", 4.0, is_silent=True),
    Segment("down to the floor", 1.8, 0.7),
    _HALF_TURN,
    Segment("back at 0.7 m/s", 5.4, 0.7),
    _HALF_TURN,
    Segment("stop", 1.0),
)


@dataclass(frozen=True)
class CourseLog:
    """Rows of `truth` and `odom`: time (s), x, y (m), yaw (rad), forward speed (m/s)."""

    segments: Sequence[Segment]
    truth: np.ndarray
    odom: np.ndarray
    fault: str | None

    @property
    def start_times(self) -> np.ndarray:
        """Of each segment, and then the end of the last."""
        return np.cumsum([0.0, *(segment.duration for segment in self.segments)])

    @property
    def distance(self) -> float:
        return float(np.hypot(*np.diff(self.truth[:, 1:3], axis=0).T).sum())

    @property
    def final_error(self) -> float:
        return math.dist(self.truth[-1, 1:3], self.odom[-1, 1:3])

    @property
    def silent_drift(self) -> float:
        """The largest motion in a silent segment, once the robot has stopped (m)."""
        times, starts, drift = self.truth[:, 0], self.start_times, 0.0
        for segment, start, end in zip(self.segments, starts, starts[1:], strict=False):
            if segment.is_silent:
                points = self.truth[(times > start + STOPPING_TIME) & (times < end), 1:3]
                drift = max(drift, float(np.hypot(*(points - points[0]).T).max()))
        return drift


def compute_yaw(w: float, x: float, y: float, z: float) -> float:
    return math.atan2(2.0 * (w * z + x * y), 1.0 - 2.0 * (y * y + z * z))

"""Wheel travel and the pose that it implies. It needs no ROS."""

import math
from collections.abc import Sequence

from bp_pid_controller.ros.controller.base.kinematics import Kinematics
from bp_pid_controller.ros.encoder import MAX_COUNT_DURATION


class WheelTravel:
    """One wheel's `angle` since the start, in rad.

    It follows the reported position, which survives lost messages and filtered speeds. The
    integrated speed serves where there is none, and where the position jumps.
    """

    def __init__(self, max_speed: float, wrap: float = 0.0) -> None:
        self._max_speed = max_speed
        self._wrap = wrap  # rad; 0 for none
        self._position: float | None = None
        self._has_live_position = False  # some drivers send a constant
        self._anchor_angle = 0.0  # at the last change of position
        self._integrated_angle = 0.0  # since then
        self._window_angle = self._window_duration = 0.0
        self._mean_speed = 0.0

    @property
    def angle(self) -> float:
        return self._anchor_angle + (0.0 if self._has_live_position else self._integrated_angle)

    @property
    def has_new_samples(self) -> bool:
        return self._window_duration > 0.0

    def add_sample(self, speed: float, dt: float, position: float | None, gap: float = 0.0) -> None:
        """`gap` is the time (s) for which feedback was lost before this sample."""
        self._integrated_angle += speed * dt
        self._window_angle += speed * dt
        self._window_duration += dt
        if position is None or not math.isfinite(position):
            self._position, self._has_live_position = None, False
        elif position != self._position:
            self._anchor_angle += self._measure_travel(position, dt, gap)
            self._has_live_position = self._position is not None
            self._position, self._integrated_angle = position, 0.0

    def take_mean_speed(self) -> float:
        """Return the mean speed (rad/s) of the samples since the last call, or the last mean."""
        if self.has_new_samples:
            self._mean_speed = self._window_angle / self._window_duration
            self._window_angle = self._window_duration = 0.0
        return self._mean_speed

    def _measure_travel(self, position: float, dt: float, gap: float) -> float:
        expected = self._integrated_angle
        if self._position is None:
            return expected
        error = position - self._position - expected
        if not math.isfinite(error):
            return expected
        if self._wrap:
            error = math.remainder(error, self._wrap)
        # Below half a turn, so that an angle that wraps is rejected even if `wrap` is not set.
        tolerance = min(self._max_speed * max(dt, MAX_COUNT_DURATION), math.pi)
        # A board that restarted during the gap explains a position near zero better.
        if abs(error) < abs(position):
            tolerance += self._max_speed * gap
        return expected + error if abs(error) <= tolerance else expected


class Odometry:
    """The base's pose in the odometry frame: `x` and `y` in m, `yaw` in rad."""

    def __init__(self, kinematics: Kinematics) -> None:
        self._wheels_to_twist = kinematics.wheels_to_twist
        self._angles = [0.0] * self._wheels_to_twist.shape[1]
        self.x = self.y = self.yaw = 0.0

    def integrate_pose(self, angles: Sequence[float]) -> None:
        """Advance to these wheel angles (rad) along an arc."""
        travel = [new - old for new, old in zip(angles, self._angles, strict=True)]
        self._angles = list(angles)
        forward, leftward, turn = (self._wheels_to_twist @ travel).tolist()
        chord_ratio = math.sin(turn / 2) / (turn / 2) if turn / 2 else 1.0
        cosine, sine = math.cos(self.yaw + turn / 2), math.sin(self.yaw + turn / 2)
        self.x += chord_ratio * (forward * cosine - leftward * sine)
        self.y += chord_ratio * (forward * sine + leftward * cosine)
        self.yaw = math.remainder(self.yaw + turn, math.tau)

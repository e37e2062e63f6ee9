"""From the requested wheel speeds to those that the controllers track. It needs no ROS."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bp_pid_controller.ros.controller.base.interface import AXES
from bp_pid_controller.ros.controller.base.kinematics import Kinematics
from bp_pid_controller.ros.controller.motor_group import Joint

# Past max_speed, a wheel's target leads its speed by this factor at most. An unreachable request
# then keeps its curvature, and does not wind up the ramp that a stop has to go down.
MAX_SPEED_LEAD = 1.2
LOAD_TIME_CONSTANT = 0.5  # s
MAX_TRIM = 0.05  # of the mean wheel speed


class AxisLimits(NamedTuple):
    """In m or rad, and s. Infinite for no limit."""

    min_velocity: float
    max_velocity: float
    max_acceleration: float
    max_deceleration: float

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], axis: str) -> "AxisLimits":
        minimum, maximum, acceleration, deceleration = (
            settings[f"{axis}.{name}"] for name in cls._fields
        )
        maximum = math.inf if maximum is None else maximum
        acceleration = acceleration or math.inf
        return cls(
            -maximum if minimum is None else minimum,
            maximum,
            acceleration,
            abs(deceleration or acceleration),
        )

    def ramp_velocity(self, velocity: float, goal: float, dt: float) -> float:
        """Return `velocity` after `dt` seconds of moving toward `goal`."""
        if velocity * (goal - velocity) < 0.0:
            braked = goal if goal * velocity > 0.0 else 0.0
            braking_time = abs(velocity - braked) / self.max_deceleration
            if braking_time > dt:
                return velocity - math.copysign(self.max_deceleration * dt, velocity)
            velocity, dt = braked, dt - braking_time
        if abs(goal - velocity) / self.max_acceleration <= dt:
            return goal
        return velocity + math.copysign(self.max_acceleration * dt, goal - velocity)


class BaseShaper:
    """Applies the body's limits, the wheels' speed limits and load sharing, in that order."""

    def __init__(
        self, kinematics: Kinematics, joints: Sequence[Joint], settings: Mapping[str, Any]
    ) -> None:
        self._kinematics = kinematics
        self._joints = joints
        self._droop = settings["load_sharing"] if len(joints) > 2 else 0.0
        self._twist = [0.0, 0.0, 0.0]
        self._load_imbalance = np.zeros(len(joints))  # as fractions of max_command
        self.configure(settings)

    def configure(self, settings: Mapping[str, Any]) -> None:
        self._limits = [AxisLimits.from_settings(settings, axis) for axis in AXES]

    def shape_targets(self, requested_speeds: Sequence[float], dt: float) -> list[float]:
        """Return each wheel's target (rad/s), `dt` seconds after the last call."""
        if not any(joint.is_driven for joint in self._joints):
            self._follow_coasting()
        goal = self._limit_velocity(requested_speeds)
        self._twist = [
            limits.ramp_velocity(velocity, axis_goal, dt)
            for limits, velocity, axis_goal in zip(self._limits, self._twist, goal, strict=True)
        ]
        targets = self._kinematics.twist_to_wheels @ self._twist
        if self._droop:
            targets -= self._update_trims(dt) * np.abs(targets).mean()
        return list(targets.tolist())

    def _follow_coasting(self) -> None:
        """A base that has slowed down at zero effort resumes from its measured velocity."""
        measured = self._kinematics.wheels_to_twist @ [joint.speed for joint in self._joints]
        pairs = zip(self._twist, measured.tolist(), strict=True)
        self._twist = [sorted((0.0, *pair))[1] for pair in pairs]

    def _limit_velocity(self, requested_speeds: Sequence[float]) -> list[float]:
        requested = (self._kinematics.wheels_to_twist @ requested_speeds).tolist()
        twist = [
            min(max(velocity, limits.min_velocity), limits.max_velocity)
            for limits, velocity in zip(self._limits, requested, strict=True)
        ]
        excess = 1.0
        speeds = (self._kinematics.twist_to_wheels @ twist).tolist()
        for joint, speed in zip(self._joints, speeds, strict=True):
            reachable = MAX_SPEED_LEAD * max(joint.pid.max_speed, abs(joint.speed))
            excess = max(excess, abs(speed) / min(joint.speed_limit, reachable))
        return [velocity / excess for velocity in twist]

    def _update_trims(self, dt: float) -> np.ndarray:
        """Droop: the floor ties redundant wheels together, and their integrators would diverge.

        The trims lie in the null space, so they leave the twist unchanged.
        """
        loads = [joint.command / joint.pid.max_command for joint in self._joints]
        imbalance = self._kinematics.null_projector @ loads
        self._load_imbalance += (imbalance - self._load_imbalance) * dt / (dt + LOAD_TIME_CONSTANT)
        trims = self._droop * self._load_imbalance
        return trims / max(1.0, np.abs(trims).max() / MAX_TRIM)

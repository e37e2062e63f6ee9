"""The matrix between a base's twist (x and y in m/s, yaw in rad/s) and its wheel speeds (rad/s)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bp_core.errors import InputError
from bp_core.ros.ports import broadcast_parameter


class Kinematics:
    """Positive wheel speeds are forward. A mecanum base's rollers form an X, seen from above."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        joints = settings["joints"]
        is_mecanum = settings["base_type"] == "mecanum"
        if not (settings["wheel_radius"] and settings["wheel_separation"]):
            raise InputError("cmd_vel needs the parameters 'wheel_radius' and 'wheel_separation'")
        if is_mecanum != bool(settings["wheelbase"]):
            raise InputError("'base_type: mecanum' and the parameter 'wheelbase' need each other")
        left, right = _get_sides(settings)
        if is_mecanum and not len(left) == len(right) == 2:
            raise InputError(
                "a mecanum base needs two names, front then rear, in each of 'left_wheel_names' "
                f"and 'right_wheel_names', not {len(left)} and {len(right)}"
            )
        lever_arm = (settings["wheel_separation"] + (settings["wheelbase"] or 0.0)) / 2
        lever_arm *= settings["wheel_separation_multiplier"]
        rows = {
            name: (1.0, side * (-1) ** axle * is_mecanum, side * lever_arm)
            for side, names in ((-1, left), (1, right))
            for axle, name in enumerate(names)
        }
        radii = np.array(broadcast_parameter(settings, "wheel_radius", joints))
        self.twist_to_wheels = np.array([rows[name] for name in joints]) / radii[:, None]  # (n, 3)
        self.wheels_to_twist = np.linalg.pinv(self.twist_to_wheels)  # (3, n), least squares
        # (n, n); projects onto the wheel motions that only slip. Zero for two wheels.
        self.null_projector = np.eye(len(joints)) - self.twist_to_wheels @ self.wheels_to_twist


def _get_sides(settings: Mapping[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    joints = settings["joints"]
    left, right = settings["left_wheel_names"], settings["right_wheel_names"]
    if len(joints) == 2 and not (left or right):
        return joints[:1], joints[1:]
    if not (left and right) or sorted(left + right) != sorted(joints):
        raise InputError(
            f"cmd_vel needs each of the joints {list(joints)} once in 'left_wheel_names' or "
            f"'right_wheel_names', which are {list(left)} and {list(right)}"
        )
    return left, right

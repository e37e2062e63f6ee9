"""The node's parameters as `BpPid`'s arguments, at the start and when they change."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from bp_core.errors import InputError
from bp_core.ros.ports import broadcast_parameter
from bp_pid_controller import BpPid
from bp_pid_controller.ros.controller.interface import GAINS, JOINT_LIMITS, PID_PARAMETERS
from bp_pid_controller.ros.controller.motor_group import Joint

GAIN_NAMES = [parameter.name for parameter in GAINS]
LIMIT_NAMES = [parameter.name for parameter in JOINT_LIMITS]


def get_pid_options(settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return `BpPid`'s arguments for each joint. Unset and infinite ones are left out."""
    joints = settings["joints"]
    columns = {
        each.name: broadcast_parameter(settings, each.name, joints)
        for each in PID_PARAMETERS
        if settings[each.name] or each.required
    }
    shared = {name: settings[name] for name in ("tuner", "stall_fault")}
    return [
        shared | {name: each[index] for name, each in columns.items() if each[index] != math.inf}
        for index in range(len(joints))
    ]


def create_joints(settings: Mapping[str, Any]) -> list[Joint]:
    return [
        Joint(
            name, BpPid(**options), options.get("speed_limit", math.inf), options["feedback_signed"]
        )
        for name, options in zip(settings["joints"], get_pid_options(settings), strict=True)
    ]


def validate_pid_parameter(settings: Mapping[str, Any], name: str) -> None:
    """Raise `InputError` unless `apply_pid_parameter` will succeed for every joint."""
    if name in GAIN_NAMES:
        if settings["tuner"] != "fixed":
            raise InputError(f"parameter '{name}' is for the tuner 'fixed' only")
        broadcast_parameter(settings, name, settings["joints"])
    elif name in LIMIT_NAMES:
        get_pid_options(settings)


def apply_pid_parameter(joints: Sequence[Joint], settings: Mapping[str, Any], name: str) -> None:
    """Give the joints the new value that `settings` has for `name`, if it is theirs."""
    for joint, options in zip(joints, get_pid_options(settings), strict=True):
        if name in GAIN_NAMES:
            joint.pid.gains = joint.pid.gains._replace(**{name: options[name]})
        elif name in LIMIT_NAMES:
            joint.pid.set_limits(**{limit: options.get(limit) for limit in LIMIT_NAMES})
            joint.speed_limit = options.get("speed_limit", math.inf)

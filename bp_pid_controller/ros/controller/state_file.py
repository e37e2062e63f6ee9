"""The file in which a node keeps what its controllers have learned. It needs no ROS.

It is JSON: `{"format": 1, "joints": {NAME: {the fields of SavedJoint}}}`.
"""

import json
import math
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from bp_core.errors import InputError
from bp_core.files import atomic_write, expand_user_path
from bp_pid_controller.control.status import Gains, MotorEstimate

FORMAT = 1
MAX_FILE_SIZE = 16_000_000  # bytes; a joint takes a few thousand


class SavedJoint(NamedTuple):
    """One joint's entry, in the user's units."""

    settings: dict[str, Any]  # max_speed, max_command, tuner, and how the driver is connected
    learned: dict[str, Any]  # `BpPid.snapshot()`
    gains: Gains
    motor: MotorEstimate | None
    period: float  # s between samples; 0 if none came


def read_state(path: str | os.PathLike[str]) -> dict[str, SavedJoint]:
    """Return each joint's entry by name, or raise `InputError`."""
    try:
        with expand_user_path(path).open("rb") as file:
            text = file.read(MAX_FILE_SIZE + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > MAX_FILE_SIZE:
        raise InputError(f"{path} is too large for a state file of bp_pid_node")
    try:
        state = json.loads(text)
        is_newer = state["format"] > FORMAT
        joints = (
            {}
            if is_newer
            else {name: _decode_joint(each) for name, each in state["joints"].items()}
        )
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{path} is corrupt, or is no state file of bp_pid_node") from None
    if is_newer:
        raise InputError(f"{path} was written by a newer release (format {state['format']})")
    return joints


def write_state(path: str | os.PathLike[str], joints: Mapping[str, SavedJoint]) -> None:
    """Replace the file atomically, or raise `InputError` and leave it as it was."""
    state = {
        "format": FORMAT,
        "joints": {name: _encode_joint(each) for name, each in joints.items()},
    }
    with atomic_write(path) as file:
        file.write(json.dumps(state) + "\n")


def _encode_joint(joint: SavedJoint) -> dict[str, Any]:
    motor = joint.motor and {
        # JSON has no infinity, which is the time constant of a motor that nothing slows.
        name: None if value == math.inf else value
        for name, value in joint.motor._asdict().items()
    }
    return {**joint._asdict(), "gains": joint.gains._asdict(), "motor": motor}


def _decode_joint(entry: dict[str, Any]) -> SavedJoint:
    gains = Gains(*(float(entry["gains"][name]) for name in Gains._fields))
    if not all(map(math.isfinite, gains)):
        raise ValueError(gains)
    motor = None
    if entry["motor"] is not None:
        values = (entry["motor"][name] for name in MotorEstimate._fields)
        motor = MotorEstimate(*(math.inf if value is None else float(value) for value in values))
    return SavedJoint(
        dict(entry["settings"]), dict(entry["learned"]), gains, motor, float(entry["period"])
    )

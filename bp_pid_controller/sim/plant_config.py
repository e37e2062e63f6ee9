"""A motor as a ROS parameter file, which both `sim.launch.py` and `bp-pid simulate` read."""

import os
from collections.abc import Collection
from dataclasses import asdict, fields, replace
from typing import Any

import yaml

from bp_core.errors import InputError
from bp_core.files import atomic_write, expand_user_path
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.presets import DEFAULT_PRESET, preset

PLANT_NODE, CONTROLLER_NODE = "motor_plant_node", "bp_pid_node"
MAX_FILE_SIZE = 1_000_000  # bytes


def write_plant_config(path: str | os.PathLike[str], motor: MotorParameters, rate: float) -> None:
    """Every parameter is written, so that none is left to the node's preset."""
    nodes = {
        PLANT_NODE: {"rate": float(rate), **asdict(motor)},
        CONTROLLER_NODE: {"max_speed": motor.top_speed, "max_command": motor.max_command},
    }
    content = {f"/**/{name}": {"ros__parameters": values} for name, values in nodes.items()}
    with atomic_write(path) as file:
        yaml.safe_dump(content, file, sort_keys=False)


def read_plant_config(
    path: str | os.PathLike[str], known: Collection[str]
) -> tuple[MotorParameters, float | None]:
    """Return the motor and the rate (Hz), if given. `known` names the plant node's parameters."""
    own, shared = _read_plant_values(path)
    values = shared | own
    names = {declared.name for declared in fields(MotorParameters)}
    unknown = set(own) - {*known, "use_sim_time"}
    if unknown:
        raise InputError(f"{path}: {PLANT_NODE} has no parameter {min(map(str, unknown))!r}")
    try:
        motor = preset(str(values.get("preset", DEFAULT_PRESET)))
        motor = replace(
            motor, **{name: _parse_number(values[name]) for name in names & set(values)}
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    rate = _parse_number(values.get("rate"))
    if isinstance(rate, bool) or not isinstance(rate, int | float | None):
        raise InputError(f"{path}: rate must be a number, not {rate!r}")
    return motor, rate


def _read_plant_values(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the parameters under the plant node's name, and those for every node."""
    try:
        with open(expand_user_path(path), "rb") as file:
            text = file.read(MAX_FILE_SIZE + 1)
        content = yaml.safe_load(text) if len(text) <= MAX_FILE_SIZE else None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {' '.join(str(error).split())}") from None
    sections = {
        str(name).rpartition("/")[2]: section["ros__parameters"]
        for name, section in (content.items() if isinstance(content, dict) else ())
        if isinstance(section, dict) and isinstance(section.get("ros__parameters"), dict)
    }
    if PLANT_NODE not in sections:
        raise InputError(f"{path} has no ros__parameters for {PLANT_NODE}")
    return sections[PLANT_NODE], sections.get("**", {})


def _parse_number(value: Any) -> Any:
    """ROS reads 1e-3 as a number, where PyYAML leaves it as text."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value

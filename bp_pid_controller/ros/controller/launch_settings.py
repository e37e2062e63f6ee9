"""The settings of a launch: its default state file, and limits that would have no effect."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from bp_core.errors import InputError
from bp_core.ros.interface import find_intended_limit
from bp_core.ros.parameter_files import find_unused_parameters
from bp_pid_controller.ros.controller.interface import INTERFACE

_LIMIT_WORD = re.compile(r"(^|[._])(max|min)|lim(it|$)|timeout", re.IGNORECASE)


def get_default_state_file(namespace: str, configs: Sequence[Path]) -> Path:
    """`configs` are the driver's parameter file, then the user's."""
    name = "-".join([*filter(None, namespace.split("/")), *(path.stem for path in configs)])
    return Path(os.environ.get("ROS_HOME") or "~/.ros", "bp_pid_controller", f"{name}.json")


def validate_launch_settings(
    arguments: Mapping[str, str], config: Path | None, names_by_node: Mapping[str, Collection[str]]
) -> list[str]:
    """Return a warning for each setting that reaches no node. Raise `InputError` for a limit.

    `arguments` are the launch arguments that set no parameter. They, and the sections of `config`
    that match no node, may be meant for other programs: there only our limits' names count.
    """
    errors, warnings = [], []
    for name, value in sorted(arguments.items()):
        text = f"{name}:={value}: set it in the file that config:= names"
        if find_intended_limit(name, INTERFACE.parameters):
            errors.append(f"unused limit {text}")
        elif any(name in names for names in names_by_node.values()):
            warnings.append(f"ignoring {text}")
    node_names = ", ".join(names_by_node)
    for section, name, is_ours in find_unused_parameters(config, names_by_node) if config else ():
        limit = find_intended_limit(name, INTERFACE.parameters)
        if limit == name:
            errors.append(
                f"unused limit '{name}' in {config}: '{section}' does not match the controller; "
                f"put it under '/**'. The nodes are {node_names}"
            )
        elif limit or (is_ours and _LIMIT_WORD.search(name)):
            hint = f"the nearest parameter is '{limit}'" if limit else "no node here takes it"
            errors.append(f"unknown limit '{name}' in {config}: {hint}")
        elif is_ours:
            warnings.append(f"ignoring parameter '{name}' in {config}: no node here takes it")
        else:
            warnings.append(
                f"ignoring all under '{section}' in {config}: the nodes are {node_names}"
            )
    if errors:
        raise InputError("\n".join(errors))
    return list(dict.fromkeys(warnings))

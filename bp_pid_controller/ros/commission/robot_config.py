"""The parameters that commissioning starts from, and the files that it writes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from bp_core.errors import InputError
from bp_core.files import atomic_write
from bp_core.ros.parameter_files import merge_parameter_files, merge_sections, read_node_parameters
from bp_core.ros.ports import broadcast_parameter
from bp_pid_controller import BpPid
from bp_pid_controller.commissioning.closed_loop import Verification
from bp_pid_controller.commissioning.response import JointReport
from bp_pid_controller.config_files import find_driver_config
from bp_pid_controller.ros.controller.interface import COMMAND, FEEDBACK, INTERFACE
from bp_pid_controller.ros.controller.launch_settings import (
    get_default_state_file,
    validate_launch_settings,
)
from bp_pid_controller.ros.controller.learned_state import get_restore_conditions
from bp_pid_controller.ros.controller.pid_parameters import get_pid_options
from bp_pid_controller.ros.controller.state_file import SavedJoint
from bp_pid_controller.ros.controller.state_store import StateStore
from bp_pid_controller.ros.serial_bridge import serial_bridge_node

ACCELERATION_TIME = 0.5  # s from rest to max_speed, unless the user sets max_acceleration
GEOMETRY_HINT = """\
# For cmd_vel and odom, add under ros__parameters, in metres:
#   wheel_radius: 0.05
#   wheel_separation: 0.3
"""


class RobotConfig:
    """The driver's file, the user's file and `overrides`, in rising priority.

    `settings` are the validated parameters of `bp_pid_node`.
    """

    def __init__(
        self, driver: str, user_path: Path | None, namespace: str, overrides: Mapping[str, Any]
    ) -> None:
        self.driver = driver
        self.namespace = "".join(f"/{part}" for part in namespace.split("/") if part)
        self._driver_path = find_driver_config(driver)
        self._user_paths = [user_path] if user_path else []
        self._overrides: dict[str, Any] = {}
        self.update(overrides)
        interfaces = [INTERFACE, *[serial_bridge_node.INTERFACE] * (driver == "serial")]
        names_by_node = {
            f"{self.namespace}/{each.name}": [parameter.name for parameter in each.parameters]
            for each in interfaces
        }
        for name in overrides.keys() - set().union(*names_by_node.values()):
            raise InputError(f"--{name.replace('_', '-')} is only for --driver serial")
        self.warnings = validate_launch_settings({}, user_path, names_by_node)
        if bool(self.settings["wheel_radius"]) != bool(self.settings["wheel_separation"]):
            raise InputError("--wheel-radius and --wheel-separation must be given together")

    def update(self, overrides: Mapping[str, Any]) -> None:
        self._overrides.update(overrides)
        values = self.get_node_parameters(INTERFACE.name)
        self.settings = {
            each.name: each.validate(values.get(each.name))
            for each in INTERFACE.parameters
            if each.name in values or not each.required
        }

    def get_node_parameters(self, node: str) -> dict[str, Any]:
        path = merge_parameter_files(self._driver_path, *self._user_paths, self._overrides)
        return read_node_parameters(path, f"{self.namespace}/{node}")

    @property
    def joints(self) -> Sequence[str]:
        return self.settings["joints"]

    @property
    def max_commands(self) -> Sequence[float]:
        return broadcast_parameter(self.settings, "max_command", self.joints)

    @property
    def scales(self) -> dict[str, Sequence[float]]:
        return {
            port: broadcast_parameter(self.settings, f"{port}.scale", self.joints)
            for port in ("command", "feedback")
        }

    @property
    def speed_limit(self) -> float | None:
        return min(
            (each for each in self.settings["speed_limit"] if each < float("inf")), default=None
        )

    @property
    def needs_counts_per_revolution(self) -> bool:
        parameters = self.get_node_parameters(serial_bridge_node.INTERFACE.name)
        return self.driver == "serial" and "counts_per_revolution" not in parameters

    def apply_reports(self, reports: Sequence[JointReport], speed_limit: float) -> list[BpPid]:
        """Adopt the measured parameters, and return the controllers that the node would create."""
        pairs = zip(reports, self.scales["command"], self.scales["feedback"], strict=True)
        scales = [(a * each.command_sign, b * each.feedback_sign) for each, a, b in pairs]
        measured: dict[str, Any] = {
            "joints": list(self.joints),
            "max_speed": [each.max_speed for each in reports],
            "command.scale": [command for command, _ in scales],
            "feedback.scale": [feedback for _, feedback in scales],
        }
        user_sections = merge_sections(*self._user_paths).values()
        if not any("max_acceleration" in section for section in user_sections):
            # One value for all, so that the wheels of a base accelerate together.
            measured["max_acceleration"] = min(measured["max_speed"]) / ACCELERATION_TIME
        if any(each.is_limited for each in reports) and not self.speed_limit:
            measured["speed_limit"] = speed_limit
        for name, values in (
            ("feedback_signed", [each.sensor.is_signed for each in reports]),
            ("bidirectional", [each.is_bidirectional for each in reports]),
        ):
            if not all(values) or not all(self.settings.get(name, ())):
                measured[name] = values
        self.update(measured)
        return [BpPid(**options) for options in get_pid_options(self.settings)]

    def save_parameters(self, path: Path) -> None:
        """Write all that overrides the driver's file."""
        sections = merge_sections(*self._user_paths, self._overrides)
        document = {
            node: {"ros__parameters": values} for node, values in sections.items() if values
        }
        has_geometry = self.settings["wheel_radius"] or len(self.joints) < 2
        with atomic_write(path) as file:
            file.write(f"# Written by bp-pid commission, for driver:={self.driver}.\n")
            yaml.dump(document, file, _Dumper, sort_keys=False, allow_unicode=True)
            file.write("" if has_geometry else GEOMETRY_HINT)

    def save_state(
        self, config_path: Path, reports: Sequence[JointReport], runs: Sequence[Verification]
    ) -> Path:
        """Write the learned state where a launch with `config_path` will read it."""
        default_path = get_default_state_file(self.namespace, [self._driver_path, config_path])
        store = StateStore(self.settings["state_file"] or str(default_path))
        feedback, commands = (
            port.resolve_channels(self.settings, self.joints) for port in (FEEDBACK, COMMAND)
        )
        joints = {}
        for index, (report, run) in enumerate(zip(reports, runs, strict=True)):
            pid, period = run.pid, 1.0 / report.sensor.rate
            conditions = get_restore_conditions(pid, feedback[index], commands[index], False)
            joints[report.log.name] = SavedJoint(
                conditions, pid.snapshot(), pid.gains, pid.motor, period
            )
        store.save(joints)
        store.close()
        if store.problem:
            raise InputError(store.problem)
        return store.path


class _Dumper(yaml.SafeDumper):
    """Lists in flow style, and no anchors, which ROS's parser refuses."""

    def represent_list(self, data: Any) -> yaml.Node:
        return self.represent_sequence(self.DEFAULT_SEQUENCE_TAG, data, flow_style=True)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(list, _Dumper.represent_list)

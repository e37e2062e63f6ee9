"""The speed controller and its watchdog on a real motor driver. See docs/hardware.md."""

import os
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.utilities import prefix_namespace

from bp_core.errors import InputError
from bp_core.ros import NodeInterface
from bp_core.ros.parameter_files import merge_parameter_files, read_node_parameters
from bp_pid_controller.ros.controller import bp_pid_node
from bp_pid_controller.ros.controller.base.interface import BODY_LIMITS, validate_body_limit
from bp_pid_controller.ros.controller.launch_settings import (
    get_default_state_file,
    validate_launch_settings,
)
from bp_pid_controller.ros.serial_bridge import serial_bridge_node
from bp_pid_controller.ros.transport import get_udp_environment
from bp_pid_controller.ros.watchdog import watchdog_node

PACKAGE = "bp_pid_controller"
DRIVERS = Path(get_package_share_directory(PACKAGE), "config", "drivers")

# Launch arguments that set the parameter of the same name. The nodes check the values.
SHORTCUTS = {
    "max_speed": "Roughly the speed at full command, rad/s.",
    "port": "The board's device, for driver:=serial.",
    "counts_per_revolution": "Encoder counts for one turn of the wheel, for driver:=serial.",
    "state_file": "Where what is learned is kept. By default a file for this driver in ROS_HOME.",
}


def generate_launch_description() -> LaunchDescription:
    drivers = sorted(path.stem for path in DRIVERS.glob("*.yaml"))
    optional = {
        "config": "Your own parameter file, which overrides the driver's.",
        "namespace": "Namespace of the nodes, and so of the driver's topics.",
        **SHORTCUTS,
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("driver", choices=drivers, description="The motor driver."),
            *(
                DeclareLaunchArgument(name, default_value="", description=description)
                for name, description in optional.items()
            ),
            DeclareLaunchArgument(
                "use_sim_time",
                default_value="false",
                description="For a simulator behind the driver's topics. Nothing is then saved.",
            ),
            OpaqueFunction(function=create_nodes),
        ]
    )


def create_nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    configs = [DRIVERS / f"{arguments['driver']}.yaml"]
    if arguments["config"]:
        configs.append(Path(arguments["config"]))
    # A launch file that includes this one may have pushed a namespace of its own.
    namespace = prefix_namespace(arguments.get("ros_namespace"), arguments["namespace"]) or ""
    levels = list(filter(None, namespace.split("/")))

    simulated = IfCondition(arguments["use_sim_time"]).evaluate(context)
    defaults: dict[str, Any] = {"use_sim_time": simulated}
    if not simulated:
        defaults["state_file"] = str(get_default_state_file(namespace, configs))
    overrides = {name: arguments[name] for name in SHORTCUTS if arguments[name]}
    # With no heartbeat, the watchdog's zeros would alternate with the controller's commands.
    parameters = merge_parameter_files(defaults, *configs, overrides, {"watchdog": True})

    programs = [
        (bp_pid_node.INTERFACE, shut_down_unless_killed),
        (watchdog_node.INTERFACE, Shutdown()),
    ]
    if arguments["driver"] == "serial":
        programs.append((serial_bridge_node.INTERFACE, Shutdown()))
    check_unused_settings(arguments, levels, [interface for interface, _ in programs])
    controller_name = "/".join(["", *levels, bp_pid_node.INTERFACE.name])
    settings = read_node_parameters(parameters, controller_name)
    for limit in BODY_LIMITS:
        validate_body_limit(settings, limit.name, settings.get(limit.name))
    if "max_speed" not in settings:
        raise InputError(
            f"max_speed is not set: run `bp-pid commission --driver {arguments['driver']}`, "
            "or give max_speed:=, the speed at full command in rad/s"
        )
    return [
        Node(
            package=PACKAGE,
            executable=interface.name,
            namespace=arguments["namespace"],
            parameters=[parameters],
            additional_env=get_udp_environment(os.environ, DRIVERS.parent),
            output="screen",
            on_exit=on_exit,
        )
        for interface, on_exit in programs
    ]


def check_unused_settings(
    arguments: dict[str, str], levels: list[str], interfaces: list[NodeInterface]
) -> None:
    """Refuse a limit that reaches no node, and warn of other settings: ROS ignores both."""
    names_by_node = {
        "/".join(["", *levels, interface.name]): [each.name for each in interface.parameters]
        for interface in interfaces
    }
    config = Path(arguments["config"]) if arguments["config"] else None
    ignored_arguments = {name: arguments[name] for name in arguments.keys() - SHORTCUTS.keys()}
    for text in validate_launch_settings(ignored_arguments, config, names_by_node):
        get_logger("hardware.launch.py").warning(text)


def shut_down_unless_killed(event: ProcessExited, _context: LaunchContext) -> list[Shutdown]:
    """A controller that was killed has sent no zero, so its watchdog stays to keep sending one."""
    return [] if event.returncode < 0 else [Shutdown()]

"""The nodes that commissioning runs: its own, a watchdog and, for a serial board, the bridge."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from subprocess import Popen
from typing import Any

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.signals import SignalHandlerOptions

from bp_core.errors import InputError
from bp_core.ros.node import DeclaredNode
from bp_core.ros.parameter_files import merge_parameter_files
from bp_pid_controller.commissioning.console import Console
from bp_pid_controller.config_files import find_config_directory
from bp_pid_controller.ros.commission.driver_link import DriverLink
from bp_pid_controller.ros.commission.robot_config import RobotConfig
from bp_pid_controller.ros.controller.interface import HEARTBEAT, HEARTBEAT_REPLY, INTERFACE
from bp_pid_controller.ros.node_process import run_node_process
from bp_pid_controller.ros.transport import get_udp_environment

NODE_NAME, WATCHDOG_NAME = "bp_pid_commission", "bp_pid_commission_watchdog"
SPEED_MARGIN = 2.0  # times the speed limit; the readers reject faster samples as corrupt
HAND_REVOLUTIONS = 3
MIN_COUNTS_PER_REVOLUTION = 4


@contextmanager
def open_link(
    config: RobotConfig, speed_limit: float, bridge_overrides: Mapping[str, Any] | None = None
) -> Iterator[DriverLink]:
    """The last command is zero however this ends; after a SIGKILL the watchdog sends it."""
    os.environ.update(get_udp_environment(os.environ, find_config_directory()))
    shared = {"max_speed": SPEED_MARGIN * speed_limit, "use_sim_time": False}

    def build_arguments(parameters: Mapping[str, Any], name: str, log_level: str) -> list[str]:
        remappings = [f"__ns:={config.namespace or '/'}", f"__node:={name}"]
        remappings += [f"{topic}:={NODE_NAME}/{topic}" for topic in (HEARTBEAT, HEARTBEAT_REPLY)]
        return [
            *("--ros-args", "--params-file", str(merge_parameter_files(parameters, shared))),
            *("--log-level", log_level, "--disable-external-lib-logs"),
            *(word for rule in remappings for word in ("-r", rule)),
        ]

    parameters = config.get_node_parameters(INTERFACE.name)
    # Every question interrupts the heartbeat, which the watchdog would log as an error.
    helpers = {"watchdog_node": build_arguments(parameters, WATCHDOG_NAME, "fatal")}
    if config.driver == "serial":
        name = "serial_bridge_node"
        bridge_parameters = config.get_node_parameters(name) | dict(bridge_overrides or {})
        helpers[name] = build_arguments(bridge_parameters, name, "warn")
    processes: dict[str, Popen] = {}

    with ExitStack() as stack:
        try:
            arguments = build_arguments(parameters, NODE_NAME, "warn")
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
            stack.callback(rclpy.try_shutdown)
            node = DeclaredNode(replace(INTERFACE, name=NODE_NAME))
            stack.callback(node.destroy_node)
            link = DriverLink(node, f"{config.namespace}/{WATCHDOG_NAME}", processes)
        except (RuntimeError, NameValidationException) as error:
            raise InputError(f"ROS refuses the namespace or a topic name: {error}") from None
        link.check_for_other_publishers()  # before the watchdog's zeros can disturb one
        for name, arguments in helpers.items():
            processes[name] = stack.enter_context(run_node_process(name, arguments))
        yield stack.enter_context(closing(link))


def measure_counts_per_revolution(config: RobotConfig, console: Console) -> float:
    """Read the first joint's counts while the operator turns its wheel."""
    # With one count for each revolution, a position is 2 pi times the count.
    with open_link(config, speed_limit=1e9, bridge_overrides={"counts_per_revolution": 1}) as link:
        link.wait_until_ready()
        start = link.positions[0] or 0.0
        console.read_line(
            f"Turn {config.joints[0]} by hand exactly {HAND_REVOLUTIONS} times, and press Enter: "
        )
        link.wait_until_ready()
        travel = ((link.positions[0] or 0.0) - start) / config.scales["feedback"][0]
    counts = round(abs(travel) / math.tau / HAND_REVOLUTIONS)
    if counts < MIN_COUNTS_PER_REVOLUTION:
        raise InputError(
            f"{config.joints[0]} gave {counts} counts for each revolution: its encoder is dead, "
            "or crossed with the other wheel's"
        )
    console.report_progress(f"counts_per_revolution is {counts}")
    return float(counts)

"""A node inside this process, and the simulation nodes that it talks to."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from bp_core.errors import InputError
from bp_core.ros.parameter_files import merge_parameter_files
from bp_pid_controller.ros.node_process import check_processes, run_node_process
from bp_pid_controller.ros.private_domain import reserve_private_domain

QUEUE_DEPTH = 100  # messages


@contextmanager
def run_simulation(nodes: Mapping[str, Sequence[Path | Mapping[str, Any]]]) -> Iterator[list[str]]:
    """Run each executable with its parameter layers, on a private domain. Give the ROS arguments.

    A `TimeoutError` in the block becomes an `InputError`.
    """
    # The namespace keeps these commands from any robot that uses the same domain id.
    arguments = ["--ros-args", "-r", f"__ns:=/bp_pid_demo_{os.getpid()}"]
    arguments += ["--log-level", "error", "--disable-external-lib-logs"]
    with ExitStack() as stack:
        os.environ.update(stack.enter_context(reserve_private_domain()))
        processes = {}
        for executable, layers in nodes.items():
            parameters = ["--params-file", str(merge_parameter_files(*layers))]
            node = run_node_process(executable, [*arguments, *parameters])
            processes[executable] = stack.enter_context(node)
        try:
            yield arguments
        except TimeoutError as error:
            check_processes(processes)
            raise InputError(
                f"{error}. The machine may be overloaded, or a firewall may block UDP on localhost."
            ) from None


@contextmanager
def create_client_node(name: str, ros_arguments: Sequence[str]) -> Iterator[Node]:
    context = rclpy.Context()
    with ExitStack() as stack:
        rclpy.init(
            args=list(ros_arguments),
            context=context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        stack.callback(context.shutdown)
        node = Node(name, context=context, start_parameter_services=False)
        stack.callback(node.destroy_node)
        yield node


def spin_while_progressing(
    node: Node, get_time: Callable[[], float], end_time: float, timeout: float
) -> None:
    """Spin until `get_time()` reaches `end_time`, or raise `TimeoutError` if it stops advancing."""
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    time, deadline = get_time(), monotonic() + timeout
    while time < end_time:
        executor.spin_once(timeout_sec=0.1)
        if get_time() > time:
            time, deadline = get_time(), monotonic() + timeout
        elif monotonic() > deadline:
            raise TimeoutError(f"the nodes did not answer for {timeout:g} s, at time {time:.1f} s")


class HealthMonitor:
    """The controller's state, from /diagnostics."""

    def __init__(self, node: Node) -> None:
        self.has_run = False
        self.fault: str | None = None
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, QUEUE_DEPTH)

    def _on_report(self, report: DiagnosticArray) -> None:
        for status in report.status:
            self.has_run |= status.message.startswith("running")
            if status.level == DiagnosticStatus.ERROR:
                self.fault = self.fault or status.message


def get_seconds(message: Any) -> float:
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec

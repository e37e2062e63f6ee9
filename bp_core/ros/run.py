"""Starting a node as a program, and stopping it so that its last messages arrive."""

import importlib.util
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from bp_core.errors import InputError
from bp_core.executables import has_launcher_exited, set_stop_handler
from bp_core.extras import format_install_hint
from bp_core.ros.interface import NodeInterface

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode


def require_ros(program: str) -> None:
    """Raise `InputError`, saying what to install, unless rclpy is there."""
    if importlib.util.find_spec("rclpy") is None:
        raise InputError(
            f"{program} needs ROS 2. Source your installation (source /opt/ros/jazzy/setup.bash) "
            "or, without one, install the rclpy wheels (x86-64 Linux, Python 3.14 or older): "
            + format_install_hint("bp_pid_controller[ros]")
        )


def run_node(
    interface: NodeInterface,
    build: Callable[["DeclaredNode"], object],
    *,
    use_wait_set: bool = False,
) -> None:
    """Be a node's `main`: `build` connects its callbacks, which then run until a signal.

    They run on rclpy's executor or, with `use_wait_set`, on the faster loop in `internals`.
    An `InputError` ends the program with its message and the exit status 1.
    """
    received_signals: list[int] = []
    set_stop_handler(lambda number, _frame: received_signals.append(number))

    def is_interrupted() -> bool:
        return bool(received_signals) or has_launcher_exited()

    try:
        require_ros("this node")
        _run(interface, build, is_interrupted, use_wait_set)
    except InputError as error:
        sys.exit(f"{interface.name}: {error}")
    finally:
        # Ctrl-C under launch arrives twice, and Python drops its handlers while it exits.
        set_stop_handler(signal.SIG_IGN)


def _run(
    interface: NodeInterface,
    build: Callable[["DeclaredNode"], object],
    is_interrupted: Callable[[], bool],
    use_wait_set: bool,
) -> None:
    import rclpy
    from rclpy.exceptions import InvalidParameterTypeException, NameValidationException
    from rclpy.signals import SignalHandlerOptions

    from bp_core.ros.node import DeclaredNode

    try:
        # rclpy's own handlers would close the context before a last message could be sent.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS could not start with these arguments: {error}") from None
    node = None
    try:
        node = DeclaredNode(interface)
        if not is_interrupted():
            build(node)
            node.run(is_interrupted, use_wait_set)
    except (InvalidParameterTypeException, NameValidationException) as error:
        raise InputError(str(error)) from None
    finally:
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()

"""The entry points of the nodes: `bp_core.executables:NAME` is the `main` of `NAME.py`.

A node's imports take seconds on a loaded machine. This module imports almost nothing, so that the
stop signals are handled before they start.
"""

import importlib
import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Ctrl-Z and Ctrl-\ reach every process of a launch. Left to freeze or kill a controller and its
# watchdog together, they would leave the motor running.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP, signal.SIGQUIT)


def set_stop_handler(handler: Any) -> None:
    """Install `handler` for every stop signal. Under nohup, SIGHUP stays ignored."""
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def _find_launcher_id() -> int | None:
    """Return the parent's process id if the parent is the `ros2` command."""
    parent = os.getppid()
    try:
        arguments = Path(f"/proc/{parent}/cmdline").read_bytes().split(b"\0")
    except OSError:
        return None
    return parent if b"ros2" in map(os.path.basename, arguments[:2]) else None


_LAUNCHER_ID = _find_launcher_id()


def has_launcher_exited() -> bool:
    """`ros2 run` and `ros2 launch` can die of SIGTERM without forwarding it."""
    return _LAUNCHER_ID not in (None, os.getppid())


def find_node_modules() -> dict[str, str]:
    """Return each node's module name, by the name of its executable."""
    root = Path(__file__).parents[1]
    return {
        path.stem: ".".join(path.relative_to(root).with_suffix("").parts)
        for path in sorted(root.glob("bp_*/ros/**/*_node.py"))
    }


def __getattr__(name: str) -> Callable[[], None]:
    if not name.endswith("_node"):
        raise AttributeError(name)

    def main() -> None:
        # Nothing needs cleaning up yet, and an exception inside an import can become another.
        set_stop_handler(lambda *_: os._exit(0))
        importlib.import_module(find_node_modules()[name]).main()

    return main

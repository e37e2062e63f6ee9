"""Running a node as a child process that cannot outlive its parent."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from bp_core import executables
from bp_core.errors import InputError

EXIT_TIMEOUT = 5.0  # s


@contextmanager
def run_node_process(executable: str, arguments: Sequence[str]) -> Iterator[subprocess.Popen]:
    """The node stops normally when its stdin closes, which also happens if the parent is killed.

    It has a session of its own, so Ctrl-C reaches only the parent, which chooses the stop order.
    """
    command = [sys.executable, "-m", __name__, executable, *arguments]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        yield process
    finally:
        try:
            process.communicate(timeout=EXIT_TIMEOUT)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def check_processes(processes: Mapping[str, subprocess.Popen]) -> None:
    """Raise `InputError` if one has exited. The keys are their executables."""
    for name, process in processes.items():
        if process.poll() is not None:
            raise InputError(f"{name} exited with status {process.returncode}")


def _stop_at_end_of_input() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    getattr(executables, sys.argv[1])()

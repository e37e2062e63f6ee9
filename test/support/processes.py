"""Child processes that cannot outlive their test."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support.waiting import DEFAULT_TIMEOUT, wait_until

CHECKOUT = Path(__file__).parents[2]


def get_node_command(executable):
    """The command that runs a node from the checkout, given its executable's name."""
    return [sys.executable, "-c", f"from bp_core.executables import {executable}; {executable}()"]


def prepend_python_path(environment, *directories):
    """A copy of `environment` in which Python looks in `directories` first."""
    paths = [*map(str, directories), environment.get("PYTHONPATH")]
    return {**environment, "PYTHONPATH": os.pathsep.join(filter(None, paths))}


class Process:
    """A command in a process group of its own, all of it killed after `lifetime` seconds."""

    def __init__(self, command, environment, log, lifetime=180):
        self._log = log
        with open(log, "wb") as output:
            self._timeout = subprocess.Popen(
                ["timeout", "-s", "KILL", str(lifetime), *map(str, command)],
                env={**environment, "PYTHONUNBUFFERED": "1"},
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def pid(self):
        """The id of the command itself, not of the `timeout` that guards it."""
        parent = self._timeout.pid
        children = Path(f"/proc/{parent}/task/{parent}/children")
        return int(wait_until(children.read_text, "the process to start"))

    @property
    def running(self):
        return self._timeout.poll() is None

    @property
    def output(self):
        """Standard output and error so far."""
        return self._log.read_text(errors="replace")

    def wait_for_output(self, text, timeout=DEFAULT_TIMEOUT):
        wait_until(lambda: text in self.output or not self.running, repr(text), timeout)
        assert text in self.output, f"the process ended without printing {text!r}"

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout=DEFAULT_TIMEOUT):
        """The exit code."""
        return self._timeout.wait(timeout)

    def stop(self, number=signal.SIGINT):
        """Send a signal and return the exit code."""
        self.send_signal(number)
        return self.wait()

    def signal_group(self, number):
        """Signal the command and all that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self._timeout.pid, number)

    def kill(self, grace=0.0):
        """End the command and all that it started, if it has not ended after `grace` seconds."""
        with suppress(subprocess.TimeoutExpired):
            self._timeout.wait(grace)
        self.signal_group(signal.SIGKILL)
        self._timeout.wait()

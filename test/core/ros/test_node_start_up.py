"""Every node ends cleanly, however early it is signalled."""

import signal
import sys

import pytest

from bp_core.executables import find_node_modules

# Sends the signal from inside the import of a module, so that no timing is involved.
PROGRAM = """
import os, sys
from bp_core import executables

executable, module, number = sys.argv[1:4]

def signal_on_import(event, arguments):
    if event == "import" and arguments[0] == module:
        os.kill(os.getpid(), int(number))

sys.addaudithook(signal_on_import)
getattr(executables, executable)()
"""


@pytest.mark.parametrize(
    ("executable", "module", "number"),
    [
        *((name, "numpy", signal.SIGINT) for name in find_node_modules()),
        ("bp_pid_node", "numpy", signal.SIGTERM),
        ("watchdog_node", "rclpy", signal.SIGINT),
    ],
)
def test_a_signal_during_start_up_gives_status_zero(ros, executable, module, number):
    process = ros.run(sys.executable, "-c", PROGRAM, executable, module, int(number))
    assert process.wait() == 0
    assert "Traceback" not in process.output

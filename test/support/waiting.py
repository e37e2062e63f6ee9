"""Waiting on conditions, so that tests pass on a loaded machine and are quick on an idle one."""

import time

DEFAULT_TIMEOUT = 40.0  # seconds


def wait_until(condition, description="the condition", timeout=DEFAULT_TIMEOUT):
    """Return the first true value of `condition()`, or fail naming what did not happen."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout:g} s for {description}"
        time.sleep(0.01)
    return value

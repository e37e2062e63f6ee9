"""Two network namespaces that are joined by a link, and reach nothing else."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from support.waiting import wait_until

ADDRESSES = ("192.0.2.1", "192.0.2.2")


def run_command(command, text=None):
    words = command.split()
    return subprocess.run(words, input=text, text=True, check=True, capture_output=True, timeout=30)


def is_connected(host):
    return "state UP" in run_command(f"ip -n {host} link show wire").stdout


@contextmanager
def create_hosts():
    """Give the namespaces' names, or skip the test. The link is `wire` in each."""
    if not shutil.which("ip"):
        pytest.skip("needs iproute2")
    names = [f"bp-host{index}-{os.getpid()}" for index in range(2)]
    with ExitStack() as stack:
        for name in names:
            try:
                run_command(f"ip netns add {name}")
            except subprocess.CalledProcessError as error:
                pytest.skip(f"cannot create a network namespace: {error.stderr.strip()}")
            stack.callback(run_command, f"ip netns delete {name}")
        run_command(f"ip -n {names[0]} link add wire type veth peer name wire netns {names[1]}")
        for name, address in zip(names, ADDRESSES, strict=True):
            run_command(f"ip -n {name} address add {address}/24 dev wire")
            run_command(f"ip -n {name} link set lo up")
            run_command(f"ip -n {name} link set wire up")
        # Fast DDS uses only the links that are up when it starts, and the kernel can take a second.
        wait_until(lambda: all(map(is_connected, names)), "the link")
        yield names


def get_host_prefix(host, **variables):
    """The words that run a command on `host`, with `variables` in its environment."""
    assignments = [f"{name}={value}" for name, value in variables.items()]
    return ["ip", "netns", "exec", host, "env", "-u", "ROS_LOCALHOST_ONLY", *assignments]

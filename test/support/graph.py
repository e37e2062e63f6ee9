"""The processes and the probe of one test."""

import os
import signal
from functools import cached_property

import yaml

from support.processes import CHECKOUT, Process, get_node_command, prepend_python_path


class Graph:
    """Starts processes on the test's domain. The `ros` fixture ends them."""

    def __init__(self, directory, workspace):
        self._directory = directory
        self._workspace = workspace
        self._processes = []

    @cached_property
    def probe(self):
        from support.probe import Probe  # imports rclpy, which ROS-free tests do without

        return Probe()

    def start(self, executable, parameters=None, *, files=(), arguments=(), prefix=()):
        """Start a node. `parameters` override the YAML `files`; `arguments` follow --ros-args."""
        if parameters:
            path = self._directory / f"parameters-{len(self._processes)}.yaml"
            path.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
            files = [*files, path]
        options = [word for path in files for word in ("--params-file", path)]
        return self.run(*prefix, *get_node_command(executable), "--ros-args", *options, *arguments)

    def run(self, *command):
        """Start any command. It can import the checkout and `support`."""
        return self._spawn(command, prepend_python_path(os.environ, CHECKOUT, CHECKOUT / "test"))

    def ros2(self, *arguments):
        """Start `ros2 ...` on a colcon build of the checkout, or skip the test."""
        return self.run_installed("ros2", *arguments)

    def run_installed(self, *command):
        """Start a command with a colcon build of the checkout sourced, or skip the test."""
        workspace = self._workspace()
        environment = prepend_python_path(workspace.get_environment(), CHECKOUT / "test")
        return self._spawn(workspace.wrap_command(command), environment)

    def _spawn(self, command, environment):
        log = self._directory / f"process-{len(self._processes)}.log"
        self._processes.append(Process(command, environment, log))
        return self._processes[-1]

    def close(self):
        # A node that is killed leaves half a megabyte of shared memory behind.
        for process in self._processes:
            process.signal_group(signal.SIGINT)
        for number, process in enumerate(self._processes):
            process.kill(grace=3.0)
            print(f"--- process {number} ---\n{process.output}")  # pytest shows it on a failure
        if "probe" in vars(self):
            self.probe.close()

"""A colcon build of the checkout, in an environment that has the launch packages.

That is the one running the tests (a sourced ROS 2), or the prefix that BP_LAUNCH_ENV names.
"""

import os
import shutil
import subprocess

import pytest

from support.processes import CHECKOUT


class Workspace:
    """Builds the checkout in `directory`, or skips the test if the tools are missing."""

    def __init__(self, directory):
        self._directory = directory
        path = self.get_environment()["PATH"]
        missing = [
            tool for tool in ("colcon", "ros2", "launch_test") if not shutil.which(tool, path=path)
        ]
        if missing:
            reason = f"no {', '.join(missing)}: source a ROS 2 or set BP_LAUNCH_ENV"
            (pytest.fail if os.environ.get("BP_LAUNCH_ENV") else pytest.skip)(reason)
        build = subprocess.run(
            ["colcon", "build", "--paths", CHECKOUT],
            cwd=directory,
            env=self.get_environment(),
            capture_output=True,
            text=True,
        )
        assert build.returncode == 0, build.stdout + build.stderr

    @staticmethod
    def get_environment():
        environment = dict(os.environ)
        if prefix := environment.get("BP_LAUNCH_ENV"):
            environment["PATH"] = f"{prefix}/bin{os.pathsep}{environment['PATH']}"
            environment["AMENT_PREFIX_PATH"] = prefix
            # The rclpy wheels set these two for their own libraries; the prefix has its own.
            if environment.pop("_ROS_WHEELS_BOOTSTRAP_COMPLETE", None):
                del environment["LD_LIBRARY_PATH"]
        return environment

    def wrap_command(self, command):
        """`command`, run with the build sourced."""
        setup = self._directory / "install" / "local_setup.sh"
        return ["sh", "-c", '. "$0" && exec "$@"', setup, *command]

"""The fixtures that all tests can use."""

import os
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import pytest

from bp_pid_controller.ros.private_domain import reserve_private_domain
from support.graph import Graph
from support.workspace import Workspace


@pytest.fixture(scope="session")
def test_data():
    """The directory of recordings and logs that are too large to ship."""
    directory = os.environ.get("BP_TEST_DATA")
    if not directory:
        pytest.skip("BP_TEST_DATA does not name a directory of test data")
    return Path(directory).resolve()


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def ros(request, tmp_path_factory):
    """A Graph on a ROS domain of its own, with ROS_HOME in a temporary directory."""
    if not find_spec("rclpy"):
        pytest.skip("no rclpy: source a ROS 2 or install the `ros` extra")
    directory = tmp_path_factory.mktemp("ros")
    with (
        reserve_private_domain() as variables,
        patch.dict(os.environ, variables, ROS_HOME=str(directory)),
    ):
        graph = Graph(directory, lambda: request.getfixturevalue("workspace"))
        yield graph
        graph.close()

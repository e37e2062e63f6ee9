"""Runs each launch_*.py under test/ with launch_testing, on a colcon build of the checkout."""

from pathlib import Path

import pytest

FILES = sorted(Path(__file__).parent.rglob("launch_*.py"))


@pytest.mark.launch_test
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_under_launch_testing(ros, path):
    assert ros.run_installed("launch_test", path).wait(timeout=200) == 0

"""Parameters and ports as declared, and nodes on a machine without ROS."""

import math
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bp_core.errors import InputError
from bp_core.ros import Parameter
from bp_core.ros.ports import broadcast_parameter

RATE = Parameter("rate", 50.0, "", unit="Hz", above=0, maximum=500)


@pytest.mark.parametrize(
    ("given", "value"), [(2, 2.0), (500.0, 500.0), ("1e-3", 0.001), (None, 50.0)]
)
def test_a_float_is_accepted_however_yaml_read_it(given, value):
    assert RATE.validate(given) == value
    assert type(RATE.validate(given)) is float


@pytest.mark.parametrize("given", [0, -1.0, 501, math.nan, math.inf, True, "fast", [1.0]])
def test_a_bad_value_is_refused_with_the_name_and_the_range(given):
    expected = "parameter 'rate' must be a number > 0 and <= 500 (Hz), not"
    with pytest.raises(InputError, match=re.escape(expected)):
        RATE.validate(given)


def test_whole_numbers_choices_and_lists():
    count = Parameter("count", 1, "", minimum=1)
    assert type(count.validate(3.0)) is int
    with pytest.raises(InputError, match="a whole number >= 1"):
        count.validate(2.5)
    with pytest.raises(InputError, match="one of a, b"):
        Parameter("kind", "a", "", choices=("a", "b")).validate("c")
    assert Parameter("joints", ("motor",), "").validate("left") == ("left",)
    assert Parameter("gains", (), "", kind=float).validate([1, 2]) == (1.0, 2.0)


def test_a_list_has_one_value_or_one_for_each_joint():
    assert broadcast_parameter({"kp": (1.0,)}, "kp", "abc") == (1.0, 1.0, 1.0)
    with pytest.raises(InputError, match="'kp' must have one value, or one for each of the 3"):
        broadcast_parameter({"kp": (1.0, 2.0)}, "kp", "abc")


@pytest.mark.parametrize("module", ["controller.bp_pid_node", "watchdog.watchdog_node"])
def test_without_rclpy_a_node_says_what_to_install(module):
    hidden = "import sys; sys.modules['rclpy'] = None"  # Python's mark for a missing module
    program = f"{hidden}; from bp_pid_controller.ros.{module} import main; main()"
    checkout = Path(__file__).parents[3]
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, cwd=checkout)
    assert result.returncode == 1
    assert b"bp_pid_controller[ros]" in result.stderr
    assert b"Traceback" not in result.stderr

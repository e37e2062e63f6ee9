"""Starting `bp-pid commission`, and reading the config that it writes."""

import sys

from bp_core.ros.parameter_files import read_node_parameters

COMMISSION = (sys.executable, "-m", "bp_pid_controller.cli", "commission")
# The left wheel, then the right. Together they have all four polarities of motor and encoder.
WIRINGS = (
    {"motor_signs": [1, -1], "encoder_signs": [1, -1]},
    {"motor_signs": [-1, 1], "encoder_signs": [1, -1]},
)


def pipe_answers(wiring):
    """The command prefix that confirms the start, and tells how each wheel turned."""
    answers = ["yes", *("y" if sign > 0 else "n" for sign in wiring["motor_signs"])]
    return ["sh", "-c", f'printf "%s\\n" {" ".join(answers)} | "$@"', "sh"]


def read_config(path):
    return read_node_parameters(path, "/bp_pid_node")


def assert_config_matches(path, wiring, top_speed):
    config = read_config(path)
    assert config["command.scale"] == wiring["motor_signs"]
    assert config["feedback.scale"] == wiring["encoder_signs"]
    assert all(abs(speed / top_speed - 1) < 0.1 for speed in config["max_speed"])

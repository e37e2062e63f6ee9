"""Which settings stop a launch, and which only get a warning."""

import importlib

import pytest

from bp_core.errors import InputError
from bp_core.executables import find_node_modules
from bp_core.ros.interface import find_intended_limit
from bp_pid_controller.ros.controller.interface import INTERFACE
from bp_pid_controller.ros.controller.launch_settings import validate_launch_settings

OWN_NAMES = [each.name for each in INTERFACE.parameters]
NODES = {"/left/bp_pid_node": OWN_NAMES, "/left/watchdog_node": ["joints"]}


def validate_setting(tmp_path, section, name):
    path = tmp_path / "robot.yaml"
    path.write_text(f"{section}: {{ros__parameters: {{{name}: 1}}}}")
    return validate_launch_settings({}, path, NODES)


@pytest.mark.parametrize(
    ("section", "name", "cause"),
    [
        ("/**", "sped_limit", "nearest parameter is 'speed_limit'"),
        ("/**", "Speed_Limit", "nearest parameter is 'speed_limit'"),
        ("/**", "max_accel", "nearest parameter is 'max_acceleration'"),
        ("/**", "linear.x.max_jerk", "nearest parameter is 'linear.x."),
        ("/**", "linear.z.max_velocity", "nearest parameter is 'linear."),
        ("/**", "velocity_limit", "no node here takes it"),
        ("/**", "cmd_vel_timeout", "no node here takes it"),
        ("/**", "feedback.max_speed", "unknown limit"),
        ("bp_pid_node", "speed_limit", "does not match the controller"),
        ("/**/watchdog_node", "speed_limit", "does not match the controller"),
    ],
)
def test_a_limit_that_reaches_no_node_is_an_error(tmp_path, section, name, cause):
    with pytest.raises(InputError, match=cause):
        validate_setting(tmp_path, section, name)


@pytest.mark.parametrize(
    ("section", "name", "expected"),
    [
        ("/**", "speed_limit", []),
        ("/**", "colour", ["ignoring parameter 'colour'"]),
        ("amcl", "max_particles", ["ignoring all under '/amcl'"]),
    ],
)
def test_other_settings_get_a_warning_at_most(tmp_path, section, name, expected):
    assert [text.split(" in ")[0] for text in validate_setting(tmp_path, section, name)] == expected


def test_a_limit_as_a_launch_argument_is_an_error():
    with pytest.raises(InputError, match="unused limit speed_limt:=5"):
        validate_launch_settings({"speed_limt": "5"}, None, NODES)
    (warning,) = validate_launch_settings({"tuner": "fixed", "max_range": "5"}, None, NODES)
    assert warning.startswith("ignoring tuner:=fixed")


def test_no_parameter_of_another_node_looks_like_a_misspelt_limit():
    interfaces = [importlib.import_module(each).INTERFACE for each in find_node_modules().values()]
    names = {each.name for interface in interfaces for each in interface.parameters}
    others = names - set(OWN_NAMES)
    assert [name for name in others if find_intended_limit(name, INTERFACE.parameters)] == []

"""`hardware.launch.py` as it is typed, and as it is included."""

import pytest

pytest.importorskip("rclpy")

from rcl_interfaces.srv import GetParameters

from support.fake_drivers import MicroRos

pytestmark = pytest.mark.launch_test

ROBOT = """
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace
from launch_ros.substitutions import FindPackageShare
from launch.launch_description_sources import PythonLaunchDescriptionSource

def generate_launch_description():
    path = [FindPackageShare("bp_pid_controller"), "/launch/hardware.launch.py"]
    included = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(path),
        launch_arguments=[("driver", "micro_ros"), ("max_speed", "30")],
    )
    return LaunchDescription([PushRosNamespace("left"), included])
"""


def launch_with_config(ros, tmp_path, text, *arguments):
    config = tmp_path / "robot.yaml"
    config.write_text(text)
    arguments = ["driver:=micro_ros", f"config:={config}", *arguments]
    return ros.ros2("launch", "bp_pid_controller", "hardware.launch.py", *arguments)


def test_it_names_what_it_ignores_and_always_keeps_the_heartbeat(ros, tmp_path):
    text = (
        "/**: {ros__parameters: {watchdog: false, colour: red, speed_limit: 20}}\n"
        "amcl: {ros__parameters: {max_particles: 5}}\n"
    )
    process = launch_with_config(ros, tmp_path, text, "max_speed:=32", "tuner:=fixed")
    MicroRos(ros.probe).spin_up()
    for ignored in ("parameter 'colour'", "all under '/amcl'", "tuner:=fixed"):
        assert f"ignoring {ignored}" in process.output
    assert process.output.count("ignoring") == 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("max_speed: 30, max_accel: 5", "unknown limit 'max_accel'"),
        ("max_speed: 30, angular.z.max_velocity: 1", "unused limit 'angular.z.max_velocity'"),
        ("speed_limit: 5", "bp-pid commission --driver micro_ros"),
    ],
)
def test_a_bad_limit_stops_the_launch(ros, tmp_path, settings, cause):
    process = launch_with_config(ros, tmp_path, f"/**: {{ros__parameters: {{{settings}}}}}")
    assert process.wait() == 1
    assert cause in process.output
    assert "Traceback" not in process.output


def test_a_namespace_that_was_pushed_gets_a_state_file_of_its_own(ros, tmp_path):
    robot = tmp_path / "robot.launch.py"
    robot.write_text(ROBOT)
    ros.ros2("launch", robot)
    request = GetParameters.Request(names=["state_file"])
    (value,) = ros.probe.call("/left/bp_pid_node/get_parameters", GetParameters, request).values
    assert value.string_value.endswith("/left-micro_ros.json")

"""From miswired motors to driving, with the installed commands and `ros2 launch`."""

import pytest
import yaml

pytest.importorskip("rclpy")

from bp_pid_controller.sim.mujoco_robot.robot import TOP_SPEED
from support.commissioning import WIRINGS, assert_config_matches, pipe_answers
from support.robot_checks import RobotDriver, check_lifting

pytestmark = pytest.mark.launch_test


def test_a_commissioned_robot_drives_forward(ros, tmp_path):
    wiring, plant_config, config = WIRINGS[1], tmp_path / "plant.yaml", tmp_path / "mine.yaml"
    plant_config.write_text(yaml.safe_dump({"/**": {"ros__parameters": wiring}}))
    arguments = ["controller:=false", "lifted:=true", f"plant_config:={plant_config}"]
    ros.ros2("launch", "bp_pid_controller", "robot.launch.py", *arguments)
    command = ["ros2", "run", "bp_pid_controller", "bp-pid", "commission", "--driver", "mujoco"]
    assert ros.run_installed(*pipe_answers(wiring), *command, "--out", config).wait(60) == 0
    assert_config_matches(config, wiring, TOP_SPEED)

    arguments = ["driver:=mujoco", f"config:={config}"]
    launch = ros.ros2("launch", "bp_pid_controller", "hardware.launch.py", *arguments)
    launch.wait_for_output("right_wheel: restored from")
    robot = RobotDriver(ros.probe)
    robot.set_lifted(False)
    check_lifting(robot)
    assert robot.truth[-1].pose.pose.position.x > 0.1

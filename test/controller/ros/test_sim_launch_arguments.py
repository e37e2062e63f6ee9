"""`ros2 launch bp_pid_controller sim.launch.py`, as it is typed."""

import numpy as np
import pytest
import scipy.signal

from bp_pid_controller.cli import main

pytest.importorskip("rclpy")
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

pytestmark = pytest.mark.launch_test


def launch(ros, *arguments):
    return ros.ros2("launch", "bp_pid_controller", "sim.launch.py", *arguments)


def test_a_fitted_motor_runs_from_its_plant_config(ros, tmp_path):
    time = np.arange(600) / 100
    command = np.repeat([0, 100, 255, 60, -200, 150], 100)
    speed = scipy.signal.lfilter([0, 0.1 * 0.4], [1, -0.9], command)  # 102 rad/s at full command
    log, config = tmp_path / "log.csv", tmp_path / "my motor.yaml"
    np.savetxt(
        log, np.c_[time, command, speed], delimiter=",", header="time,command,speed", comments=""
    )
    assert main(["fit", str(log), "--plant-config", str(config), "--plot", f"{log}.png"]) == 0

    process = launch(ros, f"config:={config}", "tuner:=model", "use_sim_time:=true")
    commands = ros.probe.record("/command", Float64)
    ros.probe.repeat("/setpoint", Float64(data=80.0))
    ros.probe.record("/joint_states", JointState).wait_for(
        lambda state: abs(state.velocity[0] - 80) < 1, count=20
    )
    commands.wait_for(lambda message: abs(message.data - 80 / 0.4) < 10, count=10)
    assert process.stop() == 0
    assert "Traceback" not in process.output


def test_a_missing_config_is_refused(ros):
    process = launch(ros, "config:=absent.yaml")
    assert process.wait() != 0
    assert "cannot read absent.yaml" in process.output

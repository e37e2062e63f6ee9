"""`bp-pid commission` as a process. A run takes real time, so a test's runs are concurrent."""

import os
import signal
import time
from contextlib import ExitStack
from pathlib import Path

import matplotlib.image
import pytest

pytest.importorskip("rclpy")

from std_msgs.msg import Bool, Float64, Float64MultiArray

from bp_pid_controller.cli import main
from bp_pid_controller.sim.mujoco_robot.robot import TOP_SPEED
from support.commissioning import (
    COMMISSION,
    WIRINGS,
    assert_config_matches,
    pipe_answers,
)
from support.fake_board import MOTOR, FakeBoard
from support.fake_drivers import CONFIGS
from support.waiting import wait_until

TIME_LIMIT = 60  # s


def test_every_polarity_is_found_on_the_robot_and_on_the_serial_board(ros, tmp_path):
    pytest.importorskip("mujoco")
    runs, deadline = [], time.monotonic() + TIME_LIMIT
    with ExitStack() as stack:
        for index, wiring in enumerate(WIRINGS):
            out, namespace = tmp_path / f"robot{index}.yaml", f"robot{index}"
            parameters = wiring | {"lifted": True, "rate": 50}
            ros.start("robot_plant_node", parameters, arguments=["-r", f"__ns:=/{namespace}"])
            options = ["--driver", "mujoco", "--namespace", namespace, "--out", out]
            process = ros.run(*pipe_answers(wiring), *COMMISSION, *options)
            runs.append((process, out, wiring, TOP_SPEED))

            out, namespace = tmp_path / f"board{index}.yaml", f"board{index}"
            board = stack.enter_context(FakeBoard(tmp_path / f"port{index}"))
            vars(board).update(wiring)
            reversed_joint = ("left_wheel", "right_wheel")[wiring["motor_signs"].index(-1)]
            options = ["--driver", "serial", "--namespace", namespace, "--out", out]
            options += ["--port", board.port, "--counts-per-revolution", 1920]
            process = ros.run(*COMMISSION, *options, "--yes", "--reversed", reversed_joint)
            runs.append((process, out, wiring, MOTOR.top_speed))

        for process, path, wiring, top_speed in runs:
            assert process.wait(deadline - time.monotonic()) == 0
            assert_config_matches(path, wiring, top_speed)
            assert matplotlib.image.imread(path.with_suffix(".png")).std() > 0.05
        assert board.pwm == (0, 0)

        # The last board drives forward with the files that were written, and nothing else.
        state_file = Path(os.environ["ROS_HOME"], "bp_pid_controller/board1-serial-board1.json")
        files = [CONFIGS / "serial.yaml", out]
        ros.start("serial_bridge_node", files=files)
        controller = ros.start("bp_pid_node", {"state_file": str(state_file)}, files=files)
        for joint in ("left_wheel", "right_wheel"):
            ros.probe.repeat(f"{joint}/setpoint", Float64(data=10.0))
            controller.wait_for_output(f"{joint}: restored from")
        wait_until(lambda: [round(motor.speed) for motor in board.motors] == [10, 10], "speeds")


def test_however_it_is_interrupted_the_last_command_is_zero(ros):
    runs = {}
    for name in ("SIGINT", "SIGKILL", "SIGSTOP", "emergency_stop"):
        ros.start("motor_plant_node", {"rate": 20}, arguments=["-r", f"__ns:=/{name}"])
        config = Path(os.environ["ROS_HOME"], "plant.yaml")
        config.write_text(
            "/**: {ros__parameters: {joints: [motor], command: "
            "{topic: command, type: std_msgs/msg/Float64, field: data}}}"
        )
        options = ["--driver", "ros2_control", "--config", config, "--namespace", name, "--yes"]
        runs[name] = ros.run(*COMMISSION, *options), ros.probe.record(f"/{name}/command", Float64)
    stop = Bool(data=False)
    ros.probe.repeat("/emergency_stop/emergency_stop", stop)

    for name, (process, commands) in runs.items():
        commands.wait_for(lambda command: abs(command.data) > 0.1)
        if name == "emergency_stop":
            stop.data = True
        else:
            process.send_signal(getattr(signal, name))
    runs["SIGSTOP"][1].wait_for(lambda command: command.data == 0, count=50)
    runs["SIGSTOP"][0].send_signal(signal.SIGKILL)
    statuses = {name: process.wait() for name, (process, _) in runs.items()}
    assert (statuses["SIGINT"], statuses["emergency_stop"]) == (130, 1)
    for name, (process, commands) in runs.items():
        wait_until(lambda commands=commands: commands[-1].data == 0, f"zero after {name}")
        assert "Traceback" not in process.output
    assert not list(config.parent.glob("my_robot.yaml"))


def test_it_refuses_to_share_the_command_topic(ros):
    ros.probe.repeat("/commands", Float64MultiArray(data=[0.0, 0.0]))
    process = ros.run(*COMMISSION, "--driver", "mujoco", "--yes")
    assert process.wait() == 1
    assert "stop what else publishes on /commands: /probe" in process.output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--driver nothing", "must be one of joint_state, micro_ros"),
        ("--driver serial --yes", "needs --counts-per-revolution"),
        ("--driver vesc --port x", "--port is only for --driver serial"),
        ("--driver vesc --yes --reversed left", "the joints are motor"),
        ("--driver vesc --out existing.yaml", "add --overwrite"),
        ("--driver vesc --config existing.yaml", "unknown limit 'speed_limt'"),
        ("--driver vesc --wheel-radius 0.1", "must be given together"),
    ],
)
def test_bad_options_are_refused_before_any_motion(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    Path("existing.yaml").write_text("/**: {ros__parameters: {speed_limt: 5}}")
    assert main(["commission", *options.split()]) == 1
    assert message in capsys.readouterr().err

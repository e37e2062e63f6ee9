"""Commissioning and the ramp, with the nodes as processes.

Usage: PYTHONPATH=test python -m benchmarks.robot
"""

import os
import shutil
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.result_file import ResultTable, save_result
from bp_pid_controller.ros.private_domain import reserve_private_domain
from bp_pid_controller.sim.mujoco_robot.robot import TOP_SPEED
from support.commissioning import COMMISSION, WIRINGS, pipe_answers, read_config
from support.fake_board import MOTOR, FakeBoard
from support.fake_drivers import CONFIGS
from support.graph import Graph
from support.processes import CHECKOUT
from support.robot_checks import RobotDriver, measure_ramp_drift


def run_commissioning(directory: Path, driver: str, wiring: dict) -> tuple[float, float, int]:
    """Return the duration (s), the largest max_speed error, and the count of correct wheels."""
    out = directory / f"{driver}.yaml"
    options = ["--driver", driver, "--out", out, "--overwrite"]
    with ExitStack() as stack:
        graph = stack.enter_context(closing(Graph(directory, workspace=None)))
        if driver == "mujoco":
            graph.start("robot_plant_node", wiring | {"lifted": True})
        else:
            board = stack.enter_context(FakeBoard(directory / "port", latency_timer=0.016))
            vars(board).update(wiring)
            options += [
                "--port",
                board.port,
                "--counts-per-revolution",
                MOTOR.counts_per_revolution,
            ]
        start_time = time.monotonic()
        assert graph.run(*pipe_answers(wiring), *COMMISSION, *options).wait(120) == 0
        duration = time.monotonic() - start_time
    config, top_speed = read_config(out), TOP_SPEED if driver == "mujoco" else MOTOR.top_speed
    found = zip(config["command.scale"], config["feedback.scale"], strict=True)
    true = zip(wiring["motor_signs"], wiring["encoder_signs"], strict=True)
    error = max(abs(speed / top_speed - 1.0) for speed in config["max_speed"])
    return duration, error, sum(a == b for a, b in zip(found, true, strict=True))


def run_ramp(directory: Path) -> float:
    with closing(Graph(directory, workspace=None)) as graph:
        plant = {"start": "ramp", "lifted": True, "publish_clock": True, "real_time_factor": 10}
        graph.start("robot_plant_node", plant)
        graph.start("bp_pid_node", {"use_sim_time": True}, files=[CONFIGS / "mujoco.yaml"])
        return measure_ramp_drift(RobotDriver(graph.probe), duration=60.0)


def main() -> None:
    rows = []
    with reserve_private_domain() as variables, tempfile.TemporaryDirectory() as name:
        os.environ.update(variables, ROS_HOME=name)
        directory = Path(name)
        for driver in ("mujoco", "serial"):
            runs = [run_commissioning(directory, driver, wiring) for wiring in WIRINGS]
            durations, errors, counts = zip(*runs, strict=True)
            rows.append(
                [driver, f"{max(durations):.0f}", f"{100 * max(errors):.1f}", f"{sum(counts)}/4"]
            )
        shutil.copyfile(directory / "mujoco.png", CHECKOUT / "docs/images/commission.png")
        drift = run_ramp(directory)
    save_result(
        "robot",
        title="A whole robot",
        command="PYTHONPATH=test python -m benchmarks.robot",
        method=f"""The worse of two commissioning runs, on the MuJoCo robot and the fake serial
        board. With `cmd_vel` silent on the 8° ramp, the robot moved {1000 * drift:.1f} mm
        in a minute.""",
        tables=[
            ResultTable(["Driver", "Time, s", "`max_speed` error, %", "Polarities right"], rows)
        ],
    )


if __name__ == "__main__":
    main()

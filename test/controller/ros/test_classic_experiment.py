"""The textbook BP-PID on the single-loop DC drive follows a step and recovers from a load."""

import runpy

import numpy as np
import pytest

from support.processes import CHECKOUT
from support.waiting import DEFAULT_TIMEOUT


def start_processes(ros):
    files = [CHECKOUT / "config/classic.yaml"]
    ros.start("motor_plant_node", {"publish_clock": True}, files=files)
    ros.start("bp_pid_node", {"use_sim_time": True}, files=files)


def launch(ros):
    arguments = ["config:=classic.yaml", "use_sim_time:=true"]
    ros.ros2("launch", "bp_pid_controller", "sim.launch.py", *arguments)


@pytest.mark.parametrize(
    "start", [start_processes, pytest.param(launch, marks=pytest.mark.launch_test)]
)
def test_speed_and_gains_converge(ros, start):
    experiment = runpy.run_path(str(CHECKOUT / "benchmarks/classic_experiment.py"))
    start(ros)
    trace = experiment["run_scenario"](experiment["CASE"], DEFAULT_TIMEOUT)

    error = trace.speed / experiment["RATED_SPEED"] - 1.0
    load_time = experiment["LOAD"].time
    before_load = (trace.time > load_time - 0.5) & (trace.time < load_time)
    at_end = trace.time > trace.time[-1] - 0.5
    assert trace.fault is None
    assert error.max() < 0.05
    assert error[trace.time > load_time].min() < -0.05, "the load was never felt"
    assert np.abs(error[before_load | at_end]).max() < 0.005

    gains = trace.gains / trace.gains[0]
    assert np.all(np.ptp(gains, axis=0) > 0.02)
    assert np.all(np.ptp(gains[at_end], axis=0) < 0.001)

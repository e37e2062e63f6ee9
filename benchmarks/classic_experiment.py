"""Runs the classic experiment on a running `sim.launch.py config:=classic.yaml`.

Usage: python -m benchmarks.classic_experiment PLOT
"""

import argparse

from benchmarks.result_file import ResultTable, save_result
from bp_pid_controller.ros.demo.scenario_runner import run_scenario
from bp_pid_controller.sim.metrics import measure
from bp_pid_controller.sim.plots import plot_traces
from bp_pid_controller.sim.presets import PRESETS
from bp_pid_controller.sim.runner import Case
from bp_pid_controller.sim.scenarios import Event, Scenario

DRIVE = PRESETS["thyristor_drive"]
RATED_SPEED = 104.72  # rad/s, 1000 rpm
RATED_TORQUE = 55.0 * DRIVE.motor_constant  # N m, at 55 A
STEP = Event(0.2, "setpoint", RATED_SPEED / DRIVE.top_speed)
LOAD = Event(2.5, "load", RATED_TORQUE / DRIVE.stall_torque)
CASE = Case(DRIVE, Scenario(5.0, (STEP, LOAD)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("plot", help="where to save speed, command and the three gains")
    plot = parser.parse_args().plot
    trace = run_scenario(CASE, timeout=60.0)
    metrics = measure(CASE, trace)
    row = [
        f"{100 * metrics.overshoot:.1f}",
        f"{metrics.settling_time:.2f}",
        f"{metrics.load_recovery:.2f}",
        f"{abs(trace.speed[-1] - RATED_SPEED):.4f}",
        trace.fault or "none",
    ]
    header = ["Overshoot, %", "Settling, s", "Load recovery, s", "Final error, rad/s", "Fault"]
    save_result(
        "textbook_experiment",
        title="The classic experiment",
        command="python -m benchmarks.classic_experiment classic.png",
        method="""[Set-up](simulation.md#the-classic-experiment). Settling is to 5 % of the step,
        and recovery to 2 % of top speed, in simulated time.""",
        tables=[ResultTable(header, [row])],
    )
    title = "Textbook BP-PID on a single-loop DC drive: rated speed, then rated load"
    plot_traces({"textbook": trace}, plot, title, CASE.scenario.events)


if __name__ == "__main__":
    main()

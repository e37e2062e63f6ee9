"""The controller tunes itself on a simulated motor, each a ROS 2 node in its own process."""

from pathlib import Path

import numpy as np

from bp_pid_controller import BpPid
from bp_pid_controller.ros.demo.client import run_simulation
from bp_pid_controller.ros.demo.motor_plot import plot_demo
from bp_pid_controller.ros.demo.scenario_runner import run_scenario
from bp_pid_controller.sim.metrics import measure
from bp_pid_controller.sim.presets import DEFAULT_PRESET, PRESETS
from bp_pid_controller.sim.runner import Case, Trace, run
from bp_pid_controller.sim.scenarios import Event, Scenario

REPEATING_LOAD = Event(8.5, "periodic_load", 0.12)
SCENARIO = Scenario(
    24.0,
    (
        Event(0.3, "setpoint", 0.5),
        Event(1.3, "setpoint", 0.2),
        Event(2.1, "setpoint", -0.4),
        Event(3.0, "setpoint", 0.6),
        Event(3.9, "load", 0.25),
        Event(4.7, "load", 0.0),
        Event(5.5, "inertia", 3.0),
        Event(5.9, "setpoint", 0.2),
        Event(7.1, "setpoint", 0.4),
        REPEATING_LOAD,
    ),
)
CASE = Case(PRESETS[DEFAULT_PRESET], SCENARIO)
MAX_SPEED = 30.0  # rad/s; all that the controller is told of the motor
REAL_TIME_FACTOR = 2.0
RIPPLE_WINDOW = 3.0  # s
TIMEOUT = 25.0  # real seconds without progress


def run_motor_demo(plot: Path, tuner: str) -> int:
    """Print the run's progress and figures, save its plot, and return the exit status."""
    print(
        f"bp_pid_node (tuner {tuner}) knows one thing of the motor in motor_plant_node: "
        f"max_speed {MAX_SPEED:g} rad/s.\n"
        f"The run takes {SCENARIO.duration / REAL_TIME_FACTOR:g} s. Loads are of stall torque.\n"
        "\n    s    rad/s       kp       ki   next",
        flush=True,
    )
    plant = {"publish_clock": True, "rate": CASE.rate, "real_time_factor": REAL_TIME_FACTOR}
    controller = {
        "use_sim_time": True,
        "max_speed": MAX_SPEED,
        "tuner": tuner,
        "setpoint_timeout": 0,
        "plot_rate": 50,
    }
    with run_simulation({"motor_plant_node": [plant], "bp_pid_node": [controller]}) as arguments:
        trace = run_scenario(CASE, TIMEOUT, _print_event, arguments)
    baseline = run(CASE, BpPid(MAX_SPEED, tuner="bp-frozen"))  # the same scenario, without ROS
    _print_metrics(trace, baseline)
    captions = {
        each.time: _describe_event(each) for each in SCENARIO.events if each.kind != "setpoint"
    }
    plot_demo(plot, tuner, trace, baseline, captions, REPEATING_LOAD.time)
    print(f"Plot of speed, error, command and gains: {plot}")
    return 1 if trace.fault else 0


def _print_event(event: Event, now: dict[str, float]) -> None:
    figures = f"{event.time:5.1f} {now['speed']:8.2f} {now['kp']:8.4f} {now['ki']:8.4f}"
    print(f"{figures}   {_describe_event(event)}", flush=True)


def _describe_event(event: Event) -> str:
    if event.kind == "setpoint":
        return f"step to {event.value * CASE.motor.top_speed:.2f} rad/s"
    if event.kind == "inertia":
        return f"inertia times {event.value:g}"
    return f"{'repeating load' if event is REPEATING_LOAD else 'load'} {event.value:.0%}"


def _measure_ripple(trace: Trace, start_time: float) -> float:
    """The RMS speed error over `RIPPLE_WINDOW`, rad/s."""
    window = (trace.time >= start_time) & (trace.time < start_time + RIPPLE_WINDOW)
    return float(np.sqrt(np.mean(np.square(trace.speed - trace.setpoint)[window])))


def _print_metrics(trace: Trace, baseline: Trace) -> None:
    first_ripple = _measure_ripple(trace, REPEATING_LOAD.time)
    end_start = SCENARIO.duration - RIPPLE_WINDOW
    metrics = measure(CASE, trace)
    error = float(np.median(np.abs(trace.speed - trace.setpoint)))
    print(
        f"\nMedian speed error  {error:.3f} rad/s ({error / CASE.motor.top_speed:.2%} of top speed)"
        f"\nOvershoot           {metrics.overshoot:.1%} on average, "
        f"{metrics.worst_overshoot:.1%} at worst"
        f"\nSettling time       {metrics.settling_time:.2f} s on average"
        f"\nRecovery from load  {metrics.load_recovery:.2f} s on average"
        f"\nRepeating load      {first_ripple:.3f} rad/s RMS at first, "
        f"{_measure_ripple(trace, end_start):.3f} at the end "
        f"({_measure_ripple(baseline, end_start):.3f} with no online learning)"
        f"\nFault               {trace.fault or 'none'}"
    )

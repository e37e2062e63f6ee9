"""`bp-pid simulate`."""

import json
import math
from argparse import Namespace
from pathlib import Path

import numpy as np

from bp_core.errors import InputError
from bp_core.files import atomic_write, refuse_overwriting
from bp_pid_controller import TUNERS, BpPid
from bp_pid_controller.cli import output
from bp_pid_controller.cli.options.simulate import DEFAULT_TUNERS
from bp_pid_controller.control.status import Gains
from bp_pid_controller.ros.plant.motor_plant_node import INTERFACE
from bp_pid_controller.sim.fixed_gains import recommend_motor_gains
from bp_pid_controller.sim.metrics import Metrics, compute_unavoidable_error, measure
from bp_pid_controller.sim.plant_config import read_plant_config
from bp_pid_controller.sim.presets import preset
from bp_pid_controller.sim.runner import Case, Trace, run
from bp_pid_controller.sim.scenarios import SCENARIOS, Scenario, draw_duty_cycle

MAX_SAMPLE_COUNT = 5_000_000  # over all tuners; each takes about 100 bytes
HEADINGS = ("tuner", "avoidable error", "overshoot", "worst", "settling", "load recovery")


def main(options: Namespace) -> None:
    plot = output.choose_plot_path(options, "bp_pid_simulation.png")
    refuse_overwriting(options.plant, plot, options.csv)
    requested = options.tuner or DEFAULT_TUNERS
    tuners = TUNERS if "all" in requested else tuple(dict.fromkeys(requested))
    if options.gains and "fixed" not in tuners:
        raise InputError("--gains is for the tuner fixed: add it to --tuner")
    case = _create_case(options)
    if case.scenario.duration * case.rate * len(tuners) > MAX_SAMPLE_COUNT:
        raise InputError(f"that is over {MAX_SAMPLE_COUNT:,} samples: lower --duration or --rate")

    fixed = Gains(*options.gains or recommend_motor_gains(case.motor, 1.0 / case.rate))
    traces = {}
    for tuner in tuners:
        gains = fixed._asdict() if tuner == "fixed" else {}
        controller = BpPid(case.max_speed, case.motor.max_command, tuner, **gains)
        traces[tuner] = run(case, controller, record_gains=bool(plot or options.csv))
    floor = compute_unavoidable_error(case)
    results = {tuner: measure(case, trace, floor=floor) for tuner, trace in traces.items()}

    name = options.plant.name if options.plant else options.preset
    title = f"{name}, {options.scenario}: {case.scenario.duration:g} s at {case.rate:g} Hz"
    if options.json:
        print(json.dumps({t: _convert_to_json(results[t], traces[t]) for t in tuners}, indent=2))
    else:
        print(f"{title}, top speed {case.motor.top_speed:.4g} rad/s\n")
        _print_table(results, traces)
        if "fixed" in tuners:
            origin = "as given" if options.gains else "tuned with the true motor known"
            print(f"\nfixed has kp {fixed.kp:.4g}, ki {fixed.ki:.4g}, kd {fixed.kd:.4g}, {origin}.")
    if options.csv:
        _write_csv(options.csv, traces)
        output.report_saved_file(options.csv)
    if plot:
        from bp_pid_controller.sim.plots import plot_traces

        plot_traces(traces, plot, title, case.scenario.events)
        output.report_saved_file(plot)


def _create_case(options: Namespace) -> Case:
    motor, rate = preset(options.preset), None
    if options.plant:
        declared = {parameter.name: parameter for parameter in INTERFACE.parameters}
        motor, rate = read_plant_config(options.plant, declared)
        low, high = declared["rate"].minimum or 0, declared["rate"].maximum or math.inf
        if rate is not None and not low <= rate <= high:
            raise InputError(f"{options.plant}: rate must be from {low:g} to {high:g} Hz")
        if not motor.top_speed:
            raise InputError(f"{options.plant}: the supply is too weak to turn this motor")
    return Case(
        motor, _select_scenario(options), options.rate or rate or Case.rate, seed=options.seed
    )


def _select_scenario(options: Namespace) -> Scenario:
    if options.scenario == "random":
        return draw_duty_cycle(options.seed, options.duration or 60.0)
    if options.scenario not in SCENARIOS:
        raise InputError(f"--scenario must be one of {', '.join(SCENARIOS)} or random")
    if options.duration:
        raise InputError("--duration is for --scenario random; the others have a fixed duration")
    return SCENARIOS[options.scenario]


def _convert_to_json(metrics: Metrics, trace: Trace) -> dict[str, float | str | None]:
    results = {k: None if math.isnan(v) else v for k, v in metrics._asdict().items()}
    return {**results, "fault": trace.fault}


def _print_table(results: dict[str, Metrics], traces: dict[str, Trace]) -> None:
    formats = ("{:.3%}", "{:.1%}", "{:.1%}", "{:.3f} s", "{:.3f} s")
    rows = [list(HEADINGS)]
    for tuner, metrics in results.items():
        pairs = zip(formats, metrics, strict=True)
        rows.append([tuner, *("-" if math.isnan(v) else form.format(v) for form, v in pairs)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="   ")
    for tuner, trace in traces.items():
        if trace.fault:
            print(f"{tuner} reported a fault: {trace.fault}")


def _write_csv(path: Path, traces: dict[str, Trace]) -> None:
    first = next(iter(traces.values()))
    columns = {"time_s": first.time, "setpoint_rad_s": first.setpoint}
    for tuner, trace in traces.items():
        signals = {
            "speed_rad_s": trace.measured,
            "true_rad_s": trace.speed,
            "command": trace.command,
        }
        signals.update(zip(Gains._fields, trace.gains.T, strict=True))
        columns.update({f"{tuner}/{name}": values for name, values in signals.items()})
    with atomic_write(path) as file:
        rows = np.column_stack(list(columns.values()))
        np.savetxt(file, rows, "%.9g", ",", header=",".join(columns), comments="")

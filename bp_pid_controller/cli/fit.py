"""`bp-pid fit`."""

import json
from argparse import Namespace
from dataclasses import fields

from bp_core.files import refuse_overwriting
from bp_core.table_options import TableOptions, select_table_options
from bp_pid_controller.cli import output
from bp_pid_controller.sim.fitting import LogOptions, MotorFit, MotorLog, fit_log
from bp_pid_controller.sim.fixed_gains import LoopDesign, compute_max_slope, design_loop
from bp_pid_controller.sim.plant_config import write_plant_config

MAX_DEFAULT_LOOP_RATE = 100.0  # Hz; a log is often faster than the loop that will use the gains
JSON_FIELDS = ("gain", "time_constant", "delay", "deadband", "fit", "bend", "offset", "noise")


def main(options: Namespace) -> None:
    plot = output.choose_plot_path(options, f"{options.log.resolve().stem}_fit.png")
    refuse_overwriting(options.log, plot, options.plant_config, options.yaml)
    arguments = dict(vars(options))
    arguments["table"] = TableOptions(**select_table_options(arguments))
    log_options = LogOptions(**{field.name: arguments[field.name] for field in fields(LogOptions)})
    log, fit = fit_log(options.log, log_options, options.max_command)

    rate = options.loop_rate or min(max(round(1.0 / log.period, 1), 1.0), MAX_DEFAULT_LOOP_RATE)
    design = _design_loop_for_fit(log, fit, 1.0 / rate)
    notes = list(fit.notes)
    if log.speed_unit is None:
        notes.append(
            "The YAML and plant config assume a speed in rad/s; "
            "else give --speed-unit or --counts-per-revolution."
        )
    if options.max_command is None:
        full_command = log.neutral + max(design.limits, key=lambda limit: (abs(limit), limit))
        notes.append(f"Full command is assumed to be {full_command:g}; else give --max-command.")

    if options.json:
        print(
            json.dumps(
                _serialize(log, fit, notes) | output.serialize_design(design, rate), indent=2
            )
        )
    else:
        print(*log.describe(), "", *_format_model(log, fit), *notes, sep="\n")
        print(f"\nFixed gains for firmware, in a loop at {rate:g} Hz:")
        unit = log.speed_unit or "unit of speed"
        print(*output.format_firmware_gains(design, 1.0 / rate, unit), sep="\n")

    per_radian = design.scale_gains(1.0 / log.radians_per_second)
    output.export_yaml(options, {options.joint or "motor": per_radian}, 1.0 / rate)
    if options.plant_config:
        motor = fit.to_motor_parameters(log.radians_per_second)
        write_plant_config(options.plant_config, motor, rate)
        output.report_saved_file(options.plant_config)
    if plot:
        from bp_pid_controller.sim.fitting.plot import plot_fit

        plot_fit(log, fit, plot, options.log.name)
        output.report_saved_file(plot)


def _design_loop_for_fit(log: MotorLog, fit: MotorFit, period: float) -> LoopDesign:
    design = design_loop(
        compute_max_slope(fit.bend) * fit.gain / fit.time_constant,
        fit.time_constant,
        fit.delay,
        period=period,
        noise=fit.noise,
        max_command=fit.max_command,
    )
    if not log.neutral:
        return design
    # A driver with a neutral may have no valid range on the side that was not logged.
    low, high = design.limits
    limits = (low if log.command.min() < 0.0 else 0.0, high if log.command.max() > 0.0 else 0.0)
    return design._replace(limits=limits, neutral=log.neutral)


def _serialize(log: MotorLog, fit: MotorFit, notes: list[str]) -> dict[str, object]:
    return {name: getattr(fit, name) for name in (*JSON_FIELDS, "step_delay", "extrapolated")} | {
        "neutral": log.neutral,
        "time": log.time_name,
        "command": log.command_name,
        "speed": log.speed_name,
        "speed_unit": log.speed_unit,
        "rows": log.row_count,
        "runs": len(log.run_starts),
        "notes": [*log.remarks, *notes],
    }


def _format_model(log: MotorLog, fit: MotorFit) -> list[str]:
    at_steps = "" if fit.step_delay is None else f" ({fit.step_delay * 1e3:.1f} ms at the steps)"
    rows = {
        "gain": f"{fit.gain:.4g} {log.speed_unit or 'speed'} per unit of command",
        "time constant": f"{fit.time_constant * 1e3:.1f} ms",
        "delay": f"{fit.delay * 1e3:.1f} ms{at_steps}",
        "deadband": f"{fit.deadband:.4g} ({fit.deadband / fit.max_command:.0%} of full command)",
        "neutral": log.neutral and f"{log.neutral:g}",
        "bend": fit.bend and f"{fit.bend:.3g} (the command curve is not linear)",
        "offset": fit.offset and f"{fit.offset:.4g} (speed at zero drive: a load, or a bias)",
        "fit": f"{fit.fit:.1f} %",
    }
    return ["Model:", *(f"  {name:<15}{text}" for name, text in rows.items() if text)]

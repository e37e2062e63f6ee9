"""The plot of a commissioning run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bp_core.files import save_figure
from bp_pid_controller.commissioning.closed_loop import Verification
from bp_pid_controller.commissioning.recorder import JointLog
from bp_pid_controller.commissioning.response import JointReport


def plot_logs(
    path: Path,
    logs: Sequence[JointLog],
    reports: Sequence[JointReport],
    verifications: Sequence[Verification],
) -> None:
    """A joint with a report is drawn with its corrected polarities; the others as recorded."""
    from matplotlib.figure import Figure  # takes a second, which must not delay the first question

    from bp_pid_controller.sim.plots import escape_mathtext

    figure = Figure(figsize=(11.0, 3.4 * len(logs)), layout="constrained")
    axes = figure.subplots(
        2 * len(logs), sharex=True, gridspec_kw={"height_ratios": [2, 1] * len(logs)}
    )
    reports_by_log = {report.log: report for report in reports}
    for index, log in enumerate(logs):
        speed_axis, command_axis = axes[2 * index : 2 * index + 2]
        report = reports_by_log.get(log)
        speed_sign, command_sign = (report.feedback_sign, report.command_sign) if report else (1, 1)
        speed_axis.plot(log.times, speed_sign * np.array(log.speeds), lw=1.0, label="measured")
        title = log.name
        if report:
            model_speeds = speed_sign * report.model_speeds
            speed_axis.plot(report.model_times, model_speeds, lw=1.0, label="fitted model")
            title += f": max_speed {report.max_speed:g} rad/s; {report.sensor.format_kind()}"
        if verifications:
            times, setpoints = verifications[index].times, verifications[index].setpoints
            speed_axis.plot(times, setpoints, "k--", lw=0.9, label="closed-loop setpoint")
        commands = command_sign * log.max_command * np.array(log.commands)
        command_axis.step(log.times, commands, "C2", where="post", lw=1.0)
        speed_axis.set_title(escape_mathtext(title), loc="left", fontsize=10)
        speed_axis.set_ylabel("speed (rad/s)")
        speed_axis.legend(loc="upper left", fontsize=8)
        command_axis.set_ylabel("command")
    for axis in axes:
        axis.grid(alpha=0.25)
        axis.margins(x=0.0)
    axes[-1].set_xlabel("test time (s)")
    figure.align_ylabels()
    save_figure(figure, path)

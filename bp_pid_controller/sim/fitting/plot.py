"""The plot of a fit over its data."""

import os

import numpy as np
from matplotlib.figure import Figure

from bp_core.files import save_figure
from bp_pid_controller.sim.fitting.log import MotorLog
from bp_pid_controller.sim.fitting.model import MotorFit
from bp_pid_controller.sim.plots import decimate_signal, escape_mathtext


def plot_fit(log: MotorLog, fit: MotorFit, path: str | os.PathLike[str], title: str = "") -> None:
    figure = Figure(figsize=(10.0, 6.0))
    # Fixed margins, since a layout engine draws the figure twice.
    figure.subplots_adjust(left=0.09, right=0.98, bottom=0.08, top=0.94, hspace=0.06)
    speed, command = figure.subplots(2, sharex=True, gridspec_kw={"height_ratios": [3, 1]})
    speed.plot(
        *_break_at_gaps(log, *decimate_signal(log.time, log.speed)),
        color="0.6",
        linewidth=0.8,
        label="measured",
    )
    label = f"model (fit {fit.fit:.1f} %)"
    speed.plot(
        *_break_at_gaps(log, *decimate_signal(log.time, fit.model_speed)),
        color="C0",
        linewidth=1.2,
        label=label,
    )
    times = np.union1d(log.command_time, log.time[[*log.run_starts, *log.run_ends]])
    commands = _break_at_gaps(log, *decimate_signal(times, log.sample_command(times) + log.neutral))
    command.plot(*commands, color="C1", linewidth=0.9, drawstyle="steps-post")
    speed.set(ylabel=escape_mathtext(log.speed_name), title=escape_mathtext(title))
    speed.legend(loc="best")
    command.set(ylabel=escape_mathtext(log.command_name), xlabel="time (s)")
    for axis in (speed, command):
        axis.grid(alpha=0.25)
        axis.margins(x=0.0)
    figure.align_ylabels()
    save_figure(figure, path)


def _break_at_gaps(
    log: MotorLog, times: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Insert NaN after each run, so that no line is drawn across a gap."""
    ends = log.time[log.run_ends[:-1]]
    indices = np.searchsorted(times, ends, "right")
    return np.insert(times, indices, ends), np.insert(values, indices, np.nan)

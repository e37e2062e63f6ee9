"""The plot of the motor demo."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from bp_core.files import save_figure
from bp_pid_controller.sim.runner import Trace


def plot_demo(
    path: Path,
    tuner: str,
    trace: Trace,
    baseline: Trace,
    captions: Mapping[float, str],
    ripple_start: float,
) -> None:
    """`captions` are by time. Errors are compared from `ripple_start` (s) on."""
    figure = Figure(figsize=(10.0, 7.0), layout="constrained")
    axes = figure.subplots(4, sharex=True, gridspec_kw={"height_ratios": [2.6, 2.0, 1.2, 1.2]})
    speed_axis, error_axis, command_axis, gain_axis = axes
    speed_axis.plot(trace.time, trace.setpoint, "k--", linewidth=0.9, label="setpoint", zorder=3)
    speed_axis.plot(trace.time, trace.speed, linewidth=1.0, label="motor")
    speed_axis.set_title(f"Tuner {tuner} on a motor of which it knows only the rough top speed")
    for run, colour, label in (
        (baseline, "0.7", "bp-frozen: no online learning"),
        (trace, "C0", tuner),
    ):
        shown = run.time >= ripple_start
        errors = (run.speed - run.setpoint)[shown]
        error_axis.plot(run.time[shown], errors, color=colour, linewidth=1.0, label=label)
    command_axis.plot(trace.time, trace.command, linewidth=1.0)
    for gains, label, colour in zip(trace.gains.T, ("kp", "ki"), ("C1", "C2"), strict=False):
        gain_axis.semilogy(trace.time, gains, color=colour, linewidth=1.0, label=label)
    gain_axis.yaxis.set_major_formatter("{x:g}")
    gain_axis.minorticks_off()

    labels = ("speed (rad/s)", "speed error (rad/s)", "command", "gain")
    for axis, label in zip(axes, labels, strict=True):
        axis.set_ylabel(label)
        axis.grid(alpha=0.25)
        axis.margins(x=0.0)
        for time in captions:
            axis.axvline(time, color="0.5", linewidth=0.7, linestyle=":")
    transform = speed_axis.get_xaxis_transform()
    for time, caption in captions.items():
        speed_axis.text(
            time, 0.03, caption, transform=transform, fontsize=8, rotation=90, ha="right"
        )
    speed_axis.legend(loc="lower right", ncol=2, fontsize=9)
    error_axis.legend(loc="center left", fontsize=9, title="Under the repeating load", framealpha=1)
    gain_axis.legend(loc="lower right", ncol=2, fontsize=9)
    gain_axis.set_xlabel("time (s)")
    figure.align_ylabels()
    save_figure(figure, path)

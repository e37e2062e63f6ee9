"""Plots of runs."""

import os
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from bp_core.files import save_figure
from bp_pid_controller.sim.runner import Trace
from bp_pid_controller.sim.scenarios import Event

GAIN_LABELS = ("kp", "ki", "kd")
LOG_SCALE_RANGE = 20.0  # gains that span a larger ratio get a logarithmic axis
DECIMATION_BIN_COUNT = 2000


def plot_traces(
    traces: Mapping[str, Trace],
    path: str | os.PathLike[str],
    title: str = "",
    events: Sequence[Event] = (),
) -> None:
    """Save speed, command and, where recorded, the three gains of runs with the same setpoints."""
    has_gains = any(len(trace.gains) for trace in traces.values())
    heights = [3.0, 1.5] + [0.9] * 3 * has_gains
    figure = Figure(figsize=(10.0, sum(heights) + 0.6), layout="constrained")
    axes = figure.subplots(len(heights), sharex=True, gridspec_kw={"height_ratios": heights})
    first = next(iter(traces.values()))
    axes[0].plot(first.time, first.setpoint, "k--", linewidth=0.9, label="setpoint", zorder=4)
    for index, (name, trace) in enumerate(traces.items()):
        for axis, values in zip(axes, [trace.speed, trace.command, *trace.gains.T], strict=False):
            if len(values):
                style = {"color": f"C{index}", "linewidth": 1.0, "zorder": 3.0 - 0.01 * index}
                axis.plot(*decimate_signal(trace.time, values), label=name, **style)
    for axis, label in zip(axes, ["speed (rad/s)", "command", *GAIN_LABELS], strict=False):
        axis.set_ylabel(label)
        axis.grid(alpha=0.25)
        axis.margins(x=0.0)
    for axis in axes[2:]:
        span = axis.dataLim.y1 / axis.dataLim.minposy
        if span > LOG_SCALE_RANGE:
            axis.set_yscale("log", nonpositive="mask")
            if span < 100.0:  # else each power of ten is enough
                axis.yaxis.set_major_locator(LogLocator(subs=(1.0, 3.0), numticks=10))
            axis.yaxis.set_major_formatter("{x:g}")
            axis.minorticks_off()
    for time, caption in _format_captions(events).items():
        for axis in axes:
            axis.axvline(time, color="0.5", linewidth=0.7, linestyle=":")
        transform = axes[0].get_xaxis_transform()
        axes[0].text(time, 0.02, caption, transform=transform, fontsize=8, rotation=90, ha="right")
    axes[0].set_ymargin(0.15)
    axes[0].legend(loc="upper right", ncol=len(traces) + 1, fontsize=8)
    axes[0].set_title(escape_mathtext(title))
    axes[-1].set_xlabel("time (s)")
    figure.align_ylabels()
    save_figure(figure, path)


def _format_captions(events: Sequence[Event]) -> dict[float, str]:
    captions: dict[float, list[str]] = {}
    for event in events:
        if event.kind != "setpoint":
            value = (
                f"{event.value:.0%}" if event.kind == "load" else f"x{np.round(event.value, 2):g}"
            )
            captions.setdefault(event.time, []).append(f"{event.kind} {value}")
    return {time: ", ".join(parts) for time, parts in captions.items()}


def decimate_signal(time: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reduce a long signal to its minimum and maximum in each bin, which renders the same."""
    size = len(values) // DECIMATION_BIN_COUNT
    if size < 4:
        return time, values
    count = len(values) // size
    bins, starts = values[: count * size].reshape(count, size), size * np.arange(count)
    kept = np.unique([*(starts + bins.argmin(1)), *(starts + bins.argmax(1)), 0, len(values) - 1])
    return time[kept], values[kept]


def escape_mathtext(text: str) -> str:
    """Prevent matplotlib from parsing a user's text as a formula."""
    return text.replace("$", r"\$")

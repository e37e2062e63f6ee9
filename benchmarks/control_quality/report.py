"""The comparison's tables and plots."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import gmean

from benchmarks.control_quality.comparison import (
    CONTROLLERS,
    EXPERT,
    HINDSIGHT,
    Result,
    run_controller,
)
from benchmarks.result_file import ResultTable
from bp_core.files import save_figure
from bp_pid_controller.sim.plots import plot_traces

DEFAULT_TUNER = "bp"
PLOTTED = (DEFAULT_TUNER, "model", EXPERT, "simple-pid, lambda", "textbook")
EXCERPT = (30.0, 45.0)  # s of a run that are drawn


def _group_results(results: list[Result], key: str) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(getattr(result.trial, key), []).append(result)
    return groups


def _compute_mean_ratio(results: list[Result], name: str, baseline: str = HINDSIGHT) -> float:
    return float(gmean([result.compute_ratio(name, baseline) for result in results]))


def _summarize_controller(results: list[Result], name: str) -> list[str]:
    scores = [result.scores[name] for result in results]
    _, _, overshoot, settling, recovery = np.nanmedian([s.metrics for s in scores], axis=0)
    cold = gmean([r.scores[name].cold_error / r.scores[EXPERT].cold_error for r in results])
    return [
        name,
        f"{_compute_mean_ratio(results, name):.2f}",
        f"{gmean([result.compute_plain_ratio(name, HINDSIGHT) for result in results]):.2f}",
        f"{_compute_mean_ratio(results, name, EXPERT):.2f}",
        f"{max(result.compute_ratio(name, EXPERT) for result in results):.2f}",
        f"{cold:.2f}",
        f"{100 * overshoot:.1f}",
        f"{1e3 * settling:.0f}",
        f"{1e3 * recovery:.0f}",
        str(sum(score.fault is not None for score in scores)),
    ]


def create_tables(results: list[Result]) -> Iterator[ResultTable]:
    header = ["Controller", "Avoidable/best", "Plain/best", "Avoidable/expert", "Worst/expert"]
    header += ["Cold/expert", "Largest overshoot, %", "Settling, ms", "Recovery, ms", "Faults"]
    yield ResultTable(header, [_summarize_controller(results, name) for name in CONTROLLERS])

    groups = _group_results(results, "group")
    loss_counts = [
        sum(result.compute_ratio(DEFAULT_TUNER, baseline) > 1.0 for result in results)
        for baseline in (HINDSIGHT, EXPERT)
    ]
    median, largest = np.percentile([result.search_mismatch for result in results], [50, 100])
    yield ResultTable(
        ["Avoidable/best", *(f"{group} ({len(members)})" for group, members in groups.items())],
        [
            [name, *(f"{_compute_mean_ratio(members, name):.2f}" for members in groups.values())]
            for name in (DEFAULT_TUNER, "model", EXPERT)
        ],
        f"`{DEFAULT_TUNER}` loses {loss_counts[0]} of {len(results)} runs to the best fixed PID and"
        f" {loss_counts[1]} to the expert's. The best PID's error is a median {median:.2f} times"
        f" that on the search's simplified plant, at most {largest:.2f}.",
    )


def describe_losses(results: list[Result]) -> Iterator[str]:
    """Yield a line for each run in which the default tuner has a fault or loses."""
    for result in results:
        best, expert = (result.compute_ratio(DEFAULT_TUNER, name) for name in (HINDSIGHT, EXPERT))
        case, fault = result.trial.case, result.scores[DEFAULT_TUNER].fault
        if fault or max(best, expert) > 1.0:
            yield (
                f"{result.trial.kind} at {case.rate:g} Hz, time constant"
                f" {case.motor.time_constant:.3f} s: {best:.2f} of the best fixed PID's error,"
                f" {expert:.2f} of the expert's; fault: {fault}"
            )


def save_plots(results: list[Result], directory: Path) -> None:
    _plot_kinds(results, directory / "control-quality-kinds.png")
    worst = max(results, key=lambda result: result.compute_ratio(DEFAULT_TUNER, HINDSIGHT))
    _plot_run(worst, directory / "control-quality-worst.png")


def _plot_kinds(results: list[Result], path: Path) -> None:
    kinds = _group_results(results, "kind")
    figure = Figure(figsize=(9.0, 1.5 + 0.25 * len(kinds)), layout="constrained")
    axis = figure.subplots()
    labels = [f"{kind} ({members[0].trial.group})" for kind, members in kinds.items()]
    for name, marker in zip(PLOTTED, "osD^x", strict=True):
        ratios = [_compute_mean_ratio(members, name) for members in kinds.values()]
        axis.plot(ratios, labels, marker, markersize=7 if name == DEFAULT_TUNER else 4, label=name)
    axis.axvline(1.0, color="k", linewidth=1.0)
    axis.set(
        xscale="log", xlabel="avoidable error over that of the best fixed PID (left is better)"
    )
    axis.xaxis.set_major_formatter("{x:g}")
    axis.set_xticks([0.2, 0.5, 1, 2, 5, 10, 20])
    axis.set_xticks([], minor=True)
    axis.set_ylim(len(kinds) - 0.5, -0.5)
    axis.grid(alpha=0.25)
    axis.legend(loc="lower center", bbox_to_anchor=(0.5, 1.0), ncol=len(PLOTTED), fontsize=8)
    save_figure(figure, path)


def _plot_run(result: Result, path: Path) -> None:
    trial, traces = result.trial, {}
    shown = slice(*np.searchsorted(trial.case.times, EXCERPT))
    for name in (DEFAULT_TUNER, HINDSIGHT, EXPERT):
        trace = run_controller(trial, name, result.hindsight)
        signals = ("time", "setpoint", "speed", "measured", "command")
        traces[name] = replace(trace, **{key: getattr(trace, key)[shown] for key in signals})
    events = [e for e in trial.case.scenario.events if EXCERPT[0] <= e.time < EXCERPT[1]]
    title = (
        f"The worst run: {trial.kind} at {trial.case.rate:g} Hz, "
        f"{result.compute_ratio(DEFAULT_TUNER, HINDSIGHT):.2f} of the best fixed PID's error"
    )
    plot_traces(traces, path, title, events)

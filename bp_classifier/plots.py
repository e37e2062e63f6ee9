"""One figure for a report, with the learning curve if there is one."""

from __future__ import annotations

import os

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from bp_classifier.evaluation import ClassReport, DetectionReport, RegressionReport, Report
from bp_core.files import save_figure
from bp_core.network.training import History

MAX_POINTS = 2000  # more are decimated
MAX_NAMED_CLASSES = 30


def save_plot(
    path: str | os.PathLike[str], report: Report | None, history: History | None = None
) -> None:
    detection = report.detection if isinstance(report, ClassReport) else None
    if isinstance(report, DetectionReport):
        report, detection = None, report
    count = 3 * (report is not None) + (detection is not None) + (history is not None)
    figure = Figure(figsize=(8, 3.4 * count), constrained_layout=True)
    panels = figure.subplots(count, squeeze=False)[:, 0]
    if detection:
        _plot_detection(panels[0], detection)
        panels = panels[1:]
    if isinstance(report, ClassReport):
        _plot_predictions(panels[0], panels[1], report, "class")
        _label_classes(panels[0].yaxis, report)
        _plot_confusion(panels[2], report)
    elif report is not None:
        _plot_predictions(panels[0], panels[1], report, "value")
        relative = (report.answers - report.truth) / np.where(report.truth, report.truth, np.nan)
        _plot_series(panels[2], 100 * relative, ".")
        panels[2].set(title="Relative error", ylabel="% of the true value")
    if history is not None:
        _plot_learning_curve(panels[-1], history)
    save_figure(figure, path)


def _plot_detection(panel: Axes, report: DetectionReport) -> None:
    rates, index = report.false_accept_rates, report.sensitivities.index(report.sensitivity)
    values = 100 * np.array(report.recalls) if report.recalls else report.sensitivities
    panel.plot(rates, values, ".-", clip_on=False, label="sensitivity 0 to 1")
    panel.plot(rates[index], values[index], "o", clip_on=False, label=f"{report.sensitivity:g}")
    panel.set_xscale("symlog", linthresh=1)
    panel.xaxis.set_major_formatter("{x:g}")
    panel.set(xlim=(0, max(10, 1.5 * max(rates))), xlabel="false accepts per hour")
    panel.set(title=f"Detection, on {60 * report.hours:.1f} min of long recordings")
    panel.set_ylabel("recall, %" if report.recalls else "sensitivity")
    panel.legend(loc="lower right")


def _plot_series(panel: Axes, values: np.ndarray, style: str, label: str = "") -> None:
    shown = np.arange(0, len(values), -(-len(values) // MAX_POINTS))
    panel.plot(shown + 1, values[shown], style, label=label, markersize=4, fillstyle="none")
    panel.set_xlabel("sample")


def _plot_predictions(
    top: Axes, bottom: Axes, report: ClassReport | RegressionReport, noun: str
) -> None:
    _plot_series(top, report.truth, "o", "true")
    _plot_series(top, report.answers, "+", "predicted")
    top.set_title(f"Predicted and true {noun}", loc="left")
    top.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=2, frameon=False, borderpad=0)
    _plot_series(bottom, report.answers - report.truth, ".")
    bottom.set(title="Error", ylabel=f"predicted minus true {noun}")


def _label_classes(axis: Axis, report: ClassReport) -> None:
    if len(report.labels) <= MAX_NAMED_CLASSES:
        axis.set_ticks(range(len(report.labels)))
        axis.set_ticklabels([label.replace("$", r"\$") for label in report.labels])  # no maths


def _plot_confusion(panel: Axes, report: ClassReport) -> None:
    fractions = report.confusion / np.maximum(report.confusion.sum(axis=1, keepdims=True), 1)
    panel.imshow(fractions, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    panel.set(title=f"Accuracy {100 * report.accuracy:.1f} %", xlabel="predicted", ylabel="true")
    _label_classes(panel.xaxis, report)
    _label_classes(panel.yaxis, report)
    if len(report.labels) <= MAX_NAMED_CLASSES:
        for row, column in np.argwhere(report.confusion).tolist():
            colour = "white" if fractions[row, column] > 0.5 else "black"
            count = str(report.confusion[row, column])
            panel.text(column, row, count, ha="center", va="center", color=colour, size=8)


def _plot_learning_curve(panel: Axes, history: History) -> None:
    for name, errors in (("training", history.errors), ("validation", history.validation_errors)):
        if errors:
            panel.semilogy(range(1, len(errors) + 1), errors, ".-", label=name)
    panel.set(title=f"Learning, ended by {history.stopped_by}", xlabel="epoch", ylabel="error")
    panel.legend()

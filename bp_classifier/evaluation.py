"""How a model's answers compare with the truth, as text and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class DetectionReport:
    """False accepts in `hours` of recordings, and recall on clips, at each sensitivity."""

    labels: Sequence[str]
    sensitivities: Sequence[float]
    sensitivity: float  # the one in use
    false_accepts: np.ndarray  # counts (sensitivities, labels)
    hours: float
    recalls: Sequence[float] | None  # None without clips of the model's words

    @property
    def false_accept_rates(self) -> list[float]:
        """Per hour."""
        return (self.false_accepts.sum(axis=1) / self.hours).tolist()

    def to_dict(self) -> dict[str, Any]:
        index = self.sensitivities.index(self.sensitivity)
        return {
            "hours": self.hours,
            "sensitivity": self.sensitivity,
            "recall": self.recalls and self.recalls[index],
            "false_accepts_per_hour": self.false_accept_rates[index],
            "false_accepts": dict(
                zip(self.labels, self.false_accepts[index].tolist(), strict=True)
            ),
            "curve": {
                "sensitivity": self.sensitivities,
                "recall": self.recalls,
                "false_accepts_per_hour": self.false_accept_rates,
            },
        }

    def __str__(self) -> str:
        counts = self.to_dict()["false_accepts"].items()
        words = ", ".join(f"{label} {count}" for label, count in counts if count) or "none"
        rows = [["sensitivity", "recall", "false accepts per hour"]]
        for index, sensitivity in enumerate(self.sensitivities):
            recall = f"{100 * self.recalls[index]:.1f} %" if self.recalls else "-"
            marker = "> " * (sensitivity == self.sensitivity)
            rows.append(
                [f"{marker}{sensitivity:.2f}", recall, f"{self.false_accept_rates[index]:.1f}"]
            )
        heading = f"false accepts in {60 * self.hours:.1f} min of long recordings: {words}"
        return f"{heading}\n{_align_columns(rows)}"


class ClassReport:
    """`confusion[i, j]` counts the samples of `labels[i]` that were classified as `labels[j]`."""

    def __init__(
        self,
        truth: Sequence[str],
        answers: Sequence[str],
        known: Sequence[str],
        detection: DetectionReport | None = None,
    ) -> None:
        self.detection = detection
        self.labels = [*known, *sorted({*truth, *answers}.difference(known))]
        index = {label: position for position, label in enumerate(self.labels)}
        self.truth = np.array([index[label] for label in truth], int)
        self.answers = np.array([index[label] for label in answers], int)
        self.confusion = np.zeros((len(index), len(index)), int)
        np.add.at(self.confusion, (self.truth, self.answers), 1)

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.truth == self.answers))

    @property
    def class_accuracy(self) -> dict[str, float]:
        """For each label that occurs."""
        rows = enumerate(zip(self.labels, self.confusion, strict=True))
        return {label: float(row[i] / row.sum()) for i, (label, row) in rows if row.any()}

    def to_dict(self) -> dict[str, Any]:
        return {
            "samples": len(self.truth),
            "accuracy": self.accuracy,
            "class_accuracy": self.class_accuracy,
            "labels": self.labels,
            "confusion": self.confusion.tolist(),
        } | (self.detection.to_dict() if self.detection else {})

    def __str__(self) -> str:
        accuracies = self.class_accuracy
        rows = [["true \\ answer", *self.labels, "accuracy"]]
        for label, counts in zip(self.labels, self.confusion, strict=True):
            if label in accuracies:
                rows.append([label, *map(str, counts), f"{100 * accuracies[label]:.1f} %"])
        text = f"accuracy {100 * self.accuracy:.1f} % of {len(self.truth)}\n{_align_columns(rows)}"
        return f"{text}\n\n{self.detection}" if self.detection else text


@dataclass
class RegressionReport:
    truth: np.ndarray
    answers: np.ndarray

    @property
    def errors(self) -> np.ndarray:
        return self.answers - self.truth

    def to_dict(self) -> dict[str, Any]:
        figures = {
            "samples": len(self.truth),
            "sum_of_absolute_errors": float(np.abs(self.errors).sum()),
            "mean_absolute_error": float(np.abs(self.errors).mean()),
            "root_mean_square_error": float(np.sqrt(np.mean(self.errors**2))),
        }
        if (self.truth == np.round(self.truth)).all():  # class numbers, perhaps
            figures["rounded_accuracy"] = float(np.mean(np.round(self.answers) == self.truth))
        return figures

    def __str__(self) -> str:
        figures = self.to_dict().items()
        return "\n".join(f"{name.replace('_', ' ')} {value:.7g}" for name, value in figures)


Report = ClassReport | DetectionReport | RegressionReport


def _align_columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

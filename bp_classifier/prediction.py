"""The output of a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bp_core.errors import InputError

MODEL_KIND = "classifier"
UNKNOWN = "unknown"


class Prediction(NamedTuple):
    """A label, and its confidence, from 0 to 1.

    For `unknown`, the confidence is 1 minus the highest probability of a label.
    A regression gives its value as the label, and NaN.
    """

    label: str
    confidence: float


def select_labels(
    probabilities: np.ndarray, labels: Sequence[str], threshold: float
) -> list[Prediction]:
    """A prediction for each row of `probabilities` (n, labels)."""
    maxima = probabilities.argmax(axis=1).tolist(), probabilities.max(axis=1).tolist()
    return [
        Prediction(labels[best], probability)
        if probability >= threshold
        else Prediction(UNKNOWN, 1 - probability)
        for best, probability in zip(*maxima, strict=True)
    ]


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold must be from 0 to 1, not {threshold}")

"""Losses. Each takes outputs and targets (n, outputs), and returns the error and its gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np

Loss = Callable[[np.ndarray, Any], tuple[float, np.ndarray]]


def squared_error(outputs: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean squared error, and the delta rule's gradient: that of sum(e^2) / 2 per sample."""
    errors = outputs - targets
    return float(np.vdot(errors, errors)) / errors.size, errors / len(errors)


def cross_entropy(outputs: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean cross-entropy between target probabilities and the softmax of the outputs."""
    probabilities = softmax(outputs)
    error = -np.vdot(targets, np.log(probabilities + 1e-30))
    return float(error) / len(outputs), (probabilities - targets) / len(outputs)


def softmax(outputs: np.ndarray) -> np.ndarray:
    """Probabilities that sum to one along each row."""
    # The floor keeps float32 clear of subnormal numbers, which are very slow.
    exponentials = np.exp(np.maximum(outputs - outputs.max(axis=1, keepdims=True), -40.0))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def one_hot(classes: np.ndarray, count: int, smoothing: float = 0.0) -> np.ndarray:
    """Targets (n, count) for class indices (n,); `smoothing` is distributed over all classes."""
    targets = np.full((len(classes), count), smoothing / count, np.float32)
    targets[np.arange(len(classes)), classes] += 1.0 - smoothing
    return targets

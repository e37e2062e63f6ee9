"""The training loop: epochs of gradient descent, and the rules for stopping."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bp_core.errors import InputError
from bp_core.network.losses import Loss
from bp_core.network.network import Network
from bp_core.network.optimisers import Optimiser

Batch = tuple[np.ndarray, Any]  # inputs, and targets in the form that the loss takes
WARM_UP = 0.05


@dataclass
class History:
    """The error after each epoch, and why training ended."""

    errors: list[float] = field(default_factory=list)
    validation_errors: list[float] = field(default_factory=list)
    stopped_by: str = "epoch limit"


def shuffle_batches(
    inputs: np.ndarray, targets: np.ndarray, size: int, rng: np.random.Generator
) -> Iterator[Batch]:
    """One pass in random order. Size 1 is online learning; `len(inputs)` is batch learning."""
    order = rng.permutation(len(inputs))
    inputs, targets = inputs[order], targets[order]
    for start in range(0, len(order), size):
        yield inputs[start : start + size], targets[start : start + size]


def descend(
    network: Network,
    loss: Loss,
    optimiser: Optimiser,
    epoch_batches: Callable[[], Iterable[Batch]],
    anneal_steps: int = 0,
    penalise: Callable[[], None] | None = None,
) -> Iterator[float]:
    """Update once per batch, and yield each epoch's mean error, without end.

    Over `anneal_steps` updates, if given, the rate warms up and then falls as a cosine.
    `penalise` may add to `network.gradient` before each update.
    """
    full_rate, step = optimiser.rate, 0
    while True:
        total, samples = 0.0, 0
        for inputs, targets in epoch_batches():
            error, gradient = loss(network.forward(inputs, training=True), targets)
            network.backward(gradient)
            if penalise:
                penalise()
            if anneal_steps:
                progress = min((step + 0.5) / anneal_steps, 1.0)
                warm_up_scale = min(progress / WARM_UP, 1.0)
                optimiser.rate = (
                    full_rate * warm_up_scale * (0.5 + 0.5 * math.cos(math.pi * progress))
                )
                step += 1
            optimiser.step(network.gradient)
            total += error * len(inputs)
            samples += len(inputs)
        yield total / samples


def train(
    network: Network,
    epoch_errors: Iterator[float],
    epochs: int,
    goal: float = 0.0,
    validation_error: Callable[[], float] | None = None,
    patience: int = 6,
    progress: bool = False,
) -> History:
    """Run `descend` or `levenberg_marquardt` until the error `goal` or the limit of `epochs`.

    With `validation_error`, also stop after `patience` epochs without a new minimum, and restore
    the parameters of that minimum.
    """
    from tqdm import tqdm

    history = History()
    best, best_epoch = network.parameters.copy(), 0
    bar = tqdm(total=epochs, unit="epoch", leave=False, disable=None if progress else True)
    with bar, np.errstate(over="ignore", invalid="ignore"):
        for epoch in range(epochs):
            error = next(epoch_errors, None)
            if error is None:
                history.stopped_by = "no further descent"
                break
            if not (math.isfinite(error) and np.isfinite(network.parameters).all()):
                raise InputError(f"training diverged in epoch {epoch + 1}: lower the rate")
            history.errors.append(error)
            bar.set_postfix_str(f"error {error:.4g}", refresh=False)
            bar.update()
            if validation_error:
                history.validation_errors.append(validation_error())
                if history.validation_errors[-1] <= history.validation_errors[best_epoch]:
                    best, best_epoch = network.parameters.copy(), epoch
                elif epoch - best_epoch >= patience:
                    history.stopped_by = "validation"
                    break
            if error <= goal:
                history.stopped_by = "error goal"
                break
    if validation_error:
        network.parameters[:] = best
    return history

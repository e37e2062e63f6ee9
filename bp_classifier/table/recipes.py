"""The three training recipes for tables. docs/classifier.md compares them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bp_classifier.schedule import WHOLE_SET, Schedule
from bp_core.errors import InputError
from bp_core.network import Dense, Layer, Logistic, Network, Relu, Tanh
from bp_core.network.losses import Loss, cross_entropy, squared_error
from bp_core.network.scaling import Scaling

MAX_WEIGHTS = 5_000_000


@dataclass(frozen=True)
class Recipe:
    hidden: Sequence[int]
    activation: type[Layer]
    scale: Callable[[np.ndarray], Scaling]
    loss: Loss
    schedule: Callable[[int], Schedule]  # given the number of training rows
    initialise: Callable[[Network, np.random.Generator], None] | None = None
    dtype: type = np.float64
    is_regression: bool = False
    members: int = 1  # networks that are trained independently and averaged
    input_penalty: float = 0.0  # on the norm of each input's weights, at 1500 rows

    def build_network(self, inputs: int, outputs: int, rng: np.random.Generator) -> Network:
        sizes = [inputs, *self.hidden, outputs]
        shapes = list(pairwise(sizes))
        if min(sizes) < 1 or sum(map(math.prod, shapes)) > MAX_WEIGHTS:
            raise InputError(f"layers of {sizes} units must have from 1 to {MAX_WEIGHTS} weights")
        layers = [layer for shape in shapes for layer in (Dense(*shape), self.activation())]
        network = Network(layers[:-1], self.dtype, rng)
        if self.initialise:
            self.initialise(network, rng)
        return network


def _initialise_uniform(network: Network, rng: np.random.Generator) -> None:
    network.parameters[:] = rng.uniform(-1, 1, len(network.parameters))


def _initialise_nguyen_widrow(network: Network, rng: np.random.Generator) -> None:
    """Spread the tanh units' active regions evenly over inputs in [-1, 1]."""
    _initialise_uniform(network, rng)
    for layer in network.layers[:-1]:
        if isinstance(layer, Dense):
            inputs, units = layer.weights.shape
            length = 1.4 * units ** (1 / inputs)  # 0.7 of tanh's active range, from -2 to 2
            layer.weights *= length / np.linalg.norm(layer.weights, axis=0)
            layer.bias[:] = length * np.linspace(-1, 1, units) * np.sign(layer.weights[0])


def _make_default_schedule(rows: int) -> Schedule:
    """Return 300 epochs up to 1500 rows; above that, the work grows as rows ** 0.3."""
    epochs = min(300, math.ceil(300 * (1500 / rows) ** 0.7))
    batch_size = min(max(rows // 12, 16), 256)
    return Schedule(epochs, batch_size, "adam", 7e-3, decay=0.15, anneal=True, patience=50)


RECIPES = {
    "default": Recipe(
        (64, 64),
        Relu,
        Scaling.to_z_scores,
        cross_entropy,
        _make_default_schedule,
        dtype=np.float32,
        members=5,
        input_penalty=0.02,
    ),
    "classic": Recipe(
        (25,),
        Logistic,
        Scaling.to_unit_range,
        squared_error,
        lambda rows: Schedule(10, 1, "momentum", 0.1),
        _initialise_uniform,
    ),
    "toolbox": Recipe(
        (25,),
        Tanh,
        Scaling.to_unit_range,
        squared_error,
        lambda rows: Schedule(100, WHOLE_SET, "lm", 0.1, goal=4e-5, validation_fraction=0.15),
        _initialise_nguyen_widrow,
        is_regression=True,
    ),
}

"""A chain of layers whose parameters, and whose gradients, are each one flat array."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bp_core.network.layers import Layer


class Network:
    """Layers applied in order.

    The layers hold views of `parameters` and `gradient`, so change both in place
    (`network.parameters[:] = saved`) and never rebind them.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        dtype: Any = np.float64,
        seed: int | np.random.Generator = 0,
    ) -> None:
        self.layers = list(layers)
        size = sum(math.prod(shape) for layer in layers for shape in layer.parameter_shapes)
        self.dtype = np.dtype(dtype)
        self.parameters = np.zeros(size, dtype)
        self.gradient = np.zeros(size, dtype)
        self._bind()
        rng = np.random.default_rng(seed)
        for layer in self.layers:
            layer.initialise(rng)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A deep copy turns views into separate arrays: tie them to the flat ones again."""
        self.__dict__.update(state)
        self._bind()

    def _bind(self) -> None:
        start = 0
        for layer in self.layers:
            parameters, gradients = [], []
            for shape in layer.parameter_shapes:
                end = start + math.prod(shape)
                parameters.append(self.parameters[start:end].reshape(shape))
                gradients.append(self.gradient[start:end].reshape(shape))
                start = end
            layer.bind(parameters, gradients)

    def forward(self, inputs: np.ndarray, training: bool = False) -> np.ndarray:
        """Outputs (n, outputs) for inputs (n, ...). `training` turns dropout and the like on."""
        values = np.asarray(inputs, self.dtype)
        for layer in self.layers:
            values = layer.forward(values, training)
        return values

    def backward(self, output_gradient: np.ndarray, to_inputs: bool = False) -> np.ndarray:
        """Back-propagate d loss / d outputs of the last `forward`.

        Overwrites `gradient` with the sum over the samples and returns it; with `to_inputs`,
        returns d loss / d inputs instead.
        """
        values = np.asarray(output_gradient, self.dtype)
        for layer in self.layers[:0:-1]:
            layer.store_gradient(values)
            values = layer.backward(values)
        self.layers[0].store_gradient(values)
        return self.layers[0].backward(values) if to_inputs else self.gradient

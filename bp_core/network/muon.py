"""Muon: momentum whose update of each hidden weight matrix is orthogonalised."""

from __future__ import annotations

import math

import numpy as np

from bp_core.network.causal import flatten_layers
from bp_core.network.layers import Dense
from bp_core.network.network import Network
from bp_core.network.optimisers import Adam

MOMENTUM = 0.95
UPDATE_RMS = 0.2  # Adam's typical value, so that one learning rate serves both
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # quintic that maps singular values to about 1


class Muon(Adam):
    """Updates the hidden weight matrices by Muon, and all other parameters by Adam."""

    def __init__(self, network: Network, rate: float, decay: float = 0.0) -> None:
        super().__init__(network.parameters, rate, decay, betas=(0.9, 0.99))
        dense = [layer for layer in flatten_layers(network.layers) if isinstance(layer, Dense)]
        self._velocities = {layer: np.zeros_like(layer.weights) for layer in dense[:-1]}

    def step(self, gradient: np.ndarray) -> None:
        """`gradient` is the network's own array, which is overwritten."""
        for layer, velocity in self._velocities.items():
            velocity *= MOMENTUM
            velocity += layer.weight_gradient
            direction = orthogonalise_matrix(layer.weight_gradient + MOMENTUM * velocity)
            layer.weights -= self.rate * UPDATE_RMS * math.sqrt(max(direction.shape)) * direction
            layer.weight_gradient[:] = 0.0  # Adam then applies only the weight decay
        super().step(gradient)


def orthogonalise_matrix(matrix: np.ndarray) -> np.ndarray:
    """A matrix with the same singular vectors, and singular values near 1."""
    if len(matrix) < matrix.shape[1]:
        return orthogonalise_matrix(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (float(np.linalg.norm(matrix)) + 1e-12)
    for _ in range(5):
        gram = matrix.T @ matrix
        matrix = linear * matrix + matrix @ (cubic * gram + quintic * (gram @ gram))
    return matrix

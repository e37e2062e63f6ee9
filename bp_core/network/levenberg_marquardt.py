"""Levenberg-Marquardt: second-order descent of the squared error, for small dense networks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from bp_core.errors import InputError
from bp_core.network.layers import Dense
from bp_core.network.losses import squared_error
from bp_core.network.network import Network

MAX_PARAMETERS = 5_000  # an epoch's time grows with their square, and then their cube
START_DAMPING, MIN_DAMPING, MAX_DAMPING = 1e-3, 1e-20, 1e10
_BLOCK_ROWS = 1024  # of the Jacobian in memory at once


def levenberg_marquardt(
    network: Network, inputs: np.ndarray, targets: np.ndarray
) -> Iterator[float]:
    """Yield the mean squared error after each step -(J'J + damping I)^-1 J'e.

    The damping grows tenfold until a step lowers the error, and falls tenfold after it.
    Ends when no damping helps.
    """
    size = len(network.parameters)
    if size > MAX_PARAMETERS:
        raise InputError(
            f"Levenberg-Marquardt takes at most {MAX_PARAMETERS} weights, and this network has "
            f"{size}: use fewer hidden units, or Adam"
        )
    damping = START_DAMPING
    error = squared_error(network.forward(inputs), targets)[0]
    while True:
        curvature, gradient = _build_normal_equations(network, inputs, targets)
        start, last_error = network.parameters.copy(), error
        while not error < last_error:
            if damping > MAX_DAMPING:
                network.parameters[:] = start
                return
            with suppress(np.linalg.LinAlgError):
                step = np.linalg.solve(curvature + damping * np.eye(size), gradient)
                network.parameters[:] = start - step
                error = squared_error(network.forward(inputs), targets)[0]
            damping = max(damping / 10, MIN_DAMPING) if error < last_error else damping * 10
        yield error


def _build_normal_equations(
    network: Network, inputs: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size = len(network.parameters)
    curvature, gradient = np.zeros((size, size)), np.zeros(size)
    for start in range(0, len(inputs), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        errors = network.forward(inputs[block]) - targets[block]
        for output, selector in enumerate(np.eye(errors.shape[1], dtype=network.dtype)):
            jacobian = _compute_jacobian(network, np.tile(selector, (len(errors), 1)))
            curvature += jacobian.T @ jacobian
            gradient += errors[:, output] @ jacobian
    return curvature, gradient


def _compute_jacobian(network: Network, output_gradient: np.ndarray) -> np.ndarray:
    """Back-propagation that keeps the samples apart: (n, parameters)."""
    columns = []
    for layer in reversed(network.layers):
        if isinstance(layer, Dense):
            columns.append(layer.sample_gradients(output_gradient))
        output_gradient = layer.backward(output_gradient)
    return np.hstack(columns[::-1])

"""A network's layers as JSON, so that a model file does not depend on a release's defaults."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bp_core.network.causal import CausalConvolution, Residual
from bp_core.network.convolution import Convolution, Pooling
from bp_core.network.layers import Dense, Dropout, Layer, Logistic, Relu, Tanh
from bp_core.network.network import Network

Layout = list[list[Any]]
_LAYER_TYPES = {
    kind.__name__: kind
    for kind in (Dense, Tanh, Logistic, Relu, Dropout, Convolution, Pooling, CausalConvolution)
}


def describe(network: Network) -> Layout:
    """Each layer's name and arguments, such as [["Dense", 24, 25], ["Tanh"], ...]."""
    return _describe_layers(network.layers)


def rebuild(layout: Layout, parameters: np.ndarray) -> Network:
    """The network that `describe` described, in at least float32."""
    layers = _build_layers(layout)
    size = count_parameters(layers)
    if parameters.shape != (size,):
        raise ValueError(f"{parameters.size} weights for layers that need {size}")
    network = Network(layers, np.promote_types(parameters.dtype, np.float32))
    network.parameters[:] = parameters
    return network


def split_network(network: Network, index: int) -> tuple[Network, Network]:
    """Copies of the layers before `index`, and of the rest."""
    layout, size = describe(network), count_parameters(network.layers[:index])
    first = rebuild(layout[:index], network.parameters[:size])
    return first, rebuild(layout[index:], network.parameters[size:])


def count_parameters(layers: Sequence[Layer]) -> int:
    return sum(math.prod(shape) for layer in layers for shape in layer.parameter_shapes)


def _describe_layers(layers: Sequence[Layer]) -> Layout:
    return [
        ["Residual", *_describe_layers(layer.branch)]
        if isinstance(layer, Residual)
        else [type(layer).__name__, *layer.arguments]
        for layer in layers
    ]


def _build_layers(layout: Layout) -> list[Layer]:
    return [
        Residual(_build_layers(arguments)) if name == "Residual" else _LAYER_TYPES[name](*arguments)
        for name, *arguments in layout
    ]

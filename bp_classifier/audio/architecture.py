"""The spotter's network: a strided front end, dilated residual blocks and a linear output."""

from __future__ import annotations

import numpy as np

from bp_classifier.audio.features import STEP_FRAMES
from bp_core.network import Layer, Network, Relu
from bp_core.network.causal import CausalConvolution, Residual
from bp_core.network.convolution import BatchNorm

CHANNELS = 128
DILATIONS = (1, 2, 4, 8, 1, 2)  # with the front end, a receptive field of 1.56 s
HEAD_LAYER_COUNT = 4  # the last three blocks and the output; the layers before are the encoder
_FRONT_CHANNELS = 96
_WIDTH = 3


def build_network(bands: int, label_count: int, rng: np.random.Generator) -> Network:
    """Maps features (n, frames, bands) to logits (n, steps, labels + 1), with batch norm."""

    def build_block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> list[Layer]:
        convolution = CausalConvolution(inputs, outputs, _WIDTH, stride, dilation)
        return [convolution, BatchNorm(outputs), Relu()]

    output = CausalConvolution(CHANNELS, label_count + 1, 1)
    layers = [
        *build_block(bands, _FRONT_CHANNELS),
        *build_block(_FRONT_CHANNELS, CHANNELS, stride=STEP_FRAMES),
        *(Residual(build_block(CHANNELS, CHANNELS, dilation=each)) for each in DILATIONS),
        output,
    ]
    network = Network(layers, np.float32, rng)
    initialise_output(output)
    return network


def initialise_output(layer: CausalConvolution) -> None:
    """Starts at the prior: nearly every step is background."""
    layer.weights[:] = layer.bias[:] = 0.0
    layer.bias[-1] = np.log(20 * len(layer.bias))

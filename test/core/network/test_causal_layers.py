import numpy as np
import pytest

from bp_core.network import Dense, Network, Tanh
from bp_core.network.causal import CausalConvolution, LayerStream, Residual
from bp_core.network.convolution import BatchNorm, fold_batch_norm
from bp_core.network.layout import split_network
from bp_core.network.losses import squared_error
from bp_core.network.muon import Muon, orthogonalise_matrix


@pytest.fixture
def network():
    block = Residual([CausalConvolution(4, 4, 3, dilation=2), BatchNorm(4), Tanh()])
    return Network(
        [CausalConvolution(3, 4, 3, stride=2), Tanh(), block, CausalConvolution(4, 2, 1)]
    )


@pytest.fixture
def inputs():
    return np.random.default_rng(0).normal(size=(2, 20, 3))


def test_causal_gradients_match_finite_differences(network, inputs):
    rng = np.random.default_rng(1)
    weights = rng.normal(size=network.forward(inputs, training=True).shape)
    input_gradient = network.backward(weights, to_inputs=True)
    for values, gradient in [(network.parameters, network.gradient), (inputs, input_gradient)] * 3:
        direction, losses = rng.normal(size=values.shape), []
        for step in (1e-6, -2e-6, 1e-6):
            values += step * direction
            losses.append(np.vdot(network.forward(inputs, training=True), weights))
        assert np.vdot(gradient, direction) == pytest.approx((losses[0] - losses[1]) / 2e-6, 1e-6)


def test_folding_splitting_and_streaming_keep_the_outputs(network, inputs):
    network.forward(inputs, training=True)
    encoder, head = split_network(fold_batch_norm(network), 2)
    stream = LayerStream([*encoder.layers, *head.layers])
    outputs = [stream.push(chunk) for chunk in np.split(inputs, [2, 4, 14], axis=1)]
    assert np.concatenate(outputs, axis=1) == pytest.approx(network.forward(inputs))


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_orthogonalising_takes_singular_values_near_one(shape):
    matrix = 50 * np.random.default_rng(0).normal(size=shape)
    assert np.linalg.svd(orthogonalise_matrix(matrix))[1] == pytest.approx(np.ones(8), abs=0.35)


def test_muon_fits_a_function():
    samples = np.random.default_rng(0).normal(size=(64, 4))
    network = Network([Dense(4, 16), Tanh(), Dense(16, 1)])
    optimiser = Muon(network, 0.02)
    for _ in range(300):
        error, gradient = squared_error(network.forward(samples), np.abs(samples[:, :1]))
        optimiser.step(network.backward(gradient))
    assert error < 0.01

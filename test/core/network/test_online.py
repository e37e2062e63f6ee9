"""`OnlineNetwork` against the array layers and against finite differences."""

import numpy as np
import pytest

from bp_core.network import Dense, Network, Tanh
from bp_core.network.online import OnlineNetwork, compute_logistic

each_shape = pytest.mark.parametrize("shape", [(19, 20, 4), (8, 12, 1), (1, 1, 1)])


def create_networks(shape):
    input_count, hidden_count, output_count = shape
    reference = Network(
        [Dense(input_count, hidden_count), Tanh(), Dense(hidden_count, output_count)]
    )
    reference.parameters[:] = np.random.default_rng(0).normal(0.0, 0.4, reference.parameters.shape)
    network = OnlineNetwork(*shape)
    network.set_weights(reference.parameters.tolist())
    return network, reference


def run_forward(network, inputs):
    network.inputs[: len(inputs)] = inputs
    network.forward()
    return np.array(network.outputs[: network.output_layer.output_count])


def run_backward(network, output_gradient):
    network.output_gradient[: len(output_gradient)] = output_gradient
    network.backward()


@each_shape
def test_outputs_and_summed_gradients_match_the_array_layers(shape):
    (network, reference), rng = create_networks(shape), np.random.default_rng(1)
    inputs, output_gradients = rng.normal(size=(5, shape[0])), rng.normal(size=(5, shape[2]))
    expected = reference.forward(inputs, training=True)
    for row in range(5):
        assert run_forward(network, inputs[row]) == pytest.approx(expected[row], abs=1e-12)
        run_backward(network, output_gradients[row])
    reference.backward(output_gradients)
    assert network.gradient[: network.weight_count] == pytest.approx(reference.gradient, abs=1e-12)
    assert network.compute_gradient_norm() == pytest.approx(np.linalg.norm(reference.gradient))

    network.apply_gradient(0.1)
    expected = reference.parameters - 0.1 * reference.gradient
    assert network.weights[: network.weight_count] == pytest.approx(expected)
    assert not any(network.gradient)


@each_shape
def test_gradients_match_finite_differences(shape):
    (network, reference), rng = create_networks(shape), np.random.default_rng(2)
    inputs, output_gradient = rng.normal(size=shape[0]), rng.normal(size=shape[2])
    run_forward(network, inputs)
    run_backward(network, output_gradient)
    network.compute_input_gradient()
    point = np.concatenate([reference.parameters, inputs])
    gradient = network.gradient[: network.weight_count] + network.input_gradient[: shape[0]]

    def compute_loss(values):
        network.set_weights(values.tolist())
        return run_forward(network, values[network.weight_count :]) @ output_gradient

    for step in 1e-6 * rng.normal(size=(8, len(point))):
        difference = 0.5 * (compute_loss(point + step) - compute_loss(point - step))
        assert step @ gradient == pytest.approx(difference, rel=1e-6)


def test_the_logistic_function_saturates_without_overflow():
    assert [compute_logistic(x) for x in (-1e300, 0.0, 1e300)] == pytest.approx([0.0, 0.5, 1.0])


@pytest.mark.parametrize("shape", [(25, 2, 1), (24, 24, 4)])
def test_a_network_beyond_the_fixed_arrays_is_refused(shape):
    with pytest.raises(ValueError, match="too large"):
        OnlineNetwork(*shape)

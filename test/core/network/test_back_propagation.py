import copy

import numpy as np
import pytest

from bp_core.network import Adam, Dense, Dropout, Logistic, Momentum, Network, Relu, Tanh
from bp_core.network.convolution import BatchNorm, Convolution, Pooling, fold_batch_norm
from bp_core.network.losses import cross_entropy, one_hot, squared_error


def build_time_delay_layers():
    first = [Convolution(3, 4, 5, 2), BatchNorm(4), Relu()]
    return [*first, Convolution(4, 3, 3, 1), Tanh(), Pooling(), Dense(6, 2)]


def compute_numerical_gradient(function, values):
    gradient = np.zeros_like(values)
    for index in np.ndindex(values.shape):
        original = values[index]
        values[index] = original + 1e-6
        above = function()
        values[index] = original - 1e-6
        gradient[index] = (above - function()) / 2e-6
        values[index] = original
    return gradient


@pytest.mark.parametrize(
    ("layers", "shape"),
    [
        (lambda: [Dense(3, 4), Tanh(), Dense(4, 2)], (5, 3)),
        (lambda: [Dense(3, 4), Logistic(), Dense(4, 2), Logistic()], (1, 3)),
        (lambda: [Dense(3, 4), Relu(), Dense(4, 2)], (5, 3)),
        (build_time_delay_layers, (4, 11, 3)),
        (build_time_delay_layers, (4, 12, 3)),
    ],
)
def test_gradients_match_finite_differences(layers, shape):
    rng = np.random.default_rng(1)
    network = Network(layers())
    inputs, weights = rng.normal(size=shape), rng.normal(size=(shape[0], 2))

    def loss():
        return np.sum(network.forward(inputs, training=True) * weights)

    loss()
    input_gradient = network.backward(weights, to_inputs=True)
    assert network.gradient == pytest.approx(
        compute_numerical_gradient(loss, network.parameters), abs=1e-6
    )
    assert input_gradient == pytest.approx(compute_numerical_gradient(loss, inputs), abs=1e-6)


def test_cross_entropy_gradient_matches_finite_differences():
    outputs = np.random.default_rng(0).normal(size=(4, 3))
    targets = one_hot(np.array([0, 2, 1, 1]), 3, smoothing=0.1)
    expected = compute_numerical_gradient(lambda: cross_entropy(outputs, targets)[0], outputs)
    assert cross_entropy(outputs, targets)[1] == pytest.approx(expected, abs=1e-6)


def test_one_online_update_matches_hand_arithmetic():
    network = Network([Dense(1, 1), Logistic(), Dense(1, 1)])
    network.parameters[:] = [0.5, -1.0, 2.0, 0.25]
    # The hidden unit gets 0.5 * 2 - 1 = 0 and gives 0.5; the output is 1.25, which is 1 too high.
    error, gradient = squared_error(network.forward([[2.0]]), np.array([[0.25]]))
    Momentum(network.parameters, rate=0.1).step(network.backward(gradient))
    hidden_delta = 1.0 * 2.0 * 0.5 * (1 - 0.5)
    expected = [0.5 - 0.1 * hidden_delta * 2, -1 - 0.1 * hidden_delta, 2 - 0.1 * 0.5, 0.25 - 0.1]
    assert error == pytest.approx(1.0)
    assert network.parameters == pytest.approx(expected)


def test_momentum_carries_on_the_last_change():
    parameters = np.zeros(1)
    optimiser = Momentum(parameters, rate=0.1, momentum=0.5)
    optimiser.step(np.ones(1))
    optimiser.step(np.ones(1))
    assert parameters == pytest.approx([-0.1 - 0.15])


def test_adam_steps_by_its_rate_whatever_the_gradient():
    parameters = np.ones(2)
    Adam(parameters, rate=0.01, decay=2.0).step(np.array([1000.0, -0.01]))
    assert parameters == pytest.approx([0.98 - 0.01, 0.98 + 0.01])


def test_dropout_acts_only_in_training_and_keeps_the_mean():
    network, inputs = Network([Dropout(0.25)]), np.ones((100, 100))
    assert (network.forward(inputs) == 1).all()
    outputs = network.forward(inputs, training=True)
    assert np.mean(outputs == 0) == pytest.approx(0.25, abs=0.02)
    assert outputs.mean() == pytest.approx(1, abs=0.03)
    assert (network.backward(inputs, to_inputs=True) == outputs).all()


def test_folding_batch_norm_changes_no_output():
    rng = np.random.default_rng(0)
    network = Network(build_time_delay_layers())
    network.parameters += rng.normal(0, 0.3, len(network.parameters))
    inputs = rng.normal(2, 3, (8, 10, 3))
    network.forward(inputs, training=True)
    folded = fold_batch_norm(network)
    assert len(folded.layers) == len(network.layers) - 1
    assert folded.forward(inputs) == pytest.approx(network.forward(inputs))


def test_float32_stays_float32():
    network = Network([*build_time_delay_layers(), Dropout(0.1), Logistic()], np.float32)
    outputs = network.forward(np.ones((2, 9, 3)), training=True)
    assert outputs.dtype == network.backward(outputs, to_inputs=True).dtype == np.float32


def test_a_copy_has_parameters_of_its_own():
    network = Network([Dense(2, 1)])
    twin = copy.deepcopy(network)
    twin.parameters[:] = [1, 2, 3]
    assert twin.forward([[1, 1]]) == 6
    assert network.forward([[1, 1]]) != 6

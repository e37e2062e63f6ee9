import itertools

import numpy as np
import pytest

from bp_core.errors import InputError
from bp_core.network import Adam, Dense, Momentum, Network, Tanh
from bp_core.network.levenberg_marquardt import levenberg_marquardt
from bp_core.network.losses import squared_error
from bp_core.network.scaling import Scaling
from bp_core.network.training import descend, shuffle_batches, train

INPUTS = np.random.default_rng(0).uniform(-1, 1, (40, 2))
TARGETS = np.c_[INPUTS[:, 0] * INPUTS[:, 1], INPUTS[:, 0] ** 2]


def build_network():
    return Network([Dense(2, 8), Tanh(), Dense(8, 2)])


def start_descent(network, optimiser, size):
    rng = np.random.default_rng(0)
    return descend(
        network, squared_error, optimiser, lambda: shuffle_batches(INPUTS, TARGETS, size, rng)
    )


@pytest.mark.parametrize("size", [1, 8, 40], ids=["online", "grouped", "batch"])
@pytest.mark.parametrize("rule", ["momentum", "adam"])
def test_every_mode_reaches_the_error_goal(size, rule):
    network = build_network()
    parameters = network.parameters
    optimiser = Adam(parameters, 0.02) if rule == "adam" else Momentum(parameters, 0.05, 0.8)
    history = train(network, start_descent(network, optimiser, size), epochs=3000, goal=0.01)
    assert history.stopped_by == "error goal"
    assert history.errors[-1] <= 0.01 < min(history.errors[:-1])


def test_online_and_batch_learning_agree_at_a_small_rate():
    changes = []
    for size, rate in ((1, 1e-6), (40, 40e-6)):
        network = build_network()
        history = train(
            network, start_descent(network, Momentum(network.parameters, rate), size), 1
        )
        changes.append(network.parameters - build_network().parameters)
        assert history.stopped_by == "epoch limit"
    assert changes[0] == pytest.approx(changes[1], abs=1e-3 * np.abs(changes[1]).max())


def test_validation_stops_training_and_restores_the_best_parameters():
    network = build_network()

    def epochs():
        for epoch in itertools.count():
            network.parameters[:] = epoch
            yield 1.0

    history = train(network, epochs(), 100, 0, lambda: abs(network.parameters[0] - 4), patience=3)
    assert (history.stopped_by, len(history.errors)) == ("validation", 8)
    assert (network.parameters == 4).all()


def test_divergence_is_an_error_that_names_the_rate():
    network = build_network()
    with pytest.raises(InputError, match="lower the rate"):
        train(network, start_descent(network, Momentum(network.parameters, 50.0), 1), 100)


def test_a_levenberg_marquardt_step_on_a_line_is_damped_least_squares():
    network = Network([Dense(2, 2)])
    network.parameters[:] = 0
    next(levenberg_marquardt(network, INPUTS, TARGETS))
    design = np.c_[INPUTS, np.ones(40)]
    expected = np.linalg.solve(design.T @ design + 1e-3 * np.eye(3), design.T @ TARGETS)
    assert network.parameters == pytest.approx(expected.ravel())


def test_levenberg_marquardt_only_descends_and_gets_far():
    network = build_network()
    history = train(network, levenberg_marquardt(network, INPUTS, TARGETS), 100, goal=1e-6)
    assert history.stopped_by == "error goal"
    assert (np.diff(history.errors) < 0).all()


def test_levenberg_marquardt_ends_at_a_minimum():
    network = Network([Dense(2, 2)])
    history = train(network, levenberg_marquardt(network, INPUTS, TARGETS), 100)
    assert history.stopped_by == "no further descent"


def test_scaling_maps_the_range_and_spares_a_constant_column():
    values = np.array([[2.0, 0.1], [6.0, 0.1], [3.0, 0.1]])
    scaling = Scaling.to_unit_range(values)
    assert scaling.apply(values) == pytest.approx(np.array([[-1, 0], [1, 0], [-0.5, 0]]))
    assert scaling.undo(scaling.apply(values)) == pytest.approx(values)
    assert Scaling.to_z_scores(values).apply(values).std(axis=0) == pytest.approx([1, 0])

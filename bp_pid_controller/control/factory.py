"""Builds a `Controller` for a tuner, with its initial weights."""

import numpy as np

from bp_core.network import Dense, Network, Tanh
from bp_pid_controller.compilation import convert_dataclass, select_class
from bp_pid_controller.control.controller import Controller
from bp_pid_controller.control.laws.classic import INITIAL_NEURON_WEIGHT, TEXTBOOK_HIDDEN_COUNT
from bp_pid_controller.control.learning.load_network import LOAD_HIDDEN_COUNT, LOAD_INPUT_COUNT
from bp_pid_controller.control.tuning_file import Tuning, create_blank_weights

MODEL_TUNERS = ("bp", "bp-blank", "bp-frozen", "model")
ONLINE_TUNERS = ("bp", "bp-blank")


def create_controller(
    tuning: Tuning,
    tuner: str,
    max_speed: float,
    max_command: float,
    is_signed: bool = True,
    is_bidirectional: bool = True,
) -> Controller:
    parameters = convert_dataclass(tuning.parameters)
    controller = select_class(Controller)(
        parameters, tuner, max_speed, max_command, is_signed, is_bidirectional
    )
    controller.network.set_weights(_create_weights(tuning, tuner).tolist())
    law = controller.model_law
    if tuner in ONLINE_TUNERS:
        learning = tuning.parameters.learning
        law.is_learning_gains = law.is_learning_load = True
        law.gain_learner.rate = learning.trained_rate if tuner == "bp" else learning.blank_rate
        law.gain_learner.initial_weights = list(controller.network.weights)
        output = Dense(LOAD_HIDDEN_COUNT, 1)
        network = Network([Dense(LOAD_INPUT_COUNT, LOAD_HIDDEN_COUNT), Tanh(), output])
        output.weights[:] = 0.0
        law.load_network.network.set_weights(network.parameters.tolist())
    controller.tuner_law.transfer(0.0, 0.0)
    controller.supervisor.save_checkpoints()
    return controller


def _create_weights(tuning: Tuning, tuner: str) -> np.ndarray:
    if tuner == "textbook":
        layers = [Dense(3, TEXTBOOK_HIDDEN_COUNT), Tanh(), Dense(TEXTBOOK_HIDDEN_COUNT, 3)]
        return Network(layers).parameters
    if tuner == "neuron":
        return np.full(3, INITIAL_NEURON_WEIGHT)
    return tuning.weights if tuner in ("bp", "bp-frozen") else create_blank_weights()

"""A copy of everything learned, from before a fault began."""

from bp_core.network.online import MAX_WEIGHT_COUNT, OnlineNetwork
from bp_pid_controller.control.estimation.estimator import Estimator, LearnedModel
from bp_pid_controller.control.learning.load_network import LoadNetwork


class Checkpoint:
    def __init__(self, estimator: Estimator, network: OnlineNetwork, load: LoadNetwork) -> None:
        self._estimator = estimator
        self._network = network
        self._load = load
        self.model = LearnedModel()
        self.weights = [0.0] * MAX_WEIGHT_COUNT  # of the tuner's own network
        self.load_weights = [0.0] * MAX_WEIGHT_COUNT
        self.load_frequency = 0.0

    def save(self) -> None:
        self._estimator.save_model(self.model)
        for index in range(MAX_WEIGHT_COUNT):
            self.weights[index] = self._network.weights[index]
            self.load_weights[index] = self._load.network.weights[index]
        self.load_frequency = self._load.frequency

    def load(self) -> None:
        self._estimator.load_model(self.model)
        for index in range(MAX_WEIGHT_COUNT):
            self._network.weights[index] = self.weights[index]
            self._load.network.weights[index] = self.load_weights[index]
        self._load.frequency = self.load_frequency
        self._load.invalidate()

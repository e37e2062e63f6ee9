"""An evolution strategy over the logs of the searched parameters."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from bp_core.network import Adam
from bp_pid_controller.control.tuning_file import Tuning, get_searched_values, replace_values
from bp_pid_controller.sim.training.episodes import Episode

PERTURBATION_STD = 0.25  # of a log
PAIR_COUNT = 2  # of antithetic perturbations on each episode
MAX_LOSS_DIFFERENCE = 0.6  # one chaotic run must not set the direction
SEARCH_RATE = 0.04
MAX_LOG_CHANGE = 1.6  # from the values in parameters.py
Mapper = Callable[[Callable[[int], np.ndarray], Iterable[int]], Iterable[np.ndarray]]


class ParameterSearch:
    def __init__(self, tuning: Tuning) -> None:
        self._initial = get_searched_values(tuning.parameters)
        self._offsets = np.zeros(len(self._initial))
        self._optimiser = Adam(self._offsets, SEARCH_RATE, betas=(0.7, 0.97))

    def step(self, tuning: Tuning, seeds: Iterable[int], mapper: Mapper, scale: float) -> Tuning:
        """Take one step of `scale` times the full rate, on the episodes of `seeds`."""
        self._optimiser.rate = SEARCH_RATE * scale
        self._optimiser.step(np.mean(list(mapper(partial(estimate_gradient, tuning), seeds)), 0))
        np.clip(self._offsets, -MAX_LOG_CHANGE, MAX_LOG_CHANGE, out=self._offsets)
        return _scale_values(tuning, self._initial, self._offsets)


def estimate_gradient(tuning: Tuning, seed: int) -> np.ndarray:
    """Return an estimate of d loss / d log parameters from one episode."""
    episode, values = Episode(seed), get_searched_values(tuning.parameters)
    perturbations = np.random.default_rng(seed).choice([-1.0, 1.0], (PAIR_COUNT, len(values)))
    differences = [
        episode.run(_scale_values(tuning, values, offsets)).loss
        - episode.run(_scale_values(tuning, values, -offsets)).loss
        for offsets in PERTURBATION_STD * perturbations
    ]
    clipped = np.clip(differences, -MAX_LOSS_DIFFERENCE, MAX_LOSS_DIFFERENCE)
    return clipped @ perturbations / (2.0 * PERTURBATION_STD * PAIR_COUNT)


def _scale_values(tuning: Tuning, values: dict[str, float], offsets: np.ndarray) -> Tuning:
    scaled = dict(zip(values, np.exp(offsets) * list(values.values()), strict=True))
    return tuning._replace(parameters=replace_values(tuning.parameters, scaled))

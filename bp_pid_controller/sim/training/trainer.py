"""Rounds of back-propagation for the gain network, and of search for the parameters."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from bp_core.errors import InputError
from bp_core.network import Adam
from bp_pid_controller.control.parameters import Parameters
from bp_pid_controller.control.tuning_file import Tuning, create_blank_weights, save_tuning
from bp_pid_controller.sim.training.episodes import Episode, EpisodeResult
from bp_pid_controller.sim.training.search import ParameterSearch

SEEDS_PER_RUN = 100_000  # runs with different seeds share no motor
NETWORK_FRACTION = 0.8  # of each round's episodes; the search runs each of the others four times
BATCH_SIZE = 12  # episodes in one step of the network
NETWORK_RATE = 0.012
MAX_GRADIENT_NORM = 0.5  # of one episode, which may contain an unstable window
MAX_WORKER_COUNT = 8


def train_controller(
    out: Path | str, seed: int = 0, motors: int = 10_000, rounds: int = 25
) -> list[float]:
    """Train on that many `motors` and robots, and save the result. Return each round's loss."""
    if not 1 <= 2 * rounds <= motors <= SEEDS_PER_RUN or rounds < 1:
        raise InputError(
            f"motors={motors} must be at least twice rounds={rounds}, and at most {SEEDS_PER_RUN}"
        )
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    tuning = Tuning(Parameters(), create_blank_weights(seed))
    search = ParameterSearch(tuning)
    optimiser = Adam(tuning.weights, NETWORK_RATE, betas=(0.9, 0.99))
    losses = []
    with ProcessPoolExecutor(min(os.cpu_count() or 1, MAX_WORKER_COUNT)) as pool:
        batches = np.array_split(np.arange(motors) + seed * SEEDS_PER_RUN, rounds)
        progress = tqdm(batches, unit="round", disable=None)
        for index, batch in enumerate(progress):
            seeds, scale = batch.tolist(), 1.0 - 0.95 * index / rounds
            split = max(int(NETWORK_FRACTION * len(seeds)), 1)
            results: list[EpisodeResult] = []
            for start in range(0, split, BATCH_SIZE):
                step_seeds = seeds[start : min(start + BATCH_SIZE, split)]
                step = list(pool.map(partial(_run_episode, tuning), step_seeds))
                optimiser.rate = NETWORK_RATE * scale * min((optimiser.steps + 1) / 20.0, 1.0)
                optimiser.step(np.mean([result.gradient for result in step], axis=0))
                results += step
            tuning = search.step(tuning, seeds[split:], partial(pool.map, chunksize=4), scale)
            losses.append(float(np.mean([result.loss for result in results])))
            progress.set_postfix(loss=f"{losses[-1]:.3f}")
    save_tuning(tuning, out, {"seed": seed, "motors": motors, "rounds": rounds})
    return losses


def _run_episode(tuning: Tuning, seed: int) -> EpisodeResult:
    result = Episode(seed).run(tuning, has_gradient=True)
    gradient = np.nan_to_num(result.gradient, posinf=0.0, neginf=0.0)
    scale = max(1.0, float(np.linalg.norm(gradient)) / MAX_GRADIENT_NORM)
    return result._replace(gradient=gradient / scale)

"""The result of `bp-pid train`: the gain network's weights and the searched parameters."""

from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bp_core.network import Dense, Network, Tanh, load_model, save_model
from bp_pid_controller.control.parameters import Parameters
from bp_pid_controller.control.scheduling.features import FEATURE_COUNT, NOISE_FEATURE
from bp_pid_controller.control.scheduling.gain_scheduler import GAIN_COUNT, GAIN_HIDDEN_COUNT

SHIPPED_PATH = Path(__file__).with_name("scheduling") / "gain_network.npz"
FILE_KIND = "gain network"


class Tuning(NamedTuple):
    parameters: Parameters
    weights: np.ndarray  # flat, as in `Network.parameters`


def create_blank_weights(seed: int = 0) -> np.ndarray:
    """Return weights whose output is zero, which leaves the baseline schedule."""
    hidden, output = Dense(FEATURE_COUNT, GAIN_HIDDEN_COUNT), Dense(GAIN_HIDDEN_COUNT, GAIN_COUNT)
    network = Network([hidden, Tanh(), output], seed=seed)
    # Hidden units that are near zero in white noise let disturbances be learned separately.
    hidden.weights[NOISE_FEATURE:] *= 0.1
    hidden.weights[:NOISE_FEATURE] *= 1.6
    output.weights[:] = 0.0
    return network.parameters


def get_searched_values(parameters: Parameters) -> dict[str, float]:
    """Return the searched fields, named as in "prior.load_std"."""
    groups = {group.name: getattr(parameters, group.name) for group in fields(parameters)}
    return {
        f"{name}.{field.name}": getattr(group, field.name)
        for name, group in groups.items()
        for field in fields(group)
        if field.metadata["is_searched"]
    }


def replace_values(parameters: Parameters, values: Mapping[str, float]) -> Parameters:
    for name, value in values.items():
        group, field = name.split(".")
        changed = replace(getattr(parameters, group), **{field: float(value)})
        parameters = replace(parameters, **{group: changed})
    return parameters


@cache
def load_shipped_tuning() -> Tuning:
    arrays, metadata = load_model(SHIPPED_PATH, FILE_KIND)
    return Tuning(replace_values(Parameters(), metadata.get("parameters", {})), arrays["weights"])


def save_tuning(tuning: Tuning, path: Path | str, recipe: Mapping[str, int]) -> None:
    metadata = {"parameters": get_searched_values(tuning.parameters), **recipe}
    save_model(path, FILE_KIND, {"weights": tuning.weights}, metadata)

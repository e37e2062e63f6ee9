"""The stored form of what a controller has learned: format 1.

`learned` holds "motor", the tuner's "weights" if it learns any, and "load_network" under the
tuners that have one. Only what a tuner of the first release stored is required.
"""

import math
from typing import Any

from bp_core.errors import InputError
from bp_pid_controller.control.controller import Controller
from bp_pid_controller.control.estimation import noise
from bp_pid_controller.control.factory import MODEL_TUNERS, ONLINE_TUNERS
from bp_pid_controller.control.laws.classic import MAX_WEIGHT, MIN_NEURON_WEIGHT
from bp_pid_controller.control.measurement import MAX_PERIOD, MIN_PERIOD
from bp_pid_controller.control.model.states import FIRST_PARAMETER, LOWER_BOUNDS, UPPER_BOUNDS
from bp_pid_controller.control.safety.checkpoint import Checkpoint

FORMAT = 1
WEIGHTED_TUNERS = (*ONLINE_TUNERS, "textbook", "neuron")
# The stored names of the parameter states, in order.
PARAMETER_KEYS = (
    "log_acceleration",
    "damping",
    "drag",
    "friction",
    "deadband",
    "bend",
    "delay",
    "lag",
    "inertia_ratio",
    "log_resonance",
)
MAX_VARIANCE = 1e6


def pack_snapshot(
    controller: Controller, checkpoint: Checkpoint, settings: dict[str, Any]
) -> dict[str, Any]:
    model = checkpoint.model
    learned: dict[str, Any] = {
        "motor": {
            "period": model.period,
            "values": dict(zip(PARAMETER_KEYS, model.values[FIRST_PARAMETER:], strict=True)),
            "variances": dict(zip(PARAMETER_KEYS, model.variances[FIRST_PARAMETER:], strict=True)),
            "noise": [model.noise_std, model.noise_return, model.noise_weight],
            "coldness": model.novelty,
        }
    }
    if settings["tuner"] in WEIGHTED_TUNERS:
        learned["weights"] = checkpoint.weights[: controller.network.weight_count]
    if settings["tuner"] in ONLINE_TUNERS:
        count = controller.model_law.load_network.network.weight_count
        learned["load_network"] = {
            "frequency": checkpoint.load_frequency,
            "weights": checkpoint.load_weights[:count],
        }
    return {"format": FORMAT, "settings": dict(settings), "learned": learned}


def unpack_snapshot(
    snapshot: object, controller: Controller, checkpoint: Checkpoint, settings: dict[str, Any]
) -> None:
    """Fill `checkpoint`, or raise `InputError`."""
    if not isinstance(snapshot, dict) or not isinstance(snapshot.get("format"), int):
        raise InputError("the learned state is corrupt: it has no format version")
    if snapshot["format"] != FORMAT:
        raise InputError(
            f"the learned state has format {snapshot['format']}, and this release reads {FORMAT}"
        )
    saved, learned = snapshot.get("settings"), snapshot.get("learned")
    if not isinstance(saved, dict) or not isinstance(learned, dict):
        raise InputError("the learned state is corrupt: 'settings' or 'learned' is missing")
    for name, value in settings.items():
        if saved.get(name) != value:
            raise InputError(f"the learned state is for {name} {saved.get(name)!r}, not {value!r}")
    tuner = settings["tuner"]
    try:
        if tuner in MODEL_TUNERS or "motor" in learned:
            _unpack_motor(learned["motor"], checkpoint)
        if tuner in WEIGHTED_TUNERS:
            low = MIN_NEURON_WEIGHT if tuner == "neuron" else -MAX_WEIGHT
            weights = _read_weights(learned["weights"], controller.network.weight_count, low)
            checkpoint.weights = weights + checkpoint.weights[len(weights) :]
        if tuner in ONLINE_TUNERS and "load_network" in learned:
            load, network = learned["load_network"], controller.model_law.load_network.network
            checkpoint.load_frequency = _read_number("frequency", load["frequency"], 0.0, 1e12)
            weights = _read_weights(load["weights"], network.weight_count, -MAX_WEIGHT)
            checkpoint.load_weights = weights + checkpoint.load_weights[len(weights) :]
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"the learned state is corrupt: {reason}") from error


def _unpack_motor(motor: dict[str, Any], checkpoint: Checkpoint) -> None:
    model = checkpoint.model
    values, variances = [0.0] * FIRST_PARAMETER, [0.0] * FIRST_PARAMETER
    for index, key in enumerate(PARAMETER_KEYS, FIRST_PARAMETER):
        # Below 12 Hz, the bound on the resonance in rad per sample is the lower one.
        low = 0.0 if key == "log_resonance" else LOWER_BOUNDS[index]
        low = low - 1.0 if key == "log_acceleration" else low
        values.append(_read_number(key, motor["values"][key], low, UPPER_BOUNDS[index]))
        variance = _read_number(f"variance of {key}", motor["variances"][key], -1e-6, MAX_VARIANCE)
        variances.append(max(variance, 0.0))
    model.values, model.variances = values, variances
    model.period = _read_number("period", motor["period"], MIN_PERIOD, MAX_PERIOD)
    model.novelty = _read_number("coldness", motor["coldness"], 0.0, 1.0)
    std, noise_return, weight = motor["noise"]
    model.noise_std = _read_number("noise", std, noise.MIN_NOISE_STD, 4.0 * noise.MAX_NOISE_STD)
    model.noise_return = _read_number(
        "noise return", noise_return, noise.MIN_NOISE_RETURN, noise.MAX_NOISE_RETURN
    )
    model.noise_weight = _read_number("noise weight", weight, 0.0, noise.MAX_NOISE_WEIGHT)


def _read_weights(weights: list[float], count: int, low: float) -> list[float]:
    if len(weights) != count:
        raise ValueError(f"it has {len(weights)} weights, not {count}")
    return [_read_number("weight", weight, low, MAX_WEIGHT) for weight in weights]


def _read_number(name: str, value: Any, low: float, high: float) -> float:
    if not (math.isfinite(value) and low <= value <= high):
        raise ValueError(f"{name}={value!r} is outside {low:g} to {high:g}")
    return float(value)

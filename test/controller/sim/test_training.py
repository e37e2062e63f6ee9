"""Offline training."""

import numpy as np
import pytest

from bp_core.errors import InputError
from bp_core.network import load_model
from bp_pid_controller.control.parameters import Parameters
from bp_pid_controller.control.tuning_file import get_searched_values
from bp_pid_controller.sim.training import train_controller


def test_training_is_repeatable_from_its_seed(tmp_path):
    first, second, other = (tmp_path / f"{name}.npz" for name in ("first", "second", "other"))
    for path, seed in [(first, 1), (second, 1), (other, 2)]:
        losses = train_controller(path, seed=seed, motors=6, rounds=2)
    assert len(losses) == 2
    assert first.read_bytes() == second.read_bytes() != other.read_bytes()
    arrays, metadata = load_model(first, "gain network")
    assert np.abs(arrays["weights"][-4:]).min() > 0.0  # the output biases start at zero
    assert metadata["parameters"] != get_searched_values(Parameters())
    assert metadata["motors"] == 6


@pytest.mark.parametrize("options", [{"motors": 2, "rounds": 3}, {"rounds": 0}, {"seed": -1}])
def test_an_invalid_recipe_is_refused(tmp_path, options):
    with pytest.raises(InputError, match=next(iter(options))):
        train_controller(tmp_path / "weights.npz", **options)

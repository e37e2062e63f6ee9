"""How a network is trained: the settings that a recipe proposes and a user may override."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bp_core.errors import InputError
from bp_core.network import Adam, Momentum, Network
from bp_core.network.losses import Loss
from bp_core.network.muon import Muon
from bp_core.network.training import Batch, History, descend, train

OPTIMISERS = ("momentum", "adam", "muon", "lm")
WHOLE_SET = 0


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int  # 1 is online learning, WHOLE_SET is batch learning, the rest grouped batch
    optimiser: str
    rate: float
    momentum: float = 0.0
    decay: float = 0.0  # of the weights, with Adam or Muon
    anneal: bool = False
    goal: float = 0.0
    validation_fraction: float = 0.0
    patience: int = 6  # epochs without a new minimum of the validation error

    def __post_init__(self) -> None:
        for name, allowed, valid in (
            ("epochs", "1 or more", self.epochs >= 1),
            ("batch_size", "0 (all) or more", self.batch_size >= 0),
            ("optimiser", f"one of {', '.join(OPTIMISERS)}", self.optimiser in OPTIMISERS),
            ("rate", "above 0", 0 < self.rate < math.inf),
            ("momentum", "from 0 to below 1", 0 <= self.momentum < 1),
            ("goal", "0 or more", self.goal >= 0),
            ("validation_fraction", "from 0 to below 1", 0 <= self.validation_fraction < 1),
            ("patience", "1 or more", self.patience >= 1),
        ):
            if not valid:
                raise InputError(f"{name} must be {allowed}, not {getattr(self, name)}")
        if self.momentum and self.optimiser != "momentum":
            raise InputError(f"momentum needs the optimiser 'momentum', not '{self.optimiser}'")

    def descend(
        self,
        network: Network,
        loss: Loss,
        epoch_batches: Callable[[], Iterable[Batch]],
        samples: int,
        penalise: Callable[[], None] | None = None,
    ) -> Iterable[float]:
        """Gradient descent over epochs of `samples` samples each, to be handed to `run`."""
        optimiser: Adam | Momentum
        if self.optimiser == "muon":
            optimiser = Muon(network, self.rate, self.decay)
        elif self.optimiser == "adam":
            optimiser = Adam(network.parameters, self.rate, self.decay)
        else:
            optimiser = Momentum(network.parameters, self.rate, self.momentum)
        steps = self.epochs * math.ceil(samples / (self.batch_size or samples))
        return descend(network, loss, optimiser, epoch_batches, steps * self.anneal, penalise)

    def run(
        self,
        network: Network,
        epoch_errors: Iterable[float],
        validation_error: Callable[[], float] | None,
        progress: bool,
    ) -> History:
        stopping = self.epochs, self.goal, validation_error, self.patience
        return train(network, iter(epoch_errors), *stopping, progress)

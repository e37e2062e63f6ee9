"""The options of a training run, and its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bp_classifier.schedule import Schedule
from bp_core.errors import InputError
from bp_core.network.training import History
from bp_core.table_options import TableOptions

if TYPE_CHECKING:
    from bp_classifier.audio.model import AudioClassifier
    from bp_classifier.evaluation import Report
    from bp_classifier.table.model import TableModel


@dataclass(frozen=True)
class Options:
    """None leaves a choice to the recipe."""

    recipe: str = "default"
    test_fraction: float = 0.25
    seed: int = 0
    threshold: float | None = None
    progress: bool = False
    # Tables only
    label: str | None = None
    table: TableOptions = TableOptions()  # noqa: RUF009 (it is frozen)
    split: str = "random"
    hidden: Sequence[int] | None = None
    # Audio only
    noise: Sequence[Path] = ()
    from_scratch: bool = False
    extend: str | Path | bool = False  # a model file, or True for the shipped model
    anywhere: Sequence[str] = ()  # words to detect inside sentences too
    # Fields of the Schedule
    changes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 <= self.test_fraction < 1:
            raise InputError(f"test_fraction must be from 0 to below 1, not {self.test_fraction}")
        if self.seed < 0:
            raise InputError(f"seed must be 0 or more, not {self.seed}")
        if self.split not in ("random", "contiguous"):
            raise InputError(f"split must be random or contiguous, not {self.split}")

    def adjust(self, schedule: Schedule) -> Schedule:
        """A recipe's schedule with the user's changes."""
        changes = dict(self.changes)
        if changes.get("momentum"):
            changes.setdefault("optimiser", "momentum")
        optimiser = changes.get("optimiser", schedule.optimiser)
        if optimiser != schedule.optimiser:  # whose rate would not suit the other
            changes.setdefault("rate", 0.005 if optimiser in ("adam", "muon") else 0.02)
        return replace(schedule, **changes)

    def refuse(self, names: Sequence[str], data: str) -> None:
        for name in names:
            if getattr(self, name) != getattr(Options, name):
                raise InputError(f"{name} '{getattr(self, name)}' does not apply to {data}")


@dataclass(frozen=True)
class Training:
    model: AudioClassifier | TableModel
    history: History
    report: Report | None  # on the samples that were held out, if any
    summary: str  # what was trained on, and what was held out

"""A model trained on a table: one or more dense networks, whose outputs are averaged."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from bp_classifier.file_kinds import is_audio
from bp_classifier.prediction import MODEL_KIND, Prediction, check_threshold, select_labels
from bp_classifier.table.dataset import (
    MAX_VALUE,
    Columns,
    contains_only_labels,
    read_finite_matrix,
    report_reading,
)
from bp_core.errors import InputError
from bp_core.network import Network, save_model
from bp_core.network.layout import describe, rebuild
from bp_core.network.losses import softmax
from bp_core.network.scaling import Scaling
from bp_core.table_options import TableOptions
from bp_core.tables import read_table

_BLOCK_ROWS = 2048
_MAX_SCALED_INPUT = 1e6  # scaled inputs are clipped here, so that no layer overflows


@dataclass
class TableModel:
    """A classifier of rows or, with `target_scaling` and no labels, a regression."""

    input: ClassVar[Literal["table"]] = "table"

    networks: Sequence[Network]
    columns: Columns
    scaling: Scaling
    labels: Sequence[str]
    uses_softmax: bool  # otherwise the outputs were fitted to 0 and 1 directly
    target_scaling: Scaling | None = None
    threshold: float = 0.0
    features_resemble_labels: bool = False

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    def compute_outputs(self, rows: np.ndarray) -> np.ndarray:
        """Return probabilities (n, labels) or regression values (n, 1) for rows (n, features)."""
        rows = self._validate_rows(rows)
        outputs = np.zeros((len(rows), len(self.labels) or 1))
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            inputs = self.scaling.apply(rows[block]).clip(-_MAX_SCALED_INPUT, _MAX_SCALED_INPUT)
            for network in self.networks:
                values = network.forward(inputs)
                outputs[block] += softmax(values) if self.uses_softmax else values
        outputs /= len(self.networks)
        if self.target_scaling:
            return self.target_scaling.undo(outputs)
        if not self.uses_softmax:
            outputs -= np.minimum(outputs.min(axis=1, keepdims=True), 0) - 1e-12
            outputs /= outputs.sum(axis=1, keepdims=True)
        return outputs

    def classify(self, rows: np.ndarray) -> list[Prediction]:
        """Return a prediction for each of the rows (n, features), or for one row (features,)."""
        return self._make_predictions(self.compute_outputs(rows))

    def explain(self, row: np.ndarray) -> tuple[Prediction, dict[str, float]]:
        """Return the prediction for one row, and every label's probability."""
        outputs = self.compute_outputs(row)
        return self._make_predictions(outputs)[0], dict(
            zip(self.labels, outputs[0].tolist(), strict=False)
        )

    def predict(self, path: str | os.PathLike[str], **table_options: Any) -> list[Prediction]:
        """Return a prediction for each row of a table, with or without its label column."""
        if Path(path).is_dir() or is_audio(Path(path)):
            raise InputError(f"{path} is not a table, and the model was trained on a table")
        table = read_table(path, TableOptions(**table_options))
        label, indices = self.columns.locate(table)
        rows = read_finite_matrix(table, indices)
        label_candidate = rows[:, min(self.columns.label_position, len(indices) - 1)]
        may_lack_feature = label is None and not self.features_resemble_labels
        if may_lack_feature and contains_only_labels(label_candidate, self.labels):
            raise InputError(
                f"{path} has a label column and {len(indices) - 1} features, but the model needs "
                f"{len(indices)} features"
            )
        report_reading(table, len(rows), label, indices)
        return self.classify(rows)

    def _make_predictions(self, outputs: np.ndarray) -> list[Prediction]:
        if self.target_scaling:
            return [Prediction(f"{value:.9g}", math.nan) for value in outputs[:, 0].tolist()]
        return select_labels(outputs, self.labels, self.threshold)

    def _validate_rows(self, rows: np.ndarray) -> np.ndarray:
        rows = np.atleast_2d(np.asarray(rows, float))
        if rows.shape[1:] != (self.columns.count,):
            raise InputError(f"the model needs {self.columns.count} features, not {rows.shape[-1]}")
        is_valid = (np.abs(rows) <= MAX_VALUE).all(axis=1)
        if not is_valid.all():
            raise InputError(
                f"row {is_valid.argmin() + 1} holds NaN, infinity or a value beyond {MAX_VALUE:g}"
            )
        return rows

    def save(self, path: str | os.PathLike[str]) -> None:
        arrays = {
            "weights": np.array([network.parameters for network in self.networks]),
            "scaling": np.array(self.scaling),
        }
        if self.target_scaling:
            arrays["target_scaling"] = np.array(self.target_scaling)
        metadata = {
            "input": self.input,
            "layout": describe(self.networks[0]),
            "columns": asdict(self.columns),
            "labels": list(self.labels),
            "uses_softmax": self.uses_softmax,
            "threshold": self.threshold,
            "features_resemble_labels": self.features_resemble_labels,
        }
        save_model(path, MODEL_KIND, arrays, metadata)

    @classmethod
    def from_stored(cls, arrays: dict[str, np.ndarray], metadata: dict[str, Any]) -> TableModel:
        model = cls(
            [rebuild(metadata["layout"], weights) for weights in arrays["weights"]],
            Columns(**metadata["columns"]),
            Scaling(*arrays["scaling"]),
            [str(label) for label in metadata["labels"]],
            metadata["uses_softmax"],
            Scaling(*arrays["target_scaling"]) if "target_scaling" in arrays else None,
            metadata["threshold"],
            metadata["features_resemble_labels"],
        )
        model.classify(model.scaling.centre)  # fails if the shapes are inconsistent
        return model

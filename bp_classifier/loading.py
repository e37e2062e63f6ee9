"""Opening a model file of either kind."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from bp_classifier import shipped
from bp_classifier.prediction import MODEL_KIND
from bp_core.errors import InputError
from bp_core.network import load_model

if TYPE_CHECKING:
    from bp_classifier.audio.model import AudioClassifier
    from bp_classifier.table.model import TableModel


def load(
    path: str | os.PathLike[str] | None = None, threshold: float | None = None
) -> AudioClassifier | TableModel:
    """The model in a file, or the shipped one. `threshold` replaces the stored threshold."""
    path = shipped.MODEL if path is None else path
    arrays, metadata = load_model(path, MODEL_KIND)
    model: KeywordSpotter | WindowClassifier | TableModel
    try:
        # Each kind is imported on demand: the audio modules would slow a table's predictions.
        if "heads" in metadata:
            from bp_classifier.audio.spotter import KeywordSpotter

            model = KeywordSpotter.from_stored(arrays, metadata)
        elif metadata["input"] == "audio":
            from bp_classifier.audio.legacy.classifier import WindowClassifier

            model = WindowClassifier.from_stored(arrays, metadata)
        else:
            from bp_classifier.table.model import TableModel

            model = TableModel.from_stored(arrays, metadata)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is corrupt: its arrays and header are inconsistent ({error})"
        ) from error
    return model if threshold is None else replace(model, threshold=threshold)

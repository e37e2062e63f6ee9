"""The keyword spotter: a causal encoder, and one head for each set of words trained together."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from bp_classifier.audio.decoder import SpotterDecoder
from bp_classifier.audio.features import FeatureSettings
from bp_classifier.audio.model import AudioClassifier
from bp_classifier.audio.scorer import Head, StreamScorer, make_background
from bp_classifier.prediction import MODEL_KIND, UNKNOWN, check_threshold
from bp_core.network import Network, save_model
from bp_core.network.layout import describe, rebuild

CLIP_ODDS = 1.4  # a clip is likelier to hold a word than a moment of a stream is


@dataclass
class KeywordSpotter(AudioClassifier):
    encoder: Network
    heads: Sequence[Head]
    settings: FeatureSettings
    threshold: float = 0.5
    # Mel power (frames, bands) of a few takes of each own word: negatives for a later extension.
    exemplars: Sequence[np.ndarray] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        self.labels = [label for head in self.heads for label in head.labels]

    def create_scorer(self) -> StreamScorer:
        return StreamScorer(self.encoder, self.heads, self.settings)

    def create_decoder(self, threshold: float, frame_period: float) -> SpotterDecoder:
        return SpotterDecoder(self.create_scorer, self.labels, threshold, frame_period)

    def score_clip(self, power: np.ndarray) -> np.ndarray:
        if not power.any():
            return np.zeros(len(self.labels))
        background = make_background(power)
        padded = np.concatenate([background[:10], power, background])
        peaks = self.create_scorer().push(padded).max(axis=0)
        weighted = peaks * CLIP_ODDS
        return weighted / (weighted.sum() + max(1 - peaks.sum(), 0.0))

    def save(self, path: str | os.PathLike[str]) -> None:
        metadata = {
            "input": self.input,
            "encoder": describe(self.encoder),
            "heads": [
                {
                    "layout": describe(head.network),
                    "labels": list(head.labels),
                    "anywhere": list(head.anywhere),
                }
                for head in self.heads
            ],
            "features": asdict(self.settings),
            "threshold": self.threshold,
        }
        networks = {f"head_{index}": head.network for index, head in enumerate(self.heads)}
        networks["encoder"] = self.encoder
        arrays: dict[str, np.ndarray] = {
            name: each.parameters.astype(np.float16) for name, each in networks.items()
        }
        if self.exemplars:
            arrays["exemplars"] = (np.concatenate(self.exemplars) ** 0.25).astype(np.float16)
            arrays["exemplar_lengths"] = np.array([len(each) for each in self.exemplars])
        save_model(path, MODEL_KIND, arrays, metadata)

    @classmethod
    def from_stored(cls, arrays: dict[str, np.ndarray], metadata: dict[str, Any]) -> KeywordSpotter:
        heads = [
            Head(
                rebuild(head["layout"], arrays[f"head_{index}"]),
                [*map(str, head["labels"])],
                [*head["anywhere"]],
            )
            for index, head in enumerate(metadata["heads"])
        ]
        encoder = rebuild(metadata["encoder"], arrays["encoder"])
        model = cls(encoder, heads, FeatureSettings(**metadata["features"]), metadata["threshold"])
        if "exemplars" in arrays:
            power = arrays["exemplars"].astype(np.float32) ** 4
            model.exemplars = np.split(power, np.cumsum(arrays["exemplar_lengths"])[:-1])
        scores = model.create_scorer().push(np.zeros((2, model.settings.bands), np.float32))
        if not heads or scores.shape != (1, len(model.labels)) or UNKNOWN in model.labels:
            raise ValueError("the labels do not match the network")
        return model

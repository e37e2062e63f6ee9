"""What every audio model offers: the word in a clip, and a decoder for streams."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from bp_classifier.audio.features import FeatureSettings, get_analyser
from bp_classifier.audio.files import read_power, to_mono
from bp_classifier.file_kinds import is_table
from bp_classifier.prediction import Prediction, select_labels
from bp_core.errors import InputError
from bp_core.files import expand_user_path


class Utterance(NamedTuple):
    label: str
    confidence: float
    start: float  # seconds from the start of the stream
    end: float
    probabilities: dict[str, float]  # of every label, for subscribers with their own thresholds


class StreamDecoder(Protocol):
    def push(self, power: np.ndarray) -> list[Utterance]:
        """The utterances that the next frames of mel power (frames, bands) complete."""

    def flush(self) -> list[Utterance]: ...


class AudioClassifier(ABC):
    """Names one of `labels`, or `unknown` when none reaches the probability `threshold`."""

    input: ClassVar[Literal["audio"]] = "audio"
    labels: Sequence[str]
    settings: FeatureSettings
    threshold: float

    def classify(self, samples: np.ndarray, rate: int) -> Prediction:
        """The word in a clip of any length, (samples,) or (samples, channels), at `rate` Hz."""
        return self.explain(samples, rate)[0]

    def explain(self, samples: np.ndarray, rate: int) -> tuple[Prediction, dict[str, float]]:
        """`classify`, and every label's probability. The remainder of 1 belongs to `unknown`."""
        return self.classify_power(
            get_analyser(self.settings, rate).compute_power(to_mono(samples))
        )

    def predict(self, path: str | os.PathLike[str], channel: int | None = None) -> list[Prediction]:
        """The one prediction for an audio file."""
        path = expand_user_path(path)
        if is_table(path):
            raise InputError(f"{path} is a table, and the model was trained on audio")
        return [self.classify_power(read_power(path, self.settings, channel))[0]]

    def classify_power(self, power: np.ndarray) -> tuple[Prediction, dict[str, float]]:
        probabilities = self.score_clip(power)
        by_label = dict(zip(self.labels, probabilities.tolist(), strict=True))
        return select_labels(probabilities[None], self.labels, self.threshold)[0], by_label

    @abstractmethod
    def score_clip(self, power: np.ndarray) -> np.ndarray:
        """Each label's probability, for a clip's mel power (frames, bands)."""

    @abstractmethod
    def create_decoder(self, threshold: float, frame_period: float) -> StreamDecoder:
        """A decoder of frames that are `frame_period` seconds apart."""

    @abstractmethod
    def save(self, path: str | os.PathLike[str]) -> None: ...

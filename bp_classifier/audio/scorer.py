"""Each word's probability at every step of a stream."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bp_classifier.audio.activity import ActivityPrior
from bp_classifier.audio.features import MAX_BLOCK_STEPS, STEP_FRAMES, FeatureSettings, GainControl
from bp_classifier.shipped import STOP_WORD
from bp_core.network import Network
from bp_core.network.causal import LayerStream
from bp_core.network.losses import softmax

SMOOTHING_STEPS = 3  # consecutive outputs that are averaged
BACKGROUND_FRAMES = 20  # after a word, within which it is reported


class Head(NamedTuple):
    network: Network  # from the encoder's output to the logits of `labels` and the background
    labels: Sequence[str]
    anywhere: Sequence[str]  # those of the labels that are detected inside sentences too


class StreamScorer:
    """Slides the network's window over the stream, reusing the convolutions between windows."""

    def __init__(self, encoder: Network, heads: Sequence[Head], settings: FeatureSettings) -> None:
        self._gain_control = GainControl(settings)
        self._encoder = LayerStream(encoder.layers)
        self._heads = [LayerStream(head.network.layers) for head in heads]
        labels = [label for head in heads for label in head.labels]
        self._is_stop_word = np.array([label == STOP_WORD for label in labels])
        is_anywhere = [label in head.anywhere for head in heads for label in head.labels]
        self._prior = ActivityPrior(np.array(is_anywhere), settings.bands)
        self._pending = np.zeros((0, settings.bands), np.float32)
        self._recent = np.zeros((SMOOTHING_STEPS - 1, len(labels)), np.float32)

    def push(self, power: np.ndarray) -> np.ndarray:
        """Probabilities (steps, labels) for the steps that mel power (frames, bands) completes."""
        power = np.concatenate([self._pending, power])
        whole = len(power) - len(power) % STEP_FRAMES
        power, self._pending = power[:whole], power[whole:]
        size = MAX_BLOCK_STEPS * STEP_FRAMES
        blocks = [self._score_block(power[start : start + size]) for start in range(0, whole, size)]
        scores = np.concatenate([self._recent, *blocks])
        step_count = whole // STEP_FRAMES
        self._recent = scores[step_count:]
        total = scores[:step_count].copy()
        for lag in range(1, SMOOTHING_STEPS):
            total += scores[lag : lag + step_count]
        total /= SMOOTHING_STEPS
        self._prior.reweight_scores(total, power)
        return total

    def _score_block(self, power: np.ndarray) -> np.ndarray:
        embedding = self._encoder.push(self._gain_control.normalise_power(power[None]))
        first, *later = (softmax(head.push(embedding)[0]) for head in self._heads)
        scores = first[:, :-1]
        for probabilities in later:
            # A later head has learned the earlier words as negatives, but not the other way round,
            # so it takes precedence. It never suppresses "stop".
            kept = np.maximum(probabilities[:, -1:], self._is_stop_word[: scores.shape[1]])
            scores = np.hstack([scores * kept, probabilities[:, :-1]])
        return scores


def make_background(power: np.ndarray) -> np.ndarray:
    """BACKGROUND_FRAMES of the quietest frames of `power`, to pad it with."""
    quietest = np.argsort(power.sum(axis=1), kind="stable")[: len(power) // 5 + 1]
    return power[np.resize(np.sort(quietest), BACKGROUND_FRAMES)]

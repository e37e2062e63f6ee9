"""A time-delay network that classifies one window around the loudest part of a clip."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bp_classifier.audio.features import FeatureSettings
from bp_classifier.audio.legacy.segmenter import LevelSegmenter
from bp_classifier.audio.model import AudioClassifier
from bp_classifier.prediction import MODEL_KIND, UNKNOWN, check_threshold
from bp_core.network import Network, save_model
from bp_core.network.layout import describe, rebuild
from bp_core.network.losses import softmax


@dataclass(frozen=True)
class WindowSettings(FeatureSettings):
    window_frames: int = 98


@dataclass
class WindowClassifier(AudioClassifier):
    network: Network
    labels: Sequence[str]
    settings: WindowSettings
    threshold: float

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    def score_clip(self, power: np.ndarray) -> np.ndarray:
        return self.score_window(power)[:-2]

    def score_window(self, power: np.ndarray) -> np.ndarray:
        """The probabilities of each label, of another word and of no speech."""
        window = _extract_word_window(power, self.settings.window_frames)
        if not window.any():
            return np.eye(len(self.labels) + 2)[-1]
        return softmax(self.network.forward(_compress_windows(window[None], self.settings)))[0]

    def create_decoder(self, threshold: float, frame_period: float) -> LevelSegmenter:
        return LevelSegmenter(self, threshold, frame_period)

    def save(self, path: str | os.PathLike[str]) -> None:
        metadata = {
            "input": self.input,
            "layout": describe(self.network),
            "labels": list(self.labels),
            "features": asdict(self.settings),
            "threshold": self.threshold,
        }
        weights = self.network.parameters.astype(np.float16)
        save_model(path, MODEL_KIND, {"weights": weights}, metadata)

    @classmethod
    def from_stored(
        cls, arrays: dict[str, np.ndarray], metadata: dict[str, Any]
    ) -> WindowClassifier:
        settings = WindowSettings(**metadata["features"])
        network = rebuild(metadata["layout"], arrays["weights"])
        labels = [str(label) for label in metadata["labels"]]
        outputs = network.forward(np.zeros((1, settings.window_frames, settings.bands)))
        if outputs.shape != (1, len(labels) + 2) or UNKNOWN in labels:
            raise ValueError("the labels do not match the network")
        return cls(network, labels, settings, metadata["threshold"])


def _compute_amplitude(power: np.ndarray) -> np.ndarray:
    """Each frame's amplitude above the clip's background."""
    amplitude = np.sqrt(power.sum(axis=1))
    return np.maximum(amplitude - 1.5 * np.sort(amplitude)[len(amplitude) // 5], 0) + 1e-12


def _extract_word_window(power: np.ndarray, frames: int) -> np.ndarray:
    """Exactly `frames` frames: the loudest stretch of a long clip, or a short one in silence."""
    if len(power) > frames:
        # The taper prefers the position that has the sound in its middle.
        weight = np.convolve(_compute_amplitude(power), np.hanning(frames), "same")
        start = min(max(int(weight.argmax()) - frames // 2, 0), len(power) - frames)
        return power[start : start + frames]
    if len(power) == frames:
        return power
    window = np.zeros((frames, power.shape[1]), np.float32)
    start = (frames - len(power)) // 2
    window[start : start + len(power)] = power
    return window


def _compress_windows(windows: np.ndarray, settings: WindowSettings) -> np.ndarray:
    """The network's input (n, frames, bands), whatever the recording's level.

    A root, unlike a logarithm, gives little weight to the faint parts that noise changes most.
    """
    count, frames, _ = windows.shape
    average = np.full((1, frames), 1.0 / frames, np.float32)
    spectrum = average @ windows
    spectrum += 1e-4 * spectrum.max(axis=2, keepdims=True) + 1e-30
    features = windows / np.sqrt(spectrum)  # takes out half of the frequency response
    features *= 1.0 / (features.reshape(count, -1).max(axis=1) + 1e-30)[:, None, None]
    features += settings.floor
    np.log(features, out=features)  # with exp, several times faster than a power
    features *= settings.exponent
    np.exp(features, out=features)
    features -= average @ features
    return features

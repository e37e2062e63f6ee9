"""Detection of words in continuous audio."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bp_classifier.audio import DEFAULT_SENSITIVITY
from bp_classifier.audio.features import MelStream
from bp_classifier.audio.files import read_blocks, to_mono
from bp_classifier.audio.model import AudioClassifier, Utterance
from bp_core.errors import InputError

_ODDS_RANGE = 1000.0  # ratio of the threshold's odds between sensitivity 0 and 1


class StreamDetector:
    """Takes audio at `rate` Hz in chunks of any size, in constant memory.

    `sensitivity`, from 0 to 1, trades misses against false accepts; 0.5 is the model's threshold.
    `channel` selects one channel, counted from 0; None averages them.
    """

    def __init__(
        self,
        classifier: AudioClassifier,
        rate: int,
        sensitivity: float = DEFAULT_SENSITIVITY,
        channel: int | None = None,
    ) -> None:
        if classifier.input != "audio":
            raise InputError("a stream needs an audio model, and this one was trained on a table")
        self._channel = channel
        self._mel = MelStream(classifier.settings, rate)
        threshold = compute_threshold(classifier.threshold, sensitivity)
        self._decoder = classifier.create_decoder(threshold, self._mel.analyser.hop / rate)

    def push(self, samples: np.ndarray) -> list[Utterance]:
        """The utterances that this chunk, (samples,) or (samples, channels), completes."""
        return self._decoder.push(self._mel.push(to_mono(samples, self._channel)))

    def flush(self) -> list[Utterance]:
        """The utterance in progress, if any, for when the audio has ended."""
        return self._decoder.flush()


def compute_threshold(model_threshold: float, sensitivity: float) -> float:
    if not 0 <= sensitivity <= 1:
        raise InputError(f"sensitivity must be from 0 to 1, not {sensitivity}")
    scaled = model_threshold * _ODDS_RANGE ** (DEFAULT_SENSITIVITY - sensitivity)
    return scaled / (scaled + (1 - model_threshold))


def detect_utterances(
    path: Path,
    classifier: AudioClassifier,
    sensitivity: float = DEFAULT_SENSITIVITY,
    channel: int | None = None,
) -> Iterator[Utterance]:
    """Every utterance in a recording of any length."""
    rate, blocks = read_blocks(path, channel)
    detector = StreamDetector(classifier, rate, sensitivity)
    for block in blocks:
        yield from detector.push(block)
    yield from detector.flush()

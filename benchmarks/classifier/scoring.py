"""Matching a model's detections against what was said."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.classifier.audio import RATE, Event, Stream
from bp_classifier.audio.decoder import PeakPicker
from bp_classifier.audio.features import STEP_FRAMES, get_analyser
from bp_classifier.audio.spotter import KeywordSpotter
from bp_classifier.audio.stream import DEFAULT_SENSITIVITY, compute_threshold

MAX_DELAY = 0.8  # s after a word's end, within which a detection counts


class Detection(NamedTuple):
    label: str
    time: float  # s of audio that the detector had received
    probabilities: dict[str, float]


class ScoredStream:
    """The stages of `StreamDetector`, with the network's output kept for every sensitivity."""

    def __init__(self, model: KeywordSpotter, stream: Stream) -> None:
        self._model, self.events = model, stream.events
        self.hours = len(stream.samples) / RATE / 3600
        power = get_analyser(model.settings, RATE).compute_power(np.pad(stream.samples, (0, RATE)))
        self._probabilities = model.create_scorer().push(power)

    def detect_words(self, sensitivity: float = DEFAULT_SENSITIVITY) -> list[Detection]:
        labels, settings = self._model.labels, self._model.settings
        picker = PeakPicker(len(labels), compute_threshold(self._model.threshold, sensitivity))
        return [
            Detection(
                labels[index],
                ((step + 1) * STEP_FRAMES - 1) * settings.hop_seconds + settings.frame_seconds,
                dict(zip(labels, probabilities.tolist(), strict=True)),
            )
            for step, index, probabilities in picker.push(self._probabilities)
        ]

    def measure_delays(self, sensitivity: float = DEFAULT_SENSITIVITY) -> np.ndarray:
        """Seconds from each event's end to the detection of its word; NaN for a miss."""
        detections = self.detect_words(sensitivity)
        times = [each.time for each in detections]
        delays = np.full(len(self.events), np.nan)
        for index, (words, start, end) in enumerate(self.events):
            nearby = detections[bisect_right(times, start) : bisect_right(times, end + MAX_DELAY)]
            delays[index] = next((d.time - end for d in nearby if d.label in words), np.nan)
        return delays

    def find_false_accepts(self, sensitivity: float = DEFAULT_SENSITIVITY) -> list[Detection]:
        return [each for each in self.detect_words(sensitivity) if not _was_said(each, self.events)]


def compute_recall(
    streams: Sequence[ScoredStream], sensitivity: float = DEFAULT_SENSITIVITY
) -> float:
    """In per cent."""
    delays = np.concatenate([stream.measure_delays(sensitivity) for stream in streams])
    return 100 * float(np.mean(~np.isnan(delays)))


def compute_false_rate(
    streams: Sequence[ScoredStream],
    sensitivity: float = DEFAULT_SENSITIVITY,
    label: str | None = None,
) -> float:
    """False accepts per hour, of one `label` or of all."""
    accepts = [each for stream in streams for each in stream.find_false_accepts(sensitivity)]
    return sum(label in (None, each.label) for each in accepts) / sum(
        each.hours for each in streams
    )


def _was_said(detection: Detection, events: Sequence[Event]) -> bool:
    return any(
        start <= detection.time <= end + MAX_DELAY and detection.label in words
        for words, start, end in events
    )

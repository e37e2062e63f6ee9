"""From the spotter's probabilities to detections: peak picking, and each word's times."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bp_classifier.audio.features import STEP_FRAMES, find_speech_span
from bp_classifier.audio.model import Utterance
from bp_classifier.audio.scorer import StreamScorer, make_background

REFRACTORY_STEPS = 8  # without a peak of a word, before it can be reported again
IMMEDIATE_PROBABILITY = 0.9  # reported without waiting for the peak
_HISTORY_FRAMES = 64
_MAX_DELAY_FRAMES = 16  # from a word's end to its peak


class Peak(NamedTuple):
    step: int  # at which it was reported
    label_index: int
    probabilities: np.ndarray


class PeakPicker:
    """Reports each word once, when its probability peaks at or above `threshold`."""

    def __init__(self, label_count: int, threshold: float) -> None:
        self._threshold = threshold
        self._previous = np.zeros((1, label_count), np.float32)
        self._last_peak_steps = [-REFRACTORY_STEPS - 1] * label_count
        self._step_count = 0

    def push(self, probabilities: np.ndarray) -> list[Peak]:
        rows = np.concatenate([self._previous, probabilities])
        first_step, self._previous = self._step_count, rows[-1:]
        self._step_count += len(probabilities)
        if rows.max() < self._threshold:
            return []
        best, heights = rows.argmax(axis=1), rows.max(axis=1)
        following = probabilities[np.arange(len(probabilities)), best[:-1]]
        has_peaked = (heights[:-1] >= self._threshold) & (following <= heights[:-1])
        is_immediate = heights[1:] >= max(self._threshold, IMMEDIATE_PROBABILITY)
        peaks = []
        for index in np.flatnonzero(has_peaked | is_immediate).tolist():
            row, step = index + (not has_peaked[index]), first_step + index
            if step - self._last_peak_steps[best[row]] > REFRACTORY_STEPS:
                peaks.append(Peak(step, int(best[row]), rows[row]))
            self._last_peak_steps[best[row]] = step
        return peaks


class SpotterDecoder:
    def __init__(
        self,
        create_scorer: Callable[[], StreamScorer],
        labels: Sequence[str],
        threshold: float,
        frame_period: float,
    ) -> None:
        self._create_scorer, self._labels = create_scorer, labels
        self._threshold, self._frame_period = threshold, frame_period
        self._frame_count = 0
        self._reset_state()

    def push(self, power: np.ndarray) -> list[Utterance]:
        if not len(power):
            return []
        self._frame_count += len(power)
        return self._decode_frames(power, self._frame_count)

    def flush(self) -> list[Utterance]:
        if self._history is None:
            return []
        background = make_background(self._history)
        utterances = self._decode_frames(background, self._frame_count + len(background))
        self._reset_state()
        return utterances

    def _reset_state(self) -> None:
        self._scorer = self._create_scorer()
        self._picker = PeakPicker(len(self._labels), self._threshold)
        self._history: np.ndarray | None = None
        self._first_frame = self._last_word_end = self._frame_count

    def _decode_frames(self, power: np.ndarray, end_frame: int) -> list[Utterance]:
        history = power if self._history is None else np.concatenate([self._history, power])
        self._history = history[-_HISTORY_FRAMES:]
        utterances = []
        for step, index, probabilities in self._picker.push(self._scorer.push(power)):
            frame = self._first_frame + (step + 1) * STEP_FRAMES
            start, end = self._locate_word(history[: len(history) - (end_frame - frame)], frame)
            by_label = dict(zip(self._labels, probabilities.tolist(), strict=True))
            label = self._labels[index]
            utterances.append(Utterance(label, by_label[label], start, end, by_label))
        return utterances

    def _locate_word(self, history: np.ndarray, frame: int) -> tuple[float, float]:
        """The start and end (s), estimated from the level, of a word reported at `frame`."""
        window = history[-min(_HISTORY_FRAMES, max(frame - self._last_word_end, 1)) :]
        start, end = (frame - len(window) + each for each in find_speech_span(window))
        self._last_word_end = end = min(max(end, frame - _MAX_DELAY_FRAMES), self._frame_count)
        return min(start, end) * self._frame_period, end * self._frame_period

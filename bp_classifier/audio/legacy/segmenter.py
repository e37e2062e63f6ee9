"""Segmentation of a stream by level, so that a window classifier sees each utterance once.

An utterance is a rise of the level above the background. It has ended when the level has stayed
well under its peak for a while, or when the peak is about to leave the network's window.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bp_classifier.audio.model import Utterance
from bp_classifier.prediction import select_labels

if TYPE_CHECKING:
    from bp_classifier.audio.legacy.classifier import WindowClassifier

# Times in frames of 10 ms; levels as ratios of power.
STEP = 4  # between searches of the stream, so that results do not depend on chunk sizes
MIN_PAUSE = 26  # longer than the silence inside a word, as before the p of "stop"
SMOOTHING = 7
MIN_LENGTH = 9  # a briefer sound is a click
TAILS = ((35, 1 / 5), (100, 1 / 100))  # this soon after an utterance and this faint: a part of it
NO_SPEECH = 0.15  # the probability above which a sound is not reported at all
SHIFTS = (-11, -5, 0, 6)  # of the windows whose probabilities are averaged
ONSET, OFFSET = 4.0, 2.5  # over the background
UNDER_PEAK = 1 / 25
NOISE_FLOOR = 1e-12  # power in a band: about the rounding noise of 16-bit audio


class LevelSegmenter:
    """Buffers three windows of mel power."""

    def __init__(self, classifier: WindowClassifier, threshold: float, frame_period: float) -> None:
        self._classifier, self._threshold = classifier, threshold
        self._frame_seconds = frame_period
        self._window = classifier.settings.window_frames
        self._power = np.zeros((0, classifier.settings.bands), np.float32)
        self._frame_count = 0  # since the start; all positions below count the same way
        self._search_start = 0  # no new utterance starts before this
        self._last_end = 0  # no window holds sound from before this
        self._last_frame_power = 0.0

    def push(self, power: np.ndarray) -> list[Utterance]:
        found = []
        while len(power):
            piece, power = np.split(power, [STEP - self._frame_count % STEP])
            self._power = np.concatenate([self._power, piece])[-3 * self._window :]
            self._frame_count += len(piece)
            if self._frame_count % STEP == 0:
                found += self._find_utterance(finished=False)
        return found

    def flush(self) -> list[Utterance]:
        """The utterance in progress, if any, for when the audio has ended."""
        return self._find_utterance(finished=True)

    def _find_utterance(self, finished: bool) -> list[Utterance]:
        first = max(self._search_start, self._frame_count - 2 * self._window)
        if self._frame_count - first < SMOOTHING:
            return []
        background = self._estimate_background()
        recent = self._power[first - self._frame_count :]
        level = self._compute_level(recent, background)
        if level.max() < ONSET:
            return []
        frame_power = _smooth_values(recent.sum(axis=1))
        for frames, ratio in TAILS:
            tail = slice(max(self._last_end + frames - first, 0))
            level[tail] *= frame_power[tail] >= ratio * self._last_frame_power
        peak = int(level.argmax())
        if level[peak] < ONSET:
            return []
        active = np.flatnonzero(level > max(OFFSET, level[peak] * UNDER_PEAK))
        runs = np.split(active, np.flatnonzero(np.diff(active) > MIN_PAUSE) + 1)
        run = next(run for run in runs if run[-1] >= peak)
        start, end = first + int(run[0]), first + int(run[-1]) + 1
        has_ended = finished or self._frame_count - end >= MIN_PAUSE
        if not has_ended and len(level) - peak < 0.75 * self._window:
            return []

        self._search_start = end
        if len(run) < MIN_LENGTH:
            return []
        weight = np.sqrt(level[run])
        middle = first + round(float(run @ weight / weight.sum()))
        windows = [self._extract_window(middle + shift, background) for shift in SHIFTS]
        probabilities = np.mean([*map(self._classifier.score_window, windows)], axis=0)
        if probabilities[-1] > NO_SPEECH:
            return []
        labels = self._classifier.labels
        prediction = select_labels(probabilities[None, :-2], labels, self._threshold)[0]
        by_label = dict(zip(labels, probabilities.tolist(), strict=False))
        self._last_end, self._last_frame_power = end, float(frame_power[run].max())
        times = start * self._frame_seconds, end * self._frame_seconds
        return [Utterance(*prediction, *times, by_label)]

    def _estimate_background(self) -> np.ndarray:
        """Each band's mean power in the quieter part of the recent past."""
        order = np.argsort(self._power.sum(axis=1))
        return self._power[order[: len(order) * 2 // 5 + 1]].mean(axis=0)

    def _compute_level(self, power: np.ndarray, background: np.ndarray) -> np.ndarray:
        """Smoothed power over the background's, each band counting by how quiet it usually is."""
        weights = 1.0 / (background + (0.3 * background.mean() + NOISE_FLOOR))
        weights /= weights @ (background + NOISE_FLOOR)
        return _smooth_values(power @ weights)

    def _extract_window(self, middle: int, background: np.ndarray) -> np.ndarray:
        """The network's window, with background for what is already reported or yet to come."""
        frames = np.arange(self._window) + middle - self._window // 2
        is_available = (frames >= max(self._last_end, self._frame_count - len(self._power))) & (
            frames < self._frame_count
        )
        window = np.tile(background, (self._window, 1))
        window[is_available] = self._power[frames[is_available] - self._frame_count]
        return window


def _smooth_values(values: np.ndarray) -> np.ndarray:
    return np.convolve(values, np.full(SMOOTHING, 1 / SMOOTHING), "same")

"""A prior from voice activity: during talk, a word is less likely to be meant as a command."""

from __future__ import annotations

import numpy as np

from bp_classifier.audio.features import STEP_FRAMES

WINDOW_FRAMES = 150
# The fraction of active frames in that window, and the change of log-odds at each.
ACTIVITY_RANGE, LOG_ODDS_RANGE = (0.33, 0.55), (1.6, -3.0)
_WORD_FRAMES = 40
_ACTIVE_RATIO, _FLOOR_RATIO = 0.03, 4.0  # of power: to the word's peak, and to the noise floor
_EXEMPTION_STEPS = 60  # after a wake word
_MIN_PROBABILITY = 0.005  # below it, no sensitivity reports a word


class ActivityPrior:
    """Reweights every word but those that `is_anywhere` (labels,) marks.

    For a while after one of those, such as the wake word, a command is as likely as in silence.
    """

    def __init__(self, is_anywhere: np.ndarray, bands: int) -> None:
        self._is_anywhere = is_anywhere
        self._tilt = np.geomspace(1, 4, bands, dtype=np.float32)
        self._levels = np.zeros(0, np.float32)
        self._step_count, self._exemption_end = 0, -1

    def reweight_scores(self, scores: np.ndarray, power: np.ndarray) -> None:
        """Changes the probabilities (steps, labels) of mel power (frames, bands) in place."""
        levels = np.concatenate([self._levels, power @ self._tilt])
        for step in np.flatnonzero(scores.max(axis=1) > _MIN_PROBABILITY).tolist():
            row, end = scores[step], len(self._levels) + (step + 1) * STEP_FRAMES
            if row @ self._is_anywhere > 0.5:
                self._exemption_end = self._step_count + step + _EXEMPTION_STEPS
            activity = _measure_activity(levels[max(end - WINDOW_FRAMES, 0) : end])
            log_odds = float(np.interp(activity, ACTIVITY_RANGE, LOG_ODDS_RANGE))
            if self._step_count + step <= self._exemption_end:
                log_odds = LOG_ODDS_RANGE[0]
            factor, total = np.exp(log_odds), row @ ~self._is_anywhere
            row[~self._is_anywhere] *= factor / (1 + (factor - 1) * total)
        self._levels = levels[-WINDOW_FRAMES:]
        self._step_count += len(scores)


def _measure_activity(levels: np.ndarray) -> float:
    noise_floor = np.sort(levels)[len(levels) // 20]
    threshold = max(_ACTIVE_RATIO * levels[-_WORD_FRAMES:].max(), _FLOOR_RATIO * noise_floor)
    return np.count_nonzero(levels > threshold) / WINDOW_FRAMES

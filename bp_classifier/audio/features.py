"""From samples to the network's input: mel power, gain control and root compression."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from bp_core.errors import InputError

MIN_RATE, MAX_RATE = 4_000, 384_000  # Hz
STEP_FRAMES = 2  # frames per output of the network
MAX_BLOCK_STEPS = 128  # per call of `GainControl.normalise_power`
_LEVEL_COEFFICIENT = 0.1  # per step: a time constant of 0.4 s
_BLOCK_FRAMES = 256  # spectra are taken in blocks that stay in the cache


@dataclass(frozen=True)
class FeatureSettings:
    """How audio becomes features. A model file stores these."""

    bands: int = 40
    lowest_hz: float = 60.0
    highest_hz: float = 7600.0
    frame_seconds: float = 0.04
    hop_seconds: float = 0.02
    exponent: float = 0.2
    floor: float = 1e-6  # added to the normalised power

    def compute_band_edges(self) -> np.ndarray:
        """`bands + 2` frequencies in Hz, evenly spaced in mel; the inner ones are the centres."""
        return np.geomspace(700 + self.lowest_hz, 700 + self.highest_hz, self.bands + 2) - 700


class MelAnalyser:
    """Mel power at one sample rate.

    Frames and bands are set in seconds and hertz, so every rate gives the same features with no
    resampling. Bands above half the rate are empty.
    """

    def __init__(self, settings: FeatureSettings, rate: int) -> None:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise InputError(f"sample rate {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
        self.frame = round(settings.frame_seconds * rate)
        self.hop = round(settings.hop_seconds * rate)
        self._size = fft.next_fast_len(self.frame, real=True)
        self._window = (np.hanning(self.frame + 1)[:-1] / self.frame).astype(np.float32)
        hertz = np.fft.rfftfreq(self._size, 1 / rate)
        hertz = hertz[hertz <= settings.highest_hz]
        edges = settings.compute_band_edges()
        triangles = [np.interp(hertz, edges[b : b + 3], [0, 1, 0]) for b in range(settings.bands)]
        # Each bin twice: once for its real part and once for its imaginary part.
        self._filters = np.repeat(np.array(triangles, np.float32).T, 2, axis=0)

    def compute_power(self, samples: np.ndarray) -> np.ndarray:
        """(frames, bands) for every whole frame in float32 mono `samples`."""
        count = max((len(samples) - self.frame) // self.hop + 1, 0)
        samples = np.ascontiguousarray(samples, np.float32)
        frames: np.ndarray = np.ndarray(
            (count, self.frame), np.float32, samples.data, strides=(4 * self.hop, 4)
        )
        power = np.empty((count, self._filters.shape[1]), np.float32)
        for start in range(0, count, _BLOCK_FRAMES):
            block = slice(start, start + _BLOCK_FRAMES)
            spectra = fft.rfft(frames[block] * self._window, self._size)
            parts = spectra.view(np.float32)[:, : len(self._filters)]
            np.dot(parts * parts, self._filters, out=power[block])
        return power


@lru_cache(maxsize=16)
def get_analyser(settings: FeatureSettings, rate: int) -> MelAnalyser:
    return MelAnalyser(settings, rate)


class MelStream:
    """Mel power of audio that arrives in chunks: the same frames, whatever the chunks' sizes."""

    def __init__(self, settings: FeatureSettings, rate: int) -> None:
        self.analyser = get_analyser(settings, rate)
        self._pending = np.zeros(0, np.float32)

    def push(self, samples: np.ndarray) -> np.ndarray:
        samples = np.concatenate([self._pending, samples], dtype=np.float32)
        power = self.analyser.compute_power(samples)
        self._pending = samples[len(power) * self.analyser.hop :].copy()
        return power


class GainControl:
    """Per-channel energy normalisation: features that do not depend on the recording's level.

    Each band is divided by the geometric mean of its own running level and that of all bands,
    which also removes half of the microphone's frequency response. A root, unlike a logarithm,
    then gives little weight to the faint components that noise changes most.
    """

    def __init__(self, settings: FeatureSettings, level: np.ndarray | float = 0.0) -> None:
        self._settings = settings
        self._level = level  # (n, 1, bands), after the last step

    def normalise_power(self, power: np.ndarray) -> np.ndarray:
        """Features for the next frames (n, frames, bands): 1 to MAX_BLOCK_STEPS whole steps."""
        count, frame_count, bands = power.shape
        step_count = frame_count // STEP_FRAMES
        response, decay = _get_level_filter()
        level = response[:step_count, :frame_count] @ power + decay[:step_count] * self._level
        level += 1e-22  # far below 16-bit rounding noise; keeps silence clear of subnormals
        self._level = level[:, -1:]
        mean_level = level.sum(axis=2, keepdims=True) / bands
        divisor = np.sqrt(level + 1e-3 * mean_level) * np.sqrt(mean_level)
        features = power.reshape(count, step_count, STEP_FRAMES, bands) / divisor[:, :, None]
        features += self._settings.floor
        np.log(features, out=features)  # with exp, several times faster than a power
        features *= self._settings.exponent
        return np.exp(features, out=features).reshape(power.shape)


@lru_cache(maxsize=1)
def _get_level_filter() -> tuple[np.ndarray, np.ndarray]:
    """A first-order low-pass as matrices: on the frames (steps, frames), and on its state."""
    steps = np.arange(MAX_BLOCK_STEPS)[:, None]
    lag = steps - np.arange(MAX_BLOCK_STEPS * STEP_FRAMES) // STEP_FRAMES
    pole = 1 - _LEVEL_COEFFICIENT
    response = (lag >= 0) * pole ** np.abs(lag) * _LEVEL_COEFFICIENT / STEP_FRAMES
    return response.astype(np.float32), (pole ** (steps + 1)).astype(np.float32)


def find_speech_span(power: np.ndarray, max_pause: int = 7) -> tuple[int, int]:
    """The first frame of the loudest utterance in `power` (frames, bands), and the one after it.

    It is the run of frames within 20 dB of the peak and 6 dB above the background, across pauses
    of up to `max_pause` frames, such as the closure before the p of "stop".
    """
    # The tilt gives fricatives, which have little power, about the weight of vowels.
    level = power @ np.geomspace(1, 8, power.shape[1], dtype=np.float32)
    audible = np.sort(level[level >= 1e-7 * level.max()])  # without digital silence
    threshold = np.clip(4 * audible[len(audible) // 4], 0.01 * audible[-1], 0.15 * audible[-1])
    active = np.flatnonzero(level >= threshold)
    runs = np.split(active, np.flatnonzero(np.diff(active) > max_pause + 1) + 1)
    run = max(runs, key=lambda run: np.sqrt(level[run]).sum())
    return int(run[0]), int(run[-1]) + 1

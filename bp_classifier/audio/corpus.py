"""Training audio as mel power, with the times at which its words end."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import fft

from bp_classifier.audio.features import FeatureSettings, find_speech_span, get_analyser

_TAIL_SECONDS = 0.3  # of reverberation that is kept after a recording
_MIN_CONTRAST = 4.0  # power ratio between the loudest and the quietest 100 ms


class WordEnd(NamedTuple):
    text: str
    frame: float
    tolerance: float = 0.0  # frames by which `frame` may be wrong


@dataclass
class Clip:
    """One recording, scaled to a mean frame power of 1 between `start` and `end`."""

    power: np.ndarray  # (1, frames, bands); or (2, ...), the second being reverberated
    start: int
    end: int
    words: list[WordEnd] = field(default_factory=list)
    is_narrowband: bool = False


@dataclass
class Corpus:
    keywords: dict[str, list[Clip]]  # single words to detect, by label
    other_words: list[Clip]
    speech: list[Clip]  # running speech, in which nothing is to be detected
    sounds: list[Clip]  # short, and not speech
    noises: list[np.ndarray]  # mel power (frames, bands) of backgrounds
    phrases: list[Clip] = field(default_factory=list)  # short, with keywords among their `words`


def make_clip(power: np.ndarray, text: str | None = None, max_pause: int = 7) -> Clip:
    """A clip of the word `text`, or without one, of the whole of `power`."""
    start, end = (0, power.shape[1]) if text is None else find_speech_span(power[0], max_pause)
    mean_power = power[:, start:end].sum(axis=(1, 2), keepdims=True) / (end - start)
    words = [] if text is None else [WordEnd(text, end)]
    return Clip(power / (mean_power + np.float32(1e-20)), start, end, words)


def compute_dry_and_wet_power(
    samples: np.ndarray, rate: int, settings: FeatureSettings, rng: np.random.Generator
) -> np.ndarray:
    """Mel power (2, frames, bands) of the samples as they are, and in a random room."""
    response = make_room_response(rate, rng.uniform(0.2, 0.95), rng.uniform(-14, 2), rng)
    dry = np.pad(samples.astype(np.float32), (0, round(_TAIL_SECONDS * rate)))
    analyser = get_analyser(settings, rate)
    return np.stack([analyser.compute_power(each) for each in (dry, reverberate(dry, response))])


def make_room_response(
    rate: int, rt60: float, direct_ratio_db: float, rng: np.random.Generator
) -> np.ndarray:
    """An impulse response of unit energy: the direct sound, and exponentially decaying noise."""
    seconds = np.arange(round(0.8 * rt60 * rate), dtype=np.float32) / rate
    response = rng.standard_normal(len(seconds), np.float32) * np.exp(-6.91 / rt60 * seconds)
    response[0] = np.linalg.norm(response) * 10 ** (direct_ratio_db / 20)
    return response / np.linalg.norm(response)


def reverberate(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)[: len(samples)]


def is_stationary(power: np.ndarray) -> bool:
    """Whether mel power (frames, bands) holds only steady noise, as a failed recording does."""
    level = (power / (power.mean(axis=0) + 1e-20)).mean(axis=1)
    level = np.convolve(level, np.ones(5), "valid")
    return bool(level.max() < _MIN_CONTRAST * np.quantile(level, 0.05) + 1e-20)

"""Audio for tests: recorded words, synthetic phrases, and tone sweeps as a vocabulary."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from bp_classifier import load

RATE = 16000
FIXTURES = Path(__file__).parents[1] / "data" / "classifier"
SWEEPS = {"rise": (300, 900), "fall": (900, 300), "flat": (550, 550)}


@cache
def read_word(test_data, word):
    """A whole second by a held-out speaker, which is clear as a single clip."""
    model = load()
    for path in sorted((test_data / "commands" / "valid" / word).iterdir()):
        samples = soundfile.read(path, dtype="float32")[0]
        label, confidence = model.classify(samples, RATE)
        if len(samples) == RATE and label == word and confidence > 0.98:
            return samples
    raise AssertionError(f"no clip of '{word}' has a confidence above 0.98")


def read_phrase(text):
    path = FIXTURES / "phrases" / f"{text.replace(' ', '_')}.flac"
    return soundfile.read(path, dtype="float32")[0]


def join_clips(clips, gap=0.5):
    """With gaps (s), over a faint hiss."""
    samples = np.concatenate([np.pad(clip, int(gap * RATE / 2)) for clip in clips])
    return (samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))).astype(np.float32)


def join_words(test_data, words):
    return join_clips(read_word(test_data, word) for word in words)


def join_phrases(*texts, gap=1.0):
    return join_clips(map(read_phrase, texts), gap)


def synthesise_sweep(frequencies, rng, rate=RATE, seconds=0.4):
    """A buzz between two frequencies, at a random position in a faint hiss."""
    length = int(seconds * rate * rng.uniform(0.8, 1.2))
    phase = np.cumsum(np.linspace(*frequencies, length) * rng.uniform(0.9, 1.1)) / rate
    buzz = sum(np.sin(2 * np.pi * k * phase) / k for k in (1, 2, 3)) * np.hanning(length) ** 0.5
    samples = np.pad(0.3 * buzz, rng.integers(rate // 10, rate // 2, 2))
    return samples + rng.normal(0, 0.002, len(samples))


def write_sweeps(directory, words=SWEEPS, take_count=3, seed=0, seconds=0.4):
    rng = np.random.default_rng(seed)
    for word in words:
        (directory / word).mkdir(parents=True)
        for speaker in ("ann", "bo", "cy", "di"):
            for take in range(take_count):
                rate = (8000, 16000, 44100)[take % 3]
                samples = synthesise_sweep(SWEEPS[word], rng, rate, seconds)
                soundfile.write(directory / word / f"{word}_{speaker}_{take}.wav", samples, rate)
    return directory

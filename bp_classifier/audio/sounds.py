"""Synthetic sounds that are not speech: animal calls, music, alarms, impacts and machinery."""

from __future__ import annotations

import numpy as np
from scipy import fft

RATE = 16_000


def synthesise_sound(rng: np.random.Generator) -> np.ndarray:
    """Up to about 3 s at RATE, with a peak of 1: one event, or a series of similar ones."""
    duration = 0.06 * 18 ** rng.random()
    pitch = 70 * 20 ** rng.random()
    noise_fraction = rng.choice([0.01, 0.1, 0.3, 0.6, 1.0])
    is_music = rng.random() < 0.25
    event_count = min(
        int(rng.integers(3, 9) if is_music else rng.integers(1, 5)), int(2 / duration)
    )
    gap = 0.0 if is_music else rng.uniform(0.02, 0.35)
    resonances = np.sort(250 * 20 ** rng.random(rng.integers(1, 5)))
    events = []
    for _ in range(event_count):
        length = fft.next_fast_len(round(duration * rng.uniform(0.8, 1.2) * RATE), real=True)
        if is_music:
            notes = pitch * 2 ** (rng.integers(-7, 8, rng.integers(1, 4)) / 12)
            source = np.sum([_synthesise_tone(length, note, 0.0, rng) for note in notes], axis=0)
        else:
            source = (1 - noise_fraction) * _synthesise_tone(length, pitch, 0.5, rng)
            source += noise_fraction * rng.standard_normal(length, np.float32)
        event = _apply_resonances(source, resonances, rng) * _make_envelope(length, rng)
        events.append(np.pad(event, (0, round(gap * RATE))))
    samples = np.concatenate([*events, np.zeros(RATE // 10)], dtype=np.float32)
    return samples / np.abs(samples).max()


def synthesise_background(rng: np.random.Generator) -> np.ndarray:
    """4 s of hiss, or of a motor's hum or whine, at RATE."""
    hiss = rng.standard_normal(4 * RATE, np.float32)
    if rng.random() < 0.5:
        return hiss
    return (
        _synthesise_tone(len(hiss), 50 * 40 ** rng.random(), 0.2, rng) + hiss * 0.01 ** rng.random()
    )


def _synthesise_tone(
    length: int, pitch: float, max_glide: float, rng: np.random.Generator
) -> np.ndarray:
    """A sawtooth, square or sine wave whose pitch glides by up to `max_glide` nepers."""
    position = np.linspace(-1, 1, length)
    slope, arch = max_glide * rng.uniform(-1, 1, 2) * rng.random()
    cycles = np.cumsum(pitch / RATE * np.exp(slope * position - abs(arch) * position**2))
    phase = (cycles - np.floor(cycles)).astype(np.float32)
    waveform = rng.random()
    if waveform < 0.65:
        return 2 * phase - 1
    return np.sign(phase - 0.5) if waveform < 0.8 else np.sin(2 * np.pi * phase)


def _apply_resonances(
    samples: np.ndarray, centres_hz: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE)
    bandwidths = centres_hz * rng.uniform(0.05, 0.5)
    response = (1 / (1 + ((hertz - centres_hz[:, None]) / bandwidths[:, None]) ** 2)).sum(axis=0)
    return fft.irfft(fft.rfft(samples) * response.astype(np.float32), len(samples))


def _make_envelope(length: int, rng: np.random.Generator) -> np.ndarray:
    """The amplitude of an impact, a swell or a gated tone."""
    position = np.linspace(0, 1, length, dtype=np.float32)
    if rng.random() < 0.35:
        return np.exp(-rng.uniform(2, 8) * position)
    attack, release = rng.choice([0.05, 0.3, 0.7, 1.5], 2).tolist()
    return position**attack * (1 - position) ** release

"""Test audio by held-out speakers: clips, talk, and streams made of them in rooms and noise."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import signal

from bp_classifier.shipped import datasets

RATE = 16_000
RT60, DIRECT_RATIO_DB = 0.6, -5.0
SPEECH_RMS = 0.05


class Clip(NamedTuple):
    samples: np.ndarray
    label: str


class Event(NamedTuple):
    """Words that are spoken between two times (s) of a stream."""

    words: Sequence[str]
    start: float
    end: float


class Stream(NamedTuple):
    samples: np.ndarray
    events: list[Event]


def read_samples(path: Path) -> np.ndarray:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    return resample_audio(samples[:, 0], rate)


def resample_audio(samples: np.ndarray, rate: int, target_rate: int = RATE) -> np.ndarray:
    return signal.resample_poly(samples, target_rate, rate).astype(np.float32)


def read_command_clips(data: Path, labels: Sequence[str]) -> list[Clip]:
    """Held-out clips of every version, shuffled."""
    paths = datasets.find_command_clips(data, held_out=True)
    paths = [path for path in paths if path.parent.name in labels]
    order = np.random.default_rng(0).permutation(len(paths))
    return [Clip(read_samples(paths[index]), paths[index].parent.name) for index in order]


def read_noises(data: Path) -> list[np.ndarray]:
    return [read_samples(path) for path in datasets.find_noise_files(data)]


def read_talk_streams(data: Path) -> Iterator[Stream]:
    """All held-out talk, about five minutes at a time, with pauses of 0.2 s."""
    pieces, events, duration = [], [], 0.0
    for talk in chain(
        datasets.read_librispeech(data, True), datasets.read_harper_valley(data, True)
    ):
        pieces.append(np.pad(resample_audio(talk.samples, talk.rate), (0, RATE // 5)))
        events.append(Event(talk.transcript, duration, duration + len(pieces[-1]) / RATE))
        duration = events[-1].end
        if duration > 300:
            yield Stream(np.concatenate(pieces), events)
            pieces, events, duration = [], [], 0.0
    if pieces:
        yield Stream(np.concatenate(pieces), events)


def read_read_speech(data: Path) -> np.ndarray:
    """The held-out part of LibriSpeech, at one level."""
    talks = datasets.read_librispeech(data, held_out=True)
    return np.concatenate(
        [each.samples * (SPEECH_RMS / compute_rms(each.samples)) for each in talks]
    )


def compute_rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(samples**2))) + 1e-12


def find_word(samples: np.ndarray, floor_db: float = 20.0) -> slice:
    """From the first to the last 10 ms that are within `floor_db` of the loudest."""
    power = np.mean(samples[: len(samples) // 160 * 160].reshape(-1, 160) ** 2, axis=1)
    loud = np.flatnonzero(power >= power.max() * 10 ** (-floor_db / 10))
    return slice(160 * int(loud[0]), 160 * int(loud[-1] + 1))


def normalise_word(samples: np.ndarray) -> np.ndarray:
    return samples * (SPEECH_RMS / compute_rms(samples[find_word(samples)]))


def draw_excerpt(samples: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    start = rng.integers(len(samples))
    return samples.take(np.arange(start, start + length), mode="wrap")


def add_noise(
    samples: np.ndarray, noises: Sequence[np.ndarray], snr_db: float, rng: np.random.Generator
) -> np.ndarray:
    noise = draw_excerpt(noises[rng.integers(len(noises))], len(samples), rng)
    return samples + noise * (compute_rms(samples) / compute_rms(noise) * 10 ** (-snr_db / 20))


def add_room(stream: Stream, rng: np.random.Generator) -> Stream:
    """Convolves with a direct path and, from 5 ms on, exponentially decaying noise."""
    response = rng.standard_normal(round(RT60 * RATE)) * np.logspace(0, -3, round(RT60 * RATE))
    response[: RATE // 200] = 0.0
    response[0] = np.linalg.norm(response) * 10 ** (DIRECT_RATIO_DB / 20)
    response = (response / np.linalg.norm(response)).astype(np.float32)
    samples = signal.oaconvolve(stream.samples, response)[: len(stream.samples)]
    return Stream(add_hiss(samples, 30, rng), stream.events)


def add_hiss(samples: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    hiss = rng.standard_normal(len(samples), np.float32)
    return samples + hiss * (compute_rms(samples) * 10 ** (-snr_db / 20))


def join_clips(clips: Iterable[Clip], rng: np.random.Generator, max_gain_db: float = 6) -> Stream:
    """Whole clips with gaps of 0.3 to 1.2 s, over a faint hiss."""
    pieces, events, position = [np.zeros(RATE, np.float32)], [], RATE
    for samples, label in clips:
        word = find_word(samples)
        events.append(Event([label], (position + word.start) / RATE, (position + word.stop) / RATE))
        gain = 10 ** (rng.uniform(-max_gain_db, max_gain_db) / 20)
        gap = round(rng.uniform(0.3, 1.2) * RATE)
        pieces.append(np.pad(gain * normalise_word(samples), (0, gap)))
        position += len(pieces[-1])
    return Stream(add_hiss(np.concatenate(pieces), 45, rng), events)


def embed_in_sentences(
    clips: Iterable[Clip], speech: np.ndarray, rng: np.random.Generator
) -> Stream:
    """Each word, trimmed, between two 1.5 s excerpts of speech at its level, with no pause."""
    pieces, events, position = [], [], 0
    for samples, label in clips:
        before, after = (draw_excerpt(speech, 3 * RATE // 2, rng) for _ in range(2))
        word = normalise_word(samples)[find_word(samples, 30)]
        start = position + len(before)
        events.append(Event([label], start / RATE, (start + len(word)) / RATE))
        pieces.append(np.concatenate([before, word, after]))
        position += len(pieces[-1])
    return Stream(np.concatenate(pieces), events)


def add_talker(
    stream: Stream, speech: np.ndarray, snr_db: float, rng: np.random.Generator
) -> Stream:
    pieces = [
        draw_excerpt(speech, 10 * RATE, rng) for _ in range(0, len(stream.samples), 10 * RATE)
    ]
    talker = np.concatenate(pieces)[: len(stream.samples)]
    return Stream(stream.samples + talker * 10 ** (-snr_db / 20), stream.events)


def encode_pcm(samples: np.ndarray) -> bytes:
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()

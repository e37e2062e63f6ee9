"""The public data sets in their own layouts, split by speaker.

A speaker's bucket is SHA-1(id) modulo 10. Speech Commands trains on buckets 3 to 9 and is scored
on bucket 2; LibriSpeech and Harper Valley train on 2 to 9 and are scored on 0 and 1.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from bp_core.errors import InputError

_SEGMENT_MARGIN = 0.1  # s of a call that are kept on each side of a transcribed segment


class TimedWord(NamedTuple):
    text: str
    start: float  # s
    end: float


class Talk(NamedTuple):
    samples: np.ndarray
    rate: int
    transcript: list[str]
    timed_words: list[TimedWord]  # empty where the data set has no reliable times


def compute_bucket(speaker: object) -> int:
    return int(hashlib.sha1(str(speaker).encode()).hexdigest(), 16) % 10


def find_command_clips(directory: Path, held_out: bool) -> list[Path]:
    """Speech Commands clips of every version in `directory`, each once."""
    paths = _find_files(directory, "speech_commands*/*/*_nohash_*.wav")
    unique = {(path.parent.name, path.name): path for path in paths}
    buckets = range(2, 3) if held_out else range(3, 10)
    return [path for path in unique.values() if compute_bucket(path.name.split("_")[0]) in buckets]


def find_noise_files(directory: Path) -> list[Path]:
    paths = _find_files(directory, "speech_commands*/_background_noise_/*.wav")
    return list({path.name: path for path in paths}.values())


def read_librispeech(directory: Path, held_out: bool) -> Iterator[Talk]:
    for path in _find_files(directory, "LibriSpeech/*/*/*/*.trans.txt"):
        if (compute_bucket(path.parent.parent.name) < 2) != held_out:
            continue
        for line in path.read_text("utf-8").splitlines():
            name, *words = line.split()
            samples, rate = soundfile.read(path.with_name(f"{name}.flac"), dtype="float32")
            yield Talk(samples, rate, [word.lower() for word in words], [])


def read_harper_valley(directory: Path, held_out: bool) -> Iterator[Talk]:
    """The transcribed segments of each side of each call."""
    for path in _find_files(directory, "*harper-valley*/data/transcript/*.json"):
        data = path.parent.parent
        metadata = json.loads((data / "metadata" / path.name).read_text("utf-8"))
        segments = json.loads(path.read_text("utf-8"))
        for role in ("agent", "caller"):
            if (compute_bucket(metadata[role]["speaker_id"]) < 2) != held_out:
                continue
            audio = data / "audio" / role / f"{path.stem}.wav"
            samples, rate = soundfile.read(audio, dtype="float32")
            for segment in (each for each in segments if each["speaker_role"] == role):
                start = segment["offset_ms"] / 1000 - _SEGMENT_MARGIN
                end = start + segment["duration_ms"] / 1000 + 2 * _SEGMENT_MARGIN
                excerpt = samples[round(start * rate) : round(end * rate)]
                if start >= 0 and len(excerpt) > 2 * _SEGMENT_MARGIN * rate:
                    words = segment["human_transcript"].split()
                    yield Talk(excerpt, rate, words, _read_timed_words(segment))


def _read_timed_words(segment: dict) -> list[TimedWord]:
    """The times belong to the machine transcript, so they hold only where it was right."""
    if segment["transcript"] != segment["human_transcript"]:
        return []
    starts = np.array(segment["word_offsets_ms"]) / 1000 + _SEGMENT_MARGIN
    ends = starts + np.array(segment["word_durations_ms"]) / 1000
    return [
        TimedWord(*word) for word in zip(segment["transcript"].split(), starts, ends, strict=False)
    ]


def _find_files(directory: Path, pattern: str) -> list[Path]:
    paths = sorted(directory.glob(pattern))
    if not paths:
        raise InputError(
            f"no file matches {directory / pattern}; docs/classifier.md has the layout"
        )
    return paths

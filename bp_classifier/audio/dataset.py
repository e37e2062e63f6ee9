"""Directories of recordings: one for each word, and optionally other words and noise."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bp_classifier.file_kinds import is_audio
from bp_classifier.prediction import UNKNOWN
from bp_core.errors import InputError

MAX_CLIPS = 200_000
NOISE_NAMES = ("noise", "background_noise", "silence")


@dataclass(frozen=True)
class Recording:
    path: Path
    label: str
    speaker: str  # empty if the path does not name one


def find_recordings(directories: Sequence[Path]) -> tuple[list[Recording], list[Path]]:
    """The labelled recordings, and the noise files, in the subdirectories of `directories`."""
    recordings: list[Recording] = []
    noises: list[Path] = []
    for directory in directories:
        for subdirectory in _find_word_directories(directory):
            name = subdirectory.name.strip("_").lower()
            paths = find_audio_files(subdirectory)
            if name in NOISE_NAMES:
                noises += paths
                continue
            if not paths and name != UNKNOWN:
                raise InputError(
                    f"class '{subdirectory.name}' is empty: no audio in {subdirectory}"
                )
            label = UNKNOWN if name == UNKNOWN else subdirectory.name
            for path in paths:
                recordings.append(Recording(path, label, _parse_speaker(path, subdirectory)))
    if len(recordings) > MAX_CLIPS:
        raise InputError(f"{len(recordings)} recordings are too many: the limit is {MAX_CLIPS}")
    return recordings, noises


def find_audio_files(path: Path) -> list[Path]:
    """The file itself, or the audio files at any depth in a directory, but for hidden ones."""
    if not path.is_dir():
        return [path]
    found = []
    for directory, subdirectories, names in os.walk(path):
        subdirectories[:] = filter(_is_visible, subdirectories)
        found += [Path(directory, name) for name in filter(_is_visible, names)]
    return sorted(filter(is_audio, found))


def _find_word_directories(directory: Path) -> list[Path]:
    found = sorted(path for path in directory.iterdir() if path.is_dir() and _is_visible(path.name))
    names = {path.name.lower() for path in found}
    if not found:
        raise InputError(
            f"{directory} has no subdirectories: put each word's recordings in its own"
        )
    if "train" in names and names & {"valid", "validation", "val", "test"}:
        raise InputError(
            f"{directory} holds splits, not words: name one, such as {directory / 'train'}"
        )
    return found


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def _parse_speaker(path: Path, word_directory: Path) -> str:
    """`SPEAKER_nohash_1.wav`, `SPEAKER/1.wav`, or the name less the word and the take number."""
    if "_nohash_" in path.stem:
        prefix = path.stem.partition("_nohash_")[0]
        # Other words are named WORD-SPEAKER, as they share a directory.
        return prefix.split("-")[-1] if word_directory.name.strip("_") == UNKNOWN else prefix
    if path.parent != word_directory:
        return path.relative_to(word_directory).parts[0].lower()
    *parts, take = re.split(r"[\W_]+", path.stem.lower())
    if not re.fullmatch(r"(take|rec|t)?\d+", take):
        return ""
    for word in re.split(r"[\W_]+", word_directory.name.lower()):
        if word in parts:
            parts.remove(word)
    return "_".join(parts)

"""Telling recordings from tables by their names, without importing the readers of either."""

from pathlib import Path

_AUDIO = "wav wave flac ogg oga opus mp3 aif aiff aifc au caf w64 rf64 sph voc m4a aac webm"
_TABLES = "csv tsv xlsx jsonl ndjson mat npy"


def is_audio(path: Path) -> bool:
    return path.suffix[1:].lower() in _AUDIO.split()


def is_table(path: Path) -> bool:
    return path.suffix[1:].lower() in _TABLES.split()

"""Models of users' own words, on the real voices of the Arabic Speech Commands data set."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks.classifier.audio import (
    Clip,
    Stream,
    add_room,
    join_clips,
    read_command_clips,
    read_samples,
    read_talk_streams,
)
from benchmarks.classifier.scoring import ScoredStream, compute_false_rate, compute_recall
from benchmarks.result_file import ResultTable, save_result
from bp_classifier import load, train
from bp_classifier.audio.spotter import KeywordSpotter


class Split(NamedTuple):
    speakers: range
    takes: range


TRAINING = Split(range(1, 6), range(1, 7))
SAME_SPEAKERS, NEW_SPEAKERS = Split(range(1, 6), range(7, 11)), Split(range(16, 31), range(1, 3))


def find_takes(data: Path, word: str, split: Split) -> list[Path]:
    directory = next(data.glob("arabic*/dataset")) / word
    return [directory / f"{s:08}_NO_{take:02}.wav" for s in split.speakers for take in split.takes]


def train_words(
    data: Path, words: Sequence[str], split: Split, **options: Any
) -> tuple[KeywordSpotter, float]:
    """The model, and the CPU time (s) of its training."""
    with TemporaryDirectory() as directory:
        for word in words:
            Path(directory, f"ar_{word}").mkdir()
            for path in find_takes(data, word, split):
                name = path.name.replace("_NO_", "_nohash_")
                Path(directory, f"ar_{word}", name).symlink_to(path.resolve())
        started = time.process_time()
        return train(directory, **options).model, time.process_time() - started


def build_stream(data: Path, words: Sequence[str], split: Split) -> Stream:
    rng = np.random.default_rng(0)
    clips = [
        Clip(read_samples(path), f"ar_{word}")
        for word in words
        for path in find_takes(data, word, split)
    ]
    return join_clips([clips[index] for index in rng.permutation(len(clips))], rng)


def run_benchmark(data: Path) -> None:
    rng, shipped = np.random.default_rng(0), load()
    vocabulary = sorted(path.name for path in next(data.glob("arabic*/dataset")).iterdir())
    words = vocabulary[::4]
    own, own_seconds = train_words(data, words, TRAINING)
    extended, extended_seconds = train_words(data, words, TRAINING, extend=True)
    english = join_clips(read_command_clips(data, shipped.labels), rng)
    streams = [build_stream(data, words, split) for split in (SAME_SPEAKERS, NEW_SPEAKERS)]
    near, far = ([[], []] for _ in range(2))
    for talk in read_talk_streams(data):
        for scored, stream in ((near, talk), (far, add_room(talk, rng))):
            for each, model in zip(scored, (own, extended), strict=True):
                each.append(ScoredStream(model, stream))
    columns = [
        [
            *(f"{compute_recall([ScoredStream(model, stream)]):.1f}" for stream in streams),
            *(f"{compute_false_rate(scored[index]):.1f}" for scored in (near, far)),
            f"{seconds:.0f}",
        ]
        for index, (model, seconds) in enumerate([(own, own_seconds), (extended, extended_seconds)])
    ]
    names = [
        "Recall, same speakers, %",
        "Recall, new speakers, %",
        "False words per hour, near talk",
        "The same, far",
        "Training, CPU s",
    ]
    before, after = (
        compute_recall([ScoredStream(model, english)]) for model in (shipped, extended)
    )
    save_result(
        "speech_2_own_words",
        title="Own words",
        command="python -m benchmarks.classifier own_words DATA",
        method=f"""
            Ten words of Arabic Speech Commands (Ghandoura et al., CC BY 4.0), 30 takes each by five
            speakers, default options; scored in streams. `--extend` takes the shipped words' recall
            from {before:.1f} to {after:.1f} %, and its false words include theirs.""",
        tables=[ResultTable(["Model", "Own", "Extended"], zip(names, *columns, strict=True))],
    )

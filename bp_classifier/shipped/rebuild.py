"""Rebuilds the shipped model: python -m bp_classifier.shipped.rebuild DATA_DIRECTORY."""

from __future__ import annotations

import random
import sys
from argparse import ArgumentParser
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from bp_classifier import shipped
from bp_classifier.audio.adaptation import export_spotter
from bp_classifier.audio.corpus import Clip, Corpus
from bp_classifier.audio.features import FeatureSettings
from bp_classifier.audio.negatives import save_negatives
from bp_classifier.shipped.corpus import read_corpus
from bp_classifier.shipped.pretraining import train_network
from bp_classifier.shipped.synthesis import synthesise_speech
from bp_core.command_line import run_command
from bp_core.errors import InputError

THRESHOLD = 0.55
_SPEECH_EXCERPTS, _EXCERPT_FRAMES = 1100, 120  # of the negatives that are stored
_TAKES_PER_KEYWORD = 40


def rebuild_model(directory: Path, output_path: Path) -> None:
    """Writes the model to `output_path`, and the negatives for users' own words beside it."""
    if not output_path.parent.is_dir():
        raise InputError(f"cannot write {output_path}: no such directory")
    settings = FeatureSettings()
    corpus = read_corpus(directory, synthesise_speech(shipped.KEYWORDS), settings)
    model = export_spotter(
        train_network(corpus, settings), shipped.KEYWORDS, shipped.ANYWHERE, settings
    )
    replace(model, threshold=THRESHOLD).save(output_path)
    save_negatives(output_path.with_name(shipped.NEGATIVES.name), *select_negatives(corpus))


def select_negatives(corpus: Corpus) -> tuple[list[Clip], list[Clip]]:
    """Takes of every single word, and excerpts of running speech, mostly wideband."""
    draw = random.Random(0)
    takes = defaultdict(list)
    for clip in corpus.other_words:
        takes[clip.words[0].text].append(clip)
    words = [clip for each in takes.values() for clip in draw.sample(each, 1 + len(each) // 80)]
    for clips in corpus.keywords.values():
        words += draw.sample(clips, _TAKES_PER_KEYWORD)
    words = [replace(clip, start=max(clip.start - 3, 0), end=clip.end + 4) for clip in words]
    weights = [clip.end * (1 if clip.is_narrowband else 5) for clip in corpus.speech]
    speech = []
    for clip in draw.choices(corpus.speech, weights, k=_SPEECH_EXCERPTS):
        start = draw.randint(0, max(clip.end - _EXCERPT_FRAMES, 0))
        speech.append(replace(clip, start=start, end=min(start + _EXCERPT_FRAMES, clip.end)))
    return words, speech


def main() -> int:
    parser = ArgumentParser(description="Rebuild the shipped keyword spotter.")
    parser.add_argument(
        "directory", type=Path, help="holds speech_commands*/, LibriSpeech/ and *harper-valley*/"
    )
    parser.add_argument("--out", type=Path, default=shipped.MODEL, help="default: the shipped file")
    options = parser.parse_args()
    return run_command("rebuild", lambda: rebuild_model(options.directory, options.out))


if __name__ == "__main__":
    sys.exit(main())

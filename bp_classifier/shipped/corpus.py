"""The shipped model's training corpus, from the public data sets and synthetic speech."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import soundfile
from tqdm import tqdm

from bp_classifier.audio import sounds
from bp_classifier.audio.corpus import (
    Clip,
    Corpus,
    WordEnd,
    compute_dry_and_wet_power,
    is_stationary,
    make_clip,
)
from bp_classifier.audio.features import FeatureSettings, get_analyser
from bp_classifier.shipped import KEYWORDS, STOP_WORD, WAKE_WORD, datasets

SOUND_COUNT = 4000
_PHRASE_TOLERANCE = 4  # frames, of word ends that are estimated from letter counts


def read_corpus(
    directory: Path,
    synthetic_speech: Iterable[tuple[str, np.ndarray, int]],
    settings: FeatureSettings,
) -> Corpus:
    rng = np.random.default_rng(0)
    corpus = Corpus({word: [] for word in KEYWORDS}, [], [], [], [])
    for path in datasets.find_noise_files(directory):
        samples, rate = soundfile.read(path, dtype="float32")
        corpus.noises.append(get_analyser(settings, rate).compute_power(samples))

    talks = chain(
        datasets.read_librispeech(directory, held_out=False),
        datasets.read_harper_valley(directory, held_out=False),
    )
    for talk in tqdm(filter(_is_negative, talks), "talk", leave=False, disable=None):
        clip = make_clip(compute_dry_and_wet_power(talk.samples, talk.rate, settings, rng))
        clip.end = len(talk.samples) // get_analyser(settings, talk.rate).hop
        clip.words = [
            WordEnd(text, end / settings.hop_seconds) for text, _, end in talk.timed_words
        ]
        clip.is_narrowband = talk.rate < 16_000
        corpus.speech.append(clip)

    recorded = (
        (path.parent.name, *soundfile.read(path, dtype="float32"))
        for path in datasets.find_command_clips(directory, held_out=False)
    )
    utterances = chain(recorded, synthetic_speech)
    for text, samples, rate in tqdm(utterances, "words", leave=False, disable=None):
        power = compute_dry_and_wet_power(samples, rate, settings, rng)
        if is_stationary(power[0, : len(samples) // get_analyser(settings, rate).hop - 1]):
            continue
        if " " in text:
            corpus.phrases.append(_split_phrase(make_clip(power, text, max_pause=50), text.split()))
        else:
            corpus.keywords.get(text, corpus.other_words).append(make_clip(power, text))

    for _ in range(SOUND_COUNT):
        power = compute_dry_and_wet_power(sounds.synthesise_sound(rng), sounds.RATE, settings, rng)
        corpus.sounds.append(make_clip(power))
    return corpus


def _is_negative(talk: datasets.Talk) -> bool:
    """False if the talk may hold a keyword that the spotter should report."""
    if talk.rate < 16_000:  # on the telephone, "yes" and "no" often stand alone
        return not {*talk.transcript} & {*KEYWORDS}
    return not any(word.startswith((STOP_WORD, WAKE_WORD)) for word in talk.transcript)


def _split_phrase(clip: Clip, words: list[str]) -> Clip:
    """Estimates each word's end from the letter counts."""
    letters = list(accumulate(len(word) + 1 for word in words))
    ends = [clip.start + (clip.end - clip.start) * count / letters[-1] for count in letters]
    clip.words = [
        WordEnd(word, end, _PHRASE_TOLERANCE * (end < ends[-1]))
        for word, end in zip(words, ends, strict=True)
    ]
    return clip

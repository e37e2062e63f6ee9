"""Negatives for users' own words, who record none: precomputed speech, and recombined takes.

The speech is stored as product-quantised mel frames: a level, and a codeword for each sub-band.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence

import numpy as np

from bp_classifier.audio.corpus import Clip, make_clip
from bp_core.network import load_model, save_model

_KIND = "negatives"
_SUB_BANDS = 5
_CODEWORDS = 256
_EXPONENT = 0.2  # distances are measured as the network's features compress them
_LEVEL_STEP, _LEVEL_OFFSET = 0.04, 9.0  # of the logarithm of a frame's mean compressed power


def save_negatives(
    path: str | os.PathLike[str], words: Sequence[Clip], speech: Sequence[Clip]
) -> None:
    from scipy.cluster.vq import kmeans2, vq

    clips = [*words, *speech]
    frames = np.concatenate([clip.power[0, clip.start : clip.end] for clip in clips])
    frames = np.maximum(frames, 1e-9) ** _EXPONENT
    levels = np.rint((np.log(frames.mean(axis=1)) + _LEVEL_OFFSET) / _LEVEL_STEP).astype(np.uint8)
    parts = np.split(frames / _decode_levels(levels), _SUB_BANDS, axis=1)
    rng = np.random.default_rng(0)
    codebooks = [kmeans2(part, rng.choice(part, _CODEWORDS, False), 12)[0] for part in parts]
    arrays = {
        "levels": levels,
        "codes": np.array([vq(*pair)[0] for pair in zip(parts, codebooks, strict=True)], np.uint8),
        "codebooks": np.array(codebooks, np.float16),
        "lengths": np.array([clip.end - clip.start for clip in clips], np.int16),
    }
    metadata = {
        "words": [clip.words[0].text for clip in words],
        "narrowband": [int(clip.is_narrowband) for clip in speech],
    }
    save_model(path, _KIND, arrays, metadata)


def load_negatives(
    path: str | os.PathLike[str], excluded_words: Collection[str]
) -> tuple[list[tuple[str, Clip]], list[Clip]]:
    """Single words with their texts, and running speech."""
    arrays, metadata = load_model(path, _KIND)
    parts = [book[codes] for book, codes in zip(arrays["codebooks"], arrays["codes"], strict=True)]
    frames = (np.hstack(parts) * _decode_levels(arrays["levels"])) ** (1 / _EXPONENT)
    clips = [make_clip(each[None]) for each in np.split(frames, np.cumsum(arrays["lengths"])[:-1])]
    speech = clips[len(metadata["words"]) :]
    for clip, is_narrowband in zip(speech, metadata["narrowband"], strict=True):
        clip.is_narrowband = bool(is_narrowband)
    words = zip(metadata["words"], clips, strict=False)
    return [(text, clip) for text, clip in words if text not in excluded_words], speech


def recombine_takes(takes: Sequence[Clip], fragment_count: int, rng: np.random.Generator) -> Clip:
    """Fragments of random takes, joined: the users' voices, but none of their words."""
    fragments = []
    for index in rng.integers(len(takes), size=fragment_count).tolist():
        take = takes[index]
        length = max(round((take.end - take.start) * rng.uniform(0.2, 0.45)), 1)
        start = rng.integers(take.start, take.end - length + 1)
        fragments.append(take.power[:, start : start + length][:, :: rng.choice([1, 1, -1])])
    return make_clip(np.concatenate(fragments, axis=1))


def _decode_levels(levels: np.ndarray) -> np.ndarray:
    return np.exp(levels.astype(np.float32) * _LEVEL_STEP - _LEVEL_OFFSET)[:, None]

"""Audio files and sample arrays, as float32 mono."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile

from bp_classifier.audio.features import MAX_RATE, MIN_RATE, FeatureSettings, MelStream
from bp_core.errors import InputError
from bp_core.extras import import_extra

MAX_CLIP_SECONDS = 3600
_PYAV_SUFFIXES = (".m4a", ".aac", ".webm")  # formats that libsndfile lacks
_BLOCK_SAMPLES = 1 << 18
_LARGEST_SAMPLE = 2.0**32  # beyond any integer format, and far from overflowing when squared


def to_mono(samples: np.ndarray, channel: int | None = None) -> np.ndarray:
    """Float32 (n,) from (n,) or (n, channels): one `channel`, or for None the mean of all.

    Integers are scaled so that full scale is 1.
    """
    samples = np.asarray(samples)
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2):
        raise InputError("audio must be an array of numbers, (samples,) or (samples, channels)")
    if samples.ndim == 2 and samples.shape[1] > max(len(samples), 64):
        raise InputError(f"audio must be (samples, channels), not {samples.shape}: transpose it")
    if channel is not None:
        channel_count = samples.shape[1] if samples.ndim == 2 else 1
        if not 0 <= channel < channel_count:
            raise InputError(f"channel must be from 0 to {channel_count - 1}, not {channel}")
        samples = samples[:, channel] if samples.ndim == 2 else samples
    if samples.dtype.kind == "f":
        if not np.abs(samples).max(initial=0.0) <= _LARGEST_SAMPLE:
            raise InputError("the audio holds NaN, infinite or out-of-range samples")
    else:
        # A list of Python integers arrives as int64, and is taken for 16-bit audio.
        full_scale = 2.0 ** (8 * samples.itemsize - 1 if samples.itemsize < 8 else 15)
        offset = 1.0 if samples.dtype.kind == "u" else 0.0
        samples = samples.astype(np.float32) / full_scale - offset
    samples = samples.astype(np.float32, copy=False)
    if samples.ndim == 1:
        return samples
    return samples @ np.full(samples.shape[1], 1 / samples.shape[1], np.float32)


def read_blocks(path: Path, channel: int | None = None) -> tuple[int, Iterator[np.ndarray]]:
    """A file's sample rate, and its samples as consecutive mono blocks."""
    if not path.is_file():
        raise InputError(f"cannot read {path}: no such file")
    blocks = _decode_blocks(path, channel)
    rate, first = next(blocks, (0, np.zeros(0)))
    if not rate:
        raise InputError(f"{path} holds no audio")
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"{path}: sample rate {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
    return rate, chain([first], (block for _, block in blocks))


def read_power(path: Path, settings: FeatureSettings, channel: int | None = None) -> np.ndarray:
    """The mel power (frames, bands) of a whole file."""
    rate, blocks = read_blocks(path, channel)
    stream = MelStream(settings, rate)
    power = np.concatenate([stream.push(block) for block in limit_duration(path, rate, blocks)])
    if not len(power):
        raise InputError(f"{path} holds less than {settings.frame_seconds} s of audio")
    return power


def limit_duration(path: Path, rate: int, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    sample_count = 0
    for block in blocks:
        sample_count += len(block)
        if sample_count > MAX_CLIP_SECONDS * rate:
            raise InputError(f"{path} is too long for one clip: over {MAX_CLIP_SECONDS} s")
        yield block


def _decode_blocks(path: Path, channel: int | None) -> Iterator[tuple[int, np.ndarray]]:
    decode = _decode_with_pyav if path.suffix.lower() in _PYAV_SUFFIXES else _decode_with_soundfile
    try:
        for rate, block in decode(path):
            yield rate, to_mono(block, channel)
    except (RuntimeError, TypeError, InputError) as error:
        cause = getattr(error, "error_string", error)
        raise InputError(f"cannot read {path} as audio: {cause}") from error


def _decode_with_soundfile(path: Path) -> Iterator[tuple[int, np.ndarray]]:
    with soundfile.SoundFile(path) as file:
        while len(block := file.read(_BLOCK_SAMPLES, dtype="float32")):
            yield file.samplerate, block


def _decode_with_pyav(path: Path) -> Iterator[tuple[int, np.ndarray]]:
    av = import_extra("av", path.suffix)
    resampler = av.AudioResampler("fltp", frame_size=_BLOCK_SAMPLES)
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            for frame in chain(container.decode(audio=0), [None]):
                for block in resampler.resample(frame):
                    yield block.sample_rate, block.to_ndarray().T
    except (av.FFmpegError, OSError, IndexError, ValueError) as error:
        raise InputError(getattr(error, "strerror", "it has no decodable audio track")) from error

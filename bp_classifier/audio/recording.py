"""`bp-classifier record`: prompts for takes of a word, checks each, and saves the good ones."""

from __future__ import annotations

import itertools
import math
import re
import sys
import time
from pathlib import Path

import numpy as np
import soundfile

from bp_classifier.audio.corpus import is_stationary
from bp_classifier.audio.dataset import NOISE_NAMES
from bp_classifier.audio.features import FeatureSettings, find_speech_span, get_analyser
from bp_classifier.audio.sources import Microphone
from bp_core.errors import InputError
from bp_core.files import atomic_write

MIN_PEAK_DB = -50.0  # relative to full scale
_CLIPPING_LEVEL, _MAX_CLIPPED_SAMPLES = 0.99, 2
_KEY_CLICK_SECONDS = 0.2  # skipped after Enter
_READ_TIMEOUT = 2.0  # s without samples
_METER_WIDTH, _METER_RANGE_DB = 30, 60


def record_takes(
    word: str,
    output_directory: Path,
    take_count: int = 30,
    seconds: float = 2.5,
    speaker: str = "take",
    device: str = "",
    rate: int = 16_000,
    channel: int | None = None,
) -> None:
    """Saves `output_directory/word/speaker_NN.wav`, and never replaces a file."""
    for name, value in (("word", word), ("speaker", speaker)):
        if not re.fullmatch(r"[^./\\\0][^/\\\0]*", value):
            raise InputError(f"{name} '{value}' cannot be a file name")
    if take_count < 1 or not 1 <= seconds <= 60:
        raise InputError(
            f"takes must be 1 or more and seconds 1 to 60, not {take_count}, {seconds}"
        )
    get_analyser(FeatureSettings(), rate)  # validates `rate`
    directory = output_directory / word
    paths = (directory / f"{speaker}_{number:02}.wav" for number in itertools.count(1))
    microphone, saved_count = Microphone(device, rate, channel), 0
    print("Vary your pace, tone and distance from take to take. Ctrl-C keeps what is saved.")
    try:
        while saved_count < take_count:
            input(f"Take {saved_count + 1} of {take_count}: press Enter, then say '{word}' ")
            samples = _capture_take(microphone, rate, seconds)
            fault = find_take_fault(samples, rate, word.strip("_").lower() in NOISE_NAMES)
            if fault:
                print(f"{format_level(samples)}  rejected, {fault}")
                continue
            path = next(path for path in paths if not path.exists())
            with atomic_write(path, "wb") as file:
                soundfile.write(file, samples, rate, "PCM_16", format="WAV")
            saved_count += 1
            print(f"{format_level(samples)}  saved {path}")
    except EOFError:
        print()
    finally:
        microphone.close()
        print(f"saved {saved_count} of {take_count} takes in {directory}")


def find_take_fault(samples: np.ndarray, rate: int, is_noise: bool = False) -> str | None:
    """Why a take is of no use for training, if so."""
    if np.count_nonzero(np.abs(samples) >= _CLIPPING_LEVEL) > _MAX_CLIPPED_SAMPLES:
        return "clipped: move away from the microphone, or lower its gain"
    if is_noise and samples.any():
        return None
    power = get_analyser(FeatureSettings(), rate).compute_power(samples)
    if _compute_peak_db(samples) < MIN_PEAK_DB or is_stationary(power):
        return "silent: speak up, or choose another --device"
    start, end = find_speech_span(power)
    if start == 0 or end == len(power):
        return "cut off: speak just after Enter, or raise --seconds"
    return None


def format_level(samples: np.ndarray) -> str:
    peak_db = _compute_peak_db(samples)
    length = round(_METER_WIDTH * min(max(1 + peak_db / _METER_RANGE_DB, 0), 1))
    return f"[{'#' * length:{_METER_WIDTH}}] {peak_db:4.0f} dBFS"


def _capture_take(microphone: Microphone, rate: int, seconds: float) -> np.ndarray:
    skipped = round(_KEY_CLICK_SECONDS * rate)
    total = skipped + round(seconds * rate)
    microphone.read_samples()  # discards what came before the prompt was answered
    blocks, sample_count, deadline = [], 0, time.monotonic() + _READ_TIMEOUT
    while sample_count < total:
        time.sleep(0.05)
        if len(block := microphone.read_samples()):
            blocks.append(block)
            sample_count, deadline = sample_count + len(block), time.monotonic() + _READ_TIMEOUT
            if sys.stdout.isatty():
                print(format_level(block), end="\r", flush=True)
        elif time.monotonic() > deadline:
            raise InputError(f"the microphone has sent no samples for {_READ_TIMEOUT:g} s")
    return np.concatenate(blocks)[skipped:total]


def _compute_peak_db(samples: np.ndarray) -> float:
    return 20 * math.log10(max(float(np.abs(samples).max()), 1e-5))

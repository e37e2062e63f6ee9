"""Synthetic speech for the shipped model, from espeak-ng, flite and two piper voices.

It supplies what the recorded data sets lack: near misses, and keywords in fluent phrases. Every
voice says both keywords and other words, so that a synthetic timbre predicts no class.
"""

from __future__ import annotations

import io
import json
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile
from tqdm import tqdm

from bp_classifier.shipped import STOP_WORD, WAKE_WORD
from bp_core.errors import InputError

Speech = tuple[np.ndarray, int]  # samples, sample rate
Voice = Callable[[str, np.random.Generator], Speech]

_ACCENTS = ("en-us", "en-us", "en-gb", "en-gb-x-rp", "en-gb-scotland", "en-029", "en-us-nyc")
_ESPEAK_VOICES = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2")
_FLITE_VOICES = ("slt", "rms", "awb", "kal16")
_PIPER_VOICES = ("ljspeech", "john")
_TAKES_PER_KEYWORD = 20
_PHRASES_PER_KIND = 240


def read_other_words() -> list[str]:
    lines = Path(__file__).with_name("other_words.txt").read_text("utf-8").splitlines()
    words = {word for line in lines if line[0] != "#" for word in line.split()}
    return sorted(word.replace("_", " ") for word in words)


def synthesise_speech(keywords: Sequence[str]) -> Iterator[tuple[str, np.ndarray, int]]:
    """(text, samples, sample rate) of each keyword, other word and phrase, in three voices."""
    rng = np.random.default_rng(0)
    piper_voices = [_load_piper_voice(name) for name in _PIPER_VOICES]
    for text in tqdm(_generate_texts(keywords, rng), "synthesis", leave=False, disable=None):
        for voice in (run_espeak, run_flite, piper_voices[rng.integers(len(piper_voices))]):
            samples, rate = voice(text + rng.choice([".", ".", "!", "?"]), rng)
            # Another playback rate shifts pitch and formants, which simulates other speakers.
            yield text, samples, round(rate * np.exp(rng.uniform(-0.12, 0.12)) / 500) * 500


def _generate_texts(keywords: Sequence[str], rng: np.random.Generator) -> list[str]:
    other_words = read_other_words()
    commands = [word for word in keywords if word != WAKE_WORD]

    def draw_words(minimum: int, maximum: int) -> list[str]:
        return list(rng.choice(other_words, rng.integers(minimum, maximum + 1)))

    phrases = []
    for index in range(_PHRASES_PER_KIND):
        phrases.append([WAKE_WORD, commands[index % len(commands)]])
        phrases.append([*draw_words(index % 2, 2), STOP_WORD, *draw_words(1 - index % 2, 2)])
        phrases.append(draw_words(2, 4))
    return [*keywords] * _TAKES_PER_KEYWORD + other_words + [" ".join(each) for each in phrases]


def run_espeak(text: str, rng: np.random.Generator) -> Speech:
    voice = f"{rng.choice(_ACCENTS)}+{rng.choice(_ESPEAK_VOICES)}"
    pitch, words_per_minute = rng.integers([25, 115], [75, 200])
    return _run_synthesiser(
        "espeak-ng", "-v", voice, f"-p{pitch}", f"-s{words_per_minute}", "--stdout", text
    )


def run_flite(text: str, rng: np.random.Generator) -> Speech:
    options = ["-voice", rng.choice(_FLITE_VOICES), "--setf"]
    options.append(f"duration_stretch={rng.uniform(0.85, 1.35):.2f}")
    return _run_synthesiser("flite", *options, "-t", text, "-o", "/dev/stdout")


def _run_synthesiser(*command: str) -> Speech:
    try:
        wave = subprocess.run(command, capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise InputError(f"{command[0]} is missing: sudo apt install {command[0]}") from None
    return soundfile.read(io.BytesIO(wave), dtype="float32")


def _load_piper_voice(name: str) -> Voice:
    try:
        import onnxruntime
        import piper_tts
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise InputError("piper is missing: pip install piper-tts huggingface_hub") from None

    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", stem + end) for end in ("", ".json"))
    onnxruntime.set_seed(0)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # single words are too short to parallelise
    voice = piper_tts.PiperVoice(
        session=onnxruntime.InferenceSession(model, options),
        config=piper_tts.PiperConfig.from_dict(json.loads(Path(config).read_text("utf-8"))),
    )

    def run_piper(text: str, rng: np.random.Generator) -> Speech:
        style = piper_tts.SynthesisConfig(length_scale=rng.uniform(0.85, 1.35))
        chunk = next(iter(voice.synthesize(text, style)))
        return chunk.audio_float_array, chunk.sample_rate

    return run_piper

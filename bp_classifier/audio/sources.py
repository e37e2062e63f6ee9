"""Live audio from a microphone or a file: `read_samples` returns the samples that are new."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bp_classifier.audio.files import limit_duration, read_blocks, to_mono
from bp_core.errors import InputError
from bp_core.extras import format_install_hint

_SILENCE_AFTER_FILE = 1.0  # s, so that a last word is detected
_MAX_QUEUED_BLOCKS = 100


class FileSource:
    """Plays a file at `rate` Hz in real time, from the first read."""

    def __init__(self, path: Path, rate: int, channel: int | None = None) -> None:
        file_rate, blocks = read_blocks(path, channel)
        samples = np.concatenate(list(limit_duration(path, file_rate, blocks)))
        if file_rate != rate:
            from scipy.signal import resample_poly

            samples = resample_poly(samples, rate, file_rate).astype(np.float32)
        self._samples = np.pad(samples, (0, round(_SILENCE_AFTER_FILE * rate)))
        self._rate = rate
        self._position = 0
        self._start_time: float | None = None

    @property
    def is_finished(self) -> bool:
        return self._position >= len(self._samples)

    def read_samples(self) -> np.ndarray:
        now = time.monotonic()
        self._start_time = self._start_time or now
        start, self._position = self._position, round((now - self._start_time) * self._rate)
        return self._samples[start : self._position]

    def close(self) -> None:
        self._position = len(self._samples)


class Microphone:
    """Records from `device`, a part of its name or empty for the default, through PyAudio."""

    def __init__(self, device: str, rate: int, channel: int | None = None) -> None:
        try:
            import pyaudio
        except ImportError:
            raise InputError(
                "the microphone needs PyAudio: sudo apt install python3-pyaudio, or in a virtual "
                f"environment: sudo apt install portaudio19-dev && {format_install_hint('pyaudio')}"
            ) from None
        self._channel, self._continue = channel, pyaudio.paContinue
        self._blocks: deque[bytes] = deque(maxlen=_MAX_QUEUED_BLOCKS)
        with _discard_stderr():  # ALSA and JACK print dozens of lines about devices that are absent
            self._audio = pyaudio.PyAudio()
        try:
            info = self._find_device(device)
            # With fewer channels than it has, a sound server would mix them.
            self._channel_count = 1 if channel is None else info["maxInputChannels"]
            self.read_samples()  # validates `channel`
            self._stream = self._audio.open(
                rate=rate,
                channels=self._channel_count,
                format=pyaudio.paFloat32,
                input=True,
                input_device_index=info["index"],
                frames_per_buffer=rate // 50,
                stream_callback=self._store_block,
            )
        except (OSError, ValueError, InputError) as error:
            self._audio.terminate()
            hint = "" if isinstance(error, InputError) else "; some devices need a rate of 48000"
            source = device or "the default microphone"
            raise InputError(f"cannot record from {source} at {rate} Hz: {error}{hint}") from None

    @property
    def is_finished(self) -> bool:
        return not self._stream.is_active()

    def read_samples(self) -> np.ndarray:
        data = b"".join(self._blocks.popleft() for _ in range(len(self._blocks)))
        samples = np.frombuffer(data, np.float32).reshape(-1, self._channel_count)
        return to_mono(samples, self._channel)

    def close(self) -> None:
        self._stream.close()
        self._audio.terminate()

    def _find_device(self, name: str) -> Any:
        devices = map(self._audio.get_device_info_by_index, range(self._audio.get_device_count()))
        inputs = [each for each in devices if each["maxInputChannels"]]
        if not inputs:
            raise InputError("there is no input device")
        if not name:
            return self._audio.get_default_input_device_info()
        for each in sorted(inputs, key=lambda each: len(each["name"])):
            if name.lower() in each["name"].lower():
                return each
        raise InputError(f"the input devices are {', '.join(each['name'] for each in inputs)}")

    def _store_block(self, data: bytes, *_details: Any) -> tuple[None, int]:
        self._blocks.append(data)
        return None, self._continue


@contextmanager
def _discard_stderr() -> Iterator[None]:
    """At the level of the file descriptor, which C libraries write to."""
    original = os.dup(2)
    with open(os.devnull, "wb") as null:
        os.dup2(null.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)

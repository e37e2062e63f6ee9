"""Samples from the arrays that audio messages carry."""

from __future__ import annotations

import numpy as np

from bp_classifier.audio import BYTE_FORMATS
from bp_core.errors import InputError

_MP3_HEADERS = (b"\xff\xfb", b"\xff\xf3", b"\xff\xe3")


class PcmDecoder:
    """Reads bytes as `byte_format`, other arrays as they are, and separates the channels."""

    def __init__(self, byte_format: str, channels: int) -> None:
        self._dtype = np.dtype(BYTE_FORMATS[byte_format])
        self._channels = channels
        self._mp3_frames = 0

    def decode(self, values: np.ndarray) -> np.ndarray:
        """(samples, channels) from a flat, interleaved array."""
        if values.dtype == np.uint8:
            values = self._decode_bytes(values.tobytes())
        if len(values) % self._channels:
            raise InputError(f"{len(values)} values do not divide into {self._channels} channels")
        return values.reshape(-1, self._channels)

    def _decode_bytes(self, data: bytes) -> np.ndarray:
        # PCM can start with these bytes by chance, but not in consecutive messages.
        self._mp3_frames = self._mp3_frames + 1 if data.startswith(_MP3_HEADERS) else 0
        if self._mp3_frames > 2:
            raise InputError("the audio is MP3: start audio_capture with format:=wave")
        if len(data) % self._dtype.itemsize:
            raise InputError(f"{len(data)} bytes are not a whole number of samples")
        return np.frombuffer(data, self._dtype)

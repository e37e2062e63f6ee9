"""Simulated voices, rooms, noise and microphones, applied to mel power.

Every effect acts on a whole scene, keywords and negatives alike, so that none predicts a class.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bp_classifier.audio.features import FeatureSettings, GainControl, get_analyser
from bp_classifier.audio.sounds import RATE, synthesise_background

MAX_WARP = 0.14  # natural logarithm of the largest change of vocal tract length
SNR_DB = (3.0, 38.0)
# Probabilities per scene
NOISY, MUFFLED, DISTORTED, NARROWBAND, MASKED = 0.75, 0.1, 0.12, 0.1, 0.3
_VARIANT_COUNT = 512


class Augmenter:
    """Turns clean scenes of `frame_count` frames, with speech at a power of 1, into features."""

    def __init__(
        self,
        noises: Sequence[np.ndarray],
        frame_count: int,
        settings: FeatureSettings,
        rng: np.random.Generator,
    ) -> None:
        self._settings, self._rng, self._frame_count = settings, rng, frame_count
        self._centres_hz = settings.compute_band_edges()[1:-1]
        analyser = get_analyser(settings, RATE)
        synthetic = [analyser.compute_power(synthesise_background(rng)) for _ in range(60)]
        self._noise_banks = [
            np.concatenate([each / (each.sum(axis=1).mean() + 1e-20) for each in group])
            for group in (noises, synthetic)
            if group
        ]
        hiss = analyser.compute_power(rng.standard_normal(30 * RATE, np.float32))
        self._speckle = hiss / hiss.mean(axis=0)
        self._responses = self._make_frequency_responses()
        self._warps = self._make_warps()
        self._passbands = self._make_passbands()
        self._rooms = self._make_rooms()

    def reverberate_scene(self, power: np.ndarray) -> np.ndarray:
        """Adds a decaying tail, which fluctuates as a real one does, to power (frames, bands)."""
        tail = (self._draw_variant(self._rooms) @ power) * self._draw_excerpt(self._speckle)
        direct_fraction = 0.7 * 0.1 ** self._rng.random()
        return direct_fraction * power + (1 - direct_fraction) * tail

    def augment_scene(self, power: np.ndarray, is_narrowband: bool) -> np.ndarray:
        """Changes the voice, then adds noise and the microphone, to power (frames, bands)."""
        rng = self._rng
        power = power @ self._draw_variant(self._warps)
        if rng.random() < NOISY:
            noise = self._draw_excerpt(self._draw_variant(self._noise_banks))
            gain = 10 ** (-rng.uniform(*SNR_DB) / 10)
            power += noise * (gain * self._draw_variant(self._responses))
        if is_narrowband or rng.random() < NARROWBAND:
            power *= self._draw_variant(self._passbands)
        return power

    def compute_features(self, scenes: np.ndarray) -> np.ndarray:
        """Features (n, frames, bands), from a random state of the gain control, with masks."""
        rng, count = self._rng, len(scenes)
        prior_gain = (rng.random((count, 1, 1)) < 0.75) * 10 ** rng.uniform(-2, 1, (count, 1, 1))
        prior_level = scenes.mean(axis=1, keepdims=True) * prior_gain.astype(np.float32)
        features = GainControl(self._settings, prior_level).normalise_power(scenes)
        for row in np.flatnonzero(rng.random(count) < MASKED):
            band, width = rng.integers([self._settings.bands, 6])
            features[row, :, band : band + width] *= rng.random()
            for frame in rng.integers(self._frame_count, size=4):
                features[row, frame : frame + 2] *= rng.random()
        return features

    def _make_frequency_responses(self) -> np.ndarray:
        """Smooth random power gains (variants, bands)."""
        position = np.linspace(0, np.pi, self._settings.bands)
        orders = np.arange(1, 7)[:, None]
        depth = self._rng.uniform(0, 1.8, (_VARIANT_COUNT, 1))
        weights = depth * self._rng.standard_normal((_VARIANT_COUNT, len(orders)))
        gains = np.exp(weights @ (np.cos(orders * position) / orders))
        return (gains / gains.mean(axis=1, keepdims=True)).astype(np.float32)

    def _make_warps(self) -> np.ndarray:
        """Matrices (variants, bands, bands) that shift the formants and filter the sound."""
        rng, centres = self._rng, self._centres_hz
        bands = np.arange(len(centres))
        low, high = MAX_WARP * rng.uniform(-1, 1, (2, _VARIANT_COUNT, 1))
        factors = np.exp(low + (high - low) * 0.4 * bands / len(bands))
        sources = np.interp(centres * factors, centres, bands)
        # Interpolation smooths the spectrum, which unwarped audio never is: half are rounded.
        sources[::2] = np.rint(sources[::2])
        mixing = np.maximum(1 - np.abs(bands[:, None] - sources[:, None, :]), 0)
        # Distortion leaks some of each band's power into all the others.
        distorted = rng.random((_VARIANT_COUNT, 1, 1)) < DISTORTED
        leakage = 10 ** rng.uniform(-4, -2.3, (_VARIANT_COUNT, 1, 1))
        mixing += distorted * leakage * np.exp(-np.abs(bands[:, None] - bands) / 10)
        corner_hz = rng.uniform(400, 1500, (_VARIANT_COUNT, 1))
        muffled = rng.random((_VARIANT_COUNT, 1)) < MUFFLED
        gains = self._responses / (1 + muffled * (centres / corner_hz) ** 2.5)
        gains /= gains[:, : len(bands) // 2].mean(axis=1, keepdims=True)  # where speech has power
        return (mixing * gains[:, None, :]).astype(np.float32)

    def _make_passbands(self) -> np.ndarray:
        """Power gains (variants, bands) of telephones, small microphones and low sample rates."""
        shape = (_VARIANT_COUNT, 1)
        top_hz = self._rng.choice([3400, 3700, 3900, 4000, 5400], shape)
        bottom_hz = self._rng.choice([20, 20, 150, 300], shape)
        low_pass = 1 / (1 + (self._centres_hz / top_hz) ** self._rng.choice([12, 40, 80], shape))
        gains = low_pass / (1 + (bottom_hz / self._centres_hz) ** 6)
        return np.maximum(gains, 1e-9).astype(np.float32)

    def _make_rooms(self) -> np.ndarray:
        """Matrices (variants, frames, frames) that convolve with an exponential decay."""
        frames = np.arange(self._frame_count)
        lag = (frames[:, None] - frames) * self._settings.hop_seconds
        rt60 = np.linspace(0.15, 0.9, 12)[:, None, None]
        decay = (lag >= 0) * 10 ** np.maximum(-6 * np.abs(lag) / rt60, -12)
        return (decay / decay[:, :, :1].sum(axis=1, keepdims=True)).astype(np.float32)

    def _draw_variant(self, variants: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        return variants[int(self._rng.integers(len(variants)))]

    def _draw_excerpt(self, frames: np.ndarray) -> np.ndarray:
        start = self._rng.integers(len(frames))
        return frames.take(np.arange(start, start + self._frame_count), axis=0, mode="wrap")

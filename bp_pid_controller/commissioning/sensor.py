"""Classifying a speed sensor from its samples."""

import math
from typing import NamedTuple

import numpy as np

MAX_HALL_COUNTS = 200  # per revolution
CLUSTER_WIDTH = 0.03  # relative; magnitudes this close are one value with timing jitter
CLUSTER_COUNT = 12
MAX_CLUSTER_WEIGHT = 4  # samples; a single sample with a wrong interval counts for less
MAX_SMALLEST_MULTIPLE = 12
LATTICE_TOLERANCE = 0.1  # quantisation steps
MIN_INLIER_FRACTION = 0.8
ROUNDING_ERROR = 1e-4  # quantisation steps; covers float32


class Sensor(NamedTuple):
    rate: float  # Hz
    kind: str
    is_signed: bool

    def format_kind(self) -> str:
        return self.kind if self.is_signed else f"{self.kind}, no direction"


class _Lattice(NamedTuple):
    step: float
    error: float  # steps, mean


def classify_sensor(times: np.ndarray, speeds: np.ndarray, noise: float, is_signed: bool) -> Sensor:
    """`noise` is the standard deviation at rest, in rad/s like `speeds`."""
    intervals = np.diff(times)
    # Counts over the measured interval put the angles on a lattice. Counts over a nominal
    # interval, or a rounded estimate, put the speeds on one.
    angle_lattice, speed_lattice = _fit_lattice(speeds[1:] * intervals), _fit_lattice(speeds)
    if speed_lattice.error < angle_lattice.error - ROUNDING_ERROR:
        kind = f"digital, in steps of {speed_lattice.step:.2g} rad/s"
    elif angle_lattice.step:
        counts = float(f"{math.tau / angle_lattice.step:.3g}")
        name = "encoder" if counts > MAX_HALL_COUNTS else "hall sensor"
        kind = f"{name}, about {counts:g} counts/rev"
    elif noise:
        kind = f"analogue, noise {noise:.2g} rad/s"
    else:
        kind = "filtered or high-resolution"
    return Sensor(1.0 / float(intervals.mean()), kind, is_signed)


def _fit_lattice(values: np.ndarray) -> _Lattice:
    """The largest step of which most of the smallest magnitudes are multiples, if there is one."""
    magnitudes = np.sort(np.abs(values[np.abs(values) > 1e-9]))
    clusters: list[np.ndarray] = []
    while len(magnitudes) and len(clusters) < CLUSTER_COUNT:
        size = np.searchsorted(magnitudes, magnitudes[0] * (1.0 + CLUSTER_WIDTH), side="right")
        clusters.append(magnitudes[:size])
        magnitudes = magnitudes[size:]
    centres = np.array([np.median(cluster) for cluster in clusters])
    weights = np.minimum([len(cluster) for cluster in clusters], MAX_CLUSTER_WEIGHT)
    steps = np.outer(centres, 1.0 / np.arange(1, MAX_SMALLEST_MULTIPLE + 1))
    for step in np.sort(steps, axis=None)[::-1]:
        counts = np.maximum(np.round(centres / step), 1.0)
        errors = np.abs(centres / step - counts)
        is_inlier = errors < LATTICE_TOLERANCE
        has_majority = weights[is_inlier].sum() >= MIN_INLIER_FRACTION * weights.sum()
        if has_majority and len(set(counts[is_inlier])) > 1:
            refined_step = centres[is_inlier].sum() / counts[is_inlier].sum()
            return _Lattice(float(refined_step), float(errors[is_inlier].mean()))
    return _Lattice(0.0, math.inf)

"""Scaling of each column to the size that a network learns best from."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Scaling(NamedTuple):
    """(values - centre) / scale, per column. A constant column is only centred."""

    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def to_unit_range(cls, values: np.ndarray) -> Scaling:
        """Maps each column's range in `values` (n, columns) to [-1, 1]."""
        low, high = values.min(axis=0), values.max(axis=0)
        return cls((high + low) / 2, np.where(high > low, (high - low) / 2, 1.0))

    @classmethod
    def to_z_scores(cls, values: np.ndarray) -> Scaling:
        """Gives each column in `values` (n, columns) mean 0 and variance 1."""
        varies = values.max(axis=0) > values.min(axis=0)
        return cls(values.mean(axis=0), np.where(varies, values.std(axis=0), 1.0))

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) / self.scale

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.scale + self.centre

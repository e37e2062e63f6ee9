"""Choosing the samples that training does not see. Each function returns their mask.

Every class keeps at least one sample for training.
"""

from __future__ import annotations

import numpy as np


def split_randomly(classes: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(len(classes))
    _, first_of_class = np.unique(classes[order], return_index=True)
    is_held_out = np.zeros(len(classes), bool)
    is_held_out[np.delete(order, first_of_class)[: round(fraction * len(classes))]] = True
    return is_held_out


def split_contiguously(classes: np.ndarray, fraction: float) -> np.ndarray:
    """The end of each class. On correlated rows, a random split is optimistic."""
    is_held_out = np.zeros(len(classes), bool)
    for index in np.unique(classes):
        rows = np.flatnonzero(classes == index)
        is_held_out[rows[max(len(rows) - round(fraction * len(rows)), 1) :]] = True
    return is_held_out


def split_by_speaker(
    classes: np.ndarray, speakers: np.ndarray, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """Whole speakers, as near to `fraction` as they allow; none if no speaker can be held out."""
    _, speaker_of, sizes = np.unique(speakers, return_inverse=True, return_counts=True)
    counts = np.zeros((len(sizes), classes.max() + 1), int)
    np.add.at(counts, (speaker_of, classes), 1)
    training_counts = counts.sum(axis=0)
    chosen: list[int] = []
    remaining_count = fraction * len(classes)
    for speaker in rng.permutation(len(sizes)).tolist():
        if remaining_count <= 0 or (chosen and sizes[speaker] > 2 * remaining_count):
            continue
        if (training_counts > counts[speaker])[training_counts > 0].all():
            chosen.append(speaker)
            training_counts -= counts[speaker]
            remaining_count -= sizes[speaker]
    return np.isin(speaker_of, chosen)

"""The spotter's loss on a batch of scenes, and the batches themselves."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bp_classifier.audio.augmentation import Augmenter
from bp_classifier.audio.features import STEP_FRAMES
from bp_classifier.audio.scenes import Scene, SceneComposer
from bp_classifier.audio.scorer import SMOOTHING_STEPS
from bp_core.network.losses import softmax

# In frames from a word's end: where its probability must peak, and where it may be reported.
PEAK_RANGE = (5, 15)
PERMITTED_RANGE = (-10, 30)
HARD_NEGATIVE_PROBABILITY = 0.25


def draw_batch(
    composer: SceneComposer,
    augmenter: Augmenter,
    scene_count: int,
    rng: np.random.Generator,
    has_faint_talk: bool = True,
) -> tuple[np.ndarray, list[Scene]]:
    """Features (scenes, frames, bands), and the scenes that they show."""
    scenes = [composer.compose_scene() for _ in range(scene_count)]
    simulated_room_probability = 0.15 if any(scene.wet_fraction for scene in scenes) else 0.4
    powers = []
    for scene in scenes:
        power = scene.power
        if has_faint_talk and scene.context == "talk" and rng.random() < 0.25:
            power = power * 0.002 ** rng.random()  # near or below the noise
        if not scene.wet_fraction and rng.random() < simulated_room_probability:
            power = augmenter.reverberate_scene(power)
        powers.append(augmenter.augment_scene(power, scene.is_narrowband))
    return augmenter.compute_features(np.stack(powers)), scenes


def compute_spotting_loss(
    logits: np.ndarray,
    scenes: Sequence[Scene],
    labels: Sequence[str],
    negative_weights: Mapping[str, float],
) -> tuple[float, np.ndarray, np.ndarray]:
    """The loss per scene, its gradient, and each step's probability of a false accept.

    `logits` is (scenes, steps, labels + 1); the last class is the background. Each target word
    adds the cross-entropy of its best SMOOTHING_STEPS consecutive steps (a max-pooling loss), so
    that word ends need not be exact. Every step adds -log P(background or a permitted word),
    times the `negative_weights` of its scene's context.
    """
    count, step_count, class_count = logits.shape
    probabilities = softmax(logits.reshape(-1, class_count)).reshape(logits.shape)
    is_permitted = np.zeros(logits.shape, bool)
    is_permitted[:, :, -1] = True
    gradient, loss = np.zeros_like(logits), 0.0
    for row, scene in enumerate(scenes):
        for word in scene.words:
            if not word.is_target:
                continue
            index = labels.index(word.text)
            first, last = _convert_to_steps(word.end, word.tolerance, PERMITTED_RANGE)
            is_permitted[row, first : last + 1, index] = True
            first, last = _convert_to_steps(word.end, word.tolerance, PEAK_RANGE)
            first -= SMOOTHING_STEPS - 1
            if first < 0 or last >= step_count:
                continue
            log_probabilities = np.log(probabilities[row, first : last + 1, index])
            means = np.convolve(log_probabilities, np.ones(SMOOTHING_STEPS), "valid")
            best = first + int(means.argmax())
            steps = slice(best, best + SMOOTHING_STEPS)
            loss -= float(means.max()) / SMOOTHING_STEPS
            gradient[row, steps] += probabilities[row, steps] / SMOOTHING_STEPS
            gradient[row, steps, index] -= 1 / SMOOTHING_STEPS
    permitted = probabilities * is_permitted
    total = permitted.sum(axis=2, keepdims=True)
    weight = np.array([[[negative_weights[scene.context]]] for scene in scenes]) / SMOOTHING_STEPS
    loss -= float(np.sum(weight * np.log(total)))
    gradient += weight * (probabilities - permitted / total)
    return loss / count, gradient / count, 1 - total[:, :, 0]


def mine_hard_negatives(
    composer: SceneComposer, scenes: Sequence[Scene], false_probabilities: np.ndarray
) -> None:
    for scene, probabilities in zip(scenes, false_probabilities, strict=True):
        step = int(probabilities.argmax())
        has_targets = any(word.is_target for word in scene.words)
        if probabilities[step] > HARD_NEGATIVE_PROBABILITY and not has_targets:
            composer.add_hard_negative(scene, step * STEP_FRAMES)


def _convert_to_steps(end: float, tolerance: float, offsets: tuple[int, int]) -> tuple[int, int]:
    """The first and last step whose input ends within `offsets` of the frame `end`."""
    first = math.ceil((end + offsets[0] - tolerance) / STEP_FRAMES) - 1
    return max(first, 0), max(math.floor((end + offsets[1] + tolerance) / STEP_FRAMES) - 1, 0)

"""Training of the shipped network, with word recognition as an auxiliary task.

Naming each of about a thousand words teaches the encoder phonetic features in general, which the
keywords need against near misses, and which users' own words are trained on later.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from bp_classifier.audio.architecture import CHANNELS, build_network
from bp_classifier.audio.augmentation import Augmenter
from bp_classifier.audio.corpus import Clip, Corpus
from bp_classifier.audio.features import STEP_FRAMES, FeatureSettings
from bp_classifier.audio.objective import compute_spotting_loss, draw_batch, mine_hard_negatives
from bp_classifier.audio.scenes import SCENE_FRAMES, Scene, SceneComposer
from bp_classifier.shipped import ANYWHERE, WAKE_WORD
from bp_core.network import Adam, Dense, Layer, Network
from bp_core.network.losses import cross_entropy, one_hot
from bp_core.network.muon import Muon
from bp_core.network.training import descend, train


class Phase(NamedTuple):
    epochs: int
    rate: float
    negative_weights: dict[str, float]  # by scene context, against 1 for a missed keyword
    has_extra_negatives: bool  # reversed and faint speech, which the network has not memorised


# The second phase sets the operating point: lenient in a quiet room, strict during talk.
PHASES = (
    Phase(80, 4e-3, {"quiet": 1.0, "mixed": 1.0, "talk": 1.0}, False),
    Phase(14, 1e-3, {"quiet": 0.2, "mixed": 2.0, "talk": 12.0}, True),
)
SCENES_PER_BATCH = 24
BATCHES_PER_EPOCH = 200
WEIGHT_DECAY = 0.08
WAKE_WORD_BIAS = 1.1  # on its logit: a false wake word alone moves nothing
AUXILIARY_WEIGHT = 0.25  # per word, against 1 for a keyword
_AUXILIARY_DELAY = 5  # frames after a word's end
_MIN_WORD_COUNT = 3


class WordRecogniser(Layer):
    """An identity layer that adds the gradient of the auxiliary task."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        clips = chain(*corpus.keywords.values(), corpus.other_words, corpus.speech, corpus.phrases)
        counts = Counter(word.text for clip in clips for word in clip.words)
        words = sorted(word for word, count in counts.items() if count >= _MIN_WORD_COUNT)
        self._indices = {word: index for index, word in enumerate(words)}
        self._network = Network([Dense(CHANNELS, len(words))], np.float32, rng)
        self._optimiser = Adam(self._network.parameters, 0.0, WEIGHT_DECAY)

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        self._inputs = inputs
        return inputs

    def learn_words(self, scenes: Sequence[Scene], rate: float) -> None:
        """Updates the word classifier, and keeps the gradient for `backward`."""
        samples = [
            (row, step, self._indices[word.text])
            for row, scene in enumerate(scenes)
            for word in scene.words
            if word.text in self._indices
            and (step := round((word.end + _AUXILIARY_DELAY) / STEP_FRAMES) - 1) >= 0
            and step < self._inputs.shape[1]
        ]
        rows, steps, classes = np.array(samples).T
        logits = self._network.forward(self._inputs[rows, steps])
        _, gradient = cross_entropy(logits, one_hot(classes, len(self._indices), 0.05))
        gradient *= AUXILIARY_WEIGHT * len(samples) / len(scenes)
        self._gradient = (rows, steps), self._network.backward(gradient, to_inputs=True)
        self._optimiser.rate = rate
        self._optimiser.step(self._network.gradient)

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        positions, gradient = self._gradient
        output_gradient[positions] += gradient
        return output_gradient


def train_network(corpus: Corpus, settings: FeatureSettings) -> Network:
    rng = np.random.default_rng(0)
    network = build_network(settings.bands, len(corpus.keywords), rng)
    network.layers.insert(-1, WordRecogniser(corpus, rng))
    for phase in PHASES:
        losses = start_phase(network, corpus, settings, phase, rng)
        train(network, losses, phase.epochs, progress=True)
    return finish_network(network, list(corpus.keywords))


def finish_network(network: Network, labels: Sequence[str]) -> Network:
    """Removes the auxiliary task, and applies WAKE_WORD_BIAS."""
    del network.layers[-2]
    output = network.layers[-1]
    assert isinstance(output, Dense)
    output.bias[labels.index(WAKE_WORD)] += WAKE_WORD_BIAS
    return network


def start_phase(
    network: Network,
    corpus: Corpus,
    settings: FeatureSettings,
    phase: Phase,
    rng: np.random.Generator,
) -> Iterator[float]:
    """An iterator that trains for one epoch at a time, and yields its loss."""
    labels, recogniser = list(corpus.keywords), network.layers[-2]
    assert isinstance(recogniser, WordRecogniser)
    if phase.has_extra_negatives:
        reversed_speech = [
            Clip(clip.power[:, clip.end :: -1], 0, clip.end)
            for clip in corpus.speech
            if not clip.is_narrowband
        ]
        corpus = replace(corpus, speech=corpus.speech + reversed_speech[::2])
    prefixes = corpus.keywords[WAKE_WORD]
    composer = SceneComposer(corpus, ANYWHERE, prefixes, seed=PHASES.index(phase))
    augmenter = Augmenter(corpus.noises, SCENE_FRAMES, settings, rng)
    optimiser = Muon(network, phase.rate, WEIGHT_DECAY)

    def compute_loss(logits: np.ndarray, scenes: list[Scene]) -> tuple[float, np.ndarray]:
        loss, gradient, false_accepts = compute_spotting_loss(
            logits, scenes, labels, phase.negative_weights
        )
        mine_hard_negatives(composer, scenes, false_accepts)
        recogniser.learn_words(scenes, optimiser.rate)
        return loss, gradient

    def draw_epoch() -> Iterator[tuple[np.ndarray, list[Scene]]]:
        for _ in range(BATCHES_PER_EPOCH):
            yield draw_batch(composer, augmenter, SCENES_PER_BATCH, rng, phase.has_extra_negatives)

    return descend(network, compute_loss, optimiser, draw_epoch, phase.epochs * BATCHES_PER_EPOCH)

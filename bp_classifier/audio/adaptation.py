"""Training a head for new words on a frozen encoder, or a whole network from scratch."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from bp_classifier import shipped
from bp_classifier.audio import sounds
from bp_classifier.audio.architecture import (
    CHANNELS,
    HEAD_LAYER_COUNT,
    build_network,
    initialise_output,
)
from bp_classifier.audio.augmentation import Augmenter
from bp_classifier.audio.corpus import Clip, Corpus, make_clip
from bp_classifier.audio.features import STEP_FRAMES, FeatureSettings, get_analyser
from bp_classifier.audio.negatives import load_negatives, recombine_takes
from bp_classifier.audio.objective import compute_spotting_loss, draw_batch, mine_hard_negatives
from bp_classifier.audio.scenes import SCENE_FRAMES, Scene, SceneComposer
from bp_classifier.audio.scorer import Head
from bp_classifier.audio.spotter import KeywordSpotter
from bp_classifier.schedule import Schedule
from bp_core.network import Network
from bp_core.network.causal import CausalConvolution
from bp_core.network.convolution import fold_batch_norm
from bp_core.network.layout import count_parameters, describe, rebuild, split_network
from bp_core.network.training import History

NEGATIVE_WEIGHTS = {"quiet": 2.0, "mixed": 2.0, "talk": 4.0}
MIN_EPOCH_SCENES = 320
_SOUND_COUNT = 200
_RECOMBINED_WORDS, _RECOMBINED_SENTENCES = 600, 300
_COVERED_FRAMES = 56  # the longest phrase that the shipped receptive field covers


class HeadTrainer:
    """Trains the words `labels` on the encoder of `base`, or without one, from scratch."""

    def __init__(
        self,
        base: KeywordSpotter | None,
        labels: Sequence[str],
        anywhere: Collection[str],
        phrase_frames: int,
        rng: np.random.Generator,
    ) -> None:
        self._base, self._labels, self._anywhere, self._rng = base, labels, anywhere, rng
        self._settings = base.settings if base else FeatureSettings()
        self._network = (
            _copy_head(base.heads[0].network, len(labels), phrase_frames)
            if base
            else build_network(self._settings.bands, len(labels), rng)
        )

    def fit(
        self,
        recorded: Corpus,
        schedule: Schedule,
        compute_validation_error: Callable[[], float] | None,
        progress: bool,
    ) -> History:
        """Trains on the users' `recorded` clips, and on negatives that it adds."""
        rng = self._rng
        corpus, prefixes = _add_negatives(recorded, self._settings, rng)
        composer = SceneComposer(corpus, self._anywhere, prefixes, int(rng.integers(2**31)))
        augmenter = Augmenter(corpus.noises, SCENE_FRAMES, self._settings, rng)
        scene_count = max(sum(map(len, corpus.keywords.values())) // 2, MIN_EPOCH_SCENES)

        def draw_epoch() -> Iterator[tuple[np.ndarray, list[Scene]]]:
            for _ in range(math.ceil(scene_count / schedule.batch_size)):
                features, scenes = draw_batch(composer, augmenter, schedule.batch_size, rng)
                yield self._base.encoder.forward(features) if self._base else features, scenes

        def compute_loss(logits: np.ndarray, scenes: list[Scene]) -> tuple[float, np.ndarray]:
            loss, gradient, false_accepts = compute_spotting_loss(
                logits, scenes, self._labels, NEGATIVE_WEIGHTS
            )
            mine_hard_negatives(composer, scenes, false_accepts)
            return loss, gradient

        errors = schedule.descend(self._network, compute_loss, draw_epoch, scene_count)
        return schedule.run(self._network, errors, compute_validation_error, progress)

    def export_model(self) -> KeywordSpotter:
        """A spotter of the new words alone."""
        return export_spotter(
            self._network, self._labels, self._anywhere, self._settings, self._base
        )


def export_spotter(
    network: Network,
    labels: Sequence[str],
    anywhere: Collection[str],
    settings: FeatureSettings,
    base: KeywordSpotter | None = None,
) -> KeywordSpotter:
    """`network` is a head for the encoder of `base`, or without one, the whole network."""
    network = fold_batch_norm(network)
    # Rounded to the file's precision, so that reports hold for the saved model.
    network.parameters[:] = network.parameters.astype(np.float16)
    encoder, head = (base.encoder, network) if base else split_network(network, -HEAD_LAYER_COUNT)
    return KeywordSpotter(encoder, [Head(head, labels, sorted({*anywhere} & {*labels}))], settings)


def _copy_head(source: Network, label_count: int, phrase_frames: int) -> Network:
    """The blocks of `source` with a new output, and a receptive field that covers the phrases."""
    output = CausalConvolution(CHANNELS, label_count + 1, 1)
    layout = [*describe(source)[:-1], [type(output).__name__, *output.arguments]]
    first_convolution = layout[0][1]
    first_convolution[-1] += max(phrase_frames - _COVERED_FRAMES, 0) // (2 * STEP_FRAMES)
    kept = source.parameters[: count_parameters(source.layers[:-1])]
    head = rebuild(layout, np.pad(kept, (0, count_parameters([output]))))
    assert isinstance(head.layers[-1], CausalConvolution)
    initialise_output(head.layers[-1])
    return head


def _add_negatives(
    recorded: Corpus, settings: FeatureSettings, rng: np.random.Generator
) -> tuple[Corpus, list[Clip]]:
    """The training corpus, and the clips that may precede a keyword as a wake word does."""
    words, speech = load_negatives(shipped.NEGATIVES, {each.lower() for each in recorded.keywords})
    takes = [clip for clips in recorded.keywords.values() for clip in clips]
    other_words = [clip for _, clip in words]
    if recorded.other_words:  # few, but the most relevant: a third of all draws
        other_words += recorded.other_words * max(len(words) // 2 // len(recorded.other_words), 1)
    other_words += [
        recombine_takes(takes, count, rng)
        for count in rng.integers(1, 5, _RECOMBINED_WORDS).tolist()
    ]
    speech += [recombine_takes(takes, 12, rng) for _ in range(_RECOMBINED_SENTENCES)]
    speech += recorded.speech
    analyser = get_analyser(settings, sounds.RATE)
    synthetic = [analyser.compute_power(sounds.synthesise_sound(rng)) for _ in range(_SOUND_COUNT)]
    non_speech = [make_clip(power[None]) for power in synthetic]
    wake_words = [clip for text, clip in words if text == shipped.WAKE_WORD]
    prefixes = takes + wake_words * (len(takes) // max(len(wake_words), 1))
    return Corpus(recorded.keywords, other_words, speech, non_speech, recorded.noises), prefixes

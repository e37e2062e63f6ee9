"""Training a spotter on directories of recordings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from bp_classifier import shipped
from bp_classifier.audio.adaptation import HeadTrainer
from bp_classifier.audio.corpus import Clip, Corpus, is_stationary, make_clip
from bp_classifier.audio.dataset import Recording, find_audio_files, find_recordings
from bp_classifier.audio.features import FeatureSettings
from bp_classifier.audio.files import read_power
from bp_classifier.audio.spotter import KeywordSpotter
from bp_classifier.evaluation import ClassReport
from bp_classifier.loading import load
from bp_classifier.options import Options, Training
from bp_classifier.prediction import UNKNOWN, check_threshold
from bp_classifier.schedule import Schedule
from bp_classifier.splits import split_by_speaker, split_randomly
from bp_core.errors import InputError

THRESHOLD = 0.5
ADAPTATION = Schedule(24, 16, "muon", 1e-2, anneal=True, patience=8)
FROM_SCRATCH = Schedule(80, 16, "muon", 4e-3, decay=0.1, anneal=True, patience=20)
MAX_PHRASE_FRAMES = 125
EXEMPLARS_PER_WORD = 8
_MAX_PAUSE_FRAMES = 15  # inside a phrase
_MARGIN_FRAMES = 30  # of a recording that are kept on each side of its word


@dataclass(frozen=True)
class _Takes:
    clips: list[Clip]
    classes: np.ndarray  # indices of `labels`; the one after the last is `unknown`
    labels: list[str]
    talk: list[Clip]  # recordings of `unknown` that are longer than a phrase
    noises: list[np.ndarray]

    def build_corpus(self, rows: np.ndarray, exemplars: Sequence[np.ndarray]) -> Corpus:
        """Takes of steady noise are used as noise, unless that is usual in their class."""
        is_steady = np.array([is_stationary(clip.power[0]) for clip in self.clips])
        is_rare = np.bincount(self.classes, is_steady) < 0.1 * np.bincount(self.classes)
        other_words = [make_clip(power[None]) for power in exemplars]
        corpus = Corpus(
            {word: [] for word in self.labels}, other_words, self.talk, [], [*self.noises]
        )
        groups = [*corpus.keywords.values(), other_words]
        for row in sorted(rows, key=is_steady.__getitem__):
            group = groups[self.classes[row]]
            if is_steady[row] and is_rare[self.classes[row]] and group:
                corpus.noises.append(self.clips[row].power[0])
            else:
                group.append(self.clips[row])
        return corpus


def train_on_recordings(directories: Sequence[Path], options: Options) -> Training:
    options.refuse(("recipe", "label", "split", "hidden"), "audio")
    base = _load_base(options)
    extended = base if options.extend else None
    threshold = extended.threshold if extended else THRESHOLD
    threshold = threshold if options.threshold is None else options.threshold
    check_threshold(threshold)
    schedule = options.adjust(ADAPTATION if base else FROM_SCRATCH)
    if schedule.optimiser == "lm" or not 8 <= schedule.batch_size <= 1024:
        raise InputError("audio trains with muon, adam or momentum, in batches of 8 to 1024")
    recordings, noise_files = find_recordings(directories)
    noise_files += [file for path in options.noise for file in find_audio_files(path)]
    labels = _find_labels(recordings, options, extended)
    settings = base.settings if base else FeatureSettings()
    takes = _read_takes(recordings, labels, noise_files, settings, options.progress)

    rng = np.random.default_rng(options.seed)
    speakers = np.array([recording.speaker for recording in recordings])
    is_test, by_speaker = _split_takes(takes.classes, speakers, options.test_fraction, rng)
    rows = np.flatnonzero(~is_test)
    is_validation, _ = _split_takes(
        takes.classes[rows], speakers[rows], schedule.validation_fraction, rng
    )
    words = [clip for clip in takes.clips if clip.words]
    phrase_frames = round(np.quantile([clip.end - clip.start for clip in words], 0.85))
    anywhere = {*shipped.ANYWHERE, *options.anywhere}
    trainer = HeadTrainer(base, labels, anywhere, phrase_frames, rng)
    exemplars = extended.exemplars if extended else ()

    validate = partial(_compute_validation_error, trainer, takes, rows[is_validation])
    corpus = takes.build_corpus(rows[~is_validation], exemplars)
    history = trainer.fit(
        corpus, schedule, validate if is_validation.any() else None, options.progress
    )
    summary = f"trained on {(~is_validation).sum()} recordings of {', '.join(labels)}"
    if base:
        summary += (
            f", added to {', '.join(base.labels)}" if extended else ", on the shipped encoder"
        )
    report = None
    if is_test.any():
        model = _assemble_model(trainer, corpus, extended, threshold)
        names, tested = [*labels, UNKNOWN], np.flatnonzero(is_test)
        answers = [model.classify_power(takes.clips[row].power[0])[0].label for row in tested]
        report = ClassReport([names[index] for index in takes.classes[tested]], answers, names)
        summary += f"\ntested on {len(tested)} more "
        summary += "by other speakers" if by_speaker else "(not split by speaker)"
        if len(recordings) < 100 * len(labels):  # takes are scarce, and their speakers are users
            corpus = takes.build_corpus(np.arange(len(recordings)), exemplars)
            epochs = math.ceil(schedule.epochs * 0.4)
            trainer.fit(
                corpus,
                replace(schedule, epochs=epochs, rate=schedule.rate / 2),
                None,
                options.progress,
            )
            summary += ", which the model then learned too"
    return Training(_assemble_model(trainer, corpus, extended, threshold), history, report, summary)


def _load_base(options: Options) -> KeywordSpotter | None:
    """The model whose encoder the new words are trained on."""
    if options.from_scratch:
        if options.extend:
            raise InputError("extend and from_scratch exclude each other")
        return None
    model = load(None if isinstance(options.extend, bool) else options.extend)
    if not isinstance(model, KeywordSpotter):
        kind = "a table model" if model.input == "table" else "an audio model of release 0.1"
        raise InputError(f"cannot extend {options.extend}, {kind}: train it again with its words")
    return model


def _find_labels(
    recordings: Sequence[Recording], options: Options, extended: KeywordSpotter | None
) -> list[str]:
    labels = sorted({recording.label for recording in recordings} - {UNKNOWN})
    if not labels:
        raise InputError("found no word to train on: put each word's recordings in a subdirectory")
    if missing := sorted({*options.anywhere} - {*labels}):
        raise InputError(f"anywhere names {', '.join(missing)}; the words are {', '.join(labels)}")
    known = {label.lower() for label in extended.labels} if extended else set()
    if repeated := [label for label in labels if label.lower() in known]:
        raise InputError(f"the model to extend already knows {', '.join(repeated)}")
    return labels


def _read_takes(
    recordings: Sequence[Recording],
    labels: list[str],
    noise_files: Sequence[Path],
    settings: FeatureSettings,
    progress: bool,
) -> _Takes:
    clips, talk = [], []
    for recording in tqdm(recordings, "reading", leave=False, disable=None if progress else True):
        power = read_power(recording.path, settings)[None]
        clip = make_clip(power, recording.label, _MAX_PAUSE_FRAMES)
        if recording.label == UNKNOWN:
            clip.words = []
            talk += [make_clip(power)] * (power.shape[1] > MAX_PHRASE_FRAMES)
        elif not power.any():
            raise InputError(f"{recording.path} is silent: record it again, or remove it")
        clips.append(_crop_clip(clip))
    classes = np.array([[*labels, UNKNOWN].index(recording.label) for recording in recordings])
    return _Takes(
        clips, classes, labels, talk, [read_power(path, settings) for path in noise_files]
    )


def _crop_clip(clip: Clip) -> Clip:
    end = min(clip.end, clip.start + MAX_PHRASE_FRAMES)
    first = max(clip.start - _MARGIN_FRAMES, 0)
    words = [word._replace(frame=end - first) for word in clip.words]
    return Clip(
        clip.power[:, first : end + _MARGIN_FRAMES].copy(), clip.start - first, end - first, words
    )


def _split_takes(
    classes: np.ndarray, speakers: np.ndarray, fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, bool]:
    """The mask of held-out takes, and whether whole speakers are held out."""
    if np.mean(speakers != "") > 0.5:
        is_held_out = split_by_speaker(classes, speakers, fraction, rng)
        if is_held_out.any():
            return is_held_out, True
    return split_randomly(classes, fraction, rng), False


def _compute_validation_error(trainer: HeadTrainer, takes: _Takes, rows: np.ndarray) -> float:
    model = trainer.export_model()
    scores = np.array([model.score_clip(takes.clips[row].power[0]) for row in rows])
    scores = np.column_stack([scores, 1 - scores.sum(axis=1)])
    return -float(
        np.log(np.maximum(scores[np.arange(len(rows)), takes.classes[rows]], 1e-6)).mean()
    )


def _assemble_model(
    trainer: HeadTrainer, corpus: Corpus, extended: KeywordSpotter | None, threshold: float
) -> KeywordSpotter:
    model = trainer.export_model()
    exemplars = [
        clip.power[0, max(clip.start - 3, 0) : clip.end + 4]
        for clips in corpus.keywords.values()
        for clip in clips[:: math.ceil(len(clips) / EXEMPLARS_PER_WORD)]
    ]
    if extended:
        model = replace(model, heads=[*extended.heads, *model.heads])
        exemplars = [*extended.exemplars, *exemplars]
    return replace(model, threshold=threshold, exemplars=exemplars)

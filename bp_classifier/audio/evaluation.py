"""Scoring an audio model: accuracy and recall on clips, false accepts on long recordings."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bp_classifier.audio.dataset import Recording, find_audio_files, find_recordings
from bp_classifier.audio.decoder import PeakPicker
from bp_classifier.audio.features import MelStream
from bp_classifier.audio.files import read_blocks, read_power
from bp_classifier.audio.model import AudioClassifier
from bp_classifier.audio.spotter import CLIP_ODDS, KeywordSpotter
from bp_classifier.audio.stream import DEFAULT_SENSITIVITY, compute_threshold
from bp_classifier.evaluation import ClassReport, DetectionReport
from bp_classifier.prediction import UNKNOWN, select_labels
from bp_core.errors import InputError

MIN_LONG_SECONDS = 10  # a longer recording of `unknown` or of noise is also run as a stream
_SENSITIVITIES = [step / 10 for step in range(11)]


def evaluate_recordings(
    model: AudioClassifier, paths: Sequence[Path], sensitivity: float | None = None
) -> ClassReport | DetectionReport:
    """`paths` are directories of words, and long recordings in which no keyword is said."""
    sensitivity = DEFAULT_SENSITIVITY if sensitivity is None else sensitivity
    threshold = compute_threshold(model.threshold, sensitivity)
    directories = [path for path in paths if _has_subdirectories(path)]
    long_files = [
        file for path in paths if path not in directories for file in find_audio_files(path)
    ]
    recordings, noises = find_recordings(directories)
    recordings += [Recording(path, UNKNOWN, "") for path in noises]
    if not recordings and not long_files:
        raise InputError(f"there are no recordings in {paths[0]}")

    known = {label.lower(): label for label in model.labels}
    known |= {label: label for label in model.labels}
    truth = [known.get(each.label) or known.get(each.label.lower(), UNKNOWN) for each in recordings]
    scores = np.zeros((len(recordings), len(model.labels)))
    for index, recording in enumerate(recordings):
        power = read_power(recording.path, model.settings)
        scores[index] = model.score_clip(power)
        if truth[index] == UNKNOWN and len(power) * model.settings.hop_seconds > MIN_LONG_SECONDS:
            long_files.append(recording.path)

    detection = (
        _measure_detection(model, long_files, scores, truth, sensitivity) if long_files else None
    )
    if detection and not recordings:
        return detection
    answers = [label for label, _ in select_labels(scores, model.labels, threshold)]
    return ClassReport(truth, answers, [*model.labels, UNKNOWN], detection)


def _has_subdirectories(path: Path) -> bool:
    return path.is_dir() and any(each.is_dir() for each in path.glob("[!.]*"))


def _measure_detection(
    model: AudioClassifier,
    long_files: Sequence[Path],
    scores: np.ndarray,
    truth: Sequence[str],
    sensitivity: float,
) -> DetectionReport:
    sensitivities = sorted({*_SENSITIVITIES, sensitivity})
    thresholds = [compute_threshold(model.threshold, each) for each in sensitivities]
    results = [_count_detections(model, path, thresholds) for path in dict.fromkeys(long_files)]
    is_word = np.array(truth, str) != UNKNOWN
    is_correct = np.array(model.labels)[scores.argmax(axis=1)] == np.array(truth, str)
    confidences = np.where(is_correct, scores.max(axis=1), -1.0)[is_word]
    if isinstance(model, KeywordSpotter):  # as in a stream
        confidences /= CLIP_ODDS - (CLIP_ODDS - 1) * confidences
    recalls = (
        [float(np.mean(confidences >= each)) for each in thresholds] if is_word.any() else None
    )
    counts = np.sum([counts for counts, _ in results], axis=0)
    hours = sum(seconds for _, seconds in results) / 3600
    return DetectionReport(model.labels, sensitivities, sensitivity, counts, hours, recalls)


def _count_detections(
    model: AudioClassifier, path: Path, thresholds: Sequence[float]
) -> tuple[np.ndarray, float]:
    """Detections (thresholds, labels) in one pass over a recording, and its duration (s)."""
    rate, blocks = read_blocks(path)
    mel, sample_count = MelStream(model.settings, rate), 0
    counts = np.zeros((len(thresholds), len(model.labels)), int)
    scorer = model.create_scorer() if isinstance(model, KeywordSpotter) else None
    pickers = [PeakPicker(len(model.labels), threshold) for threshold in thresholds]
    decoder = model.create_decoder(0.0, model.settings.hop_seconds)
    for block in blocks:
        sample_count += len(block)
        power = mel.push(block)
        if scorer:
            probabilities = scorer.push(power)
            for row, picker in zip(counts, pickers, strict=True):
                np.add.at(row, [peak.label_index for peak in picker.push(probabilities)], 1)
        else:  # a window classifier's segments do not depend on the threshold
            for label, confidence, *_ in decoder.push(power):
                counts[:, model.labels.index(label)] += confidence >= np.array(thresholds)
    return counts, sample_count / rate

"""Training and evaluation, on directories of recordings or on tables."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bp_classifier.evaluation import Report
from bp_classifier.file_kinds import is_audio, is_table
from bp_classifier.options import Options, Training
from bp_classifier.schedule import Schedule
from bp_classifier.table.training import evaluate_tables, train_on_tables
from bp_core.errors import InputError
from bp_core.files import expand_user_path
from bp_core.table_options import TableOptions, select_table_options

if TYPE_CHECKING:
    from bp_classifier.audio.model import AudioClassifier
    from bp_classifier.table.model import TableModel

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def train(data: Paths, **choices: Any) -> Training:
    """Train on tables, or on directories with a subdirectory for each word.

    The keywords are the fields of `Options`, `Schedule` and `TableOptions`.
    """
    choices = {name: value for name, value in choices.items() if value is not None}
    names = [field.name for field in fields(Schedule) if field.name in choices]
    changes = {name: choices.pop(name) for name in names}
    choices["noise"] = tuple(_resolve_paths(choices.get("noise", ())))
    table = TableOptions(**{name: choices.pop(name) for name in select_table_options(choices)})
    options = Options(**choices, table=table, changes=changes)
    paths = _find_sources(data)
    for path in paths:
        if path.is_file() and is_audio(path):
            raise InputError(f"{path} is one recording: name a directory with one for each word")
    if len({path.is_dir() for path in paths}) != 1:
        raise InputError("give either tables, or directories with a subdirectory for each word")
    if not paths[0].is_dir():
        return train_on_tables(paths, options)
    from bp_classifier.audio.training import train_on_recordings

    return train_on_recordings(paths, options)


def evaluate(
    model: AudioClassifier | TableModel,
    data: Paths,
    sensitivity: float | None = None,
    **table_options: Any,
) -> Report:
    """Score a model on labelled data, laid out as for `train`.

    An audio model also takes long recordings without its words, to count false accepts.
    """
    paths = _find_sources(data)
    for path in paths:
        if (model.input == "audio") != (path.is_dir() or is_audio(path)):
            kind = "tables" if model.input == "table" else "recordings"
            raise InputError(f"the model was trained on {kind}, and cannot be scored on {path}")
    if model.input == "table":
        if sensitivity is not None:
            raise InputError("sensitivity needs an audio model")
        return evaluate_tables(model, paths, TableOptions(**table_options))
    from bp_classifier.audio.evaluation import evaluate_recordings

    return evaluate_recordings(model, paths, sensitivity)


def _find_sources(data: Paths) -> list[Path]:
    """The paths, with each directory of only tables replaced by its files."""
    paths = [each for path in _resolve_paths(data) for each in _find_tables(path) or [path]]
    if not paths:
        raise InputError("data is empty: give at least one path")
    return paths


def _resolve_paths(data: Paths) -> list[Path]:
    names = [data] if isinstance(data, str | os.PathLike) else data
    paths = list(dict.fromkeys(expand_user_path(name) for name in names))
    for path in paths:
        if not path.exists():
            raise InputError(f"cannot read {path}: no such file or directory")
    return paths


def _find_tables(path: Path) -> list[Path]:
    entries = sorted(path.glob("[!.]*")) if path.is_dir() else []
    if any(each.is_dir() for each in entries):
        return []
    return list(filter(is_table, entries))

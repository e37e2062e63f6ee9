"""The `bp-classifier` command."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import bp_classifier
from bp_classifier.arguments import build_parser
from bp_core.command_line import escape_cell, run_command
from bp_core.errors import InputError
from bp_core.files import expand_user_path, get_plot_format, refuse_overwriting
from bp_core.table_options import select_table_options

if TYPE_CHECKING:
    from bp_classifier.audio.model import AudioClassifier
    from bp_classifier.table.model import TableModel


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    # The matrices are small: more threads gain little, and on a busy machine lose a lot.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    command = {
        "train": _run_train,
        "evaluate": _run_evaluate,
        "predict": _run_predict,
        "record": _run_record,
    }[options.command]
    return run_command(f"bp-classifier {options.command}", lambda: command(options))


def _run_train(options: Namespace) -> None:
    extended = options.extend if isinstance(options.extend, Path) else None
    if extended and extended.is_dir():
        raise InputError(f"--extend takes a model file, and {extended} is a directory")
    _check_outputs([*options.data, extended], options.plot, options.out)
    excluded = ("command", "data", "out", "plot", "json")
    choices = {name: value for name, value in vars(options).items() if name not in excluded}
    training = bp_classifier.train(options.data, progress=True, **choices)
    training.model.save(options.out)
    history, report = training.history, training.report
    if options.json:
        ending = {"epochs": len(history.errors), "stopped_by": history.stopped_by}
        print(json.dumps(ending | (report.to_dict() if report else {})))
    else:
        print(
            f"{training.summary}\nended by {history.stopped_by} after {len(history.errors)} epochs"
        )
        if report:
            print(report)
        print(f"wrote {options.out}")
    if options.plot:
        bp_classifier.save_plot(options.plot, report, history)


def _run_evaluate(options: Namespace) -> None:
    _check_outputs([options.model, *options.data], options.plot)
    model = bp_classifier.load(options.model, options.threshold)
    report = bp_classifier.evaluate(
        model, options.data, options.sensitivity, **select_table_options(vars(options))
    )
    print(json.dumps(report.to_dict()) if options.json else report)
    if options.plot:
        bp_classifier.save_plot(options.plot, report)


def _run_predict(options: Namespace) -> int:
    """A file that cannot be read is reported, and the rest are still processed."""
    model = bp_classifier.load(options.model, options.threshold)
    if model.input == "table":
        if options.stream or options.sensitivity is not None or options.channel is not None:
            raise InputError("--stream, --sensitivity and --channel need an audio model")
    elif options.sensitivity is not None:
        from bp_classifier.audio.stream import compute_threshold

        model.threshold = compute_threshold(model.threshold, options.sensitivity)
    status, escape = 0, lru_cache(escape_cell)
    for name in _expand_directories(options.files):
        try:
            for suffix, (label, confidence) in _predict_file(model, name, options):
                sys.stdout.write(f"{escape(name)}{suffix}\t{escape(label)}\t{confidence:.3f}\n")
        except InputError as error:
            print(f"bp-classifier predict: {error}", file=sys.stderr)
            status = 1
    return status


def _run_record(options: Namespace) -> None:
    from bp_classifier.audio.recording import record_takes

    record_takes(
        options.word,
        expand_user_path(options.out),
        options.takes,
        options.seconds,
        options.speaker,
        options.device,
        options.sample_rate,
        options.channel,
    )


def _expand_directories(names: Sequence[str]) -> Iterator[str]:
    """A directory is replaced by the audio files in it, if it has any."""
    for name in names:
        if os.path.isdir(name):
            from bp_classifier.audio.dataset import find_audio_files

            yield from [*map(str, find_audio_files(Path(name)))] or [name]
        else:
            yield name


def _predict_file(
    model: AudioClassifier | TableModel, name: str, options: Namespace
) -> Iterator[tuple[str, tuple[str, float]]]:
    """Each prediction, with its position in the file: `:row`, `@seconds` or nothing."""
    if model.input == "table":
        table_options = select_table_options(vars(options))
        for row, prediction in enumerate(model.predict(name, **table_options), 1):
            yield f":{row}", prediction
    elif os.path.isdir(name):
        raise InputError(f"{name} holds no audio files")
    elif options.stream:
        from bp_classifier.audio.stream import detect_utterances

        for utterance in detect_utterances(Path(name), model, channel=options.channel):
            yield f"@{utterance.start:.2f}", utterance[:2]
    else:
        yield "", model.predict(name, options.channel)[0]


def _check_outputs(
    inputs: Sequence[Path | None], plot: Path | None, out: Path | None = None
) -> None:
    """Fail before the work, not after it."""
    for source in inputs:
        refuse_overwriting(source, plot, out)
    if out and out.is_dir():
        raise InputError(f"cannot write {out}: it is a directory")
    if plot:
        get_plot_format(plot)


if __name__ == "__main__":
    sys.exit(main())

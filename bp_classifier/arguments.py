"""The arguments of `bp-classifier`. Nothing heavy is imported, so that --help is instant."""

from argparse import ArgumentParser
from pathlib import Path

from bp_core.table_options import TABLE_FORMATS, add_table_arguments

_DATA = f"tables ({TABLE_FORMATS}), or directories with a subdirectory for each word"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="bp-classifier",
        description="Classify spoken words or rows of features with a back-propagation network.",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    train = add_command("train", "train a model, and test it on data that was held out")
    train.add_argument("data", nargs="+", type=Path, metavar="DATA", help=_DATA)
    train.add_argument("--out", required=True, type=Path, metavar="MODEL", help="file to write")
    _add_training_options(train)

    evaluate = add_command("evaluate", "score a model on labelled data")
    evaluate.add_argument(
        "data",
        nargs="+",
        type=Path,
        metavar="DATA",
        help=f"{_DATA}; also long recordings without the words, to count false accepts",
    )

    predict = add_command("predict", "print source, label and confidence for each clip or row")
    predict.add_argument(
        "files", nargs="+", metavar="FILE", help="audio files, directories of them, or tables"
    )
    predict.add_argument(
        "--stream", action="store_true", help="a line for each word in a long recording"
    )

    record = add_command("record", "record takes of a word from the microphone, for `train`")
    _add_recording_options(record)

    for command in (predict, record):
        command.add_argument("--channel", type=int, metavar="N", help="use only this one, from 0")
    for command in (evaluate, predict):
        command.add_argument("--model", type=Path, help="default: the shipped English model")
        command.add_argument(
            "--sensitivity",
            type=float,
            metavar="S",
            help="0 to 1: higher misses less (default 0.5)",
        )
    for command in (train, evaluate, predict):
        command.add_argument(
            "--threshold", type=float, metavar="P", help="answer `unknown` below this probability"
        )
        add_table_arguments(command)
    for command in (train, evaluate):
        command.add_argument("--plot", type=Path, metavar="FILE", help="save plots: .png .svg .pdf")
        command.add_argument("--json", action="store_true", help="print the report as JSON")
    return parser


def _add_recording_options(record: ArgumentParser) -> None:
    add = record.add_argument
    add("word", metavar="WORD", help="a word or short phrase; or `noise`, for the room")
    add("--out", type=Path, default=Path("words"), metavar="DIRECTORY", help="default: words")
    add("--takes", type=int, default=30, metavar="N", help="default 30")
    add("--seconds", type=float, default=2.5, metavar="S", help="of each take; default 2.5")
    add("--speaker", default="take", metavar="NAME", help="start of the file names")
    add("--device", default="", metavar="NAME", help="a part of the microphone's name")
    add("--sample-rate", type=int, default=16_000, metavar="HZ", help="default 16000")


def _add_training_options(train: ArgumentParser) -> None:
    train.add_argument(
        "--recipe",
        choices=("default", "classic", "toolbox"),
        help="classic: the textbook's online learning; toolbox: regression by Levenberg-Marquardt",
    )
    train.add_argument(
        "--test-fraction", type=float, metavar="F", help="default 0.25; 0 trains on everything"
    )
    train.add_argument("--seed", type=int, metavar="N", help="default 0")

    add = train.add_argument_group("tables").add_argument
    add("--label", metavar="COLUMN", help="name, or number from 1 (default: `label`, `class`)")
    add("--split", choices=("random", "contiguous"), help="contiguous: test on each class's end")
    add("--hidden", type=int, action="append", metavar="UNITS", help="once for each hidden layer")

    add = train.add_argument_group("audio").add_argument
    add("--noise", type=Path, action="append", metavar="PATH", help="recordings of background")
    add(
        "--extend",
        nargs="?",
        const=True,
        type=Path,
        metavar="MODEL",
        help="add the words to this model (default: the shipped one)",
    )
    add("--anywhere", action="append", metavar="WORD", help="detect it inside sentences too")
    add("--from-scratch", action="store_true", help="do not start from the shipped model")

    group = train.add_argument_group("learning (defaults come from the recipe)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--online", dest="batch_size", action="store_const", const=1, help="update per sample")
    add("--batch", dest="batch_size", action="store_const", const=0, help="update per epoch")
    add("--batch-size", type=int, metavar="N", help="update per group of N samples")
    add = group.add_argument
    add("--optimiser", choices=("momentum", "adam", "muon", "lm"), help="lm is Levenberg-Marquardt")
    add("--rate", type=float, help="learning rate")
    add("--momentum", type=float, help="fraction of the last change that is kept, below 1")
    add("--epochs", type=int, metavar="N", help="stop after this many")
    add("--goal", type=float, metavar="ERROR", help="stop at this training error")
    add("--validation-fraction", type=float, metavar="F", help="stop when these stop improving")
    add("--patience", type=int, metavar="N", help="epochs to wait for that improvement")

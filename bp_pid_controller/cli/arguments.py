"""The argument parser of `bp-pid`."""

from argparse import ArgumentParser
from importlib import import_module

SUBCOMMANDS = ("demo", "commission", "simulate", "fit", "gains", "train")


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="bp-pid", description="Tools for the self-tuning speed controller."
    )
    subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    for name in SUBCOMMANDS:
        options = import_module(f"{__package__}.options.{name}")
        description = f"{options.SUMMARY[0].upper()}{options.SUMMARY[1:]}."
        subparser = subparsers.add_parser(name, help=options.SUMMARY, description=description)
        options.add_arguments(subparser)
    return parser

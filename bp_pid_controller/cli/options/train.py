"""The options of `bp-pid train`."""

from argparse import ArgumentParser
from pathlib import Path

from bp_pid_controller.cli.options.shared import (
    make_range_parser,
    parse_seed,
)

SUMMARY = "train the gain network on random simulated motors"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="where to save the weights")
    add("--seed", type=parse_seed, metavar="N", help="the same seed gives the same weights")
    add(
        "--motors",
        type=make_range_parser(int, 1, 10**6),
        metavar="N",
        help="how many random motors",
    )
    add(
        "--rounds",
        type=make_range_parser(int, 1, 10**6),
        metavar="N",
        help="how many rounds of training",
    )

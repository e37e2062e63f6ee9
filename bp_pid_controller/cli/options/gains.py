"""The options of `bp-pid gains`."""

from argparse import ArgumentParser
from pathlib import Path

from bp_pid_controller.cli.options.shared import (
    add_export_arguments,
)

SUMMARY = "recommend fixed gains from what a node has learned"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("state", type=Path, metavar="STATE_FILE", help="bp_pid_node's state_file")
    parser.add_argument("--joint", metavar="NAME", help="default: every joint")
    add_export_arguments(parser, "the node's")
    parser.add_argument("--json", action="store_true", help="print JSON")

"""The options of `bp-pid fit`."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path

from bp_core.table_options import TABLE_FORMATS, add_table_arguments
from bp_pid_controller.cli.options.shared import (
    add_export_arguments,
    add_output_arguments,
    make_range_parser,
)
from bp_pid_controller.sim.units import SPEED_UNITS, TIME_UNITS

SUMMARY = "fit a model to a log of a motor, and recommend fixed gains"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG", help=f"{TABLE_FORMATS} or a ROS 2 bag")
    signals = parser.add_argument_group("signals, where the log's names do not determine them")
    parse_rate, parse_seconds = (
        make_range_parser(float, 0.01, 1e6),
        make_range_parser(float, 0, 1e9),
    )
    parse_positive, parse_command = (make_range_parser(float, low, 1e9) for low in (1e-9, -1e9))
    add = signals.add_mutually_exclusive_group().add_argument
    add("--time", metavar="COLUMN", help="a name, or a number counted from 1")
    add("--rate", type=parse_rate, metavar="HZ", help="for a log with no times")
    signals.add_argument("--command", metavar="COLUMN", help="in a bag, a topic or topic/field")
    add = signals.add_mutually_exclusive_group().add_argument
    add("--speed", metavar="COLUMN", help="likewise")
    add("--position", metavar="COLUMN", help="likewise; it is differentiated")
    add = signals.add_argument
    add("--direction", metavar="COLUMN", help="gives the sign to an unsigned command")
    add("--joint", metavar="NAME", help="selects among signals, and names the joint in the YAML")
    add("--time-unit", choices=TIME_UNITS)
    add = signals.add_mutually_exclusive_group().add_argument
    add("--speed-unit", choices=SPEED_UNITS)
    add("--counts-per-revolution", type=parse_positive, metavar="N", help="for counts or counts/s")
    add = signals.add_argument
    add("--unsigned", action=BooleanOptionalAction, help="whether the speed is a magnitude")
    add("--neutral", type=parse_command, metavar="VALUE", help="the command for zero drive")
    add(
        "--max-command",
        type=make_range_parser(float, 0, 1e9),
        metavar="VALUE",
        help="the command for full drive (default: the largest in the log)",
    )
    add("--start", type=parse_seconds, metavar="S", help="skip this much of the log")
    add("--end", type=parse_seconds, metavar="S", help="stop this far into the log")
    add_table_arguments(parser)
    parser.add_argument(
        "--plant-config", type=Path, metavar="FILE", help="write one for sim.launch.py or simulate"
    )
    add_export_arguments(parser, "the log's, at most 100")
    add_output_arguments(parser, "the log's name with _fit.png")

"""Value parsers and options that several subcommands use."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path


def make_range_parser(kind: type, low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if low <= kind(text) <= high:
                return kind(text)
        except ValueError:
            pass
        noun = "whole number" if kind is int else "number"
        raise ArgumentTypeError(f"must be a {noun} from {low:.10g} to {high:.10g}, not {text!r}")

    return parse


parse_seed = make_range_parser(int, 0, 2**32 - 1)
parse_loop_rate = make_range_parser(float, 1, 5000)


def add_export_arguments(parser: ArgumentParser, default_rate: str) -> None:
    add = parser.add_argument_group("the recommended gains").add_argument
    add(
        "--loop-rate",
        type=parse_loop_rate,
        metavar="HZ",
        help=f"of their loop (default: {default_rate})",
    )
    add("--yaml", type=Path, metavar="FILE", help="write them for ros2_control's pid_controller")
    add("--interface", default="effort", metavar="NAME", help="its command_interface (effort)")


def add_output_arguments(parser: ArgumentParser, default_plot: str) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--plot", type=Path, metavar="FILE", help=f"default: {default_plot}")
    add("--no-plot", action="store_true", help="save no plot")
    parser.add_argument("--json", action="store_true", help="print JSON; plot only with --plot")

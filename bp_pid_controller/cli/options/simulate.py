"""The options of `bp-pid simulate`."""

from argparse import ArgumentParser
from pathlib import Path

from bp_pid_controller import TUNERS
from bp_pid_controller.cli.options.shared import (
    add_output_arguments,
    make_range_parser,
    parse_loop_rate,
    parse_seed,
)
from bp_pid_controller.sim.presets import DEFAULT_PRESET, PRESETS

SUMMARY = "compare tuners on a simulated motor, with no ROS"
DEFAULT_TUNERS = ("bp", "model", "fixed")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--preset", choices=PRESETS, default=DEFAULT_PRESET, help="default: %(default)s")
    add("--plant", type=Path, metavar="FILE", help="a plant config, such as `fit` writes")
    add = parser.add_argument
    add(
        "--scenario",
        default="tour",
        metavar="NAME",
        help="tour (the default), steps, load, ramps, crawl, unreachable or random",
    )
    add(
        "--tuner",
        nargs="+",
        action="extend",
        choices=[*TUNERS, "all"],
        metavar="NAME",
        help=f"any of {', '.join(TUNERS)}, or all (default: {' '.join(DEFAULT_TUNERS)})",
    )
    add(
        "--gains",
        nargs=3,
        type=make_range_parser(float, 0, 1e12),
        metavar=("KP", "KI", "KD"),
        help="for the tuner fixed, per rad/s (default: those that `fit` would recommend)",
    )
    add(
        "--rate",
        type=parse_loop_rate,
        metavar="HZ",
        help="of the loop (default: the config's, or 100)",
    )
    add(
        "--duration",
        type=make_range_parser(float, 1, 86400),
        metavar="S",
        help="of random (default: 60)",
    )
    add("--seed", type=parse_seed, default=0, metavar="N", help="of the noise and of random")
    add("--csv", type=Path, metavar="FILE", help="write every sample")
    add_output_arguments(parser, "bp_pid_simulation.png")

"""The options of `bp-pid commission`."""

from argparse import ArgumentParser
from pathlib import Path

from bp_pid_controller.cli.options.shared import make_range_parser

SUMMARY = "test a robot's motors, wheels off the ground, and write its config"
DEFAULT_SPEED_LIMIT = 60.0  # rad/s


def add_arguments(parser: ArgumentParser) -> None:
    parse_positive = make_range_parser(float, 1e-3, 1e9)
    add = parser.add_argument
    add(
        "--driver",
        required=True,
        metavar="NAME",
        help="ros2_control, joint_state, micro_ros, vesc, odrive, serial or mujoco",
    )
    add("--config", type=Path, metavar="FILE", help="parameters that override the driver's")
    add("--namespace", default="", metavar="NAME", help="of the driver's topics")
    add("--joints", nargs="+", metavar="NAME", help="default: the config's")
    add("--port", metavar="DEVICE", help="for serial")
    add(
        "--counts-per-revolution",
        type=parse_positive,
        metavar="N",
        help="for serial (default: measured while you turn a wheel)",
    )

    add = parser.add_argument_group("the test").add_argument
    add("--max-command", type=parse_positive, metavar="VALUE", help="default: the config's")
    add(
        "--speed-limit",
        type=parse_positive,
        metavar="RAD/S",
        help=f"default: the config's, or {DEFAULT_SPEED_LIMIT:g}",
    )
    add("--yes", "-y", action="store_true", help="ask nothing: the wheels are off the ground")
    add(
        "--reversed",
        nargs="+",
        default=[],
        metavar="JOINT",
        help="with --yes: the joints that a positive command turns backward",
    )

    add = parser.add_argument_group("the result").add_argument
    add("--out", type=Path, default="my_robot.yaml", metavar="FILE", help="default: %(default)s")
    add("--overwrite", action="store_true", help="replace that file if it exists")
    add("--plot", type=Path, metavar="FILE", help="default: the same name with .png")
    add("--wheel-radius", type=parse_positive, metavar="M", help="for cmd_vel and odom")
    add("--wheel-separation", type=parse_positive, metavar="M", help="likewise")

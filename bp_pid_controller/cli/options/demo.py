"""The options of `bp-pid demo`."""

from argparse import ArgumentParser
from pathlib import Path

from bp_pid_controller import TUNERS

SUMMARY = "watch the loop tune itself, as two real ROS 2 nodes"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--tuner", choices=[t for t in TUNERS if t != "fixed"], default="bp", help="default: bp")
    add("--robot", action="store_true", help="drive a MuJoCo robot round a course with a ramp")
    add("--plot", type=Path, metavar="FILE", help="default: bp_pid_demo.png or bp_pid_robot.png")

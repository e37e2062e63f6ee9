"""The `bp-pid` command. Each subcommand's module is imported only when it runs."""

from collections.abc import Sequence
from importlib import import_module

from bp_core.command_line import run_command
from bp_pid_controller.cli.arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    name = options.subcommand
    return run_command(f"bp-pid {name}", lambda: import_module(f"{__name__}.{name}").main(options))

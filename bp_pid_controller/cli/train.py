"""`bp-pid train`."""

from argparse import Namespace

from bp_pid_controller.cli.output import report_saved_file
from bp_pid_controller.sim.training import train_controller


def main(options: Namespace) -> None:
    values = {name: getattr(options, name) for name in ("seed", "motors", "rounds")}
    train_controller(options.out, **{k: v for k, v in values.items() if v is not None})
    report_saved_file(options.out)

"""`bp-pid commission`."""

import shlex
import signal
from argparse import Namespace
from collections.abc import Sequence

from bp_core.errors import InputError
from bp_core.executables import set_stop_handler
from bp_core.files import expand_user_path, get_plot_format, refuse_overwriting
from bp_core.ros.run import require_ros
from bp_pid_controller.cli.options.commission import DEFAULT_SPEED_LIMIT
from bp_pid_controller.cli.output import report_saved_file
from bp_pid_controller.commissioning.console import Console
from bp_pid_controller.commissioning.plot import plot_logs
from bp_pid_controller.commissioning.procedure import Procedure
from bp_pid_controller.commissioning.recorder import JointLog, Recorder
from bp_pid_controller.commissioning.summary import format_summary
from bp_pid_controller.ros.commission.robot_config import RobotConfig

PARAMETER_OPTIONS = (
    "joints",
    "port",
    "counts_per_revolution",
    "max_command",
    "speed_limit",
    "wheel_radius",
    "wheel_separation",
)


def main(options: Namespace) -> None:
    require_ros("commissioning")
    from bp_pid_controller.ros.commission.session import measure_counts_per_revolution, open_link

    out = expand_user_path(options.out)
    plot = options.plot or out.with_suffix(".png")
    get_plot_format(plot)
    refuse_overwriting(out, plot)
    if out.exists() and not options.overwrite:
        raise InputError(f"{out} exists: choose another --out, or add --overwrite")
    overrides = {name: value for name in PARAMETER_OPTIONS if (value := getattr(options, name))}
    config = RobotConfig(options.driver, options.config, options.namespace, overrides)
    _check_reversed(options, config.joints)
    speed_limit = config.speed_limit or DEFAULT_SPEED_LIMIT
    logs = [JointLog(*pair) for pair in zip(config.joints, config.max_commands, strict=True)]
    console = Console(logs, not options.yes, options.reversed)
    for text in config.warnings:
        console.report_progress(text)
    if config.needs_counts_per_revolution and options.yes:
        raise InputError("--driver serial with --yes needs --counts-per-revolution")

    set_stop_handler(_raise_interrupt_once)
    console.confirm_start(speed_limit)
    if config.needs_counts_per_revolution:
        config.update({"counts_per_revolution": measure_counts_per_revolution(config, console)})
    procedure = None
    try:
        with open_link(config, speed_limit) as link:
            procedure = Procedure(Recorder(link, logs, console.show_speeds), console, speed_limit)
            procedure.run(lambda reports: config.apply_reports(reports, speed_limit))
    except InputError:
        if procedure and any(any(log.commands) for log in logs):
            console.clear_status()
            plot_logs(plot, logs, procedure.reports, procedure.verifications)
            report_saved_file(plot)
        raise
    except KeyboardInterrupt:
        console.report_progress(
            "\nInterrupted: every motor was sent zero, and no file was written."
        )
        raise

    console.report_progress(
        format_summary(procedure.reports, procedure.verifications, config.scales)
    )
    if options.yes:
        console.report_progress("Which way is forward was not checked: see --reversed.")
    config.save_parameters(out)
    report_saved_file(out)
    report_saved_file(config.save_state(out, procedure.reports, procedure.verifications))
    plot_logs(plot, logs, procedure.reports, procedure.verifications)
    report_saved_file(plot)
    print(f"\nDrive with:\n  {_format_launch_command(options, str(out))}")


def _check_reversed(options: Namespace, joints: Sequence[str]) -> None:
    if options.reversed and not options.yes:
        raise InputError("--reversed is for --yes; otherwise each direction is asked")
    for name in set(options.reversed) - set(joints):
        raise InputError(f"--reversed names {name!r}, but the joints are {', '.join(joints)}")


def _raise_interrupt_once(*_: object) -> None:
    set_stop_handler(signal.SIG_IGN)  # a second signal must not interrupt the final zero
    raise KeyboardInterrupt


def _format_launch_command(options: Namespace, config_path: str) -> str:
    words = ["hardware.launch.py", f"driver:={options.driver}", f"config:={config_path}"]
    if options.namespace:
        words.append(f"namespace:={options.namespace}")
    return shlex.join(["ros2", "launch", "bp_pid_controller", *words])

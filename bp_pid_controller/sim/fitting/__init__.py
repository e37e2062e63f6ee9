"""From a log of time, command and speed to a model of the motor."""

import os
from contextlib import suppress
from pathlib import Path

from bp_core.errors import InputError
from bp_core.files import expand_user_path
from bp_pid_controller.sim.fitting.bags import is_bag, read_bag
from bp_pid_controller.sim.fitting.conventions import (
    infer_gap_command,
    remove_neutral,
    restore_speed_sign,
)
from bp_pid_controller.sim.fitting.divergence import fit_until_divergence
from bp_pid_controller.sim.fitting.log import LogOptions, MotorLog
from bp_pid_controller.sim.fitting.model import MotorFit
from bp_pid_controller.sim.fitting.search import fit_motor
from bp_pid_controller.sim.fitting.table_logs import read_table_logs

__all__ = ["LogOptions", "MotorFit", "MotorLog", "fit_log", "fit_motor"]

PAIRING_SAMPLES = 20_000  # fitted to choose among unnamed columns
MIN_PAIRING_FIT, MIN_PAIRING_MARGIN = 60.0, 10.0  # percent


def fit_log(
    path: str | os.PathLike[str],
    options: LogOptions | None = None,
    max_command: float | None = None,
) -> tuple[MotorLog, MotorFit]:
    """Read a table or a ROS 2 bag and fit it, or raise `InputError` naming the cause.

    The returned log has a signed speed, and commands that are relative to `log.neutral`.
    `max_command` is in the file's own terms, such as 2000 for an RC pulse.
    """
    file, options = expand_user_path(path), options or LogOptions()
    logs = [read_bag(file, options)] if is_bag(file) else read_table_logs(file, options)
    logs = [log.select_interval(options.start, options.end) for log in logs]
    log = logs[0] if len(logs) == 1 else _select_best_pairing(logs, file)
    try:
        log = restore_speed_sign(remove_neutral(log, options.neutral), options.unsigned)
        log = infer_gap_command(log)
        max_command = None if max_command is None else abs(max_command - log.neutral)
        if options.end is None:
            return fit_until_divergence(log, max_command)
        return log, fit_motor(log, max_command)
    except InputError as error:
        raise InputError("\n".join([str(error), *log.describe()])) from None


def _select_best_pairing(logs: list[MotorLog], path: Path) -> MotorLog:
    scores = [0.0] * len(logs)
    for index, log in enumerate(logs):
        with suppress(InputError):
            scores[index] = fit_motor(log.select_samples(0, PAIRING_SAMPLES)).fit
    *_, second, best = sorted(scores)
    if best < max(MIN_PAIRING_FIT, second + MIN_PAIRING_MARGIN):
        names = dict.fromkeys(name for log in logs for name in (log.command_name, log.speed_name))
        raise InputError(
            f"{path}: choose the command and the speed with --command and --speed "
            f"from {', '.join(names)}"
        )
    remark = "command and speed chosen by the best fit; --command and --speed override this"
    return logs[scores.index(best)].add_remark(remark)

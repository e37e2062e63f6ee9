"""Fitting a log that ends in a fault, as the node's fault log does."""

from contextlib import suppress

import numpy as np

from bp_core.errors import InputError
from bp_pid_controller.sim.fitting.log import MotorLog
from bp_pid_controller.sim.fitting.model import MotorFit, Response
from bp_pid_controller.sim.fitting.search import fit_motor

GOOD_FIT = 90.0  # percent; with it, the whole log is used
MIN_PARTIAL_FIT = 80.0  # percent
MIN_ERROR_RATIO = 3.0  # of the whole log's relative error over the part's
HEAD_FRACTIONS = (0.75, 0.45)  # of the samples, fitted to predict the rest
DIVERGENCE_SIGMAS, ONSET_SIGMAS = 8.0, 2.0


def fit_until_divergence(log: MotorLog, max_command: float | None) -> tuple[MotorLog, MotorFit]:
    """Fit the whole log, or only its start if the speed later stops following that model."""
    try:
        whole = fit_motor(log, max_command)
    except InputError:
        if partial := _fit_healthy_part(log, max_command, MIN_PARTIAL_FIT):
            return partial
        raise
    min_fit = max(MIN_PARTIAL_FIT, 100.0 - (100.0 - whole.fit) / MIN_ERROR_RATIO)
    return (whole.fit < GOOD_FIT and _fit_healthy_part(log, max_command, min_fit)) or (log, whole)


def _fit_healthy_part(
    log: MotorLog, max_command: float | None, min_fit: float
) -> tuple[MotorLog, MotorFit] | None:
    candidates = []
    for fraction in HEAD_FRACTIONS:
        with suppress(InputError):
            head = log.select_samples(0, max(round(fraction * len(log.time)), 1))
            head_fit = fit_motor(head, max_command or float(np.abs(log.command).max()))
            if head_fit.fit < min_fit or not (stop := _find_divergence(log, head, head_fit)):
                continue
            part = log.select_samples(0, stop).add_remark(
                f"left out {len(log.time) - stop} samples after {log.time[stop] - log.time[0]:.4g} "
                "s, where the speed stops following the model, as in a fault; --end overrides this"
            )
            fit = fit_motor(part, max_command)
            if fit.fit >= min_fit:
                candidates.append((part, fit))
    return max(candidates, key=lambda candidate: candidate[1].fit, default=None)


def _find_divergence(log: MotorLog, head: MotorLog, fit: MotorFit) -> int | None:
    """Return the index after `head` at which the prediction starts to fail, if it does."""
    start, sigma = len(head.time), np.std(head.speed - fit.model_speed)
    response = Response(log, fit.max_command).simulate(
        log.time[start:], fit.time_constant, fit.delay, fit.deadband, fit.bend
    )
    errors = np.abs(log.speed[start:] - fit.gain * response - fit.offset)
    is_divergent = errors > max(DIVERGENCE_SIGMAS * sigma, 0.05 * np.abs(head.speed).max())
    if not is_divergent.any():
        return None
    accurate = np.flatnonzero(errors[: is_divergent.argmax()] <= ONSET_SIGMAS * sigma)
    return start + int(accurate.max(initial=0))

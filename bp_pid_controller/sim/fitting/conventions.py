"""What a file does not state: a neutral command, an unsigned speed, the command in its gaps."""

from dataclasses import replace

import numpy as np

from bp_core.errors import InputError
from bp_pid_controller.sim.fitting.least_squares import LeastSquares, Shape, Terms
from bp_pid_controller.sim.fitting.log import STANDSTILL_FRACTION, MotorLog
from bp_pid_controller.sim.fitting.search import (
    GRID_SAMPLES,
    MIN_SAMPLES,
    SEARCH_COMMANDS,
    find_initial_shape,
    remove_outliers,
)

RC_PULSE_RANGE = (800.0, 2200.0)  # us
MIN_NEUTRAL_FRACTION = 0.25  # of the largest command; below it, a deadband or a load is assumed
STOPPED_FRACTION = 0.05  # of the highest speed
MAX_UNSIGNED_ERROR_RATIO = 0.5  # squared error of the unsigned model over the signed one's


def remove_neutral(log: MotorLog, neutral: float | None) -> MotorLog:
    """Subtract the command for zero drive, which is detected if `neutral` is None."""
    if neutral is None:
        neutral = _detect_neutral(remove_outliers(log)) if _can_fit(log) else 0.0
    if not neutral:
        return log
    log = replace(log, command=log.command - neutral, neutral=neutral)
    return log.add_remark(f"neutral is {neutral:g}; --neutral overrides this")


def restore_speed_sign(log: MotorLog, is_unsigned: bool | None) -> MotorLog:
    """Give a magnitude, as from a one-channel tachometer, the sign of the model's speed."""
    if is_unsigned is False or log.command.min() >= 0.0 or not _can_fit(log):
        return log
    clean = remove_outliers(log)
    has_one_sign = clean.speed.min() >= -STOPPED_FRACTION * clean.speed.max()
    if not is_unsigned and not (has_one_sign and log.command.max() > 0.0):
        return log
    unsigned, signed = (LeastSquares(clean, is_unsigned=each) for each in (True, False))
    terms = frozenset(["deadband"])
    best = _fit_coarsely(unsigned, terms)
    # A driver that only brakes or coasts on a negative command also has a speed of one sign.
    signed_error = min(_fit_coarsely(signed, each)[1] for each in (terms, frozenset(["offset"])))
    if not is_unsigned and best[1] > MAX_UNSIGNED_ERROR_RATIO * signed_error:
        return log
    response = unsigned.response.simulate(log.time, *unsigned.decode(best[0]))
    log = replace(log, speed=np.copysign(log.speed, response))
    return log.add_remark(f"{log.speed_name} is unsigned; --no-unsigned overrides this")


def infer_gap_command(log: MotorLog) -> MotorLog:
    """Decide by fit whether the gaps are pauses with zero command, or lost samples."""
    if len(log.run_starts) == 1 or not _can_fit(log):
        return log

    def compute_error(candidate: MotorLog) -> float:
        return _fit_coarsely(LeastSquares(remove_outliers(candidate)), frozenset(["deadband"]))[1]

    return min(log, replace(log, is_idle_in_gaps=True), key=compute_error)


def _can_fit(log: MotorLog) -> bool:
    """Otherwise `fit_motor` names the cause."""
    return (
        len(log.speed) >= MIN_SAMPLES
        and log.duration > 0.0
        and bool(log.command.any())
        and np.ptp(remove_outliers(log).speed) > 0.0
    )


def _fit_coarsely(problem: LeastSquares, terms: Terms) -> tuple[Shape, float]:
    """Return the shape, and the squared error on a subset of the samples."""
    subset = problem.select_subset(GRID_SAMPLES, SEARCH_COMMANDS)
    solution = subset.refine(find_initial_shape(subset, terms), terms)
    return solution.shape, solution.squared_error


def _detect_neutral(log: MotorLog) -> float:
    low, high = float(log.command.min()), float(log.command.max())
    if low < 0.0:
        return 0.0
    threshold = MIN_NEUTRAL_FRACTION * high
    is_rc_pulse = RC_PULSE_RANGE[0] <= low and high <= RC_PULSE_RANGE[1]
    levels = _find_stopped_levels(log)
    if levels and min(levels) < threshold:
        return 0.0
    speed_range = np.percentile(log.speed, [2, 98])
    if (speed_range * [-1, 1]).min() > STANDSTILL_FRACTION * np.abs(speed_range).max():
        if levels:
            return levels[0]
        problem, terms = LeastSquares(log), frozenset(["offset"])
        gain, offset, _ = problem.solve(_fit_coarsely(problem, terms)[0], terms)[1]
        crossing = float(-offset / gain) if gain else 0.0
        return float(f"{crossing:.4g}") if max(low, threshold) < crossing < high else 0.0
    is_inverted_pwm = high in levels and log.command[0] == high  # later, it may be a stall
    if levels and (is_rc_pulse or is_inverted_pwm):
        return levels[0]
    if levels or is_rc_pulse:
        evidence = f"stops the motor at {levels[0]:g}" if levels else "looks like an RC pulse"
        raise InputError(
            f"{log.command_name} {evidence}: give the command for zero "
            "drive with --neutral (0 if it is a plain duty or voltage)"
        )
    return 0.0


def _find_stopped_levels(log: MotorLog) -> list[float]:
    """Return the commands whose holds end with the motor stopped, the most frequent first."""
    commands = log.sample_command(log.time)
    ends = np.union1d(np.flatnonzero(np.diff(commands)), log.run_ends)
    lengths = np.diff(ends, prepend=-1)
    ends, lengths = ends[lengths >= 2], lengths[lengths >= 2]
    speeds = np.abs(log.speed[ends] + log.speed[ends - 1]) / 2.0
    is_stopped = speeds <= STOPPED_FRACTION * np.abs(log.speed).max()
    levels, codes = np.unique(commands[ends], return_inverse=True)
    totals, stopped = np.bincount(codes, lengths), np.bincount(codes, lengths * is_stopped)
    order = np.argsort(-stopped, kind="stable")
    return levels[order][(stopped > totals / 2.0)[order]].tolist()

"""Speed from a position, and from encoder counts."""

import math
from dataclasses import replace

import numpy as np

from bp_core.errors import InputError
from bp_pid_controller.sim.fitting.log import LogOptions, MotorLog

MAX_NOISE_RATIO = 0.15  # quantisation noise over the speed's standard deviation
MIN_DECIMATED_SAMPLES = 100


def convert_to_speed(log: MotorLog, is_position: bool, options: LogOptions) -> MotorLog:
    """Return the log with a speed in `log.speed`, and with the unit that `options` gives."""
    if is_position:
        log = _differentiate(log)
    if options.counts_per_revolution:
        speed = log.speed * math.tau / options.counts_per_revolution
        return replace(log, speed=speed, speed_unit="rad/s")
    return replace(log, speed_unit=options.speed_unit or log.speed_unit)


def _differentiate(log: MotorLog) -> MotorLog:
    """Use central differences, which add no delay, over as few samples as the noise allows."""
    increments, periods = np.diff(log.speed), np.diff(log.time)
    # An increment of over half the range is a wrap or a reset of the counter.
    is_valid = np.abs(increments) <= np.ptp(log.speed) / 2.0
    wrap_count = np.count_nonzero(~is_valid)
    is_valid[log.run_starts[1:] - 1] = False
    runs = np.searchsorted(log.run_starts, np.flatnonzero(is_valid), "right") - 1
    offsets = np.flatnonzero(is_valid) - log.run_starts[runs]
    midpoints = (log.time[1:] - periods / 2.0)[is_valid]
    increments, periods = increments[is_valid], periods[is_valid]
    if not periods.any():
        raise InputError(f"{log.speed_name} has too few samples to differentiate")

    window = 1
    while True:
        is_first = (np.diff(offsets // window, prepend=-1) != 0) | (np.diff(runs, prepend=-1) != 0)
        sums = np.add.reduceat(
            [periods, increments, midpoints * periods], np.flatnonzero(is_first), 1
        )
        durations, distances, moments = sums[:, sums[0] > 0.0]
        speed, time = distances / durations, moments / durations
        if len(speed) < 2 * MIN_DECIMATED_SAMPLES:
            break
        # The second difference of a quantised position's derivative has 10 times its variance.
        if np.diff(speed, 2).std() / math.sqrt(10.0) <= MAX_NOISE_RATIO * speed.std():
            break
        window *= 2
    remark = f"{log.speed_name} is a position, differentiated over {window} sample period(s)"
    remark += f"; {wrap_count} wrap(s) left out" * bool(wrap_count)
    name = f"d({log.speed_name})/dt"
    return replace(log, time=time, speed=speed, speed_name=name).add_remark(remark)

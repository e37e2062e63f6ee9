"""What a log's steps show without a model: the sign of the response, and its onset."""

from typing import NamedTuple

import numpy as np

from bp_pid_controller.sim.fitting.log import MotorLog
from bp_pid_controller.sim.fitting.model import fill_command_gaps

MIN_STEP_FRACTION = 0.15  # of the command's range
MIN_HOLD_SAMPLES = 8
MIN_SIGNAL_TO_NOISE = 8.0
MAX_STEPS = 40  # those with the longest holds are measured
MIN_ONSET_FRACTION, RISE_FRACTION = 0.05, 0.6  # of the change of speed


class Step(NamedTuple):
    start: int  # index of the last speed sample up to the step
    stop: int  # index after the last sample of the hold
    sign: float  # of the change of speed over the change of command
    noise_ratio: float  # the noise over the change of speed


def find_steps(log: MotorLog, noise: float) -> list[Step]:
    """Return the held steps from a steady state whose response is well above `noise`."""
    times, commands = fill_command_gaps(log)
    changes = np.diff(commands)
    indices = np.flatnonzero(np.abs(changes) >= MIN_STEP_FRACTION * np.ptp(commands))
    starts = np.maximum(np.searchsorted(log.time, times[indices + 1], "right") - 1, 0)
    runs = np.searchsorted(log.run_starts, starts, "right") - 1
    stops = np.minimum(np.append(starts[1:], len(log.time)), log.run_ends[runs]) + 1
    steps = []
    for index in np.argsort(starts - stops, kind="stable")[:MAX_STEPS].tolist():
        start, stop, change = int(starts[index]), int(stops[index]), changes[indices[index]]
        if stop - start < MIN_HOLD_SAMPLES:
            break
        is_held = np.ptp(log.sample_command(log.time[start + 1 : stop - 1])) < 0.25 * abs(change)
        response = _measure_change(log.speed[start:stop])
        # After a controller's kick, the command steps down while the speed still rises.
        before = slice(max(start - (stop - start) // 4, log.run_starts[runs[index]]), start + 1)
        previous_commands = np.append(
            log.sample_command(log.time[before][:-1]), commands[indices[index]]
        )
        is_held &= np.ptp(previous_commands) < 0.25 * abs(change)
        is_steady = abs(log.speed[before][0] - log.speed[start]) < 0.25 * abs(response)
        if is_held and is_steady and abs(response) > MIN_SIGNAL_TO_NOISE * noise:
            steps.append(
                Step(start, stop, float(np.sign(response * change)), noise / abs(response))
            )
    return steps


def measure_response_sign(steps: list[Step]) -> float:
    """Return the mean sign, from -1 to 1, weighted by the length of each hold."""
    lengths = [step.stop - step.start for step in steps]
    return float(np.average([step.sign for step in steps], weights=lengths)) if steps else 0.0


def measure_onset_lag(log: MotorLog, model_speed: np.ndarray, steps: list[Step]) -> float:
    """Return how much later (s) the measured speed responds than the model's, as a median."""
    lags = []
    for start, stop, _, noise_ratio in steps:
        threshold = max(MIN_ONSET_FRACTION, 2.0 * noise_ratio)
        measured, model = (
            _find_onset(speed[start:stop], threshold) for speed in (log.speed, model_speed)
        )
        lags.append(log.time[start + measured] - log.time[start + model])
    return float(np.median(lags))


def _measure_change(speed: np.ndarray) -> float:
    return float(np.median(speed[-(len(speed) // 3) :]) - speed[0])


def _find_onset(speed: np.ndarray, threshold: float) -> int:
    """Count the samples below `threshold`, which is more robust than a first crossing."""
    progress = (speed - speed[0]) / (_measure_change(speed) or 1.0)
    return int(np.count_nonzero(progress[: np.argmax(progress >= RISE_FRACTION)] < threshold))

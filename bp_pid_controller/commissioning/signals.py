"""The open-loop test signals. A level is a fraction of `max_command`; a direction is its sign."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from bp_pid_controller.commissioning.recorder import SLOPE_WINDOW, JointLog, Signal

MIN_TRAVEL = 0.1  # rad; more than one count of a 90-count hall sensor
PULSE_GAP = 0.15  # s
STEP_DURATION = 0.4  # s
STEP_RATIO, MAX_STEP = 1.6, 0.2  # between the levels of a staircase
MAX_SETTLING_TIME, SETTLING_TOLERANCE = 3.0, 0.01  # s; relative change in one STEP_DURATION
PLATEAU_RATIO = 1.03
COAST_DURATION, MAX_BRAKING_DURATION = 0.3, 10.0  # s
BRAKING_RAMP = 0.2  # level per second
REST_WINDOW, FROZEN_DURATION = 0.25, 0.6  # s


class WiringError(Exception):
    """The joint cannot be commissioned until the cause in the message is corrected."""


class Motion(NamedTuple):
    command: float  # of the pulse that caused it
    logs: list[JointLog]  # whose feedback responded


class Staircase(NamedTuple):
    steps: list[tuple[float, float]]  # level, and the mean speed at its end
    top_index: int  # of the last sample at the highest level
    is_settled: bool  # at full command
    is_plateau: bool  # ended because twice the command gave no more speed
    is_limited: bool  # ended by the speed limit


def hold_command(
    log: JointLog, command: float, duration: float, until: Callable[[], bool] = lambda: False
) -> Signal[bool]:
    """Return whether `until` ended it early."""
    end_time = log.time + duration
    while log.time < end_time:
        if until():
            return True
        yield command
    return False


def _get_rest_threshold(log: JointLog) -> float:
    return 0.5 * MIN_TRAVEL / REST_WINDOW + 2.0 * log.noise


def is_at_rest(log: JointLog) -> bool:
    return abs(log.get_mean_speed(REST_WINDOW)) < _get_rest_threshold(log)


def is_constant(log: JointLog, duration: float) -> bool:
    return len(set(log.speeds[log.find_window(duration) :])) == 1


def exceeds_limit(log: JointLog, speed_limit: float) -> bool:
    return max(abs(log.speeds[-1]), abs(log.predict_speed())) > speed_limit


class TravelMeter:
    """How far each joint has turned since creation, beyond what its speed then accounts for."""

    def __init__(self, logs: Sequence[JointLog]) -> None:
        self._origins = {
            log: (log.time, log.angles[-1], log.get_mean_speed(REST_WINDOW)) for log in logs
        }

    def get_travel(self, log: JointLog) -> float:
        time, angle, speed = self._origins[log]
        elapsed, travel = log.time - time, log.angles[-1] - angle
        # A wheel that was coasting may have gone on at that speed, or have stopped.
        low, high = sorted((0.0, speed * elapsed))
        excess = travel - min(max(travel, low), high)
        return math.copysign(max(abs(excess) - 2.0 * log.noise * elapsed, 0.0), excess)

    def find_moved(self) -> list[JointLog]:
        return [log for log in self._origins if abs(self.get_travel(log)) > MIN_TRAVEL]

    def has_moved(self) -> bool:
        return bool(self.find_moved())


def pulse_until_motion(
    log: JointLog, logs: Sequence[JointLog], levels: Sequence[float], duration: float
) -> Signal[Motion | None]:
    """Alternate the sign, so that a torque-driven motor with no feedback gathers no speed."""
    for level in levels:
        for command in (level, -level):
            meter = TravelMeter(logs)
            yield from hold_command(log, command, duration, meter.has_moved)
            if (yield from hold_command(log, 0.0, PULSE_GAP, meter.has_moved)):
                return Motion(command, meter.find_moved())
    return None


def turn_slowly(log: JointLog, command: float, duration: float, speed_limit: float) -> Signal[None]:
    end_time = log.time + duration
    while log.time < end_time:
        yield 0.0 if exceeds_limit(log, speed_limit) else command


def climb_staircase(
    log: JointLog, first_command: float, top_level: float, speed_limit: float
) -> Signal[Staircase]:
    """Raise the command in steps, up to `top_level` or the speed limit, and lower it again."""

    def is_too_fast() -> bool:
        return exceeds_limit(log, speed_limit)

    def has_settled() -> bool:
        latest = log.get_mean_speed(STEP_DURATION)
        change = latest - log.get_mean_speed(STEP_DURATION, log.find_window(STEP_DURATION))
        return abs(change) < SETTLING_TOLERANCE * abs(latest)

    steps: list[tuple[float, float]] = []
    steady_speeds = []
    is_settled = is_plateau = False
    for level in _generate_levels(abs(first_command), top_level):
        command = math.copysign(level, first_command)
        is_limited = yield from hold_command(log, command, STEP_DURATION, is_too_fast)
        if level == 1.0 and not is_limited:
            yield from hold_command(log, command, STEP_DURATION, is_too_fast)
            has_ended = yield from hold_command(
                log, command, MAX_SETTLING_TIME, lambda: is_too_fast() or has_settled()
            )
            is_limited = is_too_fast()
            is_settled = has_ended and not is_limited
        speed = log.get_mean_speed(STEP_DURATION if is_settled else SLOPE_WINDOW)
        steps.append((level, speed))
        if is_limited:
            break
        # With its feedback lost or frozen, a torque-driven motor would pass the limit unseen.
        steady_speeds.append(abs(log.get_mean_speed(REST_WINDOW)))
        if is_at_rest(log):
            if max(steady_speeds) > 2.0 * _get_rest_threshold(log):
                raise WiringError(
                    "its feedback fell to zero as the command rose. Check its cables."
                )
            continue
        is_plateau = any(
            lower <= 0.5 * level and steady_speeds[-1] < PLATEAU_RATIO * lower_speed
            for (lower, _), lower_speed in zip(steps, steady_speeds, strict=True)
        )
        if is_plateau:
            steps[-1] = (level, log.get_mean_speed(STEP_DURATION))
            break
    staircase = Staircase(steps, len(log.times) - 1, is_settled, is_plateau, is_limited)
    # A step from full duty to zero would brake at the stall current.
    for fraction in (0.65, 0.3):
        yield from hold_command(log, fraction * command, 0.5 * STEP_DURATION, is_too_fast)
    yield from brake_to_rest(log, first_command, level)
    if not is_at_rest(log) and is_constant(log, FROZEN_DURATION + COAST_DURATION):
        raise WiringError(f"its feedback stays at {log.speeds[-1]:.4g}. Check its cables.")
    return staircase


def _generate_levels(level: float, top_level: float) -> Iterator[float]:
    while level < 0.9 * top_level:
        yield level
        level = min(STEP_RATIO * level, level + MAX_STEP)
    yield top_level


def brake_to_rest(log: JointLog, last_command: float, max_level: float) -> Signal[None]:
    """Coast, then oppose `last_command` while that slows the joint. Feedback may be unsigned."""
    yield from hold_command(log, 0.0, COAST_DURATION)
    initial_speed = log.get_mean_speed(SLOPE_WINDOW)
    start_time, lowest = log.time, 1.0  # fraction of the initial speed
    while not is_at_rest(log) and initial_speed and log.time < start_time + MAX_BRAKING_DURATION:
        remaining = log.get_mean_speed(SLOPE_WINDOW) / initial_speed
        lowest = min(lowest, remaining)
        if log.predict_speed() / initial_speed < 0.05 or remaining > lowest + 0.2:
            break
        if is_constant(log, FROZEN_DURATION):
            break
        level = min(abs(last_command) + BRAKING_RAMP * (log.time - start_time), max_level)
        yield -math.copysign(level, last_command)
    yield from hold_command(log, 0.0, 2.0, lambda: is_at_rest(log))

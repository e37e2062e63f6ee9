"""A closed-loop run with the new parameters, which verifies them and trains the controller."""

import math
from typing import NamedTuple

from bp_pid_controller import BpPid
from bp_pid_controller.commissioning.recorder import Signal
from bp_pid_controller.commissioning.response import JointReport
from bp_pid_controller.commissioning.signals import WiringError, is_at_rest

SETPOINTS = (0.3, 0.65, 0.2, -0.4)  # fractions of the highest tested speed
MIN_HOLD_DURATION, MAX_HOLD_DURATION = 1.0, 3.0  # s
MIN_HOLD_SAMPLES = 20
ERROR_WINDOW = 0.3  # s
ERROR_TOLERANCE = 0.03  # of the highest tested speed
OVERSPEED_RATIO = 1.25


class Verification(NamedTuple):
    pid: BpPid
    error: float  # rad/s; the largest mean error at the end of a step
    times: list[float]
    setpoints: list[float]


def verify_closed_loop(report: JointReport, pid: BpPid, speed_limit: float) -> Signal[Verification]:
    log, is_signed = report.log, report.sensor.is_signed
    scale = min(report.tested_speed, report.max_speed, speed_limit)
    min_duration = max(MIN_HOLD_DURATION, MIN_HOLD_SAMPLES / report.sensor.rate)
    fractions = [each for each in SETPOINTS if each > 0.0 or report.is_bidirectional]
    largest_error, times, setpoints = 0.0, [], []
    for setpoint in (*(scale * each for each in fractions), 0.0):
        start_time, error = log.time, math.inf
        while log.time - start_time < max(MAX_HOLD_DURATION, min_duration):
            speed = report.feedback_sign * log.speeds[-1]
            command = pid.step(setpoint, speed, log.time - log.times[-2])
            if pid.fault:
                raise WiringError(f"the closed-loop check ended with the fault {pid.fault}")
            if abs(log.get_mean_speed(0.1)) > OVERSPEED_RATIO * speed_limit:
                raise WiringError(f"the closed-loop check exceeded {speed_limit:g} rad/s")
            times.append(log.time)
            setpoints.append(setpoint)
            yield report.command_sign * command / log.max_command
            mean_speed = report.feedback_sign * log.get_mean_speed(ERROR_WINDOW)
            error = abs(mean_speed - (setpoint if is_signed else abs(setpoint)))
            has_arrived = error < ERROR_TOLERANCE * scale if setpoint else is_at_rest(log)
            if has_arrived and log.time - start_time > (min_duration if setpoint else 0.0):
                break
        largest_error = max(largest_error, error if setpoint else 0.0)
    pid.pause()
    return Verification(pid, largest_error, times, setpoints)

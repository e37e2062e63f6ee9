"""Measuring a joint's response in both directions, and deriving its parameters."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bp_pid_controller.commissioning.motor_model import (
    MotorModel,
    Response,
    fit_model,
    simulate_model,
)
from bp_pid_controller.commissioning.recorder import SLOPE_WINDOW, JointLog, Signal
from bp_pid_controller.commissioning.sensor import Sensor, classify_sensor
from bp_pid_controller.commissioning.signals import (
    STEP_DURATION,
    Staircase,
    WiringError,
    climb_staircase,
    hold_command,
)
from bp_pid_controller.commissioning.wiring import Wiring

REVERSE_LEVEL = 0.4
MIN_REVERSE_RATIO = 0.2  # of the speed at the same level in the first direction
MAX_TIME_CONSTANT = 3.0  # s; above it the test cannot tell a steady speed from none
MIN_EXTRAPOLATION_LEVEL = 0.5  # below it, the speed must have settled at each step


class Measurement(NamedTuple):
    first: Staircase  # in the direction of the breakaway command
    reverse: Staircase
    samples: slice


@dataclass(frozen=True)
class JointReport:
    """Speeds are in rad/s. The signs multiply the configured `scale` of their port."""

    log: JointLog
    command_sign: int
    feedback_sign: int
    max_speed: float
    tested_speed: float  # the highest
    is_limited: bool  # the test ended at its speed limit, or would have
    is_bidirectional: bool
    sensor: Sensor
    model: MotorModel
    model_times: np.ndarray
    model_speeds: np.ndarray  # with the sign of `log.speeds`
    notes: list[str]


def measure_response(log: JointLog, wiring: Wiring, speed_limit: float) -> Signal[Measurement]:
    start_index, command = len(log.times) - 1, wiring.breakaway_command
    yield from hold_command(log, 0.0, 0.1)
    first = yield from climb_staircase(log, command, 1.0, speed_limit)
    reverse_level = min(max(REVERSE_LEVEL, abs(command) + 0.2), first.steps[-1][0])
    reverse = yield from climb_staircase(log, -command, reverse_level, speed_limit)
    return Measurement(first, reverse, slice(start_index, len(log.times)))


def analyse_response(
    log: JointLog, wiring: Wiring, measurement: Measurement, speed_limit: float
) -> JointReport:
    first, reverse, samples = measurement
    direction = math.copysign(1.0, wiring.breakaway_command)
    top_level, top_speed = first.steps[-1]
    reverse_level, reverse_speed = reverse.steps[-1]
    expected_speed = float(np.interp(reverse_level, *np.abs(first.steps).T))
    is_bidirectional = abs(reverse_speed) > MIN_REVERSE_RATIO * expected_speed
    is_signed = not is_bidirectional or reverse_speed * top_speed < 0.0
    if not is_bidirectional and direction != wiring.command_sign:
        raise WiringError(
            "it turns only backward. Swap the motor's leads, or let the driver take both signs "
            "(vesc_driver: current_min below 0)."
        )

    # Unsigned feedback is made positive; signed feedback is made to follow the command.
    response_sign = wiring.response_sign if is_signed else (1 if top_speed > 0.0 else -1)
    times, commands = np.array(log.times[samples]), np.array(log.commands[samples])
    speeds = np.array(log.speeds[samples])
    if not is_bidirectional:
        commands[commands * direction < 0.0] = 0.0
    speed_cap = abs(top_speed) if first.is_settled or first.is_plateau else math.inf
    response = Response(times, commands, response_sign * speeds, is_signed, speed_cap)
    model = fit_model(response, abs(wiring.breakaway_command))
    model_speeds = simulate_model(model, response)

    notes, is_limited = [], first.is_limited
    is_far_from_full = first.is_limited and top_level < MIN_EXTRAPOLATION_LEVEL
    if first.is_plateau:
        max_speed = speed_cap
        notes.append(
            f"its speed stops rising at {speed_cap:.3g} rad/s ({speed_cap / math.tau:.2g} turn/s): "
            "the driver or its supply limits it. On an ODrive, raise controller.config.vel_limit "
            "and commission again."
        )
    elif first.is_settled:
        max_speed = speed_cap
    elif model.time_constant > (0.5 * STEP_DURATION if is_far_from_full else MAX_TIME_CONSTANT):
        max_speed, is_limited = speed_limit, True
        notes.append(
            f"it keeps accelerating, as under torque or current drive, so max_speed and "
            f"speed_limit are the test's limit of {speed_limit:g} rad/s. Set that with "
            "--speed-limit to the highest speed that you need."
        )
    else:
        # The ratio cancels the model's error at the highest speed that was measured.
        top_index = first.top_index - samples.start
        window = slice(
            log.find_window(SLOPE_WINDOW, first.top_index) - samples.start + 1, top_index + 1
        )
        max_speed = model.top_speed * abs(top_speed / model_speeds[window].mean())
        if first.is_limited:
            notes.append(
                f"max_speed is extrapolated from {top_level:.0%} of max_command, where the test "
                f"reached {speed_limit:g} rad/s. That is now speed_limit; --speed-limit raises it."
            )
    if not is_bidirectional:
        notes.append(
            "it does not turn in reverse, so it cannot brake or hold on a slope. If it should, "
            "check the driver's direction input and limits (vesc_driver: current_min below 0)."
        )
    return JointReport(
        log,
        wiring.command_sign,
        response_sign * wiring.command_sign if is_signed else response_sign,
        float(f"{max_speed:.3g}"),
        abs(top_speed),
        is_limited,
        is_bidirectional,
        classify_sensor(times, speeds, log.noise, is_signed),
        model,
        times,
        response_sign * model_speeds,
        notes,
    )

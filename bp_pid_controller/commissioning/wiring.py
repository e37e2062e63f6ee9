"""Finding which feedback responds to each joint's command, and with which sign."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bp_pid_controller.commissioning.recorder import JointLog, Recorder, Signal
from bp_pid_controller.commissioning.signals import (
    Motion,
    TravelMeter,
    WiringError,
    brake_to_rest,
    hold_command,
    is_at_rest,
    is_constant,
    pulse_until_motion,
    turn_slowly,
)

# The operator is asked before the high levels, which a dead encoder would reach needlessly.
LOW_LEVELS, HIGH_LEVELS = (0.03, 0.07, 0.13, 0.22, 0.34), (0.5, 0.7)
PULSE_DURATION, LONG_PULSE_DURATION = 0.25, 1.5  # s
TURN_MARGIN, TURN_DURATION = 0.06, 1.5  # level above breakaway; s
TURN_SPEED_FRACTION = 0.25  # of the speed limit
COUPLING_THRESHOLD = 0.25  # another joint's travel over this joint's
CONSTANT_DURATION = 1.5  # s


class Operator(Protocol):
    """The person who watches the wheels. Methods may raise `WiringError`."""

    def report_progress(self, text: str) -> None: ...

    def ask_if_moved(self, joint: str) -> bool | None:
        """None if there is nobody to ask."""

    def ask_if_forward(self, joint: str, command: float) -> bool | None:
        """Whether the joint has just turned forward under `command`; None repeats the turn."""


class Wiring(NamedTuple):
    breakaway_command: float  # the first that turned the joint, as a signed level
    command_sign: int  # multiplies `command.scale`, so that a positive command is forward
    response_sign: int  # of the feedback under a positive command


def check_wiring(
    recorder: Recorder, log: JointLog, operator: Operator, speed_limit: float
) -> Wiring:
    motion = _find_motion(recorder, log, operator)
    if log not in motion.logs:
        raise WiringError(
            f"crossed wheels: its command moves the feedback of {motion.logs[0].name}. Swap the "
            "two encoders' cables or, if the other wheel turned, the two motors'."
        )
    recorder.run_signal(log, _check_feedback_returns_to_zero(log))
    command = math.copysign(abs(motion.command) + TURN_MARGIN, motion.command)
    is_forward = None
    while is_forward is None:
        operator.report_progress(f"{log.name}: watch it turn")
        meter = TravelMeter(recorder.logs)
        recorder.run_signal(log, _turn_and_stop(log, command, TURN_SPEED_FRACTION * speed_limit))
        travel = meter.get_travel(log)
        _check_travel(meter, log, [other for other in recorder.logs if other is not log])
        is_forward = operator.ask_if_forward(log.name, command)
    return Wiring(
        motion.command, 1 if is_forward == (command > 0) else -1, 1 if travel * command > 0 else -1
    )


def _find_motion(recorder: Recorder, log: JointLog, operator: Operator) -> Motion:
    start_index, has_moved = len(log.times) - 1, None

    def send_pulses(levels: Sequence[float], duration: float) -> Motion | None:
        return recorder.run_signal(log, pulse_until_motion(log, recorder.logs, levels, duration))

    for levels in (LOW_LEVELS, HIGH_LEVELS):
        duration = PULSE_DURATION
        motion = send_pulses(levels, duration)
        if not motion and _has_small_response(log, start_index):
            duration = LONG_PULSE_DURATION
            motion = send_pulses(levels[-1:], duration)
        if motion and motion.command < 0.0:  # test with a positive command, if the driver takes one
            recorder.run_signal(log, brake_to_rest(log, motion.command, -motion.command))
            motion = send_pulses([TURN_MARGIN - motion.command], duration) or motion
        if motion:
            return motion
        has_moved = operator.ask_if_moved(log.name)
        if has_moved:
            raise WiringError(
                "dead encoder: the wheel moves, but its feedback does not. Check the encoder's "
                "supply, both of its channels, and feedback.field."
            )
    cause = "dead encoder or unpowered motor" if has_moved is None else "the motor does not turn"
    raise WiringError(
        f"{cause}: no feedback changes under commands up to ±{levels[-1] * log.max_command:g}. "
        "Check the supply, the cables, the driver's enable input and limits, and max_command."
    )


def _has_small_response(log: JointLog, start_index: int) -> bool:
    """Whether a slow joint has moved. With one dead channel, a count only toggles by one."""
    angles, elapsed = log.angles[start_index:], log.time - log.times[start_index]
    random_walk = log.noise * elapsed / math.sqrt(len(angles))
    return bool(np.ptp(angles) > 3.0 * np.abs(np.diff(angles)).max() + 6.0 * random_walk)


def _check_feedback_returns_to_zero(log: JointLog) -> Signal[None]:
    yield from hold_command(log, 0.0, 0.3)
    yield from hold_command(log, 0.0, 2.0 * CONSTANT_DURATION, lambda: is_at_rest(log))
    if not is_at_rest(log) and is_constant(log, CONSTANT_DURATION):
        raise WiringError(
            f"its feedback stays at {log.speeds[-1]:.4g} under zero command. If the field holds "
            "an angle or a count, set feedback.kind: position."
        )


def _turn_and_stop(log: JointLog, command: float, speed_limit: float) -> Signal[None]:
    yield from turn_slowly(log, command, TURN_DURATION, speed_limit)
    yield from brake_to_rest(log, command, abs(command))


def _check_travel(meter: TravelMeter, log: JointLog, others: list[JointLog]) -> None:
    moved = meter.find_moved()
    if log not in moved:
        raise WiringError("its feedback responded once and then stopped. Check for a loose cable.")
    threshold = COUPLING_THRESHOLD * abs(meter.get_travel(log))
    for other in others:
        if other in moved and abs(meter.get_travel(other)) > threshold:
            raise WiringError(
                f"{other.name} turns with it. Lift all wheels off the ground, and check that each "
                "has a driver channel and an encoder of its own."
            )

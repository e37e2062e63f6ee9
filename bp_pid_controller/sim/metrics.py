"""Metrics of a run. Speeds are fractions of top speed, and commands of full command."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bp_pid_controller.control.learning.gain_learner import CHATTER_WEIGHT
from bp_pid_controller.sim.runner import Case, Trace
from bp_pid_controller.sim.scenarios import Event

SETTLING_BAND = 0.05  # of the step
SPEED_BAND = 0.02  # of top speed: a load is recovered within it, and no band is narrower
MIN_STEP = 0.1  # of top speed; the overshoot of smaller ones is mostly noise


class Metrics(NamedTuple):
    """A metric is NaN if the run has no such event. Not settling counts as the whole interval."""

    avoidable_error: float
    overshoot: float  # mean over the steps, as a fraction of each
    worst_overshoot: float
    settling_time: float  # s, mean over the steps
    load_recovery: float  # s, mean over the changes of load


def compute_ideal_speed(case: Case) -> np.ndarray:
    """Return the speed (rad/s) under a controller that knows the motor and its load exactly.

    Only delay and saturation limit it: it previews a ramp, but not a step.
    """
    times, motor = case.times, case.motor
    periods = np.diff(times, prepend=0.0)
    # Within each period, the commands of two successive samples advance_speed the motor in turn.
    sample_times = np.concatenate([[-np.inf, -np.inf], times])
    newest = np.searchsorted(sample_times, times - motor.delay - 1e-9) - 1
    remainders = np.minimum(times - motor.delay - sample_times[newest], periods)
    older, newer = (
        (
            case.scenario.compute_setpoints(times, np.maximum(sample_times[index], -1.0))
            * motor.top_speed
        )
        for index in (newest - 1, newest)
    )
    constant = motor.motor_constant * motor.gear_ratio
    viscous = motor.viscous_friction * motor.gear_ratio**2
    friction = motor.coulomb_friction * motor.gear_ratio
    back_emf = constant**2 / motor.resistance
    max_torque = constant * motor.max_current if motor.drive == "torque" else math.inf

    def advance_speed(speed: float, target: float, duration: float) -> float:
        direction = math.copysign(1.0, target - speed)
        torque = constant * motor.supply_voltage / motor.resistance - direction * back_emf * speed
        drag = viscous + motor.fan_drag * abs(speed)
        slope = drag + (back_emf if torque < max_torque else 0.0) + 1e-9 * back_emf
        opposing_torque = (
            drag * speed + motor.load_torque + math.copysign(friction, speed or direction)
        )
        net_torque = min(torque, max_torque) - direction * opposing_torque
        change = -net_torque / slope * math.expm1(-duration * slope / motor.inertia)
        return speed + direction * min(change, abs(target - speed))

    speeds, speed, is_settled = [], 0.0, False
    for (dt, _, _, changes), first, second, remainder in zip(
        case.iterate_samples(), older.tolist(), newer.tolist(), remainders.tolist(), strict=True
    ):
        if not (is_settled and first == second == speed):
            before, speed = (
                speed,
                advance_speed(advance_speed(speed, first, dt - remainder), second, remainder),
            )
            is_settled = before == speed == first == second
        speeds.append(speed)
        if changes:
            is_settled = False
            motor = replace(motor, **changes)  # type: ignore[arg-type]
    return np.array(speeds)


def compute_unavoidable_error(case: Case, after: float = 0.0, before: float = math.inf) -> float:
    """Return the mean error of `compute_ideal_speed` between two times (s)."""
    window = (case.times >= after) & (case.times < before)
    return float(
        np.abs(case.setpoints - compute_ideal_speed(case))[window].mean() / case.motor.top_speed
    )


def compute_tracking_cost(
    case: Case, trace: Trace, after: float = 0.0, before: float = math.inf
) -> float:
    """Return the mean error between two times (s), plus the weighted command chatter."""
    window = (trace.time >= after) & (trace.time < before)
    error = np.abs(trace.setpoint - trace.speed)[window].mean() / case.motor.top_speed
    chatter = np.abs(np.diff(trace.command, prepend=0.0))[window].mean() / case.motor.max_command
    return float(error + CHATTER_WEIGHT * chatter)


def measure(case: Case, trace: Trace, after: float = 0.0, floor: float | None = None) -> Metrics:
    """Evaluate a run from `after` (s) on. `floor` is its unavoidable error, if already known."""
    top_speed = case.motor.top_speed
    errors = (trace.speed - trace.setpoint) / top_speed
    overshoots, settling_times, recoveries = [], [], []
    for event, start, end in _iterate_intervals(case, after):
        error, elapsed = errors[start:end], trace.time[start:end] - event.time
        if event.kind == "load":
            recoveries.append(_compute_settling_time(error, elapsed, SPEED_BAND))
        elif event.kind == "setpoint" and not event.ramp and abs(event.value) < 1.0:
            step = -error[0]
            if abs(step) >= MIN_STEP:
                overshoots.append(max(0.0, (error / step).max()))
                band = max(SETTLING_BAND * abs(step), SPEED_BAND)
                settling_times.append(_compute_settling_time(error, elapsed, band))
    if floor is None:
        floor = compute_unavoidable_error(case, after)
    return Metrics(
        compute_tracking_cost(case, trace, after) - floor,
        _compute_mean(overshoots),
        float(max(overshoots, default=math.nan)),
        _compute_mean(settling_times),
        _compute_mean(recoveries),
    )


def _iterate_intervals(case: Case, after: float) -> Iterator[tuple[Event, int, int]]:
    """Yield each event, with its sample index and that of the next event."""
    events = case.scenario.events
    edges = np.searchsorted(case.times, [event.time - 1e-9 for event in events] + [math.inf])
    for event, start, end in zip(events, edges[:-1], edges[1:], strict=True):
        if event.time >= after and end > start:
            yield event, int(start), int(end)


def _compute_settling_time(error: np.ndarray, elapsed: np.ndarray, band: float) -> float:
    outside = np.flatnonzero(np.abs(error) > band)
    return float(elapsed[min(int(outside[-1]) + 1, len(elapsed) - 1)]) if len(outside) else 0.0


def _compute_mean(values: list[float]) -> float:
    return float(np.mean(values)) if values else math.nan

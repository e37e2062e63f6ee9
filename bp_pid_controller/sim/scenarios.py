"""Setpoints and disturbances, dimensionless so that any scenario suits any motor."""

import random
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from bp_pid_controller.sim.parameters import MotorParameters


class Event(NamedTuple):
    """From `time` (s) on, one quantity has a new value.

    A setpoint is a fraction of top speed, and a load a fraction of stall torque. Inertia and
    supply are multiples of the motor's own.
    """

    time: float
    kind: Literal["setpoint", "load", "periodic_load", "inertia", "supply"]
    value: float
    ramp: float = 0.0  # s; the duration of a setpoint's ramp

    def get_changes(self, motor: MotorParameters) -> dict[str, float]:
        """Return the arguments of `Motor.change` for this event, given the initial motor."""
        if self.kind == "load":
            return {"load_torque": motor.load_torque + self.value * motor.stall_torque}
        if self.kind == "periodic_load":
            return {"periodic_load_torque": self.value * motor.stall_torque}
        if self.kind == "inertia":
            return {"inertia_scale": self.value * motor.inertia_scale}
        if self.kind == "supply":
            return {"supply_voltage": self.value * motor.supply_voltage}
        return {}


@dataclass(frozen=True)
class Scenario:
    duration: float  # s
    events: tuple[Event, ...]  # in order of time

    def compute_setpoints(
        self, times: np.ndarray, known_at: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the setpoint at `times`, or its extrapolation from the earlier `known_at`."""
        moves = [(-np.inf, 0.0, 0.0)]
        moves += [(e.time, e.value, e.ramp) for e in self.events if e.kind == "setpoint"]
        starts, targets, ramps = np.array(moves).T
        active = np.searchsorted(starts, (times if known_at is None else known_at) + 1e-9) - 1
        ramp = ramps[active]
        remaining = np.clip(1.0 - (times - starts[active]) / np.maximum(ramp, 1e-9), 0.0, 1.0)
        return targets[active] + (targets[active - 1] - targets[active]) * remaining * (ramp > 0.0)


def _create_steps(hold_duration: float, *setpoints: float) -> Scenario:
    events = (
        Event(0.5 + hold_duration * i, "setpoint", value) for i, value in enumerate(setpoints)
    )
    return Scenario(0.5 + hold_duration * len(setpoints), tuple(events))


SCENARIOS = {
    "tour": Scenario(
        24.0,
        (
            Event(0.5, "setpoint", 0.5),
            Event(2.5, "setpoint", 0.2),
            Event(4.5, "setpoint", -0.4),
            Event(6.5, "setpoint", 0.6),
            Event(8.5, "load", 0.2),
            Event(10.5, "load", 0.0),
            Event(12.0, "inertia", 3.0),
            Event(12.5, "setpoint", 0.25),
            Event(14.5, "setpoint", 0.7),
            Event(16.5, "setpoint", 0.3),
            Event(18.5, "setpoint", 0.6, ramp=2.0),
            Event(22.0, "setpoint", 0.0),
        ),
    ),
    "steps": _create_steps(2.0, 0.5, 0.2, 0.7, -0.4, 0.3, 0.35, 0.9, 0.1, -0.6, 0.0),
    "load": Scenario(
        12.0,
        (
            Event(0.5, "setpoint", 0.3),
            Event(2.0, "setpoint", 0.5),
            Event(4.0, "load", 0.25),
            Event(6.0, "load", -0.1),
            Event(8.0, "load", 0.0),
            Event(10.0, "supply", 0.8),
        ),
    ),
    "ramps": Scenario(
        16.0,
        (
            Event(0.5, "setpoint", 0.7, ramp=2.0),
            Event(4.0, "setpoint", -0.7, ramp=4.0),
            Event(9.5, "setpoint", 0.4, ramp=1.0),
            Event(12.0, "setpoint", 0.0, ramp=3.0),
        ),
    ),
    "crawl": _create_steps(3.0, 0.3, 0.05, 0.02, -0.03, 0.08, 0.0),
    "unreachable": _create_steps(3.0, 0.4, 0.7, 1.3, 0.5, -1.3, -0.3, 0.0),
}


def draw_duty_cycle(seed: int, duration: float = 60.0, time_scale: float = 1.0) -> Scenario:
    """Large and small steps, ramps, stops and loads, with two changes of inertia and supply.

    An event occurs every 0.8 to 3 times `time_scale` seconds.
    """
    rng = random.Random(f"duty cycle {seed}")
    events = []
    for fraction in (rng.uniform(0.3, 0.5), rng.uniform(0.6, 0.8)):
        scale = rng.choice([rng.uniform(0.4, 0.8), rng.uniform(1.5, 4.0)])
        events.append(Event(fraction * duration, "inertia", scale))
        events.append(Event(fraction * duration, "supply", rng.uniform(0.85, 1.15)))

    time, setpoint, load, move = rng.uniform(0.1, 0.5), 0.0, 0.0, "step"
    while time < duration:
        ramp = time_scale * rng.uniform(0.5, 2.5) if move == "ramp" else 0.0
        if move == "load":
            load = 0.0 if load and rng.random() < 0.5 else rng.uniform(-0.2, 0.25)
            events.append(Event(time, "load", load))
        else:
            if move == "stop":
                setpoint = 0.0
            elif move == "small_step":
                setpoint += rng.uniform(0.02, 0.1) * (-1.0 if setpoint > 0.3 else 1.0)
            else:
                setpoint = rng.uniform(0.08, 0.8) * rng.choice([1.0, 1.0, -1.0])
            events.append(Event(time, "setpoint", setpoint, ramp))
        time += ramp + time_scale * rng.uniform(0.8, 3.0)
        (move,) = rng.choices(["step", "small_step", "ramp", "stop", "load"], [6, 3, 3, 2, 5])
    return Scenario(duration, tuple(sorted(events)))

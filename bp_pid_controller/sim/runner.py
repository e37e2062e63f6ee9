"""One closed-loop run of a controller on a motor."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.scenarios import Scenario

BATCH_INTERVAL = 1e-4  # s between the measurements of a batch


class Controller(Protocol):
    """`BpPid`, or an adapter with its interface."""

    @property
    def gains(self) -> tuple[float, float, float]: ...

    @property
    def fault(self) -> str | None: ...

    def step(self, setpoint: float, speed: float, dt: float) -> float: ...


class Plant(Protocol):
    """`Motor`, or an adapter with its interface."""

    @property
    def speed(self) -> float: ...

    def change(self, **values: Any) -> None: ...

    def step(self, command: float | None, dt: float) -> float: ...


@dataclass(frozen=True)
class Case:
    """Everything about a run but the controller. The same case always gives the same run."""

    motor: MotorParameters
    scenario: Scenario
    rate: float = 100.0  # Hz
    jitter: float = 0.0  # each period is off by up to this fraction
    drop_rate: float = 0.0  # fraction of samples that never reach the controller
    max_speed_factor: float = 1.0  # max_speed over the true top speed
    seed: int = 0
    batch_length: int = 1  # measurements that reach the controller together

    @property
    def max_speed(self) -> float:
        """The controller's argument (rad/s)."""
        return self.motor.top_speed * self.max_speed_factor

    @cached_property
    def times(self) -> np.ndarray:
        """When the sensor is read (s), starting one period after 0."""
        count = round(self.scenario.duration * self.rate)
        offsets = np.random.default_rng([self.seed, 0]).uniform(-0.5, 0.5, count)
        return (np.arange(1, count + 1) + self.jitter * offsets) / self.rate

    @cached_property
    def delivered(self) -> np.ndarray:
        """Whether each sample reaches the controller."""
        return np.random.default_rng([self.seed, 1]).random(len(self.times)) >= self.drop_rate

    @cached_property
    def setpoints(self) -> np.ndarray:
        """At each sample (rad/s)."""
        return self.scenario.compute_setpoints(self.times) * self.motor.top_speed

    def iterate_samples(self) -> Iterator[tuple[float, float, bool, dict[str, float] | None]]:
        """Yield for each sample: dt, setpoint, whether it is delivered, motor changes after it."""
        changes: dict[int, dict[str, float]] = {}
        for event in self.scenario.events:
            index = int(np.searchsorted(self.times, event.time - 1e-9))
            changes.setdefault(index, {}).update(event.get_changes(self.motor))
        return zip(
            np.diff(self.times, prepend=0.0).tolist(),
            self.setpoints.tolist(),
            self.delivered.tolist(),
            map(changes.get, range(len(self.times))),
            strict=True,
        )


@dataclass(frozen=True)
class Trace:
    """The signals at each sample, in seconds, rad/s and the motor's unit of command."""

    time: np.ndarray
    setpoint: np.ndarray
    speed: np.ndarray  # true
    measured: np.ndarray
    command: np.ndarray  # computed from this sample
    gains: np.ndarray  # (samples, 3): kp, ki, kd; no rows if they were not recorded
    fault: str | None = None


def run(
    case: Case, controller: Controller, *, record_gains: bool = False, plant: Plant | None = None
) -> Trace:
    """Close the loop on `plant`, by default a new `Motor` with the case's parameters."""
    motor = Motor(case.motor, case.seed) if plant is None else plant
    rows, gains = array("d"), array("d")
    command = elapsed = 0.0
    sent: float | None = None
    batch: list[float] = []
    for dt, setpoint, delivered, changes in case.iterate_samples():
        measured = motor.step(sent, dt)
        elapsed += dt
        sent = None
        if delivered:
            batch.append(measured)
        if len(batch) == case.batch_length:
            elapsed -= BATCH_INTERVAL * (len(batch) - 1)
            for measurement in batch:
                sent = command = controller.step(setpoint, measurement, elapsed)
                elapsed = BATCH_INTERVAL
            elapsed = 0.0
            batch.clear()
        rows.extend((motor.speed, measured, command))
        if record_gains:
            gains.extend(controller.gains)
        if changes:
            motor.change(**changes)
    speeds, measurements, commands = np.array(rows).reshape(-1, 3).T
    gain_rows = np.array(gains).reshape(-1, 3)
    return Trace(
        case.times, case.setpoints, speeds, measurements, commands, gain_rows, controller.fault
    )

"""A simulated motor whose sensor, shaft or supply fails, for testing the safety layer."""

import math
import random
from collections.abc import Callable

from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.runner import Case, Controller

# What the sensor reports, given the true measurement and the last good one, in fractions of top
# speed.
SensorFault = Callable[[float, float, random.Random], float]

WRAP_RANGE = 0.4  # the largest speed that a wrapping sensor can report
SENSOR_FAULTS: dict[str, SensorFault] = {
    "reversed": lambda value, last, rng: -value,
    "zero": lambda value, last, rng: 0.0,
    "noisy_zero": lambda value, last, rng: rng.gauss(0.0, 0.005),
    "frozen": lambda value, last, rng: last,
    "noisy_frozen": lambda value, last, rng: rng.gauss(last, 0.005),
    "constant": lambda value, last, rng: 0.37,
    "floating": lambda value, last, rng: rng.gauss(0.37, 0.005),
    "unsigned": lambda value, last, rng: abs(value),
    "wrapping": lambda value, last, rng: math.remainder(value, 2.0 * WRAP_RANGE),
    "garbage": lambda value, last, rng: rng.uniform(-1.5, 1.5),
    "huge": lambda value, last, rng: 1e6,
    "nan": lambda value, last, rng: math.nan,
}
# The parameter that each changes, and its value during the fault.
MOTOR_FAULTS = {"jammed": ("locked", True), "power_cut": ("powered", False)}
INJECTED_FAULTS = (*SENSOR_FAULTS, *MOTOR_FAULTS)


class FaultInjector(Motor):
    """Has the fault from `onset` to `end` (s). Records when `controller` first reports one."""

    def __init__(
        self, case: Case, controller: Controller, fault: str, onset: float, end: float = math.inf
    ) -> None:
        super().__init__(case.motor, case.seed)
        self.detection_time = math.inf
        self._controller, self._fault = controller, fault
        self._onset, self._end = onset, end
        self._is_active = False
        self._top_speed, self._last_good = case.motor.top_speed, 0.0
        self._rng = random.Random(case.seed)

    def step(self, command: float | None, dt: float) -> float:
        if self.detection_time == math.inf and self._controller.fault:
            self.detection_time = self.time
        was_active, self._is_active = self._is_active, self._onset <= self.time < self._end
        if self._is_active != was_active and self._fault in MOTOR_FAULTS:
            name, value = MOTOR_FAULTS[self._fault]
            self.change(**{name: value == self._is_active})
        measurement, top = super().step(command, dt), self._top_speed
        if self._is_active and self._fault in SENSOR_FAULTS:
            return top * SENSOR_FAULTS[self._fault](measurement / top, self._last_good, self._rng)
        self._last_good = measurement / top
        return measurement

"""A simulated brushed DC motor with its driver and sensor."""

import math
from collections import deque
from dataclasses import replace
from typing import Any

from bp_core.errors import InputError
from bp_pid_controller.compilation import select_class
from bp_pid_controller.sim.motor_dynamics import MAX_SUBSTEP_ANGLE, MotorDynamics
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.sensor import SpeedSensor

MIN_ELECTRICAL_TIME = 1e-8  # s; replaces zero inductance
MIN_SUBSTEP = 2e-5  # s; bounds the work for one simulated second
# The parameters that the dynamics take unchanged.
COPIED_PARAMETERS = (
    "resistance supply_voltage max_current driver_lag fan_drag load_torque periodic_load_torque"
    " periodic_load_order stiffness backlash sensor_on_load"
)


class Motor:
    """Speeds are in rad/s and angles in rad, at the output. It starts at rest."""

    def __init__(self, parameters: MotorParameters, seed: int = 0) -> None:
        self.time = 0.0
        self._dynamics = select_class(MotorDynamics)()
        self._sensor = select_class(SpeedSensor)(seed)
        self._in_transit: deque[tuple[float, float]] = deque()  # arrival time, demand
        self._expiry = math.inf
        self._configure(parameters)

    def change(self, **values: Any) -> None:
        """Change any parameters while running, as in `change(load_torque=0.2, locked=False)`."""
        self._configure(replace(self.parameters, **values))

    @property
    def speed(self) -> float:
        """The load's true speed."""
        return self._dynamics.speed

    @property
    def shaft_speed(self) -> float:
        """The speed before the coupling; equal to `speed` if that is rigid."""
        return self._dynamics.shaft_speed

    @property
    def position(self) -> float:
        """The true angle where the sensor is."""
        return self._dynamics.position

    @property
    def current(self) -> float:
        """In A."""
        return self._dynamics.current

    @property
    def counts(self) -> int:
        """The encoder's count since the start."""
        return int(self._sensor.compute_count(self.position))

    @property
    def measured_position(self) -> float:
        """The angle as the sensor resolves it."""
        return self._sensor.measure_position(self.position)

    def step(self, command: float | None, dt: float) -> float:
        """Send `command` (None: no new one), run for `dt` seconds, return the measured speed."""
        if not 0.0 < dt < math.inf:
            raise InputError(f"dt must be a positive number of seconds, not {dt!r}")
        now, in_transit, dynamics = self.time, self._in_transit, self._dynamics
        self.time = end = now + dt
        if command is not None:
            self._send(command, now)
        if self._expiry < end:
            in_transit.append((self._expiry + self.parameters.delay, 0.0))
            self._expiry = math.inf
        while in_transit and in_transit[0][0] < end - 1e-9:
            arrival, demand = in_transit.popleft()
            if arrival > now + 1e-9:
                dynamics.advance(arrival - now)
                now = arrival
            dynamics.demand = demand
        dynamics.advance(end - now)
        return self._sensor.measure_speed(dynamics, end, dt)

    def _configure(self, parameters: MotorParameters) -> None:
        p, dynamics = parameters, self._dynamics
        constant = p.motor_constant * p.gear_ratio
        load_inertia = p.load_inertia * p.inertia_scale if p.stiffness else 0.0
        inertia = p.inertia - load_inertia
        mechanical_time = inertia * p.resistance / constant**2

        # The lag's output, the fan and the limit of the supply are held for one substep.
        substep = math.inf
        if p.driver_lag or p.fan_drag or p.drive == "torque":
            substep = max(mechanical_time / 3.0, MIN_SUBSTEP)
        damper = 0.0
        if p.stiffness:
            reduced_inertia = inertia * load_inertia / p.inertia
            resonance = math.sqrt(p.stiffness / reduced_inertia)
            if resonance * MIN_SUBSTEP > MAX_SUBSTEP_ANGLE:
                raise InputError("stiffness is too high for these inertias; use 0 for a rigid load")
            damper = 2.0 * p.coupling_damping * resonance * reduced_inertia
            substep = min(substep, MAX_SUBSTEP_ANGLE / resonance)

        self.parameters = p
        for name in COPIED_PARAMETERS.split():
            setattr(dynamics, name, getattr(p, name))
        dynamics.constant, dynamics.inertia, dynamics.load_inertia = constant, inertia, load_inertia
        dynamics.substep, dynamics.damper = substep, damper
        dynamics.inductance = max(p.inductance, p.resistance * MIN_ELECTRICAL_TIME)
        dynamics.viscous = p.viscous_friction * p.gear_ratio**2
        dynamics.coulomb = p.coulomb_friction * p.gear_ratio
        dynamics.breakaway = max(p.static_friction * p.gear_ratio, dynamics.coulomb)
        dynamics.is_torque_drive = p.drive == "torque"
        dynamics.is_locked, dynamics.is_powered = p.locked, p.powered
        if p.locked:
            dynamics.shaft_speed = 0.0
        self._sensor.configure(p)

    def _send(self, command: float, now: float) -> None:
        p = self.parameters
        fraction = (abs(command) / p.max_command - p.deadband) / (1.0 - p.deadband)
        demand = 0.0  # also for NaN
        if fraction > 0.0:
            demand = (
                1.0 if fraction >= 1.0 else (1.0 + p.bend) * fraction / (1.0 + p.bend * fraction)
            )
        self._in_transit.append((now + p.delay, demand if command > 0.0 else -demand))
        self._expiry = now + p.command_timeout if p.command_timeout else math.inf

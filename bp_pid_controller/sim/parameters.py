"""The parameters of a simulated motor, each with its unit, range and description."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from bp_core.errors import InputError


def _define_number(default: float, unit: str, low: float, high: float, description: str) -> Any:
    metadata = {"unit": unit, "range": (low, high), "description": description}
    return field(default=default, metadata=metadata)


def _define_choice(default: Any, choices: tuple[Any, ...], description: str) -> Any:
    metadata = {"unit": "", "choices": choices, "description": description}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class MotorParameters:
    """A brushed DC motor with its driver, gearbox, load and speed sensor.

    Datasheet values and friction are at the motor's shaft. The load, the coupling, the encoder's
    counts and every speed are at the gearbox's output.
    """

    resistance: float = _define_number(2.0, "ohm", 1e-6, 1e6, "Armature resistance.")
    inductance: float = _define_number(0.0, "H", 0.0, 100.0, "Armature inductance.")
    motor_constant: float = _define_number(0.4, "N m/A", 1e-9, 1e6, "Torque and back-EMF constant.")
    rotor_inertia: float = _define_number(
        0.008, "kg m2", 1e-24, 1e15, "Inertia at the motor's shaft."
    )
    gear_ratio: float = _define_number(
        1.0, "", 1e-3, 1e5, "Motor turns for one turn of the output."
    )
    coulomb_friction: float = _define_number(0.0, "N m", 0.0, 1e6, "Friction of the turning motor.")
    static_friction: float = _define_number(
        0.0, "N m", 0.0, 1e6, "Torque that frees the motor from rest, if above coulomb_friction."
    )
    viscous_friction: float = _define_number(
        0.0, "N m s/rad", 0.0, 1e6, "Friction per unit of speed."
    )

    drive: str = _define_choice(
        "voltage", ("voltage", "torque"), "Whether the command sets the voltage or the current."
    )
    max_command: float = _define_number(
        1.0, "command", 1e-9, 1e9, "The command that gives full drive."
    )
    supply_voltage: float = _define_number(12.0, "V", 0.0, 1e5, "The driver's supply.")
    max_current: float = _define_number(
        1.0, "A", 1e-6, 1e6, "Current at full command in torque drive."
    )
    deadband: float = _define_number(
        0.0, "", 0.0, 0.95, "Fraction of max_command that gives no drive."
    )
    bend: float = _define_number(
        0.0,
        "",
        -0.95,
        100.0,
        "Past the deadband, a command x gives the drive (1 + bend) x / (1 + bend x); 0 is linear.",
    )
    driver_lag: float = _define_number(0.0, "s", 0.0, 10.0, "Time constant of the driver.")
    delay: float = _define_number(
        0.0, "s", 0.0, 10.0, "Time that a command takes to reach the driver."
    )
    command_timeout: float = _define_number(
        0.0, "s", 0.0, 3600.0, "The driver goes to zero this long after a command; 0 holds it."
    )

    load_torque: float = _define_number(
        0.0, "N m", -1e6, 1e6, "Steady torque against forward motion."
    )
    periodic_load_torque: float = _define_number(
        0.0, "N m", -1e6, 1e6, "Amplitude of a repeating load."
    )
    periodic_load_order: float = _define_number(1.0, "", 1e-3, 1e3, "Its cycles per turn.")
    load_inertia: float = _define_number(0.0, "kg m2", 0.0, 1e9, "Inertia at the output.")
    inertia_scale: float = _define_number(1.0, "", 0.01, 100.0, "Multiplies both inertias.")
    fan_drag: float = _define_number(
        0.0, "N m s2/rad2", 0.0, 1e6, "Load per squared unit of speed."
    )
    locked: bool = _define_choice(False, (False, True), "Holds the motor's shaft still.")
    powered: bool = _define_choice(True, (False, True), "False opens the circuit.")
    stiffness: float = _define_number(
        0.0, "N m/rad", 0.0, 1e9, "Spring between the gearbox and load_inertia; 0 is rigid."
    )
    coupling_damping: float = _define_number(0.05, "", 0.0, 1.0, "Damping ratio of that spring.")
    backlash: float = _define_number(0.0, "rad", 0.0, 7.0, "Free play in series with that spring.")

    counts_per_revolution: float = _define_number(
        0.0, "", 0.0, 1e9, "Encoder counts for a turn of the output; 0 is a tachometer."
    )
    sensor_on_load: bool = _define_choice(False, (False, True), "Measures behind the spring.")
    encoder_eccentricity: float = _define_number(0.0, "rad", 0.0, 0.5, "Once-a-turn angle error.")
    edge_timeout: float = _define_number(0.0, "s", 0.0, 10.0, "Above 0, the speed is edge-timed.")
    refresh_time: float = _define_number(0.0, "s", 0.0, 10.0, "Time for which a speed is repeated.")
    speed_noise: float = _define_number(0.0, "rad/s", 0.0, 1e6, "Standard deviation of the sensor.")
    speed_window: float = _define_number(
        0.0, "s", 0.0, 10.0, "Length of a moving average on the speed."
    )
    speed_filter: float = _define_number(
        0.0, "s", 0.0, 10.0, "Time constant of a low-pass on the speed."
    )

    def __post_init__(self) -> None:
        for declared in fields(self):
            name, value = declared.name, getattr(self, declared.name)
            if "choices" in declared.metadata:
                if value not in declared.metadata["choices"]:
                    choices = " or ".join(map(str, declared.metadata["choices"]))
                    raise InputError(f"{name} must be {choices}, not {value!r}")
                continue
            low, high = declared.metadata["range"]
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            if not (is_number and low <= value <= high):
                raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
            object.__setattr__(self, name, float(value))  # numpy's scalars are several times slower
        if self.backlash and not self.stiffness:
            raise InputError("backlash needs a stiffness above 0")
        if self.stiffness and not self.load_inertia:
            raise InputError("stiffness needs a load_inertia above 0")

    @property
    def inertia(self) -> float:
        """Of the motor and its load together, at the output (kg m2)."""
        return (self.rotor_inertia * self.gear_ratio**2 + self.load_inertia) * self.inertia_scale

    @property
    def stall_torque(self) -> float:
        """At the output, at rest and at full command (N m)."""
        current = self.supply_voltage / self.resistance
        if self.drive == "torque":
            current = min(current, self.max_current)
        return self.motor_constant * self.gear_ratio * current

    @property
    def top_speed(self) -> float:
        """The steady speed at full command with no `load_torque` (rad/s)."""
        constant = self.motor_constant * self.gear_ratio
        viscous = self.viscous_friction * self.gear_ratio**2
        by_supply = self._compute_balance_speed(
            constant * self.supply_voltage / self.resistance,
            viscous + constant**2 / self.resistance,
        )
        if self.drive == "torque" and (viscous or self.fan_drag):
            return min(by_supply, self._compute_balance_speed(self.stall_torque, viscous))
        return by_supply

    @property
    def time_constant(self) -> float:
        """The time to reach top speed at the acceleration from rest (s)."""
        return self.inertia * self.top_speed / self.stall_torque

    @property
    def lag(self) -> float:
        """The sum of the delay and the short lags from a command to its measurement (s)."""
        winding = self.inductance / self.resistance if self.drive == "voltage" else 0.0
        return self.delay + self.driver_lag + winding + self.speed_filter + self.speed_window / 2.0

    def _compute_balance_speed(self, torque: float, damping: float) -> float:
        """Return the speed at which friction, damping and fan drag balance `torque`."""
        net_torque = torque - self.coulomb_friction * self.gear_ratio
        if net_torque <= 0.0:
            return 0.0
        return (
            2.0 * net_torque / (damping + math.sqrt(damping**2 + 4.0 * self.fan_drag * net_torque))
        )

"""Motors from published figures. docs/tools.md says which values are assumed."""

from bp_core.errors import InputError
from bp_pid_controller.sim.parameters import MotorParameters

DEFAULT_PRESET = "robot_wheel"

PRESETS = {
    # A generic 12 V gearmotor that carries its share of a small robot, at about 30 rad/s.
    "robot_wheel": MotorParameters(
        resistance=2.2,
        inductance=2.3e-3,
        motor_constant=0.0125,
        rotor_inertia=3.5e-6,
        gear_ratio=30,
        coulomb_friction=2.5e-3,
        static_friction=3.5e-3,
        deadband=0.04,
        delay=0.005,
        load_inertia=4.5e-3,
        counts_per_revolution=1920,
    ),
    "pololu_37d": MotorParameters(
        resistance=2.0,
        inductance=2.3e-3,
        motor_constant=1.454 / 131.25,
        rotor_inertia=0.1 / 131.25**2,
        gear_ratio=131.25,
        coulomb_friction=0.175 * 1.454 / 131.25,
        delay=0.005,
        counts_per_revolution=8400,
    ),
    "faulhaber_2338": MotorParameters(
        resistance=2.6,
        inductance=0.18e-3,
        motor_constant=0.00768,
        rotor_inertia=9.87e-7,
        gear_ratio=14,
        viscous_friction=1.05e-6,
        coulomb_friction=0.0061 / 14,
        supply_voltage=6.0,
        delay=0.002,
        counts_per_revolution=2000,
    ),
    "maxon_ec45": MotorParameters(
        resistance=0.464,
        inductance=0.322e-3,
        motor_constant=0.0251,
        rotor_inertia=1.35e-5,
        coulomb_friction=4e-3,
        drive="torque",
        supply_voltage=18.0,
        max_current=5.0,
        driver_lag=0.001,
        delay=0.002,
        load_inertia=4e-5,
        counts_per_revolution=4096,
    ),
    "cim": MotorParameters(
        resistance=0.0902,
        inductance=0.059e-3,
        motor_constant=0.0211,
        rotor_inertia=7.5e-5,
        gear_ratio=10.71,
        coulomb_friction=2.7 * 0.0211,
        delay=0.01,
        load_inertia=0.08,
        counts_per_revolution=1440,
    ),
    # The single-loop drive of the textbooks: 10 kW, 220 V, 55 A, 1000 rpm, with a tachometer.
    # Its time constants are 1.67 ms (bridge), 17 ms (armature) and 75 ms (mechanical).
    "thyristor_drive": MotorParameters(
        resistance=1.0,
        inductance=0.017,
        motor_constant=1.838,
        rotor_inertia=0.075 * 1.838**2,
        supply_voltage=264.0,
        driver_lag=0.00167,
    ),
}


def preset(name: str) -> MotorParameters:
    if name not in PRESETS:
        raise InputError(f"preset must be one of {', '.join(PRESETS)}, not {name!r}")
    return PRESETS[name]

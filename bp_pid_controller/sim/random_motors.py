"""Seeded random motors of named kinds, for training and for evaluating controllers."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from bp_core.errors import InputError
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.runner import Case
from bp_pid_controller.sim.scenarios import draw_duty_cycle


@dataclass
class _CaseBuilder:
    """A case being drawn. Each trait below changes one thing about it."""

    rng: random.Random
    rate: float
    motor: MotorParameters
    jitter: float = 0.0
    drop_rate: float = 0.0
    batch_length: int = 1

    def draw_log_uniform(self, low: float, high: float) -> float:
        return draw_log_uniform(self.rng, low, high)

    def change(self, **values: float | str) -> None:
        self.motor = replace(self.motor, **values)  # type: ignore[arg-type]

    def set_resolution(self, fraction: float) -> None:
        """Make one count in one period read as `fraction` of top speed."""
        counts = math.tau * self.rate / (fraction * self.motor.top_speed)
        self.change(counts_per_revolution=math.ceil(counts))


def draw_log_uniform(rng: random.Random, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _draw_plain_case(rng: random.Random, rate: float) -> _CaseBuilder:
    supply, resistance = rng.choice([6.0, 12.0, 24.0, 48.0]), draw_log_uniform(rng, 0.2, 8.0)
    free_speed, time_constant = draw_log_uniform(rng, 5.0, 500.0), draw_log_uniform(rng, 0.02, 1.0)
    constant = supply / free_speed
    stall_torque = constant * supply / resistance
    friction = stall_torque * rng.uniform(0.0, 0.06)
    motor = MotorParameters(
        resistance=resistance,
        inductance=resistance * draw_log_uniform(rng, 1e-4, min(5e-3, time_constant / 8.0)),
        motor_constant=constant,
        rotor_inertia=time_constant * stall_torque / free_speed,
        coulomb_friction=friction,
        static_friction=friction * rng.uniform(1.0, 1.3),
        viscous_friction=rng.uniform(0.0, 0.05) * stall_torque / free_speed,
        supply_voltage=supply,
        deadband=rng.choice([0.0, rng.uniform(0.0, 0.05)]),
        delay=rng.uniform(0.0, 2.0) / rate,
        speed_noise=free_speed * draw_log_uniform(rng, 1e-4, 5e-3),
    )
    builder = _CaseBuilder(rng, rate, motor, jitter=rng.uniform(0.0, 0.05))
    builder.set_resolution(builder.draw_log_uniform(5e-4, 0.015))
    return builder


def _use_torque_drive(builder: _CaseBuilder) -> None:
    # The same torque at rest, with windings that could carry several times the current.
    motor, margin = builder.motor, builder.rng.uniform(4.0, 8.0)
    inertia_factor = max(1.0, max(0.05, 5.0 / builder.rate) / motor.time_constant)
    builder.change(
        drive="torque",
        max_current=motor.supply_voltage / motor.resistance,
        resistance=motor.resistance / margin,
        inductance=motor.inductance / margin,
        rotor_inertia=motor.rotor_inertia * inertia_factor,
        viscous_friction=motor.viscous_friction * builder.rng.uniform(0.0, 5.0),
        driver_lag=builder.draw_log_uniform(3e-4, 3e-3),
    )


def _add_deadband(builder: _CaseBuilder) -> None:
    builder.change(deadband=builder.rng.uniform(0.08, 0.25))


def _add_curvature(builder: _CaseBuilder) -> None:
    builder.change(
        bend=builder.rng.choice(
            [builder.draw_log_uniform(0.4, 4.0), builder.rng.uniform(-0.6, -0.25)]
        )
    )


def _add_stiction(builder: _CaseBuilder) -> None:
    friction = builder.motor.stall_torque * builder.rng.uniform(0.06, 0.2)
    builder.change(
        coulomb_friction=friction, static_friction=friction * builder.rng.uniform(1.2, 1.8)
    )


def _add_fan_load(builder: _CaseBuilder) -> None:
    motor = builder.motor
    builder.change(
        fan_drag=builder.draw_log_uniform(0.3, 2.0) * motor.stall_torque / motor.top_speed**2
    )


def _add_elastic_coupling(builder: _CaseBuilder) -> None:
    inertia, load_fraction = builder.motor.inertia, builder.rng.uniform(0.3, 0.8)
    resonance = math.tau * builder.draw_log_uniform(4.0, 40.0)
    builder.change(
        rotor_inertia=inertia * (1.0 - load_fraction),
        load_inertia=inertia * load_fraction,
        stiffness=resonance**2 * inertia * load_fraction * (1.0 - load_fraction),
        coupling_damping=builder.draw_log_uniform(0.03, 0.2),
    )


def _add_backlash(builder: _CaseBuilder) -> None:
    builder.change(backlash=builder.motor.top_speed * builder.draw_log_uniform(2e-4, 3e-3))


def _move_sensor_to_load(builder: _CaseBuilder) -> None:
    builder.change(sensor_on_load=True, coupling_damping=builder.rng.uniform(0.15, 0.3))


def _add_low_pass(builder: _CaseBuilder) -> None:
    builder.change(speed_filter=min(builder.draw_log_uniform(1.0, 8.0) / builder.rate, 0.1))


def _add_moving_average(builder: _CaseBuilder) -> None:
    samples = min(round(builder.draw_log_uniform(2.0, 16.0)), round(0.15 * builder.rate))
    builder.change(speed_window=samples / builder.rate)


def _add_driver_lag(builder: _CaseBuilder) -> None:
    builder.change(driver_lag=builder.draw_log_uniform(0.005, 0.05))


def _use_coarse_encoder(builder: _CaseBuilder) -> None:
    builder.set_resolution(builder.draw_log_uniform(0.02, 0.12))


def _add_delay(builder: _CaseBuilder) -> None:
    builder.change(delay=min(builder.rng.uniform(3.0, 10.0) / builder.rate, 0.2))


def _add_jitter_and_drops(builder: _CaseBuilder) -> None:
    builder.jitter, builder.drop_rate = (
        builder.rng.uniform(0.1, 0.5),
        builder.rng.uniform(0.01, 0.12),
    )


def _use_edge_timing(builder: _CaseBuilder) -> None:
    edge_travel = builder.draw_log_uniform(0.001, 0.006)  # s at top speed
    counts = math.ceil(math.tau / (edge_travel * builder.motor.top_speed))
    timeout = builder.rng.uniform(0.1, 0.5)
    builder.change(counts_per_revolution=counts, edge_timeout=timeout, speed_noise=0.0)


def _add_slow_refresh(builder: _CaseBuilder) -> None:
    builder.change(
        refresh_time=min(round(builder.draw_log_uniform(2.0, 25.0)) / builder.rate, 0.25)
    )


def _add_long_average(builder: _CaseBuilder) -> None:
    builder.change(speed_window=round(builder.rng.uniform(0.1, 0.25) * builder.rate) / builder.rate)


def _add_batching(builder: _CaseBuilder) -> None:
    builder.batch_length = min(builder.rng.randint(2, 8), max(round(0.08 * builder.rate), 2))


def _add_random_traits(builder: _CaseBuilder) -> None:
    mechanics = (_use_torque_drive, _add_deadband, _add_curvature, _add_stiction, _add_fan_load)
    for trait in (*mechanics, _add_low_pass, _use_coarse_encoder, _add_jitter_and_drops):
        if builder.rng.random() < 0.3:
            trait(builder)


_NOMINAL, _SLOW, _FAST = (40.0, 250.0), (20.0, 40.0), (250.0, 1000.0)  # Hz
_Recipe = tuple[tuple[float, float], list[Callable[[_CaseBuilder], None]]]

_TRAINING: dict[str, _Recipe] = {
    "plain": (_NOMINAL, []),
    "slow_loop": (_SLOW, []),
    "fast_loop": (_FAST, []),
    "torque": (_NOMINAL, [_use_torque_drive]),
    "deadband": (_NOMINAL, [_add_deadband]),
    "bent": (_NOMINAL, [_add_curvature]),
    "stiction": (_NOMINAL, [_add_stiction]),
    "fan": (_NOMINAL, [_add_fan_load]),
    "elastic": (_NOMINAL, [_add_elastic_coupling]),
    "backlash": (_NOMINAL, [_add_elastic_coupling, _add_backlash]),
    "low_pass": (_NOMINAL, [_add_low_pass]),
    "averaged": (_NOMINAL, [_add_moving_average]),
    "coarse": (_NOMINAL, [_use_coarse_encoder]),
    "delay": (_NOMINAL, [_add_delay]),
    "irregular": (_NOMINAL, [_add_jitter_and_drops]),
    "mixed": ((20.0, 1000.0), [_add_random_traits]),
}
# Each has a trait, or a pairing of traits, that no training kind can draw.
_HELD_OUT: dict[str, _Recipe] = {
    "belt": (_NOMINAL, [_add_elastic_coupling, _move_sensor_to_load]),
    "propeller": (_NOMINAL, [_use_torque_drive, _add_fan_load, _add_driver_lag]),
    "wireless": (_NOMINAL, [_add_delay, _add_jitter_and_drops, _add_stiction]),
    "hobby": (_NOMINAL, [_add_deadband, _add_curvature, _use_coarse_encoder, _add_moving_average]),
}
# Slow feedback, on which calm control matters more than tracking.
_SLOW_FEEDBACK: dict[str, _Recipe] = {
    "edge_timed": (_NOMINAL, [_use_edge_timing]),
    "repeated": (_NOMINAL, [_add_slow_refresh]),
    "long_average": (_NOMINAL, [_add_long_average]),
    "batched": (_NOMINAL, [_add_batching]),
}
_RECIPES = _TRAINING | _HELD_OUT | _SLOW_FEEDBACK
TRAINING_KINDS, HELD_OUT_KINDS = tuple(_TRAINING), tuple(_HELD_OUT)
KINDS, SLOW_FEEDBACK_KINDS = TRAINING_KINDS + HELD_OUT_KINDS, tuple(_SLOW_FEEDBACK)


def random_case(kind: str, seed: int, duration: float = 60.0) -> Case:
    """A motor of that kind, its loop's timing and a duty cycle. Only `duration` is not drawn."""
    if kind not in _RECIPES:
        raise InputError(f"kind must be one of {', '.join(_RECIPES)}, not {kind!r}")
    rates, traits = _RECIPES[kind]
    rng = random.Random(f"{kind} {seed}")
    builder = _draw_plain_case(rng, float(round(draw_log_uniform(rng, *rates))))
    for trait in traits:
        trait(builder)
    run_seed = rng.getrandbits(32)
    time_scale = max(1.0, 2.0 * builder.motor.time_constant)
    return Case(
        builder.motor,
        draw_duty_cycle(run_seed, duration, time_scale),
        builder.rate,
        builder.jitter,
        builder.drop_rate,
        max_speed_factor=rng.uniform(0.6, 1.4),
        seed=run_seed,
        batch_length=builder.batch_length,
    )

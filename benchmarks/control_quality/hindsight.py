"""The best fixed PID for one run, found by a global search on that very run.

The search needs thousands of runs, so it uses a compiled, fixed-step model of the motor. Only
the choice of gains depends on it: the result is scored_count on the real plant like every other
controller, and the report says how far the two scores differ.
"""

import hashlib
import json
import math
import os
import random
from collections import namedtuple
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np
from numba import njit
from scipy.optimize import differential_evolution

from benchmarks.control_quality import baselines
from benchmarks.control_quality.baselines import (
    compute_dead_time_model,
    compute_expert_settings,
    step_pid,
)
from bp_core.files import atomic_write
from bp_pid_controller.sim.metrics import CHATTER_WEIGHT
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.runner import Case

MAX_SUBSTEP = 1e-3  # s
CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE_DIRECTORY = CACHE_HOME / "bp_pid_controller" / "hindsight"
POPULATION, GENERATIONS = 6, 40  # the population is this many for each of the five settings

NumericMotor = namedtuple("Facts", [declared.name for declared in fields(MotorParameters)])


def find_best_settings(case: Case, after: float) -> tuple[np.ndarray, float]:
    """Return the settings with the least tracking cost from `after` on, and that cost."""
    # The case and the search's own code determine the result.
    source = b"".join(Path(file).read_bytes() for file in (__file__, baselines.__file__))
    digest = hashlib.sha256(source + repr((case, after, CHATTER_WEIGHT)).encode()).hexdigest()
    path = CACHE_DIRECTORY / f"{digest}.json"
    if not path.exists():
        settings, cost = _search_settings(case, after)
        with atomic_write(path) as file:
            json.dump([settings.tolist(), cost], file)
    settings, cost = json.loads(path.read_text())
    return np.array(settings), cost


def _search_settings(case: Case, after: float) -> tuple[np.ndarray, float]:
    motor, conditions = case.motor, []
    gauss = random.Random(case.seed).gauss
    for dt, setpoint, delivered, changes in case.iterate_samples():
        now = motor.load_torque, motor.inertia_scale, motor.supply_voltage
        conditions.append((dt, setpoint, delivered, gauss(0.0, motor.speed_noise), *now))
        motor = replace(motor, **changes) if changes else motor
    values = asdict(case.motor) | {"drive": case.motor.drive == "torque"}
    numeric_motor = NumericMotor(**{name: float(value) for name, value in values.items()})
    arguments = numeric_motor, np.array(conditions), case.motor.top_speed, after

    kp, ki, *_ = compute_expert_settings(case)
    dead_time = compute_dead_time_model(case)[2]

    def convert_to_settings(point: np.ndarray) -> np.ndarray:
        own_kp = kp * 10.0 ** point[0]
        derivative = own_kp * dead_time * point[2] ** 2, dead_time * 10.0 ** point[3]
        return np.array([own_kp, ki * 10.0 ** point[1], *derivative, point[4]])

    result = differential_evolution(
        lambda point: _compute_cost(convert_to_settings(point), *arguments),
        [(-2.0, 0.8), (-3.0, 1.0), (0.0, 1.5), (-1.0, 1.0), (-0.5, 1.5)],
        popsize=POPULATION,
        maxiter=GENERATIONS,
        tol=1e-3,
        polish=False,
        seed=0,
    )
    return convert_to_settings(result.x), result.fun


@njit(cache=True, fastmath=True)
def _compute_cost(settings, m, conditions, top_speed, after):
    """Like the compared motors, this has no gearbox, command timeout or repeating load."""
    count = len(conditions)
    times, demands, angles = np.zeros(count + 1), np.zeros(count + 1), np.zeros(count + 1)
    state = np.zeros(3)
    drive = current = shaft = speed = twist = position = measured = 0.0
    command = elapsed = cost = 0.0
    arrived = oldest = scored_count = 0
    breakaway = max(m.static_friction, m.coulomb_friction)
    for k in range(count):
        dt, setpoint, delivered, noise, load, scale, supply = conditions[k]
        load_inertia = m.load_inertia * scale if m.stiffness else 0.0
        inertia = (m.rotor_inertia + m.load_inertia) * scale - load_inertia
        reduced = inertia * load_inertia / (inertia + load_inertia)
        damper = 2.0 * m.coupling_damping * math.sqrt(m.stiffness * reduced)
        steps = math.ceil(dt / MAX_SUBSTEP)
        h = dt / steps
        lag_coefficient = -math.expm1(-h / max(m.driver_lag, 1e-9))
        winding_coefficient = -math.expm1(-h * m.resistance / max(m.inductance, 1e-12))
        for step in range(steps):
            command_time = times[k] + (step + 0.5) * h - m.delay
            while arrived < k and times[arrived + 1] <= command_time:
                arrived += 1
            drive += lag_coefficient * (demands[arrived] - drive)
            back_emf = m.motor_constant * shaft
            if m.drive:
                voltage = min(max(m.resistance * drive * m.max_current + back_emf, -supply), supply)
                current = (voltage - back_emf) / m.resistance
            else:
                current += winding_coefficient * (
                    (drive * supply - back_emf) / m.resistance - current
                )
            torque = load + m.fan_drag * speed * abs(speed)
            if m.stiffness:
                stretch, spring = abs(twist) - 0.5 * m.backlash, 0.0
                if stretch >= 0.0:
                    spring = math.copysign(m.stiffness * stretch, twist) + damper * (shaft - speed)
                speed += h * (spring - torque) / load_inertia
                torque = spring
            net = m.motor_constant * current - torque - m.viscous_friction * shaft
            if shaft or abs(net) > breakaway:
                direction = shaft if shaft else net
                shaft += h * (net - math.copysign(m.coulomb_friction, direction)) / inertia
                if breakaway and shaft * direction < 0.0:
                    shaft = 0.0
            speed = speed if m.stiffness else shaft
            twist += h * (shaft - speed)
            position += h * (speed if m.sensor_on_load else shaft)

        now = times[k + 1] = times[k] + dt
        measurement = shaft
        if m.counts_per_revolution:
            resolution = 2.0 * math.pi / m.counts_per_revolution
            angles[k + 1] = math.floor(position / resolution + 0.5) * resolution
            while oldest < k and now - times[oldest + 1] > m.speed_window - 0.5 * dt:
                oldest += 1
            measurement = (angles[k + 1] - angles[oldest]) / (now - times[oldest])
        measured -= (measurement + noise - measured) * math.expm1(-dt / max(m.speed_filter, 1e-9))

        elapsed, previous = elapsed + dt, command
        if delivered:
            command = step_pid(settings, state, setpoint / top_speed, measured / top_speed, elapsed)
            elapsed = 0.0
        fraction = max(abs(command) - m.deadband, 0.0) / (1.0 - m.deadband)
        demands[k + 1] = math.copysign(
            (1.0 + m.bend) * fraction / (1.0 + m.bend * fraction), command
        )
        if now >= after:
            cost += abs(setpoint - speed) / top_speed + CHATTER_WEIGHT * abs(command - previous)
            scored_count += 1
    return cost / scored_count

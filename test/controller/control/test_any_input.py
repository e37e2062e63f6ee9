"""Fuzzing: for any motor, setpoints, timing and faults, the command stays within its limits."""

import json
import math
import random
from itertools import product

import pytest

from bp_pid_controller import TUNERS, BpPid
from bp_pid_controller.sim.fault_injection import SENSOR_FAULTS
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.random_motors import KINDS, random_case

EXTREME_VALUES = [
    math.nan,
    math.inf,
    -math.inf,
    0.0,
    -1.0,
    1e-300,
    1e-6,
    1e-4,
    0.4,
    3.0,
    1e308,
    -1e308,
]
FEEDBACK_FAULTS = ("reversed", "stuck", "jumps", "invalid")


@pytest.mark.parametrize(
    ("seed", "execution_mode"),
    [*product(range(140), ["compiled"]), *product(range(21), ["interpreted"])],
    indirect=["execution_mode"],
)
def test_the_command_is_always_finite_and_within_its_limits(seed, execution_mode):
    rng = random.Random(seed)
    case = random_case(rng.choice(KINDS), seed)
    tuner, top = TUNERS[seed % len(TUNERS)], case.max_speed
    max_command, braking = 10 ** rng.uniform(-2, 4), rng.choice([0.0, rng.random(), 1.0])
    gains = {name: 10 ** rng.uniform(-4, 3) for name in ("kp", "ki", "kd") if tuner == "fixed"}
    is_bidirectional = rng.random() < 0.8
    pid = BpPid(
        top,
        max_command,
        tuner,
        max_braking_command=braking * max_command,
        max_acceleration=rng.choice([None, top]),
        speed_limit=rng.choice([None, 0.5 * top]),
        feedback_signed=rng.random() < 0.8,
        bidirectional=is_bidirectional,
        **gains,
    )
    motor, extreme_fraction = Motor(case.motor, seed), rng.choice([0.002, 0.02, 0.3])
    actions = [pid.pause, pid.reset, pid.forget, lambda: pid.restore(pid.snapshot())]
    setpoint = command = 0.0
    sensor_fault = None
    for _ in range(500):
        dt = rng.uniform(0.5, 1.5) / case.rate
        speed = motor.step(command / max_command, dt)
        if rng.random() < 0.02:
            setpoint = top * rng.choice([0.0, rng.uniform(-1.5, 1.5)])
        if rng.random() < 0.01:
            sensor_fault = None if sensor_fault else rng.choice(list(SENSOR_FAULTS.values()))
            rng.choice(actions)()
        if sensor_fault:
            speed = top * sensor_fault(speed / top, 0.2, rng)
        sample = [
            rng.choice(EXTREME_VALUES) if rng.random() < extreme_fraction else x
            for x in (setpoint, speed, dt)
        ]
        command = pid.step(*sample)
        assert abs(command) <= max_command
        assert not (command and (pid.fault or "").startswith(FEEDBACK_FAULTS))
        assert is_bidirectional or command >= 0.0
        assert all(map(math.isfinite, pid.gains))
    json.dumps(pid.snapshot(), allow_nan=False)

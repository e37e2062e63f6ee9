"""One seeded closed-loop run of the real controller, on a motor or on a robot."""

import math
import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bp_pid_controller.control.controller import Controller
from bp_pid_controller.control.factory import create_controller
from bp_pid_controller.control.tuning_file import Tuning
from bp_pid_controller.sim.metrics import compute_tracking_cost, compute_unavoidable_error, measure
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.random_motors import TRAINING_KINDS, random_case
from bp_pid_controller.sim.robot import DRIVE_KINDS, TASKS, create_random_robot, run_robot
from bp_pid_controller.sim.runner import Case, Trace, run
from bp_pid_controller.sim.scenarios import Event

SAMPLE_COUNT = 2500  # for each motor, within the durations below
MIN_DURATION, MAX_DURATION = 10.0, 36.0  # s
COLD_FRACTION, COLD_WEIGHT = 0.2, 0.15  # of the duration, and of the loss
ROBOT_INTERVAL = 3  # every third episode is a robot
VARIANT_PROBABILITY = 0.12  # of each branch in `_draw_variant`
OVERSHOOT_WEIGHT, MAX_OVERSHOOT = 1.5, 0.25  # in the loss, beside the log of the cost
FAULT_PENALTY = 1.0
COST_SCALE = 300.0  # about 1 over a typical cost, for the penalties inside the gain learner
# The differentiated motor varies by this much around the learner's own margin, so that the network
# cannot count on an exact model: in log gain, and in samples of delay.
GAIN_MISMATCH_STD, DELAY_MISMATCH_STD = 0.15, 0.25


class EpisodeResult(NamedTuple):
    loss: float  # log of the cost, plus penalties
    gradient: np.ndarray  # of the log of the cost by the gain network's weights, if requested


class _MotorLoop:
    """Adapts a `Controller` to the runner, and gives its learner the true speed."""

    gains, fault = (0.0, 0.0, 0.0), None

    def __init__(self, controller: Controller, motor: Motor, max_speed: float) -> None:
        self._controller, self._law = controller, controller.model_law
        self._motor, self._max_speed = motor, max_speed

    def step(self, setpoint: float, speed: float, dt: float) -> float:
        self._law.true_speed = self._motor.shaft_speed / self._max_speed
        return self._controller.step(setpoint, speed, dt)


def _compute_first_overshoot(case: Case, trace: Trace) -> float:
    """Return the overshoot of the step that the motor makes while it is unknown."""
    first, second = [event for event in case.scenario.events if event.time > 0.0][:2]
    speeds = trace.speed[trace.time < second.time] / (first.value * case.motor.top_speed)
    return float(np.clip(speeds.max() - 1.0, 0.0, 2.0 * MAX_OVERSHOOT))


def _draw_variant(case: Case, rng: random.Random) -> Case:
    """Give some motors a load from the start, a repeating load, or a noisy tachometer."""
    motor, scenario = case.motor, case.scenario
    if rng.random() < VARIANT_PROBABILITY:
        load = Event(0.0, "load", math.copysign(rng.uniform(0.1, 0.3), scenario.events[0].value))
        return replace(case, scenario=replace(scenario, events=(load, *scenario.events)))
    if rng.random() < VARIANT_PROBABILITY:
        frequency = min(rng.uniform(2.0, 8.0), 0.1 * case.rate)  # Hz at top speed
        motor = replace(
            motor,
            periodic_load_torque=rng.uniform(0.02, 0.12) * motor.stall_torque,
            periodic_load_order=math.tau * frequency / motor.top_speed,
        )
    elif rng.random() < VARIANT_PROBABILITY:
        motor = replace(
            motor,
            speed_noise=rng.uniform(0.005, 0.02) * motor.top_speed,
            speed_filter=motor.speed_filter or rng.choice([0.0, 0.02]),
        )
    return replace(case, motor=motor)


class Episode:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        index, remainder = divmod(seed, ROBOT_INTERVAL)
        self._is_robot = remainder == 0
        if self._is_robot:
            kind, task = DRIVE_KINDS[index % len(DRIVE_KINDS)], TASKS[index % len(TASKS)]
            self._robot = create_random_robot(kind, task, seed)
            return
        kind = TRAINING_KINDS[seed % len(TRAINING_KINDS)]
        duration = SAMPLE_COUNT / random_case(kind, seed, 1.0).rate
        case = random_case(kind, seed, min(max(duration, MIN_DURATION), MAX_DURATION))
        self._case = _draw_variant(case, random.Random(seed))
        self._split = COLD_FRACTION * self._case.scenario.duration
        self._floor = compute_unavoidable_error(self._case, self._split)

    def run(self, tuning: Tuning, has_gradient: bool = False) -> EpisodeResult:
        max_speed = self._robot.max_speed if self._is_robot else self._case.max_speed
        controllers = [
            create_controller(tuning, "bp", max_speed, 1.0)
            for _ in range(2 if self._is_robot else 1)
        ]
        rng = np.random.default_rng(self._seed)
        for law in (controller.model_law for controller in controllers):
            law.is_learning_gains, law.gain_learner.cost_scale = has_gradient, COST_SCALE
            law.gain_learner.rate = 0.0  # the weights stay, and their gradient accumulates
            law.gain_learner.gain_mismatch *= rng.lognormal(0.0, GAIN_MISMATCH_STD)
            law.gain_learner.delay_mismatch += rng.normal(0.0, DELAY_MISMATCH_STD)
        run_plant = self._run_robot if self._is_robot else self._run_motor
        cost, penalty, sample_count = run_plant(controllers)
        penalty += FAULT_PENALTY * any(each.reporter.fault.code for each in controllers)
        gradient = np.sum([each.network.gradient for each in controllers], axis=0)
        gradient = gradient[: len(tuning.weights)] / (COST_SCALE * cost * sample_count)
        return EpisodeResult(math.log(cost) + penalty, gradient)

    def _run_motor(self, controllers: list[Controller]) -> tuple[float, float, int]:
        case, motor = self._case, Motor(self._case.motor, self._case.seed)
        trace = run(case, _MotorLoop(controllers[0], motor, case.max_speed), plant=motor)
        metrics = measure(case, trace, self._split, self._floor)
        cost = max(metrics.avoidable_error, 0.05 * self._floor)
        overshoot = min(np.nan_to_num(metrics.worst_overshoot), MAX_OVERSHOOT)
        cold_cost = compute_tracking_cost(case, trace, before=self._split)
        overshoot += np.nan_to_num(metrics.overshoot) + _compute_first_overshoot(case, trace)
        penalty = OVERSHOOT_WEIGHT * overshoot + COLD_WEIGHT * math.log(cold_cost)
        return cost, penalty, len(trace.time)

    def _run_robot(self, controllers: list[Controller]) -> tuple[float, float, int]:
        left, right = (controller.model_law for controller in controllers)
        max_speed = self._robot.max_speed

        def set_true_speeds(left_speed: float, right_speed: float) -> None:
            left.true_speed, right.true_speed = left_speed / max_speed, right_speed / max_speed

        result = run_robot(self._robot, [each.step for each in controllers], set_true_speeds)
        return result.cost, 0.5 * max(result.overrun, 0.0), self._robot.setpoints.size

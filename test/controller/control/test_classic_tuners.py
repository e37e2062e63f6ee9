"""The textbook BP-PID and the single neuron, against independent arithmetic."""

import numpy as np
import pytest

from bp_pid_controller import BpPid
from bp_pid_controller.sim.presets import preset
from bp_pid_controller.sim.runner import Case, run
from bp_pid_controller.sim.scenarios import Event, Scenario

DT = 0.01
SCALES = np.array([1.0, 10.0 * DT, 0.2])


def get_weights(pid):
    return np.array(pid.snapshot()["learned"]["weights"])


def compute_terms(error, last, before_last):
    return SCALES * [error - last, error, error - 2 * last + before_last]


def compute_textbook_change(weights, setpoint, speed, errors):
    """u(k) - u(k-1), with the 3-5-3 network written out."""
    w1, b1, w2, b2 = np.split(weights, [15, 20, 35])
    hidden = np.tanh(np.array([setpoint, speed, setpoint - speed]) @ w1.reshape(3, 5) + b1)
    return 1 / (1 + np.exp(-(hidden @ w2.reshape(5, 3) + b2))) @ compute_terms(*errors)


def compute_slopes(weights, *sample):
    steps = 1e-6 * np.eye(len(weights))
    differences = [
        compute_textbook_change(weights + h, *sample)
        - compute_textbook_change(weights - h, *sample)
        for h in steps
    ]
    return np.array(differences) / 2e-6


def test_textbook_descends_the_squared_error_with_momentum():
    pid, setpoint = BpPid(1.0, tuner="textbook"), 0.5
    errors, commands, last_speed = [0.0, 0.0], [0.0, 0.0], 0.0
    change = last_slopes = 0.0
    for speed in [0.0, 0.05, 0.12, 0.1, 0.2, 0.33]:
        weights = get_weights(pid)
        errors.insert(0, setpoint - speed)
        sample = (setpoint, speed, errors[:3])
        command = pid.step(setpoint, speed, DT)
        assert command == pytest.approx(commands[-1] + compute_textbook_change(weights, *sample))

        # y(k) responds to u(k-1), not the u(k) that has yet to act.
        plant_sign = np.sign((speed - last_speed) * (commands[-1] - commands[-2]))
        change = 0.05 * change + 0.25 * errors[0] * plant_sign * last_slopes
        assert get_weights(pid) - weights == pytest.approx(change, abs=1e-9)
        last_slopes, last_speed = compute_slopes(weights, *sample), speed
        commands.append(command)
    assert len(set(change.round(12))) > 30


def test_neuron_follows_the_supervised_hebb_rule():
    pid = BpPid(1.0, tuner="neuron")
    first = 1.5 * (0.5 + 0.05 + 0.1) / 3
    assert pid.step(0.5, 0.0, DT) == pytest.approx(first)
    weights = 0.3 + 0.5 * first * np.array([0.4 * 0.5, 0.35 * 0.05, 0.4 * 0.1])
    assert get_weights(pid) == pytest.approx(weights)
    second = first + 1.5 * weights @ [-0.1, 0.04, -0.12] / weights.sum()
    assert pid.step(0.5, 0.1, DT) == pytest.approx(second)


@pytest.mark.parametrize("tuner", ["textbook", "neuron"])
def test_nothing_is_learned_in_saturation(tuner):
    pid = BpPid(1.0, tuner=tuner)
    commands = [pid.step(2.5, 0.001 * index, DT) for index in range(30)]
    weights = get_weights(pid)
    commands += [pid.step(2.5, 0.001 * index, DT) for index in range(30, 60)]
    assert commands[20:] == [1.0] * 40
    assert get_weights(pid) == pytest.approx(weights, abs=1e-12)


@pytest.mark.parametrize("tuner", ["textbook", "neuron"])
@pytest.mark.parametrize("rate", [50, 100, 1000])
def test_the_single_loop_drive_follows_a_step_and_recovers_from_a_load(tuner, rate):
    motor = preset("thyristor_drive")
    events = (Event(0.0, "setpoint", 0.6), Event(2.0, "load", 0.2))
    case = Case(motor, Scenario(4.0, events), rate)
    trace = run(case, BpPid(case.max_speed, tuner=tuner), record_gains=True)
    error = trace.speed / trace.setpoint - 1.0
    assert trace.fault is None
    assert error.max() < 0.1
    assert np.abs(error[(trace.time > 1.2) & (trace.time < 2.0)]).max() < 0.01
    assert error[trace.time > 2.0].min() < -0.05
    assert np.abs(error[trace.time > 3.2]).max() < 0.01
    assert np.ptp(trace.gains, axis=0).all()
    assert trace.gains[-1] == pytest.approx(trace.gains[-rate // 2], rel=0.01)

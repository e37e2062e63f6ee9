"""The EKF's consistency, and the filter bank, on simulated motors in open loop."""

import math

import numpy as np
import pytest

from bp_pid_controller.control.estimation.adaptation_gate import FROZEN, FULL
from bp_pid_controller.control.estimation.ekf import MotorEkf
from bp_pid_controller.control.estimation.estimator import Estimator
from bp_pid_controller.control.estimation.filter_bank import FilterBank
from bp_pid_controller.control.estimation.noise import NoiseEstimate
from bp_pid_controller.control.estimation.prior import Prior
from bp_pid_controller.control.model import states
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.model.process_model import ProcessModel
from bp_pid_controller.control.parameters import Parameters
from bp_pid_controller.control.tuning_file import load_shipped_tuning, replace_values
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.parameters import MotorParameters
from support.estimates import DT

NOISE_STD = 0.004


def generate_samples(count, time_constant=0.2, **changes):
    """Yield each measurement, and the command that follows it."""
    unit = {"resistance": 1.0, "motor_constant": 1.0, "supply_voltage": 1.0}
    sensor = {"speed_noise": NOISE_STD, "speed_window": DT}
    motor = Motor(MotorParameters(**unit, **sensor, rotor_inertia=time_constant, **changes))
    measurement = 0.0
    for command in np.resize(
        np.repeat([0.6, 0.25, -0.5, 0.9, -0.2, 0.4, -0.8], 40), count
    ).tolist():
        yield measurement, command
        measurement = motor.step(command, DT)


def create_filter_arguments(parameters):
    noise = NoiseEstimate(parameters.noise)
    noise.std, noise.return_fraction = NOISE_STD, 0.0
    return parameters.estimator, Prior(parameters.prior, DT), noise, History()


def run_filter(ekf, history, samples, level=FULL):
    """Return the normalised innovations."""
    ekf.reset_parameters()
    ekf.reset_motion(0.0, 0.0)
    innovations = []
    for measurement, command in samples:
        history.push(measurement, command, 0.0)
        ekf.correct(measurement, level, 0)
        ekf.predict(level, 0)
        innovations.append(ekf.normalized_innovation)
    return np.array(innovations)


def test_normalized_innovations_are_white_with_unit_variance_if_the_noise_model_holds():
    # No allowance for model error or load steps, as the data have neither.
    values = {"estimator.model_error": 0.0, "estimator.timing_error": 0.0}
    values["estimator.bias_threshold"] = 1e9
    arguments = create_filter_arguments(replace_values(Parameters(), values))
    _, prior, _, history = arguments
    ekf, truth_history, rng = MotorEkf(*arguments), History(), np.random.default_rng(0)
    truth, model, samples = list(prior.mean), ProcessModel(arguments[0], truth_history), []
    truth[states.LOG_ACCELERATION], truth[states.DELAY] = math.log(6.0), 1.6
    for _, command in generate_samples(1500):
        samples.append((truth[states.MEASUREMENT] + rng.normal(0.0, NOISE_STD), command))
        truth_history.push(*samples[-1], 0.0)
        model.predict_state(truth, 0, DT, 0.0)
        truth[states.LOAD] += rng.normal(0.0, math.sqrt(prior.drift[states.LOAD] * DT))
    innovations = run_filter(ekf, history, samples)[300:]
    standard_error = 1.0 / math.sqrt(len(innovations))
    assert abs(innovations.mean()) < 3.0 * standard_error
    assert innovations.var() == pytest.approx(1.0, abs=3.0 * math.sqrt(2.0) * standard_error)
    for lag in range(1, 6):
        assert abs(np.mean(innovations[lag:] * innovations[:-lag])) < 3.0 * standard_error
    for index in (states.LOAD, states.LOG_ACCELERATION, states.DAMPING, states.DELAY):
        assert abs(ekf.state[index] - truth[index]) < 3.0 * math.sqrt(ekf.get_variance(index))
    covariance = np.reshape(ekf.covariance, (states.STATE_COUNT, -1))
    assert covariance == pytest.approx(covariance.T, abs=1e-12)
    assert np.linalg.eigvalsh(covariance).min() > -1e-12


def test_the_shipped_filter_is_not_overconfident_on_the_simulated_motor():
    arguments = create_filter_arguments(load_shipped_tuning().parameters)
    samples = generate_samples(1000, delay=0.015, coulomb_friction=0.03)
    assert 0.6 < run_filter(MotorEkf(*arguments), arguments[-1], samples)[300:].var() < 1.1


def test_a_frozen_filter_tracks_the_load_and_keeps_its_parameters():
    arguments = create_filter_arguments(Parameters())
    ekf, prior = MotorEkf(*arguments), arguments[1]
    run_filter(ekf, arguments[-1], [(0.2, 0.6)] * 300, FROZEN)
    assert ekf.state[states.FIRST_PARAMETER :] == prior.mean[states.FIRST_PARAMETER :]
    assert ekf.state[states.MEASUREMENT] == pytest.approx(0.2, abs=1e-3)
    assert ekf.state[states.LOAD] > 0.2


@pytest.mark.parametrize(
    ("time_constant", "delay", "deadband"), [(0.2, 0.01, 0.15), (0.05, 0.1, 0.0), (1.0, 0.04, 0.05)]
)
def test_planted_parameters_are_recovered(time_constant, delay, deadband):
    history = History()
    estimator = Estimator(load_shipped_tuning().parameters, history)
    for measurement, command in generate_samples(
        900, time_constant, delay=delay, deadband=deadband
    ):
        history.push(measurement, command, 0.0)
        estimator.update(command, True)
    estimate = estimator.estimate
    assert estimate.acceleration == pytest.approx(1.0 / time_constant, rel=0.15)
    assert estimate.damping == pytest.approx(1.0, abs=0.15)
    assert (estimate.delay + estimate.lag) * DT == pytest.approx(delay, abs=0.007)
    assert estimate.deadband == pytest.approx(deadband, abs=0.04)
    assert estimate.noise_std == pytest.approx(NOISE_STD, rel=0.5)


@pytest.mark.parametrize("delay", [1, 12])  # samples
def test_the_bank_selects_the_hypothesis_with_the_true_delay(delay):
    arguments = create_filter_arguments(Parameters())
    bank, history = FilterBank(*arguments), arguments[-1]
    run_filter(bank.active, history, [])
    bank.start_selection(0, 0.0, 0.0)
    bank.add_delay_hypothesis(12.0, 0.0)
    for measurement, command in generate_samples(320, 0.1, delay=delay * DT):
        history.push(measurement, command, 0.0)
        bank.active.correct(measurement, FULL, 0)
        bank.active.predict(FULL, 0)
        if bank.count > 1:
            bank.update_hypotheses(FULL, False)
    state = bank.active.state
    assert state[states.DELAY] + state[states.LAG] == pytest.approx(delay, abs=0.7)
    assert bank.count == 1

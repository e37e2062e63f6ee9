"""The feedback law on a linear motor: its time response, its margins and the gains' gradient."""

import copy
import itertools
from dataclasses import replace

import numpy as np
import pytest

from bp_core.network.online import OnlineNetwork, compute_logistic
from bp_pid_controller.control.laws.feedback import FeedbackLaw, NormalizedGains
from bp_pid_controller.control.laws.reference_model import ReferenceModel
from bp_pid_controller.control.learning import gain_learner
from bp_pid_controller.control.parameters import LearningParameters
from bp_pid_controller.control.scheduling.features import FEATURE_COUNT, FeatureExtractor
from bp_pid_controller.control.scheduling.gain_limiter import GainLimiter, sum_loop_gains
from bp_pid_controller.control.scheduling.gain_scheduler import GAIN_COUNT, GainScheduler
from bp_pid_controller.control.tuning_file import load_shipped_tuning
from support.estimates import LinearPlant, create_estimate, create_linear_model

GAIN_NAMES = ("observer", "integral", "proportional", "derivative")
RESPONSE_LENGTH = 1024  # samples of an impulse response
MIN_GAIN_MARGIN, MIN_PHASE_MARGIN = 1.5, 20.0  # the gain limiter's design margin, and degrees
each_damping = pytest.mark.parametrize("damping", [0.0, 1.0])
each_dead_time = pytest.mark.parametrize(
    ("delay", "lag"), [(0.5, 0.1), (1.3, 0.4), (6.0, 0.3), (1.0, 4.0)]
)


def set_gains(gains, values):
    for name, value in zip(GAIN_NAMES, values, strict=True):
        setattr(gains, name, value)
    return gains


def step_law(law, error):
    drive = law.compute_feedback(error, 1.0)
    law.predict_error(drive)
    return drive


@pytest.mark.parametrize("damping", [0.0, 1.0])
@pytest.mark.parametrize("delay", [0.0, 1.3, 8.0])
def test_the_integral_converges_to_the_load(damping, delay):
    model = create_linear_model(create_estimate(damping=damping, delay=delay))
    gains = set_gains(NormalizedGains(), (0.5, 0.1, 0.2, 0.0))
    law = FeedbackLaw(model, gains)
    plant = LinearPlant(model)
    for _ in range(400):
        plant.step(step_law(law, -plant.measurement) - 0.3)
    assert law.integral == pytest.approx(0.3) and abs(plant.speed) < 1e-6
    set_gains(gains, (0.9, 0.3, 0.5, 0.2))
    assert step_law(law, -plant.measurement) == pytest.approx(0.3, abs=1e-5)  # bumpless


def schedule_steady_gains(estimate, model, output_biases):
    """Return the gains in white noise, once the limiter has converged."""
    parameters, weights = load_shipped_tuning()
    reference = ReferenceModel(parameters.reference, estimate, model)
    reference.reset(0.5)
    limiter = GainLimiter(parameters.gain_limit, estimate, model)
    scheduler = GainScheduler(FeatureExtractor(estimate, model, reference), limiter, True)
    scheduler.network.set_weights((weights + np.pad(output_biases, (len(weights) - 4, 0))).tolist())
    rows = []
    for innovation in np.random.default_rng(0).normal(size=round(50 * estimate.dead_time)):
        limiter.prepare()
        scheduler.prepare()
        scheduler.schedule_gains(innovation)
        limiter.record_sample(scheduler.gains, True)
        rows.append([getattr(scheduler.gains, name) for name in GAIN_NAMES])
    return set_gains(NormalizedGains(), np.mean(rows[len(rows) // 2 :], axis=0))


def compute_margins(model, gains):
    """Return the gain margin and the phase margin (degrees), from the complementary sensitivity."""
    law, plant = FeedbackLaw(model, gains), LinearPlant(model)
    response = []
    for index in range(RESPONSE_LENGTH):
        response.append(step_law(law, -plant.measurement))
        plant.step(response[-1] + (index == 0))
    assert np.abs(response[-50:]).max() < 1e-3 * np.abs(response).max(), "unstable"
    complementary = -np.fft.rfft(response, 4 * RESPONSE_LENGTH)[1:]
    loop = complementary / (1.0 - complementary)
    is_phase_crossover = np.append(loop.imag[1:] * loop.imag[:-1] <= 0.0, True) & (loop.real < 0.0)
    is_gain_crossover = np.append(np.diff(np.abs(loop) > 1.0), False)
    crossover_gains = np.abs(loop[is_phase_crossover])
    gain_margin = 1.0 / crossover_gains[crossover_gains < 1.0].max(initial=1e-9)
    return gain_margin, np.degrees(np.abs(np.angle(-loop[is_gain_crossover]))).min()


def compute_min_margins(output_biases, damping, delay, lag):
    margins = []
    for acceleration, noise in itertools.product([2.0, 30.0], [0.0005, 0.005]):
        kalman_gains = {"speed_gain": 0.3, "load_gain": -3.0 / acceleration}
        motor = {"acceleration": acceleration, "damping": damping, "delay": delay, "lag": lag}
        estimate = create_estimate(
            noise_std=noise, log_acceleration_std=0.05, **motor, **kalman_gains
        )
        model = create_linear_model(estimate)
        margins.append(
            compute_margins(model, schedule_steady_gains(estimate, model, output_biases))
        )
    return np.min(margins, axis=0).round(2).tolist()


@each_damping
@each_dead_time
@pytest.mark.parametrize("derivative_bias", [100.0, -100.0])
def test_saturated_network_outputs_keep_the_margins(derivative_bias, damping, delay, lag):
    biases = [100.0, 100.0, 100.0, derivative_bias]
    gain_margin, phase_margin = compute_min_margins(biases, damping, delay, lag)
    assert gain_margin >= MIN_GAIN_MARGIN and phase_margin >= MIN_PHASE_MARGIN


@each_damping
@each_dead_time
def test_the_shipped_network_keeps_the_margins(damping, delay, lag):
    gain_margin, phase_margin = compute_min_margins([0.0] * 4, damping, delay, lag)
    assert gain_margin >= MIN_GAIN_MARGIN and phase_margin >= MIN_PHASE_MARGIN


def replay_window(networks, model, parameters, loop_gain_weight):
    """Run one window forward under a random load. Return its cost, and a learner that recorded it.

    The second of `networks` serves the tail of the window, which is not differentiated.
    """
    rng, learner = np.random.default_rng(1), gain_learner.GainLearner(parameters, networks[0])
    gains, cost, last_drive, loop_gains = NormalizedGains(), 0.0, 0.0, []
    law = FeedbackLaw(model, gains)
    plant = LinearPlant(model, parameters.gain_mismatch, parameters.delay_mismatch)
    for index in range(gain_learner.WINDOW_LENGTH):
        is_trained = index < gain_learner.WINDOW_LENGTH - gain_learner.TAIL_LENGTH
        record, active = learner.get_record(0), networks[0 if is_trained else 1]
        record.features = active.inputs[:FEATURE_COUNT] = rng.normal(size=FEATURE_COUNT).tolist()
        active.forward()
        record.fractions = [compute_logistic(output) for output in active.outputs[:GAIN_COUNT]]
        set_gains(gains, np.multiply(record.fractions, [1.0, 0.2, 0.3, 0.1]))
        drive = step_law(law, rng.normal(0.0, 0.005) - plant.measurement)
        plant.step(drive + rng.normal(0.2, 0.1))
        record.model, record.gains = model, copy.copy(gains)
        record.innovation, record.predicted_error = law.innovation, law.predicted_error
        record.error, record.loop_gain_weight = -plant.speed, loop_gain_weight
        record.command_change, record.command_slope = 1.3 * (drive - last_drive), 1.3
        learner.commit_record()
        last_drive = drive
        loop_gains.append(loop_gain_weight * gains.observer * sum_loop_gains(gains))
        if index < gain_learner.WINDOW_LENGTH - 2:
            error, chatter = np.hypot([record.error, record.command_change], gain_learner.ROUNDING)
            cost += learner.cost_scale * (error + gain_learner.CHATTER_WEIGHT * chatter)
        cost += parameters.output_weight * np.square(active.outputs).sum()
    excess = np.log(max(np.mean(loop_gains), 1.0))
    return cost + parameters.excess_gain_weight * len(loop_gains) * excess**2, learner


@pytest.mark.parametrize(
    "motor",
    [
        {},
        {"delay": 5.6, "lag": 2.0},
        {"damping": 0.0, "noise_return": 0.4},
        {"inertia_ratio": 0.5, "elasticity": 1.0},
    ],
    ids=["plain", "delay", "torque", "elastic"],
)
@pytest.mark.parametrize("loop_gain_weight", [0.0, 20.0])
def test_back_propagation_through_time_matches_finite_differences(motor, loop_gain_weight):
    model, rng = create_linear_model(create_estimate(**motor)), np.random.default_rng(0)
    parameters = replace(LearningParameters(), excess_gain_weight=5.0, output_weight=0.5)
    network, tail_network = (OnlineNetwork(FEATURE_COUNT, 6, GAIN_COUNT) for _ in range(2))
    weights = rng.normal(0.0, 0.2, network.weight_count)
    tail_network.set_weights(weights.tolist())

    def replay_with(values):
        network.set_weights(values.tolist())
        return replay_window((network, tail_network), model, parameters, loop_gain_weight)

    _, learner = replay_with(weights)
    for _ in range(gain_learner.WINDOW_LENGTH):
        learner.advance_backward_pass()
    gradient = np.array(network.gradient[: network.weight_count])
    for step in 1e-6 * rng.normal(size=(3, len(weights))):
        difference = 0.5 * (replay_with(weights + step)[0] - replay_with(weights - step)[0])
        assert gradient @ step == pytest.approx(difference, rel=1e-4)

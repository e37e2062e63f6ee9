"""The model and the laws reproduce traces of the first release, on which stored weights depend."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest

from bp_pid_controller.control.laws.feedback import FeedbackLaw, NormalizedGains
from bp_pid_controller.control.laws.reference_model import ReferenceModel
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.model.process_model import ProcessModel
from bp_pid_controller.control.parameters import EstimatorParameters, ReferenceParameters
from support.estimates import DT, create_estimate, create_linear_model, expand_jacobian

TRACES = json.loads((Path(__file__).parent / "fixtures/released_traces.json").read_text())
TOLERANCE = 1e-10  # the traces have 12 digits
NOISE_RETURN = 0.4
RELEASED_REFERENCE = {
    "smoothing": 0.17,
    "uncertain_smoothing": 1.6,
    "reserve": 0.085,
    "uncertain_reserve": 0.12,
    "mode_damping": 0.72,
    "max_lead": 0.01,
    "max_lead_fraction": 0.04,
}
RELEASED_MODE_FEEDBACK_GAIN = 0.9
each_coupling = pytest.mark.parametrize("coupling", ["rigid", "elastic"])


def create_recorded_estimate(coupling):
    *_, log_acceleration, damping, drag, friction, _, _, delay, lag, ratio, log_resonance = TRACES[
        "state"
    ]
    return create_estimate(
        acceleration=math.exp(log_acceleration),
        damping=damping,
        drag=drag,
        friction=friction,
        delay=delay,
        lag=lag,
        inertia_ratio=ratio,
        resonance=math.exp(log_resonance) * DT,
        elasticity=float(coupling == "elastic"),
        noise_return=NOISE_RETURN,
        log_acceleration_std=0.1,
    )


def test_the_process_model():
    state, history = list(TRACES["state"]), History()
    model = ProcessModel(EstimatorParameters(), history)
    for command, expected in zip(TRACES["commands"], TRACES["predicted_states"], strict=True):
        history.push(math.nan, command, 0.0)
        model.predict_state(state, 0, DT, NOISE_RETURN)
        assert state[:5] == pytest.approx(expected, abs=TOLERANCE)
    assert expand_jacobian(model).ravel() == pytest.approx(TRACES["last_jacobian"], abs=TOLERANCE)


@each_coupling
def test_the_feedback_law(coupling):
    gains = NormalizedGains()
    gains.observer, gains.integral, gains.proportional, gains.derivative = 0.6, 0.2, 0.3, 0.1
    law = FeedbackLaw(create_linear_model(create_recorded_estimate(coupling)), gains)
    for error, expected in zip(TRACES["errors"], TRACES[coupling]["feedback"], strict=True):
        drive = law.compute_feedback(error, 1.0)
        law.predict_error(drive)
        assert drive == pytest.approx(expected, abs=TOLERANCE)


@each_coupling
def test_the_reference_model(coupling):
    estimate = create_recorded_estimate(coupling)
    parameters = replace(ReferenceParameters(), **RELEASED_REFERENCE)
    reference = ReferenceModel(parameters, estimate, create_linear_model(estimate))
    for setpoint, expected in zip(TRACES["setpoints"], TRACES[coupling]["reference"], strict=True):
        reference.prepare(1.0, RELEASED_MODE_FEEDBACK_GAIN)
        feedforward = reference.compute_feedforward(setpoint)
        reference.advance(min(max(feedforward, -1.0), 1.0))
        assert [feedforward, reference.output] == pytest.approx(expected, abs=TOLERANCE)

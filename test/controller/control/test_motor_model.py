"""The input nonlinearity and the process model."""

import math

import numpy as np
import pytest

from bp_pid_controller.control.model import input_nonlinearity, states
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.model.input_nonlinearity import compute_drive, invert_drive
from bp_pid_controller.control.model.process_model import ProcessModel
from bp_pid_controller.control.parameters import EstimatorParameters
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.parameters import MotorParameters
from support.estimates import expand_jacobian

STEP = 1e-6


@pytest.mark.parametrize(("deadband", "steepness"), [(0.0, 1.0), (0.2, 3.0), (0.6, 0.5)])
@pytest.mark.parametrize("drive", [-0.9, -0.01, 0.3])
def test_the_nonlinearity_has_its_inverse_and_derivatives(deadband, steepness, drive):
    command = invert_drive(drive, deadband, steepness)
    assert compute_drive(command, deadband, steepness) == pytest.approx(drive)
    assert compute_drive(0.99 * deadband, deadband, steepness) == 0.0
    assert compute_drive(-1.0, deadband, steepness) == pytest.approx(-1.0)

    by_deadband = compute_drive(command, deadband + STEP, steepness) - drive
    by_steepness = compute_drive(command, deadband, steepness * math.exp(STEP)) - drive
    sensitivity = input_nonlinearity.compute_drive_sensitivity(command, deadband, steepness)
    assert sensitivity == pytest.approx(complex(by_deadband, by_steepness) / STEP, rel=1e-4)
    slope = (invert_drive(drive + STEP, deadband, steepness) - command) / STEP
    expected = input_nonlinearity.compute_inverse_slope(drive, deadband, steepness)
    assert slope == pytest.approx(expected, rel=1e-4)


def test_the_inverse_is_continuous_at_zero():
    assert invert_drive(1e-6, 0.3, 1.0) < 1e-3


@pytest.mark.parametrize("noise_return", [0.4, -0.6])
def test_the_jacobian_matches_finite_differences(noise_return):
    # No drag: the Jacobian omits how speed moves the point about which drag is linearised.
    state = [0.3, 0.28, 0.28, 0.02, -0.01, 0.003, 0.05, 2.0, 0.8, 0.0]
    state += [0.03, 0.1, 0.7, 1.5, 0.6, 0.8, 4.0]
    history = History()
    for command in [0.2, -0.3, 0.45, 0.6, 0.9]:
        history.push(math.nan, command, 0.0)
    model = ProcessModel(EstimatorParameters(), history)

    def predict_state(offset):
        values = (state + offset).tolist()
        model.predict_state(values, 0, 0.01, noise_return)
        return np.array(values[: states.DYNAMIC_COUNT])

    predict_state(np.zeros(len(state)))
    jacobian = expand_jacobian(model)
    for column, step in enumerate(STEP * np.eye(len(state))):
        # It also omits damping's second-order effect on the discretisation.
        tolerance = 2e-3 if column in (states.DAMPING, states.DRAG) else 1e-7
        expected = (predict_state(step) - predict_state(-step)) / (2.0 * STEP)
        assert jacobian[:, column] == pytest.approx(expected, abs=tolerance), column


def test_the_model_with_true_parameters_predicts_the_simulated_motor():
    unit = {"resistance": 1.0, "motor_constant": 1.0, "supply_voltage": 1.0, "rotor_inertia": 0.2}
    motor = Motor(
        MotorParameters(**unit, coulomb_friction=0.05, deadband=0.1, bend=1.0, delay=0.02)
    )
    state, history = [0.0] * states.STATE_COUNT, History()
    state[states.LOG_ACCELERATION], state[states.DAMPING] = math.log(5.0), 1.0
    state[states.FRICTION], state[states.DEADBAND] = 0.05, 0.1
    state[states.CURVATURE], state[states.DELAY] = math.log(2.0), 2.0
    model = ProcessModel(EstimatorParameters(), history)
    for command in np.repeat([0.12, 0.8, -0.5, 0.3, 0.0], 60).tolist():
        history.push(math.nan, command, 0.0)
        model.predict_state(state, 0, 0.01, 0.0)
        motor.step(command, 0.01)
        assert state[states.SPEED] == pytest.approx(motor.speed, abs=1e-3)

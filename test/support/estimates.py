"""A given `Estimate`, for testing the control core's components one at a time."""

import math

import numpy as np

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.model.linearization import LinearModel
from bp_pid_controller.control.model.states import DYNAMIC_COUNT, STATE_COUNT

DT = 0.01  # s
IDENTIFIED_MOTOR = {
    "period": DT,
    "acceleration": 8.0,
    "damping": 1.0,
    "steepness": 1.0,
    "delay": 1.3,
    "lag": 0.4,
    "resonance": 0.5,
    "noise_std": 0.002,
    "innovation_std": 0.003,
}


def create_estimate(**changes):
    estimate = Estimate()
    for name, value in (IDENTIFIED_MOTOR | changes).items():
        assert hasattr(estimate, name), name
        setattr(estimate, name, value)
    estimate.log_acceleration = math.log(estimate.acceleration)
    estimate.dead_time = 1.0 + estimate.delay + estimate.lag
    return estimate


def create_linear_model(estimate):
    model = LinearModel()
    model.linearize(estimate, 0.0)
    return model


class LinearPlant:
    """The motor of a `LinearModel`, driven by the net drive."""

    def __init__(self, model, gain_scale=1.0, extra_delay=0.0):
        self._model, self._gain = model, gain_scale * model.input_gain
        self._fraction = model.fractional_delay + extra_delay
        self._speeds = [0.0] * (model.whole_delay + 3)  # newest first
        self._rigid_speed, self._mode = 0.0, 0j
        self.speed = self.measurement = 0.0  # after the delay

    def step(self, drive):
        model, speeds = self._model, self._speeds
        change = self._gain * drive + (model.pole - 1.0) * speeds[0]
        self._rigid_speed += change
        self._mode = model.mode_rotation * self._mode + model.mode_gain * change
        speeds[:] = [self._rigid_speed + self._mode.real, *speeds[:-1]]
        newer, middle, older = speeds[-3:]
        self.speed = newer + self._fraction * (middle - newer)
        before = middle + self._fraction * (older - middle)
        mean = before + model.mean_fraction * (self.speed - before)
        self.measurement += model.lag_coefficient * (mean - self.measurement)
        return self.measurement


def expand_jacobian(model):
    """Return the dynamic states' rows of a `ProcessModel`'s Jacobian, as a dense matrix."""
    product = np.eye(STATE_COUNT).ravel().tolist()
    model.jacobian.multiply(product, STATE_COUNT)
    return np.reshape(product, (STATE_COUNT, STATE_COUNT))[:DYNAMIC_COUNT]

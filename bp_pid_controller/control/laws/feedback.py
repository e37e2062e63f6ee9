"""A Smith predictor with a disturbance observer: a series PID on the predicted error."""

from math import inf

from bp_pid_controller.control.filters import DelayLine, clip
from bp_pid_controller.control.model.linearization import LinearModel

MAX_INTEGRAL = 2.0  # drive


class NormalizedGains:
    """Dimensionless, each from 0 to about 1. They are the gain network's outputs, in order."""

    def __init__(self) -> None:
        self.observer = 0.0  # fraction of an innovation that corrects the error estimate
        self.integral = 0.0  # fraction of the load that would explain that correction
        self.proportional = 0.0  # fraction of the predicted error to remove in one sample
        self.derivative = 0.0  # fraction of the correction to oppose at once


class FeedbackLaw:
    """The integral is a load estimate: it cannot wind up, and a change of gains does not move it.

    Each sample is `compute_feedback`, then `predict_error`.
    """

    def __init__(self, model: LinearModel, gains: NormalizedGains) -> None:
        self._model = model
        self._gains = gains
        self.error = 0.0  # estimated, at the motor
        self.expected_error = 0.0  # in the next measurement
        self.predicted_error = 0.0  # when the next command takes effect
        self.integral = self.innovation = 0.0
        # No load explains a larger one. The model is wrong, and a full reaction would oscillate.
        self.max_innovation = inf
        self.delay_line = DelayLine()  # of the outputs

    def reset(self, load: float, expected_error: float) -> None:
        self.error = self.innovation = 0.0
        self.integral, self.expected_error = load, expected_error
        self.delay_line.fill(load)

    def shift_load(self, offset: float) -> None:
        self.integral += offset
        self.delay_line.add_offset(offset)

    def compute_feedback(self, measured_error: float, load_sensitivity: float) -> float:
        """Return the drive to add to the feedforward.

        `load_sensitivity` is the effect of a load on this measurement, relative to one sample's.
        """
        model, gains, whole = self._model, self._gains, self._model.whole_delay
        self.innovation *= model.innovation_carry
        self.innovation += measured_error - self.expected_error
        limit = self.max_innovation * load_sensitivity
        self.innovation = clip(self.innovation, -limit, limit)
        correction = gains.observer * self.innovation
        self.error += correction
        self.expected_error += correction
        self.integral += gains.integral * correction / (model.feedback_gain * load_sensitivity)
        self.integral = clip(self.integral, -MAX_INTEGRAL, MAX_INTEGRAL)

        pending = model.fractional_delay * (self.delay_line.get(whole) - self.integral)
        for age in range(whole):
            pending += self.delay_line.get(age) - self.integral
        self.predicted_error = model.delay_pole * self.error - model.delay_gain * pending
        term = gains.proportional * model.pole * self.predicted_error
        return self.integral + (term + gains.derivative * correction) / model.feedback_gain

    def predict_error(self, output: float) -> None:
        model = self._model
        self.delay_line.push(output)
        acting = self.delay_line.interpolate(model.whole_delay + model.fractional_delay)
        change = (model.pole - 1.0) * self.error - model.feedback_gain * (acting - self.integral)
        mean = self.error + model.mean_fraction * change
        self.expected_error += model.lag_coefficient * (mean - self.expected_error)
        self.error += change

    def compute_parallel_gains(self, period: float) -> tuple[float, float, float]:
        """Return the kp, ki and kd that give the same commands from the predicted error."""
        model, gains = self._model, self._gains
        pole = model.pole * (1.0 - gains.proportional)  # of the predicted error
        delay_gain = model.delay_gain * (model.whole_delay + model.fractional_delay)
        scale = 1.0 / (model.feedback_gain * model.delay_pole + delay_gain * gains.integral + 1e-12)
        kp = gains.proportional * model.pole / model.feedback_gain
        kp += (gains.integral * pole + gains.derivative * (1.0 - pole)) * scale
        ki = gains.integral * (1.0 - pole) * scale / period
        return kp, ki, gains.derivative * pole * scale * period

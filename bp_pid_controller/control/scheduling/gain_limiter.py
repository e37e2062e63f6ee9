"""Keeps the scheduled gains within a stability margin, whatever the network asks for."""

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import filter_low_pass, square
from bp_pid_controller.control.laws.feedback import NormalizedGains
from bp_pid_controller.control.model.linearization import LinearModel
from bp_pid_controller.control.parameters import GainLimitParameters

MAX_OBSERVER_GAIN = 1.2
DERIVATIVE_LOOP_WEIGHT = 3.0  # in the loop gain; the integral and proportional gains have 1


def sum_loop_gains(gains: NormalizedGains) -> float:
    return gains.integral + gains.proportional + DERIVATIVE_LOOP_WEIGHT * gains.derivative


class GainLimiter:
    """Bounds the loop gain over one dead time. A burst may exceed the bound; its mean may not."""

    def __init__(
        self, parameters: GainLimitParameters, estimate: Estimate, model: LinearModel
    ) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self._model = model
        self.upper_bounds = NormalizedGains()
        self.stabilizing_scale = 1.0  # set by the supervisor after an oscillation
        # Until an unknown motor responds, its error may be pure delay, and feedback overshoots.
        self.startup_scale = 0.0
        self.loop_gain_weight = 0.0  # converts gains to the requested fraction of the bound
        self._mean_loop_gain = self._driven_time = 0.0

    def prepare(self) -> None:
        parameters, estimate, model = self._parameters, self._estimate, self._model
        dead_time = estimate.dead_time
        derating = parameters.novelty_derating * estimate.novelty / (dead_time * estimate.period)
        derating += parameters.acceleration_derating * square(estimate.log_acceleration_std)
        scale = self.stabilizing_scale / (max(self._mean_loop_gain, 1.0) * (1.0 + derating))
        progress = min(self._driven_time / parameters.startup_time, 1.0)
        self.startup_scale = 1.0 if estimate.novelty < 1.0 else progress * progress * progress
        limit = parameters.max_loop_gain * (1.0 - 0.5 * estimate.elasticity)
        limit *= 1.0 + (1.0 - model.pole) * dead_time  # the motor's own damping adds margin
        self.loop_gain_weight = dead_time / ((1.0 - model.innovation_carry) * limit * scale)
        bounds = self.upper_bounds
        bounds.observer = MAX_OBSERVER_GAIN * self.startup_scale
        # Behind a lag, a faster integral would oscillate.
        bounds.integral = scale * 2.0 * model.lag_coefficient / (1.0 + model.lag_coefficient)
        bounds.proportional = bounds.derivative = scale

    def record_sample(self, gains: NormalizedGains, is_driven: bool) -> None:
        estimate = self._estimate
        loop_gain = self.loop_gain_weight * gains.observer * sum_loop_gains(gains)
        window = self._parameters.averaging_length * estimate.dead_time
        self._mean_loop_gain = filter_low_pass(self._mean_loop_gain, loop_gain, 1.0, window - 1.0)
        self._driven_time = self._driven_time + estimate.period if is_driven else 0.0

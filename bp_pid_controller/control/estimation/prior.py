"""The filter's prior and process noise for each state, at one sample period."""

from math import log, tau

from bp_pid_controller.control.filters import square
from bp_pid_controller.control.model.states import (
    CURVATURE,
    DAMPING,
    DEADBAND,
    DELAY,
    DRAG,
    FILTERED_SPEED,
    FRICTION,
    INERTIA_RATIO,
    LAG,
    LOAD,
    LOG_ACCELERATION,
    LOG_RESONANCE,
    MEASUREMENT,
    SPEED,
    STATE_COUNT,
    UPPER_BOUNDS,
)
from bp_pid_controller.control.parameters import PriorParameters

MAX_STEP_GAIN = 2.0  # acceleration times period; any faster motor looks the same
MAX_RESONANCE = 2.0  # rad per sample


class Prior:
    def __init__(self, parameters: PriorParameters, period: float) -> None:
        self._parameters = parameters
        self.period = period  # s
        self.mean = [0.0] * STATE_COUNT
        self.variance = [0.0] * STATE_COUNT
        self.upper_bound = [0.0] * STATE_COUNT
        self.drift = [0.0] * STATE_COUNT  # variance per second
        self.max_drift_variance = [0.0] * STATE_COUNT  # prevents covariance wind-up
        self.inflation = [0.0] * STATE_COUNT  # variance per unit of innovation bias
        self.max_inflated_variance = [0.0] * STATE_COUNT
        self.set_period(period)

    def set_period(self, period: float) -> None:
        p = self._parameters
        self.period = period
        for index in range(STATE_COUNT):
            self.upper_bound[index] = UPPER_BOUNDS[index]
        self.upper_bound[LOG_RESONANCE] = log(MAX_RESONANCE / period)
        self.upper_bound[LOG_ACCELERATION] = min(
            UPPER_BOUNDS[LOG_ACCELERATION], log(MAX_STEP_GAIN / period)
        )
        self.variance[SPEED] = self.variance[FILTERED_SPEED] = 1e-6
        self.variance[MEASUREMENT] = 1e-4
        timing_scale = 1.0 + p.timing_std / period
        log_resonance = log(min(tau * p.resonance, 1.0 / period))
        self._define(LOAD, 0.0, p.load_std, p.load_drift, 0.0)
        self._define(
            LOG_ACCELERATION,
            log(p.acceleration),
            p.log_acceleration_std,
            p.inertia_drift,
            p.inertia_inflation,
        )
        self._define(DAMPING, p.damping, p.damping_std, p.static_drift, p.static_inflation)
        self._define(DRAG, 0.0, p.drag_std, p.shape_drift, 0.0)
        self._define(FRICTION, p.friction, p.friction_std, p.static_drift, p.static_inflation)
        self._define(DEADBAND, p.deadband, p.deadband_std, p.static_drift, 0.0)
        self._define(CURVATURE, 0.0, p.curvature_std, p.shape_drift, p.shape_inflation)
        self._define(DELAY, p.delay, p.delay_std * timing_scale, p.timing_drift, p.shape_inflation)
        self._define(LAG, p.lag, p.lag_std * timing_scale, p.timing_drift, 0.0)
        self._define(
            INERTIA_RATIO, p.inertia_ratio, p.inertia_ratio_std, p.shape_drift, p.mode_inflation
        )
        self._define(
            LOG_RESONANCE, log_resonance, p.log_resonance_std, p.timing_drift, p.mode_inflation
        )
        self.max_drift_variance[LOAD] = self.variance[LOAD]
        self.max_drift_variance[LOG_ACCELERATION] *= 2.0
        self.max_inflated_variance[LOG_ACCELERATION] = square(p.max_inflated_inertia_std)

    def _define(self, index: int, mean: float, std: float, drift: float, inflation: float) -> None:
        """`drift` and `inflation` are relative to the prior variance."""
        variance = std * std
        self.mean[index], self.variance[index] = mean, variance
        self.drift[index], self.inflation[index] = drift * variance, inflation * variance
        self.max_drift_variance[index] = self._parameters.max_drift_fraction * variance
        self.max_inflated_variance[index] = variance

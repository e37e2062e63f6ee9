"""Detects a motor that overreacts to its command, as a wheel does when it leaves the ground."""

from math import isnan

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import filter_low_pass
from bp_pid_controller.control.parameters import EstimatorParameters

SUM_DECAY = 0.6  # for each sample. The noise of successive changes cancels in their sum.
MIN_RATIO = 2.0  # the filter follows a smaller change by itself


class InertiaDropTest:
    """Compares the recent measured change of speed with the change that the commands explain."""

    def __init__(self, parameters: EstimatorParameters, estimate: Estimate) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self.load = 0.0  # a slow mean: the filter mistakes the overreaction for a load
        self._measured = self._expected = 0.0

    def reset(self, load: float) -> None:
        self.load, self._measured, self._expected = load, 0.0, 0.0

    def update(self, measured_change: float) -> None:
        estimate = self._estimate
        time_constant = 3.0 * self._parameters.load_time_constant
        self.load = filter_low_pass(self.load, estimate.load, estimate.period, time_constant)
        self._measured *= SUM_DECAY
        self._expected *= SUM_DECAY
        if not isnan(measured_change):
            load_effect = estimate.acceleration * estimate.period * (estimate.load - self.load)
            self._measured += measured_change
            self._expected += estimate.measurement_change + load_effect

    def compute_ratio(self) -> float:
        """Return the true acceleration over the estimated one, or 1 if a load step explains it."""
        parameters, estimate = self._parameters, self._estimate
        step_gain = estimate.acceleration * estimate.period
        # Not the innovation's deviation, which the overreaction itself inflates.
        threshold = max(parameters.inertia_drop_threshold * estimate.noise_std, estimate.noise_peak)
        threshold += parameters.max_load_step * step_gain / (1.0 - SUM_DECAY)
        excess = self._measured - self._expected
        if not (excess * self._expected > 0.0 and abs(excess) > threshold):
            return 1.0
        ratio = self._measured / self._expected
        if not MIN_RATIO < ratio < 2.0 * parameters.max_inertia_ratio or step_gain > 0.5:
            return 1.0
        return min(ratio, parameters.max_inertia_ratio, 1.0 / step_gain)

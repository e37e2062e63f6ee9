"""The one estimate of the measurement noise."""

from math import inf, sqrt

from bp_pid_controller.control.filters import clip, filter_low_pass, square
from bp_pid_controller.control.parameters import NoiseParameters

INITIAL_NOISE_STD = 0.01  # high, which errs toward low gains
MIN_NOISE_STD, MAX_NOISE_STD = 5e-4, 1.0
MIN_NOISE_RETURN, MAX_NOISE_RETURN = -0.85, 0.9
MAX_NOISE_WEIGHT = 0.2
MAX_RESOLUTION = 0.25  # speed; a larger first step is no encoder count


class NoiseEstimate:
    """Noise as n[k] - `return_fraction` n[k - 1]: an encoder returns its rounding error.

    Filtered noise has a negative `return_fraction`, and n then decays by that factor a sample.
    """

    def __init__(self, parameters: NoiseParameters) -> None:
        self._parameters = parameters
        self.std = INITIAL_NOISE_STD  # of n: the fitted value, or the rounding error if larger
        self.fitted_std = INITIAL_NOISE_STD
        self.timing_error = 0.0  # more noise, as a fraction of a change of acceleration
        self._resolution = inf  # the smallest step so far: one count of an encoder
        self.return_fraction = 0.3
        self.weight = MAX_NOISE_WEIGHT  # of the next innovation; it falls as samples accumulate
        # The largest recent step that was reversed at once. It needs no model and rises in one
        # sample, so it covers rare encoder counts and a sensor that has just become noisy.
        self.peak = 0.0
        self._last_innovation = self._last_measurement = self._last_step = self._earlier_step = 0.0

    def update(self, normalized_innovation: float, period: float, is_moving: bool) -> None:
        parameters = self._parameters
        last, self._last_innovation = self._last_innovation, normalized_innovation
        if not is_moving:  # an encoder has no noise at standstill
            return
        min_weight = min(period / parameters.time_constant, MAX_NOISE_WEIGHT)
        self.weight = max(self.weight / (1.0 + self.weight), min_weight)
        # A load step enlarges the innovations, but hardly their differences.
        ratio = min(0.5 * square(normalized_innovation - last), parameters.max_variance_ratio)
        factor = sqrt(1.0 + self.weight * (parameters.variance_margin * ratio - 1.0))
        self.set_fitted_std(clip(factor * self.fitted_std, MIN_NOISE_STD, MAX_NOISE_STD))
        correlation = clip(normalized_innovation * last, -4.0, 4.0) + parameters.correlation_bias
        self.return_fraction = clip(
            self.return_fraction - self.weight * correlation,
            MIN_NOISE_RETURN,
            MAX_NOISE_RETURN,
        )

    def set_fitted_std(self, std: float) -> None:
        self.std = self.fitted_std = std
        # The first count of a coarse encoder must not be fitted as a movement of that size.
        if self._resolution < MAX_RESOLUTION:
            self.std = max(std, self._resolution * sqrt(self._parameters.variance_margin / 12.0))

    def update_peak(self, measurement: float, period: float) -> None:
        step = measurement - self._last_measurement
        if 1e-9 < abs(step) < self._resolution:
            self._resolution = abs(step)
            self.set_fitted_std(self.fitted_std)
        self.peak = filter_low_pass(self.peak, 0.0, period, self._parameters.peak_time_constant)
        # The turning point of a real movement follows a run of steps in one direction.
        is_isolated = self._earlier_step * self._last_step < 0.3 * square(self._last_step)
        if step * self._last_step < 0.0 and is_isolated:
            self.peak = max(self.peak, min(abs(step), abs(self._last_step)))
        self._last_measurement = measurement
        self._earlier_step, self._last_step = self._last_step, step

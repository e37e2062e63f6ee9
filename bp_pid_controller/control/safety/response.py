"""Filters the measurement just required_change to tell a movement from noise."""

from math import sqrt

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip, get_sign, square
from bp_pid_controller.control.parameters import EnvelopeParameters

PEAK_TO_STD = 2.4  # of white noise, for `Estimate.noise_peak`
MIN_EXACT_COUNT = 3  # repetitions that show a measurement to have no noise
CREEP_SCORE = 0.65  # of the response threshold, for the mean
QUANTIZED_FRACTION = 0.85  # of steps that are zero or whole counts; white noise has about 0.45
QUANTIZATION_WEIGHT = 0.05  # of one step in that fraction


class ResponseFilter:
    def __init__(self, parameters: EnvelopeParameters, estimate: Estimate) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self.speed = 0.0  # filtered
        self.coefficient = 1.0
        self.time_constant = 0.0  # s
        self.threshold = 0.0  # a movement of `speed` that noise does not cause
        self.drift = 0.0  # a change in this sample that is too slow to be a response
        self.refresh_time = 0.0  # s, of the sensor
        self.settling_time = 0.0  # s that a step of the sensor's signal takes to pass every filter
        self.count_direction = 0.0  # nonzero when an encoder has counted on in that direction
        self._excursion = 0.0  # the largest speed while the sensor is unconfirmed
        # Nonzero if, while unconfirmed, the mean has left an initial level of zero.
        self.creep_direction = 0.0
        self._age = self._sum = self._sample_count = self._initial_score = 0.0
        self.measurement = 0.0  # the last one
        self.is_exact = False  # the measurements before it were equal: there is no noise
        self.first_count = 0.0  # the measurement, if those were zero
        self.is_quantized = False
        self.is_dropout = self._is_lost = False  # a large step to exactly zero, or back from it
        self._constant_count = self._nonzero_count = 0
        self._last_count = 0.0
        self._quantized_fraction: float = QUANTIZED_FRACTION - QUANTIZATION_WEIGHT

    def restart(self, speed: float) -> None:
        self.speed = self.measurement = speed
        self._last_count = self.count_direction = self._excursion = self.creep_direction = 0.0
        self._age = self._sum = self._sample_count = 0.0

    def update(self, measurement: float, dt: float, silent_time: float, is_confirmed: bool) -> None:
        parameters, estimate, peak = self._parameters, self._estimate, self._estimate.noise_peak
        confidence = 1.0 - estimate.novelty
        is_quantized = self.is_quantized = self._track_counts(measurement)
        # Until the peak has been observed for a while, the estimator's prior substitutes for it.
        noise = min(estimate.noise_std, peak + parameters.min_response * estimate.novelty)
        noise = parameters.response_threshold * max(peak / PEAK_TO_STD, noise, 1e-6)
        # At low frequency an encoder's rounding cancels, and filtered noise adds up.
        noise_return = confidence * estimate.noise_return
        noise *= 1.0 - 0.5 * noise_return if noise_return > 0.0 else 1.0 / (1.0 + noise_return)
        if is_quantized:
            noise = min(noise, 1.5 * peak)

        # A fast motor needs a short filter more than a fine threshold. An unknown one that stays
        # silent may be heavy, and gets ever longer averaging.
        target = parameters.min_response * clip(confidence * estimate.acceleration, 1.0, 8.0)
        target = max(target, parameters.response_fraction * self._excursion)
        longest = confidence * parameters.margin / estimate.acceleration
        longest = max(
            longest, 0.3 * silent_time * estimate.novelty, 0.15 * parameters.max_filter_time
        )
        slowest = dt / (min(longest, parameters.max_filter_time) + dt)
        # However coarse the sensor, the threshold has to fit into the margin.
        fitting = self._compute_coefficient(0.4 * parameters.margin / noise, is_quantized)
        slowest = max(min(slowest, fitting), dt / (parameters.max_filter_time + dt))
        coefficient = clip(self._compute_coefficient(target / noise, is_quantized), slowest, 1.0)
        gain = coefficient if is_quantized else sqrt(coefficient / (2.0 - coefficient))
        self.coefficient, self.time_constant = coefficient, dt / coefficient - dt
        self.threshold = max(noise * gain, parameters.min_response)
        self.drift = parameters.drift_fraction * estimate.acceleration * dt * confidence
        self.settling_time = self._compute_settling_time()

        # A change that the last two measurements both prove needs no filter.
        low, high = min(measurement, self.measurement), max(measurement, self.measurement)
        speed = self.speed + coefficient * (measurement - self.speed)
        self.speed = clip(speed, low - 0.5 * noise, high + 0.5 * noise)
        self._excursion = 0.0 if is_confirmed else max(self._excursion, abs(self.speed))
        if not is_confirmed:
            self._track_creep(measurement, noise, dt)
        self.is_exact = self._constant_count >= MIN_EXACT_COUNT
        self.first_count = measurement if self.is_exact and self.measurement == 0.0 else 0.0
        is_large = abs(measurement - self.measurement) > 0.5 * parameters.margin + peak
        is_loss = is_large and measurement == 0.0 and self._nonzero_count >= MIN_EXACT_COUNT
        self.is_dropout = is_loss or (self._is_lost and measurement != 0.0)
        self._is_lost = is_loss or (self._is_lost and measurement == 0.0)
        self._nonzero_count = (
            0 if measurement == 0.0 else min(self._nonzero_count + 1, MIN_EXACT_COUNT)
        )
        self._constant_count = self._constant_count + 1 if measurement == self.measurement else 0
        self.measurement = measurement

    def is_stray(self, expected_speed: float) -> bool:
        """Whether there are only isolated counts, where the model expects several a sample."""
        count = max(self._estimate.noise_peak, abs(self.measurement))
        return (
            self._nonzero_count < MIN_EXACT_COUNT
            and (1.0 - self._estimate.novelty) * expected_speed > 2.0 * count
        )

    def _compute_settling_time(self) -> float:
        estimate = self._estimate
        time = (1.0 + 2.0 * estimate.delay + 3.0 * estimate.lag) * estimate.period
        time += 3.0 * self.time_constant + self.refresh_time
        return max(time, min(0.5 * self._parameters.min_response_time, 10.0 * estimate.period))

    def _track_creep(self, measurement: float, noise: float, dt: float) -> None:
        """`noise` is the threshold for a single measurement."""
        self._age += dt
        self._sum += measurement
        self._sample_count += 1.0
        score = self._sum / (noise * sqrt(self._sample_count))
        if self._age <= self._parameters.max_delay:
            self._initial_score = score
        is_significant = (
            abs(score) > max(CREEP_SCORE, 3.0 * abs(self._initial_score))
            and abs(self._initial_score) < CREEP_SCORE
        )
        self.creep_direction = get_sign(score) if is_significant else 0.0

    def _compute_coefficient(self, noise_gain: float, is_quantized: bool) -> float:
        if is_quantized:
            return noise_gain
        return 2.0 * square(noise_gain) / (1.0 + square(noise_gain))

    def _track_counts(self, measurement: float) -> bool:
        """Set `count_direction`, and return whether the measurement moves in whole counts."""
        step, peak = abs(measurement - self.measurement), self._estimate.noise_peak
        is_count = step > 0.7 * peak
        # Counts that arrive in batches differ in size, but have exact zeros between them.
        is_zero_step = step < 0.2 * peak or measurement * self.measurement == 0.0
        is_whole = 1.0 if is_count or is_zero_step else 0.0
        self._quantized_fraction += QUANTIZATION_WEIGHT * (is_whole - self._quantized_fraction)
        is_quantized = (
            self._quantized_fraction > QUANTIZED_FRACTION and peak > self._parameters.min_response
        )
        self.count_direction = 0.0
        if is_count and abs(measurement) > 0.5 * peak:
            # With one channel dead, a quadrature encoder counts up and down by turns.
            if is_quantized and step < 2.5 * peak and measurement * self._last_count > 0.0:
                self.count_direction = 1.0 if measurement > 0.0 else -1.0
            self._last_count = measurement
        return is_quantized

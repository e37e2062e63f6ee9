"""Decides which measurements the estimator and the law may use. The model predicts the others."""

from math import inf, isfinite, isnan, nan

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip, filter_low_pass, get_sign
from bp_pid_controller.control.parameters import MeasurementParameters

MAX_MEASUREMENT = 4.0  # speed
MAX_GATE_STD = 0.1  # speed; accepted outliers inflate the covariance, which would open the gate
MAX_REFRESH_TIME = 0.5  # s for which a working sensor may repeat a value
MAX_REPEAT_TIME = 0.1  # s for which an encoder at a steady speed may repeat a count
MAX_COUNT_TRAVEL = 0.02  # speed s, of one count of the coarsest encoder
MAX_CHANCE_COUNTS = 10.0
HOLDING_TIME = 60.0  # s for which a stale value marks the sensor
BURST_LENGTH = 5  # samples of interference
MIN_BURST_TIME, MAX_BURST_TIME = 0.02, 0.3  # s


class OutlierGate:
    """Rejects invalid values, repetitions of an old value, and steps that the motor cannot make."""

    def __init__(self, parameters: MeasurementParameters, estimate: Estimate) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self.innovation = self.threshold = 0.0
        self.is_outlier = False  # invalid, or past `threshold`
        self.is_repeated = False
        self.is_holding = False  # the sensor is known to keep old values
        self.outlier_time = 0.0  # s of consecutive outliers
        self.outlier_fraction = 0.0  # of recent samples, a frozen value excluded
        self.constant_time = 0.0  # s since the value last changed
        self.refresh_time = 0.0  # s for which the sensor holds each value; 0 if it does not
        self._last_value = self._smoothed = self._first_innovation = self._unused_time = 0.0
        self._unseen_change = 0.0  # predicted, over the repetitions that were skipped
        self._last_hold_time = self._stale_age = inf
        self._resolution = inf  # the smallest change so far: one count of an encoder
        self._mean_command = self._command_rise = self._command_fall = 0.0
        self._is_fast = False  # the value has changed in successive samples
        self._outlier_count = 0

    def restart(self, command: float) -> None:
        self.is_outlier = False
        self.outlier_time = self._unused_time = self._unseen_change = 0.0
        self._command_rise = self._command_fall = 0.0
        self._outlier_count = 0
        self._mean_command = command

    def record_command(self, command: float) -> None:
        dt, time_constant = self._estimate.period, self._parameters.command_time_constant
        self._mean_command = filter_low_pass(self._mean_command, command, dt, time_constant)
        decay, change = filter_low_pass(1.0, 0.0, dt, time_constant), command - self._mean_command
        self._command_rise = max(change, decay * self._command_rise)
        self._command_fall = max(-change, decay * self._command_fall)

    def screen(self, value: float, dt: float, is_model_confirmed: bool) -> float:
        """Return `value`, or NaN if it carries no information."""
        estimate, last_value = self._estimate, self._last_value
        self.innovation = value - estimate.measurement
        self._track_repetition(value, dt)
        self._unused_time += dt
        self._stale_age += dt
        self.is_holding = self._stale_age < HOLDING_TIME
        if not abs(value) < MAX_MEASUREMENT:
            self.is_outlier = True
        elif not self.is_repeated or self.is_outlier:
            self.is_outlier = is_model_confirmed and self._is_impossible(value, last_value)
        self.outlier_time = self.outlier_time + dt if self.is_outlier else 0.0
        self._outlier_count = self._outlier_count + 1 if self.is_outlier else 0
        # A value that stays constant is a frozen sensor, which has its own detector.
        is_jump = self.is_outlier and isfinite(value) and self.constant_time < MAX_REPEAT_TIME
        self.outlier_fraction = filter_low_pass(
            self.outlier_fraction, 1.0 if is_jump else 0.0, dt, 1.0
        )
        if self.is_outlier:
            return nan
        if self.is_repeated:
            # A repeated nonzero value that disagrees with the model is stale. Zero can be true.
            is_stale = value != 0.0 and abs(self.innovation) > 3.0 * estimate.innovation_std
            # An encoder may repeat a count by chance, while the model is a few counts off.
            is_held = (
                not self._is_fast or abs(self.innovation) > MAX_CHANCE_COUNTS * self._resolution
            )
            if is_stale and is_held and is_model_confirmed:
                self._stale_age = 0.0
            if is_stale or self._unused_time <= self.refresh_time + 0.5 * dt:
                self._unseen_change += estimate.measurement_change
                return nan
        # A value that follows repetitions may be a mean over them, and so be out of date.
        slack, self._unseen_change, self._unused_time = 0.5 * self._unseen_change, 0.0, 0.0
        return value + clip(-self.innovation, min(slack, 0.0), max(slack, 0.0))

    def smooth(self, measurement: float) -> float:
        """Filter large noise for the law: gains that depend on the error would rectify it."""
        if isnan(measurement):
            return measurement
        max_peak = self._parameters.max_noise_peak
        retained = 1.0 - max_peak / max(self._estimate.noise_peak, max_peak)
        self._smoothed = measurement + retained * (self._smoothed - measurement)
        return self._smoothed

    def _track_repetition(self, value: float, dt: float) -> None:
        self.is_repeated = abs(value - self._last_value) < 1e-12  # a difference of angles rounds
        if self.is_repeated:
            self.constant_time += dt
            return
        if abs(value - self._last_value) < self._resolution:
            self._resolution = abs(value - self._last_value)
        self._last_value = value
        self._is_fast = self._is_fast or self.constant_time == self._last_hold_time == 0.0
        # An encoder repeats counts too, but of two successive values one lasts a single sample.
        self.refresh_time = min(self.constant_time, self._last_hold_time, MAX_REFRESH_TIME)
        self._last_hold_time, self.constant_time = self.constant_time, 0.0

    def _is_impossible(self, value: float, last_value: float) -> bool:
        parameters, estimate, size = self._parameters, self._estimate, abs(self.innovation)
        noise = 4.0 * min(estimate.innovation_std, MAX_GATE_STD)
        noise += 1.5 * min(estimate.noise_peak, 6.0 * estimate.noise_std)
        if self._resolution * estimate.period < MAX_COUNT_TRAVEL:
            noise = max(noise, 1.5 * self._resolution)
        # A full-scale load step, or a motor far lighter than its model, is no outlier.
        blind_time = estimate.period if self.is_outlier else self._unused_time
        # Zero is what a dropout reads. If it is a jam instead, the delay of a burst does no harm.
        reach = parameters.min_outlier + estimate.acceleration * blind_time
        self.threshold = noise + (parameters.min_dropout if value == 0.0 else reach)
        if self.outlier_fraction < 0.1 * estimate.period + 0.02 and not self.is_outlier:
            # A change of command can have far more effect than predicted, or none.
            swing = self._command_rise if self.innovation > 0.0 else self._command_fall
            self.threshold += parameters.command_allowance * swing
            self.threshold += max(
                get_sign(self.innovation) * (last_value - estimate.measurement), 0.0
            )
        if size <= self.threshold:
            return False
        if self._outlier_count == 0:
            self._first_innovation = self.innovation
        elif self._outlier_count == 1 and 1.3 < self.innovation / self._first_innovation < 4.0:
            return False  # a ramp is an acceleration; a sensor fault is a step
        # A jam does stop a shaft in one sample. The envelope covers a dead sensor.
        is_burst = self._outlier_count < BURST_LENGTH or self.outlier_time < MIN_BURST_TIME
        return abs(value) > noise or (is_burst and self.outlier_time < MAX_BURST_TIME)

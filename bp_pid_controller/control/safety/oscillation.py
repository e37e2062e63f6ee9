"""Detects a sustained oscillation of the control error that the setpoint does not explain."""

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import filter_low_pass, get_sign
from bp_pid_controller.control.parameters import SupervisorParameters

MIN_HALF_CYCLES = 4
FORCED_HALF_CYCLES = 14  # an oscillation that outlasts low gains for so long is forced by the load
MIN_SUSTAINED_RATIO = 0.7  # of the amplitude a cycle earlier


class OscillationDetector:
    def __init__(self, parameters: SupervisorParameters, estimate: Estimate) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self.is_detected = self.is_forced = False  # in this sample
        self.is_large = False
        self.amplitude = self.half_cycle_time = 0.0  # of the last half cycle
        self._count = 0
        self._error = self._sign = self._age = self._peak = self._earlier_amplitude = 0.0
        self._setpoint = self._setpoint_travel = self._forced_amplitude = 0.0

    def update(self, error: float, setpoint: float, dt: float) -> None:
        parameters, estimate = self._parameters, self._estimate
        self.is_detected = self.is_forced = False
        self._error = filter_low_pass(self._error, error, dt, 0.7 * estimate.period)
        self._age += dt
        self._setpoint_travel = max(self._setpoint_travel, abs(setpoint - self._setpoint))
        if self._age > parameters.recovery_time:
            self._forced_amplitude = 0.0
        noise = 2.5 * estimate.noise_std
        if self._error * self._sign > 0.0:
            self._peak = max(self._peak, abs(self._error))
        elif abs(self._error) > max(parameters.min_oscillation, noise):
            self.is_large = self._peak > parameters.large_oscillation + 2.0 * noise
            self._finish_half_cycle()
            self._sign, self._peak = get_sign(self._error), abs(self._error)
            self._setpoint, self._setpoint_travel, self._age = setpoint, 0.0, 0.0

    def _finish_half_cycle(self) -> None:
        estimate, peak = self._estimate, self._peak
        longest = self._parameters.max_half_cycle * (3.0 if self.is_large else 1.0)
        is_fast = self._age < max(8.0 * estimate.dead_time * estimate.period, longest)
        is_sustained = peak > MIN_SUSTAINED_RATIO * self._earlier_amplitude
        is_explained = self._setpoint_travel >= 0.5 * peak
        self._earlier_amplitude, self.amplitude = self.amplitude, peak
        self.half_cycle_time = self._age
        if not is_fast or peak <= self._forced_amplitude or (is_explained and not self.is_large):
            self._count = 0
        elif is_explained:
            return  # a setpoint step neither proves nor ends a large oscillation
        elif is_sustained:
            self._count += 1
            self.is_forced = self._count >= FORCED_HALF_CYCLES
            self.is_detected = self._count >= MIN_HALF_CYCLES and not self.is_forced
        elif self._count < MIN_HALF_CYCLES and not self.is_large:
            self._count = 0
        if self.is_forced:
            self._forced_amplitude, self._count = 2.0 * max(peak, self._earlier_amplitude), 0

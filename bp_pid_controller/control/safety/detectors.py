"""The fault detectors: each is a residual, a threshold, a debounce time and a fault.

They only report. The supervisor decides what follows.
"""

from math import isfinite

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import Debouncer, clip, filter_low_pass
from bp_pid_controller.control.outlier_gate import MAX_MEASUREMENT, OutlierGate
from bp_pid_controller.control.parameters import DetectorParameters
from bp_pid_controller.control.report import Reporter
from bp_pid_controller.control.safety.evidence import EvidenceMonitor
from bp_pid_controller.control.safety.limits import Limits
from bp_pid_controller.control.safety.test_signal import FULL_COMMAND, INACTIVE, TestSignal
from bp_pid_controller.control.status import Fault, Warn

FLIP_TOLERANCE = 0.3  # of the predicted speed


class Detector:
    def __init__(self, fault: Fault, debounce_time: float) -> None:
        self.fault = fault
        self.debouncer = Debouncer(debounce_time)
        self.residual = self.threshold = 0.0


class FaultDetectors:
    def __init__(
        self,
        parameters: DetectorParameters,
        reporter: Reporter,
        estimate: Estimate,
        gate: OutlierGate,
        limits: Limits,
        evidence: EvidenceMonitor,
        test: TestSignal,
    ) -> None:
        self._parameters = parameters
        self._reporter = reporter
        self._estimate = estimate
        self._gate = gate
        self._limits = limits
        self._evidence = evidence
        self._test = test
        self._invalid = Detector(Fault.INVALID, parameters.invalid_time)
        self._out_of_range = Detector(Fault.OUT_OF_RANGE, parameters.invalid_time)
        self._flipped = Detector(Fault.REVERSED, parameters.flip_time)
        self._frozen = Detector(Fault.STUCK, parameters.frozen_time)
        self._jumps = Detector(Fault.JUMPS, parameters.outlier_time)
        self._scatter = Detector(Fault.SCATTER, parameters.outlier_time)
        self._mirrored = Detector(Fault.REVERSED, 0.0)
        self._stall = Detector(Fault.STALL, 0.0)
        self._blocked = Detector(Fault.STALL, parameters.overload_time)
        self._stuck = Detector(Fault.STUCK, 0.0)
        self._overspeed = Detector(Fault.OVERSPEED, parameters.overspeed_time)
        self._overload = Detector(Fault.OVERLOAD, parameters.overload_time)
        self._saturation = Debouncer(parameters.saturation_time)
        self._overhauling = Debouncer(parameters.overspeed_time)
        self.tripped: Detector = self._invalid  # the first row that `update` found
        self.has_stall_fault = True
        self.is_scattered = False  # the noise hides any response
        self._initial_speed = 0.0  # of an overspeed
        self._dt = self._last_value = self._mean_step = 0.0
        self._has_tripped = self._was_held = False

    def reset(self) -> None:
        self.tripped.debouncer.duration = 0.0
        self.is_scattered = False

    def update(self, value: float, dt: float) -> bool:
        """Evaluate the table on the raw measurement `value`. Return True if a row trips."""
        self._dt, self._has_tripped = dt, False
        self._check_signal(value)
        self._check_response()
        self._check_load()
        return self._has_tripped

    def _check_signal(self, value: float) -> None:
        parameters, gate, estimate = self._parameters, self._gate, self._estimate
        size, predicted = abs(gate.innovation), estimate.measurement
        is_flipped = gate.is_outlier and abs(value + predicted) < FLIP_TOLERANCE * abs(predicted)
        is_frozen = gate.is_repeated and 0.0 < abs(value) < MAX_MEASUREMENT
        # The columns are: detector, whether it applies, residual, threshold.
        self._check(self._invalid, not isfinite(value), 1.0, 0.0)
        self._check(self._out_of_range, isfinite(value), abs(value), MAX_MEASUREMENT)
        self._check(self._flipped, is_flipped, size, gate.threshold)
        self._check(
            self._frozen, is_frozen, size, parameters.min_frozen_error + estimate.noise_peak
        )
        self._check(self._jumps, True, gate.outlier_fraction, parameters.max_outlier_fraction)
        # A swing that the command causes looks like noise, but it ends with the command.
        step = clip(abs(value - self._last_value), 0.0, 1.0)
        time_constant = max(parameters.step_time_constant, gate.refresh_time, 3.0 * self._dt)
        self._mean_step = filter_low_pass(self._mean_step, step, self._dt, time_constant)
        self._last_value = value
        is_lasting = self._mean_step > parameters.min_frozen_error
        self._check(
            self._scatter, is_lasting, self._evidence.response.threshold, parameters.max_scatter
        )
        self.is_scattered = self._scatter.debouncer.duration > 0.0

    def _check_response(self) -> None:
        test, evidence = self._test, self._evidence
        is_at_rest = abs(evidence.response.speed) <= 2.0 * evidence.response.threshold
        is_at_rest = is_at_rest and (self._reporter.speed == 0.0 or not self._gate.is_repeated)
        is_stalled = is_at_rest and test.bound.direction * self._limits.target > 0.0
        timeout = test.get_timeout()
        # A changing load can mimic a reversed response. For a known motor it is the likelier cause.
        allowed = 0.0 if test.overdue_time > timeout else 1.0 + evidence.is_identified()
        self._check(self._mirrored, True, evidence.reversal_count, allowed)
        self._check(self._stall, is_stalled and self.has_stall_fault, test.overdue_time, timeout)
        effort = abs(self._get_command())
        self._check(self._blocked, is_stalled and self.has_stall_fault, effort, FULL_COMMAND)
        # A shaft that has been held beyond the timeout may start again.
        is_held = is_stalled and not self.has_stall_fault
        self._was_held = test.overdue_time > timeout and (is_held or self._was_held)
        self._check(self._stuck, not (is_at_rest or self._was_held), test.overdue_time, timeout)

    def _check_load(self) -> None:
        limits, evidence, command = self._limits, self._evidence, self._get_command()
        speed, threshold = evidence.response.speed, 2.0 * evidence.response.threshold
        # Braking that works shows as a fall of the speed.
        if self._overspeed.debouncer.duration == 0.0:
            self._initial_speed = abs(speed)
        is_slowing = evidence.get_bound(-speed).rise.has_risen and abs(speed) <= self._initial_speed
        is_unchecked = abs(speed) > threshold and not (self._gate.is_outlier or is_slowing)
        is_backward = is_unchecked and command * speed < 0.0 and speed * limits.target <= 0.0
        self._check(self._overspeed, is_unchecked, abs(speed), limits.get_overspeed_threshold())
        self._check(
            self._overload, is_backward and self.has_stall_fault, abs(command), FULL_COMMAND
        )

        is_saturated = command >= limits.high or command <= limits.low
        is_saturated = is_saturated and abs(speed - limits.target) > threshold
        is_too_fast = is_saturated and is_unchecked and (speed - limits.target) * speed > 0.0
        is_overhauled = self._overhauling.update(is_too_fast, self._dt)
        if is_overhauled:
            self._reporter.warn(Warn.OVERHAULING, 0.0, 0.0)
        if self._saturation.update(is_saturated, self._dt) and not is_too_fast:
            self._reporter.warn(Warn.SATURATED, 0.0, self._parameters.saturation_time)

    def _get_command(self) -> float:
        """Return the last command, less any test signal."""
        return (
            self._reporter.command
            if self._test.phase == INACTIVE
            else self._test.get_initial_command()
        )

    def _check(self, detector: Detector, applies: bool, residual: float, threshold: float) -> None:
        detector.residual, detector.threshold = residual, threshold
        is_tripped = detector.debouncer.update(applies and residual > threshold, self._dt)
        if is_tripped and not self._has_tripped:
            self.tripped, self._has_tripped = detector, True

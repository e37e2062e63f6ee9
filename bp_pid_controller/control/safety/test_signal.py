"""A square wave, inside the envelope, that tests feedback which has not responded."""

from math import exp, inf

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import get_sign
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.parameters import TestSignalParameters
from bp_pid_controller.control.safety.envelope import Envelope
from bp_pid_controller.control.safety.evidence import EvidenceMonitor
from bp_pid_controller.control.safety.response import ResponseFilter
from bp_pid_controller.control.safety.speed_bound import SpeedBound
from bp_pid_controller.control.safety.test_effect import TestEffect

INACTIVE, DIP, PULSE = range(3)
MIN_EFFECT = 2.0  # response thresholds that a test must cause, for silence to be a fault
BOUND_TOLERANCE = 0.02  # speed, within which a phase has reached its aim
FULL_COMMAND = 0.99
FULL_AMPLITUDE = 2.0  # command


class TestSignal:
    """While it is active the control law is suspended.

    On a turning motor the amplitude grows from a barely visible one, and each phase changes the
    speed by a bounded swing. A shaft at rest gets the strongest pulses that the envelope allows,
    and coasts between them. Commands here are positive in the direction under test.
    """

    def __init__(
        self,
        parameters: TestSignalParameters,
        estimate: Estimate,
        history: History,
        envelope: Envelope,
    ) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self._history = history
        self._envelope = envelope
        self._evidence: EvidenceMonitor = envelope.evidence
        self._response: ResponseFilter = envelope.evidence.response
        self._effect = TestEffect(estimate)
        self.bound: SpeedBound = envelope.evidence.forward  # the direction under test
        self.phase: int = INACTIVE
        self.phase_count = 0  # of completed phases
        self.duration = 0.0  # s
        self.has_had_effect = False  # one that a working sensor must show
        self.overdue_time = 0.0  # s since then, with no movement of the measurement
        self.initial_load = self._initial_setpoint = 0.0
        self._base_command = self._amplitude = self._max_command = self._request = 0.0
        self._max_speed = self._initial_level = 0.0
        self._swing = 0.0  # infinite at rest
        self._is_clipped = False  # a larger amplitude would not change the command
        self._wait_time = 0.0  # s since the phase has had its effect

    def stop(self) -> None:
        self.suspend()
        self.overdue_time = 0.0

    def suspend(self) -> None:
        """Keep `overdue_time` for the next test, so that setpoint changes hide no fault."""
        self.phase, self.phase_count, self.duration, self.has_had_effect = INACTIVE, 0, 0.0, False

    def start(
        self, bound: SpeedBound, phase: int, setpoint: float, command: float, request: float
    ) -> None:
        """`command` is the one to vary, and `request` what the law had asked for."""
        self.suspend()
        if bound is not self.bound:
            self.overdue_time = 0.0
        self.bound, self._initial_setpoint = bound, setpoint
        self.initial_load = self._estimate.steady_load
        self._base_command = bound.direction * command
        # At a zero setpoint, never more than the law itself has asked for.
        self._request = 1.0 if setpoint != 0.0 else bound.direction * request
        self._max_speed = self._envelope.compute_speed_bound(bound)
        self._swing, self._amplitude = inf, FULL_AMPLITUDE
        threshold = self._response.threshold
        speed = abs(bound.measured) if self._evidence.is_confirmed else bound.measured
        if speed > threshold:
            self._swing = max(self._parameters.swing, 2.0 * MIN_EFFECT * threshold)
            self._amplitude = self._compute_visible_command()
            # A braked motor need not be reversed.
            level = max(bound.get_highest_speed(), bound.measured + 2.0 * self._swing)
            self._max_speed = min(self._max_speed, level + self._swing)
        self._start_phase(phase)

    def set_min_amplitude(self) -> None:
        """A measurement without noise shows the smallest change."""
        self._amplitude = self._parameters.min_amplitude

    def accept_movement(self) -> None:
        """The sensor is alive, though its sign is not known yet."""
        self.overdue_time, self._request = 0.0, 1.0
        has_followed = self.bound.measured < self._initial_level and self._effect.change > 0.0
        if self.phase == DIP and has_followed and not self._evidence.is_checking_polarity:
            self._wait_time = inf  # it has followed the dip, and will follow a pulse

    def is_outdated(self, setpoint: float) -> bool:
        """Whether the setpoint has changed so that the law should continue."""
        is_reversed = get_sign(setpoint) != get_sign(self._initial_setpoint)
        tolerance = self._parameters.swing if self.is_suspect() else BOUND_TOLERANCE
        return is_reversed or abs(setpoint - self._initial_setpoint) > tolerance

    def is_suspect(self) -> bool:
        """Whether this is more than the first dip, which healthy motors get too."""
        return self.phase == PULSE or self.phase_count > 0

    def get_initial_command(self) -> float:
        return self.bound.direction * self._base_command

    def get_timeout(self) -> float:
        """Through a noisy sensor, the response of a heavy motor needs long averaging."""
        is_noisy = self._estimate.noise_peak > 0.0
        averaging_time = 6.0 * self._response.time_constant if is_noisy else 0.0
        if self._evidence.is_identified():
            return max(self._parameters.timeout, averaging_time)
        return self._parameters.timeout + averaging_time

    def compute_command(self, dt: float) -> float:
        """Return a command in the user's direction, which the caller must clip to the envelope."""
        self.duration += dt
        if self.duration > dt:
            self._observe(dt)
        if self._is_phase_over(dt):
            self.phase_count += 1
            self._start_phase(DIP if self.phase == PULSE else PULSE)
        amplitude, response = self._amplitude, self._response
        # The amplitude must not grow much before the sensor can show its effect.
        sensor_time = max(response.refresh_time, 0.5 * response.time_constant)
        growth = exp(dt / max(self._parameters.growth_time, sensor_time))
        self._amplitude = min(amplitude * growth, FULL_AMPLITUDE)
        if self.phase == DIP:
            unclipped = self._base_command - amplitude
            command = max(unclipped, self._compute_min_command())
        else:
            unclipped = self._base_command + amplitude
            command = self.bound.compute_max_command(self._max_speed, 1.0, 0.0)
            command = min(unclipped, command, self._max_command)
        self._is_clipped = command != unclipped or amplitude == FULL_AMPLITUDE
        return self.bound.direction * command

    def _start_phase(self, phase: int) -> None:
        self.phase, self._wait_time = phase, 0.0
        self._initial_level = self.bound.measured - self._response.threshold
        if phase == PULSE:
            self._start_pulse()
        else:
            self._start_dip()

    def _start_pulse(self) -> None:
        """Each pulse is shorter and higher than the last."""
        bound, pulse_count = self.bound, 0.5 * self.phase_count
        self._effect.restart(self._get_last_drive(), self._estimate.damping)
        bound.prepare_pulse(self._max_speed, pulse_count)
        pulse_time = self._parameters.max_pulse_time / (1.0 + pulse_count)
        sample_count = max(pulse_time / self._estimate.period, 1.0)
        command = bound.compute_max_command(self._max_speed, sample_count, 0.0)
        self._max_command = min(command, self._request)

    def _start_dip(self) -> None:
        drive, damping = self._get_last_drive(), self._estimate.damping
        if self._is_forward():
            # What looks like a load, or like damping, may be the limit of the driver's supply.
            drive = min(drive, self._estimate.compute_resistance(self.bound.measured))
            if self.phase_count > 1 or self._base_command >= FULL_COMMAND:
                drive, damping = min(drive, 0.0), 0.0
            opposite = self._evidence.get_bound(-self.bound.direction)
            opposite.discard_assisting_load(self._envelope.compute_speed_bound(opposite), 0.0)
        self._effect.restart(-drive, damping)

    def _observe(self, dt: float) -> None:
        effect, bound, threshold = self._effect, self.bound, self._response.threshold
        is_pulse, is_turning = self.phase == PULSE, self._swing < inf
        effect.advance(self._get_last_drive() if is_pulse else -self._get_last_drive())
        is_at_bound = is_pulse and self._max_speed - bound.get_highest_speed() < BOUND_TOLERANCE
        required_change = min(2.0 * MIN_EFFECT * threshold, self._swing - BOUND_TOLERANCE)
        is_settled = effect.rate * self._parameters.timeout < threshold
        is_exhausted = self._is_clipped and (is_settled or not (is_pulse or self._is_forward()))
        is_complete = (
            is_at_bound or is_exhausted or (is_turning and effect.change > required_change)
        )
        if self._wait_time > 0.0 or is_complete:
            self._wait_time += dt
        # The correlation test starts again once the closed loop has had its last effect.
        is_first_dip = not is_pulse and self.phase_count < 2
        if is_first_dip and 0.0 <= self._wait_time - self._get_response_time() < dt:
            self._evidence.correlation.reset()
        is_visible = effect.change > MIN_EFFECT * threshold or is_at_bound or bound.is_ignored()
        # Only less drive, or more braking, is certain to change the speed of a turning motor.
        is_certain = not is_turning or is_pulse != self._is_forward()
        if self.overdue_time > 0.0 or (is_visible and is_certain):
            self.overdue_time, self.has_had_effect = self.overdue_time + dt, True

    def _is_phase_over(self, dt: float) -> bool:
        response_time = self._get_response_time()
        if self.phase == DIP:
            # The last pulse comes as late as its response can still prevent the fault.
            remaining_time = self.get_timeout() - self.overdue_time - response_time
            is_last = 0.0 <= remaining_time < dt and self._wait_time > 0.0
            return is_last or self._wait_time > response_time + self._parameters.coast_time
        if self._swing == inf and not self._evidence.is_identified():
            return self._wait_time > 0.0
        # A stall that is no fault: press steadily.
        return self._wait_time > response_time and self.overdue_time < self.get_timeout()

    def _compute_min_command(self) -> float:
        """Return the lowest command of a dip. It never adds to an overhauling load."""
        estimate, parameters = self._estimate, self._parameters
        if self._swing == inf:
            drive = self.bound.get_holding_drive() - parameters.slowing_drive
        else:  # slowly, because the motor may be much lighter than its model
            duration = max(parameters.dip_time, estimate.dead_time * estimate.period)
            drive = -self._effect.compute_drive(self._swing, duration)
        return estimate.convert_to_command(max(drive, -1.0 if self._is_forward() else 0.0))

    def _compute_visible_command(self) -> float:
        """Return the change of command that moves the measurement by its threshold."""
        estimate, response = self._estimate, self._response
        duration = estimate.dead_time * estimate.period + response.time_constant
        return response.threshold * (estimate.damping + 0.5 / (estimate.acceleration * duration))

    def _get_response_time(self) -> float:
        return self._evidence.get_response_time() + self._response.time_constant

    def _get_last_drive(self) -> float:
        return self._estimate.convert_to_drive(self.bound.direction * self._history.commands.get(0))

    def _is_forward(self) -> bool:
        """Whether the motor turns in the direction under test."""
        return self._swing < inf and self.bound.measured > 0.0

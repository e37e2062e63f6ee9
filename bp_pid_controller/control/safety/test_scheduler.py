"""Decides when a test signal starts, and when the control law continues."""

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import Debouncer
from bp_pid_controller.control.laws.control_law import ControlLaw
from bp_pid_controller.control.learning.load_network import LoadNetwork
from bp_pid_controller.control.outlier_gate import OutlierGate
from bp_pid_controller.control.parameters import Parameters
from bp_pid_controller.control.report import Reporter
from bp_pid_controller.control.safety.envelope import Envelope
from bp_pid_controller.control.safety.evidence import EvidenceMonitor
from bp_pid_controller.control.safety.limits import Limits
from bp_pid_controller.control.safety.speed_bound import SpeedBound
from bp_pid_controller.control.safety.test_signal import DIP, INACTIVE, PULSE, TestSignal
from bp_pid_controller.control.status import Warn

MAX_IDLE_PHASES = 3  # of a test that the limits leave without effect
MAX_POLARITY_PHASES = 5  # for which a brake is disturbed without a result
MAX_RESUME_TIME = 0.5  # s of test, after which the law's own load estimate is out of date


class TestScheduler:
    """The reasons for a test: saturation, no response, a constant measurement, a drifting model."""

    def __init__(
        self,
        parameters: Parameters,
        reporter: Reporter,
        estimate: Estimate,
        gate: OutlierGate,
        limits: Limits,
        envelope: Envelope,
        test: TestSignal,
        load_network: LoadNetwork,
    ) -> None:
        self._constant_time: float = parameters.test_signal.constant_time
        self._margin: float = parameters.envelope.margin
        self._reporter = reporter
        self._estimate = estimate
        self._gate = gate
        self._limits = limits
        self._envelope = envelope
        self._evidence: EvidenceMonitor = envelope.evidence
        self._test = test
        self._load_network = load_network
        self._saturation = Debouncer(0.0)
        self._tested_direction = self._tested_level = 0.0  # of the present saturation
        self._effort = Debouncer(0.0)
        self._last_direction = self._last_setpoint = 0.0
        self._is_constant = False  # the reason for the test

    def update(self, law: ControlLaw, requested: float, may_start: bool, dt: float) -> None:
        """`requested` is the last command of `law`, before the limits."""
        test = self._test
        if test.phase != INACTIVE:
            self._update_test(law)
            return
        if test.bound.has_responded or self._evidence.movement.has_moved:
            test.stop()
        if test.overdue_time > 0.0 and test.bound.direction * self._limits.target > 0.0:
            test.overdue_time += dt  # a test was interrupted, and there is still no response
        if may_start:
            self._start_test(law, requested, dt)

    def _start_test(self, law: ControlLaw, requested: float, dt: float) -> None:
        evidence, gate, test, limits = self._evidence, self._gate, self._test, self._limits
        speed, threshold = evidence.response.speed, evidence.response.threshold
        command, target, bound = (
            self._reporter.command,
            limits.target,
            evidence.get_bound(requested),
        )
        error, is_turning = bound.direction * (target - speed), abs(speed) > threshold
        is_on_target = abs(error) < threshold and is_turning and speed * target > 0.0
        is_saturated = 0.0 < limits.get_limit(bound.direction) <= bound.direction * command
        is_untested = self._update_saturation(bound, is_saturated, error, dt)
        is_unresponsive = self._update_effort(bound, dt) or evidence.reversal_count > 0
        is_needed = (bound.direction * target > 0.0 or is_turning) and error > -threshold
        is_repeated = gate.constant_time > self._constant_time + gate.refresh_time
        is_repeated = is_repeated and self._reporter.speed * target > 0.0 and not gate.is_outlier
        self._is_constant = is_repeated and not is_unresponsive
        if evidence.is_settling():
            return
        if is_untested:
            self._mark_tested(bound)
            # A reversed motor at full command looks like a load that overpowers the brake.
            evidence.is_checking_polarity = bound.measured < -threshold
            evidence.correlation.reset()
        if is_untested or (is_unresponsive and is_saturated and is_turning):
            test.start(bound, DIP, self._get_setpoint(), command, requested)
        elif is_unresponsive and is_needed and not is_on_target:
            self._load_network.invalidate()
            test.start(bound, PULSE, self._get_setpoint(), command, requested)
        elif self._is_constant:
            test.start(evidence.get_bound(target), DIP, self._get_setpoint(), command, requested)
            if test.bound.residual < self._margin:  # the measurement is plausible
                test.set_min_amplitude()
        elif is_on_target and self._envelope.is_drifting():
            command = self._estimate.compute_holding_command(speed, law.get_load())
            test.start(evidence.get_bound(target), DIP, self._get_setpoint(), command, requested)

    def _update_saturation(
        self, bound: SpeedBound, is_saturated: bool, error: float, dt: float
    ) -> bool:
        """Each saturation is tested once: false evidence of a full load leaves no residual."""
        threshold = self._evidence.response.threshold
        has_fallen = bound.measured < self._tested_level - self._margin
        if self._tested_direction != bound.direction or error < threshold or has_fallen:
            self._tested_direction = 0.0
        if is_saturated and bound.rise.has_risen:
            self._mark_tested(bound)
        wait_time = self._compute_wait_time()
        extra_time = self._constant_time if bound.measured > -threshold else wait_time
        self._saturation.debounce_time = wait_time + extra_time
        is_untested = is_saturated and error > 2.0 * threshold and self._tested_direction == 0.0
        return self._saturation.update(is_untested, dt)

    def _get_setpoint(self) -> float:
        return self._limits.setpoint if self._reporter.fault.code is None else 0.0

    def _mark_tested(self, bound: SpeedBound) -> None:
        self._tested_direction, self._tested_level = bound.direction, bound.measured

    def _update_effort(self, bound: SpeedBound, dt: float) -> bool:
        """Whether the law's present effort has had no response. The residual may be older."""
        has_stepped = abs(self._limits.setpoint - self._last_setpoint) >= self._margin / 3.0
        is_steady = bound.direction == self._last_direction and not has_stepped
        self._last_direction, self._last_setpoint = bound.direction, self._limits.setpoint
        self._effort.debounce_time = self._compute_wait_time()
        return self._effort.update(is_steady, dt) and self._envelope.is_unresponsive(bound)

    def _compute_wait_time(self) -> float:
        """Return the time within which the last command has a visible effect on a healthy motor."""
        evidence = self._evidence
        if not evidence.is_confirmed:
            return evidence.get_response_time()
        rate = evidence.forward.acceleration * max(abs(self._reporter.command), self._margin)
        return evidence.get_response_time() + min(2.0 * evidence.response.threshold / rate, 1.0)

    def _update_test(self, law: ControlLaw) -> None:
        evidence, test, bound = self._evidence, self._test, self._test.bound
        has_moved, is_turning = (
            evidence.movement.has_moved,
            bound.measured > evidence.response.threshold,
        )
        if test.phase == DIP and has_moved and is_turning and evidence.is_confirmed:
            evidence.accept_speed(test.initial_load)  # a failed sensor cannot fall on command
        if has_moved or bound.has_responded:
            test.accept_movement()
        if test.phase_count > MAX_POLARITY_PHASES and evidence.reversal_count == 0:
            evidence.is_checking_polarity = False
        is_finished = self._is_finished()
        if not (is_finished or test.is_outdated(self._get_setpoint())):
            if test.phase_count > 1:
                self._reporter.warn(
                    Warn.NO_RESPONSE, bound.direction * bound.prediction.filtered, 0.0
                )
            return
        if test.duration > MAX_RESUME_TIME:
            law.transfer(self._estimate.speed, self._estimate.load)
        else:
            law.resume()
        bound.silent_time, evidence.is_checking_polarity = 0.0, False
        if is_finished:
            test.stop()
        else:
            test.suspend()

    def _is_finished(self) -> bool:
        evidence, test = self._evidence, self._test
        has_responded = test.bound.has_responded and not evidence.is_checking_polarity
        has_changed = self._is_constant and not self._gate.is_repeated
        is_ineffective = test.phase_count > MAX_IDLE_PHASES and not test.has_had_effect
        is_at_rest = abs(test.bound.measured) < evidence.response.threshold and test.phase_count > 2
        is_parked = is_at_rest and self._limits.target == 0.0 and evidence.reversal_count == 0
        return has_responded or has_changed or is_ineffective or is_parked

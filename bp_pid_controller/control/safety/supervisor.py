"""The state machine. It alone changes the mode, selects the law, and rolls back."""

from math import isnan

from bp_core.network.online import OnlineNetwork
from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.estimation.estimator import Estimator
from bp_pid_controller.control.filters import clip, filter_low_pass
from bp_pid_controller.control.laws.control_law import ControlLaw
from bp_pid_controller.control.laws.fixed import FixedLaw
from bp_pid_controller.control.laws.model_based import ModelBasedLaw
from bp_pid_controller.control.laws.standstill import StandstillRamp
from bp_pid_controller.control.outlier_gate import OutlierGate
from bp_pid_controller.control.parameters import Parameters, SupervisorParameters
from bp_pid_controller.control.report import Reporter
from bp_pid_controller.control.safety.checkpoint import Checkpoint
from bp_pid_controller.control.safety.degradation import Degradation
from bp_pid_controller.control.safety.detectors import FaultDetectors
from bp_pid_controller.control.safety.envelope import Envelope
from bp_pid_controller.control.safety.evidence import EvidenceMonitor
from bp_pid_controller.control.safety.limits import MOVING_SPEED, Limits
from bp_pid_controller.control.safety.test_scheduler import TestScheduler
from bp_pid_controller.control.safety.test_signal import INACTIVE, TestSignal
from bp_pid_controller.control.status import Fault, Mode

IDENTIFIED_NOVELTY = 0.1


class Supervisor:
    def __init__(
        self,
        parameters: Parameters,
        reporter: Reporter,
        estimator: Estimator,
        gate: OutlierGate,
        limits: Limits,
        envelope: Envelope,
        tuner_law: ControlLaw,
        model_law: ModelBasedLaw,
        network: OnlineNetwork,
    ) -> None:
        """`tuner_law` is `model_law` under the model-based tuners. `network` holds its weights."""
        self._parameters: SupervisorParameters = parameters.supervisor
        self._open_loop_time: float = parameters.detector.open_loop_time
        self._reporter = reporter
        self._estimator = estimator
        self._estimate: Estimate = estimator.estimate
        self._gate = gate
        self._limits = limits
        self._envelope = envelope
        self._evidence: EvidenceMonitor = envelope.evidence
        self.requested = 0.0  # the last command of the law, before the limits
        self._tuner_law = tuner_law
        self._model_law = model_law
        self._fallback_law = FixedLaw(self._estimate)
        self._degradation = Degradation(
            parameters.supervisor, reporter, estimator, model_law.limiter
        )
        self.law = tuner_law
        self.standstill = StandstillRamp(parameters.standstill, self._estimate)
        self.test = TestSignal(parameters.test_signal, self._estimate, estimator.history, envelope)
        self._test_scheduler = TestScheduler(
            parameters,
            reporter,
            self._estimate,
            gate,
            limits,
            envelope,
            self.test,
            model_law.load_network,
        )
        self.detectors = FaultDetectors(
            parameters.detector,
            reporter,
            self._estimate,
            gate,
            limits,
            self._evidence,
            self.test,
        )
        # A fault is known some time after it began, so the older of two copies is the safe one.
        self.safe_checkpoint = Checkpoint(estimator, network, model_law.load_network)
        self._recent_checkpoint = Checkpoint(estimator, network, model_law.load_network)
        self.mode: Mode = Mode.IDLE
        self.is_learning = True
        self.is_disabled = False  # a fault of the feedback: the command is zero
        self.is_open_loop = False  # outliers have lasted too long to run on the model
        self._stall_direction = 0.0  # of a stall that no response has followed
        self._checkpoint_age = self._mean_command = self._mean_speed = 0.0
        self._is_sparse = False

    def is_suspect(self) -> bool:
        """Whether what is learned now may turn out to come from failed feedback."""
        return self.is_open_loop or self.test.is_suspect()

    def is_law_active(self) -> bool:
        return not (self.is_open_loop or self.standstill.is_active or self.test.phase != INACTIVE)

    def may_adapt(self) -> bool:
        # An unknown motor has to be identified from the test signal. The checkpoint is older.
        is_unreliable = (
            self.is_open_loop
            or self.test.phase != INACTIVE
            or self._evidence.is_polarity_uncertain()
        )
        is_unreliable = is_unreliable or (self._is_sparse and self._limits.target == 0.0)
        return self.is_learning and not (is_unreliable and self._evidence.is_identified())

    def start(self, speed: float, load: float) -> None:
        self.standstill.reset()
        self.is_open_loop = False
        self.law.transfer(speed, load)
        if self.mode is Mode.IDLE:
            self.mode = Mode.IDENTIFYING

    def pause(self) -> None:
        if not self._evidence.is_confirmed and self._evidence.get_silent_time() > 0.0:
            self.roll_back()
        if self._reporter.fault.code is None:
            self.mode = Mode.IDLE

    def clear_fault(self) -> None:
        if self._reporter.fault.code is not None:
            self._evidence.invalidate()  # the wiring may have been changed
            self.test.stop()
            self.detectors.reset()
            self._gate.outlier_fraction = 0.0
            self._estimator.reset_noise_peak()
        self._reporter.fault.clear()
        self._reporter.warning.clear()
        self.mode, self.is_disabled, self._stall_direction = Mode.IDLE, False, 0.0

    def set_learning(self, is_learning: bool) -> None:
        if self.is_learning and not is_learning:
            if self.is_suspect():
                self.roll_back()
            self._estimator.stop_selection()
            self.save_checkpoints()
        self.is_learning = is_learning

    def save_checkpoints(self) -> None:
        self.safe_checkpoint.save()
        self._recent_checkpoint.save()
        self._checkpoint_age = 0.0

    def roll_back(self) -> None:
        self.safe_checkpoint.load()
        self._recent_checkpoint.save()
        self._model_law.gain_learner.reset()

    def select_setpoint(self, setpoint: float) -> float:
        """Return the setpoint to follow: zero under a fault, so that the brake stays on."""
        if self.mode is Mode.STALLED and setpoint * self._stall_direction < 0.0:
            self._reporter.fault.clear()
            self.mode = Mode.RUNNING
        return setpoint if self._reporter.fault.code is None else 0.0

    def update(self, value: float, measurement: float, dt: float) -> None:
        """Take the raw `value` and the screened `measurement`, before the command is computed."""
        evidence, estimate = self._evidence, self._estimate
        if evidence.forward.has_responded or evidence.backward.has_responded:
            self._stall_direction = self._stall_direction if self.mode is Mode.STALLED else 0.0
        was_open_loop, self.is_open_loop = (
            self.is_open_loop,
            self._gate.outlier_time > self._open_loop_time,
        )
        self.is_open_loop = self.is_open_loop or self.detectors.is_scattered
        if was_open_loop and not self.is_open_loop:
            self.law.transfer(
                measurement if not isnan(measurement) else estimate.speed, estimate.load
            )
        may_test = not (self.is_open_loop or self.standstill.is_active)
        self._test_scheduler.update(self.law, self.requested, may_test, dt)
        evidence.is_testing = self.test.phase != INACTIVE
        if self.detectors.update(value, dt):
            self._handle_fault(self.detectors.tripped.fault)
        self._update_standstill(estimate.filtered_speed if isnan(measurement) else measurement, dt)
        if self.is_law_active():
            self._select_law()
        if self._reporter.fault.code is not None:
            return
        if self.standstill.is_active:
            self.mode = Mode.STANDSTILL
        elif self._degradation.is_degraded:
            self.mode = Mode.DEGRADED
        elif evidence.is_confirmed and (
            estimate.novelty < IDENTIFIED_NOVELTY or not self.is_learning
        ):
            self.mode = Mode.RUNNING
        else:
            self.mode = Mode.IDENTIFYING

    def finish_sample(self, dt: float) -> None:
        """After the estimator's update: watch for oscillation, and keep the checkpoints."""
        envelope, evidence = self._envelope, self._evidence
        if self.is_law_active():
            time_constant = self._parameters.mean_load_time
            self._mean_command = filter_low_pass(
                self._mean_command, self._reporter.command, dt, time_constant
            )
            self._mean_speed = filter_low_pass(
                self._mean_speed, self._estimate.speed, dt, time_constant
            )
            is_scheduled = self.law is self._model_law
            self._degradation.update(
                self.law.error, self._limits.target, is_scheduled, self.is_learning, dt
            )
        is_silent = evidence.is_polarity_uncertain() or (
            envelope.is_unresponsive(evidence.forward)
            or envelope.is_unresponsive(evidence.backward)
        )
        self._checkpoint_age += dt
        is_due = self._checkpoint_age > self._parameters.checkpoint_interval
        if is_due and not (is_silent or self.is_suspect() or self._gate.is_outlier):
            self.safe_checkpoint, self._recent_checkpoint = (
                self._recent_checkpoint,
                self.safe_checkpoint,
            )
            self._recent_checkpoint.save()
            self._checkpoint_age = 0.0

    def _update_standstill(self, speed: float, dt: float) -> None:
        standstill = self.standstill
        if self._limits.target != 0.0:
            if standstill.is_active:
                self.law.transfer(0.0, standstill.stop())
            standstill.reset()
            return
        standstill.observe(speed, dt)
        if self._is_sparse and self._reporter.command * self._reporter.speed > 0.0:
            # A held value has wound the integral up, and the command itself turns the shaft.
            self._fallback_law.unwind(dt / (dt + self._parameters.max_half_cycle))
        # The integral of an unsigned, a held, a noisy or a failed measurement is no position.
        is_verified = self._evidence.is_confirmed and self._reporter.fault.code is None
        is_held = self._is_sparse or self._gate.refresh_time > 2.5 * self._estimate.period
        is_held = is_held or (self._gate.is_repeated and self._reporter.speed != 0.0)
        is_integrable = is_verified and self._limits.is_signed and not is_held
        is_noisy = (
            self._estimate.noise_peak > MOVING_SPEED and not self._evidence.response.is_quantized
        )
        is_integrable = is_integrable and not is_noisy
        standstill.hold_position(speed, is_integrable and self._evidence.reversal_count == 0, dt)
        if standstill.is_active and standstill.has_moved:
            self.law.transfer(0.0, standstill.stop())
        elif standstill.is_still and self.is_law_active():
            standstill.start(self._reporter.command)

    def _select_law(self) -> None:
        """The conservative PI serves while degraded, and where a sensor's updates become sparse."""
        estimate, target = self._estimate, self._limits.target
        crawl_speed = self._parameters.sparse_speed * (2.0 if self._is_sparse else 1.0)
        is_slow = abs(target) < self._parameters.sparse_speed and abs(estimate.speed) < crawl_speed
        self._is_sparse = is_slow and self._gate.is_holding
        if (self._degradation.is_degraded or self._is_sparse) == (self.law is self._fallback_law):
            return
        if self.law is self._fallback_law:
            self._tuner_law.transfer(estimate.speed, self.law.get_load())
            self.law = self._tuner_law
            return
        # Under torque drive the integral gain must be lower, for the same damping.
        kp, max_ki = self._parameters.degraded_kp, self._parameters.degraded_ki
        ki = kp * estimate.acceleration * (estimate.damping + 0.5 * kp)
        self._fallback_law.set_gains(kp, clip(ki, max_ki / 3.0, max_ki), 0.0)
        # The law's own load is steady only once the shaft has stopped.
        is_parked = self._is_sparse and self.standstill.has_stopped
        load = estimate.convert_to_drive(self._mean_command) - estimate.compute_resistance(
            self._mean_speed
        )
        self._fallback_law.transfer(target, self.law.get_load() if is_parked else load)
        self.law = self._fallback_law

    def _handle_fault(self, fault: Fault) -> None:
        reporter, detector = self._reporter, self.detectors.tripped
        is_feedback_trusted = fault is Fault.OVERSPEED or fault is Fault.OVERLOAD
        # While the polarity is uncertain, its own detector decides.
        is_deferred = reporter.fault.code is not None or self._evidence.reversal_count > 0
        if is_feedback_trusted and is_deferred:
            return
        self.mode = Mode.FAULT
        if fault is Fault.STALL and self._stall_direction == -self.test.bound.direction:
            fault = Fault.STALL_BOTH_DIRECTIONS
        elif fault is Fault.STALL:
            self.mode, self._stall_direction = Mode.STALLED, self.test.bound.direction
        reporter.raise_fault(fault, detector.residual, detector.threshold)
        if is_feedback_trusted:
            return
        self.roll_back()
        self.test.stop()
        self._evidence.is_checking_polarity = False
        self.is_disabled = self.mode is Mode.FAULT
        # A stalled shaft is released, and held at zero speed only if it then moves.
        self._limits.restart(0.0)
        self.standstill.reset()
        self.standstill.start(0.0)

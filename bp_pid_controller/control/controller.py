"""One sample, in one direction: measurement, estimate, supervisor, law, envelope, command.

Estimation and learning run in `learn`, after the command has been sent.
"""

from math import isfinite, nan

from bp_core.network.online import OnlineNetwork
from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.estimation.estimator import Estimator
from bp_pid_controller.control.filters import clip
from bp_pid_controller.control.laws.classic import NeuronLaw, TextbookLaw
from bp_pid_controller.control.laws.control_law import ControlLaw
from bp_pid_controller.control.laws.fixed import FixedLaw
from bp_pid_controller.control.laws.model_based import ModelBasedLaw
from bp_pid_controller.control.measurement import MAX_BRIDGED_COUNT, SampleClock
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.outlier_gate import MAX_MEASUREMENT, OutlierGate
from bp_pid_controller.control.parameters import Parameters
from bp_pid_controller.control.report import Reporter
from bp_pid_controller.control.safety.checkpoint import Checkpoint
from bp_pid_controller.control.safety.envelope import Envelope
from bp_pid_controller.control.safety.evidence import EvidenceMonitor
from bp_pid_controller.control.safety.limits import Limits
from bp_pid_controller.control.safety.supervisor import Supervisor
from bp_pid_controller.control.safety.test_signal import INACTIVE
from bp_pid_controller.control.status import Warn

MAX_REST_NOISE = 0.03  # the largest first measurement that is taken for noise at standstill


class Controller:
    """`step` and `compute_command` take and return the user's units."""

    def __init__(
        self,
        parameters: Parameters,
        tuner: str,
        max_speed: float,
        max_command: float,
        is_signed: bool,
        is_bidirectional: bool,
    ) -> None:
        self._max_speed = max_speed
        self._max_command = max_command
        self._history = History()
        self._clock = SampleClock(parameters.measurement)
        self.reporter = Reporter()
        self.estimator = Estimator(parameters, self._history)
        self.estimate: Estimate = self.estimator.estimate
        self._gate = OutlierGate(parameters.measurement, self.estimate)
        self.limits = Limits(self.reporter, is_signed, is_bidirectional)
        self.evidence = EvidenceMonitor(
            parameters.envelope, self.estimate, self._history, self.limits
        )
        self.envelope = Envelope(parameters.envelope, self.estimate, self.limits, self.evidence)
        model_law = ModelBasedLaw(parameters, self.estimator, self._history, tuner != "model")
        self.model_law: ModelBasedLaw = model_law
        self.tuner_law: ControlLaw = model_law
        self.network: OnlineNetwork = model_law.scheduler.network  # the tuner's own weights
        if tuner == "fixed":
            self.tuner_law = FixedLaw(self.estimate)
        elif tuner == "textbook":
            textbook = TextbookLaw(self.estimate)
            self.tuner_law, self.network = textbook, textbook.network
        elif tuner == "neuron":
            neuron = NeuronLaw(self.estimate)
            self.tuner_law, self.network = neuron, neuron.network
        self.supervisor = Supervisor(
            parameters,
            self.reporter,
            self.estimator,
            self._gate,
            self.limits,
            self.envelope,
            self.tuner_law,
            model_law,
            self.network,
        )
        self._command = self._measurement = self._known_load = self._dt = 0.0
        self._is_running = self._is_pending = self._has_law_run = False

    def step(self, setpoint: float, speed: float, dt: float) -> float:
        command = self.compute_command(setpoint, speed, dt)
        self.learn()
        return command

    def compute_command(self, setpoint: float, speed: float, dt: float) -> float:
        self.learn()
        if self.supervisor.is_disabled:
            return 0.0
        clock = self._clock
        sample_count = clock.update(speed / self._max_speed, dt)
        if sample_count > 0:
            self._process_sample(setpoint / self._max_speed, sample_count, dt)
        elif clock.is_stopped():
            self.reporter.warn(Warn.CLOCK_STOPPED, dt, 0.0)
            self.stop()
        return self._command * self._max_command

    def learn(self) -> None:
        if not self._is_pending:
            return
        self._is_pending = False
        supervisor = self.supervisor
        if self._has_law_run:
            supervisor.law.finish_sample(self._command, supervisor.may_adapt())
        self._advance_models(self._measurement)
        supervisor.finish_sample(self._dt)
        if not self.estimator.is_finite():
            self._recover()

    def stop(self) -> None:
        """The motor gets zero. The next sample takes over at its speed."""
        self.learn()
        self._is_running, self._command = False, 0.0
        self.supervisor.pause()

    def restore(self, checkpoint: Checkpoint) -> None:
        """Load what was learned earlier. It has no authority until the motor has responded."""
        self._is_running = self._is_pending = False
        self.estimator.change_period(checkpoint.model.period)
        checkpoint.load()
        self.model_law.gain_learner.reset()
        self.supervisor.save_checkpoints()
        self.supervisor.test.stop()
        self.evidence.invalidate()

    def _process_sample(self, setpoint: float, sample_count: int, dt: float) -> None:
        clock, limits, supervisor, reporter = (
            self._clock,
            self.limits,
            self.supervisor,
            self.reporter,
        )
        gate, evidence, estimate = self._gate, self.evidence, self.estimate
        value, self._dt = limits.apply_sign(clock.speed), clock.elapsed
        reporter.warning.advance(clock.elapsed)
        reporter.speed, reporter.command = value, self._command
        limits.accept_setpoint(setpoint, clock.elapsed)
        reporter.setpoint = limits.setpoint
        if clock.is_gap:
            reporter.warn(Warn.GAP, dt, 0.0)
            self.stop()
        self._synchronize(value, sample_count)

        measurement = gate.screen(value, clock.elapsed, evidence.is_confirmed)
        if gate.is_outlier:
            reporter.warn(Warn.OUTLIER, gate.innovation, gate.threshold)
        self.estimator.observe_scatter(measurement, clock.elapsed)
        evidence.response.refresh_time = gate.refresh_time
        if gate.refresh_time > 2.5 * estimate.period and supervisor.may_adapt():
            self.estimator.discard_repetitions()
        is_overdue = (
            gate.constant_time > gate.refresh_time + estimate.period and not gate.is_outlier
        )
        # Only the model-based law observes the load. A PID's integral also holds its transient.
        is_observed = supervisor.law is self.model_law
        load = self.model_law.get_load() if is_observed else estimate.steady_load
        evidence.observe(value if is_overdue else measurement, gate.is_outlier, load, clock.elapsed)
        is_trusted = supervisor.may_adapt() and not evidence.is_polarity_uncertain()
        if is_trusted and self.estimator.detect_inertia_drop(measurement):
            supervisor.law.resume()
        speed = estimate.filtered_speed if gate.is_outlier else value
        setpoint = supervisor.select_setpoint(limits.setpoint)
        limits.update(setpoint, speed, estimate.noise_peak, self._command, self._dt)
        supervisor.update(value, measurement, clock.elapsed)
        self._measurement, self._is_pending = measurement, not supervisor.is_disabled
        smoothed = gate.smooth(measurement)
        self._command = 0.0 if supervisor.is_disabled else self._select_command(smoothed)

    def _select_command(self, measurement: float) -> float:
        supervisor, envelope, target = self.supervisor, self.envelope, self.limits.target
        law, test, evidence = supervisor.law, supervisor.test, self.evidence
        self._has_law_run = supervisor.is_law_active()
        known_load = 0.0
        if self._has_law_run and law is self.model_law:
            known_load = self.model_law.load_network.feedforward
        law.high = envelope.compute_max_command(evidence.forward, known_load)
        law.low = -envelope.compute_max_command(evidence.backward, known_load)
        command = 0.0
        if self._has_law_run:
            command = law.compute_command(
                target + supervisor.standstill.correction, measurement, self._dt
            )
        elif test.phase != INACTIVE:
            command = test.compute_command(self._dt)
        elif not supervisor.is_open_loop:
            command = supervisor.standstill.compute_command(self._dt)
        self._known_load = known_load
        if self._has_law_run:
            supervisor.requested = command
        if not isfinite(command):
            self._recover()
            return 0.0
        return clip(command, law.low, law.high) + 0.0  # never -0.0

    def _synchronize(self, value: float, sample_count: int) -> None:
        """Bring the models to the present sample, by bridging the dropped ones or by a restart."""
        clock, estimator, supervisor = self._clock, self.estimator, self.supervisor
        is_new_rate = not clock.is_same_rate(self.estimate.period)
        if self._is_running and not is_new_rate and sample_count <= MAX_BRIDGED_COUNT:
            if supervisor.is_learning:
                estimator.follow_period(clock.period)
            for _ in range(sample_count - 1):
                self._has_law_run = supervisor.is_law_active()
                if self._has_law_run:
                    supervisor.law.bridge_sample(self._command)
                self._advance_models(nan)
            return
        load = supervisor.law.get_load() if self._is_running else 0.0
        if is_new_rate or self.estimate.novelty == 1.0:
            estimator.change_period(clock.period)
        is_at_rest = abs(value) < min(3.0 * self.estimate.noise_std, MAX_REST_NOISE)
        speed = value if abs(value) < MAX_MEASUREMENT and not is_at_rest else 0.0
        command = self.estimate.compute_holding_command(speed, load)
        self._history.reset(command)
        estimator.restart(speed, load)
        if supervisor.is_learning and not self.evidence.is_confirmed:
            estimator.inflate_parameter_covariance()
        self._gate.restart(command)
        if not self._is_running:
            self.limits.restart(speed)
        self.evidence.restart(speed)
        self.model_law.load_network.invalidate()
        supervisor.start(speed, load)
        self._is_running = True

    def _advance_models(self, measurement: float) -> None:
        supervisor = self.supervisor
        self._history.push(measurement, self._command, self._known_load)
        self._gate.record_command(self._command)
        self.estimator.update(self.limits.target, supervisor.may_adapt())
        self.evidence.advance()
        if self._has_law_run and self.estimator.is_finite():
            supervisor.law.prepare()

    def _recover(self) -> None:
        self.reporter.warn(Warn.DIVERGED, 0.0, 0.0)
        self.supervisor.roll_back()
        self._is_running = self._is_pending = False

"""The reaction to an oscillation: lower gains and a new model, then the conservative PI."""

from bp_pid_controller.control.estimation.estimator import Estimator, LearnedModel
from bp_pid_controller.control.filters import clip, filter_low_pass
from bp_pid_controller.control.parameters import SupervisorParameters
from bp_pid_controller.control.report import Reporter
from bp_pid_controller.control.safety.oscillation import OscillationDetector
from bp_pid_controller.control.scheduling.gain_limiter import GainLimiter
from bp_pid_controller.control.status import Warn

MAX_STABLE_TIME = 120.0  # s
RECOVERED_GAIN_SCALE = 0.8  # from which another oscillation starts another reidentification


class Degradation:
    def __init__(
        self,
        parameters: SupervisorParameters,
        reporter: Reporter,
        estimator: Estimator,
        limiter: GainLimiter,
    ) -> None:
        self._parameters = parameters
        self._reporter = reporter
        self._estimator = estimator
        self._limiter = limiter
        self._detector = OscillationDetector(parameters, estimator.estimate)
        self._saved_model = LearnedModel()  # from before the last reidentification
        self._is_reidentified = False
        self.is_degraded = False
        # The tuner gets another try once the model has predicted well for the required time.
        self._stable_time = self._required_stable_time = 0.0

    def update(
        self, error: float, setpoint: float, is_scheduled: bool, may_adapt: bool, dt: float
    ) -> None:
        """`is_scheduled`: the law in use takes its gains from the limiter."""
        parameters, detector, limiter = self._parameters, self._detector, self._limiter
        detector.update(error, setpoint, dt)
        if detector.is_detected:
            self._react(is_scheduled, may_adapt)
        if detector.is_forced:
            self._undo_reaction(may_adapt)
        if self.is_degraded:
            self._reporter.warn(
                Warn.OSCILLATION, detector.amplitude, 2.0 * detector.half_cycle_time
            )
            if self._estimator.get_innovation_bias() < 1.0:
                self._stable_time += dt
            self.is_degraded = self._stable_time < self._required_stable_time
        else:
            scale = limiter.stabilizing_scale
            self._is_reidentified = self._is_reidentified and scale < RECOVERED_GAIN_SCALE
            limiter.stabilizing_scale = filter_low_pass(scale, 1.0, dt, parameters.recovery_time)
            self._required_stable_time = filter_low_pass(
                self._required_stable_time, 0.0, dt, MAX_STABLE_TIME
            )

    def _react(self, is_scheduled: bool, may_adapt: bool) -> None:
        """React to one more half cycle."""
        parameters, limiter = self._parameters, self._limiter
        self._stable_time = 0.0
        scale = parameters.gain_backoff * limiter.stabilizing_scale
        is_degrading = not (
            self.is_degraded or (is_scheduled and scale > parameters.min_gain_scale)
        )
        if is_degrading:
            self.is_degraded = True
            self._required_stable_time = clip(
                4.0 * self._required_stable_time, parameters.recovery_time, MAX_STABLE_TIME
            )
        scale *= parameters.gain_backoff if self._detector.is_large else 1.0
        limiter.stabilizing_scale = max(scale, parameters.min_gain_scale)
        if may_adapt and self._detector.is_large and (is_degrading or not self._is_reidentified):
            if not self._is_reidentified:
                self._estimator.save_model(self._saved_model)
            self._is_reidentified = True
            self._estimator.reidentify(self._detector.half_cycle_time)

    def _undo_reaction(self, may_adapt: bool) -> None:
        """Low gains enlarge an oscillation that the load forces, and it biases a fitted model."""
        self.is_degraded = False
        if self._is_reidentified and may_adapt:
            self._estimator.load_model(self._saved_model)

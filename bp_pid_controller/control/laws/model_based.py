"""The law of the tuners `bp`, `bp-blank`, `bp-frozen` and `model`."""

from math import isnan, nan

from bp_pid_controller.control.estimation.estimator import Estimator
from bp_pid_controller.control.filters import clip, square
from bp_pid_controller.control.laws.control_law import ControlLaw
from bp_pid_controller.control.laws.feedback import FeedbackLaw
from bp_pid_controller.control.laws.reference_model import ReferenceModel
from bp_pid_controller.control.learning.gain_learner import GainLearner
from bp_pid_controller.control.learning.load_network import LoadNetwork
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.model.input_nonlinearity import compute_inverse_slope
from bp_pid_controller.control.model.linearization import LinearModel
from bp_pid_controller.control.parameters import Parameters, ReferenceParameters
from bp_pid_controller.control.scheduling.features import FEATURE_COUNT, FeatureExtractor
from bp_pid_controller.control.scheduling.gain_limiter import MAX_OBSERVER_GAIN, GainLimiter
from bp_pid_controller.control.scheduling.gain_scheduler import GAIN_COUNT, GainScheduler

MAX_COMMAND_SLOPE = 2.0  # in the cost of chatter
MAX_LEARNING_NOVELTY = 0.01
MAX_DETECTION_LENGTH = 10.0  # samples


class ModelBasedLaw(ControlLaw):
    """command = inverse nonlinearity(feedforward + feedback + repeating load)."""

    def __init__(
        self, parameters: Parameters, estimator: Estimator, history: History, has_network: bool
    ) -> None:
        estimate = estimator.estimate
        ControlLaw.__init__(self, estimate)
        self._parameters: ReferenceParameters = parameters.reference
        self._max_load: float = parameters.gain_limit.max_innovation_load
        self._estimator = estimator
        self._history = history
        self.model = LinearModel()
        self.reference = ReferenceModel(parameters.reference, estimate, self.model)
        self.limiter = GainLimiter(parameters.gain_limit, estimate, self.model)
        self._features = FeatureExtractor(estimate, self.model, self.reference)
        self.scheduler = GainScheduler(self._features, self.limiter, has_network)
        self.feedback = FeedbackLaw(self.model, self.scheduler.gains)
        self.gain_learner = GainLearner(parameters.learning, self.scheduler.network)
        self.load_network = LoadNetwork(parameters.load_network, estimate, history)
        self.is_learning_gains = self.is_learning_load = False
        self.true_speed = nan  # offline training sets it before each sample
        self._feedforward = self._feedback_drive = self._requested = self._last_setpoint = 0.0
        self._load_sensitivity = 1.0
        self._missing_count = 0
        self._may_adapt = False

    def transfer(self, speed: float, load: float) -> None:
        estimate, feedback = self.estimate, self.feedback
        self.reference.reset(speed)
        self._features.reset()
        self.gain_learner.discard_window()
        feedback.reset(load, speed - estimate.filtered_speed)
        # The commands still in the delay line count as this law's own feedback.
        resistance = estimate.compute_resistance(speed)
        whole: int = int(estimate.delay)
        for age in range(whole + 1, -1, -1):
            drive = self._history.get_drive(age, estimate.deadband, estimate.steepness)
            feedback.delay_line.push(drive - resistance)
        self._missing_count, self._load_sensitivity, self.error = 0, 1.0, 0.0
        self._prepare_command()

    def resume(self) -> None:
        estimate, setpoint = self.estimate, self.reference.classifier.setpoint
        # The integral has absorbed the overreaction of a motor that has just become lighter.
        load = estimate.load if self._estimator.has_inertia_dropped else self.feedback.integral
        self.transfer(estimate.speed, load)
        self.reference.classifier.reset(setpoint)

    def get_load(self) -> float:
        return self.feedback.integral

    def get_gains(self) -> tuple[float, float, float]:
        return self.feedback.compute_parallel_gains(self.estimate.period)

    def compute_command(self, setpoint: float, measurement: float, dt: float) -> float:
        estimate, feedback, gains = self.estimate, self.feedback, self.scheduler.gains
        self._last_setpoint = self.reference.classifier.setpoint
        if isnan(measurement):
            self.error, feedback.innovation = feedback.expected_error, 0.0
            self._feedback_drive = feedback.compute_feedback(self.error, 1.0)
            self._missing_count += 1
            self._load_sensitivity = 1.0 + self.model.pole * self._load_sensitivity
        else:
            self.error = self.reference.output - measurement
            innovation = (measurement - estimate.measurement) / estimate.innovation_std
            self.scheduler.schedule_gains(innovation)
            # The schedule is for consecutive samples. After a long gap, one has to do their work.
            weight = self._missing_count / (self._missing_count + 2.0 * estimate.dead_time)
            gains.observer += weight * (
                self.limiter.upper_bounds.observer / MAX_OBSERVER_GAIN - gains.observer
            )
            gains.integral += weight * (0.5 * self.limiter.stabilizing_scale - gains.integral)
            self._feedback_drive = feedback.compute_feedback(self.error, self._load_sensitivity)
            self._missing_count, self._load_sensitivity = 0, 1.0
        self._feedforward = self._limit_feedforward(self.reference.compute_feedforward(setpoint))
        self.known_load = self.load_network.feedforward
        drive = self._feedforward + self._feedback_drive + self.known_load
        self._requested = estimate.convert_to_command(drive)
        return self._requested

    def finish_sample(self, applied: float, may_adapt: bool) -> None:
        is_limited = applied != self._requested
        if is_limited:  # the feedback has priority, and the reference moves by what is left
            drive = self.estimate.convert_to_drive(applied)
            self._feedforward = drive - self._feedback_drive - self.known_load
        self._may_adapt = may_adapt
        if self.is_learning_gains:
            self._learn_gains(applied, is_limited)
        self.reference.advance(self._feedforward)
        self.feedback.predict_error(self._feedback_drive)
        is_driven = applied != 0.0 or abs(self.error) > 3.0 * self.estimate.noise_std
        self.limiter.record_sample(self.scheduler.gains, is_driven)

    def bridge_sample(self, applied: float) -> None:
        classifier = self.reference.classifier
        self.compute_command(classifier.setpoint + classifier.slope, nan, self.estimate.period)
        self.known_load = self._history.known_loads.get(0)
        self.finish_sample(applied, self._may_adapt)

    def prepare(self) -> None:
        is_steady = self.reference.motion < self.estimate.noise_std
        # What one filter calls load, another calls damping. In a move neither knows it yet.
        if self._estimator.load_shift != 0.0 and is_steady:
            self.feedback.shift_load(self._estimator.load_shift)
        if self.is_learning_load:
            self.load_network.update(self._may_adapt, self.reference.motion < 0.02)
        self._prepare_command()

    def _prepare_command(self) -> None:
        estimate = self.estimate
        self.model.linearize(estimate, self.reference.speed)
        load_effect = self._max_load * self.model.feedback_gain * estimate.dead_time
        # Clipping spiky noise would shift its mean.
        noise = max(3.0 * estimate.noise_std, estimate.noise_peak)
        self.feedback.max_innovation = load_effect + noise
        self.limiter.prepare()
        self.reference.prepare(self.limiter.startup_scale, self.limiter.stabilizing_scale)
        self.scheduler.prepare()

    def _limit_feedforward(self, feedforward: float) -> float:
        """Keep the drive whose effect has not been measured yet safe for an unloaded rotor."""
        parameters, estimate = self._parameters, self.estimate
        blind_time = (estimate.delay + 1.0) * estimate.period
        unloaded = clip(
            10.0 * estimate.acceleration,
            parameters.unloaded_acceleration,
            2.0 * parameters.unloaded_acceleration,
        )
        # Back-EMF bounds an unloaded voltage drive, once it has been seen to turn normally.
        is_bounded = (
            estimate.damping - estimate.damping_std > 0.5 and abs(self.reference.output) > 1e-3
        )
        if is_bounded or unloaded <= estimate.acceleration:
            return feedforward
        allowed = parameters.unloaded_overrun + abs(
            self.reference.classifier.setpoint - self.reference.output
        )
        max_change = allowed / ((unloaded - estimate.acceleration) * blind_time)
        max_change = max(max_change, parameters.min_unmeasured_drive)
        # A drive has been measured once its effect on an unloaded rotor would exceed the noise.
        detection_length = 4.0 * estimate.noise_std / (unloaded * max_change * estimate.period)
        age = estimate.delay + 0.5 + min(detection_length, MAX_DETECTION_LENGTH)
        measured = self._history.interpolate_drive(age, estimate.deadband, estimate.steepness)
        steady = estimate.compute_resistance(self.reference.speed) + self.feedback.integral
        low, high = min(measured, steady) - max_change, max(measured, steady) + max_change
        return clip(feedforward, low - self._feedback_drive, high - self._feedback_drive)

    def _learn_gains(self, applied: float, is_limited: bool) -> None:
        learner, scheduler, estimate = self.gain_learner, self.scheduler, self.estimate
        is_offline = not isnan(self.true_speed)
        if not self._may_adapt:
            learner.discard_window()
            return
        learner.advance_backward_pass()
        # The gradient flows through the model, which has to be identified and to fit.
        is_valid = estimate.novelty < MAX_LEARNING_NOVELTY and not self._estimator.gate.is_misfit
        if not (is_offline or (is_valid and self._estimator.gate.is_excited)):
            learner.discard_window()
            return
        if is_offline:
            learner.get_record(1).error = self._last_setpoint - self.true_speed
        else:  # the measurements on both sides of an instant approximate its true error
            earlier = learner.get_record(2)
            earlier.error += 0.5 * self.error
            learner.get_record(1).error = 0.5 * self.error
            learner.error_rounding = square(estimate.noise_std)
        record = learner.get_record(0)
        record.model.copy_from(self.model)
        for index in range(FEATURE_COUNT):
            record.features[index] = scheduler.features[index]
        for index in range(GAIN_COUNT):
            record.fractions[index] = scheduler.fractions[index]
        gains = scheduler.gains
        record.gains.observer = 0.0 if self._missing_count > 0 else gains.observer
        record.gains.integral, record.gains.derivative = gains.integral, gains.derivative
        record.gains.proportional = gains.proportional
        record.innovation = self.feedback.innovation
        record.predicted_error = self.feedback.predicted_error
        record.command_change = applied - self._history.commands.get(0)
        drive = estimate.convert_to_drive(applied)
        slope = compute_inverse_slope(drive, estimate.deadband, estimate.steepness)
        record.command_slope = 0.0 if is_limited else min(slope, MAX_COMMAND_SLOPE)
        record.loop_gain_weight = self.limiter.loop_gain_weight
        learner.commit_record()

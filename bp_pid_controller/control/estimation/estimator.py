"""Runs the filter bank, the noise estimate and the adaptation gate, and publishes an `Estimate`."""

from math import exp, isfinite, isnan, log, nan, sqrt

from bp_pid_controller.control.estimation.adaptation_gate import (
    FROZEN,
    FULL,
    RESTRICTED,
    SETTLING_BAND,
    TRACKING,
    AdaptationGate,
)
from bp_pid_controller.control.estimation.ekf import MotorEkf
from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.estimation.filter_bank import MAX_REPLAY_LENGTH, FilterBank
from bp_pid_controller.control.estimation.inertia_drop import InertiaDropTest
from bp_pid_controller.control.estimation.noise import NoiseEstimate
from bp_pid_controller.control.estimation.prior import Prior
from bp_pid_controller.control.filters import clip, filter_low_pass, square
from bp_pid_controller.control.measurement import INITIAL_PERIOD
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.model.states import (
    CURVATURE,
    DAMPING,
    DEADBAND,
    DELAY,
    DRAG,
    FILTERED_SPEED,
    FIRST_PARAMETER,
    FRICTION,
    INERTIA_RATIO,
    LAG,
    LOAD,
    LOG_ACCELERATION,
    LOG_RESONANCE,
    MEASUREMENT,
    MODE_DISPLACEMENT,
    MODE_VELOCITY,
    SPEED,
    STATE_COUNT,
)
from bp_pid_controller.control.parameters import EstimatorParameters, Parameters

UNIDENTIFIED_NOVELTY = 0.7  # above it, the parameters are not worth keeping
FIRST_SELECTION_NOVELTY = 0.002  # below it, an oscillation started the selection, and excites it
MIN_DRIVING_COMMAND = 0.02


class LearnedModel:
    """What the estimator has learned, without the motion: for snapshots and checkpoints."""

    def __init__(self) -> None:
        self.period = self.novelty = 0.0
        self.noise_std = self.noise_return = self.noise_weight = 0.0
        self.values = [0.0] * STATE_COUNT  # from FIRST_PARAMETER on
        self.variances = [0.0] * STATE_COUNT


class Estimator:
    def __init__(self, parameters: Parameters, history: History) -> None:
        self._parameters: EstimatorParameters = parameters.estimator
        self.history = history
        self._prior = Prior(parameters.prior, INITIAL_PERIOD)
        self._noise = NoiseEstimate(parameters.noise)
        self._bank = FilterBank(parameters.estimator, self._prior, self._noise, history)
        self._scratch = LearnedModel()
        self.estimate = Estimate()
        self.gate = AdaptationGate(parameters.adaptation, self.estimate)
        self._drop_test = InertiaDropTest(parameters.estimator, self.estimate)
        self.has_inertia_dropped = False  # in this sample
        self.load_shift = 0.0  # of the load estimate, by a change of the active filter
        self._novelty = 1.0
        self._is_awaiting_motion = True
        self._is_refresh_checked = False
        self._unobserved_time = 0.0  # s
        self._driven_count = 0  # consecutive samples with a nonzero command
        self._bank.active.reset_parameters()
        self.restart(0.0, 0.0)

    def restart(self, speed: float, load: float) -> None:
        """Assume that the motor has been held at `speed` against `load`."""
        self._bank.stop_selection()
        self._bank.active.reset_motion(speed, load)
        self.gate.reset(speed)
        self._drop_test.reset(load)
        self._is_awaiting_motion = self._novelty > UNIDENTIFIED_NOVELTY
        self._driven_count = self._sample_count = 0
        self._is_refresh_checked = False
        self._publish_estimate(speed)
        self.estimate.steady_load = self.estimate.load

    def follow_period(self, period: float) -> None:
        """Follow a small drift of the sample period."""
        self._prior.period = period

    def change_period(self, period: float) -> None:
        self.save_model(self._scratch)
        self._prior.set_period(period)
        self.load_model(self._scratch)
        if self._novelty > UNIDENTIFIED_NOVELTY:
            self._bank.active.reset_parameters()
        self._publish_estimate(self.estimate.filtered_speed)

    def stop_selection(self) -> None:
        self._bank.stop_selection()

    def get_innovation_bias(self) -> float:
        return self._bank.active.innovation_bias

    def is_finite(self) -> bool:
        return isfinite(self.estimate.measurement + self.estimate.innovation_std)

    def update(self, setpoint: float, may_adapt: bool) -> None:
        """Process the newest sample of the history."""
        bank, ekf, period = self._bank, self._bank.active, self._prior.period
        measurement = self.history.measurements.get(0)
        self._sample_count = min(self._sample_count + 1, 2 * MAX_REPLAY_LENGTH)
        level = self.gate.update(setpoint, ekf.innovation_bias)
        is_first_selection = self._novelty > FIRST_SELECTION_NOVELTY
        if not may_adapt:
            level = FROZEN
        elif bank.count > 1 and not (self.gate.is_settled and is_first_selection):
            level = max(level, RESTRICTED)
        elif self._is_awaiting_motion:
            level = TRACKING
        if level == FULL and self.gate.has_stepped and self.gate.is_misfit and bank.count == 1:
            # A filter in a wrong local minimum stays there. This step can show a better model.
            bank.start_selection(0, ekf.state[SPEED], 0.0)
            bank.add_active_copy(0.0)
            bank.add_unknown_delay_hypotheses()
        self._driven_count = (
            self._driven_count + 1 if abs(self.history.commands.get(0)) > MIN_DRIVING_COMMAND else 0
        )
        # The allowance for timing errors would hide the differences between the hypotheses.
        is_selecting = bank.count > 1 or self._is_awaiting_motion
        self._noise.timing_error = 0.0 if is_selecting else self._parameters.timing_error
        self._unobserved_time += period
        self.has_inertia_dropped = False
        if not isnan(measurement):
            is_moving = abs(ekf.state[SPEED]) > 1e-3
            ekf.correct(measurement, level, 0)
            if level != FROZEN:
                is_moving = is_moving or (self._is_awaiting_motion and self._driven_count > 1)
                self._noise.update(ekf.normalized_innovation, period, is_moving)
                self._update_novelty(measurement)
            self._unobserved_time = 0.0
        filtered_speed = ekf.state[FILTERED_SPEED]
        ekf.predict(level, 0)
        if bank.count > 1:
            bank.update_hypotheses(level, self.gate.is_settled)
        self.load_shift = bank.active.state[LOAD] - ekf.state[LOAD]
        self._publish_estimate(filtered_speed)
        estimate, tolerance = self.estimate, sqrt(bank.active.get_variance(LOAD))
        mean = filter_low_pass(
            estimate.steady_load, estimate.load, period, self._parameters.load_time_constant
        )
        estimate.steady_load = clip(mean, estimate.load - tolerance, estimate.load + tolerance)

    def observe_scatter(self, measurement: float, dt: float) -> None:
        """Update `Estimate.noise_peak` before the measurement is taken for a response."""
        self._drop_test.update(measurement - self.history.measurements.get(0))
        if not isnan(measurement):
            newest, older = self.history.measurements.get(0), self.history.measurements.get(1)
            # A sensor that changes in two successive samples does not hold its values.
            if self._sample_count > 1 and abs((measurement - newest) * (newest - older)) > 1e-12:
                self._is_refresh_checked = True
            self._noise.update_peak(measurement, dt + self._unobserved_time)
            self.estimate.noise_peak = self._noise.peak

    def reset_noise_peak(self) -> None:
        self.estimate.noise_peak = self._noise.peak = 0.0

    def detect_inertia_drop(self, measurement: float) -> bool:
        """Rescale the acceleration at once if the motor overreacts to the command.

        A lifted wheel is ten times lighter, and the filter would need six samples to follow.
        """
        ekf, ratio = self._bank.active, self._drop_test.compute_ratio()
        change = measurement - self.history.measurements.get(0)
        # A wrong delay also looks like an overreaction, but it biases earlier innovations too.
        if ratio == 1.0 or self.gate.is_misfit or self._novelty > 0.1 or isnan(change):
            return False
        self._bank.stop_selection()
        variance = self._prior.max_inflated_variance[LOG_ACCELERATION]
        ekf.set_state(LOG_ACCELERATION, ekf.state[LOG_ACCELERATION] + log(ratio), variance)
        ekf.reset_motion(measurement, self._drop_test.load)
        self._drop_test.reset(self._drop_test.load)
        # The measurement is a mean over the sample, so the speed has gone further.
        speed = measurement + 0.5 * change * (1.0 + self.estimate.lag)
        ekf.set_state(SPEED, speed, square(0.5 * change))
        self._publish_estimate(measurement)
        self.has_inertia_dropped = True
        return True

    def reidentify(self, half_cycle_time: float) -> None:
        """Test whether a lighter motor or a longer delay explains an oscillation."""
        bank, half_cycle = self._bank, half_cycle_time / self._prior.period
        self._start_replay()
        bank.add_active_copy(0.0)
        bank.add_active_copy(1.5)
        bank.add_delay_hypothesis(0.35 * half_cycle, 0.0)
        bank.add_delay_hypothesis(0.6 * half_cycle, 0.0)
        # A Smith predictor can oscillate with a half cycle that is shorter than the delay.
        bank.add_delay_hypothesis(1.1 * half_cycle, 0.0)
        bank.add_delay_hypothesis(0.2 * half_cycle, 0.2 * half_cycle)

    def discard_repetitions(self) -> None:
        """The sensor holds its values. Identify again, without taking that for delay."""
        if self._is_refresh_checked or self._novelty < UNIDENTIFIED_NOVELTY:
            return
        measurements = self.history.measurements
        newest = measurements.get(0)
        if not (isnan(newest) or newest == measurements.get(1) != 0.0):
            return  # zeros before the first response are a delay
        self._is_refresh_checked = True
        for age in range(min(self._sample_count, MAX_REPLAY_LENGTH) - 2):
            if measurements.get(age) == measurements.get(age + 1):
                measurements.replace(age, nan)
        self._start_replay()

    def inflate_parameter_covariance(self) -> None:
        """The motor may have changed since the model was learned."""
        ekf = self._bank.active
        variance = max(
            ekf.get_variance(LOG_ACCELERATION), self._prior.max_inflated_variance[LOG_ACCELERATION]
        )
        ekf.set_state(LOG_ACCELERATION, ekf.state[LOG_ACCELERATION], variance)

    def save_model(self, model: LearnedModel) -> None:
        ekf, noise = self._bank.active, self._noise
        model.period, model.novelty = self._prior.period, self._novelty
        model.noise_std, model.noise_weight = noise.fitted_std, noise.weight
        model.noise_return = noise.return_fraction
        for index in range(FIRST_PARAMETER, STATE_COUNT):
            model.values[index], model.variances[index] = ekf.state[index], ekf.get_variance(index)

    def load_model(self, model: LearnedModel) -> None:
        """`model` may have been learned at another period."""
        ekf, noise = self._bank.active, self._noise
        self._bank.stop_selection()
        self._novelty = model.novelty
        self._is_awaiting_motion = self._novelty > UNIDENTIFIED_NOVELTY
        noise.set_fitted_std(model.noise_std)
        noise.weight, noise.return_fraction = model.noise_weight, model.noise_return
        for index in range(FIRST_PARAMETER, STATE_COUNT):
            scale = model.period / self._prior.period if DELAY <= index <= LAG else 1.0
            ekf.set_state(
                index, scale * model.values[index], square(scale) * model.variances[index]
            )
        self._publish_estimate(self.estimate.filtered_speed)

    def _start_replay(self) -> None:
        measurements, length = self.history.measurements, min(self._sample_count, MAX_REPLAY_LENGTH)
        while length > 0 and isnan(measurements.get(length - 1)):
            length -= 1
        speed = measurements.get(length - 1) if length > 0 else self.estimate.speed
        self._bank.start_selection(length, speed, 0.0)
        self._is_awaiting_motion = False

    def _update_novelty(self, measurement: float) -> None:
        is_driven = self._novelty < 1.0 or self._driven_count > 1
        if not is_driven or abs(measurement) <= 3.0 * self._noise.fitted_std:
            return
        period = self._prior.period
        self._novelty *= exp(
            -min(self._unobserved_time, 0.1) / self._parameters.novelty_time_constant
        )
        if not self._is_awaiting_motion:
            return
        # The time to the first response suggests the delays to try.
        self._is_awaiting_motion = False
        count, bank = self._driven_count, self._bank
        start_speed = self.history.measurements.get(max(count - 1, 0))
        if count * period < self._parameters.max_start_delay and not isnan(start_speed):
            is_at_rest = abs(start_speed) <= 3.0 * self._noise.std
            bank.start_selection(count - 1, 0.0 if is_at_rest else start_speed, 0.0)
            bank.add_breakaway_hypotheses(self.history.commands.get(2))
            if self._noise.std < SETTLING_BAND:  # else it may be the wait for a first count
                bank.add_delay_hypothesis(count - 2.5, 0.0)
                bank.add_delay_hypothesis(0.55 * count, 0.0)
                bank.add_delay_hypothesis(0.4 * count, 0.6 * count)
        else:  # friction or a deadband has held the shaft, and the delay is unknown
            bank.start_selection(0, measurement, bank.active.state[LOAD])
            bank.add_unknown_delay_hypotheses()

    def _publish_estimate(self, last_filtered_speed: float) -> None:
        ekf: MotorEkf = self._bank.active
        estimate, state, parameters = self.estimate, ekf.state, self._parameters
        estimate.period = self._prior.period
        estimate.speed, estimate.filtered_speed = state[SPEED], state[FILTERED_SPEED]
        estimate.measurement, estimate.load = state[MEASUREMENT], state[LOAD]
        estimate.mode = state[MODE_VELOCITY] + 1j * state[MODE_DISPLACEMENT]
        estimate.measurement_change = state[FILTERED_SPEED] - last_filtered_speed
        variance = max(ekf.get_variance(MEASUREMENT), 1e-12)
        estimate.innovation_std = sqrt(variance)
        estimate.speed_gain = ekf.covariance[MEASUREMENT * STATE_COUNT + SPEED] / variance
        estimate.load_gain = ekf.covariance[MEASUREMENT * STATE_COUNT + LOAD] / variance
        estimate.log_acceleration = state[LOG_ACCELERATION]
        estimate.acceleration = exp(state[LOG_ACCELERATION])
        estimate.damping, estimate.drag = state[DAMPING], state[DRAG]
        estimate.friction, estimate.deadband = state[FRICTION], state[DEADBAND]
        estimate.steepness = exp(state[CURVATURE])
        estimate.delay, estimate.lag = state[DELAY], state[LAG]
        estimate.dead_time = 1.0 + state[DELAY] + state[LAG]
        estimate.inertia_ratio = state[INERTIA_RATIO]
        estimate.resonance = exp(state[LOG_RESONANCE]) * estimate.period
        # The filter finds a slight coupling in most motors, so only a clear one counts.
        certain_ratio = state[INERTIA_RATIO] - 0.8 * sqrt(ekf.get_variance(INERTIA_RATIO))
        estimate.elasticity = clip(certain_ratio / parameters.min_elastic_ratio - 1.0, 0.0, 1.0)
        estimate.log_acceleration_std = sqrt(ekf.get_variance(LOG_ACCELERATION))
        estimate.damping_std = sqrt(ekf.get_variance(DAMPING))
        estimate.noise_std, estimate.noise_return = self._noise.std, self._noise.return_fraction
        estimate.noise_peak, estimate.novelty = self._noise.peak, self._novelty

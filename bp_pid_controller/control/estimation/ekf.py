"""A joint extended Kalman filter for the motor's state and parameters."""

from math import exp, log, log1p, sqrt

from bp_pid_controller.control.estimation.adaptation_gate import FROZEN, FULL, RESTRICTED, SETTLED
from bp_pid_controller.control.estimation.noise import NoiseEstimate
from bp_pid_controller.control.estimation.prior import Prior
from bp_pid_controller.control.filters import clip, filter_low_pass, square
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.model.process_model import (
    MIN_DAMPING,
    ProcessModel,
    compute_input_gain,
)
from bp_pid_controller.control.model.states import (
    CURVATURE,
    DAMPING,
    DEADBAND,
    DELAY,
    DYNAMIC_COUNT,
    FILTERED_SPEED,
    FIRST_PARAMETER,
    LAG,
    LOAD,
    LOG_ACCELERATION,
    LOG_RESONANCE,
    LOWER_BOUNDS,
    MEASUREMENT,
    NOISE,
    SPEED,
    STATE_COUNT,
    UPPER_BOUNDS,
)
from bp_pid_controller.control.parameters import EstimatorParameters

DIAGONAL_STRIDE = STATE_COUNT + 1
STUDENT_DEGREES_OF_FREEDOM = 6.5  # of the likelihood, so that one outlier decides nothing
MAX_INNOVATION_BIAS = 150.0
MAX_INFLATED_VARIANCE = 0.05  # of the speed and of the load
MAX_FREE_LAG = 0.02  # s that the second lag may have, whatever the motor's time constant


class MotorEkf:
    """Each sample is `correct`, unless the measurement is missing, and then `predict`."""

    def __init__(
        self, parameters: EstimatorParameters, prior: Prior, noise: NoiseEstimate, history: History
    ) -> None:
        self._parameters = parameters
        self._prior = prior
        self._noise = noise
        self._history = history
        self._model = ProcessModel(parameters, history)
        self.state = [0.0] * STATE_COUNT
        self.covariance = [0.0] * (STATE_COUNT * STATE_COUNT)  # row-major
        self.normalized_innovation = 0.0  # measurement less prediction, in standard deviations
        self.innovation_bias = 0.0  # chi-square excess of their recent mean; 0 in white noise
        self.log_likelihood = 0.0
        self.backlog = 0  # samples of the history that it has yet to process
        self.confirmed_log_acceleration = 0.0  # when the setpoint last moved
        self._mean_innovation = self._mean_speed = self._last_change = self._timing_variance = 0.0
        self._column = [0.0] * STATE_COUNT
        self._update_mask = [0.0] * STATE_COUNT

    def reset_parameters(self) -> None:
        for index in range(FIRST_PARAMETER, STATE_COUNT):
            self.set_state(index, self._prior.mean[index], self._prior.variance[index])

    def reset_motion(self, speed: float, load: float) -> None:
        for index in range(FIRST_PARAMETER):
            self.set_state(index, 0.0, self._prior.variance[index])
        self.state[SPEED] = self.state[FILTERED_SPEED] = self.state[MEASUREMENT] = speed
        self.state[LOAD] = clip(load, LOWER_BOUNDS[LOAD], UPPER_BOUNDS[LOAD])
        if speed != 0.0:
            self.covariance[SPEED * DIAGONAL_STRIDE] = square(self._noise.std)
        self.innovation_bias = self._mean_innovation = 0.0
        self._last_change = self._timing_variance = 0.0
        self._mean_speed = abs(speed)

    def set_state(self, index: int, value: float, variance: float) -> None:
        """Set one state, uncorrelated with the others."""
        for other in range(STATE_COUNT):
            self.covariance[index * STATE_COUNT + other] = 0.0
            self.covariance[other * STATE_COUNT + index] = 0.0
        self.covariance[index * DIAGONAL_STRIDE] = variance
        self.state[index] = clip(value, LOWER_BOUNDS[index], self._prior.upper_bound[index])
        if index == LOG_ACCELERATION:
            self.confirmed_log_acceleration = self.state[index]

    def get_variance(self, index: int) -> float:
        return max(self.covariance[index * DIAGONAL_STRIDE], 0.0)

    def correct(self, measurement: float, level: int, age: int) -> None:
        """`level` is the adaptation gate's, and `age` that of the sample in the history."""
        parameters, state, covariance = self._parameters, self.state, self.covariance
        column, mask = self._column, self._update_mask
        for index in range(STATE_COUNT):
            column[index] = covariance[MEASUREMENT * STATE_COUNT + index]
        variance = max(column[MEASUREMENT], 1e-12)
        innovation = measurement - state[MEASUREMENT]
        normalized = innovation / sqrt(variance)
        self.normalized_innovation = normalized
        tail = log1p(normalized * normalized / STUDENT_DEGREES_OF_FREEDOM)
        self.log_likelihood -= 0.5 * (log(variance) + (STUDENT_DEGREES_OF_FREEDOM + 1.0) * tail)

        # Huber weighting, and a trust region within which the Jacobian holds.
        acceleration_step = abs(column[LOG_ACCELERATION] * innovation / variance)
        weighted_variance = variance * max(
            1.0,
            abs(normalized) / parameters.huber_threshold,
            acceleration_step / parameters.max_acceleration_step,
        )
        self._set_update_mask(measurement, level, age)
        for row in range(STATE_COUNT):
            gain = column[row] / weighted_variance
            start = row * STATE_COUNT
            # Masked states are Schmidt "consider" states: only their cross-covariances change.
            if mask[row] > 0.0:
                for index in range(STATE_COUNT):
                    covariance[start + index] -= gain * column[index]
                updated = state[row] + gain * innovation
                state[row] = clip(updated, LOWER_BOUNDS[row], self._prior.upper_bound[row])
            else:
                for index in range(STATE_COUNT):
                    covariance[start + index] -= gain * column[index] * mask[index]
        if level >= RESTRICTED:
            self._order_lags()
        if RESTRICTED <= level < FULL:
            floor = self.confirmed_log_acceleration - parameters.max_unexcited_fall
            state[LOG_ACCELERATION] = max(state[LOG_ACCELERATION], floor)
        elif level == FULL:
            self.confirmed_log_acceleration = state[LOG_ACCELERATION]

        weight = parameters.bias_weight
        self._mean_innovation += weight * (normalized - self._mean_innovation)
        chi_square = square(self._mean_innovation) * (2.0 / weight - 1.0)
        self.innovation_bias = clip(
            chi_square - parameters.bias_threshold, 0.0, MAX_INNOVATION_BIAS
        )
        if self.innovation_bias > 0.0:
            self._inflate_covariance(variance, level)

    def predict(self, level: int, age: int) -> None:
        state, covariance = self.state, self.covariance
        prior, speed = self._prior, state[SPEED]
        self._model.predict_state(state, age, prior.period, self._noise.return_fraction)
        self._propagate_covariance()

        noise_variance = square(self._noise.std)
        covariance[MEASUREMENT * DIAGONAL_STRIDE] += noise_variance
        covariance[NOISE * DIAGONAL_STRIDE] += noise_variance
        covariance[MEASUREMENT * STATE_COUNT + NOISE] += noise_variance
        covariance[NOISE * STATE_COUNT + MEASUREMENT] += noise_variance
        change: float = state[SPEED] - speed
        # Fast dynamics that the model lacks show where the acceleration changes.
        timing_error = self._noise.timing_error * (change - self._last_change)
        self._timing_variance *= state[LAG] / (1.0 + state[LAG])
        self._timing_variance += timing_error * timing_error
        covariance[MEASUREMENT * DIAGONAL_STRIDE] += self._timing_variance
        self._last_change = change
        model_error = self._parameters.model_error * change
        covariance[SPEED * DIAGONAL_STRIDE] += model_error * model_error
        for index in range(LOAD, FIRST_PARAMETER if level == FROZEN else STATE_COUNT):
            if covariance[index * DIAGONAL_STRIDE] < prior.max_drift_variance[index]:
                covariance[index * DIAGONAL_STRIDE] += prior.drift[index] * prior.period

    def _propagate_covariance(self) -> None:
        """P = F (F P)', where F differs from the identity only in its first rows."""
        covariance = self.covariance
        self._model.jacobian.multiply(covariance, STATE_COUNT)
        for row in range(DYNAMIC_COUNT):
            for index in range(DYNAMIC_COUNT, STATE_COUNT):
                covariance[index * STATE_COUNT + row] = covariance[row * STATE_COUNT + index]
            for index in range(row):
                lower, upper = row * STATE_COUNT + index, index * STATE_COUNT + row
                covariance[lower], covariance[upper] = covariance[upper], covariance[lower]
        self._model.jacobian.multiply(covariance, DYNAMIC_COUNT)
        for row in range(DYNAMIC_COUNT):  # so that rounding errors cannot make it asymmetric
            for index in range(row):
                covariance[row * STATE_COUNT + index] = covariance[index * STATE_COUNT + row]

    def _set_update_mask(self, measurement: float, level: int, age: int) -> None:
        mask, commands = self._update_mask, self._history.commands
        for index in range(STATE_COUNT):
            # At one speed, a change of these is indistinguishable from a load.
            is_static = DAMPING <= index <= CURVATURE
            required_level = SETTLED if is_static else RESTRICTED
            mask[index] = 1.0 if index < FIRST_PARAMETER or level >= required_level else 0.0
        period = self._prior.period
        self._mean_speed = filter_low_pass(self._mean_speed, abs(measurement), period, 1.5 * period)
        is_jammed = abs(measurement) + self._noise.std < 0.1 * abs(self.state[MEASUREMENT])
        if is_jammed or self._mean_speed < self._noise.std:
            mask[LOG_ACCELERATION] = 0.0  # a shaft that friction holds is not a heavy one
        whole: int = int(self.state[DELAY])
        is_reversing = commands.get(age + whole + 1) * commands.get(age + whole + 3) < 0.0
        if is_reversing and level != FROZEN:
            mask[DEADBAND] = 1.0  # an overestimate makes the command alternate indefinitely

    def _order_lags(self) -> None:
        """The data hardly tell the two lags apart. The longer one is the motor's."""
        state, period = self.state, self._prior.period
        lag = state[LAG] * period
        if lag > MAX_FREE_LAG:
            decay_rate = exp(state[LOG_ACCELERATION]) * state[DAMPING]
            if lag * decay_rate > 1.0:
                shorter = max(0.5 * (lag + 1.0 / decay_rate), MAX_FREE_LAG)
                state[LAG] = shorter / period
                state[LOG_ACCELERATION] -= log(1.0 + decay_rate * (lag - shorter))

    def _inflate_covariance(self, innovation_variance: float, level: int) -> None:
        """Biased innovations mean that the load or the motor has changed."""
        parameters, prior, covariance = self._parameters, self._prior, self.covariance
        excess = self.innovation_bias * innovation_variance
        step_gain = exp(self.state[LOG_ACCELERATION]) * prior.period
        input_gain = compute_input_gain(step_gain, max(self.state[DAMPING], MIN_DAMPING))
        # The increments are proportional to the variance, so they would grow without a limit.
        if covariance[SPEED * DIAGONAL_STRIDE] < MAX_INFLATED_VARIANCE:
            increment = parameters.speed_inflation * excess
            covariance[SPEED * DIAGONAL_STRIDE] += min(increment, MAX_INFLATED_VARIANCE)
        if covariance[LOAD * DIAGONAL_STRIDE] < MAX_INFLATED_VARIANCE:
            increment = parameters.load_inflation * excess / square(input_gain)
            covariance[LOAD * DIAGONAL_STRIDE] += min(increment, MAX_INFLATED_VARIANCE)
        if level < RESTRICTED:
            return
        for index in range(STATE_COUNT - 1, FIRST_PARAMETER - 1, -1):
            room = prior.max_inflated_variance[index] - covariance[index * DIAGONAL_STRIDE]
            increment = clip(room, 0.0, prior.inflation[index] * self.innovation_bias)
            covariance[index * DIAGONAL_STRIDE] += increment
            if index == LOG_ACCELERATION:  # inertia moves the resonance too, by its square root
                covariance[LOG_ACCELERATION * STATE_COUNT + LOG_RESONANCE] += 0.5 * increment
                covariance[LOG_RESONANCE * STATE_COUNT + LOG_ACCELERATION] += 0.5 * increment
                covariance[LOG_RESONANCE * DIAGONAL_STRIDE] += 0.25 * increment

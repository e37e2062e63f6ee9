"""A generalised likelihood-ratio test of whether, and with which sign, the feedback follows.

It fits y = c0 + c1 t + c2 integral(y) + b integral(delayed command) for a range of delays. That
describes any first-order motor under any constant load, so it needs no identified model.
"""

from math import log, sqrt

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip, filter_low_pass, get_sign, square
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.parameters import EnvelopeParameters
from bp_pid_controller.control.safety.response import ResponseFilter

DELAY_COUNT = 7
BASIS_COUNT = 3  # columns of a row: 1, t and integral(y); then y; then one for each delay
COLUMN_COUNT = BASIS_COUNT + 1 + DELAY_COUNT
MIN_SAMPLE_COUNT = 2 * (BASIS_COUNT + 1)
MIN_INDEPENDENT_COUNT = 6.0  # of samples, however smooth the misfit
MAX_FILTER_TIME = 0.04  # s
MAX_GAIN = 200.0  # speed/s/command; no motor has more
MAX_COMMAND_AGE = 250.0  # samples


class CorrelationTest:
    def __init__(
        self,
        parameters: EnvelopeParameters,
        history: History,
        estimate: Estimate,
        response: ResponseFilter,
    ) -> None:
        self._parameters = parameters
        self._history = history
        self._estimate = estimate
        self._response = response
        self._commands = [0.0] * DELAY_COUNT  # delayed and filtered
        self._integrals = [0.0] * DELAY_COUNT
        self._row = [0.0] * COLUMN_COUNT
        self._factor = [0.0] * (BASIS_COUNT * COLUMN_COUNT)  # R of a recursive QR decomposition
        # Sums over what the basis leaves of each column: its square, and its product with y.
        self._squares = [0.0] * COLUMN_COUNT
        self._products = [0.0] * COLUMN_COUNT
        # The same for their differences from one sample to the next.
        self._step_squares = [0.0] * COLUMN_COUNT
        self._step_products = [0.0] * COLUMN_COUNT
        self._last_row = [0.0] * COLUMN_COUNT
        self._time = self._speed = self._speed_integral = self._filter_time = 0.0
        self._sample_count = 0

    def reset(self) -> None:
        self._sample_count = 0

    def update(self, response_time: float, is_open_loop: bool) -> float:
        """Add a sample. Return the sign of b once it is certain, and start again; until then 0."""
        measurement = self._response.measurement
        if self._sample_count == 0:
            self._clear_sums()
            self._speed, self._filter_time = (
                measurement,
                min(self._response.time_constant, MAX_FILTER_TIME),
            )
        row, period = self._row, self._estimate.period
        speed = self._speed = filter_low_pass(self._speed, measurement, period, self._filter_time)
        row[0], row[1], row[2], row[BASIS_COUNT] = 1.0, self._time, self._speed_integral, speed
        for index in range(DELAY_COUNT):
            # Two thirds of each delay are dead time, and one third is lag.
            lag = self._get_delay(index) / 3.0
            age = min(2.0 * lag / period + 0.5, MAX_COMMAND_AGE)
            command = self._history.commands.interpolate(age)
            if self._sample_count > 0:
                command = filter_low_pass(
                    self._commands[index], command, period, lag + self._filter_time
                )
            self._commands[index] = command
            self._integrals[index] += command * period
            row[BASIS_COUNT + 1 + index] = self._integrals[index]
        self._time += period
        self._speed_integral += speed * period
        self._sample_count += 1
        self._add_row()
        sign = (
            self._decide_sign(response_time, is_open_loop)
            if self._sample_count >= MIN_SAMPLE_COUNT
            else 0.0
        )
        if sign != 0.0 or self._time > self._parameters.correlation_time:
            self.reset()
        return sign

    def _clear_sums(self) -> None:
        self._time = self._speed_integral = 0.0
        for index in range(BASIS_COUNT * COLUMN_COUNT):
            self._factor[index] = 0.0
        for index in range(COLUMN_COUNT):
            self._squares[index] = self._products[index] = self._last_row[index] = 0.0
            self._step_squares[index] = self._step_products[index] = 0.0
        for index in range(DELAY_COUNT):
            self._integrals[index] = 0.0

    def _add_row(self) -> None:
        """Givens rotations remove the basis from the row."""
        row, factor = self._row, self._factor
        for pivot in range(BASIS_COUNT):
            start = pivot * COLUMN_COUNT
            diagonal = factor[start + pivot] + 1e-12
            length = sqrt(square(diagonal) + square(row[pivot]))
            cosine, sine = diagonal / length, row[pivot] / length
            for column in range(pivot, COLUMN_COUNT):
                old = factor[start + column]
                factor[start + column] = cosine * old + sine * row[column]
                row[column] = cosine * row[column] - sine * old
        speed_step = row[BASIS_COUNT] - self._last_row[BASIS_COUNT]
        for column in range(BASIS_COUNT, COLUMN_COUNT):
            step, self._last_row[column] = row[column] - self._last_row[column], row[column]
            self._squares[column] += square(row[column])
            self._products[column] += row[column] * row[BASIS_COUNT]
            self._step_squares[column] += square(step)
            self._step_products[column] += step * speed_step

    def _decide_sign(self, response_time: float, is_open_loop: bool) -> float:
        """Compare the best fit of each sign. Their misfit serves as the noise."""
        best: int = BASIS_COUNT + 1
        for column in range(BASIS_COUNT + 2, COLUMN_COUNT):
            if self._compute_explained(column) > self._compute_explained(best):
                best = column
        gain: float = self._products[best] / (self._squares[best] + 1e-12)
        opposite_fit: float = 0.0
        for column in range(BASIS_COUNT + 1, COLUMN_COUNT):
            is_plausible = self._get_delay(column - BASIS_COUNT - 1) <= max(
                response_time, self._get_delay(best - BASIS_COUNT - 1)
            )
            if is_plausible and self._products[column] * gain < 0.0:
                opposite_fit = max(opposite_fit, self._compute_explained(column))
        lead = self._compute_explained(best) - opposite_fit
        # An encoder's rounding cancels over a few samples.
        noise = self._estimate.noise_std * (1.0 - 0.7 * max(self._estimate.noise_return, 0.0))
        floor = square(self._parameters.correlation_floor * noise)
        # A change of command from before the window has not been tried at the short delays.
        if lead < floor or self._squares[BASIS_COUNT + 1] < 0.3 * self._squares[best]:
            return 0.0
        misfit = max(self._squares[BASIS_COUNT] - self._compute_explained(best), 1e-12)
        # In closed loop, the command is correlated with the noise.
        if (
            lead < (self._parameters.min_lead if is_open_loop else 1.0) * misfit
            or abs(gain) > MAX_GAIN
        ):
            return 0.0
        roughness = self._step_squares[BASIS_COUNT] - 2.0 * gain * self._step_products[best]
        roughness = (roughness + square(gain) * self._step_squares[best]) / misfit  # Durbin-Watson
        count = self._sample_count - BASIS_COUNT - 1.0
        count = min(
            max(count * roughness / (4.0 - clip(roughness, 0.0, 2.0)), MIN_INDEPENDENT_COUNT), count
        )
        log_ratio = 0.5 * count * log(1.0 + lead / misfit)
        return (
            get_sign(gain)
            if log_ratio > self._parameters.correlation_threshold + sqrt(count)
            else 0.0
        )

    def _get_delay(self, index: int) -> float:
        return self._parameters.max_delay * square(index / (DELAY_COUNT - 1.0))

    def _compute_explained(self, column: int) -> float:
        return square(self._products[column]) / (self._squares[column] + 1e-12)

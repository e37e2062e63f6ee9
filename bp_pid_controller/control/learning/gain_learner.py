"""Back-propagation through time for the gain network, online and offline.

The cost of a window is the sum of |error| + CHATTER_WEIGHT |change of command|. Its gradient flows
back through the identified motor and the feedback law to the gains, and on into the network.
While one window is recorded, the previous one is back-propagated, one record in each sample.
"""

from math import log, sqrt

from bp_core.network.online import MAX_WEIGHT_COUNT, OnlineNetwork
from bp_pid_controller.control.laws.feedback import NormalizedGains
from bp_pid_controller.control.model.linearization import LinearModel
from bp_pid_controller.control.parameters import LearningParameters
from bp_pid_controller.control.scheduling.features import FEATURE_COUNT
from bp_pid_controller.control.scheduling.gain_limiter import DERIVATIVE_LOOP_WEIGHT, sum_loop_gains
from bp_pid_controller.control.scheduling.gain_scheduler import GAIN_COUNT

WINDOW_LENGTH = 96  # samples
TAIL_LENGTH = 12  # the last samples only show the effect of earlier gains
ADJOINT_PADDING = 104  # indices before the window, for the longest delay
CHATTER_WEIGHT = 0.05
ROUNDING = 1e-4  # |x| is smoothed within this, so that it has a gradient at zero


class Record:
    """One sample of the loop."""

    def __init__(self) -> None:
        self.model = LinearModel()
        self.gains = NormalizedGains()
        self.features = [0.0] * FEATURE_COUNT
        self.fractions = [0.0] * GAIN_COUNT
        self.innovation = self.predicted_error = 0.0  # of the feedback law
        self.error = 0.0  # of the speed at the end of the sample
        self.command_change = 0.0
        self.command_slope = 0.0  # d command / d drive; 0 where a limit set the command
        self.loop_gain_weight = 0.0


class GainLearner:
    def __init__(self, parameters: LearningParameters, network: OnlineNetwork) -> None:
        self._parameters = parameters
        self._network = network
        self.rate = 0.0  # distance that the weights move for each window; 0 only sums the gradient
        # The differentiated motor is stronger and later than the identified one, for margin.
        self.gain_mismatch: float = parameters.gain_mismatch
        self.delay_mismatch: float = parameters.delay_mismatch  # samples
        self.error_rounding = 0.0
        self.cost_scale = 1e3  # about 1 over the avoidable error of a typical motor
        self.initial_weights = [0.0] * MAX_WEIGHT_COUNT
        self._records: list[Record] = []
        for _ in range(2 * WINDOW_LENGTH):
            self._records.append(Record())
        self._recording_start = self._recorded_count = self._pending_count = 0
        self._loop_gain_sum = self._excess_slope = self._mean_norm = 0.0
        # Adjoints: each is d cost / d the variable of that name.
        self._error = self._expected_error = self._integral = self._innovation = 0.0
        self._output = self._speed = self._command_change = 0.0
        self._mode = 0j
        self._outputs = [0.0] * (ADJOINT_PADDING + WINDOW_LENGTH)
        self._motor_speeds = [0.0] * (ADJOINT_PADDING + WINDOW_LENGTH)

    def get_record(self, age: int) -> Record:
        """Return a record of the present window: age 0 is the next to fill."""
        return self._records[self._recording_start + max(self._recorded_count - age, 0)]

    def discard_window(self) -> None:
        """The next record does not follow on from the last."""
        self._recorded_count, self._loop_gain_sum = 0, 0.0

    def reset(self) -> None:
        self.discard_window()
        self._pending_count = 0
        self._network.clear_gradient()

    def commit_record(self) -> None:
        record = self.get_record(0)
        loop_gain = record.gains.observer * sum_loop_gains(record.gains)
        self._loop_gain_sum += record.loop_gain_weight * loop_gain
        self._recorded_count += 1
        if self._recorded_count == WINDOW_LENGTH:
            self._start_backward_pass()

    def advance_backward_pass(self) -> None:
        """Back-propagate through one record, and update the weights after the last."""
        if self._pending_count == 0:
            return
        self._pending_count -= 1
        record: Record = self._records[WINDOW_LENGTH - self._recording_start + self._pending_count]
        index = ADJOINT_PADDING + self._pending_count
        self._propagate_feedback(record, index, self._propagate_motor(record, index))
        if self._pending_count < WINDOW_LENGTH - TAIL_LENGTH:
            self._propagate_network(record)
        if self._pending_count == 0 and self.rate > 0.0:
            self._update_weights()

    def _start_backward_pass(self) -> None:
        # Gains beyond the limiter's bound cost too, or the network would ask for ever more.
        loop_gain = max(self._loop_gain_sum / WINDOW_LENGTH, 1.0)
        self._excess_slope = 2.0 * self._parameters.excess_gain_weight * log(loop_gain) / loop_gain
        self._recording_start = WINDOW_LENGTH - self._recording_start
        self._pending_count = WINDOW_LENGTH - 2  # the errors of the last two are not known yet
        self.discard_window()
        self._error = self._expected_error = self._integral = self._innovation = 0.0
        self._output = self._speed = self._command_change = 0.0
        self._mode = 0j
        for index in range(ADJOINT_PADDING + WINDOW_LENGTH):
            self._outputs[index] = self._motor_speeds[index] = 0.0

    def _propagate_motor(self, record: Record, index: int) -> float:
        """Return d cost / d the feedback law's output, through the motor and the command."""
        model, speeds = record.model, self._motor_speeds
        error_size = sqrt(record.error * record.error + self.error_rounding + ROUNDING * ROUNDING)
        by_speed = -self.cost_scale * record.error / error_size if record.command_slope else 0.0
        change = record.command_change
        by_change = self.cost_scale * CHATTER_WEIGHT * change
        by_change /= sqrt(change * change + ROUNDING * ROUNDING)

        mean = model.lag_coefficient * self._output
        self._output -= mean
        before = (1.0 - model.mean_fraction) * mean
        delayed = by_speed + mean - before
        newest = index - model.whole_delay
        fraction = max(model.fractional_delay + self.delay_mismatch, -1.0 * model.whole_delay)
        speeds[newest] += (1.0 - fraction) * delayed
        speeds[newest - 1] += fraction * delayed + (1.0 - fraction) * before
        speeds[newest - 2] += fraction * before
        self._speed += speeds[index]
        self._mode += speeds[index]
        by_step = self._speed + (self._mode * model.mode_gain).real
        self._mode *= model.mode_rotation
        speeds[index - 1] += (model.pole - 1.0) * by_step
        by_command = (by_change - self._command_change) * record.command_slope
        self._command_change = by_change
        return self.gain_mismatch * model.input_gain * by_step + by_command

    def _propagate_feedback(self, record: Record, index: int, by_output: float) -> None:
        """The adjoint of `FeedbackLaw`. It leaves d cost / d gains in the network."""
        model, gains, outputs = record.model, record.gains, self._outputs
        whole, fraction, gain = model.whole_delay, model.fractional_delay, model.feedback_gain
        mean = model.lag_coefficient * self._expected_error
        self._expected_error -= mean
        change = self._error + model.mean_fraction * mean
        self._error += mean + (model.pole - 1.0) * change
        acting = -gain * change
        outputs[index - whole] += (1.0 - fraction) * acting
        outputs[index - whole - 1] += fraction * acting
        output = outputs[index] + by_output

        term = output / gain
        predicted = term * gains.proportional * model.pole
        pending = -model.delay_gain * predicted
        for earlier in range(index - whole, index):
            outputs[earlier] += pending
        outputs[index - whole - 1] += fraction * pending
        self._error += model.delay_pole * predicted
        self._integral += output - acting - (whole + fraction) * pending
        by_correction = self._error + self._expected_error + term * gains.derivative
        by_correction += self._integral * gains.integral / gain
        correction = gains.observer * record.innovation
        gradient = self._network.output_gradient
        gradient[0] = by_correction * record.innovation
        gradient[1] = self._integral * correction / gain
        gradient[2] = term * model.pole * record.predicted_error
        gradient[3] = term * correction
        self._innovation += by_correction * gains.observer
        self._expected_error -= self._innovation
        self._output -= self._innovation
        self._innovation *= model.innovation_carry

    def _propagate_network(self, record: Record) -> None:
        network, gains, gradient = self._network, record.gains, self._network.output_gradient
        excess = self._excess_slope * record.loop_gain_weight
        gradient[0] = (gradient[0] + excess * sum_loop_gains(gains)) * gains.observer
        excess *= gains.observer
        gradient[1] = (gradient[1] + excess) * gains.integral
        gradient[2] = (gradient[2] + excess) * gains.proportional
        gradient[3] = (gradient[3] + excess * DERIVATIVE_LOOP_WEIGHT) * gains.derivative
        for index in range(FEATURE_COUNT):
            network.inputs[index] = record.features[index]
        network.forward()
        for index in range(GAIN_COUNT):
            # The penalty on the output keeps the logistic out of saturation.
            gradient[index] *= 1.0 - record.fractions[index]
            gradient[index] += 2.0 * self._parameters.output_weight * network.outputs[index]
        network.backward()

    def _update_weights(self) -> None:
        """A step of at most `rate`, with decay toward the initial weights, so they stay bounded."""
        network = self._network
        norm = network.compute_gradient_norm()
        if not norm < 1e12:
            network.clear_gradient()
            return
        # The gradient of one unstable window would shrink the next hundred steps.
        self._mean_norm += 0.1 * (min(norm, 4.0 * self._mean_norm or norm) - self._mean_norm)
        network.apply_gradient(self.rate / max(norm, 2.0 * self._mean_norm, 1e-12))
        decay = self.rate / self._parameters.max_weight_distance
        for index in range(network.weight_count):
            network.weights[index] += decay * (self.initial_weights[index] - network.weights[index])

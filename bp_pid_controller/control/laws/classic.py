"""The tuners `textbook` and `neuron`. Both set the gains of the incremental PID law

    u(k) = u(k-1) + kp (e(k) - e(k-1)) + ki e(k) + kd (e(k) - 2 e(k-1) + e(k-2)).

Their constants are part of the published methods: see docs/library.md.
"""

from math import isnan

from bp_core.network.online import MAX_WEIGHT_COUNT, OnlineNetwork, compute_logistic
from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip, get_sign
from bp_pid_controller.control.laws.control_law import ControlLaw

KP_SCALE, KD_SCALE = 1.0, 0.2
KI_SCALE = 10.0  # 1/s; times dt it is the law's ki, so the loop rate does not change the action
MAX_WEIGHT = 1e6

TEXTBOOK_HIDDEN_COUNT = 5
TEXTBOOK_RATE, TEXTBOOK_MOMENTUM = 0.25, 0.05

NEURON_GAIN = 1.5
INITIAL_NEURON_WEIGHT = 0.3
MIN_NEURON_WEIGHT = 0.01  # a negative one is positive feedback
HEBB_RATES = (0.4, 0.35, 0.4)


class IncrementalLaw(ControlLaw):
    """Its state is the last command, so it cannot wind up. `network` holds the weights."""

    def __init__(self, estimate: Estimate, network: OnlineNetwork) -> None:
        ControlLaw.__init__(self, estimate)
        self.network = network
        self.factors = [0.0] * 3  # of the gain scales
        self.terms = [0.0] * 3
        self.command = self.requested = self.speed = self.speed_change = self.last_error = 0.0

    def transfer(self, speed: float, load: float) -> None:
        self.command, self.speed = self.estimate.compute_holding_command(speed, load), speed
        self.error = self.last_error = 0.0
        self.resume()
        self._compute_factors(speed, speed)

    def get_load(self) -> float:
        drive = self.estimate.convert_to_drive(self.command)
        return drive - self.estimate.compute_resistance(self.speed)

    def get_gains(self) -> tuple[float, float, float]:
        kd = self.factors[2] * KD_SCALE * self.estimate.period
        return self.factors[0] * KP_SCALE, self.factors[1] * KI_SCALE, kd

    def compute_command(self, setpoint: float, measurement: float, dt: float) -> float:
        speed = self.estimate.filtered_speed if isnan(measurement) else measurement
        error = setpoint - speed
        self.terms[0] = KP_SCALE * (error - self.error)
        self.terms[1] = KI_SCALE * dt * error
        self.terms[2] = KD_SCALE * (error - 2.0 * self.error + self.last_error)
        self.error, self.last_error = error, self.error
        self.speed_change, self.speed = speed - self.speed, speed
        self._compute_factors(setpoint, speed)
        self.requested = self.command
        for index in range(3):
            self.requested += self.factors[index] * self.terms[index]
        return self.requested

    def finish_sample(self, applied: float, may_adapt: bool) -> None:
        self._adapt(applied, may_adapt, may_adapt and applied == self.requested)
        self.command = applied

    def _compute_factors(self, setpoint: float, speed: float) -> None:
        raise NotImplementedError

    def _adapt(self, applied: float, may_adapt: bool, is_unconstrained: bool) -> None:
        raise NotImplementedError


class TextbookLaw(IncrementalLaw):
    """A network from setpoint, speed and error to the gains, descending e^2 / 2."""

    def __init__(self, estimate: Estimate) -> None:
        IncrementalLaw.__init__(self, estimate, OnlineNetwork(3, TEXTBOOK_HIDDEN_COUNT, 3))
        self._weight_changes = [0.0] * MAX_WEIGHT_COUNT
        self._command_change = 0.0
        self._has_gradient = False

    def resume(self) -> None:
        for index in range(self.network.weight_count):
            self._weight_changes[index] = 0.0
        self._has_gradient, self._command_change = False, 0.0

    def _compute_factors(self, setpoint: float, speed: float) -> None:
        network = self.network
        network.inputs[0], network.inputs[1], network.inputs[2] = setpoint, speed, setpoint - speed
        network.forward()
        for index in range(3):
            self.factors[index] = compute_logistic(network.outputs[index])

    def _adapt(self, applied: float, may_adapt: bool, is_unconstrained: bool) -> None:
        # e(k) is the result of u(k-1), so `network.gradient` keeps d u / d weights for one sample.
        network, changes = self.network, self._weight_changes
        is_updating = self._has_gradient and may_adapt
        rate = TEXTBOOK_RATE * self.error * get_sign(self.speed_change * self._command_change)
        if is_updating:
            for index in range(network.weight_count):
                changes[index] = TEXTBOOK_MOMENTUM * changes[index] + rate * network.gradient[index]
        network.clear_gradient()
        for index in range(3):
            factor = self.factors[index]
            network.output_gradient[index] = self.terms[index] * factor * (1.0 - factor)
        network.backward()
        if is_updating:
            for index in range(network.weight_count):
                network.weights[index] += changes[index]
        self._has_gradient, self._command_change = is_unconstrained, applied - self.command


class NeuronLaw(IncrementalLaw):
    """One neuron with normalised weights, learning by the supervised Hebb rule."""

    def __init__(self, estimate: Estimate) -> None:
        IncrementalLaw.__init__(self, estimate, OnlineNetwork(0, 0, 3))  # three biases

    def _compute_factors(self, setpoint: float, speed: float) -> None:
        weights = self.network.weights
        total = max(weights[0] + weights[1] + weights[2], MIN_NEURON_WEIGHT)
        for index in range(3):
            self.factors[index] = NEURON_GAIN * weights[index] / total

    def _adapt(self, applied: float, may_adapt: bool, is_unconstrained: bool) -> None:
        if not is_unconstrained:
            return
        weights = self.network.weights
        for index in range(3):
            # With the sign of u, running backwards would unlearn what running forwards taught.
            change = HEBB_RATES[index] * self.error * abs(applied) * self.terms[index]
            weights[index] = clip(weights[index] + change, MIN_NEURON_WEIGHT, MAX_WEIGHT)

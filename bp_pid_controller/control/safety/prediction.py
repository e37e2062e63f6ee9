"""What the feedback would show if nothing but the command had changed since an anchor."""

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.parameters import EnvelopeParameters
from bp_pid_controller.control.safety.limits import MOVING_SPEED
from bp_pid_controller.control.safety.open_loop import OpenLoopModel


class Prediction:
    """Speeds, loads and commands are positive in `direction`, and errors are on the fast side."""

    def __init__(
        self, parameters: EnvelopeParameters, estimate: Estimate, history: History, direction: float
    ) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self._history = history
        self._direction = direction
        self.model = OpenLoopModel()
        self.filtered = 0.0  # the output, through the response filter
        self.change = 0.0  # of `filtered`, in this sample
        self.age = 0.0  # s since the anchor
        self.peak = 0.0  # since the anchor
        self._delayed_speed = self._output = self._lag_coefficient = 0.0
        self._delay = 0  # samples

    def anchor_unknown(self, speed: float) -> None:
        """Assume the fastest voltage drive, with no delay."""
        model = self.model
        model.acceleration = self._parameters.voltage_acceleration
        model.damping_above = model.damping_below = model.steepness = 1.0
        model.friction = model.deadband = 0.0
        self._delay, self._lag_coefficient = 0, 1.0
        self._start(speed, speed, speed, speed)

    def anchor(self, correction: float, load: float, measured: float, acceleration: float) -> None:
        """Start from the estimate. `correction` is what this sample adds to its speed."""
        estimate, model = self._estimate, self.model
        damping = estimate.damping + 2.0 * estimate.drag * abs(estimate.speed + correction)
        model.acceleration = acceleration
        lowest = damping - estimate.damping_std
        # At one speed, damping less an assisting load looks like no damping.
        speed = self._direction * estimate.speed
        if speed > 2.0 * MOVING_SPEED:
            observed = damping + (load + estimate.friction) / speed
            lowest = clip(observed, damping - 4.0 * estimate.damping_std, lowest)
        model.damping_above = max(lowest, 0.0)
        model.damping_below = damping + estimate.damping_std
        model.friction, model.deadband = estimate.friction, estimate.deadband
        if speed < MOVING_SPEED:  # it has not been measured in this direction
            model.friction = min(
                model.friction, 0.5 * (model.friction + self._parameters.torque_friction)
            )
        model.steepness = estimate.steepness
        self._delay, self._lag_coefficient = int(estimate.delay + 0.5), 1.0 / (1.0 + estimate.lag)
        self._start_from_estimate(correction, load, measured, False)

    def raise_to_measurement(self, correction: float, measured: float) -> None:
        """The measurement is ahead. Whether or not it is true, a faster model is the safe side."""
        load = self._direction * self._estimate.steady_load
        self._start_from_estimate(correction, load, measured, True)

    def shift(self, offset: float) -> None:
        self.model.speed += offset
        self._delayed_speed += offset
        self._output += offset
        self.filtered += offset

    def filter_output(self, coefficient: float) -> None:
        self.change = coefficient * (self._output - self.filtered)
        self.filtered += self.change
        self.peak = max(self.peak, self.filtered)

    def advance(self, is_silent: bool) -> None:
        """Apply the newest command of the history."""
        model, before = self.model, self._delayed_speed
        speed, model.speed = model.speed, self._predict_speed(model.speed, 0)
        if is_silent and self._direction * self._history.commands.get(0) >= 0.0:
            # What the estimate calls friction or load may be a deadband, which slows nothing.
            slowing = model.acceleration * model.damping_above * max(speed, 0.0)
            friction = max(model.friction - self._parameters.torque_friction, 0.0)
            slowing += self._parameters.max_coasting_rate + 0.5 * model.acceleration * friction
            model.speed = max(model.speed, speed - slowing * self._estimate.period)
        self.age += self._estimate.period
        self._delayed_speed = self._predict_speed(before, self._delay)
        mean_speed = 0.5 * (before + self._delayed_speed)
        self._output += self._lag_coefficient * (mean_speed - self._output)

    def _start_from_estimate(
        self, correction: float, load: float, measured: float, keeps_lower_load: bool
    ) -> None:
        estimate = self._estimate
        speed = self._direction * (estimate.speed + correction)
        resistance = (estimate.damping + estimate.drag * abs(speed)) * speed + load
        if keeps_lower_load:
            resistance = min(resistance, self.model.compute_resistance(speed))
        output = self._direction * (estimate.filtered_speed + correction)
        # After a step of the signal, the filter is still behind the measurement.
        lag = max(measured - output - MOVING_SPEED, 0.0)
        self._start(speed + lag, resistance + estimate.damping * lag, output + lag, measured)

    def _start(self, speed: float, resistance: float, output: float, measured: float) -> None:
        self.model.anchor(speed, resistance, self._estimate.period)
        for age in range(self._delay - 1, -1, -1):
            self.model.speed = self._predict_speed(self.model.speed, age)
        self._delayed_speed, self._output = speed, output
        self.filtered = self.peak = measured
        self.age = 0.0

    def _predict_speed(self, speed: float, age: int) -> float:
        history, direction = self._history, self._direction
        command, known_load = history.commands.get(age), history.known_loads.get(age)
        return self.model.predict_speed(speed, direction * command, direction * known_load)

"""One direction of the envelope. Speeds and commands here are positive in that direction."""

from math import exp, inf

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip, filter_low_pass
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.parameters import EnvelopeParameters
from bp_pid_controller.control.safety.movement import MovementDetector
from bp_pid_controller.control.safety.open_loop import OpenLoopModel
from bp_pid_controller.control.safety.prediction import Prediction
from bp_pid_controller.control.safety.response import ResponseFilter
from bp_pid_controller.control.safety.rise import MAX_MODEL_RATIO, MIN_RESIDUAL, RiseDetector

PULSE_HEADROOM = 0.6  # of the margin, for each pulse, from under an assisting load


class SpeedBound:
    """Runs the model open loop from its anchor: the last evidence that the feedback works."""

    def __init__(
        self,
        parameters: EnvelopeParameters,
        estimate: Estimate,
        history: History,
        response: ResponseFilter,
        direction: float,
    ) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self._history = history
        self._response = response
        self.direction = direction
        self.rise = RiseDetector(parameters, estimate, response, direction)
        self.prediction = Prediction(parameters, estimate, history, direction)
        self.measured = 0.0  # the filtered measurement
        self.residual = 0.0  # predicted less measured
        self.silent_time = 0.0  # s for which the residual has been significant
        self.has_responded = False  # in this sample: evidence was accepted
        self.acceleration = self._pulse_acceleration = 0.0  # upper bounds
        # From the last movement of the measurement. The next one shows that it was no failure.
        self._candidate = Prediction(parameters, estimate, history, direction)
        self._has_candidate = self._was_falling = self._was_opposed = False
        self._recent_command = self._peak_command = 0.0  # the latter since that movement
        # The load that a rise has confirmed, and the most that a fall can: an unpowered motor
        # slows down too.
        self._confirmed_load = self._max_load = 0.0
        # Until it has responded, the motor is also taken to be this torque drive.
        self._is_confirmed = False
        self._torque_model = OpenLoopModel()
        self._opposite_peak = 0.0  # its recent speed in the other direction

    def anchor_unknown(self) -> None:
        self.measured = self.direction * self._response.speed
        self.prediction.anchor_unknown(self.measured)
        self._torque_model.acceleration = self._parameters.torque_acceleration
        self._torque_model.friction = self._parameters.torque_friction
        self._torque_model.anchor(0.0, 0.0, self._estimate.period)
        self._is_confirmed = self._has_candidate = False
        self._opposite_peak = self.residual = self.silent_time = 0.0
        self.rise.restart(False, -inf)

    def accept_model(self) -> None:
        """The motor has responded. Silence makes it look heavy, so nothing else may lower this."""
        parameters, std = self._parameters, self._estimate.log_acceleration_std
        error = parameters.model_error + parameters.model_std * std
        self.acceleration = self._estimate.acceleration * exp(error)
        highest = max(self.acceleration, parameters.voltage_acceleration)
        self._pulse_acceleration = min(self.acceleration * exp(parameters.pulse_std * std), highest)

    def accept_load(self, correction: float, load: float) -> None:
        """Anchor at the present sample. `correction` is what it adds to the estimated speed."""
        self._confirmed_load = max(load, 0.0)
        self._max_load = self._confirmed_load + self._parameters.max_unconfirmed_load
        self.accept_speed(correction, load)

    def accept_speed(self, correction: float, load: float) -> None:
        """The same on evidence for the sensor alone, which confirms no further load."""
        self.measured = self.direction * self._response.speed
        load = min(load, self._max_load)
        self.prediction.anchor(correction, load, self.measured, self.acceleration)
        self._is_confirmed = self.has_responded = True
        self.residual, self.silent_time, self._has_candidate = 0.0, 0.0, False
        output = self.direction * (self._estimate.filtered_speed + correction)
        self.rise.restart(True, output + 0.5 * self._response.threshold)

    def accept_rise(self, correction: float, load: float) -> None:
        """The drive has overcome the load, by at least what the rise took."""
        estimate, commands, direction = self._estimate, self._history.commands, self.direction
        whole: int = int(estimate.delay)
        command = max(direction * commands.get(whole), direction * commands.get(whole + 1))
        drive = estimate.convert_to_drive(command) - estimate.compute_resistance(self.measured)
        if self.rise.rest_time > 0.0 and self.residual > 0.0:  # it has only just broken away
            load = max(load, 0.5 * drive)
        if self.rise.rate > 0.0:
            load = min(load, max(drive - self.rise.rate / self.acceleration, 0.0))
        self.accept_load(correction, load)

    def accept_movement(self, movement: MovementDetector, load: float) -> None:
        """One movement may be the failure itself, so continue from the one before."""
        parameters, threshold = self._parameters, self._response.threshold
        slowing_load = -self.direction * movement.slope / self.acceleration
        is_falling = slowing_load > 0.0 and self.residual > 0.5 * threshold
        is_falling = is_falling and abs(self._response.measurement) > threshold
        # Only a load takes a reversed sensor away from zero faster than the command can.
        is_overhauled = slowing_load > MAX_MODEL_RATIO * self._peak_command + parameters.min_drive
        self._peak_command = self._recent_command
        # A candidate that may be reversed stands only if the fall goes on until it cannot be.
        is_opposed = self.is_opposed() and not is_overhauled
        is_valid = self._has_candidate and not is_opposed and (is_falling or not self._was_opposed)
        if is_valid:
            max_load = self._confirmed_load + parameters.max_unconfirmed_load + 2.0 * slowing_load
            self._max_load = max(self._max_load, max_load)
        load = min(load, self._max_load) if self.measured > 0.0 else load
        if is_valid:
            self.prediction, self._candidate = self._candidate, self.prediction
            if movement.is_continued and self._was_falling and is_falling:  # a load, not a step
                self.prediction.anchor(0.0, load, self.measured, self.acceleration)
            self.residual = self.prediction.filtered - self.measured
            self.silent_time, self.has_responded = 0.0, True
            self.rise.discard_rise()
        self._candidate.anchor(0.0, load, self.measured, self.acceleration)
        self._has_candidate, self._was_falling, self._was_opposed = True, is_falling, is_opposed

    def raise_to_measurement(self, correction: float) -> None:
        """A measurement above the prediction makes the model faster, which is the safe side."""
        if self.residual < -self._response.threshold:
            self.prediction.raise_to_measurement(correction, self.measured)
            self.residual = 0.0

    def apply_offset(self, shift: float) -> None:
        """Continue after a break in the signal, over which the measurement changed by `shift`."""
        self.prediction.shift(self.direction * shift)
        self.measured = self.direction * self._response.speed
        self._has_candidate = self.rise.has_risen = False
        self.rise.discard_rise()

    def prepare_pulse(self, bound: float, pulse_count: float) -> None:
        """After an unanswered pulse, allow for a motor far lighter than its estimate."""
        if self._is_confirmed and pulse_count > 0.0:
            self.prediction.model.acceleration = self._pulse_acceleration
            self.prediction.model.discretize(self._estimate.period)
        self.discard_assisting_load(bound, pulse_count)

    def discard_assisting_load(self, bound: float, pulse_count: float) -> None:
        """A model that nears the bound at zero command leaves no margin for a test signal."""
        model = self.prediction.model
        speed = max(bound - PULSE_HEADROOM * (1.0 + pulse_count) * self._parameters.margin, 0.0)
        assistance = -model.compute_resistance(speed) - model.friction
        if self._is_confirmed and assistance > 0.0:
            # Only the speed that this load has added goes with it.
            added = assistance * model.acceleration * self.prediction.age
            model.anchor(clip(speed, model.speed - added, model.speed), 0.0, self._estimate.period)

    def observe(self, dt: float) -> None:
        """Compare a new measurement with the prediction."""
        response, command = self._response, self.direction * self._history.commands.get(0)
        self.measured = self.direction * response.speed
        self.prediction.filter_output(response.coefficient)
        self._candidate.filter_output(response.coefficient)
        self.residual = self.prediction.filtered - self.measured
        if not self._is_confirmed:
            self.residual = max(self.residual, self._torque_model.speed)
        decayed = filter_low_pass(self._recent_command, 0.0, dt, 0.5 * response.settling_time)
        self._recent_command = max(command, decayed)
        self._peak_command = max(self._peak_command, self._recent_command)
        self.rise.update(self.prediction, self.residual, self.silent_time, command, dt)

    def advance(self) -> None:
        """Apply the newest command of the history."""
        dt, max_delay = self._estimate.period, self._parameters.max_delay
        self.prediction.advance(self._is_confirmed and self.silent_time > 0.0)
        if self._has_candidate:
            self._candidate.advance(False)
        if not self._is_confirmed:
            command, model = self.direction * self._history.commands.get(0), self._torque_model
            model.speed = model.predict_speed(model.speed, command, 0.0)
            decayed = filter_low_pass(self._opposite_peak, 0.0, dt, 2.0 * max_delay)
            self._opposite_peak = max(decayed, -self.prediction.model.speed)
        is_significant = self.residual > max(self._response.threshold, MIN_RESIDUAL)
        self.silent_time = self.silent_time + dt if is_significant else 0.0

    def has_started(self) -> bool:
        """Whether an unknown motor has sped up in the direction in which it was driven."""
        prediction, response = self.prediction, self._response
        is_driven = prediction.peak > response.threshold and prediction.model.speed > 0.0
        is_one_way = self.measured > max(3.0 * self._opposite_peak - MIN_RESIDUAL, 0.0)
        # The bound lets a heavy motor reach a speed that only a long mean shows.
        is_exhausted = self._torque_model.speed > 0.5 * self._parameters.unknown_margin
        has_crept = is_exhausted and response.creep_direction == self.direction
        return (self.rise.has_risen or has_crept) and is_driven and is_one_way

    def is_opposed(self) -> bool:
        return self.rise.is_opposed(self.prediction)

    def is_ignored(self) -> bool:
        """Whether the measurement has stayed where it was while the model has clearly moved."""
        return self.rise.is_unchanged() and self.residual > 5.0 * self._response.threshold

    def get_holding_drive(self) -> float:
        """Return the drive that the known load takes at rest."""
        return self.prediction.model.compute_resistance(0.0) if self._is_confirmed else 0.0

    def get_highest_speed(self) -> float:
        speed = self.prediction.model.speed
        return speed if self._is_confirmed else max(speed, self._torque_model.speed)

    def compute_max_command(self, bound: float, sample_count: float, known_load: float) -> float:
        model = self.prediction.model
        command = model.compute_max_command(bound, sample_count, self.direction * known_load)
        if self._is_confirmed:
            return command
        return min(command, self._torque_model.compute_max_command(bound, sample_count, 0.0))

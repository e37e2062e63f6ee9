"""The reference model: the trajectory that the motor should follow, and its feedforward."""

from math import inf, sqrt

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import DelayLine, clip, square
from bp_pid_controller.control.laws.setpoint_classifier import SetpointClassifier
from bp_pid_controller.control.model.linearization import LinearModel
from bp_pid_controller.control.model.process_model import compute_mean_sign, compute_mode_rotation
from bp_pid_controller.control.parameters import ReferenceParameters

STANDSTILL_SPEED = 1e-3


class ReferenceModel:
    """Each sample is `prepare`, `compute_feedforward`, and `advance` with the drive that it got."""

    def __init__(
        self, parameters: ReferenceParameters, estimate: Estimate, model: LinearModel
    ) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self._model = model
        self.classifier = SetpointClassifier(parameters)
        self.speed = 0.0  # of motor and load together, before the delay
        self.output = 0.0  # the measurement that it would give
        self.motion = 0.0  # recent change of speed that was not part of a ramp
        # How far the log acceleration is below its recent peak. A poor fit to a load step causes
        # such a fall as well as added inertia does, until a move has confirmed it.
        self.acceleration_fall = 0.0
        self._peak_log_acceleration: float = -inf
        self._mode = 0j
        self._motor_speeds = DelayLine()
        self._mode_displacements = DelayLine()
        self._mode_velocities = DelayLine()
        self._initial_speed = self._next_speed = self._feedforward = self._resistance = 0.0
        self._origin = self._slope_factor = self._rate = self._lead_time = self._withheld = 0.0

    def reset(self, speed: float) -> None:
        self.speed = self.output = self._initial_speed = speed
        self.motion, self._mode = 0.0, 0j
        self.classifier.reset(speed)
        self._motor_speeds.fill(speed)
        self._mode_displacements.fill(0.0)
        self._mode_velocities.fill(0.0)

    def prepare(self, startup_scale: float, gain_scale: float) -> None:
        parameters, estimate, period = self._parameters, self._estimate, self._estimate.period
        lag = estimate.delay + estimate.lag
        activity = self.motion / (self.motion + 4.0 * estimate.noise_std)
        decay = period / parameters.fall_time_constant + activity / (10.0 + 9.0 * lag)
        fall = max(self._peak_log_acceleration - estimate.log_acceleration, 0.0)
        self.acceleration_fall = (1.0 - decay) * fall
        self._peak_log_acceleration = estimate.log_acceleration + self.acceleration_fall

        std = estimate.log_acceleration_std
        smoothing = parameters.smoothing + parameters.uncertain_smoothing * square(std)
        smoothing += parameters.novel_smoothing * estimate.novelty / period
        # A fraction of each move waits until the rest has been measured.
        reserve = parameters.reserve + parameters.uncertain_reserve * std
        motor_speed = self.speed + self._mode.real
        offset, stiffness = reserve * (motor_speed - self.output), 0.0
        self._lead_time = lag
        if estimate.elasticity > 0.0:
            # Active damping: the motor yields to the coupling's displacement.
            ratio = estimate.inertia_ratio
            damping = 2.0 * parameters.mode_damping
            weight = 1.0 - 1j * (damping * sqrt(1.0 + estimate.elasticity * ratio) / ratio)
            offset += (weight * self._model.mode_rotation * self._mode).real
            offset -= gain_scale * weight.imag * self._predict_mode_error()
            stiffness = (weight * self._model.mode_gain).real
            self._lead_time += (
                estimate.elasticity * damping * sqrt(1.0 + ratio) / estimate.resonance
            )
        self._origin = self.speed + offset
        self._slope_factor = 1.0 + stiffness - reserve * (lag + 0.5)
        self._rate = 1.0 / ((1.0 + smoothing) * max(1.0 + reserve + stiffness, 0.1))
        self._withheld = parameters.startup_reserve * (1.0 - startup_scale)
        self._resistance = estimate.damping * motor_speed
        self._resistance += estimate.drag * self.speed * abs(self.speed)

    def compute_feedforward(self, setpoint: float) -> float:
        """Return the drive that moves the model toward `setpoint`, whatever the limits."""
        estimate = self._estimate
        target = self.classifier.update(setpoint, self._lead_time, estimate.period)
        slope = self.classifier.slope
        if setpoint != 0.0:
            target -= self._withheld * (target - self._initial_speed)
        change = slope + self._rate * (target - self._origin - slope * self._slope_factor)
        speed = self.speed + change
        mode_size = abs(self._mode.real) + abs(self._mode.imag)
        if setpoint == 0.0 and abs(speed) < STANDSTILL_SPEED and mode_size < STANDSTILL_SPEED:
            speed = 0.0
        direction = compute_mean_sign(self.speed, speed) * (1.0 if speed != 0.0 else 0.5)
        self._next_speed = speed
        self._feedforward = self._resistance + estimate.friction * direction
        self._feedforward += (speed - self.speed) / self._model.input_gain
        return self._feedforward

    def advance(self, feedforward: float) -> None:
        """`feedforward` is what the limits left of the requested drive, so nothing winds up."""
        model, speeds, estimate = self._model, self._motor_speeds, self._estimate
        speed = self._next_speed + model.input_gain * (feedforward - self._feedforward)
        change = clip(speed, -10.0, 10.0) - self.speed
        self.speed += change
        self._mode = model.mode_rotation * self._mode + model.mode_gain * change
        speeds.push(self.speed + self._mode.real)
        self._mode_velocities.push(self._mode.real)
        self._mode_displacements.push(self._mode.imag)
        delay = model.whole_delay + model.fractional_delay
        before = speeds.interpolate(delay + 1.0)
        mean = before + model.mean_fraction * (speeds.interpolate(delay) - before)
        self.output += model.lag_coefficient * (mean - self.output)
        self.motion *= 1.0 - 1.0 / (1.0 + 2.0 * estimate.dead_time)
        self.motion += abs(change - self.classifier.slope)

    def _predict_mode_error(self) -> float:
        """Return the estimated displacement that the reference did not cause, after the delay."""
        estimate, delay = self._estimate, self._estimate.delay
        expected = self._mode_velocities.interpolate(delay)
        error = estimate.elasticity * estimate.mode - expected
        error -= 1j * self._mode_displacements.interpolate(delay)
        return (error * compute_mode_rotation(estimate.resonance * (1.0 + delay))).imag

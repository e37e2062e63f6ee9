"""The identified motor, linearised at one speed, in discrete time."""

from math import pow

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.model.process_model import (
    MIN_DAMPING,
    compute_input_gain,
    compute_mean_fraction,
    compute_mode_rotation,
)

MIN_CARRY_FRACTION = 0.55  # of the estimated noise return


class LinearModel:
    def __init__(self) -> None:
        self.whole_delay = 0  # samples
        self.fractional_delay = self.lag_coefficient = self.pole = 0.0
        self.input_gain = 0.0  # change of speed in a sample for each unit of net drive
        self.mean_fraction = 0.0  # of that change, in the sample's mean speed
        self.mode_rotation = 0j  # of the coupling's mode in a sample
        self.mode_gain = 0j  # its excitation for each unit of change of speed
        # Feedback acts above the resonance, where the motor's inertia alone counts.
        self.feedback_gain = 0.0
        self.delay_pole = 0.0  # `pole` over the whole delay
        self.delay_gain = 0.0  # mean `feedback_gain` of the commands in the delay line
        self.innovation_carry = 0.0  # of one observer innovation into the next

    def linearize(self, estimate: Estimate, speed: float) -> None:
        damping = max(MIN_DAMPING, estimate.damping + 2.0 * estimate.drag * abs(speed))
        step_gain = estimate.acceleration * estimate.period
        delay, ratio = estimate.delay, estimate.inertia_ratio * estimate.elasticity
        self.whole_delay = int(delay)
        self.fractional_delay = delay - self.whole_delay
        self.lag_coefficient = 1.0 / (1.0 + estimate.lag)
        self.input_gain = compute_input_gain(step_gain, damping)
        self.pole = max(1.0 - damping * self.input_gain, 0.0)
        self.mean_fraction = compute_mean_fraction(step_gain, damping, self.input_gain)
        half_turn = compute_mode_rotation(0.5 * estimate.resonance)
        self.mode_rotation, self.mode_gain = half_turn * half_turn, ratio * half_turn
        self.feedback_gain = self.input_gain * (1.0 + ratio)
        self.delay_pole = pow(self.pole, delay)
        self.delay_gain = (1.0 + ratio) * (1.0 - self.delay_pole) / (damping * delay + 1e-12)
        noise_return = max(estimate.noise_return, 0.0)
        self.innovation_carry = max(MIN_CARRY_FRACTION, noise_return) * noise_return

    def copy_from(self, other: "LinearModel") -> None:
        self.whole_delay, self.fractional_delay = other.whole_delay, other.fractional_delay
        self.lag_coefficient, self.pole = other.lag_coefficient, other.pole
        self.input_gain, self.mean_fraction = other.input_gain, other.mean_fraction
        self.mode_rotation, self.mode_gain = other.mode_rotation, other.mode_gain
        self.feedback_gain, self.delay_pole = other.feedback_gain, other.delay_pole
        self.delay_gain, self.innovation_carry = other.delay_gain, other.innovation_carry

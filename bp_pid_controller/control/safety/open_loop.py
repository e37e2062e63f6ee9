"""A motor model that sees the commands but no measurement: an upper bound on the true speed."""

from math import copysign

from bp_pid_controller.control.model.input_nonlinearity import compute_drive, invert_drive
from bp_pid_controller.control.model.process_model import MIN_DAMPING, compute_input_gain


class OpenLoopModel:
    """Linear about its anchor. Speeds and commands are positive in the direction that it bounds."""

    def __init__(self) -> None:
        self.speed = 0.0  # once every command so far has acted
        self.anchor_speed = self.anchor_resistance = 0.0  # the latter a drive, without friction
        self.acceleration = self.friction = self.deadband = 0.0
        self.steepness = 1.0
        # Damping is uncertain, so each side of the anchor takes the value that gives more speed.
        self.damping_above = self.damping_below = 0.0
        self._input_gain = 0.0

    def anchor(self, speed: float, resistance: float, period: float) -> None:
        self.speed = self.anchor_speed = speed
        self.anchor_resistance = resistance
        self.discretize(period)

    def discretize(self, period: float) -> None:
        damping = max(self.damping_above, MIN_DAMPING)
        self._input_gain = compute_input_gain(self.acceleration * period, damping)

    def predict_speed(self, speed: float, command: float, known_load: float) -> float:
        """Return the speed one sample after `speed`."""
        drive = compute_drive(command, self.deadband, self.steepness) - known_load
        free_speed = speed + self._input_gain * (drive - self.compute_resistance(speed))
        loss = self._input_gain * self.friction
        return free_speed - copysign(loss, free_speed) if abs(free_speed) > loss else 0.0

    def compute_max_command(self, bound: float, sample_count: float, known_load: float) -> float:
        """Return the command that reaches `bound` in `sample_count` samples. It is at least 0.

        From above `bound` it is the command that would hold `bound`: the envelope never brakes.
        """
        speed = min(self.speed, bound)
        midpoint = speed + 0.5 * (1.0 - 1.0 / sample_count) * (bound - speed)
        drive = (bound - speed) / (sample_count * self._input_gain) + known_load
        drive += self.compute_resistance(midpoint) + copysign(self.friction, bound)
        return invert_drive(min(drive, 1.0), self.deadband, self.steepness) if drive > 0.0 else 0.0

    def compute_resistance(self, speed: float) -> float:
        change = speed - self.anchor_speed
        if change > 0.0:
            return self.anchor_resistance + self.damping_above * change
        return self.anchor_resistance + min(self.damping_below, 1.0 / self._input_gain) * change

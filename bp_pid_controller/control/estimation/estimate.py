"""The estimator's output. Only the estimator writes it."""

from bp_pid_controller.control.filters import clip
from bp_pid_controller.control.model.input_nonlinearity import compute_drive, invert_drive

STICTION_SPEED = 0.005  # below it, the sign of a speed is noise


class Estimate:
    """The motor as predicted for the next measurement. model/states.py gives the units."""

    def __init__(self) -> None:
        self.period = 0.0  # s
        self.speed = self.filtered_speed = self.measurement = self.load = 0.0
        self.steady_load = 0.0  # `load`, averaged for as long as it is constant
        self.mode = 0j  # velocity + i displacement
        self.measurement_change = 0.0  # predicted, since the last measurement
        self.innovation_std = 0.0
        self.speed_gain = self.load_gain = 0.0  # Kalman gains
        self.acceleration = self.log_acceleration = self.damping = self.drag = 0.0
        self.friction = self.deadband = self.steepness = 0.0
        self.delay = self.lag = 0.0  # samples
        self.dead_time = 0.0  # samples from a measurement to the one that shows the reaction to it
        self.inertia_ratio = self.resonance = 0.0  # the latter in rad per sample
        self.elasticity = 0.0  # from 0, rigid, to 1, known to be elastic
        self.log_acceleration_std = self.damping_std = 0.0
        self.noise_std = self.noise_return = self.noise_peak = 0.0  # see estimation/noise.py
        self.novelty = 0.0  # from 1, never seen to move, to 0

    def compute_resistance(self, speed: float) -> float:
        """Return the drive that holds `speed` with no load."""
        return (self.damping + self.drag * abs(speed)) * speed + self.friction * clip(
            speed / STICTION_SPEED, -1.0, 1.0
        )

    def compute_holding_command(self, speed: float, load: float) -> float:
        return self.convert_to_command(clip(self.compute_resistance(speed) + load, -1.0, 1.0))

    def convert_to_drive(self, command: float) -> float:
        return compute_drive(clip(command, -1.0, 1.0), self.deadband, self.steepness)

    def convert_to_command(self, drive: float) -> float:
        return invert_drive(drive, self.deadband, self.steepness)

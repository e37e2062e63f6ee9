"""The recent inputs and outputs of the motor, shared by every model of it."""

from math import nan

from bp_pid_controller.control.filters import DelayLine
from bp_pid_controller.control.model.input_nonlinearity import compute_drive


class History:
    def __init__(self) -> None:
        self.commands = DelayLine()
        self.known_loads = DelayLine()  # drive: the part of each command for the repeating load
        self.measurements = DelayLine()  # NaN where missing

    def push(self, measurement: float, command: float, known_load: float) -> None:
        self.measurements.push(measurement)
        self.commands.push(command)
        self.known_loads.push(known_load)

    def reset(self, command: float) -> None:
        """Assume that `command` has been held."""
        self.measurements.fill(nan)
        self.commands.fill(command)
        self.known_loads.fill(0.0)

    def get_drive(self, age: int, deadband: float, steepness: float) -> float:
        """Return the drive of `age` samples ago, net of the known load."""
        drive = compute_drive(self.commands.get(age), deadband, steepness)
        return drive - self.known_loads.get(age)

    def interpolate_drive(self, age: float, deadband: float, steepness: float) -> float:
        whole: int = int(age)
        newer = self.get_drive(whole, deadband, steepness)
        return newer + (age - whole) * (self.get_drive(whole + 1, deadband, steepness) - newer)

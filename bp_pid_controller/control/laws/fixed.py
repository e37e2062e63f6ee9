"""A PID with given gains: the tuner `fixed`, and the fallback of the mode `degraded`."""

from math import isnan

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip
from bp_pid_controller.control.laws.control_law import ControlLaw

DERIVATIVE_FILTER_RATIO = 10.0  # the filter's time constant is kd / kp over this


class FixedLaw(ControlLaw):
    """The parallel form, with the derivative on the measurement and a clamped integral."""

    def __init__(self, estimate: Estimate) -> None:
        ControlLaw.__init__(self, estimate)
        self._kp = self._ki = self._kd = 0.0
        self._integral = self._speed = self._speed_slope = 0.0
        self._has_speed = False

    def set_gains(self, kp: float, ki: float, kd: float) -> None:
        """Change the gains without a bump."""
        if ki > 0.0:  # with no integral action the offset would remain indefinitely
            self._integral += (self._kp - kp) * self.error - (self._kd - kd) * self._speed_slope
        else:
            self._integral = 0.0
        self._kp, self._ki, self._kd = kp, ki, kd

    def transfer(self, speed: float, load: float) -> None:
        holding_command = self.estimate.compute_holding_command(speed, load)
        self._integral = holding_command if self._ki > 0.0 else 0.0
        self._speed, self.error = speed, 0.0
        self.resume()

    def resume(self) -> None:
        self._has_speed, self._speed_slope = False, 0.0

    def unwind(self, fraction: float) -> None:
        """Remove that `fraction` of the integral."""
        self._integral *= 1.0 - fraction

    def get_load(self) -> float:
        if self._ki == 0.0:
            return 0.0
        drive = self.estimate.convert_to_drive(self._integral)
        return drive - self.estimate.compute_resistance(self._speed)

    def get_gains(self) -> tuple[float, float, float]:
        return self._kp, self._ki, self._kd

    def compute_command(self, setpoint: float, measurement: float, dt: float) -> float:
        speed = self.estimate.filtered_speed if isnan(measurement) else measurement
        if self._has_speed and self._kd > 0.0:
            lag = self._kd / (DERIVATIVE_FILTER_RATIO * self._kp) if self._kp > 0.0 else 0.0
            self._speed_slope = (lag * self._speed_slope + speed - self._speed) / (lag + dt)
        self._speed, self._has_speed, self.error = speed, True, setpoint - speed
        direct = self._kp * self.error - self._kd * self._speed_slope
        # The integral may carry the command up to a limit, never past it.
        self._integral = clip(
            self._integral + self._ki * self.error * dt,
            min(self._integral, self.low - direct),
            max(self._integral, self.high - direct),
        )
        return direct + self._integral

    def finish_sample(self, applied: float, may_adapt: bool) -> None:
        pass

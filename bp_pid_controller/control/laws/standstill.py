"""At a zero setpoint, ramps the command off a shaft that stays still, under every law."""

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip, filter_low_pass, limit_rate
from bp_pid_controller.control.parameters import StandstillParameters

MAX_SETTLE_TIME = 60.0  # s


class StandstillRamp:
    """If a load then turns the shaft, the law takes over, and the next try waits 4 times longer."""

    def __init__(self, parameters: StandstillParameters, estimate: Estimate) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self.is_active = False
        self.is_still = False  # and has been for long enough to start the ramp
        self.has_moved = False
        self.correction = 0.0  # the speed that returns the shaft to where it stopped
        self.has_stopped = False
        self._displacement = 0.0
        self._command = self._initial_command = 0.0
        self._settle_time = self._still_time = 0.0
        self._mean_speed = self._travel = self._energy = 0.0
        self.reset()

    def reset(self) -> None:
        self.is_active = False
        self._settle_time = self._parameters.settle_time
        self._mean_speed = self.correction = self._displacement = 0.0
        self.has_stopped = False
        self._restart_observation()

    def observe(self, speed: float, dt: float) -> None:
        parameters = self._parameters
        self._mean_speed = filter_low_pass(self._mean_speed, speed, dt, 4.0 * self._estimate.period)
        decay = filter_low_pass(1.0, 0.0, dt, parameters.creep_time_constant)
        self._travel = decay * self._travel + speed
        self._energy = decay * self._energy + speed * speed
        # A t-test: a creep below the noise shows as several counts, all in one direction.
        is_creeping = (
            self._travel * self._travel > parameters.creep_threshold * self._energy + 1e-12
        )
        noise = max(self._estimate.noise_std, 0.4 * self._estimate.noise_peak)
        self.has_moved = is_creeping or abs(self._mean_speed) > 1.4 * noise
        if self.has_moved:
            self._restart_observation()
        else:
            self._still_time += dt
            self.is_still = self._still_time >= self._settle_time

    def start(self, command: float) -> None:
        self.is_active = True
        self._command = self._initial_command = command

    def compute_command(self, dt: float) -> float:
        self._command = limit_rate(self._command, 0.0, self._parameters.ramp_rate * dt)
        return self._command

    def stop(self) -> float:
        """Return the load with which the law should take over."""
        self.is_active = False
        if self.has_moved and self._command != 0.0:
            self._settle_time = min(4.0 * self._settle_time, MAX_SETTLE_TIME)
            return self._estimate.convert_to_drive(self._initial_command)
        # Friction can hide a load of about its own size.
        hidden = 1.5 * self._estimate.friction
        drive = self._estimate.convert_to_drive(self._command)
        removed = self._estimate.convert_to_drive(self._initial_command) - drive
        return drive + clip(removed, -hidden, hidden)

    def hold_position(self, speed: float, is_integrable: bool, dt: float) -> None:
        """Set `correction`: a speed loop alone lets a loaded shaft slip one count at a time."""
        parameters = self._parameters
        self.has_stopped |= abs(self._estimate.filtered_speed) < parameters.stopped_speed
        self.correction = 0.0
        if self.has_stopped and is_integrable:
            limit, tolerance = parameters.max_displacement, parameters.displacement_tolerance
            self._displacement = clip(self._displacement + speed * dt, -limit, limit)
            excess = self._displacement - clip(self._displacement, -tolerance, tolerance)
            self.correction = -parameters.position_gain * excess

    def _restart_observation(self) -> None:
        self.is_still = False
        self._still_time = self._travel = self._energy = 0.0

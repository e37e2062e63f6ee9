"""The user's limits on speed, acceleration, braking and direction."""

from math import inf, isfinite

from bp_pid_controller.control.filters import clip, filter_low_pass, limit_rate
from bp_pid_controller.control.report import Reporter
from bp_pid_controller.control.status import Warn

MAX_SETPOINT = 2.5  # beyond any motor whose max_speed is roughly right
SETPOINT_HOLD_TIME = 0.5  # s for which the last finite setpoint replaces NaN
MOVING_SPEED = 0.02  # below it no command counts as braking
MOTION_TIME_CONSTANT = 0.05  # s; bridges the zeros between the counts of a coarse encoder
MAX_RAMP_LEAD = 0.1  # speed by which a ramp may lead a saturated motor


def compute_overspeed_threshold(allowed: float) -> float:
    """Return the speed beyond which passing `allowed` is more than overshoot."""
    return 1.2 * allowed + 0.05


class Limits:
    def __init__(self, reporter: Reporter, is_signed: bool, is_bidirectional: bool) -> None:
        self._reporter = reporter
        self.is_signed = is_signed
        self.is_bidirectional = is_bidirectional
        self.speed_limit = self.max_acceleration = self.max_braking = inf
        self.direction = 1.0  # of the motion, if the feedback has no sign
        self.setpoint = 0.0  # the last valid one, clipped
        self.target = 0.0  # the setpoint after the ramp
        self.low = self.high = 0.0  # of the command
        self._setpoint_age = self._mean_speed = 0.0

    def restart(self, speed: float) -> None:
        self.target = self._mean_speed = speed

    def get_limit(self, direction: float) -> float:
        """Return the largest command in `direction`, as a magnitude."""
        return self.high if direction > 0.0 else -self.low

    def get_overspeed_threshold(self) -> float:
        if self.speed_limit < inf:
            return compute_overspeed_threshold(self.speed_limit)
        return compute_overspeed_threshold(max(abs(self.target), 1.0))

    def apply_sign(self, measurement: float) -> float:
        return measurement if self.is_signed else self.direction * abs(measurement)

    def accept_setpoint(self, setpoint: float, dt: float) -> None:
        if not isfinite(setpoint):
            self._reporter.warn(Warn.SETPOINT_INVALID, setpoint, SETPOINT_HOLD_TIME)
            self._setpoint_age += dt
            if self._setpoint_age > SETPOINT_HOLD_TIME:
                self.setpoint = 0.0
            return
        high = min(self.speed_limit, MAX_SETPOINT)
        self.setpoint = clip(setpoint, -high if self.is_bidirectional else 0.0, high)
        self._setpoint_age = 0.0
        if self.setpoint != setpoint:
            self._reporter.warn(Warn.SETPOINT_CLIPPED, setpoint, self.setpoint)

    def update(
        self, setpoint: float, speed: float, noise: float, last_command: float, dt: float
    ) -> None:
        """Set `target`, `low` and `high`. `noise` is the peak error of `speed`."""
        self._mean_speed = filter_low_pass(self._mean_speed, speed, dt, MOTION_TIME_CONSTANT)
        motion = speed if abs(speed) > 2.5 * MOVING_SPEED else self._mean_speed
        if not self.is_signed and setpoint * self.direction < 0.0:
            # An unsigned measurement can change its sign only at standstill.
            if abs(motion) < MOVING_SPEED:
                self.direction = -self.direction
            else:
                setpoint = 0.0
        max_change = self.max_acceleration * dt
        if abs(setpoint - self.target) > max_change:
            # A ramp waits for a saturated motor, and returns from the speed that it has reached.
            lead = self.target - speed
            if last_command >= self.high if lead > 0.0 else last_command <= self.low:
                if (setpoint - self.target) * lead < 0.0:
                    max_change = max(max_change, abs(lead))
                elif abs(lead) > MAX_RAMP_LEAD:
                    max_change = 0.0
        self.target = limit_rate(self.target, setpoint, max_change)

        braking = min(self.max_braking, 1.0)
        self.low = -braking if motion > MOVING_SPEED else -1.0
        self.high = braking if motion < -MOVING_SPEED else 1.0
        threshold = self.get_overspeed_threshold()
        # One count of a coarse encoder can read above the threshold at any speed.
        proven_speed = clip(self._mean_speed, speed - noise, speed + noise)
        if proven_speed > threshold:
            self.high = 0.0
        if proven_speed < -threshold or not self.is_bidirectional:
            self.low = 0.0

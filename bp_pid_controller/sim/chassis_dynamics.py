"""The inner loop of a simulated differential-drive robot: two wheels, their tyres and a chassis."""

from math import copysign, floor

CHASSIS_SUBSTEP = 0.001  # s
FULL_GRIP_SLIP = 0.05  # m/s of slip at which a tyre's force saturates


class ChassisDynamics:
    """SI units. Index 0 is the left wheel. `Robot` sets the coefficients."""

    def __init__(self) -> None:
        self.speeds = [0.0] * 2  # rad/s
        self.positions = [0.0] * 2  # rad
        self.linear_speed = self.yaw_rate = 0.0
        self.mass = self.yaw_inertia = self.wheel_inertia = self.radius = self.half_track = 0.0
        self.damping = self.friction = 0.0  # of each motor
        self.max_tyre_force = 0.0  # 0 off the ground
        self.slope_force = 0.0  # against forward motion
        self.travel = 0.0  # m
        # Each `sill_spacing` of travel, a sill resists for `sill_length` and then pushes.
        self.sill_force = self.sill_length = 0.0
        self.sill_spacing = 1.0

    def get_speed(self, wheel: int) -> float:
        return self.speeds[wheel & 1]

    def get_position(self, wheel: int) -> float:
        return self.positions[wheel & 1]

    def advance(self, left_torque: float, right_torque: float, duration: float) -> None:
        count: int = int(duration / CHASSIS_SUBSTEP) + 1
        h = duration / count
        # Implicit in the slip, so that a stiff tyre is stable.
        mobility = self.radius * self.radius / self.wheel_inertia + 1.0 / self.mass
        mobility += self.half_track * self.half_track / self.yaw_inertia
        stiffness = self.max_tyre_force / FULL_GRIP_SLIP
        stiffness /= 1.0 + stiffness * mobility * h
        for _ in range(count):
            for wheel in range(2):
                arm = self.half_track if wheel else -self.half_track
                slip = self.radius * self.speeds[wheel] - self.linear_speed - arm * self.yaw_rate
                force = max(min(stiffness * slip, self.max_tyre_force), -self.max_tyre_force)
                torque = (right_torque if wheel else left_torque) - self.radius * force
                torque -= self.damping * self.speeds[wheel]
                speed = self.speeds[wheel] + h * torque / self.wheel_inertia
                loss = h * self.friction / self.wheel_inertia
                self.speeds[wheel] = speed - copysign(loss, speed) if abs(speed) > loss else 0.0
                self.positions[wheel] += h * self.speeds[wheel]
                self.linear_speed += h * force / self.mass
                self.yaw_rate += h * force * arm / self.yaw_inertia
            if self.max_tyre_force:
                self.linear_speed -= h * (self.slope_force + self._compute_sill_force()) / self.mass
                self.travel += h * self.linear_speed
            else:
                self.linear_speed = self.yaw_rate = 0.0

    def _compute_sill_force(self) -> float:
        offset = self.travel - self.sill_spacing * (floor(self.travel / self.sill_spacing) + 0.5)
        return (
            -self.sill_force * offset / self.sill_length if abs(offset) < self.sill_length else 0.0
        )

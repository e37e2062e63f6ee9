"""The Jacobian of one sample of the motor model, in factored form."""

from bp_core.network.online import Vector
from bp_pid_controller.control.model.states import (
    CURVATURE,
    DAMPING,
    DEADBAND,
    DELAY,
    DRAG,
    FILTERED_SPEED,
    FRICTION,
    INERTIA_RATIO,
    LAG,
    LOAD,
    LOG_ACCELERATION,
    LOG_RESONANCE,
    MEASUREMENT,
    MODE_DISPLACEMENT,
    MODE_VELOCITY,
    NOISE,
    SPEED,
    STATE_COUNT,
)


class Jacobian:
    """Holds the partial derivatives. The chain rule on them takes a third of a dense product."""

    def __init__(self) -> None:
        self.net_gradient = [0.0] * STATE_COUNT  # d net drive / d state
        self.change_by_net = self.change_by_acceleration = self.speed_by_speed = 0.0
        self.mode_by_mode = 0j
        self.mode_by_change = 0j
        self.mode_by_inertia_ratio = 0j
        self.mode_by_resonance = 0j
        self.lag_coefficient = self.mean_fraction = 0.0
        self.mean_by_acceleration = self.filtered_by_lag = 0.0
        self.noise_return = self.noise_pole = 0.0

    def multiply(self, matrix: Vector, column_count: int) -> None:
        """Left-multiply the first `column_count` columns of a square row-major `matrix` in place.

        Only the rows of the dynamic states change. Complex products are written out, so that the
        compiler vectorises the loop.
        """
        gradient, turn, mode_gain = self.net_gradient, self.mode_by_mode, self.mode_by_change
        by_ratio, by_resonance = self.mode_by_inertia_ratio, self.mode_by_resonance
        for column in range(column_count):
            # Each local variable is the differential of the quantity of that name.
            speed = matrix[SPEED * STATE_COUNT + column]
            velocity = matrix[MODE_VELOCITY * STATE_COUNT + column]
            displacement = matrix[MODE_DISPLACEMENT * STATE_COUNT + column]
            noise = matrix[NOISE * STATE_COUNT + column]
            acceleration = matrix[LOG_ACCELERATION * STATE_COUNT + column]
            ratio = matrix[INERTIA_RATIO * STATE_COUNT + column]
            resonance = matrix[LOG_RESONANCE * STATE_COUNT + column]
            net = gradient[SPEED] * speed + gradient[MODE_VELOCITY] * velocity
            net -= matrix[LOAD * STATE_COUNT + column]
            net += gradient[DAMPING] * matrix[DAMPING * STATE_COUNT + column]
            net += gradient[DRAG] * matrix[DRAG * STATE_COUNT + column]
            net += gradient[FRICTION] * matrix[FRICTION * STATE_COUNT + column]
            net += gradient[DEADBAND] * matrix[DEADBAND * STATE_COUNT + column]
            net += gradient[CURVATURE] * matrix[CURVATURE * STATE_COUNT + column]
            net += gradient[DELAY] * matrix[DELAY * STATE_COUNT + column]
            driven_change = self.change_by_net * net
            change = driven_change + self.change_by_acceleration * acceleration

            real = turn.real * velocity - turn.imag * displacement
            real += by_ratio.real * ratio + by_resonance.real * resonance + mode_gain.real * change
            imag = turn.imag * velocity + turn.real * displacement
            imag += by_ratio.imag * ratio + by_resonance.imag * resonance + mode_gain.imag * change
            mean = speed + self.mean_by_acceleration * acceleration
            mean += self.mean_fraction * driven_change + 0.5 * (velocity + real)
            filtered = (1.0 - self.lag_coefficient) * matrix[FILTERED_SPEED * STATE_COUNT + column]
            filtered += self.filtered_by_lag * matrix[LAG * STATE_COUNT + column]
            filtered += self.lag_coefficient * mean

            matrix[SPEED * STATE_COUNT + column] = self.speed_by_speed * speed + change
            matrix[FILTERED_SPEED * STATE_COUNT + column] = filtered
            matrix[MEASUREMENT * STATE_COUNT + column] = filtered - self.noise_return * noise
            matrix[MODE_VELOCITY * STATE_COUNT + column] = real
            matrix[MODE_DISPLACEMENT * STATE_COUNT + column] = imag
            matrix[NOISE * STATE_COUNT + column] = self.noise_pole * noise

"""The simulated speed sensor: a tachometer, an encoder or edge-timed hall sensors."""

from collections import deque
from math import exp, floor, inf, sin, tau
from random import Random

from bp_pid_controller.sim.motor_dynamics import MotorDynamics
from bp_pid_controller.sim.parameters import MotorParameters


class SpeedSensor:
    def __init__(self, seed: int) -> None:
        self._draw_gaussian: object = Random(seed).gauss
        self._angles: deque[tuple[float, float]] = deque([(0.0, 0.0)])  # time, measured angle
        self._counts_per_radian = self._eccentricity = self._noise = self._window = 0.0
        self._filter_time = self._edge_timeout = self._refresh_time = 0.0
        self._filtered = self._output = self._output_age = 0.0
        self._position = self._edge_count = self._edge_speed = 0.0
        self._time_since_edge = inf

    def configure(self, parameters: MotorParameters) -> None:
        self._counts_per_radian = parameters.counts_per_revolution / tau
        self._eccentricity, self._noise = parameters.encoder_eccentricity, parameters.speed_noise
        self._window, self._filter_time = parameters.speed_window, parameters.speed_filter
        self._edge_timeout, self._refresh_time = parameters.edge_timeout, parameters.refresh_time

    def compute_count(self, position: float) -> float:
        return floor(self._distort(position) * self._counts_per_radian + 0.5)

    def measure_position(self, position: float) -> float:
        if self._counts_per_radian:
            return self.compute_count(position) / self._counts_per_radian
        return self._distort(position)

    def measure_speed(self, motor: MotorDynamics, now: float, dt: float) -> float:
        speed = motor.speed if motor.sensor_on_load else motor.shaft_speed
        if self._counts_per_radian and self._edge_timeout:
            speed = self._time_edges(motor.position, dt)
        elif self._counts_per_radian or self._window or self._eccentricity:
            speed = self._differentiate(self.measure_position(motor.position), now, dt)
        if self._noise:
            noise: float = self._draw_gaussian(0.0, self._noise)  # type: ignore[operator]
            speed += noise
        if self._filter_time:
            speed += (self._filtered - speed) * exp(-dt / self._filter_time)
        self._filtered = speed
        self._output_age += dt
        if self._output_age > self._refresh_time - 0.5 * dt:
            self._output, self._output_age = speed, 0.0
        return self._output

    def _distort(self, position: float) -> float:
        return position + self._eccentricity * sin(position) if self._eccentricity else position

    def _differentiate(self, angle: float, now: float, dt: float) -> float:
        angles = self._angles
        angles.append((now, angle))
        while len(angles) > 2 and now - angles[1][0] > self._window - 0.5 * dt:
            angles.popleft()
        then: float = angles[0][0]
        old_angle: float = angles[0][1]
        # Before time 0 the shaft was at rest, so the first windows are as long as the others.
        span = now - then if then > 0.0 else max(now, self._window)
        return (angle - old_angle) / max(span, dt)

    def _time_edges(self, position: float, dt: float) -> float:
        """Return the counts over the time between the last edges, held until the next edge."""
        count, travel = self.compute_count(position), position - self._position
        self._position = position
        self._time_since_edge += dt
        if count != self._edge_count:
            edge = (count - (0.5 if count > self._edge_count else -0.5)) / self._counts_per_radian
            age = min(abs((self._distort(position) - edge) / travel), 1.0) * dt if travel else 0.0
            interval = max(self._time_since_edge - age, 1e-4)
            self._edge_speed = (count - self._edge_count) / self._counts_per_radian / interval
            self._edge_count, self._time_since_edge = count, age
        return self._edge_speed if self._time_since_edge < self._edge_timeout else 0.0

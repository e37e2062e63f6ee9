"""The inner loop of the simulated brushed DC motor.

At the output shaft, with K the motor constant times the gear ratio:

    L di/dt = V - R i - K w
    J dw/dt = K i - viscous w - friction sign(w) - load

Between changes of command these are solved exactly, so stiff electrics cost no extra steps.
"""

from math import copysign, cos, exp, expm1, inf, isnan, nan, sin, sqrt

MAX_SUBSTEP_ANGLE = 0.4  # rad, of a resonance or a periodic load; keeps a frequency within 1 %
MAX_PERIODIC_SUBSTEPS = 50.0


class MotorDynamics:
    """SI units, at the output shaft. `Motor` sets the coefficients."""

    def __init__(self) -> None:
        self.speed = self.shaft_speed = self.position = self.current = 0.0
        self.demand = 0.0  # what the driver is asked for, from -1 to 1
        self.resistance = self.inductance = self.constant = self.supply_voltage = 0.0
        self.max_current = self.driver_lag = self.inertia = self.load_inertia = 0.0
        self.viscous = self.coulomb = self.breakaway = self.fan_drag = self.load_torque = 0.0
        self.periodic_load_torque = self.periodic_load_order = 0.0
        self.stiffness = self.damper = self.backlash = 0.0
        self.substep = inf
        self.is_torque_drive = self.is_locked = self.is_powered = self.sensor_on_load = False
        self._drive = 0.0  # `demand` after the driver's lag
        self._twist = self._next_current = self._next_speed = 0.0

    def advance(self, duration: float) -> None:
        """Advance with a constant demand."""
        count: int = int(duration / self.substep) + 1
        if self.periodic_load_torque:
            angle = abs(self.speed) * self.periodic_load_order * duration
            count = max(count, int(min(angle / MAX_SUBSTEP_ANGLE, MAX_PERIODIC_SUBSTEPS)) + 1)
        h = duration / count
        for _ in range(count):
            drive = self.demand
            if self.driver_lag:
                change = (self._drive - drive) * expm1(-h / self.driver_lag)
                self._drive += change
                drive -= change * self.driver_lag / h  # the mean over the substep
            if self.stiffness:
                self._advance_elastic(drive, h)
                continue
            # The fan is replaced by its tangent at the present speed.
            drag = self.fan_drag * abs(self.shaft_speed)
            load = self._compute_load(h) - drag * self.shaft_speed
            self.position += self._advance_shaft(drive, load, self.viscous + 2.0 * drag, h)
            self.speed = self.shaft_speed

    def _advance_elastic(self, drive: float, h: float) -> None:
        """One leapfrog step: the spring's torque at mid-step acts on both masses."""
        speed = self.speed
        slip = self.shaft_speed - speed
        twist = self._twist + 0.5 * h * slip
        stretch = abs(twist) - 0.5 * self.backlash
        torque = 0.0
        if stretch >= 0.0:
            torque = copysign(self.stiffness * stretch, twist) + self.damper * slip
        shaft_turn = self._advance_shaft(drive, torque, self.viscous, h)
        drag = self.fan_drag * abs(speed)
        self.speed += (
            h * (torque - self._compute_load(h) - drag * speed) / (self.load_inertia + h * drag)
        )
        load_turn = 0.5 * h * (speed + self.speed)
        self._twist += shaft_turn - load_turn
        self.position += load_turn if self.sensor_on_load else shaft_turn

    def _advance_shaft(self, drive: float, load: float, damping: float, h: float) -> float:
        """Advance the motor's shaft, sticking and slipping. Return the angle turned."""
        start = self.shaft_speed
        voltage = drive * self.supply_voltage  # NaN where the current is given
        if not self.is_powered:
            voltage, self.current = nan, 0.0
        elif self.is_torque_drive:
            needed = self.resistance * drive * self.max_current + self.constant * start
            if abs(needed) <= self.supply_voltage:
                voltage, self.current = nan, drive * self.max_current
            else:
                voltage = copysign(self.supply_voltage, needed)

        if self.is_locked or (start == 0.0 and self.breakaway):
            current = self.current
            if not isnan(voltage):
                settled = voltage / self.resistance
                current = settled + (current - settled) * exp(
                    -h * self.resistance / self.inductance
                )
            direction = self.constant * current - load
            if self.is_locked or abs(direction) <= self.breakaway:
                self.current = current
                return 0.0
        else:
            direction = start

        torque = load + copysign(self.coulomb, direction)
        angle = self._solve(voltage, torque, damping, h)
        speed = self._next_speed
        if self.breakaway and speed * direction < 0.0:
            # Friction turns round with the shaft: stop there, and start again from rest.
            until_rest = h * start / (start - speed)
            angle = self._solve(voltage, torque, damping, until_rest or h)
            self.current, self.shaft_speed = self._next_current, 0.0
            if not 0.0 < until_rest < h:
                return angle if until_rest else 0.0
            return angle + self._advance_shaft(drive, load, damping, h - until_rest)
        self.current, self.shaft_speed = self._next_current, speed
        return angle

    def _compute_load(self, h: float) -> float:
        """Return the load torque in the middle of a substep of length `h`."""
        angle = self.periodic_load_order * (self.position + 0.5 * h * self.speed)
        return self.load_torque + self.periodic_load_torque * sin(angle)

    def _solve(self, voltage: float, torque: float, damping: float, h: float) -> float:
        """Return the angle turned after `h`, and set `_next_current` and `_next_speed`."""
        current, speed = self.current, self.shaft_speed
        constant, inertia = self.constant, self.inertia
        if isnan(voltage):
            change = h * (constant * current - torque - damping * speed) / inertia
            decay = h * damping / inertia
            self._next_current, self._next_speed = current, speed + change
            if decay < 1e-6:
                return h * (speed + 0.5 * change)
            reached = -expm1(-decay) / decay
            self._next_speed = speed + change * reached
            return h * (speed + change * (1.0 - reached) / decay)

        resistance, inductance = self.resistance, self.inductance
        slope = constant * constant + resistance * damping
        final_speed = (constant * voltage - resistance * torque) / slope
        final_current = (voltage - constant * final_speed) / resistance
        # For a 2 x 2 matrix with eigenvalues -rate +- q, exp(A h) = even I + odd (A + rate I).
        electrical, mechanical = resistance / inductance, damping / inertia
        rate = 0.5 * (electrical + mechanical)
        determinant = slope / (inductance * inertia)
        q_squared = rate * rate - determinant
        if q_squared > 0.0:
            q = sqrt(q_squared)
            slow = exp(-h * determinant / (rate + q))
            half_gap = -0.5 * slow * expm1(-2.0 * q * h)
            even, odd = slow - half_gap, half_gap / q
        else:
            q, envelope = sqrt(-q_squared) or 1e-9, exp(-rate * h)
            even, odd = envelope * cos(q * h), envelope * sin(q * h) / q
        current_gap, speed_gap = current - final_current, speed - final_speed
        skew = rate - mechanical
        current_change = (even - 1.0) * current_gap - odd * (
            skew * current_gap + constant * speed_gap / inductance
        )
        speed_change = (even - 1.0) * speed_gap + odd * (
            skew * speed_gap + constant * current_gap / inertia
        )
        shortfall = constant * inductance * current_change + resistance * inertia * speed_change
        self._next_current, self._next_speed = current + current_change, speed + speed_change
        return h * final_speed - shortfall / slope

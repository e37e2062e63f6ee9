"""gym-electric-motor's permanent-magnet DC motor and converter, as a `Plant`."""

import random
from dataclasses import replace

import numpy as np
from gym_electric_motor import physical_systems as gem

from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.runner import Case

SUPPLY_VOLTAGE = 60.0  # the motor's nominal
SPEED_NOISE = 0.3  # rad/s, about 0.1 % of top speed


def create_equivalent_motor(load_inertia: float, rate: float) -> MotorParameters:
    """Return the same motor as `MotorParameters`, for the baselines and the metrics."""
    values = gem.DcPermanentlyExcitedMotor().motor_parameter
    return MotorParameters(
        resistance=values["r_a"],
        inductance=values["l_a"],
        motor_constant=values["psi_e"],
        rotor_inertia=values["j_rotor"],
        load_inertia=load_inertia,
        supply_voltage=SUPPLY_VOLTAGE,
        delay=1.0 / rate,
        speed_noise=SPEED_NOISE,
    )


class GemPlant:
    """Their system, with a load and a supply that can change, a sample of delay, and noise."""

    def __init__(self, case: Case) -> None:
        plant = self

        class Load(gem.PolynomialStaticLoad):
            def mechanical_ode(self, t, mechanical_state, torque):
                motor = plant.parameters
                return np.array([(torque - motor.load_torque) / motor.inertia])

        class Supply(gem.IdealVoltageSupply):
            def get_voltage(self, *_, **__):
                return [plant.parameters.supply_voltage]

        self.parameters = case.motor
        self.speed = self._command = 0.0
        self._gauss = random.Random(case.seed).gauss
        self._system = gem.DcMotorSystem(
            supply=Supply(SUPPLY_VOLTAGE),
            converter=gem.ContFourQuadrantConverter(),
            motor=gem.DcPermanentlyExcitedMotor(),
            load=Load(),
            ode_solver=gem.ScipyOdeSolver(rtol=1e-3, atol=0.1, first_step=2e-3),
            calc_jacobian=False,
            tau=1.0 / case.rate,
        )
        self._system.reset()

    def change(self, **values) -> None:
        self.parameters = replace(self.parameters, **values)

    def step(self, command: float | None, dt: float) -> float:
        state = self._system.simulate(np.array([self._command])) * self._system.limits
        self._command = self._command if command is None else command
        self.speed = float(state[self._system.OMEGA_IDX])
        return self.speed + self._gauss(0.0, self.parameters.speed_noise)

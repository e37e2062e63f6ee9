"""`BpPid` on a simulated motor. Setpoints, speeds and commands are fractions of full scale."""

import math
from dataclasses import replace

import numpy as np

from bp_pid_controller import BpPid
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.presets import preset

TORQUE_DRIVE = {"drive": "torque", "resistance": 0.2, "max_current": 1.0}
# One tuner for each control law. The others share the code of "bp".
LAW_TUNERS = ("bp", "textbook", "neuron", "fixed")
WARM_UP_SETPOINTS = (0.4, 0.15, -0.3, 0.5, 0.25, 0.6)


def create_pid(tuner="bp", max_speed=1.0, **settings):
    if tuner == "fixed":
        settings = {"kp": 0.8 / max_speed, "ki": 6.0 / max_speed} | settings
    return BpPid(max_speed, tuner=tuner, **settings)


def define_encoder(resolution, rate=100):
    """Return motor parameters for which one count in one period measures `resolution`."""
    return {"counts_per_revolution": math.tau * rate / resolution}


class ClosedLoopFixture:
    """By default the motor's top speed and stall torque are 1, and its delay is one sample."""

    def __init__(self, pid, rate=100, time_constant=0.15, **changes):
        unit = {"resistance": 1.0, "motor_constant": 1.0, "supply_voltage": 1.0, "delay": 1 / rate}
        self.motor = Motor(MotorParameters(rotor_inertia=time_constant, **unit | changes))
        self.pid, self.dt, self.top_speed = pid, 1.0 / rate, 1.0
        self.measurement = self.command = 0.0
        self.speeds = self.commands = np.empty(0)  # of the last run; the speeds are true
        self.fault = None  # the name of the first one
        self.warnings, self.modes = set(), set()  # the names of all so far

    @classmethod
    def from_preset(cls, name="robot_wheel", rate=100, settings=None, **changes):
        parameters = replace(preset(name), **changes)
        loop = cls(create_pid(max_speed=parameters.top_speed, **settings or {}), rate)
        loop.motor, loop.top_speed = Motor(parameters), parameters.top_speed
        return loop

    def run(self, duration, setpoint, sensor=None):
        """`sensor` maps each true measurement to the one that the controller receives."""
        return self.follow([setpoint] * round(duration / self.dt), sensor=sensor)

    def follow(self, setpoints, intervals=None, sensor=None):
        pid, top_speed, speeds, commands = self.pid, self.top_speed, [], []
        intervals = [self.dt] * len(setpoints) if intervals is None else map(float, intervals)
        for setpoint, dt in zip(setpoints, intervals, strict=True):
            measurement = sensor(self.measurement) if sensor else self.measurement
            self.command = pid.step(setpoint * top_speed, measurement * top_speed, self.dt)
            self.measurement, self.dt = self.motor.step(self.command, dt) / top_speed, dt
            speeds.append(self.motor.speed / top_speed)
            commands.append(self.command)
            self.modes.add(pid.mode)
            if warning := pid.warning:
                self.warnings.add(warning.partition(":")[0])
            if not self.fault and pid.fault:
                self.fault = pid.fault.partition(":")[0]
        self.speeds, self.commands = np.array(speeds), np.array(commands)
        return self

    def warm_up(self, count=1):
        for setpoint in WARM_UP_SETPOINTS * count:
            self.run(1.2, setpoint)
        return self

    def run_open_loop(self, command, duration=2.0):
        for _ in range(round(duration / self.dt)):
            self.measurement = self.motor.step(command, self.dt) / self.top_speed
        return self

    def run_intermittently(self, count, setpoint, sensor=None):
        """As a node does when its setpoints arrive once a second, and time out in between."""
        for _ in range(count):
            self.run(0.5, setpoint, sensor).pid.pause()
            self.run_open_loop(0.0, 0.5)
        return self

    def change(self, **values):
        self.motor.change(**values)
        return self

    def set_load(self, fraction):
        """Set a steady load, as a fraction of stall torque."""
        return self.change(load_torque=fraction * self.motor.parameters.stall_torque)

    def get_weights(self):
        return np.array(self.pid.snapshot()["learned"]["weights"])

    def compute_max_error(self, setpoint, start=0):
        """Return the largest error of the last run, from the sample index `start` on."""
        return np.abs(self.speeds[start:] - setpoint).max()

    def compute_excess(self, setpoint):
        """Return how far the last run's true speed left the range from zero to `setpoint`."""
        return max(self.speeds.max() - max(setpoint, 0.0), min(setpoint, 0.0) - self.speeds.min())

    @property
    def settled_speed(self):
        return self.speeds[-round(0.5 / self.dt) :].mean()

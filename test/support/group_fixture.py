"""A `MotorGroup` in closed loop with simulated motors, in simulated time and without ROS."""

from dataclasses import replace

from bp_pid_controller.ros.controller.interface import INTERFACE
from bp_pid_controller.ros.controller.motor_group import MotorGroup
from bp_pid_controller.ros.controller.pid_parameters import create_joints
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.presets import preset

DT = 0.02  # s
WHEEL = preset("robot_wheel")


def make_settings(overrides=()):
    """Return the controller's settings, as its node would validate them."""
    values = {"max_speed": 30, **dict(overrides)}
    return {each.name: each.validate(values.get(each.name)) for each in INTERFACE.parameters}


class GroupFixture:
    """`load` is a torque against forward motion, as a fraction of the stall torque."""

    def __init__(self, load=0.0, **overrides):
        self.settings = make_settings({"joints": ["a", "b"], **overrides})
        self.joints = create_joints(self.settings)
        self.group = MotorGroup(self.joints, self.settings["setpoint_timeout"], 0.5)
        parameters = replace(WHEEL, load_torque=load * WHEEL.stall_torque)
        self.motors = [Motor(parameters) for _ in self.joints]
        self.encoder_signs = [1.0] * len(self.joints)

    @property
    def driven_names(self):
        return "".join(joint.name for joint in self.joints if joint.is_driven)

    @property
    def speeds(self):
        return [motor.speed for motor in self.motors]

    def step_motors(self):
        pairs = zip(self.motors, self.joints, strict=True)
        return [motor.step(joint.command, DT) for motor, joint in pairs]

    def run(self, seconds, setpoints=(), no_feedback=""):
        """`setpoints` go to the first joints on every step. `no_feedback` names joints."""
        for _ in range(round(seconds / DT)):
            for joint, setpoint in zip(self.joints, setpoints, strict=False):
                joint.set_setpoint(setpoint)
            self.group.update_targets()
            samples = zip(self.joints, self.step_motors(), self.encoder_signs, strict=True)
            for joint, speed, sign in samples:
                if joint.name not in no_feedback:
                    self.group.compute_command(joint, sign * speed, DT)
            self.group.learn(self.joints)
            self.group.advance_time(DT)
        return self

"""The robot's physics: MuJoCo's rigid bodies and contacts, with motors and encoders added."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bp_core.extras import import_extra
from bp_pid_controller.sim.mujoco_robot import JOINTS, URDF_PATH
from bp_pid_controller.sim.mujoco_robot.world import START_POSES, build_boxes

TIME_STEP = 0.002  # s
# A 12 V gearmotor on an H-bridge that brakes at zero duty. Values are at the wheel.
STALL_TORQUE = 1.0  # N m; below the tyre's grip, so a wall stalls the motor
BACK_EMF_DAMPING = 0.044  # N m s/rad
FRICTION_TORQUE = 0.04  # N m
ROTOR_INERTIA = 1.4e-3  # kg m2
DRIVER_DEADBAND = 0.05  # duty
COMMAND_TIMEOUT = 0.5  # s
COUNTS_PER_RADIAN = 1440 / math.tau
TOP_SPEED = (STALL_TORQUE - FRICTION_TORQUE) / BACK_EMF_DAMPING  # rad/s
TYRE_FRICTION = 1.2
LIFT_HEIGHT, LIFT_SPEED = 0.04, 0.2  # m, m/s


class Robot:
    """Starts at rest in one of `START_POSES`. Wheel arrays are in the order of `JOINTS`."""

    def __init__(self, start: str = "floor") -> None:
        self._mujoco = mujoco = import_extra("mujoco", "the simulated robot")
        self.model = _build_model(mujoco, start)
        self.data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, self.data)
        self.is_lifted = False
        self._lift_height = 0.0
        self._lift_origin = np.zeros(3)
        self._command_age = 0.0
        self.measured_positions = np.zeros(2)  # rad
        self.measured_speeds = np.zeros(2)  # rad/s

    @property
    def position(self) -> np.ndarray:
        """Of `base_link` in the world, m."""
        return self.data.qpos[:3].copy()

    @property
    def orientation(self) -> np.ndarray:
        """The quaternion w, x, y, z."""
        return self.data.qpos[3:7].copy()

    @property
    def body_velocity(self) -> tuple[np.ndarray, np.ndarray]:
        """Linear (m/s) and angular (rad/s), in the frame of `base_link`."""
        rotation = self.data.body("base_link").xmat.reshape(3, 3)
        return self.data.qvel[:3] @ rotation, self.data.qvel[3:6].copy()

    @property
    def wheel_speeds(self) -> np.ndarray:
        """The true speeds, rad/s."""
        return self.data.qvel[6:].copy()

    def step(self, duties: Sequence[float] | None, dt: float) -> None:
        """Apply `duties` in [-1, 1] (None: no new command), advance `dt` seconds and measure."""
        self._command_age += dt
        if duties is not None:
            magnitudes = (np.abs(duties) - DRIVER_DEADBAND) / (1.0 - DRIVER_DEADBAND)
            drive = np.copysign(np.clip(magnitudes, 0.0, 1.0), duties)
            self.data.qfrc_applied[6:] = STALL_TORQUE * np.nan_to_num(drive)
            self._command_age = 0.0
        elif self._command_age > COMMAND_TIMEOUT:
            self.data.qfrc_applied[6:] = 0.0
        self._move_lift(dt)
        step_count = math.ceil(dt / TIME_STEP - 1e-6) or 1
        self.model.opt.timestep = dt / step_count
        self._mujoco.mj_step(self.model, self.data, step_count)
        positions = np.round(self.data.qpos[7:] * COUNTS_PER_RADIAN) / COUNTS_PER_RADIAN
        self.measured_speeds = (positions - self.measured_positions) / dt
        self.measured_positions = positions

    def _move_lift(self, dt: float) -> None:
        """Raise or lower the mocap body, to which the chassis is welded while off the ground."""
        data = self.data
        if self._lift_height == 0.0:
            self._lift_origin, data.mocap_quat[0] = self.position, self.orientation
        change = LIFT_SPEED * dt * (1.0 if self.is_lifted else -1.0)
        self._lift_height = min(max(self._lift_height + change, 0.0), LIFT_HEIGHT)
        data.mocap_pos[0] = self._lift_origin + np.array([0.0, 0.0, self._lift_height])
        data.eq_active[0] = self._lift_height > 0.0


def _build_model(mujoco: Any, start: str) -> Any:
    spec = mujoco.MjSpec.from_string(URDF_PATH.read_text())
    spec.compiler.fusestatic = False
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # With the default soft friction, a braked robot creeps down the ramp.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.noslip_iterations = 5

    world = spec.worldbody
    world.add_light(pos=[0, 0, 5], dir=[0, 0, -1])
    world.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for box in build_boxes():
        world.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=box.centre,
            size=box.half_size,
            quat=_to_quaternion(box.pitch, 0.0),
        )
    for name in JOINTS:
        joint = spec.joint(name)
        joint.armature, joint.frictionloss = ROTOR_INERTIA, FRICTION_TORQUE
        (tyre,) = spec.body(f"{name}_link").geoms
        tyre.friction[0] = TYRE_FRICTION
    caster = spec.geom("caster")
    caster.condim, caster.priority = 1, 1  # frictionless

    base, pose = spec.body("base_link"), START_POSES[start]
    base.add_freejoint()
    base.pos = [pose.x, pose.y, pose.z + tyre.size[0] / math.cos(pose.pitch)]
    base.quat = _to_quaternion(pose.pitch, pose.yaw)
    world.add_body(name="lift", mocap=True, pos=base.pos, quat=base.quat)
    weld = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_WELD,
        objtype=mujoco.mjtObj.mjOBJ_BODY,
        name1="lift",
        name2="base_link",
        active=False,
    )
    weld.data[:11] = [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1]  # anchor, relative pose, torque scale
    model = spec.compile()
    model.dof_damping[6:] = BACK_EMF_DAMPING
    return model


def _to_quaternion(pitch: float, yaw: float) -> list[float]:
    cos_pitch, sin_pitch = math.cos(pitch / 2.0), math.sin(pitch / 2.0)
    cos_yaw, sin_yaw = math.cos(yaw / 2.0), math.sin(yaw / 2.0)
    return [cos_yaw * cos_pitch, -sin_yaw * sin_pitch, cos_yaw * sin_pitch, sin_yaw * cos_pitch]

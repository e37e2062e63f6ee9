"""Kinematics, body limits, load sharing and odometry, in simulated time."""

import math

import numpy as np
import pytest

from bp_core.errors import InputError
from bp_pid_controller.ros.controller.base.kinematics import Kinematics
from bp_pid_controller.ros.controller.base.odometry import Odometry, WheelTravel
from bp_pid_controller.ros.controller.base.shaper import BaseShaper
from support.group_fixture import DT, GroupFixture, make_settings

DIFFERENTIAL = {"joints": ["l", "r"], "wheel_radius": 0.05, "wheel_separation": 0.4}
SKID_STEER = DIFFERENTIAL | {
    "joints": ["fl", "fr", "rl", "rr"],
    "left_wheel_names": ["fl", "rl"],
    "right_wheel_names": ["fr", "rr"],
}
MECANUM = SKID_STEER | {"base_type": "mecanum", "wheelbase": 0.2}


class BaseFixture(GroupFixture):
    def __init__(self, overrides):
        super().__init__(**overrides)
        self.kinematics = Kinematics(self.settings)
        self.shaper = BaseShaper(self.kinematics, self.joints, self.settings)
        self.group.shape_targets = self.shaper.shape_targets

    @property
    def target_twist(self):
        return self.kinematics.wheels_to_twist @ [joint.target for joint in self.joints]

    def drive(self, seconds, twist):
        return self.run(seconds, self.kinematics.twist_to_wheels @ twist)


@pytest.mark.parametrize(
    ("base", "twist", "expected"),
    [
        (DIFFERENTIAL, (0.5, 9.0, 1.0), [6, 14]),
        (DIFFERENTIAL | {"wheel_radius": [0.05, 0.1]}, (0.5, 0, 1.0), [6, 7]),
        (DIFFERENTIAL | {"left_wheel_names": "r", "right_wheel_names": "l"}, (0, 0, 1), [4, -4]),
        (SKID_STEER | {"wheel_separation_multiplier": 1.5}, (0.5, 0, 1.0), [4, 16, 4, 16]),
        (MECANUM, (0.5, 0, 0), [10, 10, 10, 10]),
        (MECANUM, (0, 0.5, 0), [-10, 10, 10, -10]),
        (MECANUM, (0, 0, 1.0), [-6, 6, -6, 6]),
    ],
)
def test_wheel_speeds_match_hand_arithmetic(base, twist, expected):
    assert Kinematics(make_settings(base)).twist_to_wheels @ twist == pytest.approx(expected)


@pytest.mark.parametrize(
    ("base", "cause"),
    [
        (DIFFERENTIAL | {"wheel_separation": None}, "'wheel_separation'"),
        (DIFFERENTIAL | {"joints": ["a", "b", "c", "d"]}, "'left_wheel_names'"),
        (SKID_STEER | {"left_wheel_names": ["fl", "fr"]}, "once in"),
        (SKID_STEER | {"wheelbase": 0.2}, "need each other"),
        (MECANUM | {"wheelbase": None}, "need each other"),
        (DIFFERENTIAL | {"base_type": "mecanum", "wheelbase": 0.2}, "not 1 and 1"),
    ],
)
def test_an_inconsistent_base_is_refused(base, cause):
    with pytest.raises(InputError, match=cause):
        Kinematics(make_settings(base))


def test_body_limits_bound_each_axis_and_the_stop_after_a_timeout():
    limits = {"linear.x.max_velocity": 0.5, "linear.x.min_velocity": -0.2}
    limits |= {"linear.x.max_acceleration": 0.5, "linear.x.max_deceleration": -1.0}
    limits |= {"linear.y.max_velocity": 0.1, "angular.z.max_acceleration": 2.0}
    base = BaseFixture(MECANUM | limits)
    assert base.drive(0.4, (1, -1, 1)).target_twist == pytest.approx([0.2, -0.1, 0.8], abs=0.03)
    assert base.drive(1.0, (1, -1, 1)).target_twist == pytest.approx([0.5, -0.1, 1.0])
    assert base.run(0.7).target_twist == pytest.approx([0.26, 0.0, 0.52])  # 0.24 s of braking
    assert base.drive(0.5, (-1, 0, 0)).target_twist == pytest.approx([-0.1, 0, 0], abs=0.03)
    assert base.drive(1.0, (-1, 0, 0)).target_twist == pytest.approx([-0.2, 0, 0])


def test_a_speed_limit_keeps_the_curvature():
    base = BaseFixture(DIFFERENTIAL | {"speed_limit": [25, 7]}).drive(0.1, (-0.5, 0, -1.0))
    assert [joint.target for joint in base.joints] == pytest.approx([-3, -7])


def test_cmd_vel_is_not_clipped_at_max_speed():
    base = BaseFixture(DIFFERENTIAL | {"max_speed": 18}).drive(4.0, (1.2, 0, 0))
    assert base.speeds == pytest.approx([24, 24], abs=0.5)


def test_an_unreachable_speed_does_not_wind_up_the_ramp():
    base = BaseFixture(DIFFERENTIAL | {"linear.x.max_acceleration": 1.0}).drive(10.0, (50, 0, 0))
    assert base.drive(2.2, (0, 0, 0)).speeds == pytest.approx([0, 0], abs=0.5)


def test_the_ramp_restarts_from_rest_after_an_emergency_stop():
    base = BaseFixture(DIFFERENTIAL | {"linear.x.max_acceleration": 0.2}).drive(5.0, (1, 0, 0))
    base.group.set_emergency_stop(True)
    base.run(1.0).group.set_emergency_stop(False)
    assert base.drive(0.1, (1, 0, 0)).target_twist[0] < 0.1


@pytest.mark.parametrize("blocked_indices", [(0,), (0, 1)])
@pytest.mark.parametrize("limits", [{}, {"linear.x.max_acceleration": 0.5}])
def test_a_stalled_base_backs_away_with_no_reset(blocked_indices, limits):
    base = BaseFixture(DIFFERENTIAL | limits).drive(3.0, (0.4, 0, 0))
    for index in blocked_indices:
        base.motors[index].change(locked=True)
    base.drive(8.0, (0.4, 0, 0))
    assert base.joints[0].is_stalled
    assert base.speeds == pytest.approx([0, 0], abs=0.1)
    base.run(2.0)
    for motor in base.motors:
        motor.change(locked=False)
    assert base.drive(1.0, (0.4, 0, 0)).speeds == pytest.approx([0, 0], abs=0.1)
    assert base.drive(3.0, (-0.3, 0, 0)).speeds == pytest.approx([-6, -6], abs=0.4)
    assert not any(joint.fault for joint in base.joints)


class CoupledBase(BaseFixture):
    """The floor gives the wheels of a side one speed, and the rear encoders read 2 % high."""

    def step_motors(self):
        fl, fr, rl, rr = (joint.command for joint in self.joints)
        left = self.motors[0].step((fl + rl) / 2, DT)
        right = self.motors[1].step((fr + rr) / 2, DT)
        return [left, right, 1.02 * left, 1.02 * right]


def test_wheels_of_one_side_share_the_load():
    def measure_imbalance(droop):
        base = CoupledBase(SKID_STEER | {"load_sharing": droop}).drive(10.0, (0.6, 0, 0))
        front, rear = (np.array(base.joints[index].history)[-300:, 3] for index in (0, 2))
        return base, np.abs(front - rear).mean()

    base, imbalance = measure_imbalance(0.5)
    assert imbalance < 0.1
    assert base.speeds[:2] == pytest.approx([12, 12], rel=0.03)
    assert not any(joint.fault for joint in base.joints)
    assert measure_imbalance(0.0)[1] > 3 * imbalance


@pytest.mark.parametrize("base", [DIFFERENTIAL, SKID_STEER, MECANUM])
def test_a_constant_twist_integrates_to_its_circle(base):
    kinematics = Kinematics(make_settings(base))
    forward, leftward, turn = 0.5, 0.2 * (base is MECANUM), 1.0
    odometry = Odometry(kinematics)
    for seconds in np.linspace(0.0, math.pi, 5):
        odometry.integrate_pose(kinematics.twist_to_wheels @ (forward, leftward, turn) * seconds)
    assert (odometry.x, odometry.y) == pytest.approx((-2 * leftward, 2 * forward))
    assert abs(odometry.yaw) == pytest.approx(math.pi)


ANGLES = 12.0 * DT * np.arange(1, 501)
POSITIONS = {
    "none": [None] * 500,
    "NaN": ANGLES * math.nan,
    "a placeholder": ANGLES * 0.0,
    "an offset": ANGLES - 1000.0,
    "one turn": ANGLES % math.tau,
    "a restart": np.where(ANGLES > 60.0, ANGLES - 60.0, ANGLES),
    "repeats": np.repeat(ANGLES[::5], 5),
    "a spike": np.where(np.arange(500) == 100, 1e9, ANGLES),
}


@pytest.mark.parametrize("kind", POSITIONS)
def test_travel_is_true_whatever_the_position_field_holds(kind):
    wheel = WheelTravel(30.0)
    for position in POSITIONS[kind]:
        wheel.add_sample(12.0, DT, position)
    assert wheel.angle == pytest.approx(ANGLES[-1], rel=0.01)


def test_positions_correct_a_biased_speed():
    wheel = WheelTravel(30.0)
    for position in [*ANGLES, *[ANGLES[-1]] * 500]:
        wheel.add_sample(12.0 * (position < ANGLES[-1]) + 0.5, DT, position)
    assert wheel.angle == pytest.approx(ANGLES[-1], abs=0.02)


@pytest.mark.parametrize(("position", "expected"), [(48.0, 8.0), (0.0, 0.0)])
def test_travel_during_lost_feedback_counts_unless_the_board_restarted(position, expected):
    wheel = WheelTravel(30.0)
    wheel.add_sample(0.0, DT, 40.0)
    wheel.add_sample(0.0, DT, position, gap=2.0)
    assert wheel.angle == pytest.approx(expected)

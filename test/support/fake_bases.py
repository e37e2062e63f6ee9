"""Wheeled bases behind ros2_control's topics, with kinematics written independently of ours."""

import math

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry

from support.fake_drivers import Ros2Control
from support.waiting import wait_until

RADIUS, SEPARATION, WHEELBASE = 0.05, 0.4, 0.2  # m


def make_twist(forward, leftward, turn):
    twist = Twist()
    twist.linear.x, twist.linear.y, twist.angular.z = forward, leftward, turn
    return twist


class DifferentialBase(Ros2Control):
    """Integrates the wheels' true speeds into `x`, `y` and `yaw`. Every tenth message is lost."""

    geometry = ()
    course = (((0.6, 0.0, 0.0), [12, 12]), ((0.5, 0.0, 1.0), [6, 14]))  # (twist, wheel speeds)

    def connect(self):
        self.x = self.y = self.yaw = self.distance = 0.0
        self._angles = [0.0] * len(self.joints)
        super().connect()
        self.signs = [1.0] * len(self.joints)

    @classmethod
    def get_overrides(cls):
        base = {"joints": list(cls.joints), "wheel_radius": RADIUS, "wheel_separation": SEPARATION}
        return super().get_overrides() | base | dict(cls.geometry)

    def compute_motion(self, left, right):
        return (left + right) / 2, 0.0, (right - left) / SEPARATION

    def publish_feedback(self, measured):
        angles = [motor.position for motor in self.motors]
        travel = [RADIUS * (new - old) for new, old in zip(angles, self._angles, strict=True)]
        self._angles = angles
        forward, leftward, turn = self.compute_motion(*travel)
        heading = self.yaw + turn / 2
        self.x += forward * math.cos(heading) - leftward * math.sin(heading)
        self.y += forward * math.sin(heading) + leftward * math.cos(heading)
        self.yaw += turn
        self.distance += math.hypot(forward, leftward)
        if len(self.speeds) % 10:
            super().publish_feedback(measured)


class SkidSteerBase(DifferentialBase):
    joints = ("fl", "fr", "rl", "rr")
    geometry = (("left_wheel_names", ["fl", "rl"]), ("right_wheel_names", ["fr", "rr"]))
    course = tuple((twist, 2 * speeds) for twist, speeds in DifferentialBase.course)

    def compute_motion(self, fl, fr, rl, rr):
        return super().compute_motion((fl + rl) / 2, (fr + rr) / 2)


class MecanumBase(SkidSteerBase):
    geometry = (*SkidSteerBase.geometry, ("base_type", "mecanum"), ("wheelbase", WHEELBASE))
    course = (((0.3, 0.5, 0.0), [-4, 16, 16, -4]), ((0.5, 0.0, 1.0), [4, 16, 4, 16]))

    def compute_motion(self, fl, fr, rl, rr):
        turn = (fr + rr - fl - rl) / (2 * (SEPARATION + WHEELBASE))
        return (fl + fr + rl + rr) / 4, (fr + rl - fl - rr) / 4, turn


BASES = {"differential": DifferentialBase, "skid_steer": SkidSteerBase, "mecanum": MecanumBase}


def assert_odometry_follows_course(base):
    """Drive the base's course, let `cmd_vel` time out, and compare the final poses."""
    recording = base.probe.record("odom", Odometry)
    for twist, speeds in base.course:
        timer = base.probe.repeat("cmd_vel", make_twist(*twist))
        base.wait_for_speeds(speeds)
        timer.cancel()
    wait_until(lambda: not any(base.speeds[-1]), "the base to stop")
    pose = recording.wait_for(lambda each: each.twist.twist == Twist(), count=3).pose.pose
    position_error = math.hypot(pose.position.x - base.x, pose.position.y - base.y)
    yaw = 2 * math.atan2(pose.orientation.z, pose.orientation.w)
    yaw_error = abs(math.remainder(yaw - base.yaw, math.tau))
    print(f"odometry errors: {position_error / base.distance:.3%}, {yaw_error / base.yaw:.3%}")
    assert position_error < 0.01 * base.distance
    assert yaw_error < 0.01 * base.yaw

"""The simulated sensors, repeating load, power cut and chassis, against closed forms."""

import math

import numpy as np
import pytest

from bp_pid_controller import BpPid
from bp_pid_controller.sim.chassis_dynamics import ChassisDynamics
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.parameters import MotorParameters
from bp_pid_controller.sim.robot import DRIVE_KINDS, TASKS, create_random_robot, run_robot

DT = 0.01


def create_turning_motor(command, **changes):
    """The default motor has a top speed of 30 rad/s, a time constant of 0.1 s and 2.4 N m."""
    motor = Motor(MotorParameters(**changes))
    measure_speeds(motor, command, 300)
    return motor


def measure_speeds(motor, command, count):
    return np.array([motor.step(command, DT) for _ in range(count)])


def test_an_edge_timed_sensor_resolves_a_crawl_and_holds_its_value_until_the_timeout():
    motor = create_turning_motor(0.02, counts_per_revolution=90, edge_timeout=0.4)
    assert measure_speeds(motor, 0.02, 100) == pytest.approx(0.6, rel=1e-3)
    motor.change(locked=True)
    speeds = measure_speeds(motor, 0.02, 50)
    assert speeds[:25] == pytest.approx(0.6, rel=1e-3) and not speeds[40:].any()


def test_a_slow_sensor_repeats_each_value():
    speeds = measure_speeds(Motor(MotorParameters(refresh_time=0.05)), 1.0, 50)
    assert set(np.diff(np.flatnonzero(np.diff(speeds)))) == {5}


def test_an_eccentric_encoder_has_a_ripple_that_the_shaft_does_not():
    motor = create_turning_motor(0.5, encoder_eccentricity=0.02)
    assert np.ptp(measure_speeds(motor, 0.5, 200)) == pytest.approx(2 * 0.02 * 15.0, rel=0.01)
    assert motor.speed == pytest.approx(15.0)


@pytest.mark.parametrize("order", [1.0, 3.0])
def test_a_repeating_load_gives_the_ripple_of_the_frequency_response(order):
    motor = create_turning_motor(0.5, periodic_load_torque=0.024, periodic_load_order=order)
    amplitude = 0.01 * 30.0 / math.hypot(1.0, 0.1 * 15.0 * order)
    assert np.ptp(measure_speeds(motor, 0.5, 300)) == pytest.approx(2.0 * amplitude, rel=0.02)


def test_an_unpowered_motor_coasts_whatever_the_command():
    motor = create_turning_motor(0.5)
    motor.change(powered=False)
    assert measure_speeds(motor, -1.0, 50) == pytest.approx(15.0)


def drive_chassis(left_torque, right_torque, **changes):
    """Return the chassis after 1 s."""
    chassis = ChassisDynamics()
    body = {"mass": 10.0, "yaw_inertia": 0.4, "half_track": 0.25, "max_tyre_force": 30.0}
    vars(chassis).update(body | {"wheel_inertia": 0.01, "radius": 0.1} | changes)
    chassis.advance(left_torque, right_torque, 1.0)
    return chassis


def test_equal_torques_accelerate_the_mass_and_opposite_ones_turn_it():
    straight, turning = drive_chassis(0.6, 0.6), drive_chassis(-0.6, 0.6)
    assert straight.linear_speed == pytest.approx(12.0 / (10.0 + 2.0), rel=0.01)
    assert turning.yaw_rate == pytest.approx(12.0 * 0.25 / (0.4 + 2.0 * 0.25**2), rel=0.01)
    assert (straight.yaw_rate, turning.linear_speed) == pytest.approx((0.0, 0.0), abs=0.01)


def test_a_slipping_tyre_limits_the_acceleration():
    chassis = drive_chassis(5.0, 5.0)
    assert chassis.linear_speed == pytest.approx(6.0, rel=0.01)
    assert chassis.get_speed(0) == pytest.approx((5.0 - 3.0) / 0.01, rel=0.01)


def test_a_lifted_wheel_has_only_its_own_inertia():
    chassis = drive_chassis(0.6, 0.0, max_tyre_force=0.0)
    assert [*chassis.speeds, chassis.linear_speed] == pytest.approx([60.0, 0.0, 0.0])


def test_a_slope_rolls_the_robot_back():
    assert drive_chassis(0.0, 0.0, slope_force=6.0).linear_speed == pytest.approx(-0.5, rel=0.01)


@pytest.mark.parametrize("kind", DRIVE_KINDS)
@pytest.mark.parametrize("task", TASKS)
def test_a_random_robot_is_repeatable(kind, task):
    def run_once():
        case = create_random_robot(kind, task, seed=0, duration=12.0)
        return run_robot(case, [BpPid(case.max_speed).step for _ in range(2)])

    assert run_once() == run_once()

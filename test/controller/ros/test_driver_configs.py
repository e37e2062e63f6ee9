"""Each shipped config end to end: the controller and its watchdog against a fake driver."""

import os
import signal
import time

import pytest
import yaml

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Float64

from bp_pid_controller.ros.transport import get_udp_environment
from support.fake_board import FakeBoard
from support.fake_drivers import (
    CONFIGS,
    DRIVERS,
    JointStateCommands,
    MicroRos,
    ODrive,
    Ros2Control,
    Vesc,
)
from support.observing import Diagnostics
from support.waiting import wait_until


def start_node(ros, driver, executable="bp_pid_node", arguments=(), **parameters):
    overrides = DRIVERS[driver].get_overrides() if driver in DRIVERS else {}
    variables = get_udp_environment(os.environ, CONFIGS.parent)  # as hardware.launch.py does
    prefix = ["env", *(f"{name}={value}" for name, value in variables.items())]
    files = [CONFIGS / f"{driver}.yaml"]
    return ros.start(
        executable, overrides | parameters, files=files, arguments=arguments, prefix=prefix
    )


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_config_has_a_fake_and_no_example_limits(path):
    settings = yaml.safe_load(path.read_text())["/**"]["ros__parameters"]
    assert not settings.keys() & {"speed_limit", "max_braking_command"}
    assert ("max_speed" in settings) == (path.stem == "mujoco")  # whose value is exact
    assert settings["max_acceleration"] > 0
    assert path.stem in [*DRIVERS, "serial", "mujoco"]


@pytest.mark.parametrize("driver", DRIVERS)
def test_holds_speed_and_gets_zero_after_the_controller_is_killed(ros, driver):
    controller = start_node(ros, driver, watchdog=True)
    start_node(ros, driver, "watchdog_node")
    fake = DRIVERS[driver](ros.probe)
    fake.spin_up()
    assert "ignoring parameter" not in controller.output

    killed = time.monotonic()
    controller.send_signal(signal.SIGKILL)
    fake.wait_for_zero(count=3)
    zeros = (when for when, commands in fake.received if when > killed and not any(commands))
    assert next(zeros) - killed < 0.5


def test_serial_config_holds_speed_through_the_bridge(ros, tmp_path):
    with FakeBoard(tmp_path / "port") as board:
        parameters = {"port": str(board.port), "counts_per_revolution": 1920, "max_speed": [30, 28]}
        start_node(ros, "serial", "serial_bridge_node", **parameters)
        controller = start_node(ros, "serial", **parameters)
        ros.probe.repeat("left_wheel/setpoint", Float64(data=12.0))
        ros.probe.repeat("right_wheel/setpoint", Float64(data=-8.0))
        speeds = ros.probe.record("/bp_pid_node/right_wheel/speed", Float64)
        speeds.wait_for(lambda speed: abs(speed.data + 8) < 1.5, count=10)
        wait_until(lambda: [round(motor.speed) for motor in board.motors] == [12, -8], "speeds")
        assert controller.stop() == 0
        wait_until(lambda: not any(board.pwm), "zero at the board")


def test_a_hung_controller_is_stopped_and_a_missing_watchdog_pauses(ros):
    controller = start_node(ros, "micro_ros", watchdog=True)
    misconfigured = start_node(ros, "micro_ros", "watchdog_node", **{"command.topic": "elsewhere"})
    board, diagnostics = MicroRos(ros.probe), Diagnostics(ros.probe)
    board.send_setpoints(board.targets)
    misconfigured.wait_for_output("this watchdog guards '/elsewhere")
    diagnostics.wait_for("motor", "watchdog_node does not answer")
    assert not any(any(commands) for _, commands in board.received)

    watchdog = start_node(ros, "micro_ros", "watchdog_node")
    board.wait_for_speeds(board.targets)
    stop_time = time.monotonic()
    controller.send_signal(signal.SIGSTOP)
    board.wait_for_zero(count=25)
    assert (
        next(when for when, (pwm,) in board.received if when > stop_time and not pwm) - stop_time
        < 0.5
    )

    controller.send_signal(signal.SIGCONT)
    board.wait_for_speeds(board.targets)
    watchdog.send_signal(signal.SIGKILL)
    board.wait_for_zero(count=10)


def test_an_odrive_is_driven_only_while_it_is_armed_and_does_not_lurch(ros):
    start_node(ros, "odrive")
    drive, diagnostics = ODrive(ros.probe), Diagnostics(ros.probe)
    drive.axis_state = ODrive.IDLE
    drive.send_setpoints([5.0])
    diagnostics.wait_for("motor", "the driver is not ready")
    drive.wait_for_zero(count=3)
    drive.request_axis_state(ODrive.CLOSED_LOOP)
    drive.wait_for_speeds([5.0])
    assert max(speed for (speed,) in drive.speeds) < 5.0 + 0.15 * drive.max_speed


def test_a_vesc_coasts_when_the_controller_stops(ros):
    controller, vesc = start_node(ros, "vesc"), Vesc(ros.probe)
    vesc.spin_up()
    controller.send_signal(signal.SIGINT)
    vesc.wait_for_zero()
    vesc.wait_for_steps(5)
    assert abs(vesc.motors[0].current) < 0.01 and vesc.motors[0].speed > 0.5 * vesc.targets[0]


def test_the_topic_based_plugin_is_reached_from_a_namespace(ros):
    class NamespacedDriver(JointStateCommands):
        command_topic = "/robot1/joint_command"

    start_node(ros, "joint_state", arguments=["-r", "__ns:=/robot1"])
    NamespacedDriver(ros.probe).spin_up()


@pytest.mark.parametrize("stamped", [False, True])
def test_cmd_vel_drives_two_wheels(ros, stamped):
    geometry = {"wheel_radius": 0.05, "wheel_separation": 0.4, "cmd_vel.stamped": stamped}
    start_node(ros, "ros2_control", speed_limit=25.0, **geometry)
    robot, twist = Ros2Control(ros.probe), Twist()
    twist.linear.x, twist.angular.z = 0.5, 1.0
    ros.probe.repeat("cmd_vel", TwistStamped(twist=twist) if stamped else twist)
    robot.wait_for_speeds([6.0, 14.0])
    twist.linear.x, twist.angular.z = 2.0, 4.0  # past the limit of 25 rad/s: the same curve
    robot.wait_for_speeds([25 * 6 / 14, 25.0])

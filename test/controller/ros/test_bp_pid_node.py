"""bp_pid_node as a process: what it reports, its services, its faults and its state file."""

import math
import re
import shutil
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import Float64

from bp_pid_controller import BpPid
from bp_pid_controller.compilation import is_compiled
from bp_pid_controller.control.status import Mode
from bp_pid_controller.ros.controller.state_file import read_state
from support.fake_drivers import CONFIGS, WHEELS, DefaultTopics, Ros2Control
from support.observing import Diagnostics, call_service
from support.processes import CHECKOUT


def test_it_publishes_what_the_plot_layout_shows_and_its_health(ros):
    node = ros.start("bp_pid_node", {"max_speed": 30})
    layout = (CHECKOUT / "config/plotjuggler.xml").read_text()
    topics = set(re.findall(r'<curve name="/bp_pid_node/motor/(.+?)/data"', layout))
    assert len(topics) == layout.count("<curve ") >= 7
    plots = {name: ros.probe.record(f"/bp_pid_node/motor/{name}", Float64) for name in topics}
    DefaultTopics(ros.probe).spin_up()
    for recording in plots.values():
        recording.wait_for()
    plots["error"].wait_for(lambda error: abs(error.data) < 1.0)
    plots["ki"].wait_for(lambda gain: gain.data > 0.0)
    status = Diagnostics(ros.probe).wait_for("motor", "running")
    assert status.level == DiagnosticStatus.OK
    values = {pair.key: pair.value for pair in status.values}
    assert values["setpoint"] == "12"
    assert values["mode"] in set(Mode)
    assert ("runs interpreted" in node.output) != is_compiled()


def test_an_unsigned_sensor_and_a_one_way_driver(ros):
    settings = {"max_speed": 30, "feedback_signed": [True, False], "bidirectional": [False, True]}
    ros.start("bp_pid_node", settings, files=[CONFIGS / "ros2_control.yaml"])

    class UnsignedRightWheel(Ros2Control):
        def publish_feedback(self, measured):
            super().publish_feedback([measured[0], abs(measured[1])])

    robot = UnsignedRightWheel(ros.probe)
    for timer in robot.spin_up():
        timer.cancel()
    robot.send_setpoints([-5.0, 8.0])
    robot.wait_for_speeds([0.0, 8.0])
    assert min(left for _, (left, _right) in robot.received) == 0.0


def test_joint_limits_change_live(ros):
    ros.start("bp_pid_node", {"max_speed": 30, "speed_limit": 6})
    driver = DefaultTopics(ros.probe)
    driver.send_setpoints([12.0])
    driver.wait_for_speeds([6.0])
    assert not ros.probe.set_parameter("/bp_pid_node", "speed_limit", -1).successful
    assert ros.probe.set_parameter("/bp_pid_node", "speed_limit", math.inf).successful
    driver.wait_for_speeds([12.0])


def test_one_fault_stops_both_motors_until_it_is_reset(ros):
    node = ros.start(
        "bp_pid_node", Ros2Control.get_overrides(), files=[CONFIGS / "ros2_control.yaml"]
    )
    robot, diagnostics = Ros2Control(ros.probe), Diagnostics(ros.probe)
    robot.signs[1] = -1.0
    robot.send_setpoints(robot.targets)
    assert diagnostics.wait_for(WHEELS[1], "reversed").level == DiagnosticStatus.ERROR
    diagnostics.wait_for(WHEELS[0], f"stopped by a fault of '{WHEELS[1]}'")
    robot.signs[1] = 1.0
    robot.wait_for_zero(count=50)
    assert "/bp_pid_node/reset_fault" in node.output
    node.wait_for_output(f"{WHEELS[1]}: the last 10 s are in ")
    (path,) = re.findall(r"the last 10 s are in (.+\.csv)", node.output)
    assert Path(path).read_text().count("\n") > 10
    assert not call_service(ros.probe, "enable").success
    assert call_service(ros.probe, "reset_fault").success
    robot.wait_for_speeds(robot.targets)


def test_enabling_freezing_and_forgetting(ros):
    ros.start("bp_pid_node", {"max_speed": 30, "start_enabled": False})
    driver, diagnostics = DefaultTopics(ros.probe), Diagnostics(ros.probe)
    confidence = ros.probe.record("/bp_pid_node/motor/model/confidence", Float64)
    driver.send_setpoints(driver.targets)
    driver.wait_for_zero(count=20)
    unlearned = confidence.wait_for().data
    assert call_service(ros.probe, "enable").success
    driver.wait_for_speeds(driver.targets)

    assert call_service(ros.probe, "freeze_learning").success
    diagnostics.wait_for("motor", "learning frozen")
    assert call_service(ros.probe, "resume_learning").success
    assert diagnostics.recording.wait_for(lambda array: array.status[0].message == "running")

    assert call_service(ros.probe, "disable").success
    driver.wait_for_zero(count=20)
    assert confidence.wait_for().data > unlearned
    assert call_service(ros.probe, "forget").success
    confidence.wait_for(lambda value: value.data == unlearned)


def test_learned_state_replaces_a_corrupt_file_and_returns_after_a_restart(ros, tmp_path):
    path = tmp_path / "state.json"
    path.write_text('{"format": 1, "joi')
    settings = {"max_speed": 30, "state_file": str(path)}
    node = ros.start("bp_pid_node", settings)
    driver = DefaultTopics(ros.probe)
    (timer,) = driver.spin_up()
    assert "is corrupt" in node.output
    assert node.stop() == 0
    timer.cancel()
    saved = read_state(path)["motor"]
    assert 0.005 < saved.period < 0.05

    node = ros.start("bp_pid_node", settings)
    identified = ros.probe.record("/bp_pid_node/motor/model/acceleration", Float64)
    assert identified.wait_for().data == pytest.approx(saved.motor.acceleration, rel=0.05)
    rewired = ros.start(
        "bp_pid_node", {**settings, "command.scale": -1}, arguments=["-r", "__ns:=/b"]
    )
    rewired.wait_for_output("learned with another command.scale")


def assert_contains(actual, expected):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    else:
        assert actual == pytest.approx(expected)


def test_a_state_file_of_format_1_is_restored_whole(ros, tmp_path):
    """The fixture was written by the node of version 0.1.0."""
    fixture = Path(__file__).with_name("fixtures") / "state_file_format_1.json"
    path = Path(shutil.copy(fixture, tmp_path))
    settings = {"max_speed": 30, "state_file": str(path)}
    node = ros.start("bp_pid_node", settings, files=[CONFIGS / "ros2_control.yaml"])
    saved_joints = read_state(fixture)
    assert list(saved_joints) == WHEELS
    for name, saved in saved_joints.items():
        pid = BpPid(30.0)
        pid.restore(saved.learned)
        assert_contains(pid.snapshot(), saved.learned)
        identified = ros.probe.record(f"/bp_pid_node/{name}/model/acceleration", Float64)
        assert identified.wait_for().data == pytest.approx(saved.motor.acceleration, rel=0.01)
    Ros2Control(ros.probe).spin_up()
    assert node.stop() == 0
    assert list(tmp_path.iterdir()) == [path]  # no backup of an unusable file


def test_control_goes_on_when_the_state_cannot_be_saved(ros, tmp_path):
    (tmp_path / "file").touch()
    node = ros.start("bp_pid_node", {"max_speed": 30, "state_file": f"{tmp_path}/file/state.json"})
    driver, diagnostics = DefaultTopics(ros.probe), Diagnostics(ros.probe)
    driver.spin_up()
    assert call_service(ros.probe, "forget").success  # which saves at once
    diagnostics.wait_for("state file", "not saved")
    driver.wait_for_speeds(driver.targets)
    assert node.stop() == 0


def test_bad_settings_end_it_with_their_cause(ros):
    causes = {
        "'max_speed' is required": {"max_speed": None},
        "'max_command' must be a number > 0": {"max_command": -1},
        "'tuner' must be one of bp,": {"tuner": "magic"},
        "write the same field": {"joints": ["a", "b"]},
        "install the package no_such_msgs": {"feedback.type": "no_such_msgs/msg/Speed"},
        "cmd_vel needs": {"wheel_radius": 0.1},
        "unknown limit 'sped_limit'": {"sped_limit": 5},
        "unused limit 'linear.x.max_velocity'": {"linear.x.max_velocity": 1},
        "'use_sim_time'": {"use_sim_time": 1},
        "Invalid topic name": {"command.topic": "no spaces"},
    }
    nodes = {}
    for cause, settings in causes.items():
        parameters = {"max_speed": 30, **settings}
        nodes[cause] = ros.start(
            "bp_pid_node", {k: v for k, v in parameters.items() if v is not None}
        )
    for cause, node in nodes.items():
        assert node.wait() == 1
        assert cause in node.output
        assert "Traceback" not in node.output

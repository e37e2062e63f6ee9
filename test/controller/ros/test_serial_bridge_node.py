"""serial_bridge_node as a process, with a faulty board on a pseudo-terminal."""

import itertools
import math
import random
import signal
import statistics
import time

import pytest

from support.fake_board import MOTOR, FakeBoard
from support.waiting import wait_until

pytest.importorskip("rclpy")
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray

JOINTS = ["left_wheel", "right_wheel"]


@pytest.fixture
def board(tmp_path):
    with FakeBoard(tmp_path / "port", boot_time=0.4) as board:
        yield board


def start_bridge(ros, port, **parameters):
    counts = MOTOR.counts_per_revolution
    defaults = {"port": port, "counts_per_revolution": counts, "max_speed": 30, "boot_time": 0.5}
    return ros.start("serial_bridge_node", defaults | parameters)


def send_pwm(ros, *pwm):
    return ros.probe.repeat("/commands", Float64MultiArray(data=pwm), period=0.02)


def reports_true_speeds(board):
    def matches(state):
        speeds = [motor.speed for motor in board.motors]
        return abs(speeds[0]) > 5 and list(state.velocity) == pytest.approx(speeds, rel=0.1)

    return matches


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
def test_pwm_goes_out_speeds_come_in_and_a_signal_stops_the_motors(ros, board, stop_signal):
    bridge = start_bridge(ros, board.port)
    states = ros.probe.record("/joint_states", JointState)
    send_pwm(ros, 127.6, -1000.0)
    wait_until(lambda: board.pwm == (128, -255), "rounded and limited PWM")
    assert states.wait_for(reports_true_speeds(board)).name == JOINTS
    assert board.requests[0] == b"b"

    assert bridge.stop(stop_signal) == 0
    assert board.pwm == (0, 0)
    assert "Traceback" not in bridge.output


def test_only_fresh_valid_commands_and_a_readable_encoder_keep_a_motor_on(ros, board):
    bridge = start_bridge(ros, board.port, joints=["belt"])
    command = Float64MultiArray()
    ros.probe.repeat("/commands", command, period=0.02)
    for invalid in ([math.nan], [100.0, 100.0]):
        command.data = [100.0]
        wait_until(lambda: board.pwm == (100, 0), "the command")
        command.data = invalid
        wait_until(lambda: board.pwm == (0, 0), "the timeout")

    command.data = [100.0]
    wait_until(lambda: board.pwm == (100, 0), "the command")
    board.corrupt_reply = lambda request, reply: b""
    wait_until(lambda: board.pwm == (0, 0), "a stop while no reply comes")
    assert bridge.running


def test_lost_cut_garbled_and_late_replies_give_no_false_speed(ros, board):
    rng = random.Random(0)

    def delay_reply(reply):
        time.sleep(rng.choice([0.03, 0.08]))
        return reply

    corruptions = [
        lambda reply: b"",
        lambda reply: b"\r\n",
        lambda reply: reply[: len(reply) // 2],
        lambda reply: reply[1:],
        lambda reply: b"7" + reply,
        lambda reply: rng.randbytes(200),
        lambda reply: reply * 2,
        delay_reply,
    ]
    start_bridge(ros, board.port, command_timeout=2)
    states = ros.probe.record("/joint_states", JointState)
    send_pwm(ros, 200.0, 200.0)
    states.wait_for(lambda state: state.position[0] > 10)

    first_index, request_count = len(states), len(board.requests)

    def corrupt_every_seventh(request, reply):
        cycle, remainder = divmod(len(board.requests), 7)
        return reply if remainder else corruptions[cycle % len(corruptions)](reply)

    board.corrupt_reply = corrupt_every_seventh
    wait_until(
        lambda: len(board.requests) > request_count + 7 * 4 * len(corruptions),
        "the corrupt replies",
    )
    speeds = [state.velocity[0] for state in states[first_index:]]
    true_speed = board.motors[0].speed
    assert len(speeds) > 20
    assert statistics.median(speeds) == pytest.approx(true_speed, rel=0.05)
    assert all(0.25 * true_speed < speed < 2 * true_speed for speed in speeds)


def test_the_original_firmware_is_named_and_gives_no_feedback(ros, board):
    board.has_pwm_request = False
    states = ros.probe.record("/joint_states", JointState)
    start_bridge(ros, board.port).wait_for_output("flash the fork github.com/joshnewans")
    assert not states


def test_it_waits_for_a_missing_port_and_says_so(ros, tmp_path):
    bridge = start_bridge(ros, str(tmp_path / "port"))
    bridge.wait_for_output(f"cannot use {tmp_path / 'port'}")
    with FakeBoard(tmp_path / "port", boot_time=0.1):
        ros.probe.record("/joint_states", JointState).wait_for()


def test_the_loop_holds_speed_through_a_reboot_and_a_pulled_cable(ros, board):
    start_bridge(ros, board.port)
    controller = ros.start(
        "bp_pid_node",
        {
            "max_speed": 30,
            "max_command": 255,
            "joints": JOINTS,
            "command.topic": "commands",
            "command.type": "std_msgs/msg/Float64MultiArray",
            "command.field": "data[{index}]",
            "setpoint.topic": "setpoint",
        },
    )
    states = ros.probe.record("/joint_states", JointState)
    ros.probe.repeat("/setpoint", Float64(data=15.0))

    def wait_for_speed():
        states.wait_for(lambda _: all(abs(m.speed - 15) < 1.5 for m in board.motors), count=20)

    def wait_for_rest():
        wait_until(lambda: all(abs(motor.speed) < 5 for motor in board.motors), "a stop")

    wait_for_speed()
    board.reboot()
    wait_for_rest()
    wait_for_speed()
    board.unplug()
    wait_for_rest()
    board.plug()
    wait_for_speed()

    positions = [state.position[0] for state in states]
    assert all(-0.1 < after - before < 10 for before, after in itertools.pairwise(positions))
    assert controller.running

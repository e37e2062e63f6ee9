"""Feedback as real drivers send it, through `FeedbackReader`, in closed loop and simulated time."""

import itertools
import math
import random

import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import JointState

from bp_pid_controller import BpPid
from bp_pid_controller.ros.controller.feedback import NO_NEW_SAMPLE, FeedbackReader
from bp_pid_controller.ros.controller.interface import FEEDBACK
from bp_pid_controller.sim.motor import Motor
from support.group_fixture import WHEEL, make_settings

DT, SETPOINT, EPOCH = 0.01, 12.0, 1.8e9
POSITIONS = {"feedback.kind": "position", "feedback.field": "position[motor]"}


class FeedbackLoop:
    def __init__(self, overrides=()):
        settings = make_settings(overrides)
        (channel,) = FEEDBACK.resolve_channels(settings, ["motor"])
        self.reader = FeedbackReader(channel, settings, 30.0)
        self.pid, self.motor, self.command = BpPid(30.0), Motor(WHEEL), 0.0

    def run(self, seconds, send, setpoint=SETPOINT):
        """`send(time, state)` gives the (message, stamp) pairs of a step. Return the speeds."""
        speeds = []
        for _ in range(round(seconds / DT)):
            velocity = self.motor.step(self.command, DT)
            position, now = self.motor.measured_position, self.motor.time
            state = JointState(name=["motor"], position=[position], velocity=[velocity])
            for message, stamp in send(now, state):
                sample = self.reader.read_sample(message, stamp, EPOCH + now)
                if sample not in (None, NO_NEW_SAMPLE):
                    self.command = self.pid.step(setpoint, *sample)
            speeds.append(self.motor.speed)
        assert not self.pid.fault
        return speeds

    def assert_undisturbed(self, before, after):
        self.run(3.0, before)
        assert self.run(1.5, after) == pytest.approx([SETPOINT] * 150, abs=1.0)


STAMP_STYLES = [
    lambda now, state: [(state, 0.0)],
    lambda now, state: [(state, now)],
    lambda now, state: [(state, now), (state, now), (state, now + 1e-6)],
    lambda now, state: [(state, float(int(now)))],
    lambda now, state: [(state, 7.0)],
    lambda now, state: [(state, now + 5000.0)],
]


@pytest.mark.parametrize(("before", "after"), list(itertools.pairwise(STAMP_STYLES)))
def test_a_change_of_stamps_disturbs_nothing(before, after):
    FeedbackLoop().assert_undisturbed(before, after)


def test_other_publishers_shuffled_names_and_nan_velocities():
    shuffle = random.Random(0).shuffle

    def send_among_others(now, state, velocity=None):
        velocity = velocity or state.velocity[0]
        rows = [("motor", state.position[0], velocity), ("arm", 1.0, -20.0), ("caster", 0.0, 0.0)]
        shuffle(rows)
        state.name, state.position, state.velocity = map(list, zip(*rows, strict=True))
        placeholders = JointState(name=["caster", "motor"], position=[0.0, 0.0])
        gripper = JointState(name=["gripper"], velocity=[3.0])
        return [(message, now) for message in (state, placeholders, gripper)]

    FeedbackLoop().assert_undisturbed(
        send_among_others, lambda now, state: send_among_others(now, state, math.nan)
    )


@pytest.mark.parametrize("count_after_jump", [32000, 0])
def test_unstamped_counts_that_wrap_or_return_to_zero(count_after_jump):
    scale = -math.tau / WHEEL.counts_per_revolution
    loop = FeedbackLoop(POSITIONS | {"feedback.wrap": 65536, "feedback.scale": scale})
    offsets = []

    def send_count(_now, state, offset=-32000):
        state.position = [float((offset - loop.motor.counts + 32768) % 65536 - 32768)]
        return [(state, 0.0)]

    def send_after_jump(now, state):
        offsets.append(count_after_jump + loop.motor.counts)
        return send_count(now, state, offsets[0])

    loop.assert_undisturbed(send_count, send_after_jump)


@pytest.mark.parametrize("refresh_steps", [2, 2.5, 5])
@pytest.mark.parametrize("setpoint", [2.0, 12.0, 22.0])
@pytest.mark.parametrize("phase", [0, 3])
def test_repeated_positions_with_fresh_stamps(refresh_steps, setpoint, phase):
    loop, positions = FeedbackLoop(POSITIONS), {}

    def send_repeats(now, state):
        refresh_index = (round(now / DT) + phase) // refresh_steps
        state.position = positions.setdefault(refresh_index, state.position)
        return [(state, now)]

    for _ in range(2):
        speeds = loop.run(4.0, send_repeats, setpoint)
        assert max(speeds) < 1.3 * setpoint
        assert speeds[-100:] == pytest.approx([setpoint] * 100, rel=0.05, abs=0.3)
        assert loop.run(3.0, send_repeats, 0.0)[-50:] == pytest.approx([0.0] * 50, abs=0.1)


@pytest.mark.parametrize("counts_per_step", [0.05, 0.4, 0.9, 1.3, 20.0])
def test_the_speeds_of_a_live_counter_add_up_and_show_a_stop(counts_per_step):
    reader = FeedbackLoop(POSITIONS).reader
    positions = [math.floor(counts_per_step * min(step, 300)) / 300 for step in range(400)]
    samples = [
        reader.read_sample(JointState(name=["motor"], position=[position]), 1 + step * DT, 0.0)
        for step, position in enumerate(positions)
    ]
    speeds = [speed for speed, _dt in samples[1:]]
    assert sum(speeds) * DT == pytest.approx(positions[-1], rel=0.03)
    assert not any(speeds[300 + math.ceil(1 / counts_per_step) :])


def test_a_late_repeat_is_not_taken_for_a_stop():
    reader, now, speeds = FeedbackLoop(POSITIONS).reader, 1.0, []
    for step in range(100):
        now += 4 * DT if step % 10 == 9 else DT
        if step % 2 == 0:
            position = (now - 1.0) ** 2
        state = JointState(name=["motor"], position=[position])
        speeds.append(reader.read_sample(state, now, 0.0)[0])
    assert min(speeds[10:]) > 0.0


def test_no_speed_is_held_across_lost_feedback():
    reader = FeedbackLoop(POSITIONS).reader
    for step in range(52):
        state = JointState(name=["motor"], position=[(step // 5) ** 2 * 0.01])
        reader.read_sample(state, 1 + step * DT, EPOCH + step * DT)
    samples = [reader.read_sample(state, 9 + k * DT, EPOCH + 8 + k * DT) for k in range(10)]
    assert samples[0] is NO_NEW_SAMPLE
    assert samples[-1] == pytest.approx((0.0, DT))
    assert all(sample is NO_NEW_SAMPLE or sample[0] == 0.0 for sample in samples)

"""motor_plant_node as a process."""

import itertools
import statistics

import pytest

from bp_pid_controller.sim.presets import PRESETS

pytest.importorskip("rclpy")
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

FAST = {"publish_clock": True, "real_time_factor": 5}
DRIVE = PRESETS["thyristor_drive"]


def seconds(stamp):
    return stamp.sec + stamp.nanosec * 1e-9


def near(speed):
    return lambda state: state.velocity[0] == pytest.approx(speed, abs=0.01 * DRIVE.top_speed)


def test_load_supply_and_inertia_change_while_it_runs(ros):
    plant = ros.start("motor_plant_node", {"preset": "thyristor_drive", "joint": "spindle"})
    probe = ros.probe
    states = probe.record("/joint_states", JointState)
    command = Float64(data=0.5)
    probe.repeat("/command", command)
    assert states.wait_for(near(DRIVE.top_speed / 2), count=5).name == ["spindle"]

    assert probe.set_parameter("/motor_plant_node", "load_torque", 100).successful
    droop = 100 * DRIVE.resistance / DRIVE.motor_constant**2
    loaded = states.wait_for(near(DRIVE.top_speed / 2 - droop), count=20)
    assert loaded.effort[0] == pytest.approx(100, rel=0.05)

    assert probe.set_parameter("/motor_plant_node", "supply_voltage", 400).successful
    states.wait_for(near(200 / DRIVE.motor_constant - droop), count=10)

    assert probe.set_parameter("/motor_plant_node", "inertia_scale", 50).successful
    command.data = 1.0
    start = states.wait_for(lambda state: state.effort[0] > 400)
    end = states.wait_for(lambda s: seconds(s.header.stamp) > seconds(start.header.stamp) + 0.2)
    elapsed = seconds(end.header.stamp) - seconds(start.header.stamp)
    torque = (start.effort[0] + end.effort[0]) / 2 - 100
    acceleration = (end.velocity[0] - start.velocity[0]) / elapsed
    assert acceleration == pytest.approx(torque / (50 * DRIVE.inertia), rel=0.2)

    for name, value, reason in [("resistance", -1, ">= 1e-06"), ("backlash", 0.1, "stiffness")]:
        refusal = probe.set_parameter("/motor_plant_node", name, value)
        assert not refusal.successful and name in refusal.reason and reason in refusal.reason
    assert plant.stop() == 0
    assert "Traceback" not in plant.output


def test_its_own_clock_stamps_exact_periods_and_the_driver_times_out(ros):
    ros.start("motor_plant_node", FAST | {"rate": 50, "command_timeout": 0.5})
    clock = ros.probe.record("/clock", Clock)
    states = ros.probe.record("/joint_states", JointState)
    commands = ros.probe.repeat("/command", Float64(data=1.0), period=0.004)
    states.wait_for(lambda state: state.velocity[0] > 25)
    commands.cancel()
    states.wait_for(lambda state: state.velocity[0] == 0, count=10)

    stamps = [seconds(state.header.stamp) for state in states]
    assert statistics.median(b - a for a, b in itertools.pairwise(stamps)) == pytest.approx(0.02)
    clock.wait_for(lambda tick: seconds(tick.clock) == stamps[-1], since=0)


def test_it_follows_another_clock_backwards_and_over_long_jumps(ros):
    ros.start("motor_plant_node", {"use_sim_time": True})
    states = ros.probe.record("/joint_states", JointState)
    tick = Clock()
    publisher = ros.probe.publisher("/clock", Clock)

    def advance():
        tick.clock.nanosec = (tick.clock.nanosec + 10**7) % 10**9
        publisher.publish(tick)

    ros.probe.node.create_timer(0.005, advance)
    ros.probe.repeat("/command", Float64(data=1.0))
    for second in (100, 2, 10**9):
        tick.clock.sec = second
        states.wait_for(lambda s, at=second: s.header.stamp.sec == at and s.velocity[0] > 25)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"preset": "tank"}, "one of robot_wheel"), ({"stiffness": 5}, "needs a load_inertia")],
)
def test_a_bad_setting_ends_it_with_a_message(ros, parameters, message):
    plant = ros.start("motor_plant_node", {"preset": "thyristor_drive"} | parameters)
    assert plant.wait() == 1
    assert message in plant.output and "Traceback" not in plant.output

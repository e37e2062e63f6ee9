"""Controller and plant on two hosts, joined by a link that loses packets and is then cut.

The hosts are network namespaces. Run as a script, this file is the observer on the plant's host.
"""

import shutil
import sys
from contextlib import closing

import pytest

pytest.importorskip("rclpy")
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from support.hosts import create_hosts, get_host_prefix, run_command
from support.probe import BEST_EFFORT, Probe

SETPOINT = 15.0  # rad/s
PACKET_LOSS_RULES = """
table ip loss {
    chain input {
        type filter hook input priority 0;
        iifname "wire" numgen random mod 10 == 0 counter drop
    }
}
"""


@pytest.fixture
def hosts():
    if not shutil.which("nft"):
        pytest.skip("needs nftables")
    with create_hosts() as names:
        yield names


def get_prefix(host):
    # Shared memory would bypass the link.
    return get_host_prefix(
        host, ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET", FASTDDS_BUILTIN_TRANSPORTS="UDPv4"
    )


def test_speed_is_held_despite_loss_and_a_cut_link_stops_the_motor_until_it_returns(hosts, ros):
    plant, controller = hosts
    ros.start("motor_plant_node", {"command_timeout": 0.5}, prefix=get_prefix(plant))
    ros.start("bp_pid_node", {"max_speed": 30}, prefix=get_prefix(controller))
    assert ros.run(*get_prefix(plant), sys.executable, __file__, *hosts).wait(timeout=150) == 0
    for host in hosts:
        assert "packets 0 " not in run_command(f"ip netns exec {host} nft list ruleset").stdout


def observe(probe, hosts):
    states = probe.record("/motor_plant_node/true_state", JointState)
    probe.publisher("/setpoint", Float64, BEST_EFFORT)
    probe.repeat("/setpoint", Float64(data=SETPOINT))

    def wait_for_speed(speed, samples):
        states.wait_for(lambda state: abs(state.velocity[0] - speed) < 0.75, count=samples)

    # Loss during discovery can keep the commands from the plant for seconds, which is a stall.
    wait_for_speed(SETPOINT, 1)
    for host in hosts:
        run_command(f"ip netns exec {host} nft -f -", PACKET_LOSS_RULES)
    wait_for_speed(SETPOINT, 200)
    assert probe.set_parameter("/motor_plant_node", "load_torque", 0.4).successful
    wait_for_speed(SETPOINT, 200)
    assert probe.set_parameter("/motor_plant_node", "load_torque", 0.0).successful
    run_command("ip link set wire down")
    wait_for_speed(0.0, 100)
    run_command("ip link set wire up")
    wait_for_speed(SETPOINT, 100)


if __name__ == "__main__":
    with closing(Probe()) as probe:
        observe(probe, sys.argv[1:])

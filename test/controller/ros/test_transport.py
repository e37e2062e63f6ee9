"""The environment that disables Fast DDS's shared memory."""

import os
import sys

import pytest

from bp_pid_controller.ros.transport import get_udp_environment
from support.hosts import ADDRESSES, create_hosts, get_host_prefix
from support.processes import CHECKOUT

CONFIG = CHECKOUT / "config"
LOCAL = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
SUBSCRIBER = """
import rclpy
from sensor_msgs.msg import JointState
rclpy.init()
node = rclpy.create_node("subscriber")
node.create_subscription(JointState, "joint_states", lambda _: print("received"), 1)
rclpy.spin(node)
"""


def test_shared_memory_is_disabled_unless_the_user_has_configured_dds():
    assert get_udp_environment({}, CONFIG) == {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    assert get_udp_environment({"FASTDDS_DEFAULT_PROFILES_FILE": "mine.xml"}, CONFIG) == {}
    assert get_udp_environment({"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}, CONFIG) == {}


@pytest.mark.parametrize("package", ["fastrtps", "fastdds"])
def test_the_profile_is_in_the_variable_that_the_installed_version_reads(tmp_path, package):
    (tmp_path / "share" / package).mkdir(parents=True)
    assert get_udp_environment(LOCAL | {"AMENT_PREFIX_PATH": str(tmp_path)}, CONFIG) == {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        f"{package.upper()}_DEFAULT_PROFILES_FILE": str(CONFIG / "udp_on_localhost.xml"),
    }


@pytest.mark.skipif(os.environ.get("ROS_DISTRO") == "humble", reason="no ROS_STATIC_PEERS")
def test_only_a_host_that_lists_this_one_as_a_static_peer_connects(ros):
    with create_hosts() as (robot, laptop):
        variables = get_udp_environment(os.environ, CONFIG)
        plant = ros.start("motor_plant_node", prefix=get_host_prefix(robot, **variables))
        subnet = get_host_prefix(laptop, ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")
        # With shared memory, which the namespaces have in common, a message could skip the link.
        other = ros.run(
            *subnet, "FASTDDS_BUILTIN_TRANSPORTS=UDPv4", sys.executable, "-c", SUBSCRIBER
        )
        plant.wait_for_output("simulating")
        peer = ros.run(
            *get_host_prefix(laptop, ROS_STATIC_PEERS=ADDRESSES[0]),
            sys.executable,
            "-c",
            SUBSCRIBER,
        )
        peer.wait_for_output("received\n" * 100)
        assert other.running and "received" not in other.output
        assert "deprecated" not in plant.output

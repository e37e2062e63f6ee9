"""Field paths, ports and the quick `JointState` reader, on real message classes."""

import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("rclpy")

from geometry_msgs.msg import TwistStamped, TwistWithCovariance
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import ByteMultiArray, Float32MultiArray, Float64MultiArray, Int16

from bp_core.errors import InputError
from bp_core.ros import (
    MessageWriter,
    Port,
    load_message_type,
    make_array_reader,
    make_number_reader,
)
from bp_pid_controller.ros.controller.joint_state_view import JointStateView


def test_numbers_are_read_by_path_index_and_name():
    twist = TwistStamped()
    twist.twist.angular.z = 2.0
    assert make_number_reader(TwistStamped, "twist.angular.z")(twist) == 2.0
    second = make_number_reader(Float64MultiArray, "data[1]")
    assert [second(Float64MultiArray(data=data)) for data in ([1.0, 2.0], [1.0])] == [2.0, None]
    named = make_number_reader(JointState, "velocity[left-wheel]")
    assert named(JointState(name=["arm", "left-wheel"], velocity=[1.0, 2.0])) == 2.0
    assert named(JointState(name=["arm"], velocity=[1.0])) is None
    assert named(JointState(name=["left-wheel"])) is None


def test_arrays_keep_their_type_and_bytes_come_as_uint8():
    floats = make_array_reader(Float32MultiArray, "data")(Float32MultiArray(data=[0.5]))
    assert (floats.dtype.name, list(floats)) == ("float32", [0.5])
    for message in (Image(data=b"\x01\xff"), ByteMultiArray(data=[b"\x01", b"\xff"])):
        octets = make_array_reader(type(message), "data")(message)
        assert (octets.dtype.name, list(octets)) == ("uint8", [1, 255])


def test_a_writer_names_its_joints_and_keeps_its_constants():
    writer = MessageWriter(JointState, ["effort[a]", "effort[b]"], ["header.frame_id = base"])
    writer.fill([9.0, 9.0])
    message = writer.fill([1.0, 2.0])
    assert (message.name, list(message.effort)) == (["a", "b"], [1.0, 2.0])
    assert message.header.frame_id == "base"


def test_an_integer_command_saturates_and_never_wraps():
    writer = MessageWriter(Int16, ["data"])
    assert [writer.fill([value]).data for value in (2.6, 4e4, -4e4)] == [3, 32767, -32768]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: load_message_type("Float64"), "no message type"),
        (lambda: load_message_type("std_msgs/msg/Float65"), "not installed"),
        (lambda: make_number_reader(JointState, "speed[0]"), "there is: header, name, position"),
        (lambda: make_number_reader(JointState, "velocity"), "choose an item"),
        (lambda: make_number_reader(JointState, "header"), "not a number"),
        (lambda: make_number_reader(Int16, "data[0]"), "is no array"),
        (lambda: make_number_reader(Int16, "data."), "no field path"),
        (lambda: make_number_reader(Float64MultiArray, "data[left]"), "lists no names"),
        (lambda: make_array_reader(Int16, "data"), "no array of numbers"),
        (lambda: MessageWriter(Int16, [], ["data"]), "field=value"),
        (lambda: MessageWriter(TwistWithCovariance, ["covariance[36]"]), "only 36 items"),
    ],
)
def test_a_wrong_type_or_path_names_its_cause(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_a_port_fills_in_each_joint_and_its_sign():
    port = Port(
        "out",
        "out",
        "",
        topic="axis{index}",
        type="std_msgs/Int16",
        field="x[{joint}]",
        per_joint=True,
    )
    given = {each.name: each.default for each in port.parameters} | {"out.scale": (1.0, -1.0)}
    found = [
        (each.topic, each.field, each.scale) for each in port.resolve_channels(given, ["a", "b"])
    ]
    assert found == [("axis0", "x[a]", 1.0), ("axis1", "x[b]", -1.0)]
    with pytest.raises(InputError, match="other than 0"):
        port.resolve_channels(given | {"out.scale": (0.0,)}, ["a"])


NAMES = st.text("aé_/9", max_size=9)
NUMBERS = st.lists(st.floats(allow_nan=False), max_size=3)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(NAMES, st.lists(NAMES, max_size=3), NUMBERS, NUMBERS, NUMBERS)))
def test_the_view_reads_what_rclpy_wrote(contents):
    view = JointStateView()
    for index, (frame, names, *arrays) in enumerate(contents):
        for arrangement in (arrays, arrays[::-1]):  # the second time it remembers the names
            state = JointState(name=names)
            state.position, state.velocity, state.effort = arrangement
            state.header.frame_id = frame
            state.header.stamp.sec, state.header.stamp.nanosec = index, 999_999_999
            data = serialize_message(state)
            assert view.read(data).name == names
            assert [list(view.position), list(view.velocity), list(view.effort)] == arrangement
            assert (view.header.stamp.sec, view.header.stamp.nanosec) == (index, 999_999_999)
            assert view.read(data[:20]) is None


def test_the_view_reads_big_endian_senders():
    data = struct.pack(">4xiII4sII4sIIdI", 5, 6, 1, b"", 1, 2, b"a", 0, 1, 2.5, 0)
    data = data[:40] + bytes(4) + data[40:]  # the double is aligned to 8
    view = JointStateView().read(data)
    assert (view.header.stamp.sec, view.name, view.velocity) == (5, ["a"], (2.5,))

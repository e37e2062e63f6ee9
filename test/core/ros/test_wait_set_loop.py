"""The loop that replaces rclpy's executor, which must hold on every distribution."""

import time

import pytest

pytest.importorskip("rclpy")

import rclpy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Int32
from std_srvs.srv import Trigger

from bp_core.ros import internals
from support.waiting import DEFAULT_TIMEOUT, wait_until


@pytest.fixture
def node(ros):
    context = rclpy.Context()
    arguments = ["--ros-args", "-p", "undeclared:=1"]
    rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("looping", context=context)
    yield node
    node.destroy_node()
    context.shutdown()


def spin_until(node, done, **options):
    deadline = time.monotonic() + DEFAULT_TIMEOUT
    internals.spin(node, lambda: not done() and time.monotonic() < deadline, **options)
    assert done()


def publish_to_itself(node, numbers):
    publisher = node.create_publisher(Int32, "numbers", 10)
    wait_until(publisher.get_subscription_count, "its own subscription")
    for number in numbers:
        publisher.publish(Int32(data=number))


def test_messages_come_in_order_with_their_info_or_raw(node):
    plain, infos, raw = [], [], []
    node.create_subscription(Int32, "numbers", lambda message: plain.append(message.data), 10)
    node.create_subscription(Int32, "numbers", lambda _, info: infos.append(info), 10)
    node.create_subscription(Int32, "numbers", lambda data: raw.append(data), 10, raw=True)
    publish_to_itself(node, range(5))
    spin_until(node, lambda: len(plain) == len(infos) == len(raw) == 5)
    assert plain == [0, 1, 2, 3, 4]
    assert infos[0]["source_timestamp"] == pytest.approx(time.time_ns(), abs=DEFAULT_TIMEOUT * 1e9)
    assert raw[3][4:8] == (3).to_bytes(4, "little")


def test_a_backlog_is_skipped_and_its_newest_messages_are_not(node):
    received = []
    subscription = node.create_subscription(Int32, "numbers", lambda m: received.append(m.data), 10)
    publish_to_itself(node, range(4))
    time.sleep(2e-9 * internals.MAX_MESSAGE_AGE)
    publish_to_itself(node, [4])
    spin_until(node, lambda: 4 in received, drop_stale=[subscription])
    assert received == [4]


@pytest.mark.parametrize("received_timestamp", [0, time.time_ns()], ids=["humble", "later"])
def test_a_backlog_is_found_with_the_timestamps_of_cyclone_dds(received_timestamp):
    queue = [
        (ms, {"source_timestamp": ms * 10**6, "received_timestamp": received_timestamp})
        for ms in (0, 10, 20, 25, 25)
    ]
    batch = internals.take_recent(lambda: queue.pop(0) if queue else None)
    assert [message for message, _info in batch] == [20, 25, 25]


def test_callbacks_may_create_cancel_and_destroy_entities(node):
    events = []

    def run_once():
        events.append("first")
        starter.cancel()
        node.destroy_subscription(subscription)
        node.create_timer(0.001, lambda: events.append("second"))

    subscription = node.create_subscription(Int32, "numbers", lambda _: None, 10)
    starter = node.create_timer(0.001, run_once)
    spin_until(node, lambda: events.count("second") > 3)
    assert events.count("first") == 1


def test_a_node_with_only_a_service_answers_it(ros, node):
    node.create_service(Trigger, "ask", lambda _, response: Trigger.Response(message="yes"))
    client = ros.probe.node.create_client(Trigger, "ask")
    assert client.wait_for_service(DEFAULT_TIMEOUT)
    answer = client.call_async(Trigger.Request())
    spin_until(node, answer.done)
    assert answer.result().message == "yes"


def test_parameters_that_were_given_are_known_before_they_are_declared(node):
    assert internals.get_override_names(node) == ["undeclared"]

"""A node inside the test's own process, which publishes, records and calls services."""

import threading
import time

import rclpy
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from support.waiting import DEFAULT_TIMEOUT, wait_until

RELIABLE = QoSProfile(depth=1000)
BEST_EFFORT = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


class Recording(list):
    """The messages of one topic in the order received, with `times` from time.monotonic."""

    def __init__(self, topic):
        super().__init__()
        self.topic = topic
        self.times = []

    def receive(self, message):
        self.times.append(time.monotonic())
        self.append(message)

    def wait_for(
        self, matches=lambda message: True, *, count=1, since=None, timeout=DEFAULT_TIMEOUT
    ):
        """Wait for `count` matching messages in a row, and return the last of them.

        Only messages that come from now on are looked at, or those from index `since`.
        """
        index = len(self) if since is None else since
        match_count = 0

        def has_matches():
            nonlocal index, match_count
            while match_count < count and index < len(self):
                match_count = match_count + 1 if matches(self[index]) else 0
                index += 1
            return match_count == count

        try:
            wait_until(has_matches, f"{count} matching on {self.topic}", timeout)
        except AssertionError as error:
            raise AssertionError(f"{error}; the last of {len(self)} was {self[-1:]}") from None
        return self[index - 1]


class Probe:
    """Spins in a thread on the domain that the environment names. `node` is the rclpy node."""

    def __init__(self):
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            "probe", context=self._context, start_parameter_services=False, enable_rosout=False
        )
        self._publishers = {}
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._open = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        while self._open:
            self._executor.spin_once(timeout_sec=0.1)

    def record(self, topic, message_type, qos=RELIABLE):
        """A list that grows with each message."""
        recording = Recording(topic)
        self.node.create_subscription(message_type, topic, recording.receive, qos)
        return recording

    def publisher(self, topic, message_type, qos=RELIABLE):
        """The probe's one publisher on a topic. The first call decides its QoS."""
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(message_type, topic, qos)
        return self._publishers[topic]

    def publish(self, topic, message):
        """Publish once, as soon as someone subscribes."""
        publisher = self.publisher(topic, type(message))
        wait_until(publisher.get_subscription_count, f"a subscriber to {topic}")
        publisher.publish(message)

    def repeat(self, topic, message, period=0.05):
        """Publish `message`, which the caller may go on changing, until the timer is cancelled."""
        publisher = self.publisher(topic, type(message))
        return self.node.create_timer(period, lambda: publisher.publish(message))

    def call(self, service, service_type, request=None):
        """Call a service and return its response."""
        client = self.node.create_client(service_type, service)
        assert client.wait_for_service(DEFAULT_TIMEOUT), f"nobody serves {service}"
        response = client.call_async(request or service_type.Request())
        wait_until(response.done, f"an answer from {service}")
        return response.result()

    def set_parameter(self, node, name, value):
        """Set a parameter of another node. The result has `successful` and `reason`."""
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(f"{node}/set_parameters", SetParameters, request).results[0]

    def close(self):
        self._open = False
        self._executor.wake()
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

"""An rclpy node built from its `NodeInterface`."""

import gc
import time
from collections.abc import Callable, Sequence
from typing import Any

import rclpy.parameter
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from std_srvs.srv import Trigger

from bp_core.errors import InputError
from bp_core.ros import internals
from bp_core.ros.fields import load_message_type
from bp_core.ros.interface import NodeInterface, Parameter, find_intended_limit, find_similar_name
from bp_core.ros.ports import Channel

TICK_PERIOD = 0.02  # s
ACKNOWLEDGE_TIMEOUT = 1.0  # s, for all publishers together
LINGER = 0.1  # s; best-effort subscribers acknowledge nothing, and drop what a dead peer sent


class DeclaredNode(Node):
    """`settings` holds every declared parameter, validated and up to date.

    By default subscriptions are best-effort and publishers reliable, which matches any peer.
    """

    def __init__(self, interface: NodeInterface) -> None:
        super().__init__(interface.name)
        self._interface = interface
        self._declared = {parameter.name: parameter for parameter in interface.parameters}
        self._validate_callbacks: list[Callable[[str, Any], None]] = []
        self._change_callbacks: list[Callable[[str, Any], None]] = []
        self._tick_callbacks: list[Callable[[], None]] = []
        self._stop_callbacks: list[Callable[[], None]] = []
        self._drop_stale: list[Subscription] = []
        self._is_stopping = False
        self.settings = {name: self._declare_setting(each) for name, each in self._declared.items()}
        self.add_on_set_parameters_callback(self._change_settings)
        self._check_override_names()

    def advertise(self, topic: str | Channel, depth: int = 10) -> Publisher:
        """Publish on a declared topic or a port's channel. `.msg_type()` makes a message."""
        return self.create_publisher(*self._resolve_topic(topic), depth)

    def subscribe(
        self,
        topic: str | Channel,
        callback: Callable[..., None],
        depth: int = 10,
        reliable: bool = False,
        *,
        raw: bool = False,
        transient_local: bool = False,
        drop_stale: bool = False,
    ) -> Subscription:
        """Subscribe to a declared topic or a port's channel.

        `raw` messages stay serialised. With `drop_stale`, the wait-set loop skips a backlog.
        """
        qos = QoSProfile(
            depth=depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=(
                DurabilityPolicy.TRANSIENT_LOCAL if transient_local else DurabilityPolicy.VOLATILE
            ),
        )
        subscription = self.create_subscription(*self._resolve_topic(topic), callback, qos, raw=raw)
        if drop_stale:
            self._drop_stale.append(subscription)
        return subscription

    def advertise_service(self, name: str, action: Callable[[], str]) -> None:
        """Offer a service. `action` returns the reply's text, or raises `InputError` to refuse."""

        def handle_request(_request: Any, response: Any) -> Any:
            try:
                response.message, response.success = action(), True
            except InputError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, name, handle_request)

    def on_validate(self, callback: Callable[[str, Any], None]) -> None:
        """As `on_change`, but called for every parameter of a request before any is applied."""
        self._validate_callbacks.append(callback)

    def on_change(self, callback: Callable[[str, Any], None]) -> None:
        """Be called with a live parameter's name and new value. `InputError` refuses it."""
        self._change_callbacks.append(callback)

    def on_tick(self, callback: Callable[[], None]) -> None:
        """Be called every 20 ms of real time, even while simulated time stands still."""
        self._tick_callbacks.append(callback)

    def on_stop(self, callback: Callable[[], None]) -> None:
        """Be called as the node ends, for whatever reason. What is published then still arrives."""
        self._stop_callbacks.append(callback)

    def stop(self) -> None:
        """End the node normally, within a tick."""
        self._is_stopping = True

    def run(self, is_interrupted: Callable[[], bool], use_wait_set: bool = False) -> None:
        """Serve callbacks until `stop` is called or `is_interrupted` returns True."""

        def tick() -> bool:
            for callback in self._tick_callbacks:
                callback()
            self._is_stopping |= is_interrupted()
            return not self._is_stopping

        gc.freeze()  # A full collection over all that was imported would stall a loop for 10 ms.
        try:
            if use_wait_set:
                internals.spin(self, tick, self._drop_stale)
            else:
                self._spin_executor(tick)
        finally:
            for callback in self._stop_callbacks:
                callback()
            self.flush_publishers()

    def _spin_executor(self, tick: Callable[[], bool]) -> None:
        self.create_timer(TICK_PERIOD, tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        executor = SingleThreadedExecutor(context=self.context)
        executor.add_node(self)
        while not self._is_stopping:
            executor.spin_once()
        executor.shutdown()

    def flush_publishers(self) -> None:
        """Wait until what has been published is delivered, for a bounded time."""
        deadline = time.monotonic() + ACKNOWLEDGE_TIMEOUT
        time.sleep(LINGER)
        for publisher in self.publishers:
            publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0.0)))

    def _resolve_topic(self, topic: str | Channel) -> tuple[Any, str]:
        if isinstance(topic, Channel):
            return topic.message_class, topic.topic
        types = {declared.name: declared.type for declared in self._interface.topics}
        return load_message_type(types[topic]), topic

    def _declare_setting(self, parameter: Parameter) -> Any:
        # Typed statically, a parameter would refuse 1 where it expects 1.0.
        descriptor = ParameterDescriptor(
            description=parameter.description,
            additional_constraints=f"{parameter.allowed} {parameter.unit}".strip(),
            read_only=not parameter.live,
            dynamic_typing=True,
        )
        default = (list(parameter.default) or None) if parameter.is_list else parameter.default
        return parameter.validate(self.declare_parameter(parameter.name, default, descriptor).value)

    def _change_settings(self, changes: Sequence[rclpy.parameter.Parameter]) -> SetParametersResult:
        try:
            validated = {
                change.name: self._declared[change.name].validate(change.value)
                for change in changes
                if change.name in self._declared
            }
            for name, value in validated.items():
                for callback in self._validate_callbacks:
                    callback(name, value)
            for name, value in validated.items():
                for callback in self._change_callbacks:
                    callback(name, value)
                self.settings[name] = value
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _check_override_names(self) -> None:
        # Names unlike any of ours are no mistake: one file may serve several nodes.
        for name in internals.get_override_names(self):
            if self.has_parameter(name):
                continue
            if limit := find_intended_limit(name, self._interface.parameters):
                raise InputError(f"unknown limit '{name}'; the nearest parameter is '{limit}'")
            if similar := find_similar_name(name, self._declared):
                self.get_logger().warning(f"ignoring parameter '{name}'; is it '{similar}'?")

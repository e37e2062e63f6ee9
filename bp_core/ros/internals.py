"""The only module that uses rclpy's internals: a wait-set loop in place of its executor.

For each message the executor builds a wait set, a task and a coroutine, which cost far more than a
control step. This loop makes the calls of `rclpy.wait_for_message`, which are the same on Humble,
Jazzy and Kilted. It serves subscriptions, timers and services with plain callbacks; it does not
serve clients, actions or QoS events. Only the controller runs on it.
"""

import inspect
import os
from collections.abc import Callable, Container
from contextlib import ExitStack
from functools import partial
from time import monotonic, sleep, time_ns
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

# A tick follows the first message in this window. It then needs no wake-up of its own, and it is
# over before the next sample arrives.
MIN_TICK_PERIOD, MAX_TICK_PERIOD = 0.018, 0.025  # s
MAX_MESSAGE_AGE = 10_000_000  # ns


def spin(node: Node, tick: Callable[[], bool], drop_stale: Container[Any] = ()) -> None:
    """Run the node's callbacks. `tick` is called about every 20 ms; False ends the loop.

    A subscription's callback with a second argument gets the message's info there, as on Jazzy.
    The `drop_stale` subscriptions are read last, and through `take_recent`.
    """
    while True:
        entities = _list_entities(node)
        subscriptions, timers, services = entities
        with ExitStack() as in_use:
            # A handle that is in use outlives a callback that destroys its entity.
            for entity in (*subscriptions, *timers, *services):
                in_use.enter_context(entity.handle)
            dispatch = _make_dispatcher(node, in_use, subscriptions, timers, drop_stale)
            poll_services = _make_service_poller(node, in_use, services)
            while entities == _list_entities(node):
                dispatch()
                os.sched_yield()  # A driver woken on this core would wait for the tick.
                if not tick():
                    return
                poll_services()


def get_override_names(node: Node) -> list[str]:
    """Return the parameter names from the command line and from files, declared or not."""
    return list(node._parameter_overrides)


def take_recent(take: Callable[[], Any]) -> list[tuple[Any, dict[str, int]]]:
    """Take the next message or, if it may be old, all but those `MAX_MESSAGE_AGE` behind the last.

    Only `source_timestamp` serves: Cyclone DDS gives 0 or the time of the take as the time of
    reception. A sender whose clock differs from ours only costs an extra take.
    """
    first = take()
    if first is None:
        return []
    if 0 <= time_ns() - first[1]["source_timestamp"] < MAX_MESSAGE_AGE:
        return [first]
    batch = [first, *iter(take, None)]
    oldest_allowed = batch[-1][1]["source_timestamp"] - MAX_MESSAGE_AGE
    return [taken for taken in batch if taken[1]["source_timestamp"] >= oldest_allowed]


def _list_entities(node: Node) -> tuple[list[Any], list[Any], list[Any]]:
    return list(node.subscriptions), list(node.timers), list(node.services)


def _create_wait_set(
    node: Node, in_use: ExitStack, subscription_count: int, timer_count: int, service_count: int
) -> Any:
    wait_set = rclpy_implementation.WaitSet(
        subscription_count, 0, timer_count, 0, service_count, 0, node.context.handle
    )
    in_use.callback(wait_set.destroy_when_not_in_use)
    return wait_set


def _make_dispatcher(
    node: Node,
    in_use: ExitStack,
    subscriptions: list[Any],
    timers: list[Any],
    drop_stale: Container[Any],
) -> Callable[[], None]:
    """Return a function that runs these entities' callbacks until the next tick is due."""
    if not (subscriptions or timers):
        return partial(sleep, MIN_TICK_PERIOD)  # rcl refuses to wait on an empty set
    subscriptions = sorted(subscriptions, key=lambda each: each in drop_stale)
    wait_set = _create_wait_set(node, in_use, len(subscriptions), len(timers), 0)
    handles = [each.handle for each in subscriptions]
    readers = list(enumerate(_make_reader(each, each in drop_stale) for each in subscriptions))

    def dispatch() -> None:
        start = monotonic()
        while (elapsed := monotonic() - start) < MIN_TICK_PERIOD:
            wait_set.clear_entities()
            for handle in handles:
                wait_set.add_subscription(handle)
            for timer in timers:
                wait_set.add_timer(timer.handle)
            wait_set.wait(int((MAX_TICK_PERIOD - elapsed) * 1e9))
            if monotonic() - start > 2 * MAX_TICK_PERIOD:
                return  # The process was suspended: timeouts come before the old messages.
            for index, read in readers:
                if wait_set.is_ready("subscription", index):
                    read()
            for timer in timers:
                if timer.handle.is_timer_ready():
                    timer.handle.call_timer()
                    timer.callback()

    return dispatch


def _make_reader(subscription: Any, drop_stale: bool) -> Callable[[], None]:
    take = partial(subscription.handle.take_message, subscription.msg_type, subscription.raw)
    callback = subscription.callback
    parameters = inspect.signature(callback).parameters.values()
    argument_count = sum(parameter.default is parameter.empty for parameter in parameters)

    def read_next() -> None:
        if taken := take():
            callback(*taken[:argument_count])

    def read_recent() -> None:
        for taken in take_recent(take):
            callback(*taken[:argument_count])

    return read_recent if drop_stale else read_next


def _make_service_poller(node: Node, in_use: ExitStack, services: list[Any]) -> Callable[[], None]:
    """Services have a wait set of their own, since each entity in one delays every message."""
    if not services:
        return lambda: None
    wait_set = _create_wait_set(node, in_use, 0, 0, len(services))

    def poll_services() -> None:
        wait_set.clear_entities()
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(0)
        if wait_set.get_ready_entities("service"):
            for service in services:
                _answer_request(service)

    return poll_services


def _answer_request(service: Any) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if header is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)

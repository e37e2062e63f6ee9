"""A driver's ports, as the commissioning procedure uses them."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from subprocess import Popen
from time import monotonic
from typing import Any

from rclpy.executors import SingleThreadedExecutor

from bp_core.errors import InputError
from bp_core.ros.discovery import (
    UNKNOWN_NODE,
    AdaptiveSubscription,
    Profile,
    PublisherInfo,
    PublisherMonitor,
)
from bp_core.ros.node import TICK_PERIOD, DeclaredNode
from bp_pid_controller.ros.controller.command_output import create_command_outputs, group_by_topic
from bp_pid_controller.ros.controller.feedback import NO_NEW_SAMPLE, FeedbackReader
from bp_pid_controller.ros.controller.interface import EMERGENCY_STOP, FEEDBACK
from bp_pid_controller.ros.node_process import check_processes
from bp_pid_controller.ros.watchdog.watchdog_node import REPLY_TIMEOUT, Heartbeat

DISCOVERY_TIME = 1.0  # s; a publisher that is discovered later stops the test then
WARNING_DELAY, CONNECT_TIMEOUT = 6.0, 30.0  # s
DRAIN_DURATION = 0.1  # s in which feedback that queued during a question is discarded


class DriverLink:
    """Implements `Link`. `watchdog_name` is the only other node that may publish commands.

    The test ends if one of the helper `processes` exits.
    """

    def __init__(
        self, node: DeclaredNode, watchdog_name: str, processes: Mapping[str, Popen]
    ) -> None:
        self._node, self._processes = node, processes
        settings = node.settings
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._outputs = create_command_outputs(node)
        self._own_names = [node.get_fully_qualified_name(), watchdog_name]
        self._monitors = [
            PublisherMonitor(node, next(iter(output.channels.values())).topic)
            for output in self._outputs
        ]
        self._heartbeat = Heartbeat(node, self._outputs)
        self._watchdog_time = -math.inf
        self._has_sent = False

        channels = FEEDBACK.resolve_channels(settings, settings["joints"])
        max_speed = max(settings["max_speed"])
        self._readers = [FeedbackReader(channel, settings, max_speed) for channel in channels]
        self._sample_times = [-math.inf] * len(channels)
        self._samples: list[tuple[int, float, float]] = []
        self.positions: list[float | None] = [None] * len(channels)  # rad
        for group in group_by_topic(channels):
            node.subscribe(next(iter(group.values())), partial(self._on_feedback, list(group)))
        self._emergency_stop = AdaptiveSubscription(
            node, EMERGENCY_STOP.name, _on_emergency_stop, _select_stop_profiles
        )

    def check_for_other_publishers(self) -> None:
        """Wait for discovery, and raise `InputError` if a command topic is in use."""
        end_time = monotonic() + DISCOVERY_TIME
        while monotonic() < end_time:
            self._spin_once()

    def wait_until_ready(self) -> None:
        """Between stages the last command was zero, and the watchdog has been repeating it."""
        start_time = monotonic()
        ready_time = start_time + DRAIN_DURATION
        self._sample_times = [-math.inf] * len(self._readers)
        self._watchdog_time = -math.inf
        while (problem := self._find_problem()) or monotonic() < ready_time:
            if problem and monotonic() > start_time + CONNECT_TIMEOUT:
                raise InputError(problem)
            if problem and monotonic() > start_time + WARNING_DELAY:
                self._node.get_logger().warning(f"waiting: {problem}", throttle_duration_sec=10.0)
            self._spin_once()
        self._samples.clear()

    def receive(self) -> list[tuple[int, float, float]]:
        while True:
            self._spin_once()
            if problem := self._find_problem():
                raise InputError(f"the test was stopped: {problem}")
            if self._samples:
                samples, self._samples = self._samples, []
                return samples

    def send(self, commands: Sequence[float]) -> None:
        self._has_sent = True
        for output in self._outputs:
            output.send(commands)

    def close(self) -> None:
        if self._has_sent:
            self.send([0.0] * len(self._readers))
            self._node.flush_publishers()
        self._executor.shutdown()

    def _spin_once(self) -> None:
        self._executor.spin_once(timeout_sec=TICK_PERIOD)
        check_processes(self._processes)
        now = monotonic()
        self._emergency_stop.update(now)
        if self._heartbeat.update(now):
            self._watchdog_time = now
        for monitor in self._monitors:
            if monitor.poll(now):
                self._refuse_other_publishers(monitor)

    def _refuse_other_publishers(self, monitor: PublisherMonitor) -> None:
        names = [
            each.node_name for each in monitor.publishers if UNKNOWN_NODE not in each.node_name
        ]
        for name in set(self._own_names) & set(names):
            names.remove(name)
        if names:
            raise InputError(f"stop what else publishes on {monitor.topic}: {', '.join(names)}")

    def _find_problem(self) -> str | None:
        now, settings = monotonic(), self._node.settings
        for joint, reader, time in zip(
            settings["joints"], self._readers, self._sample_times, strict=True
        ):
            if now - time > settings["feedback_timeout"]:
                topic = self._node.resolve_topic_name(reader.channel.topic)
                cause = reader.problem or (
                    f"check that the driver runs, and publishes {settings['feedback.type']} there"
                )
                return f"no feedback for {joint} on {topic}: {cause}"
        for output, monitor in zip(self._outputs, self._monitors, strict=True):
            if not output.has_subscribers:
                return f"nothing subscribes to {monitor.topic} as {settings['command.type']}"
        if now - self._watchdog_time > REPLY_TIMEOUT:
            return "the watchdog does not answer"
        return None

    def _on_feedback(self, indices: Sequence[int], message: Any) -> None:
        now, stamp = monotonic(), 0.0
        if hasattr(message, "header"):
            stamp = message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
        for index in indices:
            sample = self._readers[index].read_sample(message, stamp, now)
            if sample is not None:
                self._sample_times[index] = now
                self.positions[index] = self._readers[index].read_position(message)
                if sample is not NO_NEW_SAMPLE:
                    self._samples.append((index, *sample))


def _select_stop_profiles(publishers: Sequence[PublisherInfo]) -> set[Profile]:
    return {each.profile for each in publishers if each.profile.type_name == EMERGENCY_STOP.type}


def _on_emergency_stop(message: Any) -> None:
    if message.data:
        raise InputError(f"the test was stopped: {EMERGENCY_STOP.name} is true")

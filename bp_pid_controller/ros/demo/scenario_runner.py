"""Runs a scenario on a running plant and controller, and records the result."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from bp_pid_controller.ros.demo.client import (
    QUEUE_DEPTH,
    HealthMonitor,
    create_client_node,
    get_seconds,
    spin_while_progressing,
)
from bp_pid_controller.sim.runner import Case, Trace
from bp_pid_controller.sim.scenarios import Event

GAINS = ("kp", "ki", "kd")
RECORDED = ("speed", "measured", "command", *GAINS)

EventCallback = Callable[[Event, dict[str, float]], None]  # the next event, the latest of RECORDED


def run_scenario(
    case: Case,
    timeout: float,
    before_event: EventCallback | None = None,
    ros_arguments: Sequence[str] = (),
) -> Trace:
    """Run to the end, or raise `TimeoutError` after `timeout` real seconds without progress.

    The scenario follows the plant's stamps, so it works in real and in simulated time.
    """
    with create_client_node("scenario_runner", ros_arguments) as node:
        runner = _ScenarioRunner(node, case, before_event)
        spin_while_progressing(node, runner.get_time, case.scenario.duration, timeout)
    return runner.build_trace()


class _ScenarioRunner:
    def __init__(self, node: Node, case: Case, before_event: EventCallback | None) -> None:
        self._case = case
        self._before_event = before_event
        self._events = deque(case.scenario.events)
        self._latest: dict[str, float] = {}
        self._start_time: float | None = None
        self._times: list[float] = []
        self._rows: list[list[float]] = []
        self._health = HealthMonitor(node)

        self._setpoint = node.create_publisher(Float64, "setpoint", 1)
        self._plant = node.create_client(SetParameters, "motor_plant_node/set_parameters")
        subscribe = partial(node.create_subscription, qos_profile=QUEUE_DEPTH)
        subscribe(JointState, "motor_plant_node/true_state", self._on_true_state)
        subscribe(JointState, "joint_states", self._on_measurement)
        topics = {"command": "command"} | {name: f"bp_pid_node/motor/{name}" for name in GAINS}
        for name, topic in topics.items():
            subscribe(Float64, topic, partial(self._on_value, name))

    def get_time(self) -> float:
        return self._times[-1] if self._times else 0.0

    def build_trace(self) -> Trace:
        times = self._case.times
        speed, measured, command, *gains = (
            np.interp(times, self._times, column) for column in np.transpose(self._rows)
        )
        setpoints, fault = self._case.setpoints, self._health.fault
        return Trace(times, setpoints, speed, measured, command, np.transpose(gains), fault)

    def _start_event(self, event: Event) -> None:
        if self._before_event:
            self._before_event(event, self._latest)
        for name, value in event.get_changes(self._case.motor).items():
            change = Parameter(name, value=value).to_parameter_msg()
            self._plant.call_async(SetParameters.Request(parameters=[change]))

    def _on_true_state(self, state: JointState) -> None:
        self._latest["speed"] = state.velocity[0]
        if self._start_time is None:
            # Discovery is asymmetric for seconds, so wait until the controller reports a setpoint.
            self._setpoint.publish(Float64(data=0.0))
            is_connected = self._health.has_run and self._plant.service_is_ready()
            if len(self._latest) < len(RECORDED) or not is_connected:
                return
            self._start_time = get_seconds(state)
        time = get_seconds(state) - self._start_time
        self._times.append(time)
        self._rows.append([self._latest[name] for name in RECORDED])
        # This sample has been answered already, so the setpoint is for the next.
        next_time = time + 1.0 / self._case.rate
        (fraction,) = self._case.scenario.compute_setpoints(np.array([next_time]))
        self._setpoint.publish(Float64(data=float(fraction) * self._case.motor.top_speed))
        while self._events and self._events[0].time <= next_time:
            self._start_event(self._events.popleft())

    def _on_value(self, name: str, message: Float64) -> None:
        self._latest[name] = message.data

    def _on_measurement(self, state: JointState) -> None:
        self._latest["measured"] = state.velocity[0]

"""`bp_pid_node`: feedback in, commands out. `interface` lists what it offers."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bp_core.errors import InputError
from bp_core.files import expand_user_path
from bp_core.ros import Channel, run_node
from bp_pid_controller.compilation import is_compiled
from bp_pid_controller.ros.controller import pid_parameters
from bp_pid_controller.ros.controller.base.interface import BODY_LIMITS, validate_body_limit
from bp_pid_controller.ros.controller.base.kinematics import Kinematics
from bp_pid_controller.ros.controller.base.odometry_publisher import OdometryPublisher
from bp_pid_controller.ros.controller.base.shaper import BaseShaper
from bp_pid_controller.ros.controller.command_arbiter import CommandArbiter
from bp_pid_controller.ros.controller.command_output import create_command_outputs, group_by_topic
from bp_pid_controller.ros.controller.emergency_stop import EmergencyStop
from bp_pid_controller.ros.controller.fault_log import FaultLog
from bp_pid_controller.ros.controller.feedback import NO_NEW_SAMPLE, FeedbackReader, is_joint_state
from bp_pid_controller.ros.controller.health import Health, HealthReporter, Level
from bp_pid_controller.ros.controller.interface import FEEDBACK, INTERFACE
from bp_pid_controller.ros.controller.joint_state_view import JointStateView
from bp_pid_controller.ros.controller.learned_state import LearnedState
from bp_pid_controller.ros.controller.motor_group import MotorGroup
from bp_pid_controller.ros.controller.plot_topics import PlotPublisher
from bp_pid_controller.ros.controller.services import advertise_services
from bp_pid_controller.ros.controller.setpoints import SetpointInput
from bp_pid_controller.ros.timing import TimeoutClock
from bp_pid_controller.ros.watchdog.watchdog_node import Heartbeat

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

IDLE_PERIOD = 0.1  # s between zeros while no feedback asks for a command
FEEDBACK_QUEUE_DEPTH = 20  # other publishers may share the topic


class Controller:
    """Connects a `MotorGroup` to a node's topics, services and clock."""

    def __init__(self, node: "DeclaredNode") -> None:
        self._node = node
        settings, now = node.settings, time.monotonic()
        self._outputs = create_command_outputs(node)
        self._joints = joints = pid_parameters.create_joints(settings)
        _log_configuration(node)
        self._group = group = MotorGroup(
            joints, settings["setpoint_timeout"], settings["feedback_timeout"]
        )
        group.set_enabled(settings["start_enabled"])
        self._is_simulated = bool(node.get_parameter("use_sim_time").value)
        self._timeout_clock = TimeoutClock(now)
        self._idle_due = 0.0
        self._arbiter = CommandArbiter(node, group, self._outputs)

        channels = FEEDBACK.resolve_channels(settings, settings["joints"])
        _refuse_shared_feedback(channels)
        self._readers = [
            FeedbackReader(channel, settings, joint.pid.max_speed)
            for channel, joint in zip(channels, joints, strict=True)
        ]
        for limit in BODY_LIMITS:
            validate_body_limit(settings, limit.name, settings[limit.name])
        kinematics = self._shaper = self._odometry = None
        if settings["wheel_radius"] or settings["wheel_separation"]:
            kinematics = Kinematics(settings)
            self._shaper = BaseShaper(kinematics, joints, settings)
            self._odometry = OdometryPublisher(node, kinematics, group, self._readers)
            group.shape_targets = self._shaper.shape_targets
        self._setpoints = SetpointInput(node, group, kinematics)
        self._emergency_stop = EmergencyStop(node, self._set_emergency_stop)
        for topic_channels in group_by_topic(channels):
            self._subscribe_to_feedback(topic_channels)

        self._heartbeat = Heartbeat(node, self._outputs) if settings["watchdog"] else None
        group.is_watchdog_alive = not self._heartbeat
        self._plots = PlotPublisher(node, joints)
        self._reporter = HealthReporter(
            node, group, self._readers, self._setpoints.topic_names, self._emergency_stop
        )
        self._fault_log = FaultLog(_get_fault_log_directory(node), node.get_logger())
        group.on_fault = self._fault_log.save_history
        self._state = LearnedState(node, joints, self._readers) if settings["state_file"] else None
        advertise_services(node, group, self._state, self._send_all)
        node.on_validate(self._validate_parameter)
        node.on_change(self._apply_parameter)
        node.on_tick(self._tick)
        node.on_stop(self._shut_down)
        self._emergency_stop.update(now)

    def _subscribe_to_feedback(self, channels: dict[int, Channel]) -> None:
        channel = next(iter(channels.values()))
        has_header = hasattr(channel.message_class, "header")
        group, all_joints, odometry = self._group, self._joints, self._odometry
        arbiter = self._arbiter
        joints = [all_joints[index] for index in channels]
        readers = [(all_joints[index], self._readers[index].read_sample) for index in channels]
        outputs = [each for each in self._outputs if each.channels.keys() & channels.keys()]
        view = JointStateView() if is_joint_state(channel) else None

        def receive(message: Any, info: dict[str, int]) -> None:
            if view and (message := view.read(message)) is None:
                return
            stamp = 0.0
            if has_header:
                header_stamp = message.header.stamp
                stamp = header_stamp.sec + 1e-9 * header_stamp.nanosec
            # The sender's time is free of the delays in our own queue.
            sent_at = self._get_time() if self._is_simulated else 1e-9 * info["source_timestamp"]
            has_feedback = is_driving = False
            for joint, read_sample in readers:
                sample = read_sample(message, stamp, sent_at or self._get_time())
                if sample is not None:
                    has_feedback = True
                    if sample is not NO_NEW_SAMPLE:
                        if odometry:
                            odometry.add_sample(joint, message, *sample)
                        group.compute_command(joint, *sample)
                    is_driving |= joint.is_driven
            if is_driving or (has_feedback and arbiter.may_send_zero):
                commands = [joint.command for joint in all_joints]
                for output in outputs:
                    output.send(commands)
                group.learn(joints)

        self._node.subscribe(
            channel, receive, FEEDBACK_QUEUE_DEPTH, raw=bool(view), drop_stale=True
        )

    def _tick(self) -> None:
        now = time.monotonic()
        group = self._group
        self._is_simulated = bool(self._node.get_parameter("use_sim_time").value)
        self._emergency_stop.update(now)
        self._setpoints.update(now)
        if self._heartbeat:
            group.is_watchdog_alive = self._heartbeat.update(now)
        driven_joints = [joint for joint in self._joints if joint.is_driven]
        self._arbiter.update(now, bool(driven_joints))
        simulated_time = self._get_time() if self._is_simulated else None
        group.advance_time(self._timeout_clock.measure_elapsed(now, simulated_time))
        if not all(joint.is_driven for joint in driven_joints):
            self._send_all()
        elif now >= self._idle_due and any(map(group.is_timed_out, self._joints)):
            self._idle_due = now + IDLE_PERIOD
            self._send_all()
        if self._odometry:
            self._odometry.update(now)
        if self._state:
            self._state.update(now, driven_joints)
        self._plots.update(now)
        self._reporter.update(now, self._get_node_health)

    def _get_node_health(self) -> dict[str, Health]:
        problems = {}
        if self._arbiter.error:
            problems["command topic"] = Health(Level.ERROR, self._arbiter.error)
        if self._state and self._state.store.problem:
            problems["state file"] = Health(Level.WARN, self._state.store.problem)
        return problems

    def _send_all(self) -> None:
        if self._arbiter.may_send_zero:
            commands = [joint.command for joint in self._joints]
            for output in self._outputs:
                output.send(commands)

    def _set_emergency_stop(self, is_stopped: bool) -> None:
        self._group.set_emergency_stop(is_stopped)
        self._arbiter.may_send_zero |= is_stopped
        self._send_all()

    def _get_time(self) -> float:
        return 1e-9 * self._node.get_clock().now().nanoseconds

    def _validate_parameter(self, name: str, value: Any) -> None:
        settings = self._node.settings | {name: value}
        pid_parameters.validate_pid_parameter(settings, name)
        if any(name == limit.name for limit in BODY_LIMITS):
            validate_body_limit(settings, name, value)

    def _apply_parameter(self, name: str, value: Any) -> None:
        settings = self._node.settings | {name: value}
        pid_parameters.apply_pid_parameter(self._joints, settings, name)
        if self._shaper:
            self._shaper.configure(settings)

    def _shut_down(self) -> None:
        # Zero goes first, and does not rely on the controllers: they may be why we are ending.
        if not self._group.is_yielding:
            for output in self._outputs:
                output.send([0.0] * len(self._joints))
        if self._state:
            self._state.close()
        self._fault_log.close()


def _log_configuration(node: "DeclaredNode") -> None:
    all_options = pid_parameters.get_pid_options(node.settings)
    for name, options in zip(node.settings["joints"], all_options, strict=True):
        text = ", ".join(f"{key} {value}" for key, value in options.items())
        node.get_logger().info(f"{name}: {text}")
    if not is_compiled():
        node.get_logger().warning(
            "the control core runs interpreted, which is far slower: install a C compiler, "
            "Python's headers and Cython, then rebuild the package"
        )


def _get_fault_log_directory(node: "DeclaredNode") -> Path:
    from rclpy.logging import get_logging_directory

    return expand_user_path(node.settings["fault_log_directory"] or get_logging_directory())


def _refuse_shared_feedback(channels: list[Channel]) -> None:
    if len({(channel.topic, channel.field) for channel in channels}) < len(channels):
        raise InputError(
            "several joints would read the same feedback: put {joint} or {index} in the "
            "parameter 'feedback.topic' or 'feedback.field'"
        )


def main() -> None:
    run_node(INTERFACE, Controller, use_wait_set=True)


if __name__ == "__main__":
    main()

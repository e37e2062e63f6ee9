"""What each of a node's motors gets: its setpoint, zero speed, or zero effort. It needs no ROS."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bp_pid_controller import BpPid
from bp_pid_controller.control.status import Mode

CATCH_UP_TIME = 0.1  # s after a hang, in which the setpoints that queued up meanwhile are dropped
HISTORY_DURATION = 10.0  # s


@dataclass(eq=False, slots=True)
class Joint:
    """One motor. Speeds are in rad/s, and times in seconds."""

    name: str
    pid: BpPid
    speed_limit: float = math.inf
    is_feedback_signed: bool = True
    setpoint: float | None = None  # as received; None once it has timed out
    setpoint_age: float = 0.0
    target: float | None = None  # what the controller tracks; None for zero effort
    direction: float = 1.0  # the sign of the last target other than zero
    speed: float = 0.0
    feedback_age: float = math.inf
    command: float = 0.0
    fault: str | None = None  # `pid.fault`, as the group last saw it
    is_engaged: bool = False  # has been given a setpoint, so holds zero speed without one
    is_driven: bool = False
    time: float = 0.0  # of the last sample
    # (time, target, speed, command) of the recent samples
    history: deque[tuple[float, float, float, float]] = field(default_factory=deque)

    @property
    def is_stalled(self) -> bool:
        return self.pid.mode is Mode.STALLED

    def set_setpoint(self, setpoint: float) -> None:
        """Call `MotorGroup.update_targets` afterwards."""
        if math.isfinite(setpoint):
            self.setpoint, self.setpoint_age = setpoint, 0.0

    def set_target(self, target: float | None) -> None:
        self.target = target
        if target:
            self.direction = math.copysign(1.0, target)
        elif target is None and self.is_driven:
            self.pid.pause()
            self.command, self.is_driven = 0.0, False


class MotorGroup:
    """Motors that move one machine.

    While one has a fault or no feedback, the others go to zero speed and hold it. While the group
    is inhibited, all get zero effort. Either event discards the setpoints received before it.
    """

    def __init__(
        self, joints: Sequence[Joint], setpoint_timeout: float, feedback_timeout: float
    ) -> None:
        self.joints = joints
        self.setpoint_timeout = setpoint_timeout  # s; 0 for none
        self.feedback_timeout = feedback_timeout
        # Turns the requested speeds, and the time since its last call, into targets.
        self.shape_targets: Callable[[list[float], float], list[float]] = lambda speeds, _: speeds
        self.on_fault: Callable[[Joint], None] = lambda _joint: None
        self.is_enabled = True
        self.is_emergency_stopped = False
        self.is_watchdog_alive = True
        self.is_discovering = False  # delays the start, and keeps the setpoints
        self.is_yielding = False  # to another publisher of commands
        self._is_tracking = False
        self._catch_up_time = 0.0  # s left

    @property
    def latched_joint(self) -> Joint | None:
        """The first joint whose fault needs a reset."""
        return next((each for each in self.joints if each.fault and not each.is_stalled), None)

    def is_timed_out(self, joint: Joint) -> bool:
        return joint.feedback_age > self.feedback_timeout

    def compute_command(self, joint: Joint, speed: float, dt: float) -> None:
        """Take a sample and set `joint.command`. Call `learn` once that has been sent."""
        age = joint.feedback_age
        joint.speed, joint.feedback_age = speed, 0.0
        if age > self.feedback_timeout:
            joint.time += min(age, HISTORY_DURATION)
            self.update_targets()
        joint.time += dt
        if joint.target is not None:
            joint.command = joint.pid.command(joint.target, speed, dt)
            joint.is_driven = True
        joint.history.append((joint.time, joint.target or 0.0, speed, joint.command))

    def learn(self, joints: Sequence[Joint]) -> None:
        """Finish the samples of these joints."""
        for joint in joints:
            if joint.is_driven:
                joint.pid.learn()
                if joint.pid.fault != joint.fault:
                    self.update_targets()

    def advance_time(self, elapsed: float) -> None:
        """Let `elapsed` seconds pass, and apply the timeouts."""
        if elapsed > self.feedback_timeout:
            self._catch_up_time = CATCH_UP_TIME
        elif self._catch_up_time > 0.0:
            self._catch_up_time -= elapsed
            self._discard_setpoints()
        for joint in self.joints:
            joint.setpoint_age += elapsed
            joint.feedback_age += elapsed
            # Even with no timeout, an old setpoint must not start a motor when feedback returns.
            is_stale = not self._is_tracking and joint.setpoint_age > self.feedback_timeout
            if is_stale or 0.0 < self.setpoint_timeout < joint.setpoint_age:
                joint.setpoint = None
            while joint.history and joint.history[0][0] < joint.time - HISTORY_DURATION:
                joint.history.popleft()
        self.update_targets(elapsed)

    def set_enabled(self, is_enabled: bool) -> None:
        if is_enabled != self.is_enabled:
            self.is_enabled = is_enabled
            self._disengage()

    def set_emergency_stop(self, is_stopped: bool) -> None:
        if is_stopped != self.is_emergency_stopped:
            self.is_emergency_stopped = is_stopped
            self._disengage()

    def reset_faults(self) -> None:
        faulty_joints = [joint for joint in self.joints if joint.pid.fault]
        for joint in faulty_joints:
            joint.pid.reset()
        if faulty_joints:
            self._discard_setpoints()
            self.update_targets()

    def update_targets(self, elapsed: float = 0.0) -> None:
        """Set each `joint.target` from the present state."""
        joints = self.joints
        self._record_faults()
        is_inhibited = (
            self.is_emergency_stopped
            or self.is_yielding
            or self._catch_up_time > 0.0
            or not (self.is_enabled and self.is_watchdog_alive)
        )
        has_fault = any(joint.fault for joint in joints)
        accepts_setpoints = not (
            is_inhibited
            or any(map(self.is_timed_out, joints))
            or (has_fault and self.latched_joint)
        )
        is_tracking = accepts_setpoints and not has_fault
        if self._is_tracking and not is_tracking:
            self._discard_setpoints()
        self._is_tracking = is_tracking

        requested = [(joint.setpoint or 0.0) if is_tracking else 0.0 for joint in joints]
        for joint, target in zip(joints, self.shape_targets(requested, elapsed), strict=True):
            if accepts_setpoints and joint.setpoint is not None:
                joint.is_engaged = True
                if joint.fault:
                    target = joint.setpoint  # a stall clears on a setpoint in the other direction
            may_drive = joint.is_engaged and not (is_inhibited or self.is_timed_out(joint))
            joint.set_target(target if may_drive and not self.is_discovering else None)

    def _record_faults(self) -> None:
        for joint in self.joints:
            if (fault := joint.pid.fault) != joint.fault:
                joint.fault = fault
                if fault:
                    self.on_fault(joint)

    def _discard_setpoints(self) -> None:
        for joint in self.joints:
            joint.setpoint = None

    def _disengage(self) -> None:
        self._discard_setpoints()
        for joint in self.joints:
            joint.is_engaged = False
        self.update_targets()

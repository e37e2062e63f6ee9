"""`BpPid`: arguments, units and snapshots around the `Controller`."""

import math
from typing import Any

from bp_core.errors import InputError
from bp_pid_controller import TUNERS
from bp_pid_controller.compilation import select_class
from bp_pid_controller.control.controller import Controller
from bp_pid_controller.control.factory import MODEL_TUNERS, create_controller
from bp_pid_controller.control.messages import format_report
from bp_pid_controller.control.safety.checkpoint import Checkpoint
from bp_pid_controller.control.snapshot import pack_snapshot, unpack_snapshot
from bp_pid_controller.control.status import Gains, Mode, MotorEstimate
from bp_pid_controller.control.tuning_file import load_shipped_tuning
from bp_pid_controller.control.validation import validate_gains, validate_limit, validate_number


class BpPid:
    """A speed controller for one motor. Speeds and commands are in the user's own units.

    `max_speed` is roughly the speed at full command, and `max_command` is that command.
    `kp`, `ki` and `kd` are for the tuner "fixed". A limit of None is no limit.
    docs/library.md is the reference.
    """

    def __init__(
        self,
        max_speed: float,
        max_command: float = 1.0,
        tuner: str = "bp",
        *,
        kp: float | None = None,
        ki: float | None = None,
        kd: float | None = None,
        speed_limit: float | None = None,
        max_acceleration: float | None = None,
        max_braking_command: float | None = None,
        stall_fault: bool = True,
        feedback_signed: bool = True,
        bidirectional: bool = True,
    ) -> None:
        self.max_speed = validate_number("max_speed", max_speed)
        self.max_command = validate_number("max_command", max_command)
        if tuner not in TUNERS:
            raise InputError(f"tuner must be one of {', '.join(TUNERS)}, not {tuner!r}")
        self.tuner = tuner
        self._controller = self._create_controller(bool(feedback_signed), bool(bidirectional))
        self._controller.supervisor.detectors.has_stall_fault = bool(stall_fault)
        if tuner == "fixed":
            self.gains = validate_gains(kp, ki, kd)
        elif (kp, ki, kd) != (None, None, None):
            raise InputError(f"kp, ki and kd are for the tuner 'fixed'; {tuner!r} sets its own")
        self.set_limits(
            speed_limit=speed_limit,
            max_acceleration=max_acceleration,
            max_braking_command=max_braking_command,
        )

    def step(self, setpoint: float, speed: float, dt: float) -> float:
        """Return the command for one sample. `dt` is the time since the last, in seconds."""
        return self._controller.step(float(setpoint), float(speed), float(dt))

    def command(self, setpoint: float, speed: float, dt: float) -> float:
        """The first half of `step`. Send its result to the motor, then call `learn`."""
        return self._controller.compute_command(float(setpoint), float(speed), float(dt))

    def learn(self) -> None:
        """The second half of `step`: estimation and learning."""
        self._controller.learn()

    @property
    def mode(self) -> Mode:
        return self._controller.supervisor.mode

    @property
    def fault(self) -> str | None:
        """None, or a name, a colon, the cause with its measured values, and what to check."""
        report = self._controller.reporter.fault
        return report.code and format_report(report, self.max_speed, self.max_command)

    @property
    def warning(self) -> str | None:
        """A recent problem that is no fault."""
        report = self._controller.reporter.warning
        return report.code and format_report(report, self.max_speed, self.max_command)

    @property
    def gains(self) -> Gains:
        """kp, ki and kd now in use. With the tuner "fixed" they can be set, without a bump."""
        controller, scale = self._controller, self.max_command / self.max_speed
        law = controller.tuner_law if self.tuner == "fixed" else controller.supervisor.law
        return Gains(*(gain * scale for gain in law.get_gains()))

    @gains.setter
    def gains(self, gains: tuple[float, float, float]) -> None:
        if self.tuner != "fixed":
            raise InputError(f"gains can be set for the tuner 'fixed'; {self.tuner!r} sets its own")
        scale = self.max_speed / self.max_command
        law: Any = self._controller.tuner_law
        law.set_gains(*(gain * scale for gain in validate_gains(*gains)))

    @property
    def motor(self) -> MotorEstimate | None:
        """The identified motor, or None for a tuner whose gains do not come from it."""
        if self.tuner not in MODEL_TUNERS:
            return None
        estimate = self._controller.estimate
        damping = estimate.damping + 2.0 * estimate.drag * abs(estimate.speed)
        return MotorEstimate(
            estimate.acceleration * self.max_speed / self.max_command,
            1.0 / (estimate.acceleration * damping) if damping else math.inf,
            (estimate.delay + estimate.lag) * estimate.period,
            estimate.deadband * self.max_command,
            estimate.friction * self.max_command,
            estimate.load * self.max_command,
            estimate.noise_std * self.max_speed,
            (1.0 - estimate.novelty) / (1.0 + 3.0 * estimate.log_acceleration_std**2),
        )

    @property
    def learning(self) -> bool:
        """Set to False to freeze what was learned. Control and the safety layer continue."""
        return self._controller.supervisor.is_learning

    @learning.setter
    def learning(self, learning: bool) -> None:
        self._controller.learn()
        self._controller.supervisor.set_learning(bool(learning))

    def set_limits(
        self,
        *,
        speed_limit: float | None,
        max_acceleration: float | None,
        max_braking_command: float | None,
    ) -> None:
        """Replace all three limits, or raise `InputError` and change none."""
        speed = validate_limit("speed_limit", speed_limit)
        acceleration = validate_limit("max_acceleration", max_acceleration)
        braking = validate_limit("max_braking_command", max_braking_command, may_be_zero=True)
        limits = self._controller.limits
        limits.speed_limit = speed / self.max_speed
        limits.max_acceleration = acceleration / self.max_speed
        limits.max_braking = braking / self.max_command

    def pause(self) -> None:
        """Say that the motor is being sent zero. The next step takes over at its speed."""
        self._controller.stop()
        self._controller.limits.setpoint = 0.0

    def reset(self) -> None:
        """Clear a fault, and keep what was learned before it."""
        self.pause()
        self._controller.supervisor.clear_fault()

    def forget(self) -> None:
        """Go back to what a new controller knows. A fault stays."""
        blank = self._create_controller(True, True)
        self.restore(pack_snapshot(blank, blank.supervisor.safe_checkpoint, self._get_settings()))

    def snapshot(self) -> dict[str, Any]:
        """What was learned, ready for `json.dump`, less what a fault may be about to undo."""
        supervisor = self._controller.supervisor
        checkpoint = supervisor.safe_checkpoint if supervisor.is_suspect() else self._copy_learned()
        return pack_snapshot(self._controller, checkpoint, self._get_settings())

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Take back a `snapshot`, or raise `InputError` and change nothing."""
        checkpoint = self._copy_learned()
        unpack_snapshot(snapshot, self._controller, checkpoint, self._get_settings())
        self._controller.restore(checkpoint)

    def _create_controller(self, is_signed: bool, is_bidirectional: bool) -> Controller:
        tuning = load_shipped_tuning()
        return create_controller(
            tuning, self.tuner, self.max_speed, self.max_command, is_signed, is_bidirectional
        )

    def _copy_learned(self) -> Checkpoint:
        controller = self._controller
        checkpoint = select_class(Checkpoint)(
            controller.estimator, controller.network, controller.model_law.load_network
        )
        checkpoint.save()
        return checkpoint

    def _get_settings(self) -> dict[str, Any]:
        """Return those that give learned values their meaning. Limits may change freely."""
        return {"tuner": self.tuner, "max_speed": self.max_speed, "max_command": self.max_command}

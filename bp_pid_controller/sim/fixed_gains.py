"""Fixed gains for a known motor, and the forms in which other controllers take them."""

import math
from typing import NamedTuple

import yaml

from bp_pid_controller.control.status import Gains
from bp_pid_controller.sim.parameters import MotorParameters

MIN_RESPONSE_TIME = 0.02  # s; a first-order model is not valid at shorter times
NOISE_FRACTION = 0.03  # of full command, that one standard deviation of the feedback may move
# Feedforward already supplies the steady command, so the same ki would overshoot by up to 35 %.
FEEDFORWARD_INTEGRAL_TIME = 4.0  # time constants


class LoopDesign(NamedTuple):
    gains: Gains  # without feedforward
    feedforward_gain: float  # command per unit of setpoint
    feedforward_ki: float  # replaces `gains.ki` when the feedforward is used
    limits: tuple[float, float]  # of the command, before `neutral` is added
    neutral: float = 0.0

    def scale_gains(self, factor: float) -> "LoopDesign":
        return self._replace(
            gains=Gains(*(factor * gain for gain in self.gains)),
            feedforward_gain=factor * self.feedforward_gain,
            feedforward_ki=factor * self.feedforward_ki,
        )


def design_loop(
    acceleration: float,
    time_constant: float,
    delay: float,
    *,
    period: float,
    noise: float,
    max_command: float,
) -> LoopDesign:
    """Return a PI for a loop that runs every `period` seconds, in the units of the arguments.

    `acceleration` is speed per second for each unit of command. This is Skogestad's rule, slowed
    to leave room for a change of load and to keep the noise out of the command.
    """
    lag = delay + period
    response = max(
        3.0 * lag,
        MIN_RESPONSE_TIME,
        noise / (NOISE_FRACTION * max_command * abs(acceleration)),
    )
    kp = 1.0 / (acceleration * response)
    return LoopDesign(
        Gains(kp, kp / min(time_constant, 10.0 * response), 0.0),
        1.0 / (acceleration * time_constant),
        kp / min(FEEDFORWARD_INTEGRAL_TIME * time_constant, 10.0 * response),
        (-max_command, max_command),
    )


def recommend_motor_gains(motor: MotorParameters, period: float) -> Gains:
    """Return the gains of `design_loop` for a simulated motor, per rad/s."""
    slope = compute_max_slope(motor.bend) / (motor.max_command * (1.0 - motor.deadband))
    one_count = math.tau / motor.counts_per_revolution if motor.counts_per_revolution else 0.0
    return design_loop(
        slope * motor.stall_torque / motor.inertia,
        motor.time_constant if motor.drive == "voltage" else math.inf,
        motor.lag,
        period=period,
        noise=math.hypot(motor.speed_noise, one_count / max(period, motor.speed_window) / 6**0.5),
        max_command=motor.max_command,
    ).gains


def compute_max_slope(bend: float) -> float:
    """Return a bent command curve's steepest slope over its mean slope, which limits stability."""
    return max(1.0 + bend, 1.0 / (1.0 + bend))


def format_ros2_control_yaml(joints: dict[str, LoopDesign], period: float, interface: str) -> str:
    """Return parameters for pid_controller, from each joint's design per rad/s.

    Humble, Jazzy and Kilted name their anti-windup differently, and each ignores the others'
    names. On Humble the integral does nothing unless its clamps are set.
    """
    gains = {
        name: {
            "p": _round_gain(design.gains.kp),
            "i": _round_gain(design.feedforward_ki),
            "d": _round_gain(design.gains.kd),
            "feedforward_gain": _round_gain(design.feedforward_gain),
            "i_clamp_max": float(design.limits[1]),
            "i_clamp_min": float(design.limits[0]),
            "u_clamp_max": float(design.limits[1]),
            "u_clamp_min": float(design.limits[0]),
            "antiwindup": True,
            "antiwindup_strategy": "conditional_integration",
        }
        for name, design in joints.items()
    }
    manager = {
        "update_rate": math.ceil(round(1.0 / period, 1)),
        "speed_pid": {"type": "pid_controller/PidController"},
    }
    controller = {
        "dof_names": list(joints),
        "command_interface": interface,
        "reference_and_state_interfaces": ["velocity"],
        "enable_feedforward": True,  # for Jazzy; later releases always apply it
        "gains": gains,
    }
    nodes = {"controller_manager": manager, "speed_pid": controller}
    return yaml.safe_dump({n: {"ros__parameters": p} for n, p in nodes.items()}, sort_keys=False)


def _round_gain(value: float) -> float:
    return float(f"{value:.4g}")

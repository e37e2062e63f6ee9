"""What the controller reports: its mode, faults, warnings, gains and identified motor."""

from enum import Enum
from typing import NamedTuple


class Mode(str, Enum):
    """The supervisor's state. docs/safety.md has the transitions."""

    IDLE = "idle"
    IDENTIFYING = "identifying"
    RUNNING = "running"
    DEGRADED = "degraded"
    STANDSTILL = "standstill"
    STALLED = "stalled"
    FAULT = "fault"

    def __str__(self) -> str:
        return self.value


class Fault(Enum):
    """One member for each message. Several messages can share a public fault name."""

    REVERSED = "reversed"
    STALL = "stall"
    STALL_BOTH_DIRECTIONS = "stall in both directions"
    STUCK = "stuck"
    OVERLOAD = "overload"
    OVERSPEED = "overspeed"
    OUT_OF_RANGE = "out of range"
    JUMPS = "jumps"
    SCATTER = "scatter"
    INVALID = "invalid"


class Warn(Enum):
    SETPOINT_CLIPPED = "setpoint clipped"
    SETPOINT_INVALID = "setpoint invalid"
    SATURATED = "saturated"
    OVERHAULING = "overhauling"
    OUTLIER = "outlier"
    GAP = "gap"
    CLOCK_STOPPED = "clock stopped"
    NO_RESPONSE = "no response"
    OSCILLATION = "oscillation"
    DIVERGED = "diverged"


class Gains(NamedTuple):
    """command = kp e + ki integral(e dt) + kd de/dt."""

    kp: float
    ki: float
    kd: float


class MotorEstimate(NamedTuple):
    """The identified motor: d(speed)/dt = acceleration (drive - load) - speed / time_constant."""

    acceleration: float  # speed per second for each unit of command
    time_constant: float  # s; infinite with no damping, as under torque drive
    delay: float  # s, from a command to its effect on the feedback, lags included
    deadband: float  # command
    friction: float  # command
    load: float  # command
    noise: float  # speed, one standard deviation of the feedback
    confidence: float  # from 0, nothing known, to 1

"""The parameters, topics and services of `bp_pid_node`."""

from typing import Any

from bp_core.ros import NodeInterface, Parameter, Port, Service, Topic
from bp_pid_controller import TUNERS
from bp_pid_controller.ros.controller.base import interface as base

SETPOINT = Port(
    "setpoint",
    "in",
    "Speed, rad/s.",
    topic="setpoint",
    type="std_msgs/msg/Float64",
    field="data",
    per_joint=True,
)
FEEDBACK = Port(
    "feedback",
    "in",
    "Each message runs the controller once.",
    topic="joint_states",
    type="sensor_msgs/msg/JointState",
    field="velocity[{joint}]",
    per_joint=True,
)
COMMAND = Port(
    "command",
    "out",
    "Duty, voltage, current or torque.",
    topic="command",
    type="std_msgs/msg/Float64",
    field="data",
    per_joint=True,
)
EMERGENCY_STOP = Topic(
    "emergency_stop",
    "std_msgs/msg/Bool",
    "in",
    "True: zero effort until false and then a new setpoint.",
)

JOINTS = Parameter("joints", ("motor",), "The motors' names. Each has its own controller.")
SETPOINT_TIMEOUT = Parameter(
    "setpoint_timeout",
    0.5,
    "After this, hold zero speed. 0 keeps a reliable publisher's setpoint for ever.",
    unit="s",
    minimum=0,
    live=True,
    is_limit=True,
)
HEARTBEAT_TIMEOUT = Parameter(
    "heartbeat_timeout",
    0.3,
    "Real time without a heartbeat until the watchdog sends zero.",
    unit="s",
    minimum=0.1,
    maximum=10,
    is_limit=True,
)

HEARTBEAT = "watchdog/heartbeat"
HEARTBEAT_REPLY = "watchdog/reply"
STRING_TYPE = "std_msgs/msg/String"

PLOT_TOPICS = {
    "setpoint": "As received, rad/s; 0 if none.",
    "speed": "Measured, rad/s.",
    "error": "Setpoint less speed.",
    "command": "Before `command.scale`.",
    **dict.fromkeys(("kp", "ki", "kd"), "The gain in use, in the parameter's unit."),
    "model/acceleration": "Identified acceleration per unit of command, rad/s^2.",
    **dict.fromkeys(("model/time_constant", "model/delay"), "Identified, s."),
    **dict.fromkeys(
        ("model/deadband", "model/friction", "model/load"), "Identified, as a command."
    ),
    "model/noise": "The feedback's standard deviation, rad/s.",
    "model/confidence": "How well the motor is known, from 0 to 1.",
}


def _declare_per_joint(name: str, description: str, default: Any = (), **details: Any) -> Parameter:
    details.setdefault("kind", float)
    return Parameter(name, default, f"{description} Per joint.", **details)


def _declare_limit(name: str, description: str, **details: Any) -> Parameter:
    return _declare_per_joint(
        name, description, live=True, is_limit=True, allows_infinity=True, **details
    )


GAINS = tuple(
    _declare_per_joint(name, "For the tuner `fixed`.", unit=unit, minimum=0, live=True)
    for name, unit in {
        "kp": "command per rad/s",
        "ki": "command per rad",
        "kd": "command per rad/s^2",
    }.items()
)
JOINT_LIMITS = (
    _declare_limit("speed_limit", "Clips the setpoint.", unit="rad/s", above=0),
    _declare_limit("max_acceleration", "Ramps the setpoint.", unit="rad/s^2", above=0),
    _declare_limit("max_braking_command", "Largest command against the motion.", minimum=0),
)
# These reach `BpPid` under the same names.
PID_PARAMETERS = (
    _declare_per_joint(
        "max_speed",
        "Roughly the speed at full command.",
        unit="rad/s",
        above=0,
        required=True,
        is_limit=True,
    ),
    _declare_per_joint(
        "max_command", "Largest command, in either direction.", (1.0,), above=0, is_limit=True
    ),
    *GAINS,
    *JOINT_LIMITS,
    _declare_per_joint(
        "feedback_signed", "False for a sensor that gives no direction.", (True,), kind=bool
    ),
    _declare_per_joint(
        "bidirectional", "False if the command must never be negative.", (True,), kind=bool
    ),
)

INTERFACE = NodeInterface(
    "bp_pid_node",
    "Self-tuning speed control of one or more motors, or of a wheeled base.",
    parameters=(
        JOINTS,
        Parameter("tuner", "bp", "What sets the gains.", choices=TUNERS),
        *PID_PARAMETERS,
        Parameter("stall_fault", True, "Treat a blocked shaft as a fault."),
        SETPOINT_TIMEOUT,
        Parameter(
            "feedback_timeout",
            0.5,
            "After this the joint gets zero effort, and the others hold zero speed.",
            unit="s",
            minimum=0.05,
            maximum=10,
            is_limit=True,
        ),
        Parameter(
            "emergency_stop_timeout",
            0.0,
            "Real time without a message that counts as true; 0 is off.",
            unit="s",
            minimum=0,
            is_limit=True,
        ),
        Parameter("start_enabled", True, "If false, wait for `~/enable`."),
        Parameter("watchdog", False, "Drive only while `watchdog_node` answers."),
        HEARTBEAT_TIMEOUT,
        Parameter("state_file", "", "Keeps the learned state between runs."),
        Parameter(
            "fault_log_directory",
            "",
            "Gets a CSV file for each fault. If unset, the ROS log directory.",
        ),
        Parameter(
            "plot_rate",
            25.0,
            "How often `~/JOINT/*` is published.",
            unit="Hz",
            above=0,
            maximum=50,
            live=True,
        ),
        *SETPOINT.parameters,
        *FEEDBACK.parameters,
        Parameter(
            "feedback.kind",
            "speed",
            "A count is a position; scale it to radians.",
            choices=("speed", "position"),
        ),
        Parameter(
            "feedback.wrap",
            0.0,
            "A position's span before scaling: 65536 for 16 bits, 0 for none.",
            minimum=0,
        ),
        Parameter(
            "feedback.require", (), "Conditions for valid feedback, each `field=number`.", kind=str
        ),
        *COMMAND.parameters,
        *base.PARAMETERS,
    ),
    topics=(
        SETPOINT.default_topic,
        FEEDBACK.default_topic,
        COMMAND.default_topic,
        EMERGENCY_STOP,
        *base.TOPICS,
        *(
            Topic(f"~/JOINT/{name}", "std_msgs/msg/Float64", "out", description)
            for name, description in PLOT_TOPICS.items()
        ),
        Topic(
            "/diagnostics",
            "diagnostic_msgs/msg/DiagnosticArray",
            "out",
            "Each joint's health, `mode` and the values above; every second and on change.",
        ),
        Topic(HEARTBEAT, STRING_TYPE, "out", "If `watchdog` is true."),
        Topic(HEARTBEAT_REPLY, STRING_TYPE, "in", "If `watchdog` is true."),
    ),
    services=(
        Service("~/enable", "Drive from the next setpoint."),
        Service("~/disable", "Zero effort until `~/enable`."),
        Service("~/reset_fault", "Clear the faults, and drive from the next setpoint."),
        Service("~/freeze_learning", "Control with what was learned so far."),
        Service("~/resume_learning", "Undo `~/freeze_learning`."),
        Service("~/forget", "Drop the learned state, in the file too."),
    ),
)

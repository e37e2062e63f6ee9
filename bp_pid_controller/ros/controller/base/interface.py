"""The parameters and topics that `bp_pid_node` has for a wheeled base."""

from collections.abc import Mapping
from typing import Any

from bp_core.errors import InputError
from bp_core.ros import Parameter, Topic

AXES = {"linear.x": "m", "linear.y": "m", "angular.z": "rad"}  # with the unit of distance
DEFAULT_COVARIANCE = (0.001, 0.001, 0.001, 0.001, 0.001, 0.01)


def _declare_axis_limits(axis: str) -> tuple[Parameter, ...]:
    def declare(name: str, description: str, per_time: str, **bounds: Any) -> Parameter:
        flags: dict[str, Any] = dict.fromkeys(("live", "is_limit", "allows_infinity"), True)
        unit = AXES[axis] + per_time
        return Parameter(
            f"{axis}.{name}", None, description, unit=unit, kind=float, **flags | bounds
        )

    return (
        declare("max_velocity", "Clips `cmd_vel`.", "/s", minimum=0),
        declare("min_velocity", "If unset, `-max_velocity`.", "/s", maximum=0),
        declare("max_acceleration", "Ramps `cmd_vel`.", "/s^2", above=0),
        declare("max_deceleration", "Either sign. If unset, `max_acceleration`.", "/s^2"),
    )


def _declare_length(name: str, description: str, default: Any = None) -> Parameter:
    return Parameter(name, default, description, unit="m", kind=float, above=0)


BODY_LIMITS = tuple(limit for axis in AXES for limit in _declare_axis_limits(axis))
PARAMETERS = (
    _declare_length("wheel_radius", "Turns on `cmd_vel` and `odom`. Per joint.", ()),
    _declare_length("wheel_separation", "Between the left and right wheels."),
    _declare_length("wheelbase", "Between the front and rear axles; mecanum only."),
    Parameter(
        "base_type",
        "differential",
        "Skid-steer is `differential`.",
        choices=("differential", "mecanum"),
    ),
    *(
        Parameter(
            f"{side}_wheel_names",
            (),
            "Front wheel first. If unset, two joints are left, then right.",
            kind=str,
        )
        for side in ("left", "right")
    ),
    Parameter("wheel_separation_multiplier", 1.0, "Corrects for slip in turns.", above=0),
    Parameter(
        "load_sharing",
        0.5,
        "Droop between redundant wheels: the fraction of speed given up per fraction of "
        "`max_command` above the others. 0 is off.",
        minimum=0,
        maximum=2,
    ),
    *BODY_LIMITS,
    Parameter("cmd_vel.topic", "cmd_vel", "Topic name."),
    Parameter("cmd_vel.stamped", False, "Take `TwistStamped` until a publisher shows the type."),
    Parameter("odom_frame_id", "odom", "The parent frame of `odom`."),
    Parameter("base_frame_id", "base_link", "Its child frame."),
    Parameter("enable_odom_tf", True, "Publish `/tf`."),
    Parameter("publish_rate", 50.0, "The highest rate of `odom`.", unit="Hz", above=0, maximum=50),
    *(
        Parameter(
            f"{name}_covariance_diagonal",
            DEFAULT_COVARIANCE,
            "For x, y, z, roll, pitch and yaw.",
            minimum=0,
        )
        for name in ("pose", "twist")
    ),
)
TOPICS = (
    Topic("cmd_vel", "geometry_msgs/msg/Twist", "in", "Or `TwistStamped`, as published."),
    Topic("odom", "nav_msgs/msg/Odometry", "out", "Wheel odometry."),
    Topic("/tf", "tf2_msgs/msg/TFMessage", "out", "Its transform."),
)


def validate_body_limit(settings: Mapping[str, Any], name: str, value: float | None) -> None:
    """Raise `InputError` if the limit `name` would have no effect."""
    if value is None:
        return
    if not settings.get("wheel_radius"):
        raise InputError(f"unused limit '{name}': it needs the parameter 'wheel_radius'")
    if name.startswith("linear.y") and settings.get("base_type") != "mecanum":
        raise InputError(f"unused limit '{name}': it needs 'base_type: mecanum'")
    if name.endswith("deceleration") and value == 0.0:
        raise InputError(f"parameter '{name}' must be a number other than 0")

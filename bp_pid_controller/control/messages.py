"""The text of every fault and warning, in the user's units. See docs/troubleshooting.md."""

from bp_pid_controller.control.report import Report
from bp_pid_controller.control.status import Fault, Warn

# {value} and {limit} are plain numbers; {value_speed} and {limit_speed} are the same as speeds.
FAULT_MESSAGES = {
    Fault.REVERSED: (
        "reversed: the measured speed runs against the command ({sample}). Swap the encoder's"
        " channels or negate the feedback; for an encoder with no direction, set feedback_signed"
        " to false."
    ),
    Fault.STALL: (
        "stall: the shaft does not follow the command ({sample}). Check for a jam, the"
        " motor's power, the driver's enable and the encoder's cable. A setpoint in the other"
        " direction clears it."
    ),
    Fault.STALL_BOTH_DIRECTIONS: (
        "stall: no response in either direction ({sample}). Check the motor's power, the driver's"
        " enable and the encoder's cable."
    ),
    Fault.STUCK: (
        "stuck: the feedback does not follow the command ({sample}). Check the encoder and its"
        " cable, and that the driver is not repeating an old value or ignoring commands."
    ),
    Fault.OVERLOAD: (
        "overload: an overhauling load turns the shaft against full command ({sample}). Braking"
        " continues. Reduce the load, and check the supply and the driver's current limit."
    ),
    Fault.OVERSPEED: (
        "overspeed: the speed stays above the threshold {limit_speed:.4g} ({sample}). Braking"
        " continues. Check for an overhauling load that max_braking_command cannot hold, and that"
        " max_speed is in the feedback's unit."
    ),
    Fault.OUT_OF_RANGE: (
        "overspeed: the feedback exceeds the plausible range {limit_speed:.4g} ({sample}). Check"
        " that max_speed is in the feedback's unit."
    ),
    Fault.JUMPS: (
        "jumps: {value:.0%} of recent measurements were rejected as outliers ({sample}). Check the"
        " encoder's connector and shielding, where its counter wraps, and that only one source"
        " publishes it."
    ),
    Fault.SCATTER: (
        "jumps: noise hides changes of speed below {value_speed:.4g} ({sample}). Check the"
        " encoder's connector and shielding. Gains that make a fast motor swing also cause this."
    ),
    Fault.INVALID: (
        "invalid: the feedback stays NaN or infinite ({sample}). Check that the driver reports a"
        " speed for this joint."
    ),
}
WARNING_MESSAGES = {
    Warn.SETPOINT_CLIPPED: "clipped: setpoint={value_speed:.4g} is limited to {limit_speed:.4g}",
    Warn.SETPOINT_INVALID: (
        "setpoint: setpoint={value} is not finite; the last one holds for {limit:g} s, then zero"
    ),
    Warn.SATURATED: "saturated: the command has been at its limit for {limit:g} s ({sample})",
    Warn.OVERHAULING: (
        "overload: an overhauling load exceeds the braking limit ({sample}); braking continues"
    ),
    Warn.OUTLIER: (
        "outlier: rejected speed={speed:.4g}: innovation {value_speed:.4g}, gate {limit_speed:.4g}"
    ),
    Warn.GAP: "gap: dt={value:.4g} s exceeds 0.5 s, or is not in seconds; controller state reset",
    Warn.CLOCK_STOPPED: "clock: dt={value:.4g} is not a positive time; the command is zero",
    Warn.NO_RESPONSE: (
        "no response: the model predicts speed={value_speed:.4g} ({sample}); the command is bounded"
    ),
    Warn.OSCILLATION: (
        "degraded: oscillation with amplitude {value_speed:.4g} and period {limit:.2g} s; a"
        " conservative PI is in control"
    ),
    Warn.DIVERGED: "diverged: the model or the command was not finite; rolled back ({sample})",
}
MESSAGES: dict[Fault | Warn, str] = {**FAULT_MESSAGES, **WARNING_MESSAGES}  # type: ignore[dict-item]


def format_report(report: Report, max_speed: float, max_command: float) -> str | None:
    if report.code is None:
        return None
    speed = report.speed * max_speed
    sample = (
        f"setpoint={report.setpoint * max_speed:.4g}, speed={speed:.4g},"
        f" command={report.command * max_command:.4g}"
    )
    return MESSAGES[report.code].format(
        sample=sample,
        speed=speed,
        value=report.value,
        limit=report.limit,
        value_speed=report.value * max_speed,
        limit_speed=report.limit * max_speed,
    )

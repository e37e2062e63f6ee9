"""What the name of a column or topic says about its role and unit."""

import re
from collections.abc import Sequence

from bp_core.errors import InputError

# For each role, the words that name it, in groups of falling priority.
_ROLE_WORDS = {
    "time": ("time timestamp stamp t millis micros elapsed", "ms us sec secs seconds"),
    "command": (
        "command commands commanded cmd pwm duty u throttle",
        "voltage volts input effort pulse",
    ),
    "speed": ("speed velocity vel rpm erpm omega", "y w output"),
    "position": ("position pos angle theta", "encoder enc count counts ticks tachometer"),
    "direction": ("direction dir", "forward fwd reverse"),
}
_SETPOINT_WORDS = {"setpoint", "set", "sp", "target", "ref", "reference", "desired", "goal"}
_DERIVED_WORDS = {"error", "err", "predicted", "model"}
_SUPPLY_WORDS = {"battery", "batt", "bat", "supply", "bus", "vbus"}
_RATE_WORDS = {"per", "delta", "diff"}
# The capital in mS or eRPM starts no new word: without its prefix it is another unit.
_PREFIXED_UNIT = re.compile(r"(?<![A-Za-z])([mun]S(ec|EC)?s?|[ek]R(PM|pm)|m(Rad|Deg))(?![a-z])")
_SPEED_UNIT_PATTERNS = {
    "rpm": r"\b(rpm|(r|rev) (per )?min)\b",
    "rad/s": r"\brad(ians)? (per )?s(ec)?\b|\bradps\b",
    "deg/s": r"(\bdeg(rees)?|°) (per )?s(ec)?\b|\bdps\b",
    "rev/s": r"\b(revs?|turns?|rotations|revolutions) (per )?s(ec)?\b|\brps\b",
}
_TIME_UNIT_WORDS = {
    "ms": {"ms", "msec", "msecs", "milli", "millis", "millisec", "milliseconds"},
    "us": {"us", "µs", "μs", "usec", "usecs", "micro", "micros", "microsec", "microseconds"},
    "ns": {"ns", "nsec", "nsecs", "nano", "nanos", "nanosec", "nanoseconds"},
    "s": {"s", "sec", "secs", "seconds"},
    "min": {"min", "minutes"},
}


def split_words(name: str) -> list[str]:
    """`MotorSpeed(RPM)` gives motor, speed, rpm."""
    name = _PREFIXED_UNIT.sub(lambda unit: unit[0].lower(), name)
    return re.findall(r"[^\W\d_]+|°", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def infer_roles(name: str) -> dict[str, int]:
    """Return each role that `name` may have, with its rank: 0 is strong evidence, 1 weak."""
    # A single letter counts only at the start: u_v is a command, but accel_y is no speed.
    words = {word for index, word in enumerate(split_words(name)) if len(word) > 1 or not index}
    roles = {
        role: min(ranks)
        for role, groups in _ROLE_WORDS.items()
        if (ranks := [rank for rank, group in enumerate(groups) if words & set(group.split())])
    }
    if "position" in roles and (words & _RATE_WORDS or re.search(r"[/_]s(ec)?\b", name)):
        roles["speed"] = min(roles.get("speed", 1), 1)  # as in ticks_per_s
    if "speed" in roles:
        roles.pop("position", None)
    if words & _SUPPLY_WORDS and roles.get("command") == 1:
        return {"other": 0}
    is_unmeasured = words & (_SETPOINT_WORDS | _DERIVED_WORDS)
    if "speed" in roles and (is_unmeasured or "command" in roles):
        # cmd_vel and target_rpm are setpoints, while pwm_output is a command.
        speed_rank = roles.pop("speed")
        if speed_rank == 0 and roles.get("command", 0) == 0:
            return {"other": 0}
    return {"other": 0} if is_unmeasured and "command" not in roles else roles


def find_by_role(role: str, names: Sequence[str], source: object) -> int | None:
    """Return the index of the one name with `role`, or None. Several are an `InputError`."""
    for rank in (0, 1):
        found = [index for index, name in enumerate(names) if infer_roles(name).get(role) == rank]
        if len(found) > 1:
            listing = ", ".join(names[index] for index in found[:12])
            raise InputError(f"{source}: choose the {role} with --{role} from {listing}")
        if found:
            return found[0]
    return None


def infer_speed_unit(name: str, is_position: bool = False) -> str | None:
    """Return the unit of the speed `name`, or of the derivative of the position `name`."""
    words = split_words(name.removesuffix("/data").replace("1/min", "rpm"))
    text = " ".join(words) + " s" * is_position
    matches = (unit for unit, pattern in _SPEED_UNIT_PATTERNS.items() if re.search(pattern, text))
    return next(matches, None)


def infer_time_unit(name: str) -> str | None:
    words = set(split_words(name))
    return next((unit for unit, own in _TIME_UNIT_WORDS.items() if words & own), None)

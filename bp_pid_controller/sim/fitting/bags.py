"""Reading a command and a speed from a ROS 2 bag, with no ROS installed."""

import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bp_core.errors import InputError
from bp_core.extras import import_extra
from bp_pid_controller.sim.fitting.log import LogOptions, MotorLog
from bp_pid_controller.sim.fitting.names import find_by_role, infer_roles, infer_speed_unit
from bp_pid_controller.sim.fitting.positions import convert_to_speed

MAX_ARRAY_LENGTH = 64  # a longer one is an image or a scan, not a value for each motor
MESSAGES_TO_INSPECT = 20  # several publishers may share a topic, each with its own joints
DEFAULT_SIGNALS = {
    "command": r".*/commands? data",
    "speed": r".*/joint_states velocity",
    "position": r".*/joint_states position",
}
JOINT_STATE_FIELDS = {"speed": "velocity", "position": "position"}


class _Signal(NamedTuple):
    topic: str
    field: str  # dotted, as in state.speed
    item: int | str | None  # in an array: an index, or one of the message's names

    @property
    def name(self) -> str:
        return f"{self.topic}/{self.field}" + ("" if self.item is None else f"[{self.item}]")

    def make_reader(self) -> Callable[[Any], float]:
        read, item = attrgetter(self.field), self.item
        if item is None:
            return read
        if isinstance(item, int):
            return lambda message: read(message)[item]
        return lambda message: read(message)[message.name.index(item)]


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".mcap", ".db3") or path.name == "metadata.yaml"


def read_bag(path: Path, options: LogOptions) -> MotorLog:
    """Both signals are timed by the recorder, the one clock that they share."""
    if options.direction:
        raise InputError("--direction applies to tables only")
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.exists():
        raise InputError(f"cannot read {path}: No such file or directory")
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise InputError(f"{path} has no metadata.yaml: give a table, or a .mcap or .db3 file")
    import_extra("rosbags", "reading a bag")
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    try:
        # Humble's bags carry no definitions of their messages.
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as bag:
            signals = list(dict.fromkeys(_list_signals(bag)))
            command = _select_signal("command", signals, options.command, options.joint, path)
            signals.remove(command)
            role = _select_output_role(signals, options)
            speed = _select_signal(role, signals, getattr(options, role), options.joint, path)
            (command_time, commands), (time, speeds) = _read_series(bag, command, speed)
    except InputError:
        raise
    except Exception as error:  # a corrupt bag fails in whichever library stores it
        raise InputError(f"{path} is not a readable ROS 2 bag: {error}") from error
    unit = infer_speed_unit(speed.name, role == "position")
    unit = "rad/s" if speed.field == JOINT_STATE_FIELDS[role] else unit
    # From the first speed sample, so that the plot's times are those of --start and --end.
    series = command_time - time[0], commands, time - time[0], speeds
    row_count = len(time) + len(command_time)
    log = MotorLog(
        *series, command.name, speed.name, unit, time_name="the recorder's", row_count=row_count
    )
    return convert_to_speed(log.split_at_gaps(), role == "position", options)


def _select_output_role(signals: list[_Signal], options: LogOptions) -> str:
    """Return "position" if it is requested, or if the bag has positions and no speed."""
    roles = {role for signal in signals for role in infer_roles(signal.name)}
    has_only_positions = "position" in roles and "speed" not in roles and not options.speed
    return "position" if options.position or has_only_positions else "speed"


def _get_connections(bag: Any, *topics: str) -> list[Any]:
    return [connection for connection in bag.connections if connection.topic in topics]


def _list_signals(bag: Any) -> Iterator[_Signal]:
    for topic, info in bag.topics.items():
        if info.msgtype not in bag.typestore.types or info.msgtype.startswith("rcl_interfaces"):
            continue
        messages = bag.messages(_get_connections(bag, topic))
        for _, (connection, _, raw) in zip(range(MESSAGES_TO_INSPECT), messages, strict=False):
            yield from _list_numeric_fields(bag.deserialize(raw, connection.msgtype), topic, "")


def _list_numeric_fields(message: Any, topic: str, prefix: str) -> Iterator[_Signal]:
    for name in (declared.name for declared in fields(message)):
        value = getattr(message, name)
        if name in ("header", "layout") or name.isupper():
            continue
        if is_dataclass(value):
            yield from _list_numeric_fields(value, topic, f"{prefix}{name}.")
        elif isinstance(value, int | float):
            yield _Signal(topic, prefix + name, None)
        elif isinstance(value, np.ndarray) and len(value) <= MAX_ARRAY_LENGTH:
            labels = None if prefix else getattr(message, "name", None)
            is_labelled = isinstance(labels, list) and len(labels) == len(value)
            for item in labels if labels and is_labelled else range(len(value)):
                yield _Signal(topic, prefix + name, item)


def _select_signal(
    role: str, signals: list[_Signal], requested: str | None, joint: str | None, path: Path
) -> _Signal:
    """`requested` is a signal's whole name or only its topic."""
    of_joint = [s for s in signals if not (joint and isinstance(s.item, str) and s.item != joint)]
    if requested:
        found = [s for s in of_joint if "/" + requested.lstrip("/") in (s.topic, s.name)]
    else:
        defaults = [
            s for s in signals if re.fullmatch(DEFAULT_SIGNALS[role], f"{s.topic} {s.field}")
        ]
        # The copies that a node publishes for plotting lie deeper than the real topics.
        depth = min((s.topic.count("/") for s in defaults), default=0)
        found = [s for s in defaults if s.topic.count("/") == depth and s in of_joint]
        if not defaults:
            index = find_by_role(role, [signal.name for signal in of_joint], path)
            found = [] if index is None else [of_joint[index]]
    found = [signal for signal in found if signal.field == JOINT_STATE_FIELDS.get(role)] or found
    joints = dict.fromkeys(signal.item for signal in signals if isinstance(signal.item, str))
    if not found and joint and joints and joint not in joints:
        raise InputError(f"{path} has no joint {joint!r}; it has {', '.join(joints)}")
    if len(found) != 1:
        listing = ", ".join(signal.name for signal in (found or signals)[:40]) or "nothing"
        raise InputError(f"{path}: choose the {role} with --{role} from {listing}")
    return found[0]


def _read_series(bag: Any, *signals: _Signal) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each signal's times (s) and values, in one pass, since reading dominates."""
    rows = {signal: array("d") for signal in signals}
    readers: dict[str, list[tuple[Callable[[Any], float], array]]] = {}
    for signal in signals:
        readers.setdefault(signal.topic, []).append((signal.make_reader(), rows[signal]))
    start, decode = bag.start_time, bag.typestore.deserialize_cdr
    for connection, stamp, raw in bag.messages(_get_connections(bag, *readers)):
        message = decode(raw, connection.msgtype)
        for read, own_rows in readers[connection.topic]:
            try:
                own_rows.extend(((stamp - start) * 1e-9, read(message)))
            except (ValueError, IndexError):
                continue  # a message about other joints
    return [_sort_series(signal, rows[signal]) for signal in signals]


def _sort_series(signal: _Signal, rows: array) -> tuple[np.ndarray, np.ndarray]:
    series = np.array(rows).reshape(-1, 2)
    series = series[np.isfinite(series[:, 1])]
    if not len(series):
        raise InputError(f"{signal.name} holds no finite numbers")
    times, values = series[np.argsort(series[:, 0], kind="stable")].T
    return times, values

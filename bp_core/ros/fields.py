"""Reading and writing any message type through a field path.

A path is dotted names with an optional index at the end: `data`, `state.speed`, `data[1]`.
An index that is no number, as in `velocity[left_wheel]`, is looked up in the `name` array beside
the field, again in each message.
"""

import importlib
import re
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter, setitem
from typing import Any, NamedTuple

import numpy as np

from bp_core.errors import InputError

_PATH = re.compile(r"(?P<names>\w+(?:\.\w+)*)(?:\[(?P<index>[^\]]+)\])?")
_FIELD_TYPE = re.compile(r"(?P<sequence>sequence<)?(?P<item>[\w/]+)[^\[]*(?P<fixed>\[)?.*")
_FLOATS = ("float", "double")
_INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))


def load_message_type(name: str) -> Any:
    """Return the class for `package/msg/Type` or `package/Type`."""
    parts = name.split("/")
    if len(parts) not in (2, 3) or not all(part.isidentifier() for part in parts):
        raise InputError(f"'{name}' is no message type; write it as in std_msgs/msg/Float64")
    try:
        return getattr(importlib.import_module(f"{parts[0]}.msg"), parts[-1])
    except (ImportError, AttributeError):
        raise InputError(
            f"the message type {name} is not installed: install the package {parts[0]} "
            "and source its workspace"
        ) from None


class _Field(NamedTuple):
    parent: Any  # the message, or part of one, that holds the field
    parent_path: str  # empty, or ending in a dot
    name: str
    item_type: str
    is_array: bool
    key: int | str | None  # the index in the path


def _find_field(message: Any, path: str) -> _Field:
    match = _PATH.fullmatch(path)
    if not match:
        raise InputError(f"'{path}' is no field path; write it as in state.speed or data[0]")
    value = message
    for name in match["names"].split("."):
        parent = value
        types: dict[str, str] = getattr(parent, "get_fields_and_field_types", dict)()
        if name not in types:
            raise InputError(
                f"{type(message).__name__} has no field '{path}'; "
                f"in place of '{name}' there is: {', '.join(types) or 'nothing'}"
            )
        value = getattr(parent, name)
    declared = _FIELD_TYPE.fullmatch(types[name])
    assert declared
    is_array = bool(declared["sequence"] or declared["fixed"])
    index = int(match["index"]) if (match["index"] or "").isdecimal() else match["index"]
    if index is not None and not is_array:
        raise InputError(f"'{path}' has an index, but {name} is no array")
    if isinstance(index, str) and "name" not in types:
        raise InputError(f"'{path}' needs a number as its index: the message lists no names")
    parent_path = match["names"].removesuffix(name)
    return _Field(parent, parent_path, name, declared["item"], is_array, index)


def _find_number_field(message: Any, path: str) -> _Field:
    field = _find_field(message, path)
    if field.item_type not in _FLOATS + _INTEGERS:
        raise InputError(f"the field '{path}' holds {field.item_type}, not a number")
    if field.is_array and field.key is None:
        raise InputError(f"the field '{path}' is an array; choose an item, as in {path}[0]")
    return field


def make_number_reader(message_class: Any, path: str) -> Callable[[Any], float | None]:
    """Return a function that reads one number, or None from a message that lacks that item."""
    field = _find_number_field(message_class(), path)
    read = attrgetter(field.parent_path + field.name)
    read_names = attrgetter(field.parent_path + "name")
    index = field.key
    if index is None:
        return read

    def read_item(message: Any) -> float | None:
        try:
            position = index if isinstance(index, int) else read_names(message).index(index)
            return float(read(message)[position])
        except (ValueError, IndexError):
            return None

    return read_item


def make_array_reader(message_class: Any, path: str) -> Callable[[Any], np.ndarray]:
    """Return a function that reads a whole array in its own dtype; bytes come as uint8."""
    field = _find_field(message_class(), path)
    is_numeric = field.item_type in (*_FLOATS, *_INTEGERS, "octet")
    if not (field.is_array and field.key is None and is_numeric):
        raise InputError(f"the field '{path}' is no array of numbers or bytes")
    read = attrgetter(path)
    if field.item_type == "octet":
        return lambda message: np.frombuffer(b"".join(read(message)), np.uint8)
    return lambda message: np.asarray(read(message))


class MessageWriter:
    """Fills the same fields of one message again and again.

    `constants` are written once, each given as `path=value`.
    """

    def __init__(
        self, message_class: Any, paths: Sequence[str], constants: Sequence[str] = ()
    ) -> None:
        self.message = message_class()
        for constant in constants:
            self._write_constant(constant)
        self._setters = [self._make_number_setter(path) for path in paths]

    def fill(self, values: Sequence[float]) -> Any:
        """Return the message, with one value at each path."""
        for setter, value in zip(self._setters, values, strict=True):
            setter(value)
        return self.message

    def _write_constant(self, constant: str) -> None:
        path, _, text = (part.strip() for part in constant.partition("="))
        field = _find_field(self.message, path)
        try:
            if field.item_type == "string" and not field.is_array:
                setattr(field.parent, field.name, text)
            elif field.item_type == "boolean" and not field.is_array:
                setattr(field.parent, field.name, {"true": True, "false": False}[text.lower()])
            else:
                self._make_number_setter(path)(float(text))
        except (ValueError, KeyError, OverflowError):
            raise InputError(
                f"the constant '{constant}' must be written as field=value, "
                f"with one value of type {field.item_type}"
            ) from None

    def _make_number_setter(self, path: str) -> Callable[[float], None]:
        field = _find_number_field(self.message, path)
        store: Callable[[float], None]
        if field.key is None:
            store = partial(setattr, field.parent, field.name)
        else:
            store = partial(setitem, getattr(field.parent, field.name), _allocate_item(field))
        if field.item_type in _FLOATS:
            return store
        # An integer that overflowed would wrap, and a command would change its sign.
        limits = np.iinfo(field.item_type)
        low, high = int(limits.min), int(limits.max)
        return lambda value: store(min(max(round(value), low), high))


def _allocate_item(field: _Field) -> int:
    """Grow the field's array, and the names beside it, to hold the item; return its position."""
    position = field.key
    if isinstance(position, str):
        names = field.parent.name
        if position not in names:
            names.append(position)
        position = names.index(position)
    assert isinstance(position, int)
    items = getattr(field.parent, field.name)
    if position >= len(items):
        if isinstance(items, np.ndarray):
            raise InputError(f"the field '{field.name}' has only {len(items)} items")
        items.extend([0] * (position + 1 - len(items)))
    return position

"""A node's parameters, topics and services, declared once for the node and for its manual."""

import difflib
import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from bp_core.errors import InputError

_TYPE_DESCRIPTIONS = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}


@dataclass(frozen=True)
class Parameter:
    """One setting. A default of None leaves it unset, and then `kind` must be given.

    A tuple as the default makes it a list of `kind`, for which a single value is accepted too.
    """

    name: str
    default: Any
    description: str
    _: KW_ONLY
    unit: str = ""
    kind: type | None = None  # float, int, bool or str
    above: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    choices: Sequence[str] = ()
    required: bool = False
    live: bool = False  # may be set while the node runs
    is_limit: bool = False  # safety depends on it, so a misspelling is an error
    allows_infinity: bool = False

    @property
    def is_list(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def item_kind(self) -> type:
        return self.kind or type(self.default[0] if self.is_list else self.default)

    @property
    def allowed(self) -> str:
        """The values that are accepted, in words."""
        if self.choices:
            text = "one of " + ", ".join(self.choices)
        else:
            bounds = {">": self.above, ">=": self.minimum, "<=": self.maximum}
            limits = [f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None]
            text = f"{_TYPE_DESCRIPTIONS[self.item_kind]} {' and '.join(limits)}".strip()
        return f"{text}, or a list of such" if self.is_list else text

    def validate(self, value: Any) -> Any:
        """Return `value` as the declared kind, or raise `InputError` with the name and range."""
        unit = f" ({self.unit})" if self.unit else ""
        if value is None and self.required:
            raise InputError(
                f"parameter '{self.name}' is required: {self.allowed}{unit}. {self.description}"
            )
        if value is None:
            return self.default
        try:
            if not self.is_list:
                return self._validate_item(value)
            is_single = isinstance(value, str) or not isinstance(value, Sequence)
            return tuple(map(self._validate_item, [value] if is_single else value))
        except ValueError:
            raise InputError(
                f"parameter '{self.name}' must be {self.allowed}{unit}, not {value!r}"
            ) from None

    def _validate_item(self, value: Any) -> Any:
        kind = self.item_kind
        if kind in (float, int) and type(value) in (float, int, str):
            number = float(value)  # YAML reads 1e-3 as text
            if (
                (math.isfinite(number) or (self.allows_infinity and math.isinf(number)))
                and (kind is float or number.is_integer())
                and (self.above is None or number > self.above)
                and (self.minimum is None or number >= self.minimum)
                and (self.maximum is None or number <= self.maximum)
            ):
                return kind(number)
        elif type(value) is kind and (not self.choices or value in self.choices):
            return value
        raise ValueError(value)


@dataclass(frozen=True)
class Topic:
    """A topic. `type` is written as in `std_msgs/msg/Float64`."""

    name: str
    type: str
    direction: Literal["in", "out"]
    description: str


@dataclass(frozen=True)
class Service:
    """A `std_srvs/srv/Trigger` service."""

    name: str
    description: str


@dataclass(frozen=True)
class NodeInterface:
    """All that a node shows to the rest of a ROS system."""

    name: str
    summary: str
    parameters: Sequence[Parameter] = ()
    topics: Sequence[Topic] = ()
    services: Sequence[Service] = ()


def find_similar_name(name: str, names: Iterable[str], cutoff: float = 0.88) -> str | None:
    """Return the nearest of `names` whose similarity to `name`, from 0 to 1, reaches `cutoff`."""
    return next(iter(difflib.get_close_matches(name.lower(), list(names), 1, cutoff)), None)


def find_intended_limit(name: str, parameters: Iterable[Parameter]) -> str | None:
    """Return the limit that `name` misspells, abbreviates or shares a group with, if any."""
    limits = [each.name for each in parameters if each.is_limit]
    group = name.rpartition(".")[0]
    related = [
        limit
        for limit in limits
        if (limit.startswith(name) and "_" in name) or (group and limit.startswith(f"{group}."))
    ]
    return find_similar_name(name, related, 0.0) or find_similar_name(name, limits, 0.8)

"""Ports: topics whose name, message type, field and scale the user chooses."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple

from bp_core.errors import InputError
from bp_core.ros.fields import load_message_type
from bp_core.ros.interface import Parameter, Topic


class Channel(NamedTuple):
    """The topic and field of one value. `scale` multiplies it in the direction of the port."""

    topic: str
    message_class: Any
    field: str = ""
    scale: float = 1.0
    constants: tuple[str, ...] = ()


@dataclass(frozen=True)
class Port:
    """Declares `NAME.topic`, `.type`, `.field`, `.scale` and, going out, `.constants`."""

    name: str
    direction: Literal["in", "out"]
    description: str
    _: KW_ONLY
    topic: str
    type: str
    field: str
    per_joint: bool = False

    @property
    def default_topic(self) -> Topic:
        description = f"{self.description} Port `{self.name}`."
        return Topic(self.topic, self.type, self.direction, description)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        name = self.name
        each = " Per joint." if self.per_joint else ""

        def make_default(value: Any) -> Any:
            return (value,) if self.per_joint else value

        declared = (
            Parameter(f"{name}.topic", make_default(self.topic), f"Topic name.{each}"),
            Parameter(f"{name}.type", self.type, "Message type."),
            Parameter(f"{name}.field", make_default(self.field), f"Field path.{each}"),
            Parameter(f"{name}.scale", make_default(1.0), f"Multiplier; negative reverses.{each}"),
        )
        if self.direction == "in":
            return declared
        constants = "Constant fields, each as `field=value`."
        return (*declared, Parameter(f"{name}.constants", (), constants, kind=str))

    def resolve_channel(self, settings: Mapping[str, Any]) -> Channel:
        """The one channel of a port that is not per joint."""
        return self._make_channel(
            settings, *(settings[f"{self.name}.{part}"] for part in ("topic", "field", "scale"))
        )

    def resolve_channels(self, settings: Mapping[str, Any], joints: Sequence[str]) -> list[Channel]:
        """One channel for each joint."""
        topics, fields, scales = (
            broadcast_parameter(settings, f"{self.name}.{part}", joints)
            for part in ("topic", "field", "scale")
        )

        def fill_in(template: str, index: int) -> str:
            return template.replace("{joint}", joints[index]).replace("{index}", str(index))

        return [
            self._make_channel(
                settings, fill_in(topics[index], index), fill_in(fields[index], index), scale
            )
            for index, scale in enumerate(scales)
        ]

    def _make_channel(
        self, settings: Mapping[str, Any], topic: str, field: str, scale: float
    ) -> Channel:
        if scale == 0:
            raise InputError(f"parameter '{self.name}.scale' must be a number other than 0")
        message_class = load_message_type(settings[f"{self.name}.type"])
        constants = settings.get(f"{self.name}.constants", ())
        return Channel(topic, message_class, field, scale, constants)


def broadcast_parameter(
    settings: Mapping[str, Any], name: str, joints: Sequence[str]
) -> Sequence[Any]:
    """The list parameter `name`, with a single value repeated for every joint."""
    values = settings[name]
    if len(values) not in (1, len(joints)):
        raise InputError(
            f"parameter '{name}' must have one value, or one for each of the "
            f"{len(joints)} joints, not {len(values)}"
        )
    return values * len(joints) if len(values) == 1 else values

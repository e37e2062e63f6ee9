"""A serialised `JointState` read in place, much faster than rclpy converts it.

The bytes are CDR: four of preamble, then the fields in order, each aligned to its own size from
the end of the preamble. A string or an array starts with its length in 32 bits.
"""

from collections.abc import Sequence
from operator import itemgetter
from struct import Struct, unpack_from
from struct import error as StructError
from types import SimpleNamespace
from typing import Any

_PREAMBLE_SIZE = 4
_STAMP_END = _PREAMBLE_SIZE + 8


class JointStateView:
    """Has the attributes of the message that was last given to `read`, less its `frame_id`.

    A publisher's names and array lengths seldom change, so one `Struct` usually reads it all.
    """

    def __init__(self) -> None:
        self._stamp = SimpleNamespace(sec=0, nanosec=0)
        self.header = SimpleNamespace(stamp=self._stamp)
        self.name: list[str] = []
        self.position: Sequence[float] = ()
        self.velocity: Sequence[float] = ()
        self.effort: Sequence[float] = ()
        self._size = -1  # of the message that the following were made for
        self._layout = Struct("")
        self._get_signature: Any = None
        self._get_arrays: Any = None
        self._signature: tuple[Any, ...] = ()

    def read(self, data: bytes) -> "JointStateView | None":
        """Return this view of `data`, or None if `data` is no `JointState`."""
        values = self._layout.unpack_from(data) if len(data) == self._size else None
        if values is None or self._get_signature(values) != self._signature:
            try:
                values = self._parse_layout(data)
            except (IndexError, StructError):
                self._size = -1
                return None
        self._stamp.sec, self._stamp.nanosec = values[1], values[2]
        self.position, self.velocity, self.effort = self._get_arrays(values)
        return self

    def _parse_layout(self, data: bytes) -> tuple[Any, ...]:
        order = "<" if data[1] & 1 else ">"
        _frame, offset = _read_string(data, order, _STAMP_END)
        (count,) = unpack_from(order + "I", data, offset)
        offset += 4
        names = []
        for _ in range(count):
            name, offset = _read_string(data, order, offset)
            names.append(name)
        # The values are: preamble, sec, nanosec, the strings, then each array's length and items.
        layout = f"{order}{_PREAMBLE_SIZE}siI{offset - _STAMP_END}s"
        index, length_indices, slices = 4, [], []
        for _ in range(3):
            (count,) = unpack_from(order + "I", data, offset)
            padding = -offset % 8 if count else 0
            layout += f"I{padding}x{count}d"
            length_indices.append(index)
            slices.append(slice(index + 1, index + 1 + count))
            offset, index = offset + 4 + padding + 8 * count, index + 1 + count
        self._layout = Struct(layout)
        values = self._layout.unpack_from(data)
        self._get_signature, self._get_arrays = (
            itemgetter(0, 3, *length_indices),
            itemgetter(*slices),
        )
        self.name, self._size, self._signature = names, len(data), self._get_signature(values)
        return values


def _read_string(data: bytes, order: str, offset: int) -> tuple[str, int]:
    (size,) = unpack_from(order + "I", data, offset)  # with the terminating zero byte
    end = offset + 4 + size
    return data[offset + 4 : end - 1].decode(errors="replace"), end + -end % 4

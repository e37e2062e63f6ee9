"""A table in memory. Cells stay text until a caller asks for numbers."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bp_core.errors import InputError
from bp_core.table_options import TableOptions
from bp_core.tables.numbers import SEPARATOR, detect_decimal_mark, parse_numbers

MAX_COLUMNS = 20_000
MAX_CORRUPT_FRACTION = 0.05  # of a log's rows; above it the column or the layout is wrong

# Text is stored as blocks of cells joined by SEPARATOR: one str per cell is ten times larger.
Column = np.ndarray | list[str]


@dataclass(eq=False)
class Table:
    source: str
    options: TableOptions
    is_log: bool
    header: list[str] | None = None
    columns: list[Column] = field(default_factory=list)
    lines: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # of each row, from 1
    skipped: dict[int, str] = field(default_factory=dict)  # reason by line
    receive_times: dict[int, str] = field(default_factory=dict)  # a terminal's stamps, by line
    default_decimal_mark: str | None = None  # implied by the delimiter

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> list[str]:
        """The header, with `column 3` and so on for unnamed columns."""
        header = self.header or [""] * len(self.columns)
        return [name or f"column {index + 1}" for index, name in enumerate(header)]

    @cached_property
    def ignored(self) -> set[int]:
        """The columns of `options.ignore`, and the unnamed row index that pandas and R write."""
        names = self.options.ignore
        names = [names] if isinstance(names, str) else names
        has_index = self.header is not None and not self.header[0] and any(self.header)
        return {*range(has_index), *(self.resolve_column(str(name)) for name in names)}

    def find_column(self, name: str) -> int | None:
        """Return the index of the column `name`, ignoring letter case and a bracketed unit."""
        for normalize in (str.strip, _normalize_name):
            key = normalize(name)
            found = [index for index, own in enumerate(self.names) if normalize(own) == key]
            if len(found) > 1:
                raise InputError(f"{self.source} has {len(found)} columns named {name!r}")
            if found:
                return found[0]
        return None

    def resolve_column(self, name: str) -> int:
        """Return the index for an option's value: a name, or a number counted from 1."""
        index = self.find_column(name)
        if index is not None:
            return index
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return int(name) - 1
        raise InputError(f"{self.source} has no column {name!r}; it has {format_list(self.names)}")

    def locate_row(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}"

    def skip_rows(self, rows: np.ndarray, reason: str) -> None:
        """Record that a caller does not use `rows` (indices or a mask)."""
        self.skipped = dict.fromkeys(self.lines[rows].tolist(), reason) | self.skipped

    def describe_skipped(self) -> list[str]:
        """Return one message per reason."""
        lines_by_reason: dict[str, list[str]] = {}
        for line, reason in sorted(self.skipped.items()):
            lines_by_reason.setdefault(reason, []).append(str(line))
        return [
            f"skipped line{'s' * (len(lines) > 1)} {format_list(lines)}: {reason}"
            for reason, lines in lines_by_reason.items()
        ]

    def get_text(self, index: int) -> list[str]:
        """Return a column's cells as written. A stored number 1.0 reads `1`."""
        column = self.columns[index]
        if isinstance(column, np.ndarray):
            return [cell.removesuffix(".0") for cell in column.astype(str).tolist()]
        blocks = (unicodedata.normalize("NFC", block) for block in column)
        return [cell.strip() for block in blocks for cell in block.split(SEPARATOR)]

    def get_numbers(self, index: int) -> np.ndarray:
        """Return a column as floats, with NaN for missing values and a log's corrupt cells."""
        values, invalid_rows = self.parse_column(index)
        if len(invalid_rows) > self.is_log * max(MAX_CORRUPT_FRACTION * len(self), 1):
            row, name = invalid_rows[0], self.names[index]
            raise InputError(
                f"{self.locate_row(row)}, {name}: {self.get_text(index)[row][:40]!r} is not a "
                f"number; exclude it with --skip-line {self.lines[row]} or --ignore {index + 1}"
            )
        self.skip_rows(invalid_rows, f"{self.names[index]} is not a number")
        return values

    def get_matrix(self, indices: Sequence[int]) -> np.ndarray:
        """Return `get_numbers` of several columns, with shape (rows, len(indices))."""
        return np.column_stack([self.get_numbers(index) for index in indices])

    def parse_column(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the values, and the rows whose cell is neither a number nor a missing value."""
        column = self.columns[index]
        if isinstance(column, np.ndarray):
            return column.astype(float), np.empty(0, int)
        mark = self.options.decimal or detect_decimal_mark(column)
        if not mark and any("," in block or "." in block for block in column):
            mark = self._decimal_mark
        try:
            return parse_numbers(column, mark)
        except InputError as error:
            raise InputError(f"{self.source}, {self.names[index]}: {error}") from None

    def validate_width(self, width: int) -> None:
        if width > MAX_COLUMNS:
            raise InputError(
                f"{self.source} has {width} columns and the limit is {MAX_COLUMNS}: "
                "it needs one row for each sample"
            )

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The other columns' mark, for a column whose cells, such as 1,234, are ambiguous."""
        marks = {detect_decimal_mark(each) for each in self.columns if isinstance(each, list)}
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else self.default_decimal_mark


def format_list(items: Sequence[str], limit: int = 30) -> str:
    return ", ".join(items[:limit]) + f" and {len(items) - limit} more" * (len(items) > limit)


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_]+", " ", re.sub(r"[(\[].*[)\]]\s*$", "", name)).strip().casefold()

"""Parsing numbers with decimal commas, grouped thousands and markers for missing values."""

import math
import re
from array import array
from contextlib import suppress

import numpy as np

from bp_core.errors import InputError

SEPARATOR = "\x1f"  # between the cells of a block
MISSING = frozenset({"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"})

_NUMBER = re.compile(r"[-+\u2212]?([.,]?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?|inf|nan)", re.IGNORECASE)
# 1,234 may be a whole number, but 0,234 and 1,23 and 1.234,567 may not.
_DECIMALS = {
    mark: re.compile(
        rf"(?:^|{SEPARATOR}) *[-+\u2212]?(?![1-9]\d{{0,2}}\{mark}\d{{3}} *(?:{SEPARATOR}|$))"
        rf"[\d{other}'\u2019 \xa0\u202f]*\{mark}\d+(?:[eE][-+]?\d+)? *(?:{SEPARATOR}|$)"
    )
    for mark, other in (".,", ",.")
}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\u2019\s])\d{3}(\1\d{3})*")


def is_numeric(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def detect_decimal_mark(blocks: list[str]) -> str | None:
    """Return the mark that some cell uses unambiguously for decimals."""
    for block in blocks:
        for mark, pattern in _DECIMALS.items():
            if mark in block and pattern.search(block):
                return mark
    return None


def parse_numbers(blocks: list[str], mark: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the values of all cells, and the indices of the invalid ones, which are NaN."""
    values, invalid = array("d"), []
    for block in blocks:
        if mark != "," or "." not in block:
            with suppress(ValueError):
                cells = (block.replace(",", ".") if mark == "," else block).split(SEPARATOR)
                values.fromlist([float(cell or "nan") for cell in cells])
                continue
        for cell in map(str.strip, block.split(SEPARATOR)):
            try:
                value = _parse_number(cell, mark or ".")
            except ValueError:
                invalid.append(len(values))
                value = math.nan
            else:
                if mark is None and cell.count(",") == 1:
                    raise InputError(
                        f"the comma in {cell!r} may mark decimals or thousands: "
                        "give --decimal , or --decimal ."
                    )
            values.append(value)
    return np.array(values), np.array(invalid, int)


def _parse_number(cell: str, mark: str) -> float:
    if cell.lower() in MISSING:
        return math.nan
    whole, point, decimals = cell.replace("\u2212", "-").partition(mark)
    if grouped := _GROUPED.fullmatch(whole):
        whole = whole.replace(grouped[1], "")
    return float(f"{whole}.{decimals}" if point else whole)

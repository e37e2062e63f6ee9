"""From rows of cells to columns: header detection, and a record of every row that is left out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import TypeVar

import numpy as np

from bp_core.errors import InputError
from bp_core.tables.numbers import MISSING, SEPARATOR, is_numeric
from bp_core.tables.table import MAX_CORRUPT_FRACTION, Table

SAMPLE_ROWS = 200  # inspected to find the delimiter and the header
LABEL_NAMES = ("label", "class", "target")
_BLOCK_ROWS = 500
_UNIT = re.compile(r"[(\[].*[)\]]|[mu\u00b5n]?(s|sec|v|a)|rpm|\S+/s|%|-|", re.IGNORECASE)

Row = tuple[int, list[str]]  # line number, cells
Item = TypeVar("Item")


def load_rows(table: Table, rows: Iterator[Row]) -> None:
    """Fill `table` from non-blank rows, which may start with titles, a header and units."""
    sample = list(islice(rows, SAMPLE_ROWS))
    patterns = [tuple(map(is_numeric, cells)) for _, cells in sample]
    counts = Counter(pattern for pattern in patterns if any(pattern))
    if not counts:
        raise InputError(f"{table.source} has no rows of numbers")
    pattern = max(counts, key=lambda pattern: counts[pattern] * sum(pattern))
    first_data, width = patterns.index(pattern), len(pattern)
    # A row that shares a word with a data row, such as a label, is data too.
    data_words = {
        (column, cell)
        for (_, cells), flags in zip(
            sample[first_data + 1 :], patterns[first_data + 1 :], strict=True
        )
        if flags == pattern
        for column, cell in enumerate(cells)
        if not flags[column] and cell.strip().lower() not in MISSING
    }
    shared = (i for i in range(1, first_data) if data_words & set(enumerate(sample[i][1])))
    first_data = next(shared, first_data)
    index = _find_header(table, [cells for _, cells in sample], pattern, first_data)
    if index is None:
        start = next(i for i, each in enumerate(patterns) if any(each) and len(each) >= width)
        start = 0 if table.options.header == 0 else start
        table.skipped |= {line: "before the first complete row" for line, _ in sample[:start]}
        return load_columns(table, None, chain(sample[start:], rows), width)

    table.skipped |= {line: "before the header" for line, _ in sample[:index]}
    (line, cells), start = sample[index], index + 1
    header = _clean_names(cells, width)
    if any("\ufffd" in name for name in header):
        raise InputError(f"{table.source} is not UTF-8 text: save it as CSV UTF-8")
    if any(pattern[len(header) :]):
        raise InputError(f"{table.source}, line {line}: {len(header)} names for {width} columns")
    if start < first_data and not any(patterns[start]) and _is_unit_row(sample[start][1]):
        units = (unit.strip("()[]- ") for unit in sample[start][1])
        pairs = zip_longest(header, units, fillvalue="")
        header, start = [f"{name} ({unit})" if unit else name for name, unit in pairs], start + 1
    body = _skip_repeated_headers(table, chain(sample[start:], rows), cells)
    load_columns(table, header, body, len(header))


def load_columns(table: Table, header: list[str] | None, rows: Iterable[Row], width: int) -> None:
    """Fill `table` from data rows."""
    table.validate_width(width)
    blocks: list[list[str]] = [[] for _ in range(width)]
    lines, rows = [], _pad_rows(table, rows, width)
    while batch := list(islice(rows, _BLOCK_ROWS)):
        numbers, cells = zip(*batch, strict=True)
        lines.append(np.array(numbers))
        for column, values in zip(blocks, zip(*cells, strict=True), strict=True):
            column.append(SEPARATOR.join(values))
            if column[-1].count(SEPARATOR) >= len(values):
                column[-1] = SEPARATOR.join(cell.replace(SEPARATOR, "\ufffd") for cell in values)
    if not lines:
        raise InputError(f"{table.source} has no rows of numbers")
    # Spreadsheets leave columns with no name and no content.
    used = [
        index
        for index, column in enumerate(blocks)
        if (header and header[index]) or any(block.strip(SEPARATOR + " ") for block in column)
    ]
    table.header = [header[index] for index in used] if header else None
    table.columns = [blocks[index] for index in used]
    table.lines = np.concatenate(lines)


def _pad_rows(table: Table, rows: Iterable[Row], width: int) -> Iterator[Row]:
    overlong_count = 0
    for line, cells in rows:
        if len(cells) == width:
            yield line, cells
        elif cells[0].startswith("#") or (len(cells) == 1 and not is_numeric(cells[0])):
            table.skipped[line] = "a comment or message"
        elif any(cell.strip() for cell in cells[width:]):
            overlong_count += 1
            if overlong_count > table.is_log * max(MAX_CORRUPT_FRACTION * line, 5):
                raise InputError(
                    f"{table.source}, line {line}: {len(cells)} cells in a table of {width} columns"
                )
            table.skipped[line] = f"more than {width} cells"
        else:
            yield line, (cells + [""] * width)[:width]


def _skip_repeated_headers(table: Table, rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    names = set(header)
    for line, cells in rows:
        if cells[0] not in names or set(cells) != names:
            yield line, cells
        elif cells == header:
            table.skipped[line] = "a repeated header"
        elif not all(map(is_numeric, cells)):
            raise InputError(f"{table.source}, line {line}: the columns change their order")
        else:
            yield line, cells


def _find_header(
    table: Table, rows: list[list[str]], pattern: tuple[bool, ...], first_data: int
) -> int | None:
    """Return the index of the last row above the data that has words where the data has numbers."""
    if table.options.header is not None:
        return 0 if table.options.header else None  # earlier lines are already skipped
    numeric = [index for index, is_number in enumerate(pattern) if is_number]
    for index in reversed(range(first_data)):
        names = _clean_names(rows[index], len(pattern))
        cells = [names[i] for i in numeric if i < len(names) and names[i].lower() not in MISSING]
        word_count = sum(not is_numeric(cell) for cell in cells)
        if 2 * word_count > len(numeric) or (word_count == len(cells) > 0 and len(numeric) == 1):
            above = rows[index - 1] if index else []
            return index - (_is_unit_row(names) and sum(map(bool, above)) == len(names))

    # Column names can be numbers: wavelengths, or the 0,1,2 that pandas writes.
    index = next(i for i, cells in enumerate(rows) if len(cells) >= len(pattern))
    names, other_cells = rows[index], set(chain.from_iterable(rows[index + 1 :]))
    words = {name for name in names if not is_numeric(name)}
    numbers = [name.strip() for name in names if name not in words]
    if words & other_cells or index + 1 == len(rows):
        return None
    if any(word.strip().lower() in LABEL_NAMES for word in words):
        return index
    counts_up = any(numbers == [str(n + i) for i in range(len(numbers))] for n in (0, 1))
    if counts_up and len(numbers) >= 3:
        raise InputError(
            f"{table.source}: the row {','.join(names)[:40]} is ambiguous, as it may be data or "
            "column names: give --header 0 for data, or --header LINE"
        )
    return None


def _clean_names(cells: list[str], width: int) -> list[str]:
    names = [cell.strip() for cell in cells[cells[0] == "#" and len(cells) > width :]]
    return [names[0].lstrip("#% ") or names[0], *names[1:]]


def _is_unit_row(cells: list[str]) -> bool:
    is_unit = [_UNIT.fullmatch(cell.strip()) is not None for cell in cells]
    has_unit = any(cell.strip() and match for cell, match in zip(cells, is_unit, strict=True))
    return has_unit and 2 * sum(is_unit) > len(cells)


def select_lines(table: Table, lines: Iterable[tuple[int, Item]]) -> Iterator[tuple[int, Item]]:
    """Apply the options `header` and `skip_line` to numbered lines."""
    first, excluded = table.options.header or 0, set(table.options.skip_line)
    for number, line in lines:
        if number < first or number in excluded:
            table.skipped[number] = "before the header" if number < first else "--skip-line"
        else:
            yield number, line

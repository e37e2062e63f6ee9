"""Text tables: delimited rows, `name:value` pairs and JSON Lines."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from bp_core.errors import InputError
from bp_core.tables.layout import SAMPLE_ROWS, Row, load_columns, load_rows, select_lines
from bp_core.tables.table import MAX_CORRUPT_FRACTION, Table

_DELIMITERS = "\t;|,"  # the comma is last, since it may be a decimal mark; failing all, spaces
# What a serial terminal prepends: `12:00:00.000 -> ` or `[2020-01-01 12:00:00.000] `.
_STAMP = re.compile(r"\[?((?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+)?)(?:\] ?| -?> ?)")
_PAIR = re.compile(  # name, value, and a unit that is attached or ends the field
    r"([^\W\d][^:=,;|\t]{0,80}?) *[:=][ \t]*([-+]?[\d.]+(?:[eE][-+]?\d+)?|\w+)"
    r"([A-Za-z/%]+| [A-Za-z/%]+(?= *(?:[,;|\t]|$)))?"
)

Line = tuple[int, str]  # number, text


def read_text(path: Path, table: Table) -> None:
    try:
        with open(path, encoding="utf-8-sig", errors="replace" if table.is_log else None) as file:
            lines = select_lines(table, enumerate(file, 1))
            sample = list(islice(lines, SAMPLE_ROWS))
            if 2 * sum("\0" in text for _, text in sample) > len(sample):
                raise UnicodeError
            if re.match(r"\s*\[\s*[{[]", "".join(text[:80] for _, text in sample[:3])):
                raise InputError(f"{path} is a JSON array: save one object per line (JSON Lines)")
            if _is_typical(_STAMP.match, sample):
                sample, lines = list(_strip_stamps(table, sample)), _strip_stamps(table, lines)
            if _is_typical(lambda text: text.startswith("{"), sample):
                _load_records(table, chain(sample, lines), _parse_json, "a JSON object")
            elif _is_typical(_parse_pairs, sample):
                _load_records(table, chain(sample, lines), _parse_pairs, "name:value pairs")
            else:
                delimiter = _detect_delimiter(sample)
                load_rows(table, _split_lines(table, chain(sample, lines), delimiter))
                if delimiter == ";" and any("," in text for _, text in sample[len(sample) // 2 :]):
                    table.default_decimal_mark = ","
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}): look for an unclosed quote") from error


def _is_typical(predicate: Callable[[str], object], sample: list[Line]) -> bool:
    """Whether `predicate` holds for most lines with a digit, past any title."""
    texts = [text.strip() for _, text in sample if re.search(r"\d", text) and text[0] != "#"]
    texts = texts[len(texts) // 2 :]
    return 2 * sum(bool(predicate(text)) for text in texts) >= max(len(texts), 1)


def _strip_stamps(table: Table, lines: Iterable[Line]) -> Iterator[Line]:
    for number, text in lines:
        if stamp := _STAMP.match(text):
            table.receive_times[number], text = stamp[1], text[stamp.end() :]
        yield number, text


def _detect_delimiter(sample: list[Line]) -> str | None:
    unquoted = [(number, re.sub(r'"[^"]*"', "0", text)) for number, text in sample]
    found = (d for d in _DELIMITERS if _is_typical(re.compile(re.escape(d)).search, unquoted))
    return next(found, None)


def _split_lines(table: Table, lines: Iterable[Line], delimiter: str | None) -> Iterator[Row]:
    """Yield the non-blank rows."""
    number, text, width = 0, "", 0

    def iterate_text() -> Iterator[str]:
        nonlocal number, text
        for number, text in lines:  # noqa: B007 (the loop below reads both)
            yield text if delimiter else text.replace("\t", " ").strip()

    reader = csv.reader(iterate_text(), delimiter=delimiter or " ", skipinitialspace=True)
    for cells in reader:
        if not any(cells):
            continue
        if len(cells) < width and text[-1] != "\n":
            table.skipped[number] = "the last line is truncated"
        elif "\n" in cells[-1] and not text.rstrip().endswith('"'):
            raise csv.Error(f"a cell of several lines ends at line {number}")
        else:
            width = len(cells)
            yield number, cells


def _load_records(
    table: Table, lines: Iterable[Line], parse: Callable[[str], dict[str, str]], expected: str
) -> None:
    records, invalid_lines = {}, []
    for number, text in lines:
        if record := parse(text):
            records[number] = record
        elif text.strip():
            table.skipped[number] = f"not {expected}"
            invalid_lines.append(number)
    # A capture may end in mid-line, and a log may also start with a banner.
    first = next(iter(records), 0)
    inner = [n for n in invalid_lines if n < number and n > table.is_log * first]
    if not records or len(inner) > table.is_log * max(MAX_CORRUPT_FRACTION * len(records), 5):
        raise InputError(f"{table.source}, line {(inner or invalid_lines)[0]}: not {expected}")
    names = list(dict.fromkeys(chain.from_iterable(records.values())))
    rows = ((n, [record.get(name, "") for name in names]) for n, record in records.items())
    load_columns(table, names, rows, len(names))


def _parse_pairs(text: str) -> dict[str, str]:
    """Return {} unless the pairs account for every digit in `text`."""
    parts = _PAIR.split(text.strip())
    if any(map(str.isdigit, "".join(parts[::4]))):
        return {}
    pairs = zip(parts[1::4], parts[2::4], parts[3::4], strict=True)
    record = {f"{name} ({unit.strip()})" if unit else name: value for name, value, unit in pairs}
    return record if len(record) == len(parts) // 4 and any(map(str.isdigit, text)) else {}


# Numbers stay as written, like the cells of a CSV file.
_decode_json = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def _parse_json(text: str) -> dict[str, str]:
    try:
        record = _decode_json(text)
        return _flatten(record) if isinstance(record, dict) else {}
    except (ValueError, RecursionError):
        return {}


def _flatten(value: Any, prefix: str = "") -> dict[str, str]:
    """Name nested values `outer.inner` and `array.0`."""
    cells = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, str):
            cells[f"{prefix}{key}"] = item
        elif isinstance(item, dict | list):
            cells |= _flatten(item, f"{prefix}{key}.")
        else:
            cells[f"{prefix}{key}"] = "" if item is None else json.dumps(item)
    return cells

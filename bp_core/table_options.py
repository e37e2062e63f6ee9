"""Options of the table reader. Imports no numpy, so that argument parsers can use it."""

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from bp_core.errors import InputError

TABLE_FORMATS = "CSV, TSV, .xlsx, JSON Lines, .mat, .npy"


@dataclass(frozen=True)
class TableOptions:
    """None leaves a choice to the reader, which raises `InputError` if the file is ambiguous."""

    header: int | None = None  # line number; 0 if there is no header
    sheet: str | None = None
    decimal: str | None = None  # "." or ","
    ignore: Sequence[str] = ()  # column names, or numbers counted from 1
    skip_line: Sequence[int] = ()

    def __post_init__(self) -> None:
        if self.header is not None and self.header < 0:
            raise InputError(f"header must be a line number or 0, not {self.header}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}")


def select_table_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the items of `arguments` that are fields of `TableOptions` and are not None."""
    names = (field.name for field in fields(TableOptions))
    return {name: arguments[name] for name in names if arguments.get(name) is not None}


def add_table_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading a table").add_argument
    add("--header", type=int, metavar="LINE", help="line of the column names; 0 if there is none")
    add("--sheet", metavar="NAME", help="worksheet of an .xlsx file")
    add("--decimal", choices=(".", ","), metavar="MARK", help="decimal mark: . or ,")
    add("--ignore", action="append", metavar="COLUMN", help="name, or number from 1; repeatable")
    add("--skip-line", action="append", type=int, metavar="LINE", help="repeatable")

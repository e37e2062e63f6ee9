"""The table reader: delimited text, `name:value` pairs, JSON Lines, .xlsx, .mat and .npy."""

import os

from bp_core.errors import InputError
from bp_core.files import expand_user_path
from bp_core.table_options import TableOptions
from bp_core.tables.binary import read_mat, read_npy, read_xlsx
from bp_core.tables.table import Table
from bp_core.tables.text import read_text

__all__ = ["Table", "TableOptions", "read_table"]

MAX_BYTES = 1_000_000_000
_READERS = {".mat": read_mat, ".npy": read_npy, ".xlsx": read_xlsx, ".xlsm": read_xlsx}


def read_table(
    path: str | os.PathLike[str], options: TableOptions | None = None, is_log: bool = False
) -> Table:
    """Read a file with one row per sample, or raise `InputError` naming the cause.

    With `is_log`, corrupt lines, as in a serial capture, go to `Table.skipped` and are no error.
    """
    file = expand_user_path(path)
    table, suffix = Table(str(file), options or TableOptions(), is_log), file.suffix.lower()
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
        if suffix in (".xls", ".ods", ".numbers"):
            raise InputError(f"{path}: {suffix} is not supported; save it as .xlsx or CSV")
        _READERS.get(suffix, read_text)(file, table)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    return table

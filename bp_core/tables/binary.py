"""Binary tables: Excel's .xlsx, MATLAB's .mat and numpy's .npy."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from bp_core.errors import InputError
from bp_core.tables.layout import SAMPLE_ROWS, load_rows, select_lines
from bp_core.tables.numbers import SEPARATOR, is_numeric
from bp_core.tables.table import Table, format_list

MAX_XLSX_BYTES = 200_000_000  # uncompressed: about five million cells


def read_xlsx(path: Path, table: Table) -> None:
    from openpyxl import load_workbook

    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
        try:
            if sum(member.file_size for member in ZipFile(file).infolist()) > MAX_XLSX_BYTES:
                raise InputError(f"{path} unpacks to over {MAX_XLSX_BYTES // 10**6} MB: use CSV")
            with closing(load_workbook(file, read_only=True, data_only=True)) as workbook:
                rows = list(select_lines(table, _iterate_rows(_select_sheet(table, workbook))))
        except InputError:
            raise
        except Exception as error:  # openpyxl has no common exception for a corrupt file
            raise InputError(f"{path} is not a readable .xlsx file: {error}") from error
    width = max((len(cells) for _, cells in rows), default=0)
    load_rows(table, ((line, cells + [""] * (width - len(cells))) for line, cells in rows))


def _select_sheet(table: Table, workbook: Any) -> Any:
    sheets, name = workbook.worksheets, table.options.sheet
    found = [s for s in sheets if (s.title == name if name else _has_numbers(s))]
    if len(found) != 1 and (found or name):
        titles = format_list([sheet.title for sheet in found or sheets])
        raise InputError(f"{table.source}: choose the worksheet with --sheet from {titles}")
    return (found or sheets)[0]


def _has_numbers(sheet: Any) -> bool:
    rows = islice(_iterate_rows(sheet), SAMPLE_ROWS)
    return any(is_numeric(cell) for _, cells in rows for cell in cells)


def _iterate_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some writers store wrong ones, which would cut the sheet short
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(cells := [_format_cell(value) for value in values]):
            yield line, cells


def _format_cell(value: object) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    return "" if value is None else str(value)


def read_npy(path: Path, table: Table) -> None:
    try:
        with open(path, "rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, MemoryError) as error:
        raise InputError(f"{path} is not a .npy file of plain numbers: {error}") from error
    fields = array.dtype.names
    _load_arrays(table, {name: array[name] for name in fields} if fields else {"": array})


def read_mat(path: Path, table: Table) -> None:
    from scipy.io import loadmat

    with open(path, "rb") as file:
        try:
            content = loadmat(file, simplify_cells=True)
        except NotImplementedError as error:
            raise InputError(f"{path} is in MATLAB's v7.3 format: save it with '-v7'") from error
        except Exception as error:  # scipy has no common exception for a corrupt file
            raise InputError(f"{path} is not a readable MATLAB file: {error}") from error
    _load_arrays(table, dict(_iterate_variables("", content)))


def _iterate_variables(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the arrays in nested structs, under dotted names."""
    if isinstance(value, dict):
        for key, member in value.items():
            if not key.startswith("__"):
                yield from _iterate_variables(f"{name}.{key}" if name else key, member)
    elif isinstance(value, list):
        for number, member in enumerate(value, 1):
            yield from _iterate_variables(f"{name}{number}", member)
    elif isinstance(value, np.ndarray):
        is_cell_of_text = value.dtype == object and all(isinstance(v, str) for v in value.flat)
        yield name, value.astype(str) if is_cell_of_text else value


def _load_arrays(table: Table, variables: dict[str, np.ndarray]) -> None:
    """Stack matrices of equal width; otherwise take the longest arrays as columns."""
    arrays = {
        name: array
        for name, array in variables.items()
        if array.size and array.ndim in (1, 2) and array.dtype.kind in "biufUS"
    }
    if not arrays:
        raise InputError(f"{table.source} holds no vector or matrix of real numbers")
    shapes = {array.shape[1:] for array in arrays.values()}
    if len(arrays) == 1 or (len(shapes) == 1 and shapes != {()}):
        arrays = {"": np.vstack(list(arrays.values()))}  # a lone vector is one row
    row_count = max(map(len, arrays.values()))

    names: list[str] = []
    rows = [line - 1 for line, _ in select_lines(table, enumerate(range(row_count), 1))]
    for name, array in arrays.items():
        if len(array) == row_count:
            matrix = array.reshape(row_count, -1)[rows]
            table.validate_width(len(names) + matrix.shape[1])
            for number, values in enumerate(matrix.T, 1):
                names.append(name if array.ndim == 1 else f"{name}{number}")
                is_text = values.dtype.kind in "US"
                table.columns.append([SEPARATOR.join(values.astype(str))] if is_text else values)
        elif array.ndim == 2 or 2 * len(array) > row_count:  # too large to be a setting
            raise InputError(
                f"{table.source}: {name} has {len(array)} rows, but others have {row_count}"
            )
    table.header, table.lines = None if "" in arrays else names, np.array(rows, int) + 1

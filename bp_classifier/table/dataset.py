"""Selecting a table's label and feature columns, for training and for a trained model."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bp_core.command_line import input_logger
from bp_core.errors import InputError
from bp_core.tables import Table, TableOptions, read_table
from bp_core.tables.layout import LABEL_NAMES
from bp_core.tables.numbers import MISSING, SEPARATOR, is_numeric
from bp_core.tables.table import format_list

MAX_VALUE = 1e30  # the networks compute in float32
_MIN_ROWS = 5  # to tell a column of labels from a feature
_MAX_PLAUSIBLE_CLASSES = 30
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _])?id|index|unnamed: 0)|.*[a-z]I[dD]")


@dataclass(frozen=True)
class Columns:
    """The layout of the table that a model was trained on. The fields are keys in model files."""

    count: int  # of features
    label_position: int
    label_name: str = "label"
    names: Sequence[str] = ()  # of the features, if the table had a header

    @classmethod
    def from_table(cls, table: Table, label: str | None, is_regression: bool) -> Columns:
        index = table.resolve_column(label) if label else None
        used = _select_columns(table)
        if not set(used) - {used[0] if used and index is None else index}:
            raise InputError(f"{table.source} needs a label column and at least one feature")
        index = _find_label(table, used, is_regression) if index is None else index
        features = [each for each in used if each != index]
        position = sum(each < index for each in features)
        if table.header is None:
            return cls(len(features), position)
        names = [table.names[each] for each in features]
        return cls(len(features), position, table.names[index], names)

    def locate(self, table: Table) -> tuple[int | None, list[int]]:
        """Return the label's column, if there is one, and the features' in the model's order."""
        label = table.find_column(self.label_name)
        label = table.find_column("label") if label is None else label
        found = self._find_features(table)
        missing = [name for name, index in zip(self.names, found, strict=False) if index is None]
        used = _select_columns(table)
        if len(missing) < len(found):
            if missing:
                raise InputError(
                    f"{table.source} has {self.count - len(missing)} of the {self.count} features "
                    f"that the model needs: {format_list(missing, 10)} missing"
                )
            features = [index for index in found if index is not None]
            rest = sorted({*used}.difference(features))
            return (rest[0] if label is None and len(rest) == 1 else label), features
        if label not in used:
            label = used[self.label_position] if len(used) == self.count + 1 else None
        features = [index for index in used if index != label]
        if len(features) != self.count:
            raise InputError(
                f"{table.source} has {len(used)} columns, but the model needs {self.count} "
                "features, with or without a label; --ignore excludes a column"
            )
        return label, features

    def _find_features(self, table: Table) -> list[int | None]:
        exact = {name: index for index, name in enumerate(table.names)}
        if table.header is None or len(exact) < len(table.names):  # duplicate names are ambiguous
            return []
        return [exact[name] if name in exact else table.find_column(name) for name in self.names]


@dataclass(frozen=True)
class Samples:
    columns: Columns
    features: np.ndarray  # (n, columns.count)
    targets: np.ndarray  # (n,): text for a classifier, numbers for a regression


def read_samples(
    paths: Sequence[Path],
    is_regression: bool,
    options: TableOptions | None = None,
    label: str | None = None,
    columns: Columns | None = None,
) -> Samples:
    """Return the rows of all tables, in the layout `columns` or else in the first table's."""
    all_features, all_targets = [], []
    for path in paths:
        table = read_table(path, options)
        columns = columns or Columns.from_table(table, label, is_regression)
        index, feature_indices = columns.locate(table)
        if index is None:
            raise InputError(f"{table.source} has no label column {columns.label_name!r}")
        features = read_finite_matrix(table, feature_indices)
        if is_regression:
            targets = read_finite_matrix(table, [index])[:, 0]
        else:
            targets = _read_labels(table, index)
            if _has_total_row(features, targets):
                table.skip_rows(np.array([-1]), "it holds the sum of each column")
                features, targets = features[:-1], targets[:-1]
        report_reading(table, len(targets), index, feature_indices)
        if not is_regression:
            _warn_of_boundary_rows(table, targets)
        all_features.append(features)
        all_targets.append(targets)
    assert columns
    return Samples(columns, np.concatenate(all_features), np.concatenate(all_targets))


def report_reading(table: Table, row_count: int, label: int | None, features: list[int]) -> None:
    """Log the row count, each column's role and the skipped rows."""
    unused = sorted(set(range(len(table.columns))) - {label, *features})
    roles = {"label": [] if label is None else [label], "features": features, "ignored": unused}
    parts = [
        f"{role}: {format_list([table.names[index] for index in indices], 12)}"
        for role, indices in roles.items()
        if indices
    ]
    header = "" if table.header else ", no header"
    input_logger.info(f"{table.source}: {row_count} rows{header}; {'; '.join(parts)}")
    for message in table.describe_skipped():
        input_logger.warning(f"{table.source}: {message}")


def read_finite_matrix(table: Table, indices: Sequence[int]) -> np.ndarray:
    values = table.get_matrix(indices)
    is_invalid = ~(np.abs(values) <= MAX_VALUE)
    if is_invalid.any():
        row, position = divmod(int(is_invalid.argmax()), len(indices))
        raise InputError(
            f"{table.locate_row(row)}: {table.names[indices[position]]} is empty, NaN, infinite or "
            f"beyond {MAX_VALUE:g} ({is_invalid.any(axis=1).sum()} of {len(table)} rows affected); "
            f"exclude it with --skip-line {table.lines[row]} or --ignore {indices[position] + 1}"
        )
    return values


def contains_only_labels(values: np.ndarray, labels: Sequence[str]) -> bool:
    """Whether a supposed feature looks like the label column of a table that lacks a feature."""
    numbers = [number for number in map(parse_numeric_label, labels) if number is not None]
    return len(values) >= _MIN_ROWS and bool(np.isin(values, numbers).all())


def parse_numeric_label(label: str) -> float | None:
    return float(label) if re.fullmatch(r"[+-]?\d+(\.\d*)?([eE][+-]?\d+)?", label) else None


def _select_columns(table: Table) -> list[int]:
    """Return all columns but the ignored ones and row identifiers, which would leak the label."""
    return [
        index
        for index, name in enumerate(table.names)
        if index not in table.ignored
        and not (_IDENTIFIER_NAME.fullmatch(name) and _is_identifier(table.get_text(index)))
    ]


def _is_identifier(cells: list[str]) -> bool:
    is_measurement = any(is_numeric(cell) and not cell.isdecimal() for cell in cells)
    return len(set(cells)) == len(cells) >= _MIN_ROWS and not is_measurement


def _find_label(table: Table, used: list[int], is_regression: bool) -> int:
    """Return the column named as a label, else the one text column, else the first."""
    named = {name: index for name in LABEL_NAMES if (index := table.find_column(name)) in used}
    candidates = [named["label"]] if "label" in named else list(named.values())
    if not candidates and not is_regression:
        candidates = [index for index in used if _is_text_column(table, index)]
    if not candidates:
        first, last = used[0], used[-1]
        candidates = [first]
        if is_regression:
            is_last_plausible = table.names[last].lower() in ("y", "output")
        else:
            is_last_plausible = _is_class_column(table, last)
        # The last of a numbered series (`pixel63`, `column 25`) is not set apart by its name.
        is_series = len(used) > 2 and all(table.names[i][-1].isdigit() for i in used[-2:])
        if is_last_plausible and table.header and not is_series:
            candidates.append(last)
        elif is_last_plausible:
            input_logger.warning(
                f"{table.source}: the label is taken from {table.names[first]}; "
                f"if it is in the last column, give --label {last + 1}"
            )
    if len(candidates) > 1:
        names = format_list([table.names[index] for index in candidates])
        raise InputError(
            f"{table.source}: choose the label with --label from {names}; "
            "--ignore excludes a column that is not a feature"
        )
    assert candidates[0] is not None
    return candidates[0]


def _is_text_column(table: Table, index: int) -> bool:
    column = table.columns[index]
    if isinstance(column, np.ndarray):
        return False
    cells = [cell.strip() for cell in column[0].split(SEPARATOR, 20)[:20]]
    return 2 * sum(not is_numeric(c) and c.lower() not in MISSING for c in cells) > len(cells)


def _is_class_column(table: Table, index: int) -> bool:
    values = np.unique(table.parse_column(index)[0])
    is_few = 2 <= len(values) <= min(_MAX_PLAUSIBLE_CLASSES, len(table) / 2)
    return is_few and bool((values == values.round()).all())


def _read_labels(table: Table, index: int) -> np.ndarray:
    cells = table.get_text(index)
    labels = {cell: _normalize_label(cell) for cell in dict.fromkeys(cells)}
    for cell, label in labels.items():
        if label.lower() in ("", "nan"):
            row = cells.index(cell)
            raise InputError(
                f"{table.locate_row(row)}: the label is empty or NaN; "
                f"exclude the row with --skip-line {table.lines[row]}"
            )
    return np.array([labels[cell] for cell in cells])


def _normalize_label(cell: str) -> str:
    """Collapse whitespace, and drop the exponent that numpy's savetxt gives to an integer."""
    if re.fullmatch(r"-?\d\.\d+[eE]\+\d\d", cell) and float(cell).is_integer():
        return str(int(float(cell)))
    return " ".join(cell.split())


def _has_total_row(features: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the last row is labelled as a total and its numbers prove it."""
    return (
        labels[-1].lower().rstrip(":") in ("total", "totals", "sum")
        and labels[-1] not in labels[:-1]
        and np.allclose(features[-1], features[:-1].sum(axis=0), rtol=1e-3, atol=0.005)
    )


def _warn_of_boundary_rows(table: Table, labels: np.ndarray) -> None:
    """A label that only the first or last row has may be a header or a summary. The row is kept."""
    for row in {0, len(labels) - 1} if len(labels) >= 2 * _MIN_ROWS else ():
        if (labels == labels[row]).sum() == 1:
            input_logger.warning(
                f"{table.locate_row(row)}: kept the only row with the label {str(labels[row])!r}; "
                f"if it is not data, give --skip-line {table.lines[row]}"
            )

"""A table's time column: finding it, converting it to seconds, and ordering the rows."""

import re
import warnings
from contextlib import suppress

import numpy as np

from bp_core.errors import InputError
from bp_core.tables.table import MAX_CORRUPT_FRACTION, Table, format_list
from bp_pid_controller.sim.fitting.log import LogOptions, compute_gap_threshold
from bp_pid_controller.sim.fitting.names import find_by_role, infer_roles, infer_time_unit
from bp_pid_controller.sim.units import TIME_UNITS

MAX_PLAUSIBLE_PERIOD = 0.5  # s; times with no unit and larger steps are unlikely to be seconds
MAX_DUPLICATE_FRACTION = 0.3  # of speed samples that repeat the previous time
_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d[T ])?(\d?\d):\d\d:\d\d([.,]\d+)?(Z|[-+]\d\d:?\d\d)?")


def read_times(
    table: Table, names: list[str], options: LogOptions
) -> tuple[np.ndarray, int | None, str]:
    """Return each row's time (s, or NaN), the column it came from, and a description.

    `names` is empty for the columns that have another role.
    """
    if options.rate:
        return np.arange(len(table)) / options.rate, None, f"{options.rate:g} Hz"
    index = table.resolve_column(options.time) if options.time else _find_time_column(table, names)
    if index is not None:
        times, unit = _convert_to_seconds(table, index, options.time_unit)
        return times, index, f"{table.names[index]}, in {unit}"
    if not table.receive_times:
        raise InputError(
            f"{table.source} has no column of times among {format_list(table.names)}: "
            "name it with --time, or give the sample rate with --rate"
        )
    # A terminal stamps lines in batches, and the last of each batch is the least late.
    times = _parse_clock(table, [table.receive_times.get(n, "") for n in table.lines.tolist()])
    rows = np.flatnonzero((np.diff(times, append=np.inf) != 0.0) & np.isfinite(times))
    if len(rows) < 2:
        raise InputError(f"{table.source}: the terminal's timestamps do not advance; give --rate")
    times = np.interp(np.arange(len(table)), rows, times[rows])
    times[: rows[0]] -= np.arange(rows[0], 0, -1) * np.median(np.diff(times))
    return times - times[0], None, "the terminal's timestamps (--rate is more exact)"


def order_rows(table: Table, times: np.ndarray, has_speed: np.ndarray) -> np.ndarray:
    """Return the usable rows, oldest first. After a clock reset, `times` is shifted in place."""
    table.skip_rows(~np.isfinite(times), "no time")
    rows = np.flatnonzero(np.isfinite(times))
    if np.mean(np.diff(times[rows]) > 0.0) < MAX_CORRUPT_FRACTION:  # newest first
        rows = rows[::-1]
    threshold = compute_gap_threshold(np.diff(times[rows][has_speed[rows]]))
    is_outlier = _find_time_outliers(times[rows], has_speed[rows], threshold)
    table.skip_rows(rows[is_outlier], "its time is out of sequence")
    rows = rows[~is_outlier]

    steps = np.diff(times[rows], prepend=times[rows[0]])
    is_reset = steps < -threshold
    if is_reset.mean() > MAX_CORRUPT_FRACTION:
        location = table.locate_row(rows[is_reset.argmax()])
        raise InputError(f"{location}: time runs backwards; sort the rows, or give --time")
    times[rows] += np.cumsum(np.where(is_reset, max(1.0, 2.0 * threshold) - steps, 0.0))
    rows = rows[np.argsort(times[rows], kind="stable")]
    times -= times[rows[0]]
    return rows


def validate_distinct_times(table: Table, times: np.ndarray, speed: np.ndarray) -> None:
    is_conflict = (np.diff(times) == 0.0) & (np.diff(speed) != 0.0)
    if is_conflict.sum() > MAX_DUPLICATE_FRACTION * np.count_nonzero(np.diff(speed)):
        raise InputError(
            f"{table.source} has several speeds for one time: if the clock is too coarse, give "
            "--rate; if the rows alternate between motors, save one file for each"
        )


def _find_time_outliers(times: np.ndarray, has_speed: np.ndarray, threshold: float) -> np.ndarray:
    """Return a mask of the single rows that break the sequence, as a truncated line does."""
    is_outlier = np.zeros(len(times), bool)
    if len(times) > 3:
        before, own, after = times[:-2], times[1:-1], times[2:]
        is_outside = (own < before - threshold) | (own > after + threshold)
        is_outlier[1:-1] = is_outside & (before <= after)
        for end, step in ((0, times[1] - times[0]), (-1, times[-1] - times[-2])):
            is_jump = step < -threshold or (step > threshold and has_speed[end])
            is_outlier[end] = is_jump and not is_outlier[1 if end == 0 else -2]
    return is_outlier


def _find_time_column(table: Table, names: list[str]) -> int | None:
    """Return the column named as a time that advances most often, else the first rising one."""
    scores = {
        index: _measure_advance(table, index)
        for index, name in enumerate(names)
        if "time" in infer_roles(name)
    }
    if any(scores.values()):
        best = max(scores.values())
        names = [name if scores.get(i, 0.0) > 0.9 * best else "" for i, name in enumerate(names)]
        return find_by_role("time", names, table.source)
    for index, name in enumerate(names):
        is_candidate = name and not infer_roles(name)
        if is_candidate and _measure_advance(table, index) >= 1.0 - MAX_CORRUPT_FRACTION:
            return index
    # Converting a column that is named as a time, but is none, reports what is wrong with it.
    return None if table.receive_times else next(iter(scores), None)


def _measure_advance(table: Table, index: int) -> float:
    """Return the net fraction of rows in which a column moves in one direction."""
    with suppress(InputError):
        values = _parse_times(table, index)[0]
        return abs(float(np.sign(np.diff(values[np.isfinite(values)])).sum())) / len(table)
    return 0.0


def _parse_times(table: Table, index: int) -> tuple[np.ndarray, bool]:
    """Return a column's values, and whether they are clock times, converted to seconds."""
    column = table.columns[index]
    if isinstance(column, list) and _CLOCK.search(column[0]):
        return _parse_clock(table, table.get_text(index)), True
    return table.parse_column(index)[0], False


def _convert_to_seconds(table: Table, index: int, unit: str | None) -> tuple[np.ndarray, str]:
    times, is_clock = _parse_times(table, index)
    if not is_clock:
        times = table.get_numbers(index)
    finite, name = times[np.isfinite(times)], table.names[index]
    if len(finite) < 2:
        raise InputError(f"{table.source}: {name} holds fewer than two times")
    unit = "s" if is_clock else unit or infer_time_unit(name)
    if unit is None:
        # Only one unit puts a Unix time between the years 2001 and 2065.
        middle = finite[len(finite) // 2]
        unit = next((u for u, scale in TIME_UNITS.items() if 1e9 < middle * scale < 3e9), "s")
        steps = np.abs(np.diff(finite))
        step = float(np.median(steps[steps > 0.0])) if steps.any() else 0.0
        if step * TIME_UNITS[unit] > MAX_PLAUSIBLE_PERIOD:
            raise InputError(
                f"{table.source}: {name} goes up in steps of {step:g}: give its unit with "
                f"--time-unit ({', '.join(TIME_UNITS)}), or the sample rate with --rate"
            )
    return (times - finite[len(finite) // 2]) * TIME_UNITS[unit], unit


def _parse_clock(table: Table, cells: list[str]) -> np.ndarray:
    """Return seconds, with NaN for the cells that are not clock times."""
    texts = [
        (match[1] or "1970-01-01T") + match[2].zfill(2) + cell[match.end(2) :].replace(",", ".")
        if (match := _CLOCK.fullmatch(cell))
        else "NaT"
        for cell in cells
    ]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # numpy warns that it converts time zones to UTC
            stamps = np.array(texts, "M8[ns]")
    except ValueError as error:
        raise InputError(f"{table.source}: {error}") from error
    return (stamps - stamps[np.isnat(stamps).argmin()]) / np.timedelta64(1, "s")

"""Finding time, command and speed among a table's columns."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from bp_core.errors import InputError
from bp_core.tables import Table, read_table
from bp_core.tables.table import format_list
from bp_pid_controller.sim.fitting.log import LogOptions, MotorLog
from bp_pid_controller.sim.fitting.names import find_by_role, infer_roles, infer_speed_unit
from bp_pid_controller.sim.fitting.positions import convert_to_speed
from bp_pid_controller.sim.fitting.timestamps import order_rows, read_times, validate_distinct_times

MAX_UNNAMED_COLUMNS = 4  # every pairing of them is fitted
MAX_SPIKE_FRACTION = 0.01  # of the rows; more are a pulse train
_ROLES = ("command", "speed", "position", "direction")
_STOP_WORDS = ("stop", "stopped", "brake", "coast", "release", "off", "idle")


def read_table_logs(path: Path, options: LogOptions) -> list[MotorLog]:
    """Return the table's log, or one per pairing if names do not tell command from speed."""
    table = read_table(path, options.table, is_log=True)
    columns = _assign_columns(table, options)
    times, time_column, time_name = read_times(table, _get_free_names(table, columns), options)
    if time_column is not None:
        columns["time"] = time_column
    pairs = _list_pairings(table, columns)

    values = {index: table.get_numbers(index) for pair in pairs for index in pair}
    if len(pairs) == 1:
        _skip_command_spikes(table, pairs[0][0], values[pairs[0][0]])
    rows = order_rows(table, times, np.isfinite(values[pairs[0][1]]))
    logs = []
    for command, output in pairs:
        command_time, commands = _select_finite(table, command, times[rows], values[command][rows])
        time, outputs = _select_finite(table, output, times[rows], values[output][rows])
        if len(pairs) == 1 and "position" not in columns:
            validate_distinct_times(table, time, outputs)
        has_command, has_output = np.isfinite(values[command]), np.isfinite(values[output])
        table.skip_rows(~has_command & ~has_output, "no command or speed")
        if (has_command & has_output).mean() > 0.5:  # otherwise each signal has its own rows
            table.skip_rows(~has_output, f"{table.names[output]} is empty or not finite")
        log = MotorLog(
            command_time,
            commands,
            time,
            outputs,
            table.names[command],
            table.names[output],
            infer_speed_unit(table.names[output], "position" in columns),
            time_name=time_name,
            row_count=len(table),
            remarks=tuple(table.describe_skipped()),
        )
        log = convert_to_speed(log.split_at_gaps(), "position" in columns, options)
        if "direction" in columns:
            log = _apply_direction(log, table, columns["direction"], times, rows)
        logs.append(log)
    return logs


def _assign_columns(table: Table, options: LogOptions) -> dict[str, int]:
    """Return the column of each role that an option or a name determines."""
    columns = {
        role: table.resolve_column(name)
        for role in (*_ROLES, "time")
        if (name := getattr(options, role))
    }
    for role in _ROLES:
        has_output = "speed" in columns or "position" in columns
        if role in columns or (role in ("speed", "position") and has_output):
            continue
        if role == "direction" and ("command" not in columns or _is_signed(table, columns)):
            continue
        names = _get_free_names(table, columns)
        of_joint = [n if options.joint and options.joint in n else "" for n in names]
        for candidates in (of_joint, names):
            if (index := find_by_role(role, candidates, table.source)) is not None:
                columns[role] = index
                break
    return columns


def _is_signed(table: Table, columns: dict[str, int]) -> bool:
    return bool((table.get_numbers(columns["command"]) < 0.0).any())


def _get_free_names(table: Table, columns: dict[str, int]) -> list[str]:
    taken = {*columns.values(), *table.ignored}
    return ["" if index in taken else name for index, name in enumerate(table.names)]


def _list_pairings(table: Table, columns: dict[str, int]) -> list[tuple[int, int]]:
    """Return the possible (command, speed or position) columns."""
    chosen = {"command": columns.get("command"), "speed": columns.get("speed")}
    chosen["speed"] = columns.get("position", chosen["speed"])
    names = _get_free_names(table, columns)
    unnamed = [index for index, name in enumerate(names) if name and not infer_roles(name)]
    if any(infer_roles(name).keys() & chosen.keys() for name in table.names):
        unnamed = []  # the file names its signals, so a column with another name is not one
    commands, speeds = ([index] if index is not None else unnamed for index in chosen.values())
    pairs = [(command, speed) for command, speed in product(commands, speeds) if command != speed]
    if not pairs or max(len(commands), len(speeds)) > MAX_UNNAMED_COLUMNS:
        missing = [role for role, index in chosen.items() if index is None] or list(chosen)
        raise InputError(
            f"{table.source}: choose the {' and the '.join(missing)} with "
            f"--{' and --'.join(missing)} from {format_list(table.names)}"
        )
    return pairs


def _skip_command_spikes(table: Table, index: int, command: np.ndarray) -> None:
    """Blank a corrupt value within a hold, such as 100100, which would become the full command."""
    before, own, after = command[:-2], command[1:-1], command[2:]
    is_hold = before == after
    largest = np.abs(np.concatenate([before[is_hold], own[own == after]])).max(initial=0.0)
    rows = np.flatnonzero(is_hold & (np.abs(own) > largest)) + 1
    if largest and len(rows) < MAX_SPIKE_FRACTION * len(command):
        table.skip_rows(rows, f"{table.names[index]} exceeds every held level for one sample")
        command[rows] = np.nan


def _select_finite(
    table: Table, index: int, times: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    is_finite = np.isfinite(values)
    if not is_finite.any():
        raise InputError(f"{table.source}: {table.names[index]} holds no numbers")
    return times[is_finite], values[is_finite]


def _apply_direction(
    log: MotorLog, table: Table, index: int, times: np.ndarray, rows: np.ndarray
) -> MotorLog:
    """Return the log with its command signed by the direction column `index`."""
    name, cells = table.names[index], np.array(table.get_text(index))
    rows = rows[cells[rows] != ""]
    if not len(rows):
        return log
    levels, first_rows, codes = np.unique(cells[rows], return_index=True, return_inverse=True)

    def sample_codes(at: np.ndarray) -> np.ndarray:
        return codes[np.maximum(np.searchsorted(times[rows], at, "right") - 1, 0)]

    signs = table.parse_column(index)[0][rows[first_rows]]
    remark = f"the command is multiplied by {name}"
    if not (np.isin(signs, (-1, 0, 1)).all() and -1 in signs):
        moving = [code for code, level in enumerate(levels) if level.lower() not in _STOP_WORDS]
        if len(moving) > 2:
            raise InputError(
                f"{table.source}: the direction column {name} has the values "
                f"{format_list(levels.tolist(), 6)}; expected two, or -1, 0 and 1. "
                f"If it is not the command's sign, give --ignore {index + 1}"
            )
        # A direction pin has no inherent sign: forward is the level with the higher speed.
        speed_sums = np.bincount(sample_codes(log.time), log.speed, len(levels))
        moving.sort(key=lambda code: -speed_sums[code])
        signs = np.zeros(len(levels))
        signs[moving] = (1.0, -1.0)[: len(moving)]
        if len(moving) == 1 and speed_sums[moving[0]] < 0.0:
            signs = -signs
        remark = "direction: " + ", ".join(
            f"{name}={levels[code]} is {'forward' if signs[code] > 0 else 'reverse'}"
            for code in moving
        )
    command_time = np.union1d(log.command_time, times[rows])
    command_time = command_time[command_time >= log.command_time[0]]
    command = np.abs(log.sample_command(command_time)) * signs[sample_codes(command_time)]
    return replace(log, command_time=command_time, command=command).add_remark(remark)

"""Time `bp-pid fit` and the table reader, and fit the measured motors' logs.

Run it as `python -m benchmarks.tools_speed`. Each timed task is a process of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from openpyxl import Workbook
from scipy.signal import lfilter

from benchmarks.result_file import ResultTable, save_result
from bp_pid_controller.sim.fitting import fit_log

ROW_COUNTS = (10_000, 100_000)
FORMS = {
    "CSV": "log.csv",
    "Runs, unsigned": "runs.csv",
    "Position": "position.csv",
    "Pairs": "pairs.txt",
    "JSONL": "log.jsonl",
    "XLSX": "log.xlsx",
    "MCAP": "bag",
}
MEASURED_LOGS = {
    "JGA25-370": "jga25_370/log_20260601161623.csv",
    "UN 2026": "un_dcmotor_2026/DCmotor_prbs_open_exp.csv",
    "UN 2024": "un_dcmotor_2024/DCmotor_prbs_open_exp.csv",
    "Pololu 37D": "pololu_37d/square_12v.csv",
    "Brushless": "bldc_axis/trapezoid_prbs.csv",
}
TIME_LIBRARY = """
import sys, time
from bp_pid_controller.sim.fitting import fit_log
start = time.process_time()
fit_log(sys.argv[1])
print(time.process_time() - start)
"""


def write_logs(directory: Path, row_count: int) -> None:
    """Write a 1 kHz log in each form. Its command changes on every row, the slowest case."""
    rng, time = np.random.default_rng(0), np.arange(row_count) / 1e3
    command = rng.uniform(-1.0, 1.0, row_count // 400).repeat(400)
    command += rng.normal(0.0, 0.02, row_count)
    drive = np.sign(command) * np.maximum(np.abs(command) - 0.1, 0.0)
    true_speed = lfilter([0.0] * 13 + [0.375], [1.0, -0.9875], drive)
    speed = true_speed + rng.normal(0.0, 0.3, row_count)
    for name, output, columns in (
        ("log", "speed", (time, command, speed)),
        ("runs", "speed", (time + 3.0 * (time // 2.0), command, np.abs(speed))),
        ("position", "position", (time, command, np.floor(true_speed.cumsum() / 10.0))),
    ):
        path, header = directory / f"{name}.csv", f"time,command,{output}"
        np.savetxt(path, np.column_stack(columns), "%.6f", ",", header=header, comments="")
    names, rows = ["time", "command", "speed"], np.c_[time, command, speed].round(6).tolist()
    np.savetxt(directory / "pairs.txt", rows, "time:%.3f,command:%.6f,speed:%.6f")
    records = (json.dumps(dict(zip(names, row, strict=True))) for row in rows)
    (directory / "log.jsonl").write_text("\n".join(records))
    workbook = Workbook()
    for row in (names, *rows):
        workbook.active.append(row)
    workbook.save(directory / "log.xlsx")
    write_bag(directory / "bag", rows)


def write_bag(path: Path, rows: list[list[float]]) -> None:
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    store, kind = get_typestore(Stores.ROS2_JAZZY), "std_msgs/msg/Float64"
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as bag:
        topics = [bag.add_connection(t, kind, typestore=store) for t in ("/command", "/speed")]
        for seconds, *values in rows:
            for topic, value in zip(topics, values, strict=True):
                data = store.serialize_cdr(store.types[kind](value), kind)
                bag.write(topic, round(seconds * 1e9), data)


def time_fit(path: Path) -> tuple[float, float]:
    """Return the CPU time (s) of `fit_log` and of `bp-pid fit`."""

    def run_python(*arguments: object) -> str:
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    library_time, start = float(run_python("-c", TIME_LIBRARY, path)), os.times()
    run_python("-m", "bp_pid_controller.cli", "fit", path, "--plot", path.parent / "fit.png")
    end = os.times()
    command_time = end.children_user - start.children_user
    return library_time, command_time + end.children_system - start.children_system


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    rows: dict[str, list[str]] = {form: [form] for form in FORMS}
    for row_count in ROW_COUNTS:
        with tempfile.TemporaryDirectory() as directory:
            write_logs(Path(directory), row_count)
            for form, name in FORMS.items():
                rows[form].append("{:.2f}/{:.1f}".format(*time_fit(Path(directory, name))))
    tables = [ResultTable(["Log", *(f"{count:,} rows" for count in ROW_COUNTS)], rows.values())]
    if data := os.environ.get("BP_TEST_DATA"):
        fits = {name: fit_log(Path(data, "motor-logs", p))[1] for name, p in MEASURED_LOGS.items()}
        cells = [
            [name, f"{fit.time_constant * 1e3:.0f}", f"{fit.delay * 1e3:.0f}", f"{fit.fit:.1f}"]
            for name, fit in fits.items()
        ]
        tables.append(
            ResultTable(["Measured motor", "Time constant, ms", "Delay, ms", "Fit, %"], cells)
        )
    else:
        print("BP_TEST_DATA is not set: the measured motors are skipped")
    save_result(
        "tools_speed",
        title="Fitting logs",
        command="python -m benchmarks.tools_speed",
        method="""CPU seconds on one thread for `fit_log` / for `bp-pid fit` with imports and plot.
        The 1 kHz logs change their command on every row, the slowest case. Measured logs are
        fitted with no options.""",
        tables=tables,
    )


if __name__ == "__main__":
    main()

"""A motor's log, from a table or a bag."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bp_core.errors import InputError
from bp_core.table_options import TableOptions
from bp_pid_controller.sim.units import SPEED_UNITS

STANDSTILL_FRACTION = 0.15  # of the log's highest speed
GAP_PERIODS, MIN_GAP = 5.0, 0.05  # a gap exceeds this many sample periods, and this many seconds


@dataclass(frozen=True)
class LogOptions:
    """The options of `bp-pid fit` for reading a log. None leaves a choice to the reader."""

    time: str | None = None
    command: str | None = None
    speed: str | None = None
    position: str | None = None  # differentiated, instead of a speed
    direction: str | None = None  # gives the sign to an unsigned command
    time_unit: str | None = None
    speed_unit: str | None = None
    counts_per_revolution: float | None = None  # for a position or speed in encoder counts
    rate: float | None = None  # Hz, for a table with no times
    neutral: float | None = None  # the command for zero drive
    unsigned: bool | None = None  # whether the speed is a magnitude
    joint: str | None = None
    start: float | None = None  # s from the first speed sample
    end: float | None = None
    table: TableOptions = field(default_factory=TableOptions)


@dataclass(frozen=True)
class MotorLog:
    """Times are in seconds and non-decreasing. Each command holds until the next."""

    command_time: np.ndarray
    command: np.ndarray
    time: np.ndarray
    speed: np.ndarray
    command_name: str = "command"
    speed_name: str = "speed"
    speed_unit: str | None = None  # a key of SPEED_UNITS, or None if unknown
    resume_times: np.ndarray = field(default_factory=lambda: np.empty(0))  # after each gap
    is_idle_in_gaps: bool = False  # whether the command is known to be zero between runs
    neutral: float = 0.0  # already subtracted from `command`
    time_name: str = "time"
    row_count: int = 0  # rows or messages that were read
    remarks: tuple[str, ...] = ()  # skipped rows, and how the signals were interpreted

    @property
    def radians_per_second(self) -> float:
        """In one unit of the log's speed, which is assumed to be rad/s if it is unknown."""
        return SPEED_UNITS[self.speed_unit or "rad/s"]

    @cached_property
    def period(self) -> float:
        """The median time between speed samples (s)."""
        steps = np.diff(self.time)
        return float(np.median(steps[steps > 0.0])) if steps.any() else math.nan

    @cached_property
    def run_starts(self) -> np.ndarray:
        """The index of each run's first speed sample."""
        starts = np.unique(np.append(0, np.searchsorted(self.time, self.resume_times)))
        return starts[starts < len(self.time)]

    @property
    def run_ends(self) -> np.ndarray:
        """The index of each run's last speed sample."""
        return np.append(self.run_starts[1:], len(self.time)) - 1

    @property
    def duration(self) -> float:
        """In seconds, without the gaps."""
        return float((self.time[self.run_ends] - self.time[self.run_starts]).sum())

    @cached_property
    def starts_at_standstill(self) -> np.ndarray:
        """For each run."""
        return np.abs(self.speed[self.run_starts]) <= STANDSTILL_FRACTION * np.abs(self.speed).max()

    def sample_command(self, times: np.ndarray) -> np.ndarray:
        """Return the command that is held at each of `times`."""
        return self.command[np.maximum(np.searchsorted(self.command_time, times, "right") - 1, 0)]

    def add_remark(self, remark: str) -> "MotorLog":
        return replace(self, remarks=(*self.remarks, remark))

    def split_at_gaps(self) -> "MotorLog":
        steps = np.diff(self.time)
        return replace(self, resume_times=self.time[1:][steps > compute_gap_threshold(steps)])

    def select_interval(self, start: float | None, end: float | None) -> "MotorLog":
        """Return the part between two times, in seconds from the first speed sample."""
        limits = self.time[0] + np.array([start or 0.0, math.inf if end is None else end])
        first, last = np.searchsorted(self.time, limits)
        if last <= first:
            span = self.time[-1] - self.time[0]
            raise InputError(f"--start and --end leave nothing of the log's {span:.4g} s")
        return self.select_samples(first, last)

    def select_samples(self, start: int, stop: int) -> "MotorLog":
        """Return a slice of the speed samples, with the commands of that interval."""
        time = self.time[start:stop]
        first, last = np.searchsorted(self.command_time, time[[0, -1]], side="right")
        commands = slice(max(first - 1, 0), max(last, 1))
        return replace(
            self,
            command_time=self.command_time[commands],
            command=self.command[commands],
            time=time,
            speed=self.speed[start:stop],
        )

    def describe(self) -> list[str]:
        """Return lines that say what was read."""
        run_count = len(self.run_starts)
        runs = f" in {run_count} runs, split at gaps" if run_count > 1 else ""
        return [
            f"Read {self.row_count} rows: {len(self.time)} speed samples over "
            f"{self.duration:.4g} s{runs}",
            f"  time: {self.time_name}; command: {self.command_name}; speed: {self.speed_name}",
            *(f"  {remark}" for remark in self.remarks),
        ]


def compute_gap_threshold(steps: np.ndarray) -> float:
    """Return the longest time step (s) within a run. A percentile allows for batched samples."""
    steps = steps[steps > 0.0]
    period = np.sort(steps)[int(0.95 * (len(steps) - 1))] if len(steps) else 0.0
    return max(GAP_PERIODS * float(period), MIN_GAP)

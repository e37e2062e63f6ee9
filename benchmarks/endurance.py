"""Days under a repeating load: python -m benchmarks.endurance [--days 30]

The exit status is 1 after a fault, drift of the error, or growth of memory.
"""

import argparse
import gc
import random
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from tqdm import trange

from benchmarks.result_file import ResultTable, save_result
from bp_pid_controller import BpPid
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.presets import preset

RATE = 20.0  # Hz
HOURS_PER_DAY, HOUR = 24, 3600  # s
MAX_ERROR_RATIO = 1.15  # of any day to the first
MAX_BLOCK_GROWTH = 200  # of Python's memory blocks; a leak of one a minute is 1440 a day
METHOD = """
    `bp` on the preset `pololu_37d` at 20 Hz, with noise and a once-a-turn load of 12 % of stall
    torque. Every day repeats one schedule: random setpoints and stops of 5 to 120 s, with every
    sixth hour at constant speed. Distances are from the initial weights.
"""


class DayResult(NamedTuple):
    error: float  # mean, as a fraction of top speed
    acceleration: float  # identified, over the true one
    gain_distance: float  # of the gain network's weights
    load_distance: float  # of the load network's


class EnduranceRun:
    def __init__(self) -> None:
        motor = preset("pololu_37d")
        self._top_speed = motor.top_speed
        self._true_acceleration = motor.stall_torque / motor.inertia
        noise, load = 0.003 * motor.top_speed, 0.12 * motor.stall_torque
        self._motor = Motor(replace(motor, speed_noise=noise, periodic_load_torque=load))
        self.pid = BpPid(motor.top_speed)
        self._initial_weights = self._get_weights()
        self._measurement = 0.0

    def run_day(self) -> DayResult:
        rng, error = random.Random(0), 0.0
        for hour in range(HOURS_PER_DAY):
            remaining = HOUR
            while remaining:
                duration = min(rng.randint(5, 120), remaining)
                setpoint = rng.choice([1.0, 1.0, -1.0, 0.0]) * rng.uniform(0.1, 0.75)
                if hour % 6 == 3:
                    duration, setpoint = HOUR, 0.5
                error += self._hold_setpoint(setpoint * self._top_speed, duration)
                remaining -= duration
        pairs = zip(self._get_weights(), self._initial_weights, strict=True)
        return DayResult(
            error / (HOURS_PER_DAY * HOUR * self._top_speed),
            self.pid.motor.acceleration / self._true_acceleration,
            *(float(np.linalg.norm(now - initial)) for now, initial in pairs),
        )

    def _hold_setpoint(self, setpoint: float, duration: float) -> float:
        """Return the integral of the absolute error."""
        motor, step, measurement = self._motor, self.pid.step, self._measurement
        error, dt = 0.0, 1.0 / RATE
        for _ in range(round(duration * RATE)):
            measurement = motor.step(step(setpoint, measurement, dt), dt)
            error += abs(motor.speed - setpoint)
        self._measurement = measurement
        return error * dt

    def _get_weights(self) -> tuple[np.ndarray, np.ndarray]:
        learned = self.pid.snapshot()["learned"]
        return np.array(learned["weights"]), np.array(learned["load_network"]["weights"])


def _save_table(table: ResultTable, day_count: int) -> None:
    command = f"python -m benchmarks.endurance --days {day_count}"
    save_result("endurance", title="Endurance", command=command, method=METHOD, tables=[table])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    day_count = parser.parse_args().days
    if day_count < 1:
        parser.error(f"--days must be at least 1, not {day_count}")

    loop = EnduranceRun()
    # Preallocated, so that the results do not count as growth.
    results = np.zeros((day_count, len(DayResult._fields)))
    block_counts = np.zeros(day_count, dtype=int)
    for day in trange(day_count, unit="day", disable=None):
        results[day] = loop.run_day()
        gc.collect()
        block_counts[day] = sys.getallocatedblocks()
        if loop.pid.fault:
            print(f"fault on day {day + 1}: {loop.pid.fault}")
            name = loop.pid.fault.partition(":")[0]
            table = ResultTable(["Day", "False fault"], [[day + 1, name]], "The run ended early.")
            _save_table(table, day_count)
            return 1
    error_ratio, growth = results[:, 0].max() / results[0, 0], block_counts[-1] - block_counts[0]
    rows = [
        [day + 1, f"{100 * results[day, 0]:.3f}", *(f"{value:.2f}" for value in results[day, 1:])]
        for day in sorted({0, (day_count - 1) // 2, day_count - 1})
    ]
    header = ["Day", "Error, %", "Acceleration/true", "Gain distance", "Load distance"]
    caption = "No fault."
    if day_count > 1:
        caption += (
            f" The worst day's error is {error_ratio:.2f} times the first's; memory grew by"
            f" {growth} blocks."
        )
    _save_table(ResultTable(header, rows, caption), day_count)
    return int(error_ratio > MAX_ERROR_RATIO or growth > MAX_BLOCK_GROWTH)


if __name__ == "__main__":
    sys.exit(main())

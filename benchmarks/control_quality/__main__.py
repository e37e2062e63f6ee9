"""Compare every tuner with fixed PIDs: python -m benchmarks.control_quality"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from tqdm import tqdm

if not (find_spec("numba") and find_spec("simple_pid")):
    sys.exit("this needs the benchmarks extra: pip install -e '.[benchmarks]'")

from benchmarks.control_quality import plants, report
from benchmarks.control_quality.comparison import compare_controllers
from benchmarks.control_quality.repeating_load import create_load_table
from benchmarks.result_file import format_table, save_result

COMMAND = "python -m benchmarks.control_quality"
IMAGE_DIRECTORY = Path(__file__).parents[2] / "docs" / "images"
MOTORS_PER_KIND = 2
METHOD = """
    Each run is 50 s of steps, ramps, stops, loads and changes of inertia and supply; the first 15 s
    (*cold*) are scored separately. *Plain* error is mean |setpoint - true speed| plus 0.05 times
    the mean command change, in fractions of full scale. *Avoidable* error subtracts that of a
    controller that knows the motor and load exactly. Ratios are geometric means; the rest are
    medians over the runs. Overshoot counts steps over 10 % of top speed. Settling is to 5 % of the
    step (at least 2 % of top speed), load recovery to 2 % of top speed. Single runs vary twofold
    with small changes.

    The self-tuning laws get only `max_speed`, wrong by up to 40 %; `fixed` and the baselines get
    the true motor. The *best* fixed PID has feedforward, a filtered derivative and anti-windup,
    tuned by differential evolution on the scored run (cached in `~/.cache/bp_pid_controller`). The
    *expert's* PI follows Skogestad's rule.

    Motors: two unseen seeds of each kind in `sim/random_motors.py`, whose held-out kinds were
    inspected during design but never trained on; `bp-pid fit` models of five [real motors](#data),
    with `max_speed` 30 % low and high; and gym-electric-motor's DC motor, bare and with a flywheel.
"""
LOAD_METHOD = """
    The plain error of `bp` over that of `bp-frozen`, from 20 to 30 s after a cold start, on the
    presets at 100 Hz. The load is sinusoidal in shaft angle, at 1 to 4 Hz and 10 to 15 % of stall
    torque. The eccentric encoder has a 2 % speed ripple.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--motors", type=int, default=MOTORS_PER_KIND, help="of each simulated kind"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    options = parser.parse_args()

    trials = list(plants.create_simulated_trials(options.motors))
    data, has_gem = os.environ.get("BP_TEST_DATA"), find_spec("gym_electric_motor")
    if data:
        trials += plants.create_measured_trials(Path(data) / "motor-logs")
    else:
        print("Skipping the measured motors: BP_TEST_DATA is not set.", file=sys.stderr)
    if has_gem:
        trials += plants.create_gem_trials()
    else:
        print("Skipping gym-electric-motor, which is not installed.", file=sys.stderr)

    with ProcessPoolExecutor(options.jobs) as pool:
        load_future = pool.submit(create_load_table)
        results = list(tqdm(pool.map(compare_controllers, trials), total=len(trials), disable=None))
    tables, load_table = list(report.create_tables(results)), load_future.result()
    print(*report.describe_losses(results), sep="\n")
    if not (data and has_gem and options.motors == MOTORS_PER_KIND):
        for table in [*tables, load_table]:
            print(table.caption, format_table(table.header, table.rows), sep="\n")
        print("Not saved: this is not the standard set of motors.")
        return
    report.save_plots(results, IMAGE_DIRECTORY)
    images = {
        "Error by motor kind": "images/control-quality-kinds.png",
        "The worst run": "images/control-quality-worst.png",
    }
    save_result(
        "control_quality",
        title="Control quality",
        command=COMMAND,
        method=METHOD,
        tables=tables,
        images=images,
    )
    save_result(
        "control_repeating_load",
        title="Repeating loads",
        command=COMMAND,
        method=LOAD_METHOD,
        tables=[load_table],
    )


if __name__ == "__main__":
    main()

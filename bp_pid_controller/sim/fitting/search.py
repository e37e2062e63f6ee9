"""Selecting the model that best explains a log, and refusing a log that cannot identify one."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.ndimage import median_filter

from bp_core.errors import InputError
from bp_core.tables.table import format_list
from bp_pid_controller.sim.fitting.evidence import (
    Step,
    find_steps,
    measure_onset_lag,
    measure_response_sign,
)
from bp_pid_controller.sim.fitting.least_squares import LeastSquares, Shape, Solution, Terms
from bp_pid_controller.sim.fitting.log import MotorLog
from bp_pid_controller.sim.fitting.model import MotorFit, fill_command_gaps

MIN_SAMPLES = 20
# A longer log is decimated to these sizes for each stage. The reported fit uses all samples.
GRID_SAMPLES, SEARCH_SAMPLES, FINAL_SAMPLES = 4000, 40_000, 200_000
SEARCH_COMMANDS = 120_000
MAX_VALUE = 1e12  # beyond any unit in use
MIN_FIT = 30.0  # percent
MIN_EFFECT = 0.2  # of the largest command on the speed, over the speed's standard deviation
MAX_STANDARD_ERROR = 0.3  # of log(time constant)
MIN_LEVEL_CHANGE = 0.05  # of the command's range, for a second operating point
# A term is kept if it reduces the squared error by about this fraction.
TERM_PENALTIES = {"deadband": 0.01, "offset": 0.05, "bend": 0.15, "drift": 0.05}
MAX_DRIFT = 0.3  # of the gain, over the log
MIN_DRIFT_DURATION = 8.0  # time constants; in a shorter log, drift is collinear with the rise
ADVICE = "Log a few steps of the command, each held until the speed settles."
LINEAR: Terms = frozenset()


def fit_motor(log: MotorLog, max_command: float | None = None) -> MotorFit:
    """Fit by least squares on the simulated speed. `max_command` defaults to the log's largest."""
    if len(log.speed) < MIN_SAMPLES:
        raise InputError(f"the log has {len(log.speed)} speed samples; a fit needs {MIN_SAMPLES}")
    clean = remove_outliers(log)
    largest = float(np.abs(log.command).max())
    if max(largest, np.abs(clean.speed).max(initial=0.0)) > MAX_VALUE:
        raise InputError(f"{log.command_name} or {log.speed_name} exceeds {MAX_VALUE:g}")
    if max_command is not None and max_command < largest:
        raise InputError(f"max_command is {max_command:g}, but the log's reaches {largest:g}")
    max_command = max_command or largest
    _validate_excitation(clean)

    problem = LeastSquares(clean, max_command)
    changes_often = np.count_nonzero(np.diff(clean.command)) > SEARCH_COMMANDS
    search = problem.select_subset(
        SEARCH_SAMPLES, SEARCH_COMMANDS if changes_often else len(log.time)
    )
    best = _select_model(clean, search, problem.select_subset(GRID_SAMPLES, SEARCH_SAMPLES // 2))
    if len(search.time) < len(problem.time):
        search = problem.select_subset(FINAL_SAMPLES)
        best = search.refine(best.shape, best.terms, max_evaluations=2)
    fit = _evaluate(clean, problem, best, max_command)

    notes, steps = [], find_steps(clean, fit.noise)
    if steps:
        lag = measure_onset_lag(clean, fit.model_speed, steps)
        step_delay = max(fit.delay + lag, 0.0)
        # An earlier onset is no contradiction: the model's delay includes short lags.
        uncertainty = 2.0 * fit.time_constant * np.median([step.noise_ratio for step in steps])
        if lag > max(1.5 * clean.period, 0.5 * fit.delay, uncertainty):
            notes.append(
                f"Least squares gave a delay of {fit.delay * 1e3:.1f} ms, which the steps "
                "contradict: the model is refitted with theirs."
            )
            shape = best.shape._replace(delay=step_delay / clean.period)
            best = search.refine(shape, best.terms, fix_delay=True)
            fit = _evaluate(clean, problem, best, max_command)
        fit = replace(fit, step_delay=step_delay)
    _validate_fit(clean, fit, best.standard_error, steps)

    if fit.gain < 0.0:
        notes.append("Speed falls as the command rises: the encoder or the motor is reversed.")
    if abs(fit.drift) >= 0.005:
        notes.append(f"The gain drifts by {fit.drift:+.0%} over the log: the mean is given.")
    if not _has_two_magnitudes(log.command):
        notes.append("One level of command cannot show a deadband: it is counted in the gain.")
    if len(clean.time) < len(log.time):
        times = [f"{time:.4g}" for time in np.setdiff1d(log.time, clean.time)]
        count = len(log.time) - len(clean.time)
        notes.append(f"Left out {count} speed outlier(s), at {format_list(times, 10)} s.")
        fit = replace(fit, model_speed=np.interp(log.time, clean.time, fit.model_speed))
    extrapolations = _find_extrapolations(log, fit)
    notes += dict.fromkeys(extrapolations.values())
    return replace(fit, notes=tuple(notes), extrapolated=tuple(extrapolations))


def remove_outliers(log: MotorLog) -> MotorLog:
    """Drop each sample that is further from its neighbours than the whole range of speed."""
    medians = median_filter(log.speed, 5, mode="mirror")
    is_kept = np.abs(log.speed - medians) <= np.ptp(medians)
    return log if is_kept.all() else replace(log, time=log.time[is_kept], speed=log.speed[is_kept])


def find_initial_shape(problem: LeastSquares, terms: Terms) -> Shape:
    """Search a grid, since a periodic command gives the delay many local minima."""
    time_constants = np.linspace(math.log(problem.period), math.log(problem.duration), 9)
    delays = [0.0, *np.geomspace(0.5, max(problem.max_delay, 0.5), 13)]
    return problem.select_best((Shape(*pair) for pair in product(time_constants, delays)), terms)


def _select_model(log: MotorLog, problem: LeastSquares, grid: LeastSquares) -> Solution:
    def fit_terms(starts: list[Shape], *names: str) -> Solution:
        terms = frozenset(names)
        return problem.refine(problem.select_best(starts, terms), terms)

    linear = fit_terms([find_initial_shape(grid, LINEAR)])
    if not _has_two_operating_points(log, problem.decode(linear.shape)[0]):
        return _try_drift(problem, linear)
    offset_only = fit_terms(
        [find_initial_shape(grid, frozenset(["offset"])), linear.shape], "offset"
    )
    # In one direction of rotation, an offset and a deadband are equivalent.
    gain, offset, _ = problem.solve(offset_only.shape, offset_only.terms)[1]
    deadbands = (abs(offset) / (abs(gain) * problem.largest_command + 1e-300), 0.0, 0.1, 0.3)
    starts = [offset_only.shape._replace(deadband=min(deadband, 0.9)) for deadband in deadbands]
    deadband_only = fit_terms([*starts, linear.shape], "deadband")
    loaded = fit_terms([deadband_only.shape, offset_only.shape], "deadband", "offset")
    starts = [deadband_only.shape, deadband_only.shape._replace(deadband=0.15, bend=1.0)]
    bent = fit_terms(starts, "deadband", "bend")
    full = fit_terms([bent.shape, loaded.shape], "deadband", "offset", "bend")
    best = _select_cheapest(problem, linear, deadband_only, offset_only, loaded, bent, full)
    return best if _has_two_magnitudes(log.command) else _try_drift(problem, best)


def _select_cheapest(problem: LeastSquares, *solutions: Solution) -> Solution:
    def compute_cost(solution: Solution) -> float:
        penalties = (TERM_PENALTIES[term] + 10.0 / len(problem.time) for term in solution.terms)
        return math.log(solution.squared_error + 1e-10 * len(problem.time)) + sum(penalties)

    return min(solutions, key=compute_cost)


def _try_drift(problem: LeastSquares, best: Solution) -> Solution:
    """At one level, a gain that drifts as the motor warms would bias the time constant."""
    drifting = problem.refine(best.shape, best.terms - {"offset"} | {"drift"})
    gain, _, drift = problem.solve(drifting.shape, drifting.terms)[1]
    is_long = problem.duration > MIN_DRIFT_DURATION * problem.decode(drifting.shape)[0]
    is_plausible = is_long and abs(drift) < MAX_DRIFT * abs(gain)
    return _select_cheapest(problem, best, drifting) if is_plausible else best


def _has_two_operating_points(log: MotorLog, time_constant: float) -> bool:
    """Whether the command varies away from the ends of the runs.

    Otherwise an offset is collinear with the gain, and would let the fit explain drift instead.
    """
    starts, ends = log.time[log.run_starts], log.time[log.run_ends]
    margins = np.minimum(time_constant, (ends - starts) / 8.0)
    bounds = np.column_stack([starts + 2.0 * margins, ends - margins]).ravel()
    # Either signal may be the sparser one.
    times = np.concatenate([log.time, log.command_time])
    is_interior = np.searchsorted(bounds, times, "right") % 2 == 1
    commands = log.sample_command(np.append(times[is_interior], bounds))
    return bool(np.ptp(commands) > MIN_LEVEL_CHANGE * np.ptp(fill_command_gaps(log)[1]))


def _has_two_magnitudes(command: np.ndarray) -> bool:
    fractions = np.abs(command) / np.abs(command).max()
    return bool(((fractions > 0.02) & (fractions < 0.98)).any())


def _evaluate(log: MotorLog, problem: LeastSquares, best: Solution, max_command: float) -> MotorFit:
    residuals, (gain, offset, drift) = problem.solve(best.shape, best.terms)
    return MotorFit(
        gain,
        *problem.decode(best.shape),
        offset=offset,
        max_command=max_command,
        noise=float(np.diff(residuals).std() / math.sqrt(2.0)),
        fit=100.0 * (1.0 - math.sqrt(np.square(residuals).mean()) / problem.speed_std),
        model_speed=log.speed - residuals,
        drift=drift / gain if drift else 0.0,
    )


def _find_extrapolations(log: MotorLog, fit: MotorFit) -> dict[str, str]:
    """Return a note for each figure that lies beyond the logged commands."""
    magnitudes = np.abs(log.command)
    high = float(magnitudes.max())
    low = float(magnitudes[magnitudes > 0.02 * high].min())
    notes = {}
    if fit.max_command > 1.05 * high:
        notes["gain"] = notes["top_speed"] = (
            f"Gain and top speed are extrapolated: the log reaches {high:g} of a full command "
            f"of {fit.max_command:g}."
        )
    for name, is_beyond in (
        ("deadband", 0.0 < fit.deadband < low - 0.1 * high),
        ("offset", fit.offset and magnitudes.min() > 0.1 * high),
    ):
        if is_beyond:
            notes[name] = f"The {name} is extrapolated: the smallest drive logged is {low:g}."
    if log.command.min() >= 0.0 or log.command.max() <= 0.0:
        notes["other_direction"] = "The log has one direction only: the other is extrapolated."
    return notes


def _validate_excitation(log: MotorLog) -> None:
    if not len(log.speed) or np.ptp(log.speed) < 1.0 / MAX_VALUE:
        reason = f"{log.speed_name} never changes, so the motor never turned or is not sensed"
    elif not log.command.any():
        reason = f"{log.command_name} is always zero"
    elif not np.ptp(log.command) and not log.starts_at_standstill.any():
        reason = f"{log.command_name} never changes, and the motor does not start from standstill"
    elif not log.duration or log.command_time[0] >= log.time[-1]:
        reason = "no time passes between the first command and the last speed"
    else:
        return
    raise InputError(f"not enough excitation: {reason}. {ADVICE}")


def _validate_fit(log: MotorLog, fit: MotorFit, standard_error: float, steps: list[Step]) -> None:
    if fit.fit < MIN_FIT:
        reason = f"the command explains too little of the speed (fit {max(fit.fit, 0.0):.0f} %)"
    elif abs(fit.gain) * np.abs(log.command).max() < MIN_EFFECT * log.speed.std():
        reason = "the motor only coasts, and the command has no effect on it"
    elif fit.time_constant > log.duration:
        reason = "the log is shorter than the motor's time constant"
    elif fit.time_constant < log.period / 4.0:
        reason = "the motor settles between two samples, so it needs a faster log"
    elif standard_error > MAX_STANDARD_ERROR:
        reason = "the command moves too little or too slowly to show the time constant"
    elif measure_response_sign(steps) * np.sign(fit.gain) < -0.5:
        reason = (
            f"the fitted gain {fit.gain:.4g} has the opposite sign to the response at the steps"
        )
    else:
        return
    raise InputError(f"not enough excitation: {reason}. {ADVICE}")

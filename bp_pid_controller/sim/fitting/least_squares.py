"""Separable least squares: fitting the model with a given set of terms from a given start."""

import math
import sys
from collections.abc import Iterable
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from bp_pid_controller.sim.fitting.log import MotorLog
from bp_pid_controller.sim.fitting.model import Response

MAX_DELAY = 2.0  # s

Terms = frozenset[str]  # of "deadband", "offset", "bend" and "drift"


class Shape(NamedTuple):
    """The parameters that enter the model non-linearly, scaled for the search."""

    log_time_constant: float
    delay: float  # periods
    deadband: float = 0.0  # fraction of the largest command
    bend: float = 0.0  # log(1 + bend)


class Weights(NamedTuple):
    """The parameters that enter the model linearly."""

    gain: float  # at the middle of the log
    offset: float = 0.0
    drift: float = 0.0  # change of gain from the log's start to its end


class Solution(NamedTuple):
    shape: Shape
    terms: Terms
    squared_error: float
    standard_error: float  # of `shape.log_time_constant`


class LeastSquares:
    """For a given shape, the gain, the offset and each run's initial speed are linear."""

    def __init__(
        self, log: MotorLog, max_command: float | None = None, is_unsigned: bool = False
    ) -> None:
        self.period, self.duration = log.period, log.duration
        self.max_delay = min(MAX_DELAY, self.duration / 4.0) / self.period
        self.largest_command = float(np.abs(log.command).max())
        self._max_command = max_command or self.largest_command
        self._is_unsigned = is_unsigned
        # One step from standstill cannot tell an initial speed from a delay.
        self._fits_initial_speed = bool(np.ptp(log.command)) or len(log.run_starts) > 1
        self._middle_time, self._span = log.time[[0, -1]].mean(), np.ptp(log.time)
        self.speed_std = float(log.speed.std())
        self._set_samples(log, stride=1)

    def select_subset(self, max_samples: int, max_span: int = sys.maxsize) -> "LeastSquares":
        """Return a cheaper problem: `max_samples` of the most excited `max_span` samples."""
        log, span = self._log, max_span
        starts = range(0, len(log.time), span // 2)
        start = max(starts, key=lambda start: log.speed[start : start + span].std())
        start = max(min(start, len(log.time) - span), 0)
        part = log.select_samples(start, start + span)
        problem = copy(self)
        problem._set_samples(part, math.ceil(len(part.time) / max_samples))
        return problem

    def _set_samples(self, log: MotorLog, stride: int) -> None:
        self._log, self.time, self.speed = log, log.time[::stride], log.speed[::stride]
        self.response = Response(log, self._max_command)
        starts = np.unique(-(-log.run_starts // stride))
        self._run_starts = starts[starts < len(self.time)]
        self._run_lengths = np.diff(self._run_starts, append=len(self.time))
        self._elapsed = self.time - np.repeat(self.time[self._run_starts], self._run_lengths)

    def decode(self, shape: Shape) -> tuple[float, float, float, float]:
        """Return time constant (s), delay (s), deadband and bend."""
        return (
            math.exp(shape.log_time_constant),
            shape.delay * self.period,
            shape.deadband * self.largest_command,
            math.expm1(shape.bend),
        )

    def solve(self, shape: Shape, terms: Terms) -> tuple[np.ndarray, Weights]:
        """Return the residuals (measured less model), and the linear parameters."""
        values = self.decode(shape)
        response = self.response.simulate(self.time, *values)
        speed = np.copysign(self.speed, response) if self._is_unsigned else self.speed
        regressors = {"gain": response}
        if "offset" in terms:
            regressors["offset"] = np.ones(len(speed))
        if "drift" in terms:
            regressors["drift"] = response * (self.time - self._middle_time) / self._span
        rows = np.array([speed, *regressors.values()])
        norms = np.sqrt(np.einsum("ij,ij->i", rows[1:], rows[1:])) + 1e-300
        if self._fits_initial_speed:  # project out each run's free decay
            decay = np.exp(np.maximum(self._elapsed / -values[0], -50.0))
            initial = np.add.reduceat(rows * decay, self._run_starts, axis=1)
            initial /= np.add.reduceat(decay * decay, self._run_starts)
            rows -= np.repeat(initial, self._run_lengths, axis=1) * decay
        speed, basis = rows[0], rows[1:]
        gram = basis @ basis.T / norms / norms[:, None]
        weights = np.linalg.lstsq(gram, basis @ speed / norms, rcond=1e-10)[0] / norms
        return speed - weights @ basis, Weights(
            **dict(zip(regressors, weights.tolist(), strict=True))
        )

    def select_best(self, shapes: Iterable[Shape], terms: Terms) -> Shape:
        return min(shapes, key=lambda shape: np.square(self.solve(shape, terms)[0]).sum())

    def refine(
        self, start: Shape, terms: Terms, max_evaluations: int = 25, fix_delay: bool = False
    ) -> Solution:
        bounds = {
            "log_time_constant": (math.log(self.period / 20.0), math.log(20.0 * self.duration)),
            "delay": (start.delay, start.delay + 1e-6) if fix_delay else (0.0, self.max_delay),
            "deadband": (0.0, 0.95),
            "bend": (math.log(0.1), math.log(50.0)),
        }
        free = [name for name in bounds if name in terms or name not in Shape._field_defaults]
        low, high = np.array([bounds[name] for name in free]).T

        def make_shape(vector: np.ndarray) -> Shape:
            return start._replace(**dict(zip(free, vector.tolist(), strict=True)))

        result = least_squares(
            lambda vector: self.solve(make_shape(vector), terms)[0] / self.speed_std,
            np.clip([getattr(start, name) for name in free], low, high),
            bounds=(low, high),
            method="dogbox",
            x_scale="jac",
            ftol=1e-5,
            xtol=1e-6,
            max_nfev=max_evaluations,
        )
        standard_error = _estimate_standard_error(result.fun, result.jac[:, :2])
        return Solution(make_shape(result.x), terms, 2.0 * result.cost, standard_error)


def _estimate_standard_error(residuals: np.ndarray, jacobian: np.ndarray) -> float:
    """Return that of the first of two parameters, inflated for the residuals' autocorrelation."""
    squared_error = float(residuals @ residuals) + 1e-12 * len(residuals)
    correlation = min(max(float(residuals[1:] @ residuals[:-1]) / squared_error, 0.0), 0.98)
    first, second = jacobian.T
    orthogonal = first - second * (first @ second) / (second @ second + 1e-300)
    inflation = (1.0 + correlation) / (1.0 - correlation)
    return math.sqrt(inflation * squared_error / len(residuals) / (orthogonal @ orthogonal + 1e-30))

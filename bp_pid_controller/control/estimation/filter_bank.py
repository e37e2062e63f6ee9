"""Multiple-model estimation: filters that start from different priors, selected by likelihood.

An EKF converges only near its prior. One that expects a short delay explains a long one as a
heavy motor, and raises the gains just when it should lower them.
"""

from math import isnan, log, tau

from bp_pid_controller.control.estimation.adaptation_gate import FULL
from bp_pid_controller.control.estimation.ekf import MotorEkf
from bp_pid_controller.control.estimation.noise import NoiseEstimate
from bp_pid_controller.control.estimation.prior import Prior
from bp_pid_controller.control.filters import square
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.model.states import (
    CURVATURE,
    DAMPING,
    DELAY,
    FIRST_PARAMETER,
    FRICTION,
    INERTIA_RATIO,
    LAG,
    LOAD,
    LOG_ACCELERATION,
    LOG_RESONANCE,
    STATE_COUNT,
)
from bp_pid_controller.control.parameters import EstimatorParameters

FILTER_COUNT = 16
MAX_REPLAY_LENGTH = 128  # samples; with the longest delay it fits the history
REPLAY_BUDGET = 48  # filter updates in one sample
MAX_SELECTION_LENGTH = 750  # samples
MAX_HYPOTHESIS_RESONANCE = 1.2  # rad per sample
UNKNOWN_LOAD_VARIANCE = 0.04  # drive^2


class FilterBank:
    """`filters[0]` is the active filter, and the first `count` are running."""

    def __init__(
        self, parameters: EstimatorParameters, prior: Prior, noise: NoiseEstimate, history: History
    ) -> None:
        self._parameters = parameters
        self._prior = prior
        self._history = history
        self._filters: list[MotorEkf] = []
        for _ in range(FILTER_COUNT):
            self._filters.append(MotorEkf(parameters, prior, noise, history))
        self.active: MotorEkf = self._filters[0]
        self.count = 1
        self._age = self._replay_length = 0  # samples
        self._start_speed = self._start_load = 0.0

    def get_filter(self, index: int) -> MotorEkf:
        return self._filters[index]

    def start_selection(self, replay_length: int, speed: float, load: float) -> None:
        """Start every hypothesis `replay_length` samples ago, from that `speed` and `load`."""
        self.count, self._age = 1, 0
        self._replay_length = min(replay_length, MAX_REPLAY_LENGTH)
        self._start_speed, self._start_load = speed, load
        self.active.log_likelihood = 0.0
        self.add_hypothesis(0.0)
        self._set_prior(self.add_hypothesis(0.5), DELAY, 0.3)
        self._set_prior(self.add_hypothesis(1.0), LAG, 4.0)
        self._set_prior(self.add_hypothesis(1.0), DAMPING, 0.1)
        self._set_prior(self.add_hypothesis(2.0), CURVATURE, 1.0)
        self._add_inertia_hypothesis(log(2.0), 0.05, 1.0)
        self._add_inertia_hypothesis(log(0.3), 0.05, 4.0)
        self._add_elastic_hypothesis(0.4, 5.5)
        self._add_elastic_hypothesis(0.8, 18.0)

    def add_hypothesis(self, penalty: float) -> MotorEkf:
        """Return a filter at the prior. `penalty` is its negative log prior probability."""
        ekf = self.get_filter(self.count)
        self.count += 1
        ekf.reset_parameters()
        ekf.reset_motion(self._start_speed, self._start_load)
        if self._start_speed != 0.0:  # the load that held the motor at that speed is unknown
            ekf.set_state(LOAD, self._start_load, UNKNOWN_LOAD_VARIANCE)
        ekf.log_likelihood, ekf.backlog = -penalty, self._replay_length
        return ekf

    def add_delay_hypothesis(self, delay: float, lag: float) -> None:
        if delay + lag > 2.0 * self._prior.mean[DELAY]:
            ekf = self.add_hypothesis(0.6)
            self._set_prior(ekf, DELAY, delay)
            self._set_prior(ekf, LAG, max(lag, self._prior.mean[LAG]))

    def add_unknown_delay_hypotheses(self) -> None:
        period = self._prior.period
        self.add_delay_hypothesis(0.03 / period, 0.0)
        self.add_delay_hypothesis(0.1 / period, 0.0)
        self.add_delay_hypothesis(0.05 / period, 0.06 / period)

    def add_breakaway_hypotheses(self, command: float) -> None:
        """A load or friction has held the shaft until about this `command`."""
        self.add_hypothesis(1.0).set_state(LOAD, 0.7 * command, UNKNOWN_LOAD_VARIANCE)
        self._set_prior(self.add_hypothesis(1.5), FRICTION, 0.7 * abs(command))

    def add_active_copy(self, log_acceleration_change: float) -> None:
        ekf = self.add_hypothesis(0.0)
        for index in range(FIRST_PARAMETER, STATE_COUNT):
            change = log_acceleration_change if index == LOG_ACCELERATION else 0.0
            variance = max(self.active.get_variance(index), 0.1 * self._prior.variance[index])
            ekf.set_state(index, self.active.state[index] + change, variance)

    def _add_inertia_hypothesis(
        self, log_acceleration: float, damping: float, penalty: float
    ) -> None:
        ekf = self.add_hypothesis(penalty)
        ekf.set_state(LOG_ACCELERATION, log_acceleration, self._prior.variance[LOG_ACCELERATION])
        self._set_prior(ekf, DAMPING, damping)

    def stop_selection(self) -> None:
        self.count = 1

    def update_hypotheses(self, level: int, is_settled: bool) -> None:
        """Run the other filters over the newest sample, and a bounded part of their backlog."""
        step_count: int = REPLAY_BUDGET // self.count
        is_current = True
        for index in range(1, self.count):
            ekf = self.get_filter(index)
            ekf.backlog += 1
            for _ in range(min(ekf.backlog, step_count)):
                ekf.backlog -= 1
                measurement = self._history.measurements.get(ekf.backlog)
                ekf_level = FULL if self._age == 0 else level
                if not isnan(measurement):
                    ekf.correct(measurement, ekf_level, ekf.backlog)
                ekf.predict(ekf_level, ekf.backlog)
            is_current = is_current and ekf.backlog == 0
        if is_current:
            self._select_filter(is_settled)

    def _select_filter(self, is_settled: bool) -> None:
        parameters = self._parameters
        for index in range(2, self.count):  # one pass of insertion sort: the order changes slowly
            position = index
            while position > 1 and self._is_more_likely(position, position - 1, 0.0):
                self._swap_filters(position, position - 1)
                position -= 1
        # The active filter has not seen a replay, so its likelihood is not comparable after one.
        is_after_replay = self._age == 0 and self._replay_length > 0
        # At a constant setpoint, a wrong model can explain a varying load better than the true one.
        is_overtaken = not is_settled and self._is_more_likely(1, 0, parameters.switch_margin)
        if is_after_replay or is_overtaken:
            self._swap_filters(0, 1)
            self.active = self.get_filter(0)
        if is_after_replay:
            self.count -= 1
            self._swap_filters(1, self.count)
        self._age += 1
        self.count = min(self.count, 2 + 200 // (self._age + 20))
        while self.count > 1 and self._is_more_likely(0, self.count - 1, parameters.prune_margin):
            self.count -= 1
        if self._age > min(parameters.selection_time / self._prior.period, MAX_SELECTION_LENGTH):
            self.count = 1

    def _is_more_likely(self, index: int, other: int, margin: float) -> bool:
        difference = self.get_filter(index).log_likelihood - self.get_filter(other).log_likelihood
        return difference > margin

    def _swap_filters(self, index: int, other: int) -> None:
        self._filters[index], self._filters[other] = self._filters[other], self._filters[index]

    def _add_elastic_hypothesis(self, inertia_ratio: float, frequency: float) -> None:
        if tau * frequency * self._prior.period < MAX_HYPOTHESIS_RESONANCE:
            ekf = self.add_hypothesis(6.0)
            self._set_prior(ekf, INERTIA_RATIO, inertia_ratio)
            ekf.set_state(LOG_RESONANCE, log(tau * frequency), self._prior.variance[LOG_RESONANCE])

    def _set_prior(self, ekf: MotorEkf, index: int, mean: float) -> None:
        ekf.set_state(index, mean, max(self._prior.variance[index], square(0.25 * mean)))

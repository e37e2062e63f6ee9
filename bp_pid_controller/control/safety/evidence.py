"""Decides what is evidence that the feedback works, and anchors both speed bounds on it.

| Evidence                                             | Confirms                              |
|------------------------------------------------------|---------------------------------------|
| A rise in one direction                              | that direction, now, with its load    |
| A positive correlation with the command              | both, now, with the load and polarity |
| Counts at the setpoint, or settling on it            | both, now, with the load              |
| A fall on command, or counts short of the setpoint   | both, now, but no further load        |
| Any second movement                                  | both, as of the first                 |
"""

from math import inf, isnan

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import Debouncer, clip, get_sign
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.parameters import EnvelopeParameters
from bp_pid_controller.control.safety.correlation import CorrelationTest
from bp_pid_controller.control.safety.limits import Limits
from bp_pid_controller.control.safety.movement import MovementDetector
from bp_pid_controller.control.safety.response import ResponseFilter
from bp_pid_controller.control.safety.speed_bound import SpeedBound

MIN_COUNTED_FRACTION = 0.2  # of the setpoint; stray counts stay below it
MAX_IDENTIFIED_NOVELTY = 0.5


class EvidenceMonitor:
    def __init__(
        self, parameters: EnvelopeParameters, estimate: Estimate, history: History, limits: Limits
    ) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self._limits = limits
        self.response = ResponseFilter(parameters, estimate)
        self.movement = MovementDetector(parameters, self.response)
        self.correlation = CorrelationTest(parameters, history, estimate, self.response)
        self.forward = SpeedBound(parameters, estimate, history, self.response, 1.0)
        self.backward = SpeedBound(parameters, estimate, history, self.response, -1.0)
        self.is_confirmed = False  # the sensor has followed the command, with the right sign
        self.reversal_count = 0  # of separate occasions on which it had the wrong one
        self.is_testing = False  # a test signal sets the command
        self.is_checking_polarity = False  # until the correlation test has confirmed it
        self._is_anchored = False
        self._evidence_age: float = inf  # s
        self._steadiness = Debouncer(parameters.max_silent_time)
        self._correction = self._unobserved_time = self._law_load = 0.0

    def invalidate(self) -> None:
        """Treat the motor as unknown from the next `restart`."""
        self.is_confirmed = self._is_anchored = self.is_checking_polarity = False
        self.reversal_count = 0

    def restart(self, speed: float) -> None:
        """Continue at a measured `speed`. A pause is no evidence, so an open residual remains."""
        response, self._correction = self.response, 0.0
        shift = speed - response.speed
        response.restart(speed)
        self.correlation.reset()
        self.movement.restart()
        has_changed = (
            self.is_confirmed and abs(shift) > response.threshold + self._estimate.noise_peak
        )
        if self._is_anchored and self.get_silent_time() > 0.0 and not has_changed:
            self._apply_offset(shift)
            if abs(speed) < response.threshold:
                self.forward.rise.rest_time = self.backward.rise.rest_time = inf
        elif self.is_confirmed:
            self._confirm()
        else:
            self.forward.anchor_unknown()
            self.backward.anchor_unknown()
        self._is_anchored = True

    def observe(self, measurement: float, is_outlier: bool, law_load: float, dt: float) -> None:
        """Look for evidence in `measurement`, which is NaN if there is none."""
        self.forward.has_responded = self.backward.has_responded = False
        self.movement.begin_sample(is_outlier, dt)
        self._law_load = law_load
        self._unobserved_time += dt
        if not isnan(measurement):
            self._observe_measurement(measurement, self._unobserved_time)
            self._unobserved_time = 0.0
        self._test_correlation(is_outlier)

    def accept_speed(self, load: float) -> None:
        """The sensor works. `load` counts only as far as the motor has been seen to carry it."""
        self.forward.accept_speed(self._correction, load)
        self.backward.accept_speed(self._correction, -load)
        self.reversal_count, self._evidence_age = 0, 0.0

    def advance(self) -> None:
        self.forward.advance()
        self.backward.advance()

    def get_bound(self, direction: float) -> SpeedBound:
        return self.forward if direction >= 0.0 else self.backward

    def get_silent_time(self) -> float:
        return max(self.forward.silent_time, self.backward.silent_time)

    def get_response_time(self) -> float:
        """Return the time within which a healthy motor responds to a command."""
        estimate = self._estimate
        known = 1.5 * estimate.dead_time * estimate.period + self.response.refresh_time
        unknown = self._parameters.max_delay * (estimate.novelty if self.is_confirmed else 1.0)
        return max(known, unknown, self._parameters.min_response_time)

    def is_identified(self) -> bool:
        return self.is_confirmed and self._estimate.novelty < MAX_IDENTIFIED_NOVELTY

    def is_settling(self) -> bool:
        return self.is_confirmed and self.movement.is_settling()

    def is_polarity_uncertain(self) -> bool:
        bound = self.get_bound(-self.response.speed)
        is_opposed = (self.is_testing or bound.silent_time > 0.0) and bound.is_opposed()
        return is_opposed or self.is_checking_polarity or not self.is_confirmed

    def _observe_measurement(self, measurement: float, dt: float) -> None:
        forward, backward, estimate = self.forward, self.backward, self._estimate
        innovation = measurement - estimate.measurement
        self._correction = clip(estimate.speed_gain, 0.0, 1.0) * innovation
        self.response.update(measurement, dt, self.get_silent_time(), self.is_confirmed)
        forward.observe(dt)
        backward.observe(dt)
        # Pulses let the prediction fall back, so its peak is what the sensor has failed to show.
        peak = max(forward.prediction.peak, backward.prediction.peak)
        residual = max(forward.residual, backward.residual)
        self.movement.update(residual, peak if self.is_testing else residual, self.is_testing, dt)
        opposed = self.get_bound(-self.response.speed)
        is_commanded = self.is_testing or opposed.direction * self._limits.target > 0.0
        if opposed.rise.has_reversed and opposed.silent_time > 0.0 and is_commanded:
            self.reversal_count += 1
            self.correlation.reset()
        if not self.is_confirmed:
            if forward.has_started() or backward.has_started():
                self._confirm()
            return
        if not self.is_identified():  # the estimate is still leaving its prior
            self._accept_model()
        if self.movement.follows_outlier():
            self._apply_offset(0.0)
        if self._is_counting():
            self._accept_counts()
            return
        self._update_anchor(forward)
        self._update_anchor(backward)
        self._update_settling(dt)
        if forward.has_responded and backward.has_responded and not self.is_checking_polarity:
            self.reversal_count = 0

    def _test_correlation(self, is_outlier: bool) -> None:
        is_needed = self.is_testing or self.get_silent_time() > self.response.settling_time
        is_following = self.response.speed * get_sign(self._limits.target) > self.response.threshold
        if self.is_confirmed and (is_following or not is_needed):
            self.reversal_count = 0
        if is_outlier or self.response.is_dropout or self.is_settling() or not is_needed:
            self.correlation.reset()
            return
        sign = self.correlation.update(self.get_response_time(), self.is_testing)
        if sign > 0.0 and self.reversal_count > 0:
            self.reversal_count -= 1
        elif sign > 0.0:
            self._confirm()
        elif sign < 0.0 and (self.reversal_count > 0 or self.is_polarity_uncertain()):
            # In closed loop, the onset of a load looks the same.
            self.reversal_count = self.reversal_count + 1 if self.is_testing else 1

    def _is_counting(self) -> bool:
        """Whether an encoder counts on at the setpoint, or below one count a sample toward it."""
        response, target = self.response, self._limits.target
        if response.count_direction * target <= 0.0 or self.is_polarity_uncertain():
            return False
        is_slow = (
            MIN_COUNTED_FRACTION * abs(target) < abs(response.speed) < self._estimate.noise_peak
        )
        return is_slow or abs(response.speed - target) < response.threshold

    def _accept_counts(self) -> None:
        """A motor that does not fall short of its setpoint carries its load."""
        if abs(self.response.speed) < abs(self._limits.target):
            self.accept_speed(self._estimate.steady_load)
        else:
            self._accept_load()

    def _update_settling(self, dt: float) -> None:
        """Evidence comes in a transient, with a rough load. Renew it once the speed settles."""
        response, target, timeout = (
            self.response,
            self._limits.target,
            self._parameters.max_silent_time,
        )
        has_responded = self.forward.has_responded or self.backward.has_responded
        self._evidence_age = 0.0 if has_responded else self._evidence_age + dt
        is_on_target = abs(response.speed - target) < response.threshold < 0.5 * abs(target)
        is_steady = is_on_target and not (has_responded or self.is_testing)
        if self._steadiness.update(is_steady, dt) and self._evidence_age < 3.0 * timeout:
            self._accept_load()
            self._evidence_age = inf

    def _update_anchor(self, bound: SpeedBound) -> None:
        if self.movement.follows_dropout():
            if bound.rise.has_risen:
                bound.accept_speed(self._correction, self._compute_load(bound.direction))
            bound.raise_to_measurement(self._correction)
            return
        if bound.rise.has_risen:
            if not self.is_polarity_uncertain():
                self._accept_model()
            bound.accept_rise(self._correction, self._compute_load(bound.direction))
            return
        if self.movement.has_moved:
            bound.accept_movement(self.movement, self._compute_load(bound.direction))
        bound.raise_to_measurement(self._correction)

    def _confirm(self) -> None:
        self._accept_model()
        self._accept_load()
        self.is_confirmed, self.is_checking_polarity, self.reversal_count = True, False, 0
        self._evidence_age = 0.0

    def _accept_load(self) -> None:
        if self.movement.follows_dropout() and self.is_confirmed:
            self.accept_speed(self._estimate.steady_load)
            return
        self.forward.accept_load(self._correction, self._estimate.steady_load)
        self.backward.accept_load(self._correction, -self._estimate.steady_load)

    def _accept_model(self) -> None:
        self.forward.accept_model()
        self.backward.accept_model()

    def _apply_offset(self, shift: float) -> None:
        self.forward.apply_offset(shift)
        self.backward.apply_offset(shift)

    def _compute_load(self, direction: float) -> float:
        """After a large load step, the law's observer is far ahead of the filter."""
        estimate = self._estimate
        load, fast_load = direction * estimate.steady_load, direction * self._law_load
        noise = estimate.noise_std / (estimate.acceleration * estimate.period * estimate.dead_time)
        return fast_load if fast_load - load > self._parameters.min_load_lead + noise else load

"""The safety envelope: authority needs evidence.

A dead encoder, a blocked shaft and an unpowered driver all look alike. In each direction the
command is bounded so that the open-loop model stays within a margin of the setpoint.
"""

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip
from bp_pid_controller.control.parameters import EnvelopeParameters
from bp_pid_controller.control.safety.evidence import EvidenceMonitor
from bp_pid_controller.control.safety.limits import (
    MOVING_SPEED,
    Limits,
    compute_overspeed_threshold,
)
from bp_pid_controller.control.safety.speed_bound import SpeedBound


class Envelope:
    def __init__(
        self,
        parameters: EnvelopeParameters,
        estimate: Estimate,
        limits: Limits,
        evidence: EvidenceMonitor,
    ) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self._limits = limits
        self.evidence = evidence

    def compute_speed_bound(self, bound: SpeedBound) -> float:
        parameters, limits = self._parameters, self._limits
        if not limits.is_signed and bound.direction != limits.direction:
            return -2.5 * MOVING_SPEED  # unsigned feedback would not show a reversal
        novelty = self._estimate.novelty if self.evidence.is_confirmed else 1.0
        # Strong damping means that the true top speed is below max_speed.
        margin = parameters.margin / clip(
            self._estimate.damping, 1.0, 1.0 / parameters.min_top_speed
        )
        margin += novelty * (parameters.unknown_margin - margin)
        target = max(bound.direction * limits.target, 0.0)
        ceiling = 0.5 * (limits.speed_limit + compute_overspeed_threshold(limits.speed_limit))
        if self.evidence.is_confirmed:
            return min(target + margin, ceiling)
        # The worst-case models are in units of the true top speed, which max_speed may exceed.
        return min(parameters.min_top_speed * target + margin, parameters.min_top_speed * ceiling)

    def compute_max_command(self, bound: SpeedBound, known_load: float) -> float:
        """Return the largest command in the direction of `bound`, the user's limits included."""
        speed = self.compute_speed_bound(bound)
        if not (self.evidence.is_testing or self.evidence.is_confirmed) and speed > 0.0:
            speed *= 1.0 - self._parameters.pulse_reserve
        limit = self._limits.get_limit(bound.direction)
        return min(bound.compute_max_command(speed, 1.0, known_load), limit)

    def is_unresponsive(self, bound: SpeedBound) -> bool:
        """Whether the residual has used half of the margin, and a response is overdue."""
        parameters, target = self._parameters, max(bound.direction * self._limits.target, 0.0)
        if (
            bound.silent_time == 0.0
            or bound.measured > target + 2.0 * self.evidence.response.threshold
        ):
            return False
        overdue_time = (
            bound.silent_time
            - self.evidence.get_response_time()
            - self.evidence.response.time_constant
        )
        margin = self.compute_speed_bound(bound) - target
        half_margin = 0.5 * clip(margin, 0.3 * parameters.margin, 0.4)
        # A law that stays clear of the envelope gets time to bring about a response by itself.
        is_near_bound = bound.get_highest_speed() > target + margin - half_margin
        timeout = (
            0.0 if is_near_bound or not self.evidence.is_confirmed else parameters.max_silent_time
        )
        return bound.residual > half_margin and overdue_time > timeout

    def is_drifting(self) -> bool:
        """Whether a model has left a steady measurement, as any does in time under torque drive."""
        evidence, parameters = self.evidence, self._parameters
        bound = evidence.get_bound(evidence.forward.residual - evidence.backward.residual)
        headroom = self.compute_speed_bound(bound) - bound.get_highest_speed()
        is_far = headroom < 0.3 * parameters.margin or bound.residual > 2.0 * parameters.margin
        return is_far and bound.silent_time > parameters.max_silent_time

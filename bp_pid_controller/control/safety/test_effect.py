"""The least change of speed that one phase of a test signal causes in a healthy motor."""

from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.model.process_model import MIN_DAMPING


class TestEffect:
    """Drives and the change are positive in the direction in which the phase acts."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self.change = 0.0  # speed
        self.rate = 0.0  # speed/s
        self._neutral_drive = self._damping = 0.0

    def restart(self, neutral_drive: float, damping: float) -> None:
        """`neutral_drive` would cause no change."""
        self.change, self._neutral_drive, self._damping = 0.0, neutral_drive, damping

    def advance(self, drive: float) -> None:
        estimate = self._estimate
        gain = min(estimate.acceleration * estimate.period, 1.0 / (estimate.damping + MIN_DAMPING))
        step = gain * (drive - self._neutral_drive - self._damping * self.change)
        self.change, self.rate = max(self.change + step, 0.0), step / estimate.period

    def compute_drive(self, change: float, duration: float) -> float:
        """Return the drive that approaches `change` with the time constant `duration` (s)."""
        rate = (change - self.change) / duration
        return self._neutral_drive + self._damping * change + rate / self._estimate.acceleration

"""A fault or a warning with its measured values. messages.py formats it, off the sample path."""

from math import inf

from bp_pid_controller.control.status import Fault, Warn

WARNING_HOLD_TIME = 2.0  # s for which a warning outlasts its cause


class Report:
    def __init__(self) -> None:
        self.code: Fault | Warn | None = None
        # The values when it was raised. What `value` and `limit` are depends on `code`.
        self.setpoint = self.speed = self.command = self.value = self.limit = 0.0
        self.remaining_time = 0.0

    def clear(self) -> None:
        self.code = None
        self.remaining_time = 0.0

    def advance(self, dt: float) -> None:
        self.remaining_time -= dt
        if self.remaining_time <= 0.0:
            self.clear()


class Reporter:
    """Holds the present fault and warning, and the sample that a new one would describe."""

    def __init__(self) -> None:
        self.fault = Report()
        self.warning = Report()
        self.setpoint = self.speed = self.command = 0.0

    def raise_fault(self, code: Fault, value: float, limit: float) -> None:
        self._fill(self.fault, code, value, limit)
        self.fault.remaining_time = inf

    def warn(self, code: Warn, value: float, limit: float) -> None:
        """A warning keeps its first values, and is not replaced while its cause lasts."""
        warning = self.warning
        if warning.code is not code:
            if warning.remaining_time > 0.75 * WARNING_HOLD_TIME:
                return
            self._fill(warning, code, value, limit)
        warning.remaining_time = WARNING_HOLD_TIME

    def _fill(self, report: Report, code: Fault | Warn, value: float, limit: float) -> None:
        report.code = code
        report.setpoint, report.speed, report.command = self.setpoint, self.speed, self.command
        report.value, report.limit = value, limit

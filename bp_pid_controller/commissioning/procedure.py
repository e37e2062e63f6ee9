"""The stages of commissioning, in order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from bp_core.errors import InputError
from bp_pid_controller import BpPid
from bp_pid_controller.commissioning.closed_loop import Verification, verify_closed_loop
from bp_pid_controller.commissioning.recorder import JointLog, Recorder, Result, Signal
from bp_pid_controller.commissioning.response import JointReport, analyse_response, measure_response
from bp_pid_controller.commissioning.signals import WiringError, hold_command
from bp_pid_controller.commissioning.wiring import Operator, check_wiring

# An ODrive reports that it is armed about 1 s before it forwards commands.
REST_DURATION = 1.3  # s
MAX_REST_SPEED = 0.5  # rad/s
MIN_RATE = 4.0  # Hz


class Procedure:
    """A stage raises `InputError` with every joint's problem once it has tested them all."""

    def __init__(self, recorder: Recorder, operator: Operator, speed_limit: float) -> None:
        self._recorder, self._operator, self._speed_limit = recorder, operator, speed_limit
        self._problems: list[str] = []
        self.reports: list[JointReport] = []
        self.verifications: list[Verification] = []

    def run(self, create_controllers: Callable[[Sequence[JointReport]], Sequence[BpPid]]) -> None:
        recorder, logs, speed_limit = self._recorder, self._recorder.logs, self._speed_limit
        self._operator.report_progress("[1/4] feedback at rest")
        self._run_concurrently([_measure_noise(log) for log in logs])

        wirings = []
        for log in logs:
            self._operator.report_progress(f"[2/4] wiring of {log.name}")
            with self._collect_problem(log):
                wirings.append(check_wiring(recorder, log, self._operator, speed_limit))
        self._raise_problems()

        self._operator.report_progress("[3/4] steps up to full speed, on all joints")
        measurements = self._run_concurrently(
            [measure_response(*pair, speed_limit) for pair in zip(logs, wirings, strict=True)]
        )
        for log, wiring, measurement in zip(logs, wirings, measurements, strict=True):
            with self._collect_problem(log):
                self.reports.append(analyse_response(log, wiring, measurement, speed_limit))
        self._raise_problems()

        self._operator.report_progress("[4/4] closed loop, on all joints")
        pairs = zip(self.reports, create_controllers(self.reports), strict=True)
        self.verifications = self._run_concurrently(
            [verify_closed_loop(report, pid, speed_limit) for report, pid in pairs]
        )

    def _run_concurrently(self, signals: Sequence[Signal[Result]]) -> list[Result]:
        def run_signal(log: JointLog, signal: Signal[Result]) -> Signal[list[Result]]:
            with self._collect_problem(log):
                return [(yield from signal)]
            return []

        logs = self._recorder.logs
        results = self._recorder.run_signals(
            {log: run_signal(log, signal) for log, signal in zip(logs, signals, strict=True)}
        )
        self._raise_problems()
        return [result for log in logs for result in results[log]]

    @contextmanager
    def _collect_problem(self, log: JointLog) -> Iterator[None]:
        try:
            yield
        except WiringError as error:
            self._problems.append(f"{log.name}: {error}")

    def _raise_problems(self) -> None:
        if self._problems:
            raise InputError("\n  ".join(["no config was written.", *self._problems]))


def _measure_noise(log: JointLog) -> Signal[None]:
    yield from hold_command(log, 0.0, REST_DURATION)
    speeds, rate = log.speeds[1:], (len(log.times) - 1) / log.time
    log.noise = float(np.std(speeds))
    if rate < MIN_RATE:
        raise WiringError(f"its feedback comes at {rate:.1f} Hz; raise that to 20 Hz or more.")
    if abs(np.mean(speeds)) > MAX_REST_SPEED + log.noise:
        raise WiringError(
            f"its feedback is {np.mean(speeds):.4g} under zero command. Stop the wheel or, if the "
            "field holds an angle or a count, set feedback.kind: position."
        )

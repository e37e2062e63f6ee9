"""Progress and questions on the terminal."""

import shutil
import sys
import time
from collections.abc import Collection, Mapping, Sequence

from bp_core.errors import InputError
from bp_pid_controller.commissioning.recorder import JointLog
from bp_pid_controller.commissioning.signals import WiringError

STATUS_PERIOD = 0.1  # s
YES_NO = {"y": "yes", "n": "no"}


class Console:
    """If it is not interactive, `reversed_joints` turn backward under a positive command."""

    def __init__(
        self, logs: Sequence[JointLog], is_interactive: bool, reversed_joints: Collection[str]
    ) -> None:
        self._logs = logs
        self._is_interactive, self._reversed_joints = is_interactive, reversed_joints
        self._has_terminal = sys.stdout.isatty()
        self._status_due = 0.0

    def report_progress(self, text: str) -> None:
        self.clear_status()
        print(text, flush=True)

    def show_speeds(self) -> None:
        """Keep a status line under the progress, on a terminal."""
        if self._has_terminal and time.monotonic() > self._status_due:
            self._status_due = time.monotonic() + STATUS_PERIOD
            text = "".join(
                f"  {log.name} {log.commands[-1]:+5.0%} {log.get_mean_speed(0.1):6.1f} rad/s"
                for log in self._logs
            )
            print(f"\r{text[: shutil.get_terminal_size().columns - 1]}\x1b[K", end="", flush=True)

    def clear_status(self) -> None:
        if self._has_terminal:
            print("\r\x1b[K", end="", flush=True)

    def confirm_start(self, speed_limit: float) -> None:
        names = ", ".join(log.name for log in self._logs)
        self.report_progress(
            f"This turns {names} in both directions, up to a command of "
            f"{max(log.max_command for log in self._logs):g} or {speed_limit:g} rad/s. "
            "Ctrl-C stops it."
        )
        if self._is_interactive and self._ask("Are the wheels off the ground?", YES_NO) == "n":
            raise InputError("put the robot on a stand first")

    def ask_if_moved(self, joint: str) -> bool | None:
        if not self._is_interactive:
            return None
        return self._ask(f"No feedback changed. Did {joint} move at all?", YES_NO) == "y"

    def ask_if_forward(self, joint: str, command: float) -> bool | None:
        if not self._is_interactive:
            return (command > 0.0) != (joint in self._reversed_joints)
        choices = YES_NO | {"o": "other wheel", "r": "repeat"}
        answer = self._ask(f"Did {joint} turn forward?", choices)
        if answer == "o":
            raise WiringError(
                "crossed wheels: its motor and encoder are both another wheel's. Exchange the "
                "wheels' cables, or their names in `joints`."
            )
        return None if answer == "r" else answer == "y"

    def read_line(self, prompt: str) -> str:
        self.clear_status()
        try:
            return input(prompt)
        except EOFError:
            raise InputError("no answer on standard input; --yes asks no questions") from None

    def _ask(self, question: str, choices: Mapping[str, str]) -> str:
        """Return a key of `choices`. Each is its word's first letter."""
        listed = ", ".join(f"[{word[0]}]{word[1:]}" for word in choices.values())
        while True:
            answer = self.read_line(f"{question} {listed}: ").strip().lower()
            if answer and choices.get(answer[0], "").startswith(answer):
                return answer[0]

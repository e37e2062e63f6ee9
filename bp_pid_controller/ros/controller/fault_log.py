"""Writing the samples before a fault to a CSV file that `bp-pid fit` reads."""

import re
import threading
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from bp_core.errors import InputError
from bp_core.files import atomic_write
from bp_pid_controller.ros.controller.motor_group import HISTORY_DURATION, Joint

HEADER = "time (s),setpoint (rad/s),speed (rad/s),command\n"
CLOSE_TIMEOUT = 2.0  # s; a hung disk must not keep the node from ending


class FaultLog:
    """Writes on threads, so that no disk delays the joints that are still braking."""

    def __init__(self, directory: Path, logger: Any) -> None:
        self._directory = directory
        self._logger = logger
        self._writers: list[threading.Thread] = []

    def save_history(self, joint: Joint) -> None:
        token = re.sub(r"\W+", "_", joint.name)
        path = self._directory / f"fault_{token}_{datetime.now():%Y%m%d_%H%M%S_%f}.csv"
        arguments = (joint.name, path, list(joint.history))
        writer = threading.Thread(target=self._write_samples, args=arguments, daemon=True)
        self._writers = [*filter(threading.Thread.is_alive, self._writers), writer]
        writer.start()

    def close(self) -> None:
        for writer in self._writers:
            writer.join(CLOSE_TIMEOUT)

    def _write_samples(self, name: str, path: Path, samples: Sequence[tuple[float, ...]]) -> None:
        try:
            with atomic_write(path) as file:
                file.write(HEADER)
                for time, target, speed, command in samples:
                    file.write(
                        f"{time - samples[0][0]:.6f},{target:.7g},{speed:.7g},{command:.7g}\n"
                    )
        except InputError as error:
            self._logger.warning(f"{name}: the fault log is not saved: {error}")
        else:
            self._logger.info(f"{name}: the last {HISTORY_DURATION:g} s are in {path}")

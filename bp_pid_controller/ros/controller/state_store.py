"""Restoring a node's learned state, and saving it on a thread so that no disk delays a command."""

import os
import queue
import shutil
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from bp_core.errors import InputError
from bp_core.files import expand_user_path
from bp_pid_controller import BpPid
from bp_pid_controller.ros.controller.state_file import SavedJoint, read_state, write_state

CLOSE_TIMEOUT = 2.0  # s; a hung disk must not keep the node from ending


class StateStore:
    """`problem` is None, or says what last went wrong with the file. Nothing here raises."""

    def __init__(self, path: str) -> None:
        self.path = expand_user_path(path)
        self.problem: str | None = None
        self._saved: dict[str, SavedJoint] = {}
        self._queue: queue.SimpleQueue[dict[str, SavedJoint] | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write_queued_states, daemon=True)
        self._writer.start()
        if os.path.isfile(self.path):
            try:
                self._saved = read_state(self.path)
            except InputError as error:
                self._back_up_file(str(error))

    def restore(self, name: str, pid: BpPid, settings: Mapping[str, Any]) -> bool:
        """Give `pid` what the joint `name` had learned under the same settings, if anything."""
        saved = self._saved.get(name)
        if saved is None:
            return False
        try:
            changed = [key for key, value in settings.items() if saved.settings.get(key) != value]
            if changed:
                raise InputError(f"it was learned with another {', '.join(changed)}")
            pid.restore(saved.learned)
        except InputError as error:
            self._back_up_file(f"the state of '{name}' in {self.path} is not used: {error}")
            return False
        return True

    def save(self, joints: Mapping[str, SavedJoint]) -> None:
        """Start saving these joints. The file's other joints are kept."""
        self._saved = {**self._saved, **joints}
        self._queue.put(self._saved)

    def close(self) -> None:
        """Finish the last save."""
        self._queue.put(None)
        self._writer.join(CLOSE_TIMEOUT)

    def _write_queued_states(self) -> None:
        while (joints := self._queue.get()) is not None:
            if joints is not self._saved:
                continue  # a newer state is queued
            try:
                write_state(self.path, joints)
                self.problem = None
            except InputError as error:
                self.problem = f"what was learned is not saved: {error}"

    def _back_up_file(self, reason: str) -> None:
        """Keep a copy of a file that the next save would overwrite."""
        self.problem = f"{reason}; starting from defaults"
        backup_path = f"{self.path}.unused"
        with suppress(OSError):
            shutil.copyfile(self.path, backup_path)
            self.problem += f", with a copy kept as {backup_path}"

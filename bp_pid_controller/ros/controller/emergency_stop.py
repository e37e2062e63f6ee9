"""The `emergency_stop` input."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from bp_core.ros.discovery import AdaptiveSubscription, Profile, PublisherInfo
from bp_pid_controller.ros.controller.interface import EMERGENCY_STOP

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

DUPLICATE_WINDOW = 64  # messages


class EmergencyStop:
    """Calls `on_change` when the stop is set or released. `reason` is None while it is released.

    No one QoS matches a best-effort publisher, retransmits a lost message and gets a latched one,
    so there is a subscription for each kind of publisher that is present.
    """

    def __init__(self, node: "DeclaredNode", on_change: Callable[[bool], None]) -> None:
        self._logger = node.get_logger()
        self._on_change = on_change
        self._timeout = node.settings["emergency_stop_timeout"]
        self._topic = node.resolve_topic_name(EMERGENCY_STOP.name)
        self._received_at = -math.inf
        self._release_stamps: deque[int] = deque(maxlen=DUPLICATE_WINDOW)
        self.reason: str | None = None
        self._subscription = AdaptiveSubscription(
            node, EMERGENCY_STOP.name, self._receive, self._select_profiles
        )

    def update(self, now: float) -> None:
        """Call on every tick, and before the first sample."""
        self._subscription.update(now)
        if 0.0 < self._timeout < now - self._received_at:
            self._set_reason(f"no message on {self._topic} for {self._timeout:g} s")

    def _receive(self, message: Any, info: dict[str, int]) -> None:
        self._received_at = time.monotonic()
        stamp = info["source_timestamp"]
        if message.data:
            self._set_reason(f"{self._topic} is true")
        elif not stamp or stamp not in self._release_stamps:  # a late copy must release nothing
            self._release_stamps.append(stamp)
            self._set_reason(None)

    def _set_reason(self, reason: str | None) -> None:
        has_changed = (reason is None) != (self.reason is None)
        self.reason = reason
        if has_changed:
            self._on_change(reason is not None)

    def _select_profiles(self, publishers: Sequence[PublisherInfo]) -> set[Profile]:
        profiles = {Profile(EMERGENCY_STOP.type, is_reliable=True)}
        for node_name, profile in publishers:
            if profile.type_name == EMERGENCY_STOP.type:
                profiles.add(profile)
            else:
                self._logger.error(
                    f"type mismatch on {self._topic}: {node_name} publishes {profile.type_name}, "
                    f"and this node takes {EMERGENCY_STOP.type}"
                )
        return profiles

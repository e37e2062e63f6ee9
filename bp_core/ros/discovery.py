"""Who publishes on a topic, and subscriptions whose type and QoS follow that."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from bp_core.ros.fields import load_message_type
from bp_core.ros.ports import Channel

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

COUNT_PERIOD = 0.15  # s between counts of the publishers
QUERY_PERIOD = 3.0  # s between full queries while the count is constant; they cost ten times more
UNKNOWN_NODE = "_NODE_NAME_UNKNOWN_"  # a node's name is discovered later than its publishers


class Profile(NamedTuple):
    """The type and QoS of a publisher or a subscription."""

    type_name: str  # as in std_msgs/msg/Float64
    is_reliable: bool
    is_transient_local: bool = False


class PublisherInfo(NamedTuple):
    node_name: str  # fully qualified
    profile: Profile


def get_type_name(message_class: Any) -> str:
    return f"{message_class.__module__.partition('.')[0]}/msg/{message_class.__name__}"


def find_publishers(node: "DeclaredNode", topic: str) -> list[PublisherInfo]:
    """`topic` is a resolved name."""
    return [
        PublisherInfo(
            f"{info.node_namespace.rstrip('/')}/{info.node_name}",
            Profile(
                info.topic_type,
                info.qos_profile.reliability.name != "BEST_EFFORT",
                info.qos_profile.durability.name == "TRANSIENT_LOCAL",
            ),
        )
        for info in node.get_publishers_info_by_topic(topic)
    ]


class PublisherMonitor:
    """Keeps `publishers` up to date at a low cost."""

    def __init__(self, node: "DeclaredNode", topic: str) -> None:
        self._node = node
        self.topic: str = node.resolve_topic_name(topic)
        self.publishers: list[PublisherInfo] = []
        self._count_due = self._query_due = -math.inf

    def poll(self, now: float) -> bool:
        """Call on every tick. Return whether `publishers` has just been queried."""
        if now < self._count_due:
            return False
        self._count_due = now + COUNT_PERIOD
        if now < self._query_due and self._node.count_publishers(self.topic) == len(
            self.publishers
        ):
            return False
        self.publishers = find_publishers(self._node, self.topic)
        is_complete = not any(UNKNOWN_NODE in each.node_name for each in self.publishers)
        self._query_due = now + QUERY_PERIOD if is_complete else now
        return True


class AdaptiveSubscription:
    """One subscription for each profile that `select` returns for the topic's publishers."""

    def __init__(
        self,
        node: "DeclaredNode",
        topic: str,
        callback: Callable[..., None],
        select: Callable[[Sequence[PublisherInfo]], Collection[Profile]],
    ) -> None:
        self._node = node
        self._topic = topic
        self._callback = callback
        self._select = select
        self.monitor = PublisherMonitor(node, topic)
        self._subscriptions: dict[Profile, Any] = {}
        self._missing: set[Profile] = set()
        self.refresh()

    def update(self, now: float) -> None:
        """Call on every tick."""
        if self.monitor.poll(now) or self._missing:
            self.refresh()

    def refresh(self) -> None:
        """Call `select` again, and apply its result."""
        selected = set(self._select(self.monitor.publishers))
        obsolete = self._subscriptions.keys() - selected
        self._missing = selected - self._subscriptions.keys()
        for profile in obsolete:
            self._node.destroy_subscription(self._subscriptions.pop(profile))
        # Fast DDS allows a process one type for a topic, and frees the old one after this tick.
        while self._missing and not obsolete:
            profile = self._missing.pop()
            self._subscriptions[profile] = self._node.subscribe(
                Channel(self._topic, load_message_type(profile.type_name)),
                self._callback,
                reliable=profile.is_reliable,
                transient_local=profile.is_transient_local,
            )

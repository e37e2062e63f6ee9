"""audio_source_node: streams a microphone or a file."""

from __future__ import annotations

import time
from array import array
from typing import TYPE_CHECKING

from bp_classifier.ros import CHANNEL, FLOATS, SAMPLE_RATE
from bp_core.errors import InputError
from bp_core.files import expand_user_path
from bp_core.ros.interface import NodeInterface, Parameter, Topic
from bp_core.ros.run import run_node

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

CHUNK_SECONDS = 0.04
DISCOVERY_DELAY = 0.5  # s; a subscriber is discovered a little before messages reach it

INTERFACE = NodeInterface(
    "audio_source_node",
    "Streams a microphone, or plays a file once in real time and exits.",
    parameters=[
        Parameter("file", "", "Audio file, at any sample rate. Empty for the microphone."),
        Parameter("device", "", "A part of the microphone's name. Empty for the default."),
        SAMPLE_RATE,
        CHANNEL,
        Parameter(
            "wait_for", ("audio",), "A file starts once each of these topics has a subscriber."
        ),
    ],
    topics=[Topic("audio", FLOATS, "out", "Mono samples from -1 to 1, in chunks of about 40 ms.")],
)


class AudioSource:
    def __init__(self, node: DeclaredNode) -> None:
        # Imported once the signal handlers are installed: a shutdown during start-up is then clean.
        from bp_classifier.audio.sources import FileSource, Microphone

        self._node = node
        file, rate = node.settings["file"], node.settings["sample_rate"]
        channel = node.settings["channel"]
        self._source = (
            FileSource(expand_user_path(file), rate, channel)
            if file
            else Microphone(node.settings["device"], rate, channel)
        )
        topics = node.settings["wait_for"] if file else ()
        self._pending_topics = [node.resolve_topic_name(topic) for topic in topics]
        self._next_publish_time = 0.0
        self._publisher = node.advertise("audio", depth=100)
        node.on_tick(self._publish_chunk)
        node.on_stop(self._source.close)
        if self._pending_topics:
            node.get_logger().info(f"waiting for subscribers to {', '.join(self._pending_topics)}")

    def _publish_chunk(self) -> None:
        now = time.monotonic()
        if self._pending_topics:
            self._pending_topics = [
                name for name in self._pending_topics if not self._node.count_subscribers(name)
            ]
            self._next_publish_time = now + DISCOVERY_DELAY
        if now < self._next_publish_time:
            return
        self._next_publish_time = now + CHUNK_SECONDS * 0.9  # ticks are not exact
        if len(samples := self._source.read_samples()):
            self._publisher.publish(self._publisher.msg_type(data=array("f", samples.tobytes())))
        if self._source.is_finished:
            if not self._node.settings["file"]:
                raise InputError("the microphone has stopped: is it still plugged in?")
            self._node.get_logger().info("the file has ended")
            self._node.stop()


def main() -> None:
    run_node(INTERFACE, AudioSource)


if __name__ == "__main__":
    main()

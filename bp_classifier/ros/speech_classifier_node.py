"""speech_classifier_node: serves any trained model on a topic."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bp_classifier.audio import BYTE_FORMATS, DEFAULT_SENSITIVITY
from bp_classifier.ros import CHANNEL, FLOATS, LISTENING, RESULT, SAMPLE_RATE
from bp_core.ros.interface import NodeInterface, Parameter, Topic
from bp_core.ros.ports import Port
from bp_core.ros.run import run_node

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

AUDIO = Port("audio", "in", "Audio, for an audio model.", topic="audio", type=FLOATS, field="data")
FEATURES = Port(
    "features", "in", "One row, for a table model.", topic="features", type=FLOATS, field="data"
)
INTERFACE = NodeInterface(
    "speech_classifier_node",
    "Detects words in an audio stream, or classifies feature vectors.",
    parameters=[
        Parameter("model", "", "Model file. Empty for the shipped model."),
        Parameter(
            "threshold",
            None,
            "Minimum probability of a label. Unset, the model's own.",
            kind=float,
            minimum=0,
            maximum=1,
        ),
        Parameter(
            "sensitivity",
            DEFAULT_SENSITIVITY,
            "Higher misses fewer words and accepts more false ones.",
            minimum=0,
            maximum=1,
        ),
        SAMPLE_RATE,
        Parameter("channels", 1, "Interleaved audio channels.", minimum=1, maximum=64),
        CHANNEL,
        Parameter("byte_format", "s16le", "Of audio sent as bytes.", choices=tuple(BYTE_FORMATS)),
        Parameter("whole_clips", False, "Each audio message is one utterance, not a chunk."),
        Parameter("reliable", False, "Subscribe reliably; excludes best-effort publishers."),
        *AUDIO.parameters,
        *FEATURES.parameters,
    ],
    topics=[
        AUDIO.default_topic,
        FEATURES.default_topic,
        Topic("speech/label", "std_msgs/msg/String", "out", "Each result's label, or `unknown`."),
        Topic("speech/confidence", "std_msgs/msg/Float32", "out", "Its confidence, from 0 to 1."),
        RESULT,
        LISTENING,
    ],
)


def build_node(node: DeclaredNode) -> object:
    # Imported once the signal handlers are installed: a shutdown during start-up is then clean.
    from bp_classifier.ros.speech_classifier import SpeechClassifier

    return SpeechClassifier(node)


def main() -> None:
    run_node(INTERFACE, build_node)


if __name__ == "__main__":
    main()

"""The classifier's nodes, and the topics that they share."""

from dataclasses import replace

from bp_core.ros.interface import Parameter, Topic

FLOATS = "std_msgs/msg/Float32MultiArray"
SAMPLE_RATE = Parameter(
    "sample_rate", 16000, "Of the audio topic.", unit="Hz", minimum=4000, maximum=384000
)
CHANNEL = Parameter(
    "channel", None, "The one channel to use, from 0. Unset, their mean.", kind=int, minimum=0
)
RESULT = Topic(
    "speech/result",
    "std_msgs/msg/String",
    "out",
    "JSON: `label`, `confidence`, and every label's `probabilities`.",
)
LISTENING = Topic(
    "speech/listening",
    "std_msgs/msg/Bool",
    "out",
    "Whether input is arriving; 10 Hz.",
)


def make_input(topic: Topic) -> Topic:
    return replace(topic, direction="in")

import itertools
import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped
from sensor_msgs.msg import Image
from std_msgs.msg import Bool, Float32, Float32MultiArray, Float64, Int16MultiArray, String

from bp_classifier import train
from support.probe import BEST_EFFORT
from support.speech import RATE, join_phrases, join_words, read_word
from support.waiting import wait_until


def make_floats(values):
    return Float32MultiArray(data=[float(value) for value in values])


def start_classifier(ros, parameters):
    """The node and its labels, once its messages are known to arrive."""
    labels = ros.probe.record("speech/label", String)
    listening = ros.probe.record("speech/listening", Bool)
    node = ros.start("speech_classifier_node", parameters)
    listening.wait_for(count=5)
    return node, labels


def test_feature_vectors_are_classified_and_bad_ones_skipped(ros, tmp_path):
    rows = [f"{'ab'[n % 2]},{n % 2 + n / 100},{n % 3}" for n in range(30)]
    (tmp_path / "table.csv").write_text("\n".join(rows))
    train(tmp_path / "table.csv", epochs=60).model.save(tmp_path / "model")
    confidences = ros.probe.record("speech/confidence", Float32)
    node, labels = start_classifier(ros, {"model": str(tmp_path / "model"), "reliable": True})
    for values in ([1, 2, 3], [], [np.nan, 1], *[[0.1, 1], [1.1, 1]] * 100):
        ros.probe.publish("features", make_floats(values))
    wait_until(lambda: len(labels) == len(confidences) == 200, "every result")
    assert [label.data for label in labels] == ["a", "b"] * 100
    assert all(0.5 < confidence.data <= 1 for confidence in confidences)
    assert "skipped a message: the model needs 2 features, not 3" in node.output
    assert node.stop() == 0


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (  # bytes from a best-effort publisher, as audio_common's messages carry them
            {"audio.type": "sensor_msgs/msg/Image"},
            lambda pcm: Image(data=pcm.tobytes()),
        ),
        (
            {"audio.type": "std_msgs/Int16MultiArray", "channels": 2, "channel": 1},
            lambda pcm: Int16MultiArray(data=np.column_stack([-pcm, pcm]).ravel().tolist()),
        ),
    ],
    ids=["bytes", "one_of_two_channels"],
)
def test_a_stream_of_any_message_type_gives_one_result_per_word(
    ros, test_data, parameters, message
):
    pcm = (join_words(test_data, ["left", "yes"]) * 32767).astype("<i2")
    publisher = ros.probe.publisher("audio", type(message(pcm[:2])), BEST_EFFORT)
    _, labels = start_classifier(ros, parameters)
    wait_until(publisher.get_subscription_count, "the classifier")
    for chunk in np.split(pcm, np.cumsum(np.random.default_rng(0).integers(1, 3000, 25))):
        publisher.publish(message(chunk))
    wait_until(lambda: len(labels) >= 2, "two results")
    assert [label.data for label in labels] == ["left", "yes"]


def test_whole_clips(ros, test_data):
    results = ros.probe.record("speech/result", String)
    start_classifier(ros, {"whole_clips": True, "reliable": True})
    for samples in (read_word(test_data, "no"), np.zeros(RATE)):
        ros.probe.publish("audio", make_floats(samples))
    wait_until(lambda: len(results) == 2, "two results")
    first, second = (json.loads(result.data) for result in results)
    assert (first["label"], second["label"]) == ("no", "unknown")
    assert first["confidence"] == first["probabilities"]["no"]


@pytest.mark.parametrize("killed_node", ["audio_source_node", "speech_classifier_node"])
def test_the_setpoint_goes_to_zero_when_a_node_dies(ros, tmp_path, killed_node):
    samples = np.pad(join_phrases("go", "marvin go", "marvin up"), (0, 100 * RATE))
    soundfile.write(tmp_path / "talk.wav", np.repeat(samples, 3), 3 * RATE)
    setpoints = ros.probe.record("setpoint", Float64)
    voice = ros.start("voice_command_node", {"motion_timeout": 0, "timeout": 2})
    setpoints.wait_for()
    source = {"file": str(tmp_path / "talk.wav"), "wait_for": ["audio", "speech/result"]}
    nodes = {
        "audio_source_node": ros.start("audio_source_node", source),
        "speech_classifier_node": ros.start("speech_classifier_node"),
    }
    setpoints.wait_for(lambda message: message.data == 15, count=5)
    nodes[killed_node].send_signal(signal.SIGKILL)
    setpoints.wait_for(lambda message: message.data == 0, count=5)
    assert [key for key, _ in itertools.groupby(m.data for m in setpoints)] == [0, 10, 15, 0]
    voice.wait_for_output("timed out: setpoint 0")


def test_the_voice_node_skips_malformed_results_and_ends_on_zero(ros):
    setpoints = ros.probe.record("setpoint", Float64)
    node = ros.start("voice_command_node", {"start_speed": 3, "timeout": 30, "wake_words": [""]})
    ros.probe.repeat("speech/listening", Bool(data=True))
    go = {"label": "go", "probabilities": {"go": 0.9, "stop": 0.0}}
    ros.probe.repeat("speech/result", String(data=json.dumps(go)))
    setpoints.wait_for(lambda message: message.data == 3)
    ros.probe.publish("speech/result", String(data="go"))
    node.wait_for_output("malformed result")
    assert node.stop() == 0
    wait_until(lambda: setpoints[-1].data == 0, "a last zero")


def test_a_missing_file_ends_a_node_with_a_message(ros):
    source = ros.start("audio_source_node", {"file": "absent.wav"})
    classifier = ros.start("speech_classifier_node", {"model": "absent.npz"})
    for node in (source, classifier):
        assert node.wait() == 1
        assert "cannot read absent" in node.output and "Traceback" not in node.output


@pytest.mark.parametrize("message_type", [Twist, TwistStamped])
def test_cmd_vel_drives_turns_and_times_out(ros, message_type):
    stamped = message_type is TwistStamped
    messages = ros.probe.record("cmd_vel", message_type)
    parameters = {"output": "cmd_vel", "stamped": stamped, "timeout": 30}
    node = ros.start("voice_command_node", parameters | {"turn_duration": 0.5, "motion_timeout": 2})
    ros.probe.repeat("speech/listening", Bool(data=True))

    def encode_result(word):
        probabilities = {"stop": 0.0, "marvin": 0.0, word: 0.9}
        return String(data=json.dumps({"label": word, "probabilities": probabilities}))

    timer = ros.probe.repeat("speech/result", encode_result("go"))
    node.wait_for_output("ignored 'go': say 'marvin' just before it")
    timer.cancel()
    wait_until(lambda: ros.probe.node.count_publishers("cmd_vel"), "the cmd_vel publisher")
    for word in ("stop", "marvin", "go", "marvin", "right"):
        ros.probe.publish("speech/result", encode_result(word))
    node.wait_for_output("motion_timeout of 2 s")
    messages.wait_for(lambda message: (message.twist if stamped else message) == Twist())
    twists = [message.twist if stamped else message for message in messages]
    velocities = [key for key, _ in itertools.groupby((t.linear.x, t.angular.z) for t in twists)]
    assert velocities[-3:] == [(0.2, -0.8), (0.2, 0.0), (0.0, 0.0)]


@pytest.mark.parametrize("name", ["audio_source_node", "speech_classifier_node"])
def test_slow_imports_wait_for_the_signal_handlers(name):
    code = f"import sys, bp_classifier.ros.{name}; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0

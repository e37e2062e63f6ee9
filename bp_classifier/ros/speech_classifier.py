"""The callbacks of speech_classifier_node."""

from __future__ import annotations

import json
import math
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from bp_classifier.audio.files import to_mono
from bp_classifier.audio.model import AudioClassifier, Utterance
from bp_classifier.audio.pcm import PcmDecoder
from bp_classifier.audio.stream import StreamDetector, compute_threshold
from bp_classifier.loading import load
from bp_classifier.prediction import Prediction
from bp_classifier.ros import LISTENING, RESULT
from bp_classifier.ros.speech_classifier_node import AUDIO, FEATURES
from bp_core.errors import InputError
from bp_core.ros.fields import make_array_reader

if TYPE_CHECKING:
    from bp_core.ros.node import DeclaredNode

AUDIO_TIMEOUT = 0.5  # s past the end of the last chunk, after which the audio has stopped
HEARTBEAT_PERIOD = 0.1  # s
QUEUE_DEPTH = 1000  # messages


class SpeechClassifier:
    def __init__(self, node: DeclaredNode) -> None:
        settings = node.settings
        self._node, self._log = node, node.get_logger()
        self._model = load(settings["model"] or None, settings["threshold"])
        self._rate = settings["sample_rate"]
        self._decoder = PcmDecoder(settings["byte_format"], settings["channels"])
        is_audio = isinstance(self._model, AudioClassifier)
        self._detector = None
        self._channel = settings["channel"]
        to_mono(np.zeros((0, settings["channels"])), self._channel)  # validates `channel`
        if isinstance(self._model, AudioClassifier):
            self._model.threshold = compute_threshold(
                self._model.threshold, settings["sensitivity"]
            )
            if not settings["whole_clips"]:
                self._detector = StreamDetector(self._model, self._rate)
        self._input_deadline = -math.inf
        self._was_listening = False

        self._label = node.advertise("speech/label", QUEUE_DEPTH)
        self._confidence = node.advertise("speech/confidence", QUEUE_DEPTH)
        self._result = node.advertise(RESULT.name, QUEUE_DEPTH)
        self._listening = node.advertise(LISTENING.name)
        channel = (AUDIO if is_audio else FEATURES).resolve_channel(settings)
        self._read_array = make_array_reader(channel.message_class, channel.field)
        self._scale, self._source_name = (
            channel.scale,
            f"field '{channel.field}' on {channel.topic}",
        )
        node.subscribe(channel, self._on_input, QUEUE_DEPTH, settings["reliable"])
        node.on_tick(self._publish_listening)
        self._log.info(f"listening on '{channel.topic}' for: {', '.join(self._model.labels)}")

    def _on_input(self, message: Any) -> None:
        try:
            values = self._read_array(message)
            if not len(values):
                raise InputError(f"{self._source_name} has 0 elements")
            seconds = self._classify_values(values)
        except InputError as error:
            self._log.warning(f"skipped a message: {error}", throttle_duration_sec=1.0)
            return
        self._input_deadline = time.monotonic() + seconds + AUDIO_TIMEOUT

    def _classify_values(self, values: np.ndarray) -> float:
        """Publish what a message completes, and return the seconds of audio in it."""
        model = self._model
        if not isinstance(model, AudioClassifier):
            self._publish_result(*model.explain(values * self._scale))
            return 0.0
        samples = to_mono(self._decoder.decode(values), self._channel) * self._scale
        if self._detector:
            self._publish_utterances(self._detector.push(samples))
        else:
            self._publish_result(*model.explain(samples, self._rate))
        return len(samples) / self._rate

    def _publish_listening(self) -> None:
        listening = time.monotonic() < self._input_deadline
        # Each wake-up of the executor costs more than a chunk of audio, so ticks are slowed down.
        for timer in self._node.timers:
            timer.timer_period_ns = round(HEARTBEAT_PERIOD * 1e9)
        self._listening.publish(self._listening.msg_type(data=listening))
        if self._was_listening and not listening and self._detector:
            self._publish_utterances(self._detector.flush())
        self._was_listening = listening

    def _publish_utterances(self, utterances: list[Utterance]) -> None:
        for utterance in utterances:
            self._log.info(f"detected {utterance.label} ({utterance.confidence:.2f})")
            self._publish_result(Prediction(*utterance[:2]), utterance.probabilities)

    def _publish_result(self, prediction: Prediction, probabilities: dict[str, float]) -> None:
        label, confidence = prediction
        result = {
            "label": label,
            "confidence": None if math.isnan(confidence) else confidence,
            "probabilities": probabilities,
        }
        self._result.publish(self._result.msg_type(data=json.dumps(result)))
        self._confidence.publish(self._confidence.msg_type(data=confidence))
        self._label.publish(self._label.msg_type(data=label))

"""From detected words to a motion command. Only stopping and slowing need no wake word."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bp_core.errors import InputError


@dataclass
class VoiceCommands:
    """Holds `setpoint` and `turn_direction`. `voice_command_node` documents the settings.

    Times are in seconds, on any monotonic clock.
    """

    wake_words: Sequence[str]
    start_words: Sequence[str]
    stop_words: Sequence[str]
    faster_words: Sequence[str]
    slower_words: Sequence[str]
    left_words: Sequence[str]
    right_words: Sequence[str]
    presets: Sequence[str]  # each "word=speed"
    start_speed: float
    speed_step: float
    max_speed: float
    start_threshold: float
    stop_threshold: float
    wake_timeout: float
    motion_timeout: float
    turn_duration: float

    def __post_init__(self) -> None:
        self.wake_words = [word for word in self.wake_words if word]
        presets = [_parse_preset(preset) for preset in self.presets]
        self._presets = dict(presets)
        words = [*self.wake_words, *self.start_words, *self.stop_words, *self.faster_words]
        words += [*self.slower_words, *self.left_words, *self.right_words]
        words += [word for word, _ in presets]
        for word in filter(None, words):
            if words.count(word) > 1:
                raise InputError(f"the word '{word}' is given more than one meaning")
        for name, speed in [("start_speed", self.start_speed), *presets]:
            if not abs(speed) <= self.max_speed:
                raise InputError(f"{name} is {speed:g}, beyond max_speed {self.max_speed:g}")
        self._motion_deadline = self._turn_deadline = math.inf
        self.stop_motion()

    @property
    def is_moving(self) -> bool:
        return bool(self.setpoint or self.turn_direction)

    def stop_motion(self) -> None:
        self.setpoint = 0.0
        self.turn_direction = 0  # 1 is left
        self._wake_deadline = -math.inf

    def check_timeouts(self, now: float) -> bool:
        """Ends a turn that is complete. Returns True if `motion_timeout` stopped the motion."""
        if now >= self._turn_deadline:
            self.turn_direction = 0
        has_expired = self.is_moving and now >= self._motion_deadline
        if has_expired:
            self.setpoint, self.turn_direction = 0.0, 0
        return has_expired

    def handle_word(self, label: str, probabilities: Mapping[str, float], now: float) -> str | None:
        """Acts on a detection, given every word's probability. Returns why, if it refuses."""
        self._require_known_word("stop_words", self.stop_words, probabilities)
        stop_probability = sum(probabilities.get(word, 0.0) for word in self.stop_words)
        if label in self.stop_words or stop_probability >= self.stop_threshold:
            self.stop_motion()
            return None
        probability = probabilities.get(label, 0.0)
        is_confident = probability >= self.start_threshold
        is_awake = not self.wake_words or now <= self._wake_deadline
        self._wake_deadline = -math.inf  # a wake word covers the next word only
        if label in self.wake_words and is_confident:
            self._wake_deadline = now + self.wake_timeout
            return None
        setpoint = self._compute_setpoint(label)
        turn_direction = (label in self.left_words) - (label in self.right_words)
        if setpoint is None and not turn_direction:
            return None
        setpoint = self.setpoint if setpoint is None else setpoint
        if not setpoint and not turn_direction:
            self.stop_motion()
            return None
        if setpoint * self.setpoint > 0 and abs(setpoint) < abs(self.setpoint):
            self.setpoint = setpoint  # slowing does not renew the motion
            return None
        if self.wake_words:
            self._require_known_word("wake_words", self.wake_words, probabilities)
        if not is_awake:
            return f"say '{self.wake_words[0]}' just before it"
        if not is_confident:
            return (
                f"probability {probability:.2f} is below start_threshold {self.start_threshold:g}"
            )
        self.setpoint, self.turn_direction = setpoint, turn_direction
        self._turn_deadline = now + self.turn_duration
        self._motion_deadline = now + (self.motion_timeout or math.inf)
        return None

    def _compute_setpoint(self, label: str) -> float | None:
        """None if the word does not concern the speed."""
        if label in self._presets:
            return self._presets[label]
        if label in self.start_words:
            return self.setpoint or self.start_speed
        steps = (label in self.faster_words and self.setpoint != 0) - (label in self.slower_words)
        if not steps:
            return None
        speed = min(round(abs(self.setpoint) + steps * self.speed_step, 9), self.max_speed)
        return math.copysign(speed, self.setpoint) if speed > 0 else 0.0

    def _require_known_word(
        self, name: str, words: Sequence[str], probabilities: Mapping[str, float]
    ) -> None:
        if not any(word in probabilities for word in words):
            self.stop_motion()
            raise InputError(
                f"the model knows none of the {name} {list(words)}, so the motor stays still; "
                f"it knows {', '.join(probabilities)}"
            )


def _parse_preset(preset: str) -> tuple[str, float]:
    word, _, speed = preset.partition("=")
    try:
        return word.strip(), float(speed)
    except ValueError:
        raise InputError(f"the preset '{preset}' must be word=speed, as in left=-5") from None

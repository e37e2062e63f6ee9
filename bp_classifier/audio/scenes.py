"""Training scenes: five seconds of words, sentences, talk or sounds, composed from clips."""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from bp_classifier.audio.corpus import Clip, Corpus
from bp_classifier.shipped import STOP_WORD, WAKE_WORD

SCENE_FRAMES = 256
MIN_PAUSE = 14  # frames of silence that make a word stand alone
MAX_HARD_NEGATIVES = 3000
_TAIL_FRAMES = 15


class PlacedWord(NamedTuple):
    text: str
    end: float  # frame of the scene
    tolerance: float
    is_target: bool  # whether the spotter must report it


class SpeechExcerpt(NamedTuple):
    clip: Clip
    first_frame: float  # of the clip, at frame 0 of the scene
    tempo: float


@dataclass
class Scene:
    power: np.ndarray  # (SCENE_FRAMES, bands)
    wet_fraction: float  # of the clips' reverberated versions
    cursor: int  # the frame at which the last sound ended
    is_narrowband: bool = False
    context: Literal["quiet", "mixed", "talk"] = "quiet"  # "talk" holds no keyword
    words: list[PlacedWord] = field(default_factory=list)
    excerpts: list[tuple[int, SpeechExcerpt]] = field(default_factory=list)  # by starting frame


class SceneComposer:
    """Draws scenes from a corpus.

    A keyword is a target when it stands alone or follows one of the `prefixes`. Inside a sentence
    only those of `anywhere` are targets, and the rest are negatives.
    """

    def __init__(
        self, corpus: Corpus, anywhere: Collection[str], prefixes: Sequence[Clip], seed: int
    ) -> None:
        self._corpus, self._prefixes = corpus, prefixes
        self._anywhere = [label for label in corpus.keywords if label in anywhere]
        # The wake word occurs often enough as a prefix.
        self._labels = [label for label in corpus.keywords if label != WAKE_WORD] * 2
        self._labels += [label for label in corpus.keywords if label in (WAKE_WORD, STOP_WORD)]
        self._anywhere += [label for label in self._anywhere if label != WAKE_WORD] * 3
        self._random = random.Random(seed)  # ten times faster than numpy on single values
        # Wideband speech is the scarcer kind, and the more like a robot's microphone.
        weights = (clip.end * (1 if clip.is_narrowband else 4) for clip in corpus.speech)
        self._speech_weights = list(accumulate(weights))
        self._hard_negatives: deque[tuple[Clip, float]] = deque(maxlen=MAX_HARD_NEGATIVES)
        self._has_wet = len(corpus.speech[0].power) > 1

    def compose_scene(self) -> Scene:
        draw = self._random
        is_wet = self._has_wet and draw.random() < 0.38
        scene = self._create_scene(min(draw.uniform(0.2, 1.8), 1.0) * is_wet)
        kinds = self._add_isolated_item, self._add_sentence, self._add_talk, self._add_sound
        add_item = draw.choices(kinds, (0.5, 0.19, 0.27, 0.04))[0]
        while scene.cursor < SCENE_FRAMES - 25:
            add_item(scene)
        has_talker = draw.random() < (0.1 if add_item == self._add_talk else 0.3)
        if add_item in (self._add_talk, self._add_sound):
            scene.context = "talk"
        elif has_talker or add_item == self._add_sentence:
            scene.context = "mixed"
        if has_talker:
            background = self._create_scene(scene.wet_fraction)
            while background.cursor < SCENE_FRAMES:
                self._add_speech(background, SCENE_FRAMES, 1.0)
            scene.power += background.power * 10 ** (-draw.uniform(6, 20) / 10)
        return scene

    def add_hard_negative(self, scene: Scene, frame: int) -> None:
        """Replays the speech that caused a false accept at `frame` in later scenes."""
        started = [excerpt for start, excerpt in scene.excerpts if start < frame - 10]
        if started:
            clip, first_frame, tempo = started[-1]
            self._hard_negatives.append((clip, first_frame + frame * tempo))

    def _create_scene(self, wet_fraction: float) -> Scene:
        power = np.zeros((SCENE_FRAMES, self._corpus.speech[0].power.shape[2]), np.float32)
        return Scene(power, wet_fraction, self._random.randrange(25))

    def _add_isolated_item(self, scene: Scene) -> None:
        draw, corpus = self._random, self._corpus
        gain, kind = self._draw_gain(8), draw.random()
        if kind < 0.06:
            self._add_prefixed_keyword(scene, gain)
        elif kind < 0.66:
            self._add_word(scene, self._draw_keyword(self._labels), gain, is_trimmed=kind < 0.18)
        elif kind < 0.71 and corpus.phrases:
            self._add_word(scene, draw.choice(corpus.phrases), gain)
        elif kind < 0.92:
            self._add_word(scene, draw.choice(corpus.other_words), gain, is_trimmed=kind < 0.75)
        elif kind < 0.93:
            self._add_reversed_word(scene, gain)
        elif kind < 0.98:
            self._add_speech(scene, draw.randint(12, 50), gain)
        else:
            self._add_clip(scene, draw.choice(corpus.sounds), gain)
        scene.cursor += MIN_PAUSE + round(30 * draw.random() ** 2)

    def _add_sentence(self, scene: Scene) -> None:
        """A word spliced into running speech, or at its start or end."""
        draw = self._random
        gain, kind, position = self._draw_gain(3), draw.random(), draw.random()
        is_negative_keyword = kind > 0.85
        if position > 0.2 or is_negative_keyword:
            self._add_context(scene, gain)
            scene.cursor += draw.randint(-1, 4)
        tempo, word_gain = draw.uniform(0.9, 1.55), gain * self._draw_gain(4)
        if is_negative_keyword:
            clip = self._draw_keyword(self._labels)
            self._add_clip(scene, clip, word_gain, tempo, targets=self._anywhere)
        elif kind < 0.5 and self._anywhere:
            self._add_clip(scene, self._draw_keyword(self._anywhere), word_gain, tempo)
        elif 0.5 <= kind < 0.56 and self._anywhere:
            self._add_prefixed_keyword(scene, word_gain)
        else:
            self._add_clip(scene, draw.choice(self._corpus.other_words), word_gain, tempo)
        if position < 0.75 or is_negative_keyword:
            scene.cursor += draw.randint(-1, 3)
            self._add_context(scene, gain)
        scene.cursor += draw.randrange(25)

    def _add_context(self, scene: Scene, gain: float) -> None:
        if self._random.random() < 0.25:
            clip = self._random.choice(self._corpus.other_words)
            self._add_clip(scene, clip, gain, self._random.uniform(1.0, 1.5))
        else:
            self._add_speech(scene, self._random.randint(12, 45), gain)

    def _add_talk(self, scene: Scene) -> None:
        draw, gain = self._random, self._draw_gain(5)
        if self._hard_negatives and draw.random() < min(len(self._hard_negatives) / 1000, 0.45):
            clip, frame = draw.choice(self._hard_negatives)
            first, last = round(frame) - draw.randint(35, 70), round(frame) + 8
            self._add_excerpt(scene, clip, first, last, gain)
        elif draw.random() < 0.15:  # fragments form phoneme sequences that the corpus lacks
            for _ in range(8):
                self._add_speech(scene, draw.randint(6, 16), gain)
        else:
            self._add_speech(scene, draw.randint(40, SCENE_FRAMES), gain)
        scene.cursor += round(30 * draw.random() ** 2)

    def _add_sound(self, scene: Scene) -> None:
        clip = self._random.choice(self._corpus.sounds)
        self._add_clip(scene, clip, self._draw_gain(10), self._random.uniform(0.7, 1.4))
        scene.cursor += self._random.randrange(40)

    def _add_prefixed_keyword(self, scene: Scene, gain: float) -> None:
        draw = self._random
        self._add_clip(scene, draw.choice(self._prefixes), gain, draw.uniform(0.9, 1.4))
        scene.cursor += draw.randint(-2, MIN_PAUSE)
        clip = self._draw_keyword(self._labels)
        self._add_clip(scene, clip, gain * self._draw_gain(5), draw.uniform(0.85, 1.3))

    def _add_word(self, scene: Scene, clip: Clip, gain: float, is_trimmed: bool = False) -> None:
        """Untrimmed, a word brings up to 0.5 s of its recording's background on each side."""
        margin = None if is_trimmed else 25
        self._add_clip(scene, clip, gain, 1.25 ** self._random.uniform(-1, 1), margin)

    def _add_reversed_word(self, scene: Scene, gain: float) -> None:
        clip = self._draw_keyword(self._labels)
        length = clip.power.shape[1]
        self._add_word(
            scene, Clip(clip.power[:, ::-1], length - clip.end, length - clip.start), gain
        )

    def _add_speech(self, scene: Scene, frame_count: int, gain: float) -> None:
        clip = self._random.choices(self._corpus.speech, cum_weights=self._speech_weights)[0]
        first = self._random.randint(-10, max(clip.end - frame_count, 0) + 5)
        self._add_excerpt(scene, clip, first, first + frame_count, gain)

    def _add_excerpt(self, scene: Scene, clip: Clip, first: int, last: int, gain: float) -> None:
        """Adds frames `first` to `last` of running speech, cut at the nearest minima of power."""
        first, last = (_find_cut(clip, frame) for frame in (first, last))
        if last <= first:
            return
        tempo = 1.2 ** self._random.uniform(-1.2, 1)
        origin = first - scene.cursor * tempo
        scene.excerpts.append((scene.cursor, SpeechExcerpt(clip, origin, tempo)))
        earliest_end = first + 12 if first else 0  # an earlier word has lost its start
        words = [word for word in clip.words if earliest_end < word.frame <= last]
        excerpt = Clip(clip.power, first, last, words, clip.is_narrowband)
        self._add_clip(scene, excerpt, gain, tempo, margin=0, targets=())

    def _add_clip(
        self,
        scene: Scene,
        clip: Clip,
        gain: float,
        tempo: float = 1.0,
        margin: int | None = None,
        targets: Collection[str] | None = None,
    ) -> None:
        """Adds the clip's span at the cursor, with `margin` more frames each side (None: 0-4)."""
        before, after = self._random.choices(range(5), k=2) if margin is None else (margin, margin)
        origin = clip.start - scene.cursor * tempo  # the clip's frame at frame 0 of the scene
        source = np.floor(origin + self._random.random() + np.arange(SCENE_FRAMES) * tempo)
        last = clip.end + after
        limits = max(clip.start - before, 0), min(last + _TAIL_FRAMES, clip.power.shape[1])
        span = slice(*np.searchsorted(source, limits))
        frames = source[span].astype(int)
        overrun = np.maximum(frames + 1 - last, 0).astype(np.float32)[:, None]
        # Past the cut, the dry sound fades at once, and the reverberation by 2 dB a frame.
        if scene.wet_fraction < 1:
            fade = np.exp(-np.minimum(3.5 * overrun, 30))
            scene.power[span] += clip.power[0, frames] * (gain * (1 - scene.wet_fraction) * fade)
        if scene.wet_fraction:
            fade = np.exp(-(0.15 if margin is None else 0.45) * overrun)
            scene.power[span] += clip.power[1, frames] * (gain * scene.wet_fraction * fade)
        targets = self._corpus.keywords if targets is None else targets
        scene.words += [
            PlacedWord(text, (frame - origin) / tempo, tolerance, text in targets)
            for text, frame, tolerance in clip.words
        ]
        scene.is_narrowband |= clip.is_narrowband and self._random.random() < 0.4
        scene.cursor += max(round((clip.end - clip.start) / tempo), 3)

    def _draw_keyword(self, labels: Sequence[str]) -> Clip:
        return self._random.choice(self._corpus.keywords[self._random.choice(labels)])

    def _draw_gain(self, max_db: float) -> float:
        return 10 ** (self._random.uniform(-max_db, max_db) / 10)


def _find_cut(clip: Clip, frame: int) -> int:
    """The quietest frame within 5 of `frame`, or the end of the clip that `frame` is beyond."""
    if not 5 <= frame < clip.end - 5:
        return 0 if frame < 5 else clip.end
    return frame - 5 + int(clip.power[0, frame - 5 : frame + 6].sum(axis=1).argmin())

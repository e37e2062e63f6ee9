"""The shipped model on held-out speakers: recall, false accepts, latency and clip accuracy."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np

from benchmarks.classifier import audio
from benchmarks.classifier.audio import RATE, Clip, Stream
from benchmarks.classifier.scoring import ScoredStream, compute_false_rate, compute_recall
from benchmarks.result_file import ResultTable, save_result
from bp_classifier import load
from bp_classifier.audio.sounds import synthesise_sound
from bp_classifier.audio.spotter import KeywordSpotter
from bp_classifier.ros.voice_command_node import INTERFACE
from bp_classifier.shipped import STOP_WORD, WAKE_WORD
from bp_classifier.voice_commands import VoiceCommands

SENSITIVITIES = (0.3, 0.5, 0.7)
METHOD = """
    Held-out speakers, whom the recipe and threshold were also chosen on. Streams join {clips}
    Speech Commands clips ({stops} of "stop") with gaps of 0.3 to 1.2 s. "Far" is a simulated room
    (RT60 0.6 s, direct sound at -5 dB). Sentences splice the word into LibriSpeech. Talk is
    {hours:.1f} h of LibriSpeech and Harper Valley; a word in the transcript is not false. Sounds
    are {sound_hours:.1f} h of synthetic ones and noise recordings, both like the training data.
    Latency from the word's end (-20 dB): median {median:.0f} ms, {prompt:.1f} % within 400 ms."""


def run_benchmark(data: Path) -> None:
    model, rng = load(), np.random.default_rng(0)
    clips, speech = audio.read_command_clips(data, model.labels), audio.read_read_speech(data)
    stops = [clip for clip in clips if clip.label == STOP_WORD]
    noises = audio.read_noises(data)
    clean = [audio.join_clips(clips[start::20], rng) for start in range(20)]
    conditions = {
        "clean": clean,
        "far": [audio.add_room(stream, rng) for stream in clean],
        '"stop" in a sentence': [audio.embed_in_sentences(stops * 3, speech, rng)],
        '"stop" 10 dB above talk': [
            audio.add_talker(audio.join_clips(stops * 3, rng, 0), speech, 10, rng)
        ],
    }
    positives = {
        name: [ScoredStream(model, each) for each in streams]
        for name, streams in conditions.items()
    }
    negatives: dict[str, list[ScoredStream]] = {"near talk": [], "far talk": []}
    for stream in audio.read_talk_streams(data):
        negatives["near talk"].append(ScoredStream(model, stream))
        negatives["far talk"].append(ScoredStream(model, audio.add_room(stream, rng)))
    negatives["sounds"] = [ScoredStream(model, each) for each in generate_sounds(noises, rng)]

    rows = [
        [f"Recall, {name}, %", *(f"{compute_recall(streams, each):.1f}" for each in SENSITIVITIES)]
        for name, streams in positives.items()
    ]
    for name, streams in negatives.items():
        cells = [
            "/".join(f"{compute_false_rate(streams, each, word):.1f}" for word in (None, STOP_WORD))
            for each in SENSITIVITIES
        ]
        rows.append([f"False words/stops per hour, {name}", *cells])
    every = [stream for streams in negatives.values() for stream in streams]
    rows.append(["False starts, total", *(count_starts(every, each) for each in SENSITIVITIES)])
    delays = np.concatenate([stream.measure_delays() for stream in positives["clean"]])
    delays = delays[~np.isnan(delays)]
    method = METHOD.format(
        clips=len(clips),
        stops=len(stops),
        hours=sum(stream.hours for stream in negatives["near talk"]),
        sound_hours=sum(stream.hours for stream in negatives["sounds"]),
        median=1000 * np.median(delays),
        prompt=100 * np.mean(delays <= 0.4),
    )
    save_result(
        "speech_1_spotting",
        title="Keyword spotting",
        command="python -m benchmarks.classifier spotting DATA",
        method=method,
        tables=[
            ResultTable(["Sensitivity", *map(str, SENSITIVITIES)], rows),
            measure_clip_accuracy(model, [c for c in clips if c.label != WAKE_WORD], noises, rng),
        ],
    )


def generate_sounds(noises: Sequence[np.ndarray], rng: np.random.Generator) -> Iterator[Stream]:
    yield Stream(np.concatenate(noises), [])
    for index in range(12):
        sounds = [np.pad(synthesise_sound(rng), (0, rng.integers(2 * RATE))) for _ in range(150)]
        stream = Stream(audio.add_hiss(0.3 * np.concatenate(sounds), 40, rng), [])
        yield audio.add_room(stream, rng) if index % 2 else stream


def count_starts(streams: Sequence[ScoredStream], sensitivity: float) -> int:
    """How often the default `voice_command_node` would move a base."""
    defaults = {parameter.name: parameter.default for parameter in INTERFACE.parameters}
    count = 0
    for stream in streams:
        commands = VoiceCommands(*(defaults[field.name] for field in fields(VoiceCommands)))
        for label, time, probabilities in stream.detect_words(sensitivity):
            commands.handle_word(label, probabilities, time)
            if commands.is_moving:
                count += 1
                commands.stop_motion()
    return count


def measure_clip_accuracy(
    model: KeywordSpotter,
    clips: Sequence[Clip],
    noises: Sequence[np.ndarray],
    rng: np.random.Generator,
) -> ResultTable:
    words = sorted({clip.label for clip in clips})
    noisy = [Clip(audio.add_noise(samples, noises, 10, rng), label) for samples, label in clips]

    def choose_word(samples: np.ndarray) -> str:
        return max(words, key=model.explain(samples, RATE)[1].get)

    rows = []
    for name, recognise, stride in (
        ("Shipped model", choose_word, 1),
        ("pocketsphinx grammar, every 20th clip", create_pocketsphinx(words), 20),
    ):
        results = [[recognise(s) == word for s, word in each[::stride]] for each in (clips, noisy)]
        rows.append([name, *(f"{100 * np.mean(each):.1f}" for each in results)])
    return ResultTable(["Choice among eight words, %", "Clean", "10 dB noise"], rows)


def create_pocketsphinx(words: Sequence[str]) -> Callable[[np.ndarray], str]:
    """Its bundled English model with a grammar of the words, and no second pass."""
    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, bestpath=False, samprate=RATE, loglevel="FATAL")
    decoder.add_jsgf_string("words", f"#JSGF V1.0; grammar g; public <w> = {' | '.join(words)};")
    decoder.activate_search("words")

    def recognise(samples: np.ndarray) -> str:
        decoder.start_utt()
        decoder.process_raw(audio.encode_pcm(samples), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return recognise

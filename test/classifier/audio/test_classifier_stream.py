import json
import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from bp_classifier import StreamDetector, load
from bp_classifier.audio.pcm import PcmDecoder
from bp_classifier.cli import main
from bp_core.errors import InputError
from support.speech import RATE, join_phrases, join_words, read_word

WORDS = ["go", "up", "up", "left", "yes", "down", "stop"]


def detect_words(samples, chunk, rate=RATE):
    """Each utterance, and the second at which it was reported."""
    detector = StreamDetector(load(), rate)
    return [
        (utterance, (start + chunk) / rate)
        for start in range(0, len(samples), chunk)
        for utterance in detector.push(samples[start : start + chunk])
    ]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_each_word_gives_one_result_soon_after_its_end(test_data, rate):
    detections = detect_words(
        resample_poly(join_words(test_data, WORDS), rate, RATE), rate // 50, rate
    )
    assert [utterance.label for utterance, _ in detections] == WORDS
    for index, (utterance, reported) in enumerate(detections):
        amplitude = np.abs(read_word(test_data, utterance.label))
        end = np.flatnonzero(amplitude > 0.1 * amplitude.max())[-1] / RATE
        assert reported - (1.5 * index + 0.25 + end) <= 0.4


def test_chunk_size_changes_nothing(test_data):
    samples = join_words(test_data, WORDS[:3])
    small, usual, whole = (
        [(each.label, each.start, each.end) for each, _ in detect_words(samples, chunk)]
        for chunk in (7, 512, len(samples))
    )
    assert small == usual == whole != []


def test_a_word_that_fills_the_audio_is_found_by_flush(test_data):
    samples = read_word(test_data, "go")
    loud = np.flatnonzero(np.abs(samples) > 0.03 * np.abs(samples).max())
    detector = StreamDetector(load(), RATE)
    detections = detector.push(samples[max(loud[0] - 800, 0) : loud[-1] + 800]) + detector.flush()
    assert [utterance.label for utterance in detections] == ["go"]
    assert detector.flush() == []


def test_recorded_noise_gives_no_command(test_data):
    paths = sorted((test_data / "commands" / "noise").iterdir())
    samples = np.concatenate([np.pad(soundfile.read(path)[0], RATE) for path in paths])
    assert {utterance.label for utterance, _ in detect_words(samples, RATE)} == set()


def test_memory_stays_flat():
    detector = StreamDetector(load(), RATE)
    hiss = np.random.default_rng(0).normal(0, 0.01, RATE)
    tracemalloc.start()
    used = []
    for _ in range(40):
        detector.push(hiss)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] - used[10] < 50_000  # bytes; a second of features takes 8000


def test_predict_lists_the_words_in_a_recording(test_data, tmp_path, capsys):
    soundfile.write(tmp_path / "talk.wav", join_words(test_data, WORDS), RATE)
    assert main(["predict", "--stream", str(tmp_path / "talk.wav")]) == 0
    assert [line.split("\t")[1] for line in capsys.readouterr().out.splitlines()] == WORDS


def test_bytes_become_samples_and_mp3_is_named():
    decoder = PcmDecoder("s16le", channels=2)
    assert decoder.decode(np.array([1, 0, 255, 255], np.uint8)).tolist() == [[1, -1]]
    with pytest.raises(InputError, match="not a whole number"):
        decoder.decode(np.zeros(5, np.uint8))
    with pytest.raises(InputError, match="format:=wave"):
        for _ in range(3):
            decoder.decode(np.array([0xFF, 0xF3, 0, 0], np.uint8))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("marvin go", ["marvin", "go"]),
        ("marvin up", ["marvin", "up"]),
        ("please stop now", ["stop"]),
    ],
)
def test_words_are_detected_in_fluent_phrases(text, expected):
    samples = join_phrases(text)
    utterances = [utterance for utterance, _ in detect_words(samples, 512)]
    assert [utterance.label for utterance in utterances] == expected
    times = [time for each in utterances for time in (each.start, each.end)]
    assert times == sorted(times)
    assert 0.4 < times[0] < times[-1] < len(samples) / RATE - 0.4


def test_sensitivity_trades_misses_against_false_accepts():
    rng, phrases = np.random.default_rng(0), join_phrases("go", "please stop now", "marvin up")
    samples = np.concatenate(
        [phrases + rng.normal(0, std, len(phrases)) for std in (0.03, 0.06, 0.1)]
    )
    low, default, high = (len(StreamDetector(load(), RATE, s).push(samples)) for s in (0, 0.5, 1))
    assert low < default < high
    with pytest.raises(InputError, match="sensitivity must be from 0 to 1"):
        StreamDetector(load(), RATE, 1.5)


def test_evaluate_reports_false_accepts_beside_recall(tmp_path, capsys):
    (tmp_path / "words" / "go").mkdir(parents=True)
    soundfile.write(tmp_path / "words" / "go" / "1.wav", join_phrases("go"), RATE)
    soundfile.write(tmp_path / "words" / "go" / "2.wav", np.zeros(RATE), RATE)
    talk = np.zeros(36 * RATE)
    phrase = join_phrases("please stop now")
    talk[: len(phrase)] = phrase
    soundfile.write(tmp_path / "talk.wav", talk, RATE)
    paths = [str(tmp_path / name) for name in ("words", "talk.wav", "plot.png")]
    assert main(["evaluate", *paths[:2], "--json", "--plot", paths[2]]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["recall"], report["false_accepts"]["stop"]) == (0.5, 1)
    assert report["false_accepts_per_hour"] == pytest.approx(100)
    assert (tmp_path / "plot.png").stat().st_size > 0
    assert main(["evaluate", paths[1]]) == 0
    assert "0.6 min of long recordings: stop 1" in capsys.readouterr().out

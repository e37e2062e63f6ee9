from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from bp_classifier import evaluate, load, shipped
from bp_classifier.cli import main
from bp_core.errors import InputError
from support.speech import FIXTURES, RATE, read_phrase, read_word


@pytest.fixture(scope="module")
def model():
    return load()


def test_the_shipped_model_is_small_and_knows_its_words(model):
    assert Path(shipped.MODEL).stat().st_size < 1_500_000
    assert model.labels == ["down", "go", "left", "marvin", "no", "right", "stop", "up", "yes"]


def test_the_shipped_model_on_other_speakers(model, test_data):
    confusion = evaluate(model, test_data / "commands" / "valid").confusion
    wake_word = model.labels.index("marvin")  # some clips in _unknown_ say it
    confusion = np.delete(np.delete(confusion, wake_word, 0), wake_word, 1)
    commands, right = confusion[:8].sum(), np.trace(confusion[:8, :8])
    assert right / commands >= 0.92
    assert (confusion[:8, :8].sum() - right) / commands <= 0.01
    assert confusion[8, :8].sum() / confusion[8].sum() <= 0.04


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_silence_noise_and_tones_are_unknown(model, rate):
    hiss = np.random.default_rng(0).normal(size=rate)
    beep = np.sin(2 * np.pi * 700 * np.arange(rate) / rate)
    sounds = [0 * hiss, hiss[:5], 0 * hiss + 0.5, hiss, 1e-5 * hiss, np.cumsum(hiss) / rate, beep]
    sounds += [np.pad(sound[: rate // 4], rate // 2) for sound in (hiss, beep)]
    assert [model.classify(sound, rate).label for sound in sounds] == ["unknown"] * len(sounds)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype", "padding"),
    [
        ("a.wav", 8000, 1, "ULAW", (0, 0)),
        ("a.WAV", 11025, 1, "PCM_U8", (0, 0)),
        ("a.flac", 44100, 2, "PCM_24", (4, 1)),
        ("a.ogg", 48000, 2, "VORBIS", (0, 0)),
        ("a.wav", 96000, 6, "FLOAT", (0, 3)),
    ],
)
def test_any_format_gives_the_word(
    model, test_data, tmp_path, name, rate, channels, subtype, padding
):
    for word in ("go", "stop", "left"):
        samples = np.pad(read_word(test_data, word), RATE * np.array(padding))
        samples = resample_poly(0.8 * samples / np.abs(samples).max(), rate, RATE)
        soundfile.write(tmp_path / name, np.tile(samples[:, None], channels), rate, subtype)
        assert model.predict(tmp_path / name)[0].label == word


def test_level_sample_type_and_trimming_do_not_matter(model, test_data):
    samples = read_word(test_data, "right")
    expected = model.classify(samples, RATE)
    for same in (samples / 1000, (samples * 32768).astype(np.int16)):
        assert model.classify(same, RATE).confidence == pytest.approx(expected.confidence, abs=1e-3)
    loud = np.flatnonzero(np.abs(samples) > 0.03 * np.abs(samples).max())
    assert model.classify(samples[loud[0] : loud[-1]], RATE).label == "right"


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [([0.0, np.nan], RATE, "NaN"), (np.zeros((2, 900)), RATE, "transpose"), ([0.0], 16, "rate")],
)
def test_bad_samples_are_refused_by_cause(model, samples, rate, cause):
    with pytest.raises(InputError, match=cause):
        model.classify(samples, rate)


def test_predict_reports_a_bad_file_and_does_the_rest(tmp_path, capsys):
    (tmp_path / "a.wav").write_text("not audio")
    soundfile.write(tmp_path / "b.wav", np.zeros(0), RATE)
    soundfile.write(tmp_path / "c.wav", np.zeros(RATE), RATE)
    (tmp_path / "empty").mkdir()
    assert main(["predict", str(tmp_path / "empty"), str(tmp_path)]) == 1
    out, errors = capsys.readouterr()
    assert out == f"{tmp_path / 'c.wav'}\tunknown\t1.000\n"
    assert "a.wav as audio" in errors and "b.wav holds no audio" in errors
    assert "empty holds no audio files" in errors


def test_a_phone_recording_is_read(model):
    pytest.importorskip("av")
    assert model.predict(FIXTURES / "stop.m4a")[0].label == "stop"


def test_a_corrupt_phone_recording_is_named(model, tmp_path):
    pytest.importorskip("av")
    (tmp_path / "a.m4a").write_bytes((FIXTURES / "stop.m4a").read_bytes()[:500])
    with pytest.raises(InputError, match=r"cannot read .*a\.m4a as audio"):
        model.predict(tmp_path / "a.m4a")


def test_predict_selects_a_channel(tmp_path, capsys):
    word = np.pad(read_phrase("please stop now"), RATE // 2)
    noise = np.random.default_rng(0).normal(0, 0.2, len(word))
    soundfile.write(tmp_path / "array.wav", np.column_stack([noise, word]), RATE)
    statuses = [main(["predict", "--channel", n, str(tmp_path / "array.wav")]) for n in "012"]
    output, errors = capsys.readouterr()
    assert statuses == [0, 0, 1]
    assert [line.split("\t")[1] for line in output.splitlines()] == ["unknown", "stop"]
    assert "channel must be from 0 to 1, not 2" in errors

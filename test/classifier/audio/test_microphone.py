"""The microphone and `bp-classifier record`, on a fake PyAudio."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from bp_classifier.audio.sources import Microphone
from bp_classifier.cli import main
from bp_core.errors import InputError
from support.speech import RATE, join_phrases

DEVICES = [
    {"index": 0, "name": "HDMI", "maxInputChannels": 0},
    {"index": 1, "name": "default", "maxInputChannels": 2},
    {"index": 2, "name": "USB Array", "maxInputChannels": 6},
]


@pytest.fixture
def stream_options(monkeypatch):
    """Filled with the arguments of `PyAudio.open`."""
    options = {}
    stream = SimpleNamespace(close=lambda: None, is_active=lambda: True)
    audio = SimpleNamespace(
        open=lambda **given: options.update(given) or stream,
        terminate=lambda: None,
        get_device_count=lambda: len(DEVICES),
        get_device_info_by_index=DEVICES.__getitem__,
        get_default_input_device_info=lambda: DEVICES[1],
    )
    module = SimpleNamespace(PyAudio=lambda: audio, paContinue=0, paFloat32=1)
    monkeypatch.setitem(sys.modules, "pyaudio", module)
    return options


def test_one_channel_of_an_array_is_delivered_once(stream_options):
    microphone = Microphone("usb", 48000, channel=1)
    stream_options["stream_callback"](np.arange(12, dtype=np.float32).tobytes(), 2, None, 0)
    assert (stream_options["input_device_index"], stream_options["rate"]) == (2, 48000)
    assert [microphone.read_samples().tolist() for _ in range(2)] == [[1, 7], []]


@pytest.mark.parametrize(
    ("device", "channel", "cause"),
    [("HDMI", None, "devices are default, USB Array"), ("", 2, "channel must be from 0 to 1")],
)
def test_a_missing_device_or_channel_is_named(stream_options, device, channel, cause):
    with pytest.raises(InputError, match=cause):
        Microphone(device, RATE, channel)


def test_without_pyaudio_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyaudio", None)
    with pytest.raises(InputError, match="apt install python3-pyaudio"):
        Microphone("", RATE)


def test_record_rejects_bad_takes_and_replaces_no_file(
    stream_options, monkeypatch, tmp_path, capsys
):
    word = join_phrases("go", gap=5)[2 * RATE : 5 * RATE]
    hiss = np.random.default_rng(0).normal(0, 0.02, 3 * RATE)
    takes = iter([hiss, 0 * hiss, (20 * word).clip(-1, 1), np.roll(word, -RATE // 2), word, word])

    def deliver_take(_seconds):
        stream_options["stream_callback"](next(takes).astype(np.float32).tobytes(), 0, None, 0)

    monkeypatch.setattr("builtins.input", lambda prompt: "")
    monkeypatch.setattr("bp_classifier.audio.recording.time.sleep", deliver_take)
    (tmp_path / "go").mkdir()
    (tmp_path / "go" / "ann_01.wav").write_text("earlier")
    assert main(["record", "go", "--out", str(tmp_path), "--takes", "2", "--speaker", "ann"]) == 0
    lines = [line for line in capsys.readouterr().out.splitlines() if "dBFS" in line]
    results = [line.split("dBFS")[1].replace("rejected,", "").split()[0] for line in lines]
    assert results == ["silent:", "silent:", "clipped:", "cut", "saved", "saved"]
    assert (tmp_path / "go" / "ann_01.wav").read_text() == "earlier"
    assert soundfile.info(tmp_path / "go" / "ann_03.wav").duration == 2.5


def test_record_refuses_a_word_that_is_a_path(tmp_path, capsys):
    assert main(["record", "../go", "--out", str(tmp_path)]) == 1
    assert "cannot be a file name" in capsys.readouterr().err

"""Models saved by release 0.1.0 give the predictions that it gave."""

import json

import numpy as np
import pytest
import soundfile

from bp_classifier import StreamDetector, load
from support.speech import FIXTURES, RATE

DIRECTORY = FIXTURES / "release_0_1"
EXPECTED = json.loads((DIRECTORY / "predictions.json").read_text())


def assert_same_results(actual, expected):
    assert [row[0] for row in actual] == [row[0] for row in expected]
    numbers = [np.array([row[1:4] for row in rows], float) for rows in (actual, expected)]
    np.testing.assert_allclose(*numbers, atol=1e-4)


@pytest.mark.parametrize("recipe", EXPECTED["tables"])
def test_tables(recipe):
    predictions = load(DIRECTORY / f"{recipe}.npz").predict(DIRECTORY / "table.csv")
    assert_same_results(predictions, EXPECTED["tables"][recipe])


def test_clips_also_after_saving_again(tmp_path):
    load(DIRECTORY / "commands.npz").save(tmp_path / "copy.npz")
    for model in map(load, (DIRECTORY / "commands.npz", tmp_path / "copy.npz")):
        predictions = [model.predict(FIXTURES / "phrases" / name)[0] for name in EXPECTED["clips"]]
        assert_same_results(predictions, EXPECTED["clips"].values())


def test_a_stream():
    clips = [soundfile.read(FIXTURES / "phrases" / name)[0] for name in EXPECTED["clips"]]
    detector = StreamDetector(load(DIRECTORY / "commands.npz"), RATE)
    utterances = detector.push(np.concatenate([np.pad(clip, RATE // 2) for clip in clips]))
    assert_same_results(utterances + detector.flush(), EXPECTED["stream"])

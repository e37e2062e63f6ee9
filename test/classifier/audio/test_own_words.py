import numpy as np
import pytest

from bp_classifier import StreamDetector, evaluate, load, train
from bp_classifier.audio.dataset import find_recordings
from bp_classifier.audio.objective import compute_spotting_loss
from bp_classifier.audio.scenes import PlacedWord, Scene
from bp_classifier.splits import split_by_speaker
from bp_core.errors import InputError
from support.speech import FIXTURES, RATE, join_phrases, write_sweeps

PHRASES = ("go", "marvin go", "marvin left", "please stop now")


def detect_labels(model, samples):
    return [utterance.label for utterance in StreamDetector(model, RATE).push(samples)]


@pytest.fixture(scope="module")
def own_model_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("own")
    training = train(write_sweeps(directory / "train", ["rise", "fall"]), epochs=4)
    assert "tested on 6 more by other speakers" in training.summary
    training.model.save(directory / "model")
    return directory / "model"


def test_own_words_are_detected_and_speech_and_noise_are_not(own_model_path, tmp_path):
    model = load(own_model_path)
    assert evaluate(model, write_sweeps(tmp_path, ["rise", "fall"], seed=1)).accuracy >= 0.9
    assert detect_labels(model, join_phrases(*PHRASES)) == []
    assert model.classify(np.random.default_rng(0).normal(size=RATE), RATE).label == "unknown"


def test_an_own_model_is_extended_without_its_recordings(own_model_path, tmp_path):
    words = write_sweeps(tmp_path / "train", ["flat"])
    train(words, extend=own_model_path, epochs=4, test_fraction=0).model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.labels == ["fall", "rise", "flat"]
    assert evaluate(model, write_sweeps(tmp_path / "new", seed=1)).accuracy >= 0.9


@pytest.fixture
def short_epochs(monkeypatch):
    monkeypatch.setattr("bp_classifier.audio.adaptation.MIN_EPOCH_SCENES", 48)


def test_extending_keeps_the_shipped_words(tmp_path, short_epochs):
    model = train(write_sweeps(tmp_path, ["rise"]), extend=True, epochs=1, test_fraction=0).model
    samples = join_phrases(*PHRASES)
    assert model.labels == [*load().labels, "rise"]
    assert detect_labels(model, samples) == detect_labels(load(), samples) != []


def test_training_from_scratch_learns_and_repeats_from_a_seed(tmp_path, short_epochs):
    directory = write_sweeps(tmp_path / "train")
    options = {"from_scratch": True, "test_fraction": 0, "validation_fraction": 0.25, "epochs": 6}
    first, second = (train(directory, **options) for _ in range(2))
    assert first.history.errors[-1] < first.history.errors[0]
    assert len(first.history.validation_errors) == 6
    assert (first.model.encoder.parameters == second.model.encoder.parameters).all()


def test_long_phrases_get_a_longer_receptive_field(tmp_path, short_epochs):
    directory = write_sweeps(tmp_path, take_count=1, seconds=1.8)
    models = train(directory, epochs=1, test_fraction=0).model, load()
    own, shipped = (model.heads[0].network.layers[0].branch[0].history_length for model in models)
    assert own >= shipped + 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"extend": True, "from_scratch": True}, "exclude each other"),
        ({"extend": FIXTURES / "release_0_1" / "commands.npz"}, "release 0.1"),
        ({"extend": FIXTURES / "release_0_1" / "default.npz"}, "a table model"),
        ({"extend": True}, "already knows Stop"),
        ({"anywhere": ["halt"]}, "anywhere names halt"),
    ],
)
def test_bad_options_are_refused_by_cause(tmp_path, options, cause):
    (write_sweeps(tmp_path, ["rise"], take_count=1) / "rise").rename(tmp_path / "Stop")
    with pytest.raises(InputError, match=cause):
        train(tmp_path, **options)


def test_the_spotting_loss_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    logits, labels = rng.normal(size=(2, 40, 3)), ["a", "b"]
    words = [
        PlacedWord("b", 20, 0, True),
        PlacedWord("a", 40, 4, True),
        PlacedWord("a", 75, 0, True),
    ]
    scenes = [
        Scene(None, 0.0, 0, words=words),
        Scene(None, 0.0, 0, words=[words[0]._replace(is_target=False)]),
    ]
    _, gradient, _ = compute_spotting_loss(logits, scenes, labels, {"quiet": 2.0})
    for direction in rng.normal(size=(5, *logits.shape)):
        above, below = (
            compute_spotting_loss(logits + step * direction, scenes, labels, {"quiet": 2.0})[0]
            for step in (1e-6, -1e-6)
        )
        assert np.vdot(gradient, direction) == pytest.approx((above - below) / 2e-6, abs=1e-5)


def test_an_empty_class_a_lone_recording_and_a_directory_of_splits_are_refused(tmp_path):
    directory = write_sweeps(tmp_path / "train", take_count=1)
    with pytest.raises(InputError, match="is one recording"):
        train(directory / "rise" / "rise_ann_0.wav")
    (directory / "hum").mkdir()
    with pytest.raises(InputError, match="class 'hum' is empty"):
        train(directory)
    (tmp_path / "valid").mkdir()
    with pytest.raises(InputError, match="holds splits"):
        train(tmp_path)


@pytest.mark.parametrize(
    ("name", "speaker"),
    [
        ("go/0a7c2a8d_nohash_1.wav", "0a7c2a8d"),
        ("_unknown_/bed-0a7c2a8d_nohash_1.wav", "0a7c2a8d"),
        ("go/Ann-go-03.wav", "ann"),
        ("7/7_jackson_32.wav", "jackson"),
        ("7/7_jackson_7.wav", "jackson"),
        ("go/speaker_2_take5.wav", "speaker_2"),
        ("go/ann/1.wav", "ann"),
        ("go/go_12.wav", ""),
    ],
)
def test_speakers_are_read_from_names(tmp_path, name, speaker):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).touch()
    (tmp_path / name).with_name("._hidden.wav").touch()
    assert [each.speaker for each in find_recordings([tmp_path])[0]] == [speaker]


@pytest.mark.parametrize("seed", range(5))
def test_a_split_keeps_speakers_apart_and_every_class_in_training(seed):
    rng = np.random.default_rng(seed)
    speakers, classes = rng.integers(20, size=400), rng.integers(4, size=400)
    classes[speakers == 0] = 4
    held = split_by_speaker(classes, speakers, 0.25, rng)
    assert not {*speakers[held]} & {*speakers[~held]}
    assert {*classes[~held]} == {0, 1, 2, 3, 4}
    assert held.mean() == pytest.approx(0.25, abs=0.05)

import numpy as np
import pytest

from bp_core.errors import InputError
from bp_core.files import atomic_write
from bp_core.network import load_model, model_file, save_model


@pytest.fixture
def path(tmp_path):
    save_model(tmp_path / "model", "toy", {"weights": np.arange(50.0)}, {"labels": ["é"]})
    return tmp_path / "model"


def test_a_model_comes_back_as_it_was_saved(path):
    arrays, metadata = load_model(path, "toy")
    assert arrays["weights"].tolist() == list(range(50))
    assert metadata == {"labels": ["é"]}


def test_any_damaged_byte_is_harmless_or_an_input_error(path):
    whole = path.read_bytes()
    for index in range(len(whole)):
        flipped = whole[:index] + bytes([whole[index] ^ 0x55]) + whole[index + 1 :]
        for damaged in (whole[:index], flipped):
            path.write_bytes(damaged)
            try:
                arrays, _ = load_model(path, "toy")
            except InputError:
                continue
            assert arrays["weights"].tolist() == list(range(50))


def test_other_files_are_refused_by_cause(path, tmp_path, monkeypatch):
    np.savez(tmp_path / "foreign.npz", weights=np.ones(3))
    np.savez(tmp_path / "pickled.npz", weights=np.array([{}]))
    save_model(tmp_path / "nan", "toy", {"weights": np.array([np.nan])}, {})
    with monkeypatch.context() as later:
        later.setattr(model_file, "VERSION", 2)
        save_model(tmp_path / "newer", "toy", {}, {})
    for name, kind, cause in (
        ("foreign.npz", "toy", "no model header"),
        ("pickled.npz", "toy", "corrupt or not a model"),
        ("nan", "toy", "not finite"),
        ("newer", "toy", "newer release"),
        ("model", "classifier", "holds a toy model"),
        ("absent", "toy", "No such file"),
    ):
        with pytest.raises(InputError, match=cause):
            load_model(tmp_path / name, kind)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path):
    before = path.read_bytes()
    with pytest.raises(KeyError), atomic_write(path) as file:
        file.write("half")
        raise KeyError
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_write_creates_directories_and_names_what_prevents_it(path, tmp_path):
    with atomic_write(tmp_path / "new" / "text") as file:
        file.write("é\n")
    assert (tmp_path / "new" / "text").read_bytes() == "é\n".encode()
    for blocked in (tmp_path, path / "inside"):
        with pytest.raises(InputError, match="cannot write"), atomic_write(blocked):
            pass

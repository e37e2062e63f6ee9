import json
import subprocess
import sys

import numpy as np
import pytest

from bp_classifier import evaluate, load, train
from bp_classifier.cli import main
from bp_core.errors import InputError
from bp_core.network import load_model, save_model

CLASSES = np.arange(90) % 3
FEATURES = (3 * np.eye(3)[CLASSES] + np.random.default_rng(0).normal(0, 0.3, (90, 3))).round(4)
LABELS = [str(index + 1) for index in CLASSES]
ROWS = [[label, *row] for label, row in zip(LABELS, FEATURES, strict=True)]


def write_table(path, rows, header=None):
    lines = [",".join(map(str, row)) for row in [*([header] if header else []), *rows]]
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "table.csv", ROWS)


@pytest.fixture
def model(table):
    return train(table, epochs=40, test_fraction=0).model


def get_labels(predictions):
    return [prediction.label for prediction in predictions]


def test_the_command_trains_evaluates_and_predicts(table, tmp_path, capsys):
    out, plot = str(tmp_path / "model"), tmp_path / "plot.png"
    assert main(["train", str(table), "--out", out, "--epochs", "40"]) == 0
    assert "accuracy 100.0 % of 22" in capsys.readouterr().out
    assert main(["evaluate", "--model", out, str(table), "--json", "--plot", str(plot)]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["class_accuracy"] == {"1": 1, "2": 1, "3": 1}
    assert report["confusion"] == (30 * np.eye(3)).tolist()
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert main(["predict", "--model", out, str(table)]) == 0
    lines = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert [line[1] for line in lines] == LABELS
    assert lines[4][0] == f"{table}:5" and 0.5 < float(lines[4][2]) <= 1


def test_the_command_names_a_mistake_and_keeps_the_data(table, capsys):
    before = table.read_text()
    assert main(["train", str(table), "--out", str(table)]) == 1
    assert "overwrite" in capsys.readouterr().err
    assert table.read_text() == before


def test_help_needs_no_numpy():
    code = "import sys, bp_classifier.cli as c; c.build_parser(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_seed_repeats_the_model_to_the_byte(table, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(table, seed=seed, epochs=3).model.save(tmp_path / name)
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c


@pytest.mark.parametrize(
    "choices",
    [
        {"recipe": "classic"},
        {"recipe": "classic", "batch_size": 0, "momentum": 0.9, "epochs": 200},
        {"recipe": "classic", "batch_size": 10, "optimiser": "adam", "epochs": 60},
        {"optimiser": "lm", "hidden": [4]},
        {"validation_fraction": 0.2, "epochs": 40, "split": "contiguous"},
    ],
)
def test_each_training_mode_learns_and_survives_saving(table, tmp_path, choices):
    training = train(table, **choices)
    assert training.report.accuracy == 1
    training.model.save(tmp_path / "model")
    predictions = load(tmp_path / "model").predict(table)
    assert predictions == training.model.predict(table)
    assert all(0 < prediction.confidence <= 1 for prediction in predictions)


def test_a_contiguous_split_tests_a_regression_on_the_end_of_each_class(tmp_path):
    path = write_table(tmp_path / "sorted.csv", sorted(ROWS))
    report = train(path, recipe="toolbox", split="contiguous", test_fraction=0.2).report
    assert report.truth.tolist() == [1] * 6 + [2] * 6 + [3] * 6


def test_toolbox_regresses_any_numeric_target(tmp_path):
    points = np.random.default_rng(0).uniform(-5, 5, (300, 2))
    path = write_table(
        tmp_path / "bowl.csv", np.c_[points, (points**2).sum(axis=1)], ["a", "b", "y"]
    )
    options = ["--recipe", "toolbox", "--label", "y", "--plot", str(tmp_path / "plot.svg")]
    assert main(["train", str(path), "--out", str(tmp_path / "model"), *options]) == 0
    model = load(tmp_path / "model")
    assert float(model.classify([3, -4])[0].label) == pytest.approx(25, abs=0.7)
    assert evaluate(model, path).to_dict()["sum_of_absolute_errors"] < 300 * 0.3
    with pytest.raises(InputError, match="--recipe toolbox"):
        train(path, label="y")


def test_the_label_column_is_found_and_its_text_kept(tmp_path):
    names = [("007", "Left turn", "1.50")[index] for index in CLASSES]
    rows = [
        [n, *row[:2], name, row[2]]
        for n, (name, row) in enumerate(zip(names, FEATURES, strict=True))
    ]
    path = write_table(tmp_path / "pandas.csv", rows, ["", "a", "b", "Label", "c"])
    model = train(path, epochs=40).model
    assert get_labels(model.predict(path)) == names
    reordered = write_table(tmp_path / "reordered.csv", FEATURES[:, ::-1], ["C", "B (V)", "A"])
    assert get_labels(model.predict(reordered)) == names
    with pytest.raises(InputError, match="c missing"):
        model.predict(write_table(tmp_path / "short.csv", FEATURES, ["a", "b", "other"]))


def test_spellings_of_one_label_are_one_class(tmp_path):
    names = ["RED", "red", "red", "1.0", "1", "1", "A", "a", "10", "2"]
    path = write_table(tmp_path / "table.csv", [[name, 0.5] for name in names], ["label", "x"])
    assert train(path, epochs=1).model.labels == ["1", "2", "10", "A", "a", "red"]


def test_other_forms_of_a_table_give_the_same_answers(model, table, tmp_path):
    np.save(tmp_path / "labelled.npy", np.c_[CLASSES + 1, FEATURES])
    np.save(tmp_path / "bare.npy", FEATURES)
    np.savetxt(tmp_path / "numpy.csv", np.c_[CLASSES + 1, FEATURES], delimiter=",")
    european = table.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n\r\n")
    (tmp_path / "excel.csv").write_bytes(f"\ufeffMy data\r\nLABEL;a;b;c\r\n{european}".encode())
    for name in ("labelled.npy", "bare.npy", "numpy.csv", "excel.csv"):
        assert model.predict(tmp_path / name) == model.predict(table)
    for name in ("labelled.npy", "numpy.csv", "excel.csv"):
        assert evaluate(model, tmp_path / name).accuracy == 1
        assert train(tmp_path / name, epochs=1).model.labels == ["1", "2", "3"]


def test_no_row_is_rejected_unless_a_threshold_is_set(model, tmp_path):
    model.save(tmp_path / "model")
    between = [1.0, 1.0, 1.0]
    assert "unknown" not in get_labels(model.classify([between, [1e20, 0, -1e20]]))
    assert get_labels(load(tmp_path / "model", threshold=0.999).classify(between)) == ["unknown"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([*ROWS[:6], [1, 0, "nan", 0], *ROWS], "line 7: column 3 is empty, NaN"),
        ([[*row, 0] for row in ROWS], "5 columns, but the model needs 3 features"),
        ([row[:-1] for row in ROWS], "a label column and 2 features"),
    ],
)
def test_a_bad_table_is_refused_by_cause(model, tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        model.predict(write_table(tmp_path / "bad.csv", rows))


@pytest.mark.parametrize(
    ("rows", "choices", "cause"),
    [
        (ROWS[::3], {}, "two classes or more"),
        ([*ROWS, ["", 1, 2, 3]], {}, "line 91: the label is empty"),
        (ROWS, {"test_fraction": 1}, "test_fraction"),
        (ROWS, {"rate": -1}, "rate must be above 0"),
        (ROWS, {"recipe": "best"}, "recipe must be one of"),
        (ROWS, {"label": "kind"}, "no column 'kind'"),
        (ROWS, {"from_scratch": True}, "does not apply to tables"),
    ],
)
def test_bad_training_input_is_refused_by_cause(tmp_path, rows, choices, cause):
    with pytest.raises(InputError, match=cause):
        train(write_table(tmp_path / "bad.csv", rows), **choices)


def test_a_model_whose_parts_are_inconsistent_is_reported_as_corrupt(model, tmp_path):
    model.save(tmp_path / "model")
    arrays, metadata = load_model(tmp_path / "model", "classifier")
    save_model(tmp_path / "model", "classifier", arrays, metadata | {"labels": ["1", "2"]})
    with pytest.raises(InputError, match="corrupt"):
        load(tmp_path / "model")


@pytest.mark.parametrize(
    ("recipe", "low", "high"), [("classic", 0.78, 0.9), ("default", 0.93, 0.99)]
)
def test_the_books_table(test_data, recipe, low, high):
    report = train(sorted((test_data / "book").glob("*.mat")), recipe=recipe).report
    assert (report.labels, len(report.truth)) == (["1", "2", "3", "4"], 500)
    assert low < report.accuracy < high

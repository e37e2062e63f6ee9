"""`bp-classifier` on tables in the forms that people save."""

from pathlib import Path

import pytest

from bp_classifier.cli import main

SAVED_FILES = Path(__file__).parents[2] / "data/saved_files"


@pytest.fixture
def train(tmp_path, capsys):
    """Trains on a saved file's name or on CSV text, and returns stdout and stderr."""

    def run(table, *options, status=0):
        path = SAVED_FILES / table
        if "\n" in table:
            path = tmp_path / "table.csv"
            path.write_text(table)
        arguments = ["--out", str(tmp_path / "model"), "--test-fraction", "0", "--epochs", "60"]
        assert main(["train", str(path), *arguments, *options]) == status
        return "".join(capsys.readouterr())

    return run


def edit_saved_file(name, old, new):
    return (SAVED_FILES / name).read_text().replace(old, new)


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("class_column_last.csv", [], "45 rows; label: class; features: doors, width"),
        ("class_column_last.csv", ["--ignore", "doors"], "features: width; ignored: doors"),
        ("last_label_average.csv", [], "trained on 13 rows"),
        ("first_row_counts_up.csv", ["--header", "0"], "4 rows, no header"),
        ("text_id_column.csv", [], "label: species; features: width; ignored: Id"),
        ("label,a,b\nx,1,2\ny,3,4\nTotal,4,6\n", [], "line 4: it holds the sum of each column"),
        ("label,a,b\nx,1,2\ny,3,4\ntotal,4,7\n", [], "trained on 3 rows"),
        ("class,400,410\nx,1,2\ny,3,4\n", [], "2 rows; label: class; features: 400, 410"),
        ("label,a\nx,1\ny,2\nz,oops\n", ["--skip-line", "4"], "skipped line 4: --skip-line"),
    ],
)
def test_training_says_what_it_read(train, table, options, expected):
    assert expected in train(table, *options)


def test_a_numeric_identifier_is_not_a_feature(train):
    assert "ignored: Id" in train(edit_saved_file("text_id_column.csv", "S", ""))


def test_an_ambiguous_table_names_the_option(train):
    assert "--header 0" in train("first_row_counts_up.csv", status=1)
    table = edit_saved_file("class_column_last.csv", "class", "quality")
    assert "--label from doors, quality" in train(table, status=1)
    table = edit_saved_file("text_id_column.csv", "Id", "name")
    assert "--label from name, species; --ignore" in train(table, status=1)
    assert "--ignore 1" in train(table, "--label", "species", status=1)
    assert "features: width" in train(table, "--ignore", "name")


def test_predicted_labels_stay_text_in_a_spreadsheet(train, tmp_path, capsys):
    train("formula_labels.csv")
    table = str(SAVED_FILES / "formula_labels.csv")
    assert main(["predict", "--model", str(tmp_path / "model"), table]) == 0
    labels = [line.split("\t")[1] for line in capsys.readouterr().out.splitlines()]
    assert labels[:3] == ["'=1+1", "'+ve", "'-ve"]

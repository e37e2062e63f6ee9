"""The table reader, on files as people save them."""

import numpy as np
import pytest
from openpyxl import Workbook
from scipy.io import savemat

from bp_core.errors import InputError
from bp_core.tables import TableOptions, read_table

CLEAN = "label,time,speed\n01,0,-1200.25\nbig dog,0.5,1300\ncafé,1.125,7\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "grouped with points": GERMAN.replace("1200", "1.200").replace("1300", "1.300"),
    "grouped with commas": CLEAN.replace("-1200.25", '"-1,200.25"').replace("1300", '"1,300"'),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "titles": "Motor test 3\nRate,100\n\n" + CLEAN,
    "padded title": "sep=;\nRun 2, bench;;\n;;\n" + GERMAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "case and units": CLEAN.replace("label,time,speed", " Label , TIME (s), Speed [rpm]"),
    "row of units": CLEAN.replace("speed\n", "speed\n,s,rpm\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "comments": "# " + CLEAN + "# done\n",
    "header again": CLEAN.replace("café", "label,time,speed\ncafé"),
    "last line truncated": CLEAN + "cat,2",
    "terminal stamps": "".join(f"12:00:00.000 -> {line}\n" for line in CLEAN.splitlines()),
    "JSON Lines": '{"label": "01", "time": 0, "speed": -1200.25}\n\n'
    '{"speed": 1.3e3, "label": "big dog", "time": 0.5}\n'
    '{"label": "caf\\u00e9", "time": 1.125, "speed": 7}\n{"label": "ca',
    "minus sign": CLEAN.replace("-", "\u2212"),
}


@pytest.fixture
def read_content(tmp_path):
    def read(text, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, TableOptions(**options))

    return read


@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_table(read_content, form):
    table = read_content(SAVED[form])
    assert len(table.names) == 3
    assert table.get_text(table.resolve_column("label")) == ["01", "big dog", "café"]
    numbers = table.get_matrix([table.resolve_column("time"), table.resolve_column("speed")])
    assert numbers.tolist() == [[0, -1200.25], [0.5, 1300], [1.125, 7]]


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        ("cat,1,2\ndog,3,4\n", None, 2),
        ("cat,1,2\n", None, 1),
        ("1,1,2\n2,5,2\ncat,3,4\n", None, 3),
        ("cat,1,2\n1,5,2\n2,3,4\n", None, 3),
        ("Title\n1  2.5 3\n 4 5   6\n", None, 2),
        ("1,,3\n4,5,6\n7,8,9\n", None, 3),
        ("label,0,1\ncat,0.5,2\n", ["label", "0", "1"], 1),
        ("t,u,y\n0,100,\n0,,1\n1,,2\n", ["t", "u", "y"], 3),
        ("t:0 u:1\nt:1 y:2\n", ["t", "u", "y"], 2),
        ("# t u y\n0 1 2\n", ["t", "u", "y"], 1),
        ("t,u,y\n0,1,\n1,,2\n2,1,\n3,1,\n", ["t", "u", "y"], 4),
    ],
)
def test_the_header_is_told_from_the_data(read_content, text, header, rows):
    table = read_content(text)
    assert (table.header, len(table), len(table.names)) == (header, rows, 3)


def test_missing_cells_are_nan_and_know_their_line(read_content):
    table = read_content("a,b\n1,2\n\n3,NA\n4,\n5\n")
    assert np.isnan(table.get_numbers(1)).tolist() == [False, True, True, True]
    assert table.locate_row(1).endswith("line 4")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows"),
        ("a,b\n" + "1,2\n" * 700 + "3,#DIV/0!\n", "line 702, b: '#DIV/0!' is not a number"),
        ("a,b\n1,2\n1,2\n3,4,5\n", "line 4: 3 cells"),
        ("a,b\ncat,oops\ndog,1\ncat,2\n", "line 2, b: 'oops' is not a number"),
        ('[\n{"a": 1, "b": 2}\n]', "JSON array"),
        ("a,b\n1,2,3\n4,5,6\n", "line 1: 2 names for 3 columns"),
        ("a,b\n1,2\nb,a\n2,1\n", "line 3: the columns change their order"),
        ('a,b\n1,2\n3,"4\n5,6\n', "unclosed quote"),
        ('{"a": 1, "b": 2}\n{"a": 1, \n{"a": 1, "b": 2}\n', "line 2: not a JSON object"),
        ("0,1,2\n0.5,3,4\n", "--header 0"),
        ("a\tb\n1\t1,234\n", "decimals or thousands"),
        ("a,b\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named(read_content, text, message):
    with pytest.raises(InputError, match=message):
        read_content(text).get_numbers(1)


def test_every_skipped_row_has_a_reason(read_content):
    table = read_content("Run 3\na,b,c\n1,2,3\n# paused\na,b,c\n4,5,6\n7,8,9\n1,", skip_line=[6])
    assert table.lines.tolist() == [3, 7]
    assert table.describe_skipped() == [
        "skipped line 1: before the header",
        "skipped line 4: a comment or message",
        "skipped line 5: a repeated header",
        "skipped line 6: --skip-line",
        "skipped line 8: the last line is truncated",
    ]


def test_options_resolve_ambiguities(read_content):
    assert read_content("x\n0,1,2\n0.5,3,4\n", header=2).header == ["0", "1", "2"]
    for mark, expected in ((",", 1.234), (".", 1234)):
        assert read_content("a\tb\n1\t1,234\n", decimal=mark).get_numbers(1) == [expected]


def test_a_workbook_with_two_sheets_needs_the_option(tmp_path):
    workbook, path = Workbook(), tmp_path / "data.xlsx"
    for title, value in (("first", 1.234), ("second", 2e-7)):
        sheet = workbook.create_sheet(title)
        sheet["B2"], sheet["C2"], sheet["B3"], sheet["C3"] = "label", "x", "007", value
    workbook.active["A1"] = "Notes, with no numbers"
    workbook.save(path)
    with pytest.raises(InputError, match=r"--sheet from first, second$"):
        read_table(path)
    table = read_table(path, TableOptions(sheet="second"))
    assert (table.names, table.get_text(0), table.get_numbers(1)) == (["label", "x"], ["007"], 2e-7)


def test_mat_files_stack_matrices_and_name_vectors(tmp_path):
    path = tmp_path / "data.MAT"
    savemat(path, {"c1": np.ones((4, 3)), "c2": np.full((2, 3), 2.0)}, appendmat=False)
    assert read_table(path).get_text(0) == ["1"] * 4 + ["2"] * 2
    savemat(path, {"log": {"t": np.arange(9), "y": np.ones(9), "gain": 2}}, appendmat=False)
    assert read_table(path).names == ["log.t", "log.y"]


def test_npy_files_are_read_but_never_unpickled(tmp_path):
    path = tmp_path / "data.npy"
    np.save(path, np.arange(6).reshape(2, 3))
    assert read_table(path).get_numbers(2).tolist() == [2, 5]
    np.save(path, np.array([{}], dtype=object))
    with pytest.raises(InputError, match="plain numbers"):
        read_table(path)


@pytest.mark.parametrize("name", ["a.mat", "a.npy", "a.xlsx", "a.csv"])
def test_a_missing_or_corrupt_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=name):
        read_table(tmp_path / name)
    (tmp_path / name).write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=name):
        read_table(tmp_path / name)

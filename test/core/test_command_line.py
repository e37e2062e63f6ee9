import pytest

from bp_core.command_line import escape_cell


@pytest.mark.parametrize("text", ["=1+1", " =A1", "@SUM(A1)", "-1+1", '"=1"'])
def test_a_formula_is_escaped(text):
    assert escape_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "+1", "-2.5e-07", "left turn"])
def test_numbers_and_words_are_unchanged(text):
    assert escape_cell(text) == text

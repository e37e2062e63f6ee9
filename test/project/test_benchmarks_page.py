"""docs/benchmarks.md is generated from the result files."""

from importlib import import_module

import pytest

from support.processes import CHECKOUT


@pytest.fixture
def generator(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT)
    return import_module("docs.make_benchmarks")


def test_the_benchmarks_page_is_current(generator):
    page = generator.PAGE.read_text("utf-8")
    assert page == generator.render_page(), "run `python -m docs.make_benchmarks`"


def test_a_saved_result_becomes_a_section(generator, tmp_path, monkeypatch):
    result_file = import_module("benchmarks.result_file")
    monkeypatch.setattr(result_file, "RESULTS_DIRECTORY", tmp_path)
    table = result_file.ResultTable(["Task", "Time, s"], [["a|b", 1.5]], "Caption:")
    result_file.save_result(
        "x", title="X", command="run x", method="Method.", tables=[table], images={"Plot": "x.png"}
    )
    expected = "## X\n\n`run x`\n\nMethod.\n\nCaption:\n\n|Task |Time, s|\n|---|---|\n"
    expected += "|a\\|b |1.5|\n\n![Plot](x.png)\n"
    assert expected in generator.render_page(tmp_path)

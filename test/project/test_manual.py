"""The manual keeps up with the source."""

import re
import runpy

import pytest

from support.processes import CHECKOUT

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])


def test_the_reference_is_current():
    render = runpy.run_path(str(CHECKOUT / "docs/make_reference.py"))["render_page"]
    assert (CHECKOUT / "docs/reference.md").read_text() == render(), "run `make reference`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []

"""docs/troubleshooting.md quotes the messages as the source prints them."""

import ast
import re

import pytest

from bp_pid_controller.control.messages import MESSAGES
from support.processes import CHECKOUT

PAGE = (CHECKOUT / "docs/troubleshooting.md").read_text("utf-8")
QUOTES = [
    quote
    for first_cell in re.findall(r"^\| ?(`.+?`) ?\|", PAGE, re.MULTILINE)
    for quote in re.findall(r"`(.+?)`", first_cell)
]


def compile_quote(quote):
    return re.compile(".+".join(map(re.escape, quote.split("…"))))


def iterate_source_strings():
    """Yield every string but the docstrings, with `{}` for an f-string's fields."""
    for path in CHECKOUT.glob("bp_*/**/*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.JoinedStr):
                yield "".join(p.value if isinstance(p, ast.Constant) else "{}" for p in node.values)
            elif isinstance(node, ast.Constant) and node not in docstrings:
                yield str(node.value)


def test_every_quoted_message_is_in_the_source():
    source = "\n".join(iterate_source_strings())
    assert len(QUOTES) > len(MESSAGES)
    assert [quote for quote in QUOTES if not compile_quote(quote).search(source)] == []


@pytest.mark.parametrize("code", MESSAGES, ids=repr)
def test_every_fault_and_warning_is_on_the_page(code):
    assert any(compile_quote(quote).match(MESSAGES[code]) for quote in QUOTES), MESSAGES[code]

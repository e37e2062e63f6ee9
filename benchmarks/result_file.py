"""Result files, from which `python -m docs.make_benchmarks` writes docs/benchmarks.md."""

import json
import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from inspect import cleandoc
from pathlib import Path
from typing import NamedTuple

from bp_core.files import atomic_write

RESULTS_DIRECTORY = Path(__file__).with_name("results")


class ResultTable(NamedTuple):
    """Cells are printed with `str`, so format numbers first. Units belong in `header`."""

    header: Sequence[str]
    rows: Iterable[Sequence[object]]
    caption: str = ""


def describe_hardware() -> str:
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpu_info.read_text()) if cpu_info.exists() else None
    return f"{model[1].strip() if model else platform.machine()}, {os.cpu_count()} cores"


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table."""
    lines = [
        "|" + " |".join(str(cell).replace("|", r"\|") for cell in row) + "|"
        for row in [header, *rows]
    ]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def save_result(
    name: str,
    *,
    title: str,
    command: str,
    method: str,
    tables: Iterable[ResultTable],
    images: Mapping[str, str] | None = None,
) -> None:
    """Print `tables` and write results/`name`.json, which becomes the section `title`.

    `method` is Markdown. `images` maps alternative text to a path. Paths are relative to docs/.
    """
    formatted_tables = [
        {
            "caption": table.caption,
            "header": list(table.header),
            "rows": [[str(cell) for cell in row] for row in table.rows],
        }
        for table in tables
    ]
    for table in formatted_tables:
        print(table["caption"], format_table(table["header"], table["rows"]), sep="\n")
    result = {
        "title": title,
        "command": command,
        "method": cleandoc(method),
        "hardware": describe_hardware(),
        "python": platform.python_version(),
        "tables": formatted_tables,
        "images": dict(images or {}),
    }
    with atomic_write(RESULTS_DIRECTORY / f"{name}.json") as file:
        file.write(json.dumps(result, indent=1, ensure_ascii=False) + "\n")

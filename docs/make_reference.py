"""Writes reference.md from the nodes' own declarations: `make reference`."""

import importlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from bp_core.executables import find_node_modules
from bp_core.files import atomic_write
from bp_core.ros import NodeInterface, Parameter

PAGE = Path(__file__).with_name("reference.md")

INTRODUCTION = """\
# Topics, services and parameters

`make reference` writes this page from the nodes' declarations. For a launch file's arguments, run
`ros2 launch bp_pid_controller FILE --show-args`.

- Topic names are relative to the node's namespace, and `~` is the node's name.
- An integer serves for a float, and a single value for a list. An empty default is unset.
- A *per joint* parameter takes one value, or one for each joint.
- A *live* parameter can be changed with `ros2 param set`; `.inf` removes a live limit.
- A *port* is a topic that its `.topic`, `.type`, `.field` and `.scale` parameters redefine. In a
  per-joint topic or field, `{joint}` and `{index}` are filled in.
- Every service is a `std_srvs/srv/Trigger`.
"""


def render_page() -> str:
    modules = sorted(find_node_modules().items(), key=lambda item: "classifier" in item[1])
    interfaces = {name: importlib.import_module(module).INTERFACE for name, module in modules}
    sections = (_format_section(name, interface) for name, interface in interfaces.items())
    return "\n".join([INTRODUCTION, *sections])


def _format_section(name: str, node: NodeInterface) -> str:
    topics = [
        (each.name, each.direction, each.type.replace("/msg", ""), each.description)
        for each in node.topics
    ]
    services = [(service.name, service.description) for service in node.services]
    parameters = [
        (each.name, _format_default(each), _format_range(each), each.description)
        for each in node.parameters
    ]
    tables = [
        (("Topic", "Direction", "Type", "Meaning"), topics),
        (("Service", "Effect"), services),
        (("Parameter", "Default", "Unit, range", "Meaning"), parameters),
    ]
    formatted = (_format_table(header, rows) for header, rows in tables if rows)
    return "\n".join([f"## {name}\n\n{node.summary}\n", *formatted])


def _format_default(parameter: Parameter) -> str:
    if parameter.required:
        return "**required**"
    if parameter.default in (None, (), ""):
        return ""
    values = parameter.default if parameter.is_list else [parameter.default]
    text = ",".join(
        f"{each:g}"
        if type(each) is float
        else str(each).lower()
        if type(each) is bool
        else str(each)
        for each in values
    )
    return f"`[{text}]`" if len(values) > 1 else f"`{text}`"


def _format_range(parameter: Parameter) -> str:
    bounds = {">": parameter.above, "≥": parameter.minimum, "≤": parameter.maximum}
    parts = [
        parameter.unit,
        *(f"`{choice}`" for choice in parameter.choices),
        *(f"{sign}{bound:g}" for sign, bound in bounds.items() if bound is not None),
        "live" * parameter.live,
    ]
    return ", ".join(filter(None, parts))


def _format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Rows that differ only in their name, the first cell, are merged."""
    names_by_cells: dict[tuple[str, ...], list[str]] = {}
    for name, *cells in rows:
        names_by_cells.setdefault(tuple(cells), []).append(f"`{name}`")
    merged = [(", ".join(names), *cells) for cells, names in names_by_cells.items()]
    lines = [
        "|" + "|".join(f"{cell} " * bool(cell) for cell in _escape_pipes(line)).rstrip() + "|"
        for line in [header, *merged]
    ]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines) + "\n"


def _escape_pipes(cells: Sequence[str]) -> list[str]:
    return [cell.replace("|", r"\|") for cell in cells]


if __name__ == "__main__":
    with atomic_write(PAGE, "w") as file:
        file.write(render_page())

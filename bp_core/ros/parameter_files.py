"""Merging parameter files, for launch files.

Given two files, ROS keeps the earlier value of a parameter if the later has another type, and
says nothing: `2.5` does not replace `1`, nor `[1.0, -1.0]` replace `1.0`.
"""

import atexit
import json
import os
import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from bp_core.errors import InputError
from bp_core.files import expand_user_path

EVERY_NODE = "/**"
_PARAMETERS = "ros__parameters"
_ITEM_TYPES = (int, float, str)

Sections = dict[str, dict[str, Any]]  # node name or pattern -> dotted parameter name -> value


class _Loader(yaml.SafeLoader):
    """Reads a mapping as a tuple of pairs, for ROS merges the blocks under a key that repeats."""

    def construct_tuple_of_pairs(self, node: yaml.MappingNode) -> tuple[tuple[Any, Any], ...]:
        self.flatten_mapping(node)
        return tuple(self.construct_pairs(node, deep=True))


_Loader.add_constructor(_Loader.DEFAULT_MAPPING_TAG, _Loader.construct_tuple_of_pairs)


class UnusedParameter(NamedTuple):
    section: str
    name: str
    section_matches_node: bool


def merge_sections(*layers: Path | Mapping[str, Any]) -> Sections:
    """Later layers win. A mapping is for every node."""
    merged: Sections = {EVERY_NODE: {}}
    for layer in layers:
        sections = _read_sections(layer) if isinstance(layer, Path) else {EVERY_NODE: dict(layer)}
        for earlier in merged.values():
            for name in sections.get(EVERY_NODE, ()):
                earlier.pop(name, None)
        for node, parameters in sections.items():
            merged.setdefault(node, {}).update(parameters)
    return merged


def merge_parameter_files(*layers: Path | Mapping[str, Any]) -> Path:
    """Return `merge_sections` as a temporary file. An empty list restores a default."""
    document = {
        node: {_PARAMETERS: given}
        for node, parameters in merge_sections(*layers).items()
        if (given := {k: _unify_list_type(v) for k, v in parameters.items() if v != []})
    }
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", delete=False) as file:
        json.dump(document, file, default=str)  # YAML too, and text stays quoted
    atexit.register(os.unlink, file.name)
    return Path(file.name)


def find_unused_parameters(
    path: Path, nodes: Mapping[str, Collection[str]]
) -> Iterator[UnusedParameter]:
    """Yield what in the file reaches none of `nodes`, which maps full names to their parameters."""
    for section, parameters in _read_sections(path).items():
        matched = [names for node, names in nodes.items() if _matches_node(section, node)]
        for name in parameters:
            if not any(name in names or name == "use_sim_time" for names in matched):
                yield UnusedParameter(section, name, bool(matched))


def read_node_parameters(path: Path, node: str) -> dict[str, Any]:
    """Return what the file gives to the node with the full name `node`, by dotted name."""
    return {
        name: value
        for section, parameters in _read_sections(path).items()
        if _matches_node(section, node)
        for name, value in parameters.items()
    }


def _matches_node(section: str, node: str) -> bool:
    pattern = re.escape(section).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
    return bool(re.fullmatch(pattern, node))


def _read_sections(path: Path) -> Sections:
    try:
        document = yaml.load(expand_user_path(path).read_bytes(), _Loader)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    sections: Sections = {}
    for keys, value in _iterate_leaves(document):
        if value is None:
            raise InputError(f"{path}: '{keys[-1]}' has no value" if keys else f"{path} is empty")
        if _PARAMETERS not in keys[1:]:
            raise InputError(
                f"{path}: '{'.'.join(keys) or value}' must stand under '{EVERY_NODE}:' "
                f"and then '{_PARAMETERS}:'"
            )
        split = keys.index(_PARAMETERS)
        if split == len(keys) - 1:
            raise InputError(f"{path}: write '{value}' as 'name: value', with the space")
        if isinstance(value, list) and not all(isinstance(item, _ITEM_TYPES) for item in value):
            raise InputError(f"{path}: the list '{keys[-1]}' may hold only numbers or text")
        node = "/" + "/".join(key.strip("/") for key in keys[:split])
        sections.setdefault(node, {})[".".join(keys[split + 1 :])] = value
    return sections


def _iterate_leaves(
    value: Any, keys: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    if not isinstance(value, tuple):
        yield keys, value
        return
    for key, inner in value:
        yield from _iterate_leaves(inner, (*keys, str(key)))


def _unify_list_type(value: Any) -> Any:
    """ROS refuses a list such as `[1, 0.5]`, or `[1, 1e-3]`, where YAML reads 1e-3 as text."""
    if isinstance(value, list) and len(kinds := set(map(type, value))) > 1:
        return list(map(float if kinds == {int, float} else str, value))
    return value

"""Parameter files merged, as rclpy then reads them."""

import json

import pytest

from bp_core.errors import InputError
from bp_core.ros.parameter_files import (
    find_unused_parameters,
    merge_parameter_files,
    read_node_parameters,
)


def test_later_layers_win_whatever_their_types(ros, tmp_path):
    import rclpy

    first, second = tmp_path / "first.yaml", tmp_path / "second.yaml"
    first.write_text("/**: {ros__parameters: {a: 1, b: 1.0, port: {c: x, d: [p]}, e: 1}}")
    mine = "/**:\n ros__parameters: {a: 2.5, b: [1, -0.5], port.c: ['y', 'n'], port.d: []}\n"
    mine += "mine:\n ros__parameters: {e: 2, f: 2}\nother:\n ros__parameters: {g: 2}\n"
    second.write_text(mine.replace("\n", "\r\n"), encoding="utf-8-sig")
    path = merge_parameter_files(first, second, {"f": 1e-5})

    context = rclpy.Context()
    context.init(["--ros-args", "--params-file", str(path)])
    node = rclpy.create_node(
        "mine", context=context, automatically_declare_parameters_from_overrides=True
    )
    found = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
    node.destroy_node()
    context.shutdown()
    expected = {"a": 2.5, "b": [1.0, -0.5], "port.c": ["y", "n"], "e": 2, "f": 1e-5}
    assert {name: found[name] for name in expected} == expected
    assert not found.keys() & {"port.d", "g"}


def test_blocks_that_repeat_are_merged_and_mixed_lists_made_uniform(tmp_path):
    path = tmp_path / "mine.yaml"
    first = "/**: {ros__parameters: {speed_limit: 5, feedback: {scale: [1, 1e-3]}}}\n"
    path.write_text(first + "/**: {ros__parameters: {feedback: {wrap: 8}, feedback: {kind: a}}}")
    assert json.loads(merge_parameter_files(path).read_text())["/**"]["ros__parameters"] == {
        "speed_limit": 5,
        "feedback.scale": ["1", "1e-3"],
        "feedback.wrap": 8,
        "feedback.kind": "a",
    }


@pytest.mark.parametrize(
    ("section", "name", "is_used"),
    [
        ("/**", "limit", True),
        ("/**", "use_sim_time", True),
        ("/**/pid", "limit", True),
        ("/*/pid", "limit", True),
        ("left/pid", "limit", True),
        ("pid", "limit", False),
        ("/**/watchdog", "limit", False),
    ],
)
def test_a_section_reaches_only_the_nodes_that_it_matches(tmp_path, section, name, is_used):
    path = tmp_path / "mine.yaml"
    path.write_text(f"{section}: {{ros__parameters: {{{name}: 1}}}}")
    unused = find_unused_parameters(path, {"/left/pid": ["limit"], "/left/watchdog": []})
    assert [each.name for each in unused] == ([] if is_used else [name])
    assert read_node_parameters(path, "/left/pid") == ({name: 1} if is_used else {})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read"),
        ("max_speed: 30", "'max_speed' must stand under"),
        ("/**: {ros_parameters: {max_speed: 30}}", "must stand under"),
        ("/**: {ros__parameters: {speed_limit: }}", "'speed_limit' has no value"),
        ("/**:\n ros__parameters:\n  speed_limit:5", "write 'speed_limit:5' as"),
        ("/**: {ros__parameters: {speed_limit: [{left: 5}]}}", "'speed_limit' may hold only"),
        ("# nothing yet", "is empty"),
        ("/**: [", "not valid YAML"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, text, cause):
    if text:
        (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        merge_parameter_files(tmp_path / "mine.yaml")

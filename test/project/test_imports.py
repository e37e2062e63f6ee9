"""Which part of the source may import which (docs/architecture.md)."""

import ast
import re
import sys
from xml.etree import ElementTree

import pytest

from support.processes import CHECKOUT

ROS = r"(rclpy|launch|launch_ros|ament_index_python|rcl_interfaces|std_srvs|\w+_msgs)"
# pathlib is allowed: the control law has to name its shipped weights.
IO = r"(os|io|socket|subprocess|time|logging|matplotlib|bp_core\.files)"


def iterate_imports():
    """Yield every (importing module, imported name) in the source, inside functions too."""
    for path in sorted(CHECKOUT.glob("bp_*/**/*.py")):
        parts = path.relative_to(CHECKOUT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((".".join(parts), alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = [*parts[: -node.level], *filter(None, [node.module])]
                yield from ((".".join(parts), ".".join([*origin, a.name])) for a in node.names)


IMPORTS = list(iterate_imports())


@pytest.mark.parametrize(
    ("source", "forbidden"),
    [
        pytest.param("bp_core", "(bp_pid_controller|bp_classifier)", id="core needs neither half"),
        pytest.param("bp_pid_controller", "bp_classifier", id="controller needs no classifier"),
        pytest.param("bp_classifier", "bp_pid_controller", id="classifier needs no controller"),
        pytest.param(r"\w+\.(?!ros\b)\w+", ROS, id="only ros packages import ROS"),
        pytest.param(r"\w+\.(?!(ros|cli)\b)\w+", r"bp_\w+\.ros", id="maths needs no node"),
        pytest.param(
            r"bp_pid_controller\.control",
            rf"({IO}|bp_pid_controller\.(sim|cli))",
            id="control needs no simulator and does no IO",
        ),
        pytest.param(r"bp_\w+", "(pickle|numba|support)", id="no pickle, numba or test code"),
    ],
)
def test_imports_point_one_way(source, forbidden):
    own = [(module, name) for module, name in IMPORTS if re.match(rf"{source}\b", module)]
    assert own
    assert [(module, name) for module, name in own if re.match(rf"{forbidden}\b", name)] == []


def test_package_xml_declares_every_import_that_is_no_extra():
    manifest = ElementTree.parse(CHECKOUT / "package.xml")
    declared = {each.text.removeprefix("python3-") for each in manifest.iter("exec_depend")}
    imported = {name.split(".")[0] for _, name in IMPORTS if not name.startswith("bp_")}
    extras = {"huggingface_hub", "onnxruntime", "piper_tts", "rosbags"}
    assert imported - sys.stdlib_module_names - declared == extras

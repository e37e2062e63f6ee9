"""The translation of annotated Python into Cython."""

import shutil
import subprocess
import sys

import pytest

from bp_pid_controller import compilation
from build_support.translation import Translator

SOURCE = """
from math import inf, sqrt

LENGTH = 4
SCALES = (1.0, -2.0, 0.5, inf)


class Window:
    def __init__(self, offset: float) -> None:
        self.offset = offset
        self.values = [0.0] * LENGTH
        self._count = 0

    def push(self, value: float) -> float:
        offset = max(self.offset, 0.0)
        self.values[self._count % LENGTH] = sqrt(value) + offset
        self._count += 1
        is_inside = 1.0 < value < 9.0
        return SCALES[1] * self.values[0] / self._count if is_inside else -inf
"""
SCRIPT = """
import copy
import {} as module

window = module.Window(0.5)
print([window.push(value) for value in (4.0, 1.0, 8.0, 9.0, 2.25)])
duplicate = copy.deepcopy(window)
print(window.push(3.0), duplicate.push(5.0), window.values, duplicate.values)
"""


def translate_sources(directory, **sources):
    paths = {name: directory / f"{name}.py" for name in sources}
    for name, path in paths.items():
        path.write_text(sources[name])
    return Translator(paths, ["Window"]).translate()


def run_python(directory, *arguments):
    result = subprocess.run(
        [sys.executable, *arguments], cwd=directory, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_a_translated_module_behaves_like_its_source(tmp_path, monkeypatch):
    pytest.importorskip("Cython")
    pytest.importorskip("setuptools")
    (tmp_path / "compiled.pyx").write_text(translate_sources(tmp_path, interpreted=SOURCE))
    monkeypatch.setenv("CFLAGS", "-O0")
    run_python(tmp_path, "-m", "Cython.Build.Cythonize", "-i", "compiled.pyx")
    compiled, interpreted = (
        run_python(tmp_path, "-c", SCRIPT.format(name)) for name in ("compiled", "interpreted")
    )
    assert compiled == interpreted != ""


def test_attributes_get_c_types_that_old_cython_can_infer(tmp_path):
    source = translate_sources(tmp_path, first=SOURCE)
    for text in ("cdef public double[4] values", "cdef long _count", "max(+self.offset, 0.0)"):
        assert text in source


def test_a_local_condition_is_not_a_python_object(tmp_path):
    assert "cdef bint is_inside" in translate_sources(tmp_path, first=SOURCE)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class Window:\n    pass", "same top-level name"),
        ("LENGTH = 8", "define LENGTH"),
        ("class Other:\n    def __init__(self) -> None:\n        self.x = len('')", "self.x = len"),
    ],
)
def test_source_that_cannot_be_translated_is_refused(tmp_path, source, message):
    with pytest.raises(SyntaxError, match=message):
        translate_sources(tmp_path, first=SOURCE, second=source)


def test_the_package_translates_and_defines_every_exported_class():
    names = compilation.EXPORTED_CLASSES.split()
    source = Translator(compilation.get_source_paths(), names).translate()
    assert [name for name in names if f"cdef class {name}(" not in source] == []

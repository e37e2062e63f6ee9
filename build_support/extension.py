"""The optional extension module `bp_pid_controller._compiled`."""

import runpy
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext

from build_support.translation import Translator

# Run by path: importing the package would need its dependencies, which a build does not have.
LOADER = runpy.run_path(str(Path("bp_pid_controller/compilation.py").resolve()))
EXTENSION = Extension(
    "bp_pid_controller._compiled",
    sources=[],
    define_macros=[("CYTHON_CCOMPLEX", "0")],  # inline arithmetic, not libgcc's
    # Only -O3 vectorises loops of odd length.
    # Fused multiply-add would make the results differ from the interpreter's.
    extra_compile_args=["-O3", "-g0", "-w", "-fno-wrapv", "-fno-math-errno", "-ffp-contract=off"],
    optional=True,  # without a compiler the same source runs interpreted
)


class BuildExtension(build_ext):
    def build_extension(self, extension: Extension) -> None:
        try:
            from Cython.Build import cythonize
        except ImportError:
            self.warn("Cython is not installed: the controller will run interpreted")
            return
        source = Translator(
            LOADER["get_source_paths"](), LOADER["EXPORTED_CLASSES"].split()
        ).translate()
        source += f"SOURCE_CHECKSUM = {LOADER['compute_source_checksum']()}\n"
        path = Path(self.build_temp) / "_compiled.pyx"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_text("utf-8") != source:
            path.write_text(source, "utf-8")
        try:
            (generated,) = cythonize([Extension(extension.name, [str(path)])], quiet=True)
        except Exception as error:  # a crash of Cython can have any type
            self.warn(f"Cython failed with {error!r}: the controller will run interpreted")
            return
        extension.sources = generated.sources
        super().build_extension(extension)

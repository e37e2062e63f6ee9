"""Optional packages, and install commands for them that work under PEP 668."""

import importlib
import shlex
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from bp_core.errors import InputError

VENV_DIRECTORY = "~/bp_venv"


def format_install_hint(*requirements: str) -> str:
    """Return the shell commands that make `requirements` importable by this interpreter."""
    python, names = shlex.quote(sys.executable), shlex.join(requirements)
    if not _is_externally_managed():
        return f"{python} -m pip install {names}"
    # colcon's scripts name the system Python in their shebang, so activating is not sufficient.
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    return (
        f"{python} -m venv --system-site-packages {VENV_DIRECTORY} && "
        f"{VENV_DIRECTORY}/bin/pip install {names} && "
        f"export PYTHONPATH=$PYTHONPATH:{VENV_DIRECTORY}/lib/{version}/site-packages"
    )


def import_extra(name: str, feature: str) -> ModuleType:
    """Import the package `name`, or raise `InputError` with its install command."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(f"{feature} needs {name} ({error}): {format_install_hint(name)}") from None


def _is_externally_managed() -> bool:
    is_in_venv = sys.prefix != sys.base_prefix
    return not is_in_venv and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").is_file()

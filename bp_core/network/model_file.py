"""The model file: an .npz archive of named arrays and a JSON header. Nothing is pickled.

The header is the array `header`, UTF-8 bytes of {"format", "version", "kind", "metadata"}.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from bp_core.errors import InputError
from bp_core.files import atomic_write, expand_user_path

FORMAT = "bp-model"
VERSION = 1
MAX_UNPACKED_BYTES = 256 * 2**20


def save_model(
    path: str | os.PathLike[str],
    kind: str,
    arrays: Mapping[str, np.ndarray],
    metadata: Mapping[str, Any],
) -> None:
    """Write numeric `arrays` and JSON-ready `metadata`. Equal content gives equal bytes."""
    header = {"format": FORMAT, "version": VERSION, "kind": kind, "metadata": metadata}
    members = {**arrays, "header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    with atomic_write(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in members.items():
            entry = zipfile.ZipInfo(f"{name}.npy")  # with a fixed date, unlike numpy's savez
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as member:
                np.save(member, array, allow_pickle=False)


def load_model(
    path: str | os.PathLike[str], kind: str
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return (arrays, metadata), or raise InputError for a corrupt, foreign or newer file."""
    arrays = _read_arrays(path)
    try:
        header = json.loads(arrays.pop("header").tobytes())
        ours, version = header["format"] == FORMAT, int(header["version"])
    except (KeyError, TypeError, ValueError):
        ours = False
    if not ours:
        raise InputError(f"{path} is not a model file of this package: it has no model header")
    if version > VERSION:
        raise InputError(
            f"{path} was written by a newer release (format {version}; this one reads up to "
            f"{VERSION}): upgrade bp_pid_controller"
        )
    if header.get("kind") != kind:
        raise InputError(f"{path} holds a {header.get('kind')} model, not a {kind} model")
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise InputError(f"{path} is corrupt: '{name}' holds values that are not finite")
    return arrays, header.get("metadata", {})


def _read_arrays(path: str | os.PathLike[str]) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(expand_user_path(path)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
            arrays = {}
            for entry in archive.infolist():
                # Other methods, and the errors that they raise, depend on the Python release.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError(f"'{entry.filename}' is not compressed as in an .npz file")
                with archive.open(entry) as member:
                    arrays[entry.filename.removesuffix(".npy")] = np.lib.format.read_array(member)
            return arrays
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is corrupt or not a model file: {error}") from error

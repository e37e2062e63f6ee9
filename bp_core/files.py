"""Writing a file so that readers see the old content or the new, never a part."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from bp_core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOT_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def expand_user_path(path: str | os.PathLike[str]) -> Path:
    """Expand `~`. `Path.expanduser` would raise on a file that is merely named like `~log.csv`."""
    return Path(os.path.expanduser(path))


@contextmanager
def atomic_write(path: str | os.PathLike[str], mode: str = "w") -> Iterator[IO[Any]]:
    """Open `path` for UTF-8 text ("w") or bytes ("wb"); it changes only if the block succeeds.

    Missing parent directories are created.
    """
    target = expand_user_path(path)
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    try:
        if target.exists() and (not target.is_file() or str(target.parent) in ("/dev", "/dev/fd")):
            # A pipe must not be replaced, nor the file behind /dev/stdout. A directory fails.
            sys.stdout.flush()
            with open(target, mode.replace("w", "a"), **text) as file:
                yield file
            return
        target = target.resolve()
        with suppress(FileExistsError):  # if it is a file, `open` below reports that
            target.parent.mkdir(parents=True)
        temporary = target.with_name(f".{os.urandom(8).hex()}.part")
        try:
            with open(temporary, mode, **text) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(target, temporary)
            os.replace(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def get_plot_format(path: str | os.PathLike[str]) -> str:
    """Return the format for the suffix of `path`. Call it before long work, to fail early."""
    file_format = Path(path).suffix.lower().lstrip(".") or "png"
    if file_format not in PLOT_FORMATS:
        raise InputError(f"cannot write {path}: a plot must end in .png, .svg, .pdf or .jpg")
    return file_format


def save_figure(figure: "Figure", path: str | os.PathLike[str]) -> None:
    file_format = get_plot_format(path)
    with atomic_write(path, "wb") as file:
        figure.savefig(file, format=file_format, dpi=110)


def refuse_overwriting(source: Path | None, *outputs: Path | None) -> None:
    """Raise `InputError` if an output would replace the input or another output."""
    paths = [expand_user_path(path).resolve() for path in (source, *outputs) if path]
    for index, path in enumerate(paths):
        if path in paths[:index]:
            raise InputError(f"{path} is named twice, and one would overwrite the other")

"""Shared behaviour of the commands: exit status, log output and spreadsheet-safe text."""

import io
import logging
import os
import re
import sys
from collections.abc import Callable

from bp_core.errors import InputError

# Reports what was read from users' files. Commands print it to stderr.
input_logger = logging.getLogger("bp_core.input")

_FORMULA = re.compile(r'(?![-+][\d.]+([eE][-+]?\d+)?$)\s*[-+=@"]')


def run_command(name: str, action: Callable[[], int | None]) -> int:
    """Return the exit status of `action`, printing an `InputError` under the command's `name`."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may not encode a user's names
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    input_logger.addHandler(handler)
    input_logger.setLevel(logging.INFO)
    try:
        status = action()
        sys.stdout.flush()
    except InputError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        input_logger.removeHandler(handler)
    return status or 0


def escape_cell(text: str) -> str:
    """Return `text` as one TSV cell, with a leading `'` if a spreadsheet would evaluate it."""
    text = re.sub(r"[\t\r\n]", " ", text)
    return f"'{text}" if _FORMULA.match(text) else text

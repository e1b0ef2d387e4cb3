"""How commands speak: results on standard output, notes on standard error, text kept as text."""

import errno
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hmm_datasets import DatasetError
from hmmcore import InputError

# Anything else is a fault of ours, and keeps its traceback.
EXPECTED = (InputError, DatasetError, OSError, MemoryError, ImportError)

# Control characters and direction overrides, with which a file's text could redraw the screen.
# A carriage return is harmless when a line feed follows.
_CONTROLS = re.compile(
    "(?!\r\n)[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_NUMBER = re.compile(r"[-+]?([\d.,]*\d(e[-+]?\d+)?%?|inf|nan)?")  # Or a blank, or a dash.


def printable(text: object) -> str:
    """Spell out the characters that a terminal would obey rather than show."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def is_standard_output(file: object) -> bool:
    """Tell whether an output's name means standard output.

    Opened as a file, /dev/stdout would replace whatever the shell is appending to.
    """
    return Path(str(file)) in (Path("-"), Path("/dev/stdout"))


def say(text: object = "") -> None:
    """Print a line of the result."""
    print(printable(text))


def note(text: object) -> None:
    """Print a remark that is not part of the result."""
    with suppress(OSError):  # With nowhere to remark, the result still counts.
        print(printable(text), file=sys.stderr)


def explain(error: BaseException) -> str:
    """Return the message for one of the `EXPECTED` errors."""
    if isinstance(error, MemoryError):
        return "not enough memory for this job; try a smaller input or a smaller model"
    if isinstance(error, OSError) and error.errno == errno.EBADF:
        return "standard input or output is closed"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def percent(probability: float) -> str:
    """Write a confidence; one that would round to certainty is not shown as that."""
    return f"{min(probability, 0.999):.1%}"


def say_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns: those that hold numbers to the right, the others to the left."""
    from rich.cells import cell_len

    lines = [[" ".join(printable(cell).split()) for cell in row] for row in (header, *rows)]
    columns = list(zip(*lines, strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    numeric = [all(map(_NUMBER.fullmatch, column[1:])) for column in columns]
    for line in lines:
        cells = []
        for cell, width, to_right in zip(line, widths, numeric, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if to_right else cell + padding)
        print("  ".join(cells).rstrip())


def say_json(value: object) -> None:
    """Print one JSON value. JSON has no infinity or NaN, so those become null."""
    print(json.dumps(_plain(value), indent=2, default=str))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

"""Whether a column holds symbols, measurements or counts. Where that is in doubt, it asks."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

import numpy as np

from applications.generic.grids import Cells, as_text
from applications.generic.symbols import Coded
from applications.tables import is_missing, is_number, parse_numbers
from hmmcore import InputError
from hmmcore.support import Floats

Kind: TypeAlias = Literal["symbols", "measurements", "counts"]

KINDS: tuple[Kind, ...] = ("symbols", "measurements", "counts")
MOST_NUMBERED = 20  # More distinct whole numbers than a die has faces may well be quantities.
SAMPLE_CELLS = 1000  # Enough to tell a column of text from one of numbers.
_WITH_UNIT = re.compile(r"[-+<>]?\d+[.,]\d+\D*")  # "21.5 °C" must not pass for a symbol.


def kinds_for(
    columns: list[Cells], given: Sequence[Kind | None], missing: Sequence[str]
) -> list[Kind | None]:
    """Return each column's kind, or `None` to detect it. A lone kind is for all the numbers."""
    if unknown := set(given) - {*KINDS, None}:
        raise InputError(f"a column holds {', '.join(KINDS)}; not {unknown.pop()!r}")
    if len(given) == len(columns):
        return list(given)
    if len(given) > 1:
        counts = f"{len(given)} kinds for {len(columns)} column(s)"
        raise InputError(f"--as has {counts}; give one, or one for each")
    kind = given[0] if given else None
    return [kind if _are_numbers(cells, missing) else "symbols" for cells in columns]


def _are_numbers(cells: Cells, missing: Sequence[str]) -> bool:
    """Tell whether cells are numbers, but for the odd slip, which is then reported."""
    if not isinstance(cells, list):
        return True
    sample = set(cells[:: len(cells) // SAMPLE_CELLS + 1]) - {"", *missing} or set(cells)
    present = [cell for cell in sample if not is_missing(cell) and cell not in missing]
    many = len(present) > MOST_NUMBERED
    found = [is_number(cell) or (many and bool(_WITH_UNIT.fullmatch(cell))) for cell in present]
    return 5 * sum(found) >= 4 * len(found) > 0


def read_stream(
    cells: Cells,
    kind: Kind | None,
    missing: Sequence[str],
    place: Callable[[int], str],
    marks: str,
    title: str,
) -> tuple[Kind, Coded | Floats]:
    """Return the kind of some cells, and their values."""
    if kind is None and isinstance(cells, list):
        few = set(cells[:SAMPLE_CELLS])
        few = set(cells) if len(few) <= MOST_NUMBERED else few
        whole = len(few) <= MOST_NUMBERED and not any(
            "." in c or "," in c for c in few if is_number(c)
        )
        kind = "symbols" if whole or not _are_numbers(cells, missing) else None
    if kind == "symbols":
        return kind, Coded.of(as_text(cells), missing)
    numbers = _numbers(cells, missing, place, marks)
    present = ~np.isnan(numbers)
    fractional = present & (numbers != np.floor(numbers))
    if kind == "counts" and (wrong := fractional | (numbers < 0)).any():
        raise InputError(f"{place(int(wrong.argmax()))}: {numbers[wrong][0]:g} is not a count")
    if kind or fractional.any():
        return kind or "measurements", numbers
    if (distinct := len(np.unique(numbers[present]))) <= MOST_NUMBERED:
        return "symbols", Coded.of(as_text(numbers))
    raise InputError(
        f"{title} has {distinct:,} different whole numbers, from {np.nanmin(numbers):.0f} to "
        f"{np.nanmax(numbers):.0f}. Are they symbols or measurements? Add --as measurements, "
        "--as counts, or --as symbols if they are codes with no order (in Python, kind=)"
    )


def _numbers(
    cells: Cells, missing: Sequence[str], place: Callable[[int], str], marks: str
) -> Floats:
    if isinstance(cells, list):
        cells = parse_numbers(cells, place, marks, missing)
    if (infinite := np.isinf(cells)).any():
        raise InputError(f"{place(int(infinite.argmax()))}: the value is infinite")
    # A marker such as -999 may be written as -999.0.
    markers = [parse_numbers([mark], str, ".")[0] for mark in missing if is_number(mark)]
    return np.where(np.isin(cells, markers), np.nan, cells) if markers else cells

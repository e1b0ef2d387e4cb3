"""Results as text: sequences on lines that `read_symbols` reads back, and rows of a table."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from applications.generic.applying import beside, by_row, observed
from applications.generic.inputs import Input
from applications.generic.read import MARKS
from applications.tables import FORMULA, is_number
from hmmcore import Sequences
from hmmcore.support import Array

BLOCK = 50_000  # Rows that are turned into text at a time.

NamedColumns = list[tuple[str, Array]]  # Not a dictionary, for an input's headings may repeat.


def lines_of(
    indices: Sequences, names: Sequence[str], separator: str | None = None, *, packed: bool = False
) -> Iterator[str]:
    """Yield a line for each sequence of indices.

    By default names are separated by spaces, or by commas if they hold a separator themselves.
    With `packed`, names that are all single characters are not separated at all.
    """
    if not separator and packed and all(len(name) == 1 for name in names):
        separator = ""
    elif separator or any(mark in name for name in names for mark in MARKS):
        separator = separator or ","
        names = [_joined([[name]], separator).removesuffix("\n") for name in names]
    else:
        separator = " "
    lookup = np.array(names, object)
    for first in range(0, len(indices), BLOCK):
        offsets = indices.offsets[first : first + BLOCK + 1]
        steps = lookup[indices.values[offsets[0] : offsets[-1]]].tolist()
        spans = pairwise((offsets - offsets[0]).tolist())
        yield "".join([separator.join(steps[start:stop]) + "\n" for start, stop in spans])


def decoded_rows(found: Input, answers: dict[str, Array]) -> NamedColumns:
    """Return the input's rows and columns, then the answers; a row for each step in any case."""
    steps, table = found.steps, found.table
    if table is None:
        ids = np.repeat(np.arange(1, len(steps.lengths) + 1), steps.lengths)
        return [("sequence", ids), *(observed(steps) | answers).items()]
    rows, answers = by_row(steps, answers)
    kept = [at for at in range(len(table.headings)) if at not in (steps.span or ())]
    headings = beside([table.headings[at] for at in kept], list(answers))
    cells = [np.array(table.column(at), object)[rows] for at in kept]
    own = list(zip(headings, cells, strict=True)) or [("sequence", rows + 1)]
    return [*own, *answers.items()]


def rows_of(columns: NamedColumns, separator: str = ",") -> Iterator[str]:
    """Yield a table as delimited text, some rows at a time."""
    yield _joined([_guarded([name for name, _ in columns])], separator)
    for first in range(0, len(columns[0][1]), BLOCK):
        cells = (_cells(values[first : first + BLOCK]) for _, values in columns)
        yield _joined(list(zip(*cells, strict=True)), separator)


def _cells(values: Array) -> list[str]:
    if values.dtype.kind == "f":
        text = "%.10g\n" * len(values) % tuple(values.tolist())
        return text.replace("nan", "").split("\n")[:-1]
    return _guarded(["" if value is None else str(value) for value in values.tolist()])


def _guarded(cells: list[str]) -> list[str]:
    """Keep a spreadsheet from running a cell as a formula."""
    if not re.search("[=@(|!+*^&]", "".join(cells)):
        return cells
    return ["'" + cell if FORMULA.match(cell) and not is_number(cell) else cell for cell in cells]


def _joined(rows: Sequence[Sequence[str]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()

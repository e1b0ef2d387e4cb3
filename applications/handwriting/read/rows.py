"""Drawings in a table: a row of x1, y1, x2, y2, ... and a label for each."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from applications.handwriting.read.found import Found
from applications.tables import Table, is_number
from hmmcore import InputError

LABEL_HEADINGS = ("label", "digit", "class", "character", "char", "letter", "target", "symbol")
MIN_POINTS = 3  # In a row. Narrower tables list one point a row, which is another thing.
_COORDINATE = re.compile(r"([xy])[ _]?(\d+)", re.IGNORECASE)


def is_header(row: Sequence[str]) -> bool:
    """Recognise a row of names, or the 0, 1, 2, ... that pandas writes for nameless columns."""
    cells = [cell for cell in row if cell]
    numbered = cells[: 2 * MIN_POINTS] == list(map(str, range(2 * MIN_POINTS)))
    return numbered or 2 * sum(map(is_number, cells)) < len(cells)


def row_drawings(table: Table) -> Iterator[Found]:
    """Yield the drawing in each row, as one stroke."""
    if not len(table):
        return
    columns, label_at = _layout(table)
    points = np.column_stack([table.numbers(at) for at in columns]).reshape(len(table), -1, 2)
    labels = [""] * len(table) if label_at is None else table.column(label_at)
    for row, (stroke, label) in enumerate(zip(points, labels, strict=True)):
        yield Found(table.place(row), [stroke], re.sub(r"^(\d+)[.,]0+$", r"\1", label) or None)


def _layout(table: Table) -> tuple[list[int], int | None]:
    """Return the columns of x1, y1, x2, ..., and the column of the label."""
    names = table.headings or table.rows[0]
    present = [
        at
        for at, name in enumerate(names)
        if name or (not table.headings and any(table.column(at)))
    ]
    matches = {at: _COORDINATE.fullmatch(heading) for at, heading in enumerate(table.headings)}
    named = sorted((int(m[2]), m[1].lower(), at) for at, m in matches.items() if m)
    label_at = table.find(*LABEL_HEADINGS)
    if named and "".join(axis for _, axis, _ in named) == "xy" * (len(named) // 2):
        columns = [at for _, _, at in named]
        if label_at is None and present[-1] not in columns:
            label_at = present[-1]
    else:
        columns = [at for at in present if at != label_at]
        if label_at is None and len(columns) % 2:
            label_at = columns.pop()
    if len(columns) < 2 * MIN_POINTS or len(columns) % 2:
        raise InputError(
            f"{table.name}: expected UNIPEN, JSON, InkML, or rows of x1, y1, ..., x8, y8, label"
        )
    return columns, label_at

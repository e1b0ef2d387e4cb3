"""Drawings in a table: a row of x1, y1, x2, y2, ... for each, or a row for each point."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from applications.handwriting.read.found import Found
from applications.tables import Table, is_number
from hmmcore import InputError

LABEL_HEADINGS = ("label", "digit", "class", "character", "char", "letter", "target", "symbol")
DRAWING_HEADINGS = ("drawing", "drawing_id", "sample", "sample_id", "id")
STROKE_HEADINGS = ("stroke", "stroke_id")
MIN_POINTS = 3  # In a row that is a whole drawing.
_COORDINATE = re.compile(r"([xy])[ _]?(\d+)", re.IGNORECASE)


def is_header(row: Sequence[str]) -> bool:
    """Recognise a row of names, or the 0, 1, 2, ... that pandas writes for nameless columns."""
    cells = [cell for cell in row if cell]
    numbered = cells[: 2 * MIN_POINTS] == list(map(str, range(2 * MIN_POINTS)))
    return numbered or 2 * sum(map(is_number, cells)) < len(cells)


def table_drawings(table: Table) -> Iterable[Found]:
    """Return the drawings of a table, whose rows are points if it has the columns x and y."""
    if not len(table):
        return ()
    by_point = table.find("x") is not None and table.find("y") is not None
    return _from_points(table) if by_point else _from_rows(table)


def _from_points(table: Table) -> Iterator[Found]:
    """Yield a drawing for each run of rows with one drawing's name and one label."""
    points = np.column_stack((table.numbers("x"), table.numbers("y")))
    names, labels, strokes = (
        _cells(table, table.find(*headings))
        for headings in (DRAWING_HEADINGS, LABEL_HEADINGS, STROKE_HEADINGS)
    )
    for (_, label), run in groupby(range(len(table)), lambda row: (names[row], labels[row])):
        parts = [list(rows) for _, rows in groupby(run, strokes.__getitem__)]
        yield Found(table.place(parts[0][0]), [points[rows] for rows in parts], label or None)


def _from_rows(table: Table) -> Iterator[Found]:
    """Yield the drawing in each row, as one stroke."""
    columns, label_at = _layout(table)
    points = np.column_stack([table.numbers(at) for at in columns]).reshape(len(table), -1, 2)
    for row, (stroke, label) in enumerate(zip(points, _cells(table, label_at), strict=True)):
        yield Found(table.place(row), [stroke], label or None)


def _cells(table: Table, at: int | None) -> list[str]:
    return [""] * len(table) if at is None else table.column(at)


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
        columns = [at for at in present if at not in (label_at, table.find(*DRAWING_HEADINGS))]
        if label_at is None and len(columns) % 2:
            label_at = columns.pop(0 if _has_labels_first(table, columns) else -1)
    if len(columns) < 2 * MIN_POINTS or len(columns) % 2:
        raise InputError(
            f"{table.name}: expected UNIPEN, JSON, InkML, rows of x1, y1, ..., x8, y8, label, "
            "or a row for each point under the headings x and y"
        )
    return columns, label_at


def _has_labels_first(table: Table, columns: list[int]) -> bool:
    """Tell whether the first of the columns has the labels. Numbers there are ambiguous."""
    first, last = table.column(columns[0]), table.column(columns[-1])
    if not is_number(first[0]):
        return True
    # Labels repeat far more than coordinates do, unless every drawing starts at the same point.
    if is_number(last[0]) and 2 < 2 * len(set(first)) < min(len(set(last)), len(table) // 2):
        raise InputError(
            f"{table.name}: the labels are taken from the last column, but the first looks more "
            "like them; add a header, such as label, x1, y1, x2, y2, ..."
        )
    return False

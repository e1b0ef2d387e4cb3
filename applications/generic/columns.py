"""From the columns of a table, in a file or a DataFrame, to the steps of sequences."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from applications.generic.grids import Cells, Grid, as_text
from applications.generic.kinds import MOST_NUMBERED, Kind, kinds_for, read_stream
from applications.generic.symbols import Coded, Observations, listed
from applications.tables import Row, find_heading, parse_numbers
from hmmcore import InputError, Sequences
from hmmcore.support import Array, Floats, Ints

WIDE_STREAM = "value"  # The name of the one stream that the columns of a wide table make.


@dataclass(frozen=True)
class Columns:
    """Where a table holds its sequences.

    Attributes:
        names: The columns that are observed at each step, when a row is a step.
        wide: "FIRST:LAST", the columns of the steps, when a row is a sequence.
        by: The column that names the sequence of each row.
        missing: What stands for a missing value, as an empty cell does.
    """

    names: tuple[str, ...] = ()
    wide: str | None = None
    by: str | None = None
    missing: tuple[str, ...] = ()

    def span(self, headings: Row) -> range | None:
        """Return the positions from the first to the last heading of `wide`, if both are there."""
        text = self.wide or ""
        for colon in re.finditer(":", text):  # A heading such as 08:00 may hold one too.
            left, right = text[: colon.start()], text[colon.end() :]
            first = find_heading(headings, left) if left else 0
            last = find_heading(headings, right) if right else len(headings) - 1
            if first is not None and last is not None:
                return range(first, last + 1)
        return None


@dataclass(frozen=True, eq=False)
class Steps:
    """Sequences, one after another, ready for a model.

    Attributes:
        name: What messages call their source.
        streams: What each step observes, by name: symbols or numbers.
        kinds: The kind of each stream.
        lengths: The number of steps in each sequence.
        ids: The name of each sequence.
        place: Says where a step is, with which to begin a message.
        rows: The row of the table that each step came from, if they came from a table.
        span: The columns of a wide table that hold the steps.
    """

    name: str
    streams: dict[str, Coded | Floats]
    kinds: Sequence[Kind]
    lengths: Ints
    ids: Sequence[str]
    place: Callable[[int], str]
    rows: Ints | None = None
    span: range | None = None

    @property
    def n_steps(self) -> int:
        """The number of steps in all the sequences."""
        return int(self.lengths.sum())

    def sequences(self, values: Array) -> Sequences:
        """Cut a value for each step into these sequences."""
        return Sequences.packed(values, self.lengths)


def steps_of(table: Grid, columns: Columns, kinds: Sequence[Kind | None] = ()) -> Steps:
    """Gather the sequences of a table.

    Args:
        table: The table.
        columns: Where it holds them.
        kinds: A kind for each column, or one for all that hold numbers; by default, detected.
    """
    if bool(columns.names) == bool(columns.wide):
        raise InputError("name either the columns of a long table or the range of a wide one")
    if not len(table):
        raise InputError(f"{table.name}: there are no symbols or numbers under the header")
    ids = None if columns.by is None else filled(table, columns.by)
    span = _span(table, columns) if columns.wide else None
    found: dict[str, Cells]
    order: Ints
    if span:
        rows, lengths, unrolled = _unrolled(table, span, columns.missing)
        found, order = {WIDE_STREAM: unrolled}, np.arange(len(rows))
        ids = ids or [str(row + 1) for row in range(len(table))]
    else:
        found = {table.headings[at]: table.column(at) for at in map(table.position, columns.names)}
        if len(found) < len(columns.names):
            raise InputError("a column is named twice")
        rows, lengths, ids = _grouped(ids, len(table))
        order = rows

    def step_place(step: int) -> str:
        return table.place(int(rows[step]))

    streams: dict[str, Coded | Floats] = {}
    chosen: list[Kind] = []
    place, missing = step_place if span else table.place, columns.missing
    for name, kind in zip(found, kinds_for(list(found.values()), kinds, missing), strict=True):
        title = f"{table.name}: {name!r}"
        kind, values = read_stream(found[name], kind, missing, place, table.decimal_marks, title)
        streams[name] = values[order]
        chosen.append(kind)
    return Steps(table.name, streams, chosen, lengths, ids, step_place, rows, span)


def steps_of_lines(data: Observations, kind: Kind | None) -> Steps:
    """Return what `read_symbols` found as steps of a given kind, or of the kind detected."""
    codes = data.codes.values

    def place(step: int) -> str:
        return data.place(*data.codes.locate(step))

    def first_place(symbol: int) -> str:
        return place(int((codes == symbol).argmax()))

    # Whole numbers along a line are tokens, unless most occur but once. In a column, ask.
    along = len(data.codes) > 1 or not data.labels[0].startswith("lines")
    if kind is None and along and all(symbol.isdecimal() for symbol in data.symbols):
        kind = "symbols" if len(data.symbols) <= max(5 * MOST_NUMBERED, len(codes) / 2) else None
    stream: Coded | Floats = Coded(data.symbols, codes)
    if kind != "symbols":
        kind, values = read_stream(data.symbols, kind, (), first_place, ".,", data.name)
        stream = stream if isinstance(values, Coded) else np.append(values, np.nan)[codes]
    return Steps(data.name, {WIDE_STREAM: stream}, [kind], data.codes.lengths, data.labels, place)


def filled(table: Grid, column: str) -> list[str]:
    """Return a column as text, having made sure that no cell of it is empty."""
    cells = as_text(table.column(column))
    if "" in cells:
        raise InputError(f"{table.place(cells.index(''))}: the row has no {column!r}")
    return cells


def labels_of(table: Grid, column: str, steps: Steps, missing: Sequence[str]) -> Coded:
    """Return the known state of each step."""
    if steps.span:
        raise InputError("labels need a row for each step, so the table cannot be wide")
    labels = Coded.of(as_text(table.column(column)), missing)
    if labels.missing.any():
        raise InputError(f"{table.place(int(labels.missing.argmax()))}: the row has no {column!r}")
    return labels if steps.rows is None else labels[steps.rows]


def weights_of(table: Grid, column: str, steps: Steps) -> Floats:
    """Return the weight of each sequence, on which all its rows must agree."""
    weights = parse_numbers(filled(table, column), table.place, table.decimal_marks)
    if not (valid := weights >= 0).all():
        raise InputError(f"{table.place(int(valid.argmin()))}: a weight must be 0 or more")
    if steps.span:
        return weights
    each = weights[steps.rows]
    first = each[steps.lengths.cumsum() - steps.lengths]
    if (differs := each != np.repeat(first, steps.lengths)).any():
        raise InputError(
            f"{steps.place(int(differs.argmax()))}: {column!r} changes within a sequence, "
            "but a weight is for a whole sequence"
        )
    return np.asarray(first)


def _span(table: Grid, columns: Columns) -> range:
    """Return the columns of a wide table's steps: by their headings, or by numbers from 1."""
    numbers = tuple(str(at + 1) for at in range(len(table.headings)))
    span = columns.span(table.headings) or columns.span(numbers)
    if not span:
        raise InputError(
            f"{table.name}: --wide {columns.wide} must be FIRST:LAST, two headings from left to "
            f"right; the table has {listed(table.headings) or 'no header'}"
        )
    if columns.by and table.position(columns.by) in span:
        raise InputError(
            f"{table.name}: {columns.by!r} is among the steps of --wide {columns.wide}"
        )
    return span


def _unrolled(table: Grid, span: range, missing: Sequence[str]) -> tuple[Ints, Ints, list[str]]:
    """Return each step's row, each row's length, and the cells. A row ends with its last value."""
    cells = np.array([as_text(table.column(at)) for at in span], object).T
    present = np.logical_and.reduce([cells != mark for mark in ("", *missing)])
    within = np.logical_or.accumulate(present[:, ::-1], axis=1)[:, ::-1]
    return within.nonzero()[0], within.sum(axis=1), cells[within].tolist()


def _grouped(ids: list[str] | None, n_rows: int) -> tuple[Ints, Ints, list[str]]:
    """Return the rows sequence by sequence, the lengths, and the ids as they first occur."""
    if ids is None:
        return np.arange(n_rows), np.array([n_rows]), ["1"]
    index = {key: i for i, key in enumerate(dict.fromkeys(ids))}
    sequence = np.fromiter(map(index.__getitem__, ids), np.intp, n_rows)
    return sequence.argsort(kind="stable"), np.bincount(sequence), list(index)

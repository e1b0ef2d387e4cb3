"""A command's input: a table if columns are named, and otherwise sequences on lines."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from applications.generic.applying import kinds_of, streams_of
from applications.generic.columns import Columns, Steps, steps_of, steps_of_lines
from applications.generic.kinds import Kind
from applications.generic.model import TableModel
from applications.generic.read import Layout, read_symbols
from applications.generic.symbols import Coded, doubts, listed
from applications.tables import Source, Table, read_table
from hmmcore import InputError
from hmmcore.support import counted

Unit = Literal["characters", "tokens"] | None


@dataclass(frozen=True, eq=False)
class Input:
    """Sequences, the table that held them if one did, and how they were read, in sentences."""

    steps: Steps
    table: Table | None
    notes: list[str]


def read_to_fit(source: Source, columns: Columns, unit: Unit, kinds: Sequence[Kind]) -> Input:
    """Read sequences whose kinds are given or else detected."""
    if columns.names or columns.wide:
        table = _table(source, columns)
        return _described(steps_of(table, columns, kinds), table)
    numbers = {"measurements", "counts"}.intersection(kinds)
    data = read_symbols(
        source, Layout(unit or ("tokens" if numbers else None), missing=columns.missing)
    )
    steps = steps_of_lines(data, kinds[0] if kinds else None)
    if steps.kinds[0] == "symbols":
        return Input(steps, None, [data.summary(), *data.hints()])
    return Input(
        steps, None, [f"Read {steps.name} {data.reading}: {_sizes(steps)} of {steps.kinds[0]}."]
    )


def read_to_apply(source: Source, model: TableModel, given: Columns, unit: Unit) -> Input:
    """Read sequences for a model, from the columns given or else those that it remembers."""
    named, own = bool(given.names or given.wide), model.columns
    missing = (*own.missing, *given.missing)
    columns = replace(given if named else own, by=given.by or own.by, missing=missing)
    one_stream = len(kinds_of(model.hmm)) == 1
    if one_stream and (unit or not (columns.names or columns.wide)):
        return _lines(source, model, unit, missing)
    try:
        table = _table(source, columns)
        if given.by:
            table.position(given.by)
        return _described(replace(model, columns=columns).steps(table), table, hints=False)
    except InputError:
        # A model of one column also reads lines that have no header, as `hmm sample` writes them.
        with suppress(InputError):
            if one_stream and not named and not given.by:
                found = _lines(source, model, unit, missing)
                (values,), (stream,) = found.steps.streams.values(), streams_of(model.hmm).values()
                if not isinstance(values, Coded) or not isinstance(stream, list):
                    return found
                unknown = values.indices(stream)[1]
                if not unknown[0] and unknown.mean() < 0.5:
                    return found
        raise


def _table(source: Source, columns: Columns) -> Table:
    if not columns.wide:
        return read_table(source, columns.names)
    table = read_table(source, lambda row: bool(columns.span(row)), ragged=True)
    return table if table.headings else read_table(source, ragged=True)


def _lines(source: Source, model: TableModel, unit: Unit, missing: Sequence[str]) -> Input:
    (stream,), (kind,) = streams_of(model.hmm).values(), kinds_of(model.hmm)
    if isinstance(stream, list):
        data = read_symbols(source, Layout(unit, missing=missing), stream)
    else:
        data = read_symbols(source, Layout("tokens", missing=missing))
    return Input(steps_of_lines(data, kind), None, [])


def _described(steps: Steps, table: Table, *, hints: bool = True) -> Input:
    parts, notes = [], []
    for (name, values), kind in zip(steps.streams.items(), steps.kinds, strict=True):
        title = f"{len(steps.span)} columns" if steps.span else repr(name)
        if isinstance(values, Coded):
            parts.append(f"{title} as {len(values.symbols):,} symbols ({listed(values.symbols)})")
            notes += [f"{title}: {doubt}" for doubt in doubts(values) if hints]
        else:
            parts.append(f"{title} as {kind}")
            if count := np.count_nonzero(np.isnan(values)):
                notes.append(f"{title}: Missing values: {count:,} of the steps.")
    return Input(
        steps, table, [f"Read {table.description}: {_sizes(steps)}; {', '.join(parts)}.", *notes]
    )


def _sizes(steps: Steps) -> str:
    return f"{counted(len(steps.lengths), 'sequence')}, {steps.n_steps:,} steps"

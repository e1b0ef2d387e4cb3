"""The model that a learner fills in when it is given only data and a number of states."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from hmmcore.emissions.columns import (
    Column,
    Declarations,
    Declared,
    Labels,
    as_table,
    declared_alphabet,
    declared_column,
    declares_streams,
    for_each_stream,
    is_soft,
    stream_titles,
)
from hmmcore.emissions.shapes import Normal, Shape
from hmmcore.emissions.streams import SoftCodes, Streams
from hmmcore.errors import InputError, InputWarning
from hmmcore.joining.join import join
from hmmcore.joining.patterns import one_of
from hmmcore.model import HMM
from hmmcore.names import Alphabet, is_missing
from hmmcore.sequences import Sequences
from hmmcore.support import checks
from hmmcore.support.arrays import Array
from hmmcore.support.repeats import distinct

# What the observations are. A `one_state_model` gives several fits the same symbols and bins.
Symbols = Declarations | HMM

MOST_CODES = 50  # More whole numbers than this in a DataFrame's column may well be measurements.
SAMPLE, USED_SHARE = 100_000, 0.75  # In so many steps, true indices use most of their range.


@dataclass(frozen=True)
class Outline:
    """What a caller says of the model to learn, when it gives none to start from."""

    states: Labels | Alphabet
    symbols: Symbols = None
    end: bool = False
    clusters: int | None = None

    def template(self, data: Sequences | None) -> HMM:
        """Return the model that prefers nothing; with no data, one that has no emission."""
        states = declared_alphabet("state", self.states)
        reader = HMM([1], [[1]]) if data is None else one_state_model(data, self.symbols)
        checks.model_size(n_states := states.size, max(reader.n_symbols, 1))
        rows = [array.repeat(n_states, axis=0) for array in reader.emission_parameters]
        move = 1 / (n_states + bool(self.end))
        model = reader.replace(
            start=np.full(n_states, 1 / n_states),
            transition=np.full((n_states, n_states), move),
            emission=reader.with_emission_parameters(rows),
            end=np.full(n_states, move) if self.end else None,
            states=states,
        )
        if self.clusters is None:
            return model
        if states.names is not None:
            raise InputError("with clusters, give the number of states in each, not their names")
        clusters = range(checks.whole("clusters", self.clusters, 1, checks.MAX_STATES))
        return join(one_of(*clusters), dict.fromkeys(clusters, model))


def one_state_model(data: Sequences, symbols: Symbols) -> HMM:
    """Return a flat model that reads the data: their declared symbols, or else those they show."""
    if isinstance(symbols, HMM):
        return symbols
    shaped = isinstance(symbols, Shape | type)  # A class is `Normal` without its parentheses.
    if data.values.ndim > 1 or shaped or declares_streams(symbols):
        return HMM([1], [[1]], _flat_streams(data, symbols))
    if symbols is None:
        alphabet = Alphabet.found_in("symbol", data)
    else:
        alphabet = declared_alphabet("symbol", symbols)  # type: ignore[arg-type]
    checks.model_size(1, alphabet.size)
    if symbols is None and alphabet.names is None and alphabet.size > MOST_CODES:
        _warn_of_readings(data.values, alphabet.size)
    return HMM([1], [[1]], _flat_row(alphabet), symbols=alphabet)


def _flat_streams(data: Sequences, symbols: Declarations) -> Streams:
    """Return an emission of one state that has a stream for each column."""
    names = tuple(symbols) if isinstance(symbols, Mapping) else data.columns
    if is_soft(data.values):  # The largest code of each stream shows its size.
        table = data.values["code"].max(axis=(0, -1)).reshape(1, -1)
    else:
        n_declared = len(symbols) if isinstance(symbols, list | tuple | Mapping) else 1
        table = as_table(data, names, n_declared).values
    if table.ndim != 2 or not (n_streams := table.shape[1]):
        raise InputError(
            f"expected a column for each stream, not the shape {table.shape}; give a sequence's "
            "rows as an array or a DataFrame"
        )
    declared = for_each_stream(symbols, n_streams)
    columns = [
        _column(title, declared[s], table[:, s], from_frame=data.columns is not None)
        for s, title in enumerate(stream_titles(names, n_streams))
    ]
    checks.model_size(1, sum(column.size for column in columns))
    rows = list(map(_flat_row, columns))
    if is_soft(data.values) and data.values.ndim == 2:
        return SoftCodes(rows[0])
    if names and len(set(names)) < n_streams:
        raise InputError(f"the columns {list(names)!r:.200} do not all have different names")
    return Streams(rows, dict(zip(names, columns, strict=True)) if names else columns)


def _warn_of_readings(indices: Array, size: int) -> None:
    """Say so if many different indices leave so many others unused that they may be readings."""
    used = len(set(indices[:SAMPLE].tolist()))
    if MOST_CODES < used < USED_SHARE * size:
        message = (
            f"{used:,} different whole numbers are taken as indices of {size:,} unordered symbols; "
            f"pass symbols=Normal() for measurements, Poisson() for counts, or {size} to confirm"
        )
        warnings.warn(message, InputWarning, stacklevel=2)


def _column(title: str, declared: Declared, values: Array, *, from_frame: bool) -> Column:
    """Return a stream's declared column, or the one that its values show."""
    if isinstance(declared, Shape):
        return declared.covering(values, title)
    if isinstance(declared, str):
        raise InputError(f"symbols needs a list of names for {title}, not {declared!r}")
    if declared is not None:
        return declared_column(title, declared)
    present = [value for value in distinct(values) if not is_missing(value)]
    if present and all(isinstance(value, Real) for value in present):
        if any(value % 1 for value in present):
            return Normal().covering(values, title)
        if min(present) < 0 or (from_frame and len(present) > MOST_CODES):
            raise InputError(
                f"{title} holds {len(present):,} different whole numbers, from {min(present):g} to "
                f"{max(present):g}: say in symbols= whether they are Normal() measurements, "
                "Poisson() counts or a list of symbols"
            )
    return Alphabet.found_in(f"{title} symbol", Sequences.single(values))


def _flat_row(column: Column) -> Array:
    row = np.full((1, column.size), 1 / column.size)
    return column.fit(row) if isinstance(column, Shape) else row

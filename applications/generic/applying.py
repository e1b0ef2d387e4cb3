"""Scoring and decoding steps, with the answers as columns of a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from warnings import warn

import numpy as np

from applications.generic.columns import WIDE_STREAM, Steps
from applications.generic.kinds import Kind
from applications.generic.symbols import Coded, alphabet_of, listed, n_clusters, state_names
from applications.generic.trellis import Worked, worked_tables
from hmmcore import (
    HMM,
    ImpossibleSequenceError,
    InputError,
    InputWarning,
    Normal,
    Paths,
    Poisson,
    Sequences,
    SoftCodes,
    Streams,
    memberships,
)
from hmmcore.support import Array, Flags, Floats, Ints

Stream = list[str] | Normal | Poisson  # What a model reads in one column.


def has_streams(model: HMM) -> bool:
    """Tell whether a model reads columns, rather than one symbol a step."""
    emission = model.emission_model
    return isinstance(emission, Streams) and not isinstance(emission, SoftCodes)


def streams_of(model: HMM) -> dict[str, Stream]:
    """Return what a model reads at each step, by name."""
    emission = model.emission_model
    if emission is None:
        raise InputError("this model has no emission; use it from Python, with Likelihoods")
    if not isinstance(emission, Streams) or isinstance(emission, SoftCodes):
        return {WIDE_STREAM: alphabet_of(model)}
    names = emission.names or [f"stream {s}" for s in range(len(emission.symbols))]
    found: dict[str, Any] = dict(zip(map(str, names), emission.symbols, strict=True))
    for name, each in found.items():
        if isinstance(each, int | tuple):
            found[name] = list(map(str, range(each) if isinstance(each, int) else each))
    return found


def kinds_of(model: HMM) -> list[Kind]:
    """Return the kind of each column that a model reads."""
    shapes: dict[type, Kind] = {Normal: "measurements", Poisson: "counts"}
    return [shapes.get(type(each), "symbols") for each in streams_of(model).values()]


def by_index(model: HMM) -> HMM:
    """Return the model that reads and draws indices where this one has named symbols."""
    if not has_streams(model):
        return model.replace(symbols=None)
    shapes = [None if isinstance(each, list) else each for each in streams_of(model).values()]
    return model.replace(emission=Streams(model.emission_parameters, shapes))


@dataclass(frozen=True, eq=False)
class Applied:
    """A model and some steps. A symbol that the model does not know is a missing value.

    Attributes:
        model: The model, which reads `data`.
        steps: The steps as they were read.
        data: The steps, with indices for symbols.
        unknown: Which steps have an unknown symbol.
        threads: How many to use.
    """

    model: HMM
    steps: Steps
    data: Sequences
    unknown: Flags
    threads: int | None

    @classmethod
    def of(cls, model: HMM, steps: Steps, outcome: str, threads: int | None = None) -> "Applied":
        """Match the steps to the model, and warn of unknown symbols and their `outcome`."""
        columns, unknown = [], np.zeros(steps.n_steps, bool)
        for values, stream in zip(steps.streams.values(), streams_of(model).values(), strict=True):
            if not isinstance(values, Coded):
                columns.append(values)
                continue
            assert isinstance(stream, list)
            indices, foreign = values.indices(stream)
            columns.append(indices)
            if count := int(foreign.sum()):
                step = int(foreign.argmax())
                more = f" and {count - 1:,} more" * (count > 1)
                header = ". If the file has a header, name a column with --column"
                symbol = values.symbols[values.codes[step]]
                warn(
                    f"{steps.place(step)}: unknown symbol {symbol!r:.60}{more}; {outcome}. "
                    f"The model has {listed(stream)}" + header * (step == 0 and steps.rows is None),
                    InputWarning,
                    stacklevel=3,
                )
                unknown |= foreign
        data = steps.sequences(np.column_stack(columns) if has_streams(model) else columns[0])
        return cls(by_index(model), steps, data, unknown, threads)

    def scores(self) -> dict[str, Array]:
        """Return the columns of a table with a row for each sequence."""
        totals = self.model.log_likelihood(self.data, threads=self.threads)
        unknown = np.diff(np.searchsorted(np.flatnonzero(self.unknown), self.data.offsets))
        columns = {
            "sequence": np.array(self.steps.ids, object),
            "steps": self.steps.lengths,
            "log_likelihood": np.where(unknown > 0, -np.inf, totals),
            "unknown": unknown,
        }
        if count := n_clusters(self.model):
            shares = np.full((len(totals), count), np.nan)
            if (possible := np.flatnonzero(np.isfinite(totals))).size:
                shares[possible] = memberships(self.model, self.data[possible])
            columns["cluster"] = np.where(
                np.isfinite(totals), shares.argmax(axis=1), np.array(None)
            )
            columns |= {f"p_cluster_{k}": shares[:, k] for k in range(count)}
        return columns

    def paths(self, posterior: bool = False) -> Paths:
        """Return the best paths, or with `posterior` those of each step's likeliest state."""
        decode = self.model.posterior_decode if posterior else self.model.viterbi
        with self._placing():
            return decode(self.data, threads=self.threads)

    @cached_property
    def posterior(self) -> Floats:
        """(steps, N) The probability of each state, given the whole of its sequence."""
        with self._placing():
            return self.model.smooth(self.data, threads=self.threads).values

    @cached_property
    def surprise(self) -> Floats:
        """(steps,) -log P(observation | those before it)."""
        with self._placing():
            return self.model.surprise(self.data).values

    def decoded(self, paths: Paths) -> dict[str, Array]:
        """Return the columns of a table with a row for each step."""
        names, states = state_names(self.model), paths.states.values
        columns = {"state": np.array(names, object)[states]}
        columns |= {f"p_{name}": self.posterior[:, i] for i, name in enumerate(names)}
        columns["surprise"] = self.surprise
        if count := n_clusters(self.model):
            columns["cluster"] = states // (len(names) // count)
        return columns

    def tables(self) -> dict[str, Worked]:
        """Return the tables that one works out by hand, for the only sequence."""
        if len(self.data) != 1:
            raise InputError(f"a trellis is for one sequence, and there are {len(self.data):,}")
        with self._placing():
            return worked_tables(self.model, self.data[0])

    @contextmanager
    def _placing(self) -> Iterator[None]:
        """Say where in its file an impossible sequence fails."""
        try:
            yield
        except ImpossibleSequenceError as error:
            first, stop = self.data.offsets[error.sequence : error.sequence + 2].tolist()
            place = self.steps.place(max(min(first + error.position, stop - 1), 0))
            raise InputError(
                f"{place}: the model gives the sequence probability 0 here; fit with "
                "--pseudocount to allow what training never saw"
            ) from None


def observed(steps: Steps) -> dict[str, Array]:
    """Return each step's number in its sequence, from 1, and what it observes."""
    starts = np.repeat(steps.lengths.cumsum() - steps.lengths, steps.lengths)
    columns: dict[str, Array] = {"step": np.arange(steps.n_steps) - starts + 1}
    for name, values in steps.streams.items():
        columns[name] = (
            np.array([*values.symbols, None], object)[values.codes]
            if isinstance(values, Coded)
            else values
        )
    return columns


def by_row(steps: Steps, answers: dict[str, Array]) -> tuple[Ints, dict[str, Array]]:
    """Return the table's row for each line of an answer, and the answer's columns in that order.

    A long table keeps its order. A wide one's row is repeated for each step, with what it observes.
    """
    assert steps.rows is not None
    if steps.span:
        return steps.rows, observed(steps) | answers
    order = np.argsort(steps.rows)
    return steps.rows[order], {name: values[order] for name, values in answers.items()}


def beside(headings: list[str], taken: list[str]) -> list[str]:
    """Return an input's headings, with "_input" after those that the answers use too."""
    suffix = "_input"
    while any(heading + suffix in headings for heading in taken):
        suffix += "_input"
    return [heading + suffix if heading in taken else heading for heading in headings]

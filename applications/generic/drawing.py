"""Sequences drawn from a model, in a form that the commands read back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from applications.generic.applying import by_index, streams_of
from applications.generic.model import TableModel
from applications.generic.symbols import Coded, n_clusters, state_names
from applications.generic.write import lines_of, rows_of
from hmmcore import Sequences


@dataclass(frozen=True, eq=False)
class Drawn:
    """The hidden states of some draws, and what each stream shows, spelt out."""

    model: TableModel
    states: Sequences
    streams: dict[str, Coded]

    @classmethod
    def of(cls, model: TableModel, count: int, length: int, seed: int) -> "Drawn":
        """Draw `count` sequences of at most `length` steps."""
        found = streams_of(model.hmm)
        samples = by_index(model.hmm).sample_many(count, length, seed)
        columns, streams = samples.symbols.values.reshape(-1, len(found)).T, {}
        for (name, stream), values in zip(found.items(), columns, strict=True):
            if isinstance(stream, list):
                streams[name] = Coded(stream, values.astype(int, copy=False))
            else:
                numbers, codes = np.unique(values.astype(float), return_inverse=True)
                streams[name] = Coded([f"{number:.10g}" for number in numbers], codes)
        return cls(model, samples.states, streams)

    def text(self, separator: str | None) -> Iterator[str]:
        """Yield a line for each sequence of one stream, or else a table with a row a step."""
        if len(self.streams) == 1:
            (only,) = self.streams.values()
            packed = isinstance(next(iter(streams_of(self.model.hmm).values())), list)
            return lines_of(
                self.states.with_values(only.codes), only.symbols, separator, packed=packed
            )
        ids = np.repeat(np.arange(1, len(self.states) + 1), self.states.lengths)
        columns = [
            (name, np.array(each.symbols, object)[each.codes])
            for name, each in self.streams.items()
        ]
        return rows_of([(self.model.columns.by or "sequence", ids), *columns], separator or ",")

    def figures(self) -> list[dict[str, Any]]:
        """Return each draw's "symbols" and "states"; with several streams, a list for each step."""
        hmm = self.model.hmm
        names = state_names(hmm) if n_clusters(hmm) else hmm.states or range(hmm.n_states)
        columns = [np.array(each.symbols, object)[each.codes] for each in self.streams.values()]
        shown = self.states.with_values(np.column_stack(columns) if columns[1:] else columns[0])
        pairs = zip(shown, self.states, strict=True)
        return [{"symbols": x.tolist(), "states": [names[i] for i in path]} for x, path in pairs]

"""A model's parameters as tables, in plain text and in a notebook."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from html import escape
from typing import Protocol

import numpy as np

from hmmcore.support.arrays import Floats

MOST_SHOWN = 12  # Rows and columns; the rest of a table is an ellipsis.


class Emission(Protocol):
    """What is shown of any kind of emission."""

    def tables(self, states: list[str], symbols: Iterable[Hashable] | None) -> "list[Table]": ...
    def in_words(self) -> str: ...


class Model(Protocol):
    """What is shown of an `HMM`, which imports this module and so cannot be named here."""

    @property
    def start(self) -> Floats: ...
    @property
    def transition(self) -> Floats: ...
    @property
    def end(self) -> Floats | None: ...
    @property
    def emission_model(self) -> Emission | None: ...
    @property
    def states(self) -> Iterable[Hashable] | None: ...
    @property
    def symbols(self) -> Iterable[Hashable] | None: ...
    @property
    def n_states(self) -> int: ...


@dataclass(frozen=True)
class Table:
    """A titled matrix of probabilities, or else of a shape's parameters, with its axes' names."""

    title: str
    rows: list[str]
    columns: list[str]
    values: Floats
    shaped: bool = False

    def cells(self) -> list[list[str]]:
        """Return the top left corner as text, its header row first."""
        more = ["…"] if len(self.columns) > MOST_SHOWN else []
        write = "{:.6g}".format if self.shaped else probability
        cells = [[self.title, *self.columns[:MOST_SHOWN], *more]]
        for name, row in zip(self.rows[:MOST_SHOWN], self.values, strict=False):
            cells.append([name, *map(write, row[:MOST_SHOWN]), *more])
        if len(self.rows) > MOST_SHOWN:
            cells.append(["…"] * len(cells[0]))
        return cells


def probability(value: float) -> str:
    """Write a probability so that an exact zero and a very small number look different."""
    if value == 0:
        return "0"
    return f"{value:.3f}" if value >= 0.0005 else f"{value:.0e}"


def duration(steps: float) -> str:
    """Write a mean stay in a few characters, however long it is."""
    return f"{steps:,.1f}" if steps < 1e6 else f"{steps:.2g}"


def labels(names: Iterable[object] | None, size: int) -> list[str]:
    """Return names, or else indices, as text; a name that would not show is quoted."""
    texts = ("/".join(map(str, n)) if type(n) is tuple else str(n) for n in names or range(size))
    return [text if text.isprintable() and text.strip() else repr(text) for text in texts]


def shortened(name: str, width: int) -> str:
    """Cut a name that is longer than `width`."""
    return name if len(name) <= width else name[: width - 1] + "…"


def tables(model: Model) -> list[Table]:
    """Return a model's start, transition and emission tables."""
    states = labels(model.states, model.n_states)
    moves, targets = model.transition, states
    if model.end is not None:
        moves, targets = np.column_stack((moves, model.end)), [*states, "(end)"]
    found = [
        Table("start", [""], states, model.start[None]),
        Table("transition", states, targets, moves),
    ]
    emission = model.emission_model
    return found + (emission.tables(states, model.symbols) if emission else [])


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, as in "1 state" and "2 states"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _heading(model: Model) -> str:
    emits = model.emission_model.in_words() if model.emission_model else "no emission"
    return f"HMM with {counted(model.n_states, 'state')} and {emits}"


def as_text(model: Model) -> str:
    """Return a model as aligned text."""
    blocks = [_heading(model)]
    for table in tables(model):
        cells = table.cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = (
            "  ".join([name.ljust(widths[0]), *map(str.rjust, row, widths[1:])])
            for name, *row in cells
        )
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def as_html(model: Model) -> str:
    """Return a model as HTML tables."""
    parts = [f"<p>{escape(_heading(model))}</p>"]
    for table in tables(model):
        header, *body = ([escape(cell) for cell in row] for row in table.cells())
        rows = "".join(
            f"<tr><th>{name}</th><td>{'</td><td>'.join(row)}</td></tr>" for name, *row in body
        )
        head = f"<thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>"
        parts.append(f"<table>{head}<tbody>{rows}</tbody></table>")
    # The classes stop a notebook from reading a name's dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

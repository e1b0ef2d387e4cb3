"""A model's parameters as tables, in plain text and in a notebook."""

from dataclasses import dataclass
from html import escape
from typing import Any, Protocol

import numpy as np

from hmmcore.support.arrays import Floats

MOST_SHOWN = 12  # Rows and columns; the rest of a table is an ellipsis.


class Model(Protocol):
    """What is shown of an `HMM`."""

    @property
    def start(self) -> Floats: ...
    @property
    def transition(self) -> Floats: ...
    @property
    def end(self) -> Floats | None: ...
    @property
    def emission(self) -> object: ...
    @property
    def emission_parameters(self) -> tuple[Floats, ...]: ...
    @property
    def states(self) -> object: ...
    @property
    def symbols(self) -> object: ...
    @property
    def n_states(self) -> int: ...
    @property
    def n_symbols(self) -> int: ...


@dataclass(frozen=True)
class Table:
    """A titled matrix of probabilities, with the names of its rows and columns."""

    title: str
    rows: list[str]
    columns: list[str]
    values: Floats

    def cells(self) -> list[list[str]]:
        """Return the top left corner as text, its header row first."""
        more = ["…"] if len(self.columns) > MOST_SHOWN else []
        cells = [[self.title, *self.columns[:MOST_SHOWN], *more]]
        for name, row in zip(self.rows[:MOST_SHOWN], self.values, strict=False):
            cells.append([name, *map(probability, row[:MOST_SHOWN]), *more])
        return cells + [["…"] * len(cells[0])] * (len(self.rows) > MOST_SHOWN)


def probability(value: float) -> str:
    """Write a probability so that an exact zero and a very small number look different."""
    return "0" if value == 0 else f"{value:.3f}" if value >= 0.0005 else f"{value:.0e}"


def labels(names: Any, size: int) -> list[str]:
    """Return names, or else indices, as text; a name that would not show is quoted."""
    texts = map(str, names or range(size))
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
    for s, array in enumerate(model.emission_parameters):
        title = f"stream {s}" if len(model.emission_parameters) > 1 else "emission"
        if array.ndim == 3:
            title, array = "emission (mean of contexts)", array.mean(axis=1)
        found.append(Table(title, states, labels(model.symbols, array.shape[1]), array))
    return found


def _heading(model: Model) -> str:
    states = f"{model.n_states} state{'s' * (model.n_states != 1)}"
    if isinstance(model.emission, np.ndarray):
        return f"HMM with {states} and {model.n_symbols} symbol{'s' * (model.n_symbols != 1)}"
    return f"HMM with {states} and {model.emission or 'no'} emission"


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

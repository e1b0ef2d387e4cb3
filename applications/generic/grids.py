"""What is used of a table, so that a file and a DataFrame are read by the same code."""

from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np

from applications.generic.symbols import listed
from applications.tables import Row, find_heading
from hmmcore import InputError
from hmmcore.support import Floats

if TYPE_CHECKING:
    import pandas as pd

Cells: TypeAlias = "list[str] | Floats"


class Grid(Protocol):
    """A `Table`, or what stands in for one."""

    @property
    def name(self) -> str: ...
    @property
    def headings(self) -> Row: ...
    @property
    def decimal_marks(self) -> str: ...
    def __len__(self) -> int: ...
    def column(self, column: str | int) -> Cells: ...
    def place(self, row: int) -> str: ...
    def position(self, column: str, /) -> int: ...


class FrameGrid:
    """A DataFrame as a `Grid`."""

    name, decimal_marks = "the table", "."

    def __init__(self, frame: "pd.DataFrame") -> None:
        if not hasattr(frame, "iloc") or frame.ndim != 2:
            raise InputError(f"expected a DataFrame, not {type(frame).__name__}")
        self.frame, self.headings = frame, tuple(map(str, frame.columns))

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, column: str | int) -> Cells:
        cells = self.frame.iloc[:, self.position(column) if isinstance(column, str) else column]
        if cells.dtype.kind == "f":
            return np.asarray(cells.to_numpy(float, na_value=np.nan))
        return list(map(str, cells.astype(object).where(cells.notna(), "").tolist()))

    def place(self, row: int) -> str:
        return f"row {self.frame.index[row]} of the table"

    def position(self, column: str) -> int:
        if (at := find_heading(self.headings, column)) is None:
            raise InputError(f"no column is called {column!r}; there are {listed(self.headings)}")
        if self.headings.count(self.headings[at]) > 1:
            raise InputError(f"several columns are called {column!r}; rename one")
        return at


def as_text(cells: Cells) -> list[str]:
    """Return cells as a file would spell them."""
    if isinstance(cells, list):
        return cells
    return [
        "" if number != number else repr(number).removesuffix(".0") for number in cells.tolist()
    ]

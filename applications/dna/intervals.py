"""Intervals on named records, such as islands, repeats, or the parts that were searched."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from applications.dna.regions import name_key, some_names
from hmmcore import InputError


@dataclass(frozen=True, eq=False)
class Intervals:
    """Intervals on named records.

    Attributes:
        names: The record of each interval.
        spans: Shape (n, 2): each start and end, counted as BED does.
        description: If they come from a file, one line that says how it was read.
    """

    names: Sequence[str]
    spans: NDArray[np.int64]
    description: str = field(default="", repr=False)

    @classmethod
    def of(cls, rows: Iterable[tuple[str, int, int]]) -> "Intervals":
        """Gather (name, start, end) rows."""
        listed = list(rows)
        spans = np.array([row[1:3] for row in listed], np.int64).reshape(-1, 2)
        if (spans[:, 0] < 0).any() or (spans[:, 0] > spans[:, 1]).any():
            raise InputError("an interval must start at 0 or later, and not after its end")
        return cls([str(row[0]) for row in listed], spans)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def bases(self) -> int:
        """The sum of the lengths."""
        return int(np.diff(self.spans).sum())

    def covers(self, name: str) -> bool:
        """Tell whether any interval is on this record; "20" and "chr20" are the same."""
        return name_key(name) in self._rows

    def within(self, name: str, start: int, end: int) -> NDArray[np.int64]:
        """Return the spans that reach into a part of a record, cut to fit it."""
        spans = self.spans[self._rows.get(name_key(name), [])].clip(start, end)
        return spans[spans[:, 0] < spans[:, 1]]

    def shared_names(self, other: "Intervals") -> list[str]:
        """Return the records of `other` on which it overlaps these intervals."""
        rows = zip(other.names, other.spans.tolist(), strict=True)
        return [name for name, span in rows if self.covers(name) and len(self.within(name, *span))]

    def require_any(self, names: Sequence[str], what: str) -> None:
        """Refuse intervals that lie on none of these records: they describe something else."""
        if not any(map(self.covers, names)):
            raise InputError(
                f"the sequences and the {what} share no name: the sequences have "
                f"{some_names(names)} and the {what} {some_names(self.names)}"
            )

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self.names):
            rows[name_key(name)].append(row)
        return dict(rows)

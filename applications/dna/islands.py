"""What an island is: its measures, the rules that it must meet, and a collection of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, overload

import numpy as np

from applications.dna.batches import Batch
from applications.dna.choices import ENDS, Ends, check_choice
from applications.dna.intervals import Intervals
from applications.dna.spans import Spans, as_spans
from applications.dna.symbols import CPG, C, G
from hmmcore import InputError

if TYPE_CHECKING:
    import pandas as pd

PERCENT = 100  # A chromosome's posterior is held in whole percent, at one byte a base.
_LONGEST = 1 << 40  # Far beyond any chromosome, and safe to add to a position.
COLUMNS = (
    *("chrom", "chromStart", "chromEnd", "name", "length"),
    *("cpgNum", "gcNum", "perCpg", "perGc", "obsExp", "posterior"),
)


@dataclass(frozen=True, slots=True)
class Island:
    """One CpG island.

    Attributes:
        chrom: The name of its record.
        start: Its first base, counted from 0.
        end: The base after its last.
        c_count: The number of Cs. Like UCSC's, these counts leave out masked bases.
        g_count: The number of Gs.
        cpg_count: The number of Cs that a G follows.
        posterior: The mean, over its bases, of the probability of being in an island.
        dashes: The columns from `start` to `end` that hold no base, in an alignment.
    """

    chrom: str
    start: int
    end: int
    c_count: int
    g_count: int
    cpg_count: int
    posterior: float
    dashes: int = 0

    @property
    def length(self) -> int:
        """The number of bases."""
        return self.end - self.start - self.dashes

    @property
    def gc(self) -> float:
        """The share of the bases that are G or C."""
        return (self.c_count + self.g_count) / self.length

    @property
    def obs_exp(self) -> float:
        """The CpGs, over the number expected if the same bases were shuffled."""
        return self.cpg_count * self.length / max(self.c_count * self.g_count, 1)

    def row(self) -> tuple[str, int, int, str, int, int, int, float, float, float, float]:
        """Return the values of UCSC's cpgIslandExt table, and then the posterior."""
        return (
            *(self.chrom, self.start, self.end, f"CpG: {self.cpg_count}", self.length),
            *(self.cpg_count, self.c_count + self.g_count),
            *(200 * self.cpg_count / self.length, 100 * self.gc, self.obs_exp, self.posterior),
        )


@dataclass(frozen=True)
class Rules:
    """How decoded bases become islands. The limits are Gardiner-Garden and Frommer's.

    Attributes:
        threshold: The posterior above which a base is called island. Viterbi ignores it.
        max_gap: Calls this close are joined, unless a gap in the assembly separates them.
        ends: "ucsc" moves the ends to those of the CpG-dense segment that holds the call,
            where UCSC's track would put them; "trim" cuts a call back to its first and last CpG;
            "raw" leaves it as it was decoded.
        min_length: An island has at least this many bases,
        min_gc: more than this share of G and C,
        min_obs_exp: and an observed/expected CpG ratio above this. A limit of 0 is no limit.
        any_genome: Call islands even in DNA that is not poor in CpG, such as a bacterium's.
    """

    threshold: float = 0.5
    max_gap: int = 100
    ends: Ends = "ucsc"
    min_length: int = 200
    min_gc: float = 0.5
    min_obs_exp: float = 0.6
    any_genome: bool = False

    def __post_init__(self) -> None:
        check_choice("ends", self.ends, ENDS)
        for name, kind, limit in (
            ("threshold", Real, 1),
            ("max_gap", Integral, _LONGEST),
            ("min_length", Integral, _LONGEST),
            ("min_gc", Real, 1),
            ("min_obs_exp", Real, 100),
        ):
            value = getattr(self, name)
            if not (isinstance(value, kind) and 0 <= float(value) < limit):
                noun = "whole number" if kind is Integral else "number"
                raise InputError(
                    f"{name} must be a {noun} from 0 to below {limit:,}, not {value!r}"
                )

    @classmethod
    def none(cls) -> "Rules":
        """Return the rules that report every run of island bases just as it was decoded."""
        return cls(max_gap=0, ends="raw", min_length=0, min_gc=0, min_obs_exp=0, any_genome=True)

    def accept(self, island: Island) -> bool:
        """Tell whether an island is within the limits."""
        return (
            island.length >= self.min_length
            and (island.gc > self.min_gc or not self.min_gc)
            and (island.obs_exp > self.min_obs_exp or not self.min_obs_exp)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Islands(Sequence[Island]):
    """The islands found in some DNA, in the order of its records and then by position.

    Attributes:
        found: The islands; iterating and indexing give them too.
        scanned: The records, or the region, that were searched.
    """

    found: list[Island]
    scanned: Intervals

    @classmethod
    def of(cls, batch: Batch, found: list[Island]) -> "Islands":
        """Return the islands of one batch."""
        return cls(found, batch.scanned)

    @classmethod
    def join(cls, parts: Iterable["Islands"]) -> "Islands":
        """Put the results of several searches together."""
        listed = list(parts)
        names = [name for part in listed for name in part.scanned.names]
        spans = np.vstack([as_spans([]), *(part.scanned.spans for part in listed)])
        return cls([island for part in listed for island in part], Intervals(names, spans))

    @overload
    def __getitem__(self, index: int) -> Island: ...
    @overload
    def __getitem__(self, index: slice) -> list[Island]: ...
    def __getitem__(self, index: int | slice) -> Island | list[Island]:
        return self.found[index]

    def __iter__(self) -> Iterator[Island]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self.found == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} islands in {self.bases:,} bases>"

    @property
    def bases(self) -> int:
        """The number of bases searched."""
        return self.scanned.bases

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each island, with UCSC's columns and `posterior`."""
        import pandas as pd

        return pd.DataFrame([island.row() for island in self], columns=COLUMNS)


def measure(batch: Batch, spans: Spans, posteriors: Sequence[float] | None = None) -> list[Island]:
    """Return the island that each span of places would be. By default its posterior is 1."""
    names, located = batch.locate(batch.columns(spans))
    rows = zip(names, located.tolist(), spans.tolist(), strict=True)
    islands = []
    for row, (name, (first, last), (start, end)) in enumerate(rows):
        c, g, cpg = (batch.codes.count(pattern, start, end) for pattern in (C, G, CPG))
        posterior = 1.0 if posteriors is None else float(posteriors[row])
        dashes = (last - first) - (end - start)
        islands.append(Island(name, first, last, c, g, cpg, posterior, dashes))
    return islands

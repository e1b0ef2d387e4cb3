"""A named sequence as codes, and cutting a region out of it."""

from dataclasses import dataclass, field
from typing import Any

from Bio.Seq import UndefinedSequenceError

from applications.dna.background import cpg_ratio
from applications.dna.regions import Region
from applications.dna.symbols import looks_masked, to_codes
from hmmcore import InputError

_SURROUNDINGS = 200_000  # Bases on either side of a region that show what genome it is from.


@dataclass(frozen=True, slots=True)
class Record:
    """A named sequence, or a part of one.

    Attributes:
        name: The first word of its title.
        codes: A byte for each letter: 0 to 3 for A, C, G and T, 4 if ambiguous, 5 for N, and 6 for
            an alignment's dash. Read with `masked`, a, c, g and t are 8 to 11.
        start: The position of the first base in the whole record, from 0.
        looks_masked: Whether its bases were partly in lower case.
        ratio_around: If it was cut from a longer record, the `cpg_ratio` of its surroundings.
    """

    name: str
    codes: bytes = field(repr=False)
    start: int = 0
    looks_masked: bool = field(default=False, repr=False, compare=False)
    ratio_around: float | None = field(default=None, repr=False, compare=False)

    @property
    def end(self) -> int:
        """The position after the last base."""
        return self.start + len(self.codes)

    @property
    def cpg_ratio(self) -> float:
        """The observed/expected CpG of the background; NaN if it has under 20,000 bases."""
        return cpg_ratio(self.codes) if self.ratio_around is None else self.ratio_around


def make_record(name: str, letters: Any, region: Region | None, masked: bool) -> Record:
    """Return a `Record`, a string or a `Seq` as a record: whole, or only the region."""
    if isinstance(letters, Record):
        whole = letters
    elif isinstance(letters, str):
        # Positions count bases, so the text is translated, and loses its layout, before it is cut.
        whole = Record(name, to_codes(letters, masked), 0, looks_masked(letters))
    else:  # A `Seq`, which may still be on disk.
        start, end = _overlap(region, 0, len(letters), _SURROUNDINGS)
        try:
            text = str(letters[start:end])
        except UndefinedSequenceError:  # A record that only lists the contigs that it joins.
            return Record(name, b"")
        whole = Record(name, to_codes(text, masked), start, looks_masked(text))
    if region is None or region == Region(region.name):
        return whole

    def cut(margin: int) -> bytes:
        start, end = _overlap(region, whole.start, whole.end, margin)
        return whole.codes[start - whole.start : end - whole.start]

    ratio = cpg_ratio(cut(_SURROUNDINGS)) if whole.ratio_around is None else whole.ratio_around
    return Record(name, cut(0), max(region.start, whole.start), whole.looks_masked, ratio)


def _overlap(region: Region | None, start: int, end: int, margin: int) -> tuple[int, int]:
    """Return the part of `start` to `end` that lies in the region, or within `margin` of it."""
    if region is None or start == end:
        return start, end
    first, last = max(region.start, start), min(region.end or end, end)
    if first >= last:
        raise InputError(f"the region {region} lies outside its bases, {start + 1:,} to {end:,}")
    return max(first - margin, start), min(last + margin, end)

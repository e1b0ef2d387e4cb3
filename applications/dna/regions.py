"""Naming a part of a genome."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from hmmcore import InputError

_RANGE = re.compile(r"(.+):\s*(\d[\d,_]{0,20})\s*(?:-|–|\.\.)\s*(\d[\d,_]{0,20})")
_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Region:
    """A part of one record, counted as BED does: from 0, and without `end`, if there is one."""

    name: str
    start: int = 0
    end: int | None = None

    def __post_init__(self) -> None:
        if self.start < 0 or (self.end is not None and self.end <= self.start):
            raise InputError(f"region {self}: the first base is 1, and the end follows the start")

    @classmethod
    def parse(cls, text: str) -> "Region":
        """Read "name" or "name:start-end" as genome browsers do: from 1, both ends included.

        Example:
            >>> Region.parse("chr20:1,001-2,000")
            Region(name='chr20', start=1000, end=2000)
        """
        match = _RANGE.fullmatch(text.strip())
        if not match:
            return cls(text.strip())
        first, last = (int(re.sub(r"\D", "", number)) for number in match.groups()[1:])
        return cls(match[1], max(first - 1, 0), last)  # Like samtools, take 0 for the beginning.

    def __str__(self) -> str:
        return self.name if self.end is None else f"{self.name}:{self.start + 1}-{self.end}"


def part_of(name: str, region: str | Region) -> Region | None:
    """Return the part of the record `name` that `region` asks for, or None if it means another.

    A name may itself look like a region, as those from `samtools faidx` do.

    Example:
        >>> part_of("chr17:101-200", "chr17:101-200"), str(part_of("17", "chr17:101-200"))
        (Region(name='chr17:101-200', start=0, end=None), 'chr17:101-200')
    """
    if isinstance(region, str):
        if name_key(name) == name_key(region.strip()):
            return Region(name)
        if name_key(name) != name_key(region.rpartition(":")[0].strip()):
            return None
        region = Region.parse(region)
    return region if name_key(name) == name_key(region.name) else None


def name_key(name: str) -> str:
    """Return what UCSC's and Ensembl's names for one chromosome have in common.

    Example:
        >>> name_key("chr20") == name_key("20"), name_key("chrM") == name_key("MT")
        (True, True)
    """
    key = name.casefold().removeprefix("chr")
    return "m" if key == "mt" else key


def some_names(names: Iterable[str]) -> str:
    """Return the first few distinct names, for a message."""
    shown = [repr(name[:60]) for name in islice(dict.fromkeys(names), _NAMES_SHOWN + 1)]
    return ", ".join(shown[:_NAMES_SHOWN] + ["..."] * (len(shown) > _NAMES_SHOWN)) or "none"

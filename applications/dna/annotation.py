"""Reading intervals, such as known islands or repeats, from BED, GFF or one of UCSC's tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from typing import Any
from urllib.parse import unquote

from applications.dna.intervals import Intervals
from applications.tables import (
    Row,
    cell_at,
    is_numbering,
    read_rows,
    read_source,
    read_table,
    readings,
)
from hmmcore import InputError
from hmmcore.support import FilePath

Annotation = Intervals | FilePath | Iterable[Any]

_GFF_EXTRAS = re.compile(r"^##FASTA[\s\S]*|^#[#!].*", re.MULTILINE)  # Sequences and directives.
_REMARK = re.compile(r"#|@[A-Z]{2}$|(track|browser)\b|(?i:total)$")
_HEADINGS = (
    ("chrom", "chr", "chromosome", "genoname", "seqnames", "chromosome/scaffold name"),
    ("chromstart", "start", "genostart", "gene start (bp)"),
    ("chromend", "end", "genoend", "stop", "gene end (bp)"),
)
_FROM_ONE = {"seqnames", "gene start (bp)", "pileup"}  # From Bioconductor, BioMart and MACS.


@dataclass(frozen=True)
class _Layout:
    """The columns of the name, the start and the end, and the number given to the first base."""

    kind: str
    columns: tuple[int, ...]
    origin: int = 0
    sign: str = ""  # How its rows begin, where the positions alone might be another format's.

    def read(self, row: Row) -> tuple[str, int, int] | None:
        """Return the interval in a row, if it has one, counted as BED does."""
        # Tabs and spaces may mix. An empty cell stays, so that no column shifts.
        for cells in (row, tuple(word for cell in row for word in cell.split() or [""])):
            name, *ends = (cell_at(cells, at) for at in self.columns)
            start, end = map(_position, ends)
            if start is not None and end is not None and len(name.split()) == 1:
                return unquote(name) if self.kind == "GFF" else name, start - self.origin, end
        return None


_LAYOUTS = (
    _Layout("RepeatMasker's output", (4, 5, 6), 1, sign=r"(\S+\t){7}\("),
    _Layout("UCSC's rmsk table", (5, 6, 7), sign=r"\d+\t(\S+\t){8}[-+](\t|$)"),
    _Layout("a UCSC table", (1, 2, 3), sign=r"(\S+\t){4}CpG"),  # Its first column is "bin".
    _Layout("BED", (0, 1, 2)),
    _Layout("a UCSC table", (1, 2, 3)),
    _Layout("GFF", (0, 3, 4), 1),
)
_PICARD = _Layout("Picard's interval list", (0, 1, 2), 1)  # Only its SAM header tells it from BED.


def read_intervals(source: Annotation) -> Intervals:
    """Read a BED, GFF or UCSC table file; or take `Islands`, or (name, start, end) rows.

    Raises:
        InputError: The file holds no intervals, or a line of it is not one.

    Example:
        >>> read_intervals([("chr20", 100, 400)]).within("20", 0, 250).tolist()
        [[100, 250]]
    """
    if isinstance(source, Intervals):
        return source
    if isinstance(source, str) or not isinstance(source, Iterable):
        return _from_file(source)
    # A DataFrame would give its headings, not its rows.
    rows: Any = source.itertuples(index=False) if hasattr(source, "itertuples") else source
    return Intervals.of((r.chrom, r.start, r.end) if hasattr(r, "gc") else r for r in rows)


def _from_file(file: FilePath) -> Intervals:
    source = read_source(file)
    source = replace(source, text=_GFF_EXTRAS.sub("", source.text))
    table = read_rows(source, loose_quotes=True)
    header = next(filter(_headed, takewhile(lambda row: not _layout_of(row), table.rows)), ())
    if header and not header[0].startswith("#"):  # A remark need not name every column.
        table = read_table(source, header, ragged=True)
    layout = (
        _PICARD if source.text.startswith(("@HD", "@SQ")) else _headed(table.headings or header)
    )
    intervals = []
    for at, row in enumerate(table.rows):
        if at == 0 and is_numbering(row):  # From pandas or R, perhaps with a column of row names.
            layout = None if row[0] else _Layout("BED with row names", (1, 2, 3))
            continue
        if _REMARK.match(row[0]):
            continue
        layout = layout or _layout_of(row)
        if layout and (found := layout.read(row)):
            if not 0 <= found[1] <= found[2]:
                early = f"{layout.kind} counts from 1, but this starts at 0"
                fault = early if found[1] < 0 else "the interval ends before it starts"
                raise InputError(f"{table.place(at)}: {fault}")
            intervals.append(found)
        # Unlike a damaged first row, a title has no cell that is a number, unless spaces split it.
        elif layout or len([*filter(readings, row[1:5])]) >= (2 if table.separator == " " else 1):
            fault = f"expected a name and two whole positions, not {' '.join(row)!r:.80}"
            raise InputError(f"{table.place(at)}: {fault}")
    if layout is None:
        raise InputError(f"{table.name}: found no intervals; expected BED, GFF or a UCSC table")
    how = f"{len(intervals):,} interval(s), read as {layout.kind}, counted from {layout.origin}"
    return replace(Intervals.of(intervals), description=f"{table.name}: {how}")


def _headed(row: Row) -> _Layout | None:
    cells = [cell.lstrip("# ").casefold().replace("_", "") for cell in row]
    found = [[cells.index(word) for word in words if word in cells][:1] for words in _HEADINGS]
    origin = int(bool(_FROM_ONE.intersection(cells)) or cells[:2] == ["geneid", "chr"])  # Or SAF.
    return _Layout("a table with a header", tuple(chain(*found)), origin) if all(found) else None


def _layout_of(row: Row) -> _Layout | None:
    fitting = (each for each in _LAYOUTS if each.read(row) and re.match(each.sign, "\t".join(row)))
    return next(fitting, None)


def _position(cell: str) -> int | None:
    """Positions are whole, so 1.000 is a thousand. R's 1e+05 is exact; Excel rounds 1.2E+08."""
    number = float(cell) if cell.isdecimal() else max(readings(cell).values(), default=-1.0)
    return int(number) if 0 <= number < 1e15 and number.is_integer() and "E" not in cell else None

"""Reading intervals, such as known islands or repeats, from BED, GFF or one of UCSC's tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

from applications.dna.intervals import Intervals
from applications.tables import Row, Table, is_number, read_rows, read_source, read_table
from hmmcore import InputError
from hmmcore.support import FilePath

Annotation = Intervals | FilePath | Iterable[Any]

# A position is whole, so a mark before three digits can only group thousands. R writes 1e+05.
_POSITION = re.compile(
    r"(\d{1,15}|\d(?:\.\d)?e\+0\d)(?:[.,]00?)?|\d{1,3}(?:[,.' \xa0\u202f]\d{3}){1,4}", re.ASCII
)
_REMARK = re.compile(r"#|(track|browser)\b|(?i:total)$")
_HEADINGS = (
    ("chrom", "chr", "chromosome", "genoname", "seqnames"),
    ("chromstart", "start", "genostart"),
    ("chromend", "end", "genoend", "stop"),
)


@dataclass(frozen=True)
class _Layout:
    """The columns of a table that hold an interval, and the number given to the first base."""

    kind: str
    name: int
    start: int
    end: int
    origin: int = 0

    def read(self, row: Row) -> tuple[str, int, int] | None:
        """Return the interval in a row, if it has one, counted as BED does."""
        if len(row) <= max(self.name, self.start, self.end) or len(row[self.name].split()) != 1:
            return None
        start, end = _position(row[self.start]), _position(row[self.end])
        if start is None or end is None:
            return None
        name = unquote(row[self.name]) if self is _GFF else row[self.name]
        return name, start - self.origin, end


_BED = _Layout("BED", 0, 1, 2)
_UCSC = _Layout("a UCSC table", 1, 2, 3)  # Its first column is an index, "bin".
_GFF = _Layout("GFF", 0, 3, 4, origin=1)
_RMSK = _Layout("UCSC's rmsk table", 5, 6, 7)
_REPEAT_MASKER = _Layout("RepeatMasker's output", 4, 5, 6, origin=1)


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
    text = source.text.partition("\n##FASTA")[0]  # GFF3's sequences follow.
    source = replace(source, text=re.sub(r"(?m)^#[#!].*", "", text))
    table = read_rows(source, loose_quotes=True)
    header = next(filter(_headed, takewhile(lambda row: not _layout_of(row), table)), None)
    if header and not header[0].startswith("#"):  # A remark need not name every column.
        table = read_table(source, lambda row: row == header, loose_quotes=True, ragged=True)
        header = table.headings
    layout, intervals = _headed(header or ()), []
    for index, row in enumerate(table):
        if _REMARK.match(row[0]):
            continue
        if layout := layout or _layout_of(row) or _layout_of(_words(row)):
            intervals.append(_interval(table, index, row, layout))
        elif sum(map(is_number, row[1:5])) >= (2 if table.separator == " " else 1):
            # A damaged first row is not a title.
            _interval(table, index, row, _BED if any(map(is_number, row[1:3])) else _GFF)
    if layout is None:
        expected = "expected BED (name, start, end), GFF or a UCSC table"
        raise InputError(f"{table.name}: found no intervals; {expected}")
    how = f"{len(intervals):,} interval(s), read as {layout.kind}, counted from {layout.origin}"
    return replace(Intervals.of(intervals), description=f"{table.name}: {how}")


def _headed(row: Row) -> _Layout | None:
    cells = [cell.lstrip("# ").casefold().replace("_", "") for cell in row]
    found = [[cells.index(word) for word in words if word in cells] for words in _HEADINGS]
    if not all(found):
        return None
    name, start, end = (each[0] for each in found)
    origin = int(cells[name] == "seqnames")  # Bioconductor's ranges count from 1.
    return _Layout("a table with a header", name, start, end, origin)


def _layout_of(row: Row) -> _Layout | None:
    if _REPEAT_MASKER.read(row) and "".join(row[7:8]).startswith("("):
        return _REPEAT_MASKER
    # Under Ensembl's names, "585 20 100 400 CpG: 9" would pass for BED as well.
    if _UCSC.read(row) and (not _BED.read(row) or "".join(row[4:5]).startswith("CpG")):
        return _UCSC
    if _RMSK.read(row) and row[0].isdecimal() and row[9:10] in (("+",), ("-",)):
        return _RMSK
    return next((layout for layout in (_BED, _GFF) if layout.read(row)), None)


def _words(row: Row) -> Row:
    """Split a row at spaces too, as BED may be. An empty cell stays, so that no column shifts."""
    return tuple(word for cell in row for word in cell.split() or [""])


def _interval(table: Table, index: int, row: Row, layout: _Layout) -> tuple[str, int, int]:
    found = layout.read(row) or layout.read(_words(row))
    if found is None:
        fault = (
            f"expected a name in column {layout.name + 1} and whole positions in columns "
            f"{layout.start + 1} and {layout.end + 1}, not {' '.join(row)[:80]!r}"
        )
    elif found[1] < 0:
        fault = f"{layout.kind} counts from 1, but this starts at 0"
    elif found[1] > found[2]:
        fault = "the interval ends before it starts"
    else:
        return found
    raise InputError(f"{table.place(index)}: {fault}")


def _position(cell: str) -> int | None:
    if not (match := _POSITION.fullmatch(cell)):
        return None
    return round(float(match[1])) if match[1] else int(re.sub(r"\D", "", cell))

"""Reading DNA a record at a time, from files, pipes, strings and Biopython's objects."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import count, islice
from typing import Any, TextIO
from warnings import warn

from Bio.Seq import MutableSeq, Seq, UndefinedSequenceError
from Bio.SeqRecord import SeqRecord

from applications.dna.background import cpg_ratio
from applications.dna.formats import UNNAMED, Entry, entries_in, open_entries
from applications.dna.regions import Region, part_of, some_names
from applications.dna.symbols import MASKED, T, as_array, looks_masked, to_codes
from applications.reading import name_of
from hmmcore import InputError, InputWarning

_FILE_NAME = re.compile(r"[/\\_]|\.\w{1,8}\Z|\A-\Z")
_FASTA_TEXT = re.compile(r"\s*>")
_LONGEST_FILE_NAME = 4096
_SURROUNDINGS = 200_000  # Bases on either side of a region that show what genome it is from.
_THE_INPUT = "the input"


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


Molecule = str | Seq | MutableSeq | SeqRecord | Record
Single = Molecule | os.PathLike[str] | TextIO
Source = Single | Iterable[Single] | Mapping[str, Molecule]
Opened = tuple[str, AbstractContextManager[Iterable[Entry]]]  # What messages call it, and entries.


def read_records(
    source: Source, region: str | Region | None = None, *, masked: bool = False
) -> Iterator[Record]:
    """Yield the records of `source`, holding one at a time.

    Args:
        source: A FASTA, GenBank, EMBL or 2bit file, plain or gzipped ("-" is standard input); a
            string of bases or of FASTA text; an open text file; a `Seq`, a `SeqRecord` or a
            `Record`; any number of those; or a mapping of names to sequences, such as
            `SeqIO.index` returns. A string names a file if there is such a file, or it has a suffix
            or a folder; text in an `io.StringIO` never does.
        region: Only this record ("chr20"), or only this part of it ("chr20:1001-2000").
        masked: Take lower case as repeats. A `Record` keeps the codes that it was read with.

    Raises:
        InputError: The source is empty, damaged or not DNA, or it lacks the region.

    Example:
        >>> [(r.name, r.start, r.end) for r in read_records("ACGTNNacgt", "sequence:3-8")]
        [('sequence', 2, 8)]
    """
    seen = _Seen(masked)
    for label, opened in _open(source):
        seen.labels.add(label)
        with opened as entries:
            for title, letters in entries:
                name = seen.name(title)
                part = part_of(name, region) if region else None
                if region and not part:
                    continue
                try:
                    record = _record(name, letters, part, masked)
                except InputError as error:
                    raise InputError(f"{label}, record {name[:60]!r}: {error}") from None
                if not isinstance(letters, Record):  # Or it was remarked on when it was read.
                    seen.add(record)
                del letters  # They are as large as the record, and would be kept while it is used.
                if record.codes:
                    yield record
                del record
                if part:
                    return seen.remark()
        del opened, entries
    if region:
        wanted = Region.parse(region) if isinstance(region, str) else region
        raise InputError(
            f"{seen.label}: no record is called {wanted.name!r} (there are "
            f"{some_names(seen.names)}); a region is NAME or NAME:START-END"
        )
    return seen.remark()


@dataclass
class _Seen:
    """What has gone by, for the remarks at the end."""

    masked: bool
    labels: set[str] = field(default_factory=set)
    names: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)
    lower_case: bool = False
    upper_case: bool = False

    @property
    def label(self) -> str:
        return next(iter(self.labels)) if len(self.labels) == 1 else _THE_INPUT

    def name(self, title: str) -> str:
        words = title.split(None, 1)
        self.names.append(words[0] if words else f"{UNNAMED}_{len(self.names) + 1}")
        return self.names[-1]

    def add(self, record: Record) -> None:
        (self.read if record.codes else self.blank).append(record.name)
        if self.masked and record.codes:
            self.lower_case = self.lower_case or bool(as_array(record.codes).max() >= MASKED)
            self.upper_case = self.upper_case or bool(as_array(record.codes).min() <= T)

    def remark(self) -> None:
        remarks = []
        if self.blank:
            names = some_names(self.blank)
            remarks.append(f"skipped {len(self.blank):,} record(s) with no sequence: {names}")
        if len(set(self.read)) < len(self.read):
            remarks.append("some records share a name, which is the first word of the title")
        if self.upper_case and not self.lower_case:
            remarks.append("no base is in lower case, so nothing is masked")
        if self.lower_case and not self.upper_case:
            remarks.append("every base is in lower case, so everything is masked as a repeat")
        for remark in remarks:
            warn(f"{self.label}: {remark}", InputWarning, stacklevel=3)


def _open(source: Any) -> Iterator[Opened]:
    if isinstance(source, Mapping):  # Iterating would give its names, and "chr1" spells bases.
        named = ((str(name), _entry(item, UNNAMED)[1]) for name, item in source.items())
        yield _THE_INPUT, nullcontext(named)
    elif isinstance(source, Molecule | io.TextIOBase) or not isinstance(source, Iterable):
        yield _open_one(source, UNNAMED)
    else:
        yield from map(_open_one, source, (f"{UNNAMED}_{number}" for number in count(1)))


def _open_one(source: Any, default_name: str) -> Opened:
    if isinstance(source, io.TextIOBase):
        return _THE_INPUT, entries_in(source.read(), _THE_INPUT)
    if isinstance(source, str) and _FASTA_TEXT.match(source):
        return _THE_INPUT, entries_in(source, _THE_INPUT)
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
        return name_of(source), open_entries(source)
    return _THE_INPUT, nullcontext([_entry(source, default_name)])


def _names_a_file(text: str) -> bool:
    if len(text) > _LONGEST_FILE_NAME or "\n" in text:
        return False
    return bool(_FILE_NAME.search(text)) or os.access(text, os.F_OK)


def _entry(molecule: object, default_name: str) -> Entry:
    if isinstance(molecule, Record):
        return molecule.name, molecule
    if isinstance(molecule, SeqRecord):
        named = molecule.id and molecule.id != "<unknown id>"
        return str(molecule.id) if named else default_name, molecule.seq or ""
    if isinstance(molecule, str | Seq | MutableSeq):
        return default_name, molecule
    raise InputError(
        f"expected a file, a string, a Seq or a SeqRecord, not {type(molecule).__name__}"
    )


def _record(name: str, letters: Any, region: Region | None, masked: bool) -> Record:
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
    if region is None or start == end:
        return start, end
    first, last = max(region.start, start), min(region.end or end, end)
    if first >= last:
        raise InputError(f"the region {region} lies outside its bases, {start + 1:,} to {end:,}")
    return max(first - margin, start), min(last + margin, end)


def only_record(source: Source, region: str | Region | None, masked: bool = False) -> Record:
    """Return the one record that `source` and `region` describe."""
    records = list(islice(read_records(source, region, masked=masked), 2))
    if len(records) != 1:
        found = (
            f"several; choose one with a region, such as {records[0].name!r}" if records else "none"
        )
        raise InputError(f"this needs one record with a sequence, and there are {found}")
    return records[0]

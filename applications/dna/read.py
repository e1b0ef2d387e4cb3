"""Reading DNA a record at a time, from files, pipes, strings and Biopython's objects."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any
from warnings import warn

from Bio.Seq import MutableSeq, Seq, UndefinedSequenceError
from Bio.SeqRecord import SeqRecord

from applications.dna.formats import UNNAMED, Entry, open_entries
from applications.dna.regions import Region, name_key, some_names
from applications.dna.symbols import to_codes
from applications.reading import name_of
from hmmcore import InputError, InputWarning

_FILE_NAME = re.compile(r"[/\\_]|\.\w{1,8}\Z|\A-\Z")
_LONGEST_FILE_NAME = 4096


@dataclass(frozen=True, slots=True)
class Record:
    """A named sequence, or a part of one.

    Attributes:
        name: The first word of its title.
        codes: A byte for each base: 0 to 3 for A, C, G and T, 4 if ambiguous, and 5 for N.
        start: The position of the first base in the whole record, from 0.
    """

    name: str
    codes: bytes = field(repr=False)
    start: int = 0

    @property
    def end(self) -> int:
        """The position after the last base."""
        return self.start + len(self.codes)


Molecule = str | Seq | MutableSeq | SeqRecord | Record
Source = Molecule | os.PathLike[str] | Iterable[Molecule] | Mapping[str, Molecule]


def read_records(source: Source, region: str | Region | None = None) -> Iterator[Record]:
    """Yield the records of `source`, holding one at a time.

    Args:
        source: A FASTA, GenBank, EMBL or 2bit file, plain or gzipped ("-" is standard input); a
            string of bases, a `Seq`, a `SeqRecord` or a `Record`; any number of those four; or a
            mapping of names to them, such as `SeqIO.index` returns.
            A string names a file if there is such a file, or it has a suffix or a folder.
        region: Only this record ("chr20"), or only this part of it ("chr20:1001-2000").

    Raises:
        InputError: The source is empty, damaged or not DNA, or it lacks the region.

    Example:
        >>> [(r.name, r.start, r.end) for r in read_records("ACGTNNacgt", "sequence:3-8")]
        [('sequence', 2, 8)]
    """
    wanted = Region.parse(region) if isinstance(region, str) else region
    label, opened = _open(source)
    names: list[str] = []
    blank: list[str] = []
    with opened as entries:
        for title, letters in entries:
            words = title.split(None, 1)
            names.append(name := words[0] if words else f"{UNNAMED}_{len(names) + 1}")
            if wanted and name_key(name) != name_key(wanted.name):
                continue
            try:
                record = _record(name, letters, wanted)
            except InputError as error:
                raise InputError(f"{label}, record {name[:60]!r}: {error}") from None
            del letters  # They are as large as the record, and would be kept while it is used.
            if record.codes:
                yield record
            else:
                blank.append(name)
            del record
            if wanted:
                break
        else:
            if wanted:
                raise InputError(
                    f"{label}: no record is called {wanted.name!r} (there are {some_names(names)});"
                    " a region is NAME or NAME:START-END"
                )
    if blank:
        warn(
            f"{label}: skipped {len(blank):,} record(s) with no sequence: {some_names(blank)}",
            InputWarning,
            stacklevel=2,
        )
    if not wanted and len(set(names)) < len(names):
        warn(
            f"{label}: some records share a name, which is the first word of the title",
            InputWarning,
            stacklevel=2,
        )


def _open(source: Any) -> tuple[str, AbstractContextManager[Iterable[Entry]]]:
    """Return what messages call the source, and its entries."""
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
        return name_of(source), open_entries(source)
    if isinstance(source, Molecule) or not isinstance(source, Iterable):
        return "the input", nullcontext([_entry(source, UNNAMED)])
    if isinstance(source, Mapping):  # Iterating would give its names, and "chr1" spells bases.
        named = ((str(name), _entry(item, UNNAMED)[1]) for name, item in source.items())
        return "the input", nullcontext(named)
    numbered = (_entry(item, f"{UNNAMED}_{number}") for number, item in enumerate(source, 1))
    return "the input", nullcontext(numbered)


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


def _record(name: str, letters: Any, region: Region | None) -> Record:
    if isinstance(letters, str):
        # Positions count bases, so the text is translated, and loses its layout, before it is cut.
        whole = Record(name, to_codes(letters))
    elif isinstance(letters, Record):
        whole = letters
    else:
        start, end = _overlap(region, 0, len(letters))
        try:
            return Record(name, to_codes(str(letters[start:end])), start)
        except UndefinedSequenceError:  # A record that only lists the contigs that it joins.
            return Record(name, b"")
    if region is None:
        return whole
    start, end = _overlap(region, whole.start, whole.end)
    return Record(name, whole.codes[start - whole.start : end - whole.start], start)


def _overlap(region: Region | None, start: int, end: int) -> tuple[int, int]:
    if region is None or start == end:
        return start, end
    first, last = max(region.start, start), min(region.end or end, end)
    if first >= last:
        raise InputError(f"the region {region} lies outside its bases, {start + 1:,} to {end:,}")
    return first, last

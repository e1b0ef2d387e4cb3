"""The kinds of thing that can hold DNA: files, pipes, strings and Biopython's objects."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from typing import Any, TextIO

from Bio.Seq import MutableSeq, Seq
from Bio.SeqRecord import SeqRecord

from applications.dna.formats import UNNAMED, Entry, entries_in, open_entries
from applications.dna.records import Record
from applications.reading import name_of
from hmmcore import InputError

THE_INPUT = "the input"  # What messages call a source that is no file.
_FILE_NAME = re.compile(r"[/\\_]|\.\w{1,8}\Z|\A-\Z")  # A folder, an underscore, a suffix, or "-".
_FASTA_TEXT = re.compile(r"\s*>")
_LONGEST_FILE_NAME = 4096

Molecule = str | Seq | MutableSeq | SeqRecord | Record
Single = Molecule | os.PathLike[str] | TextIO
Source = Single | Iterable[Single] | Mapping[str, Molecule]
Opened = tuple[str, AbstractContextManager[Iterable[Entry]]]  # What messages call it, and entries.


def open_each(source: Any) -> Iterator[Opened]:
    """Yield each file or molecule of a `Source`, ready to be read."""
    if isinstance(source, Mapping):  # Iterating would give its names, and "chr1" spells bases.
        named = ((str(name), _entry(item, UNNAMED)[1]) for name, item in source.items())
        yield THE_INPUT, nullcontext(named)
    elif isinstance(source, Molecule | io.TextIOBase) or not isinstance(source, Iterable):
        yield _open_one(source, UNNAMED)
    else:
        yield from map(_open_one, source, (f"{UNNAMED}_{number}" for number in count(1)))


def _open_one(source: Any, default_name: str) -> Opened:
    if isinstance(source, io.TextIOBase):
        return THE_INPUT, entries_in(source.read(), THE_INPUT)
    if isinstance(source, str) and _FASTA_TEXT.match(source):
        return THE_INPUT, entries_in(source, THE_INPUT)
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
        return name_of(source), open_entries(source)
    return THE_INPUT, nullcontext([_entry(source, default_name)])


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

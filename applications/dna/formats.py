"""Detecting a sequence file's format from its content, and handing it to Biopython's parser."""

import io
import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, TextIO, cast

from Bio.GenBank.Scanner import EmblScanner, GenBankScanner
from Bio.SeqIO.FastaIO import SimpleFastaParser
from Bio.SeqIO.TwoBitIO import TwoBitIterator

from applications.reading import as_text, name_of, open_binary
from hmmcore import InputError
from hmmcore.support import FilePath, progress

Entry = tuple[str, Any]  # A title, and letters as a string or a Biopython `Seq`.
Parser = Iterator[Entry]

UNNAMED = "sequence"
_TWO_BIT = (b"\x43\x27\x41\x1a", b"\x1a\x41\x27\x43")  # Its signature, in either byte order.
_BASES_PER_BYTE = 4
_FIRST_RECORD = re.compile(
    r"(?P<fastq>\A@)|(?P<bare>\A[\d\s]{0,99}(?i:(?:[ACGTUN-] ?){10}|[ACGTUN ]{1,20}\s*\Z))"
    r"|(?:^|\r)(?:(?P<FASTA>>)|(?P<GenBank>LOCUS {7})|(?P<EMBL>ID {3}))",
    re.MULTILINE,
)
_COMMENT = re.compile(r"\n[;#].*")
_CHUNK = 1 << 18  # Characters read at once; they stay in the processor's cache.
_LONGEST_TITLE = 1 << 18
_LONG_JOB = 5_000_000  # Bytes from which a file is sure to be worth a progress bar.
# Biopython reports a damaged file with whichever of these its parser happens to meet.
_PARSER_FAULTS = (
    ValueError,
    AttributeError,
    AssertionError,
    LookupError,
    RuntimeError,
    OverflowError,
)


@contextmanager
def open_entries(file: FilePath) -> Iterator[Parser]:
    """Open FASTA, GenBank, EMBL or 2bit for reading a record at a time, with a progress bar."""
    name = name_of(file)
    size = Path(file).stat().st_size if str(file) != "-" and Path(file).is_file() else None
    with ExitStack() as stack:
        stream = stack.enter_context(open_binary(file))
        bar = progress("Scanning DNA", size, at_once=(size or 0) > _LONG_JOB)
        tick = _ticker(stack.enter_context(bar), stream.fileno() if size else None)
        if stream.peek().startswith(_TWO_BIT):
            on_disk: IO[bytes] = stream
            if not (size and isinstance(stream.raw, io.BufferedReader)):
                # The parser jumps about in a real file, which a pipe or a gzip stream is not.
                on_disk = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, on_disk)
                on_disk.flush()
            kind, entries = "2bit", _two_bit(on_disk.fileno(), tick)
        else:
            text = stack.enter_context(as_text(stream, name))
            sample = cast(io.BufferedReader, text.buffer).peek()
            kind = _text_format(sample.decode(text.encoding, "ignore"), name)
            entries = _text_entries(text, kind, tick)
        with _explaining_faults(name, kind):
            yield entries


@contextmanager
def entries_in(text: str, name: str) -> Iterator[Parser]:
    """Read what a FASTA, GenBank or EMBL file would hold, or bare letters, from a string."""
    text = text.lstrip("\ufeff \t\r\n")
    kind = _text_format(text[:_CHUNK], name)
    with _explaining_faults(name, kind):
        yield _text_entries(io.StringIO(text, newline=None), kind, lambda: None)


@contextmanager
def _explaining_faults(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (*_PARSER_FAULTS, Warning) as error:
        if isinstance(error, InputError):
            raise
        cause = " ".join(str(error).split())[:200] or "it is damaged"
        raise InputError(f"{name}: cannot read this {kind} file: {cause}") from error


def _ticker(advance: Callable[[float], None], descriptor: int | None) -> Callable[[], None]:
    """Return a function that moves the bar to the place reached in the file, packed or not."""
    reached = 0

    def tick() -> None:
        nonlocal reached
        place = 0 if descriptor is None else os.lseek(descriptor, 0, os.SEEK_CUR)
        advance(place - reached)
        reached = place

    return tick


def _text_format(sample: str, name: str) -> str:
    if not sample.strip():
        raise InputError(f"{name}: the file is empty")
    match = _FIRST_RECORD.search(sample)
    if not match or not match.lastgroup or match["fastq"]:
        raise InputError(
            f"{name}: the format is not FASTA, GenBank, EMBL or 2bit, nor bases alone: it starts "
            f"with {sample.strip()[:20]!r}, and a FASTA record with a line such as '>name'"
        )
    return match.lastgroup


def _text_entries(text: TextIO, kind: str, tick: Callable[[], None]) -> Parser:
    if kind in ("GenBank", "EMBL"):
        return _flat_file(text, GenBankScanner() if kind == "GenBank" else EmblScanner(), tick)
    title = [f">{UNNAMED}"] if kind == "bare" else []
    return SimpleFastaParser(chain(title, _long_lines(text, tick)))  # type: ignore[no-any-return]


def _long_lines(text: TextIO, tick: Callable[[], None]) -> Iterator[str]:
    """Yield FASTA without its comments, and with the bases unwrapped into a few long lines.

    The parser keeps an object for every line. At 60 bases each, a chromosome's millions of them
    would cost more time than the decoding, and twice the memory of the bases.
    """
    line_break = "\n"
    while chunk := text.read(_CHUNK):
        # A chunk ends with its line, unless that line is so long that it can only be bases.
        chunk = f"{line_break}{chunk}{text.readline(_LONGEST_TITLE)}"
        line_break = "\n" if chunk.endswith("\n") else ""
        if ";" in chunk or "#" in chunk:
            chunk = _COMMENT.sub("", chunk)
        continued, *records = chunk.split("\n>") if ">" in chunk else [chunk]
        yield continued.replace("\n", "") or "\n"
        for record in records:
            title, _, bases = record.partition("\n")
            yield f">{title}"
            yield bases.replace("\n", "") or "\n"
        tick()


def _flat_file(text: TextIO, scanner: Any, tick: Callable[[], None]) -> Parser:
    def parse() -> Entry | None:
        with warnings.catch_warnings():
            # Oddities in the annotation do not concern us, but lost bases do.
            warnings.simplefilter("ignore")
            warnings.filterwarnings("error", "Premature end|Expected sequence length")
            record = scanner.parse(text, do_features=False)
        tick()
        return None if record is None else (record.id, record.seq)

    return iter(parse, None)


class _WholeReads(io.BufferedReader):
    """A file that objects to being read past its end, where the 2bit parser would see zeros."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if len(data) < (size or 0):
            raise ValueError("it is truncated")
        return data


def _two_bit(descriptor: int, tick: Callable[[], None]) -> Parser:
    os.lseek(descriptor, 0, os.SEEK_SET)
    stream = _WholeReads(io.FileIO(descriptor, closefd=False))
    try:
        records = TwoBitIterator(stream)
    except MemoryError:  # The parser makes room for as many blocks as the index claims.
        raise ValueError("its index is damaged") from None
    most_bases = _BASES_PER_BYTE * os.fstat(descriptor).st_size
    for record in records:
        if len(record) > most_bases:
            raise ValueError("it is truncated, or its index is damaged")
        yield record.id, record.seq  # Its bases stay on disk until they are asked for.
        tick()

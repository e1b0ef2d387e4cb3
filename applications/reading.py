"""Opening users' files: the one place where bytes are unpacked and turned into text."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from hmmcore.errors import InputError
from hmmcore.files import FilePath

SAMPLE_BYTES = 1 << 20  # The encoding is told from this much, so that a file of any size streams.


def name_of(file: FilePath) -> str:
    """Return what messages call `file`."""
    return "standard input" if str(file) == "-" else str(file)


@contextmanager
def open_binary(file: FilePath) -> Iterator[io.BufferedReader]:
    """Open a file, or standard input for "-", and unpack it if it is gzip or bgzip."""
    with ExitStack() as stack:
        source: Any = sys.stdin.buffer
        if str(file) != "-":
            source = stack.enter_context(Path(file).open("rb", buffering=0))
        stream = io.BufferedReader(getattr(source, "raw", source), SAMPLE_BYTES)
        stack.callback(stream.detach)  # Standard input stays open.
        if stream.peek().startswith(b"\x1f\x8b"):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream), SAMPLE_BYTES)
        try:
            yield stream
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{name_of(file)}: the gzip data are truncated or damaged") from error


@contextmanager
def open_text(file: FilePath) -> Iterator[TextIO]:
    """Open a text file as `open_binary` does, in whatever encoding and line ends it has."""
    from charset_normalizer import from_bytes

    with open_binary(file) as stream:
        sample = stream.peek()
        if len(sample) >= io.DEFAULT_BUFFER_SIZE and len(sample) % 4 == 0:
            sample = _whole_characters(sample)
        # A sample in plain ASCII is read as UTF-8, which the rest of the file may need.
        match = from_bytes(sample, cp_exclusion=["ascii"], preemptive_behaviour=False).best()
        if match is None:
            raise InputError(f"{name_of(file)}: this is not a text file")
        encoding = "utf-8-sig" if match.encoding == "utf_8" else match.encoding
        text = io.TextIOWrapper(stream, encoding)
        try:
            yield text
        except UnicodeDecodeError as error:
            message = f"{name_of(file)}: the file mixes text encodings; save it as UTF-8"
            raise InputError(message) from error
        finally:
            text.detach()


def read_text(file: FilePath) -> str:
    """Return all the text of a file; see `open_text`."""
    with open_text(file) as text:
        return text.read()


def _whole_characters(sample: bytes) -> bytes:
    """Shorten a full buffer, which may end in mid-character, to end on an ASCII byte."""
    ends = (end for end in range(len(sample), 0, -4) if sample[end - 1] < 0x80)
    return sample[: next(ends, len(sample))]

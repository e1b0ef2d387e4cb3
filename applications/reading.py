"""Opening users' files: the one place where bytes are unpacked and turned into text."""

import gzip
import io
import select
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from hmmcore import InputError
from hmmcore.support import FilePath

SAMPLE_BYTES = 1 << 20  # The encoding is told from this much, so that a file of any size streams.

# The encodings that we read, each with the codec that drops its byte-order mark. Offered all that
# it knows, the detector takes "£10" in UTF-8 for Chinese.
CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "utf_32": "utf-32", "cp1252": "cp1252"}


def name_of(file: FilePath) -> str:
    """Return what messages call `file`."""
    return "standard input" if str(file) == "-" else str(file)


@contextmanager
def about(source: str) -> Iterator[None]:
    """Put the name of a file, or another source, before any complaint about its content."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


@contextmanager
def open_binary(file: FilePath, *, live: bool = False) -> Iterator[io.BufferedReader]:
    """Open a file, or standard input for "-", and unpack it if it is gzip or bgzip.

    The first `peek` gives `SAMPLE_BYTES`, or all that there is, even from a pipe. With `live`,
    standard input also hands over the lines that it has whenever its writer pauses.
    """
    with ExitStack() as stack:
        source: Any
        if str(file) == "-":
            source = _Pipe(sys.stdin.buffer, live)
        else:
            source = stack.enter_context(Path(file).open("rb"))
            source = source if source.seekable() else _Pipe(source)
        stream = io.BufferedReader(source, SAMPLE_BYTES)
        if stream.peek().startswith(b"\x1f\x8b"):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream), SAMPLE_BYTES)
        try:
            yield stream
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{name_of(file)}: the gzip data are truncated or damaged") from error


@contextmanager
def open_text(file: FilePath, *, live: bool = False) -> Iterator[TextIO]:
    """Open a text file as `open_binary` does, in any of the `CODECS` and with any line ends."""
    with open_binary(file, live=live) as stream, as_text(stream, name_of(file)) as text:
        yield text


@contextmanager
def as_text(stream: io.BufferedReader, name: str) -> Iterator[TextIO]:
    """Decode a stream from `open_binary`, for a reader that must first rule out a binary format."""
    text = io.TextIOWrapper(stream, _codec(stream.peek(), name))
    try:
        yield text
    except UnicodeDecodeError as error:
        message = f"{name}: the text changes encoding part of the way through"
        raise InputError(f"{message}; save it as UTF-8") from error


def read_text(file: FilePath) -> str:
    """Return all the text of a file; see `open_text`."""
    with open_text(file) as text:
        return text.read()


def stdin_paused() -> bool:
    """Tell whether whoever writes to standard input has stopped, perhaps to await an answer."""
    with suppress(OSError):  # It is no real file, or this is Windows, which cannot ask a pipe.
        return not select.select([sys.stdin], [], [], 0)[0]
    return False


def _codec(sample: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    if len(sample) == SAMPLE_BYTES:  # It may end in mid-character, so stop after an ASCII byte.
        sample = sample[: next((n for n in range(len(sample), 0, -4) if sample[n - 1] < 0x80), 0)]
    best = from_bytes(sample, cp_isolation=list(CODECS), preemptive_behaviour=False).best()
    if best is None or "\0" in str(best):
        raise InputError(
            f"{name}: this is not a text file, or its encoding cannot be told; save it as UTF-8, "
            "plain or gzipped (zip files and workbooks are not read)"
        )
    return CODECS[best.encoding]


class _Pipe(io.RawIOBase):
    """A stream that reads like a file: in full pieces, with one end, and never closed by us."""

    def __init__(self, source: Any, live: bool = False) -> None:
        self._source, self._live = source, live
        self._ended = False  # A terminal would wait for a second Ctrl-D if it were asked again.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece, count = memoryview(buffer), 0
        while count < len(piece) and not self._ended:
            more = self._source.readinto1(piece[count:])
            count, self._ended = count + more, not more
            if self._live and more and piece[count - 1] == ord("\n") and stdin_paused():
                break
        return count

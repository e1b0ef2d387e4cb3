"""Opening users' files: the one place where bytes are unpacked and turned into text."""

import codecs
import gzip
import io
import select
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO
from warnings import warn

from hmmcore import InputError, InputWarning
from hmmcore.support import FilePath

SAMPLE_BYTES = 1 << 20  # Files are read in pieces of this size, so that any size streams.
UTF_8, WINDOWS = "utf-8", "windows-1252"  # For text without a byte-order mark, in this order.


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
    """Open a text file as `open_binary` does, in Unicode or Windows-1252, with any line ends."""
    with open_binary(file, live=live) as stream, as_text(stream, name_of(file)) as text:
        yield text


@contextmanager
def as_text(stream: io.BufferedReader, name: str) -> Iterator[TextIO]:
    """Decode a stream from `open_binary`, for a reader that must first rule out a binary format."""
    yield io.TextIOWrapper(io.BufferedReader(_Pieces(_as_utf8(stream, name)), SAMPLE_BYTES), UTF_8)


def read_text(file: FilePath) -> str:
    """Return all the text of a file; see `open_text`."""
    with open_text(file) as text:
        return text.read()


def stdin_paused() -> bool:
    """Tell whether whoever writes to standard input has stopped, perhaps to await an answer."""
    with suppress(OSError):  # It is no real file, or this is Windows, which cannot ask a pipe.
        return not select.select([sys.stdin], [], [], 0)[0]
    return False


def _as_utf8(stream: io.BufferedReader, name: str) -> Iterator[bytes]:
    """Yield a text in UTF-8. ASCII shows no encoding, so the first piece that has more decides."""
    decoder = None
    try:
        while piece := stream.read1(SAMPLE_BYTES):
            if decoder is None and not piece.isascii():
                piece += b"" if piece.endswith(b"\n") else stream.readline()  # Whole characters.
                piece, encoding = _detect(piece)
                decoder = codecs.getincrementaldecoder(encoding)()
                if not encoding.startswith("utf"):
                    message = f"read as {encoding.title()}; if letters look wrong, save it as UTF-8"
                    warn(f"{name}: {message}", InputWarning, stacklevel=2)
            piece = decoder.decode(piece).encode() if decoder else piece
            if b"\0" in piece:
                raise InputError(f"{name}: this is not a text file")
            yield piece
        if decoder:
            decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        message = "this is not a text file, or its encoding is mixed or unknown; save it as UTF-8"
        raise InputError(f"{name}: {message}") from error


def _detect(data: bytes) -> tuple[bytes, str]:
    """Return the data without their byte-order mark, and their encoding."""
    from logging import ERROR, getLogger

    from bs4 import UnicodeDammit

    getLogger("bs4.dammit").setLevel(ERROR)  # It would print its own complaint about a binary file.
    sample = data.ljust(4)  # In less, the library does not look for a mark.
    found = UnicodeDammit(sample, user_encodings=[UTF_8, WINDOWS])
    encoding = found.detector.sniffed_encoding or found.original_encoding or UTF_8
    return data[len(sample) - len(found.detector.markup) :], encoding


class _Pieces(io.RawIOBase):
    """A stream of the bytes that an iterator yields."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._current = filter(None, pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._current.readinto(buffer):
            return count
        self._current = io.BytesIO(next(self._pieces, b""))
        return self._current.readinto(buffer)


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

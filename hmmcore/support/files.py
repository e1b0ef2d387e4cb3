"""Writing a file so that a failure leaves the old one, or none."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

FilePath = str | os.PathLike[str]


@contextmanager
def atomic_write(file: FilePath, *, binary: bool = False) -> Iterator[IO[Any]]:
    """Open `file` for writing; it appears, whole, only if the block ends without an error.

    Text is UTF-8 and its line ends are written as given.
    """
    mode, encoding, newline = ("wb", None, None) if binary else ("w", "utf-8", "")
    if Path(file).exists() and not Path(file).is_file():
        # A device or pipe, such as /dev/stdout, must be written to and not replaced.
        with Path(file).open(mode, encoding=encoding, newline=newline) as stream:
            yield stream
        return

    target = Path(file).resolve()  # Keep a symbolic link, and replace what it points to.
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open(mode, encoding=encoding, newline=newline) as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(file)  # The caller has never heard of the draft.
        raise
    finally:
        if draft.exists():
            draft.unlink()

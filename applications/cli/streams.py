"""Standard streams that behave alike on every platform, and even when they are closed."""

import errno
import io
import os
import sys


def prepare() -> None:
    """Make what is redirected UTF-8 with Unix line ends, as the files that we write are."""
    # A closed stream gets the null device, so that no file that we open later takes its number.
    # Standard output gets it read-only: a result that goes nowhere is an error.
    for name, mode, access in (
        ("stdin", "r", os.O_RDONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def is_closed_pipe(error: BaseException) -> bool:
    """Tell whether a write failed because its reader has gone, which Windows calls EINVAL."""
    if os.name == "nt" and isinstance(error, OSError) and error.filename is None:
        return error.errno in (errno.EINVAL, errno.EPIPE)
    return isinstance(error, BrokenPipeError)


def drop_unwritten_output() -> None:
    """Keep Python from trying again at exit, and complaining, if the output cannot be written."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

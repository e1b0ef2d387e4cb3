"""The errors that are the input's or the machine's fault, and how to put each in one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from hmm_datasets import DatasetError
from hmmcore.errors import InputError

# Anything else is a fault of ours, and keeps its traceback.
EXPECTED = (InputError, DatasetError, OSError, MemoryError)


def explain(error: BaseException) -> str:
    """Return the message for one of the `EXPECTED` errors."""
    if isinstance(error, MemoryError):
        return "not enough memory for this job; try a smaller input or a smaller model"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@contextmanager
def about(source: str) -> Iterator[None]:
    """Put the name of a file, or another source, before any complaint about its content."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None

"""The options that commands share, so that they agree, and the handling of output files."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from applications.terminal import printable
from hmmcore import InputError
from hmmcore.support import atomic_write


def _a_file(output: Path) -> Path:
    if str(output) == "-":
        raise typer.BadParameter("a model is saved to a file, not to standard output")
    return output


Model = Annotated[
    Path | None, typer.Option("--model", help="A trained model; by default, the shipped one.")
]
SaveModel = Annotated[
    Path, typer.Option("--output", "-o", callback=_a_file, help="Where to save the model.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write the result here.")]
Plot = Annotated[Path | None, typer.Option("--plot", help="Draw a picture (PNG, PDF or SVG).")]
Json = Annotated[bool, typer.Option("--json", help="Print the summary as one JSON value.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Seed of the random numbers.")]
Top = Annotated[int, typer.Option("--top", min=1, help="How many answers to give, best first.")]
Threads = Annotated[
    int | None,
    typer.Option("--threads", min=1, help="Threads to use; by default HMM_THREADS, or all cores."),
]

# Opened as a file, the second would replace whatever the shell is appending to.
_STANDARD_OUTPUT = ("-", "/dev/stdout")


def check_outputs(
    inputs: Iterable[Path | None], output: Path | None = None, *, plot: Path | None = None
) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    if plot:
        from hmmcore.style import picture_format

        picture_format(plot)
        if output and output.resolve() == plot.resolve():
            raise InputError(f"{plot}: the result and the picture cannot share one file")
    sources = [source for source in inputs if source and source.exists()]
    for target in (output, plot):
        if target is None or str(target) in _STANDARD_OUTPUT:
            continue
        folder = target.resolve().parent
        if target.is_dir():
            raise InputError(f"{target}: this is a folder; name a file to write")
        if target.is_file() and any(target.samefile(source) for source in sources):
            raise InputError(f"{target}: this file is also an input; name another to write")
        if not target.exists() and not folder.is_dir():
            raise InputError(f"{target}: the folder {target.parent} does not exist")
        # A file is replaced by a draft made beside it; a device or a pipe is written as it is.
        needed = [target, folder] if target.is_file() else [target if target.exists() else folder]
        if not all(os.access(path, os.W_OK) for path in needed):
            raise InputError(f"{target}: no permission to write here")


class _Screen:
    """Standard output, for text that a terminal must show and not obey."""

    def write(self, text: str) -> int:
        return sys.stdout.write(printable(text))

    def writelines(self, lines: Iterable[str]) -> None:
        sys.stdout.writelines(map(printable, lines))

    def flush(self) -> None:
        sys.stdout.flush()


@contextmanager
def open_output(file: Path | None) -> Iterator[IO[str] | _Screen]:
    """Open the file of `--output` atomically, or standard output when there is none."""
    if file is None or str(file) in _STANDARD_OUTPUT:
        yield _Screen() if sys.stdout.isatty() else sys.stdout
    else:
        with atomic_write(file) as stream:
            yield stream

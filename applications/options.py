"""The options that commands share, so that they agree, and the handling of output files."""

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from applications.terminal import explain, is_standard_output, printable
from hmmcore import InputError
from hmmcore.support import atomic_write

# Suffixes that promise a format. Any other, such as .txt or .out, may name any output.
_FORMATS = re.compile(
    r"\.(csv|tsv|jsonl?|toml|ya?ml|xml|html?|conllu|xls[xmb]?|ods|docx?|pdf|png|svg|jpe?g|wav"
    r"|parquet|feather|arrow|h5|hdf5?|np[yz]|pkl|pickle|joblib|mat|rds|rdata|dta|sav|sqlite|db"
    r"|bed|bedgraph|bg|bb|bigbed|bw|bigwig|wig|gff3?|gtf|vcf|[bs]am|fa|fasta|gbk?|embl|2bit"
    r"|gz|bgz|bz2|xz|zst|zip|tar|7z)"
)


def _a_file(output: Path) -> Path:
    if is_standard_output(output):
        raise typer.BadParameter("a model is saved to a file, not to standard output")
    _check_suffix(output, [".hmm"])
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


def refuse_unused(context: typer.Context, reason: str, *names: str) -> None:
    """Refuse those of the named options that the user gave, since they would have no effect.

    For example: `if not split: refuse_unused(context, "without --split", "--pause")`.
    """
    declared = {name: option for option in context.command.params for name in option.opts}
    for name in names:
        source = context.get_parameter_source(str(declared[name].name))
        if source is not None and source.name == "COMMANDLINE":
            raise typer.BadParameter(f"{name} has no effect {reason}")


def check_inputs(files: Iterable[Path], hint: str) -> None:
    """Refuse a missing file before any is read. `hint` is for an argument that is no file name."""
    for file in files:
        try:
            if str(file) != "-":
                file.stat()
        except OSError as error:
            raise InputError(f"{explain(error)}; {hint}") from None


def check_outputs(
    inputs: Iterable[Path | None],
    output: Path | None = None,
    *,
    plot: Path | None = None,
    writes: Collection[str] = (".csv", ".tsv"),
    json: bool = False,
) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input.

    `writes` has the suffixes of the formats that the command writes, and ".gz" if it compresses.
    `json` says that a summary goes to standard output, beside the result.
    """
    if json and is_standard_output(output):
        raise InputError("--json and -o - cannot share standard output; give -o a file")
    if plot:
        from hmmcore.style import picture_format

        picture_format(plot)
        if output and output.resolve() == plot.resolve():
            raise InputError(f"{plot}: the result and the picture cannot share one file")
    if output:
        _check_suffix(output, writes)
    sources = [source for source in inputs if source and source.exists()]
    for target in (output, plot):
        if target is None or is_standard_output(target):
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


def _check_suffix(output: Path, writes: Collection[str]) -> None:
    suffixes = [suffix.lower() for suffix in output.suffixes]
    for suffix in suffixes[-2:] if suffixes[-1:] == [".gz"] else suffixes[-1:]:
        if suffix not in writes and _FORMATS.fullmatch(suffix):
            raise InputError(
                f"{output}: this command does not write {suffix} files; "
                f"it writes {', '.join(writes) or '.txt'}"
            )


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
    if file is None or is_standard_output(file):
        yield _Screen() if sys.stdout.isatty() else sys.stdout
    else:
        with atomic_write(file) as stream:
            yield stream

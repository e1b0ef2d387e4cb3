"""The choices that the library and the commands share. Importing this costs nothing."""

from typing import Literal, get_args

from hmmcore import InputError

Method = Literal["posterior", "viterbi", "rule"]
Ends = Literal["ucsc", "trim", "raw"]
Format = Literal["bed", "gff3", "table", "bedgraph"]

SUFFIXES: dict[str, Format] = {
    ".bed": "bed",
    ".gff": "gff3",
    ".gff3": "gff3",
    ".tsv": "table",
    ".csv": "table",
    ".bedgraph": "bedgraph",
    ".bdg": "bedgraph",
    ".bg": "bedgraph",
}

METHODS, ENDS, FORMATS = get_args(Method), get_args(Ends), get_args(Format)

ORDER = 7  # In cross-validation, each lower order lets more repeats through.
MAX_ORDER = 8  # The emission table grows fourfold with each; here it has a million entries.


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    """Refuse a value that is not one of `choices`."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")

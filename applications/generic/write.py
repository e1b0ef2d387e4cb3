"""Sequences as lines that `read_symbols` reads back."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from applications.generic.read import MARKS
from hmmcore.support import Ints


def lines_of(sequences: Iterable[Ints], names: Sequence[str], *, packed: bool) -> Iterator[str]:
    """Yield a line for each sequence of indices.

    Names are parted by spaces, or by commas if they hold a separator themselves. With `packed`,
    names that are all single characters are not parted at all.
    """
    if packed and all(len(name) == 1 for name in names):
        separator = ""
    elif any(mark in name for name in names for mark in MARKS + " "):
        separator, names = ",", list(map(_quoted, names))
    else:
        separator = " "
    lookup = np.array(names, object)
    for indices in sequences:
        yield separator.join(lookup[indices].tolist()) + "\n"


def _quoted(name: str) -> str:
    cell = io.StringIO()
    csv.writer(cell, lineterminator="").writerow([name])
    return cell.getvalue()

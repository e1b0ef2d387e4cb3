"""The marks that open a line of a list, or a heading."""

from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

import regex

_ROMAN = [
    tens + units
    for tens in ("", "x", "xx")
    for units in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
][1:]
_SERIES = [list(map(str, range(1000))), list(ascii_lowercase), _ROMAN]
_NEIGHBOURS = {pair for series in _SERIES for pair in pairwise(series)}
_FIRST = ("1", "a", "i")  # Not "A" or "I", which are more often an initial or a word.

_MARKER = regex.compile(
    r"""
    \s* (?P<heading> \#{1,6} \s+ )?
    (?: (?: [-*+•‣◦▪●○■□·➢✓] | \[\d{1,3}\] | (?P<label> – )
          | \(? (?:\d{1,3}\.)* (?P<label> \d{1,3} | [A-Za-z] | [ivx]{2,6} | [IVX]{2,6} ) [.)]
          | (?:\d{1,2}\.)+ (?P<label> \d{1,2} ) (?=\s+\p{Lu})           # A section, such as 2.1.
        ) \s+ (?=\S) )?
    (?P<heading> [-=_*]{3,} \s* $ )?
    """,
    regex.VERBOSE,
)


class Marker(NamedTuple):
    """What a line opens with.

    Attributes:
        size: How many runs of text it has; 0 for a plain line.
        heading: Whether the line is a Markdown heading or rule.
        label: The item's number, letter or long dash: a mark that running text has too.
    """

    size: int
    heading: bool
    label: str

    def follows(self, label: str) -> bool:
        """Tell whether it is a bullet, the first of a list, or the next after `label`."""
        return self.label in ("", *_FIRST) or (label.lower(), self.label.lower()) in _NEIGHBOURS


def read_marker(line: str) -> Marker:
    """Return the marks at the start of a line."""
    found = _MARKER.match(line)
    assert found  # All of it is optional.
    return Marker(len(found[0].split()), bool(found["heading"]), found["label"] or "")

"""Which column of an export holds the closing price."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hmmcore import InputError

_CLOSE = r"clos(e|ing)|schluss|cl[oô]ture|cierre|chiusura|fechamento|slotkoers|終値|收盘|종가"
_NOT_A_CLOSE = re.compile(
    r"\b(open|high|low|vol|volume|change|chg|returns?|dividends?|splits?|gains|prev|previous|"
    r"factor|time|timestamp|turnover|openint|eröffnung|hoch|tief|volumen)\b|%"
)
# The best first. Adjusted closes lead, since a split or a dividend is not a loss.
_PREFERENCE = [
    re.compile(pattern)
    for pattern in (
        rf"(?=.*\badj)(?=.*({_CLOSE}|price))|\badjusted$",
        _CLOSE,
        r"\b(price|last|settle|nav|value|kurs|zuletzt|dernier|[uú]ltimo)\b",
    )
]
_UNKNOWN, _UNNAMED, _OTHER = range(len(_PREFERENCE), len(_PREFERENCE) + 3)


@dataclass(frozen=True)
class Column:
    """A column of numbers: its position from 0, and its heading in each row of the header."""

    position: int
    headings: tuple[str, ...]

    @property
    def name(self) -> str:
        """The headings in one, or the column's number if it has none."""
        return " ".join(filter(None, self.headings)) or f"column {self.position + 1}"

    @property
    def rank(self) -> int:
        """How unlike a close the headings are: 0 for an adjusted close."""
        ranks = {_rank(_words(heading)) for heading in self.headings if heading}
        # An unknown name may be a ticker's. No name at all is most often a row number's.
        return min(ranks - {_UNKNOWN}, default=_UNKNOWN if ranks else _UNNAMED)

    @property
    def words(self) -> str:
        """The name as lower-case words."""
        return _words(self.name)

    @property
    def is_price(self) -> bool:
        """Whether the headings are those of a close or a price."""
        return self.rank < _UNKNOWN

    def answers_to(self, wanted: str) -> bool:
        """Tell whether `wanted` is one of the headings, or the name, in any letter case."""
        return wanted.strip().casefold() in map(str.casefold, (self.name, *self.headings))


def choose_column(columns: Sequence[Column], wanted: str | None, source: str) -> Column:
    """Return the column that `wanted` names or numbers, or else the one best close."""
    if not columns:
        raise InputError(f"{source}: no column holds prices; a column of numbers is needed")
    if wanted is not None:
        named = [column for column in columns if column.answers_to(wanted)]
        named = named or [column for column in columns if str(column.position + 1) == wanted]
        if not named:
            raise InputError(
                f"{source}: no column of numbers is called {wanted!r}; "
                f"pass --column with one of {_names(columns)}"
            )
        if len(named) == 1:
            return named[0]
        columns = named

    top = min(column.rank for column in columns)
    best = [column for column in columns if column.rank == top]
    if top in (_UNKNOWN, _UNNAMED):
        # Beside a column called LOW, an unknown one may be a volume, or the two may be tickers.
        best = [c for c in columns if c.rank == top or c.name.upper() in ("OPEN", "HIGH", "LOW")]
    if top == _OTHER:
        raise InputError(
            f"{source}: no column holds closing prices; "
            f"to use another, pass --values, or --column with one of {_names(columns)}"
        )
    if len(best) > 1:
        raise InputError(
            f"{source}: there are several tickers or columns of prices ({_names(best)}); "
            "choose one with --column, by name or by number"
        )
    return best[0]


def _rank(words: str) -> int:
    if _NOT_A_CLOSE.search(words):
        return _OTHER
    return next((rank for rank, kind in enumerate(_PREFERENCE) if kind.search(words)), _UNKNOWN)


def _words(heading: str) -> str:
    """Split "adjClose", "adj_close" and "<ADJ.CLOSE>" alike into lower-case words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200])
    return " ".join(re.findall(r"[^\W_]+|%", spaced.casefold()))


def _names(columns: Sequence[Column]) -> str:
    names = [repr(column.name) for column in columns]
    return ", ".join(names[:12]) + (", ..." if names[12:] else "")

"""Which column of an export holds the closing price."""

import re
from textwrap import shorten

from hmmcore import InputError

Columns = dict[int, tuple[str, ...]]  # By position, each one's heading in each row of the header.

_CLOSE = r"clos(e|ing)|schluss|cl[oô]ture|cierre|chiusura|fechamento|slotkoers|終値|收盘|종가"
_NOT_A_CLOSE = (
    r"\b(open|high|low|vol|volume|change|chg|returns?|dividends?|splits?|gains|prev|previous|"
    r"factor|time|timestamp|turnover|openint|eröffnung|hoch|tief|volumen)\b|%"
)
# The best first. Adjusted closes lead, since a split or a dividend is not a loss.
_PREFERENCE = (
    rf"(?=.*\badj)(?=.*({_CLOSE}|price))|\badjusted$",
    _CLOSE,
    r"\b(price|last|settle|nav|value|kurs|zuletzt|dernier|[uú]ltimo)\b",
)
UNKNOWN, _UNNAMED, _OTHER = range(len(_PREFERENCE), len(_PREFERENCE) + 3)


def choose_column(columns: Columns, wanted: str | None, source: str) -> tuple[int, str]:
    """Return the position and name of the column that is `wanted`, or else of the best close."""
    if not columns:
        raise InputError(f"{source}: no column holds prices; a column of numbers is needed")
    names = {at: " ".join(filter(None, each)) or f"column {at + 1}" for at, each in columns.items()}
    named = list(columns)
    if wanted is not None:
        key = wanted.strip().casefold()
        named = [at for at in columns if key in map(str.casefold, (names[at], *columns[at]))]
        named = named or [at for at in columns if key == str(at + 1)]
    top = min((rank_of(*columns[at]) for at in named), default=_OTHER)
    # Beside a column called LOW, an unknown one may be a volume, or the two may be tickers.
    rivals = ("OPEN", "HIGH", "LOW") if top >= UNKNOWN else ()
    best = [at for at in named if rank_of(*columns[at]) == top or names[at].upper() in rivals]
    if len(best) == 1 and (wanted or top != _OTHER):
        return best[0], names[best[0]]
    if not named:
        cause = f"no column of numbers is called {wanted!r}"
    elif top == _OTHER:
        cause = "no column holds closing prices (for other numbers, see --values)"
    else:
        cause = "there are several tickers or columns of prices"
    found = shorten(", ".join(repr(names[at]) for at in best or columns), 200)
    raise InputError(f"{source}: {cause}; name or number one of {found} with --column")


def rank_of(*headings: str) -> int:
    """Return how unlike a close a column is: 0 if adjusted, and under `UNKNOWN` for any price."""
    ranks = []
    for words in map(words_of, filter(None, headings)):
        kinds = [rank for rank, kind in enumerate(_PREFERENCE) if re.search(kind, words)]
        ranks += [_OTHER] if re.search(_NOT_A_CLOSE, words) else kinds
    # An unknown name may be a ticker's. No name at all is most often a row number's.
    return min(ranks, default=UNKNOWN if any(headings) else _UNNAMED)


def words_of(heading: str) -> str:
    """Split "adjClose", "adj_close" and "<ADJ.CLOSE>" alike into lower-case words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200])
    return " ".join(re.findall(r"[^\W_]+|%", spaced.casefold()))

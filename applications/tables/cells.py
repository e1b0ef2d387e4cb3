"""What a cell holds, and a column of numbers. The whole column decides the decimal mark."""

import re
import unicodedata
from collections.abc import Callable, Collection
from contextlib import suppress

import numpy as np

from hmmcore import InputError
from hmmcore.support import Floats

# How exports mark an absent value: FRED's ".", Yahoo's "null", a spreadsheet's "#N/A".
_MISSING = re.compile(r"[-–—.?]*|n[/.]?[ad]\.?|<na>|nan|null|none|#[^\d\s]\S*|#N/A .*", re.I)
_DECORATION = re.compile(
    r"^[A-Z]{0,2}\$|^[A-Z]{3}\s|\s[A-Z]{3}$|%$|['’$¢£¥€₹₩₽₺₪₿]"
    r"|(?<!\d)\s|\s(?!\d)|\s(?=\d{3}(?!\d))"  # Between digits, a space can only group thousands.
)
_GROUPED = r"[1-9]\d{0,2}(,\d\d\d?)*,\d{3}"  # As 1,234,567, or in India 12,34,567.
_WITH_POINT = re.compile(rf"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|{_GROUPED}(\.\d*)?)")
_DECIMAL_POINT = re.compile(r"\.(?!\d{3}\b)|\b0\.|\d{4}\.")  # One that cannot group thousands.
_SWAP_MARKS = str.maketrans(",.", ".,")
# What a spreadsheet would compute, and not a plain "-", "-5" or "@name". Writers put "'" before it.
FORMULA = re.compile(r'"?(=.*\w|[-+@](?=.*\w).*[(|!=+*^&])')
MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_CLOCK = re.compile(
    r"[t\s,]+\d\d?:\d\d([^\t;|,]*(?=\s(19|20)\d\d$)|[^\t;|,]*(,\d+$)?)"  # A year may follow it.
    r"|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=^\d{8})\.0+$"
)
_DATE = re.compile(
    r"\d{1,4}[-/.\s年]\s?\d\d?[-/.\s月]\s?\d{1,4}[.日]?|\d\d?/\d{4}"
    r"|(1[6-9]|2\d)\d\d([-/m]\d\d|(0[1-9]|1[0-2])([0-3]\d)?)"
    rf"|(\d{{1,4}}(st|nd|rd|th)?\W{{0,2}})?({MONTH})[a-z]*\W{{0,2}}\d[\w\s,/-]{{1,9}}"
)

Place = Callable[[int], str]  # Gives the file and line of a cell, for messages.


def is_missing(cell: str) -> bool:
    """Tell whether a cell in a column of numbers says that there is no value."""
    return bool(_MISSING.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    return bool(readings(cell))


def is_date(cell: str) -> bool:
    """Tell whether a cell has the shape of a date, be it a day of the calendar or not."""
    return bool(_DATE.fullmatch(without_clock(cell)))


def is_value(cell: str) -> bool:
    """Tell whether a cell is a number or a date, as a title or a unit is not."""
    return is_number(cell) or is_date(cell)


def without_clock(cell: str) -> str:
    """Return a date in lower case, without its weekday and time of day."""
    return _CLOCK.sub("", unicodedata.normalize("NFKC", cell[:80]).lower()).strip(" ,'")


def parse_numbers(
    cells: list[str], place: Place, marks: str, missing: Collection[str] = (), guess: bool = False
) -> Floats:
    """Return the numbers in a column, with NaN for each missing value.

    If all are like 1.200, the file's decimal `marks` decide. If they cannot, that is an error,
    unless the caller does not need the scale and allows a `guess`.
    """
    cells = ["" if cell in missing else cell for cell in cells] if missing else cells
    joined = " ".join(cells)
    if "_" not in joined and ("." not in joined or _DECIMAL_POINT.search(joined)):
        with suppress(ValueError):  # Most columns need no more than this.
            numbers = np.array([cell or "nan" for cell in cells] if "" in cells else cells, float)
            if not np.isinf(numbers).any():
                return numbers
    read = {c: dict.fromkeys(".,", np.nan) if is_missing(c) else readings(c) for c in set(cells)}
    point, comma = (np.array([read[cell].get(mark, np.inf) for cell in cells]) for mark in ".,")
    best = min(point, comma, key=lambda numbers: np.isinf(numbers).sum())
    if np.isinf(best).any():
        row = int(np.isinf(best).argmax())
        raise InputError(
            f"{place(row)}: {cells[row][:40]!r} is not a number, or is not written as the others "
            "are; correct it or leave the cell empty"
        )
    if np.isinf([point, comma]).any() or not (differs := np.abs(point - comma) > 0).any():
        return best
    mark, decimal, grouped = (".", point, comma) if "." in joined else (",", comma, point)
    # Beside a 998, 1.002 as a decimal would leap a thousandfold.
    if mark not in marks or (marks != mark and _largest_leap(grouped) < _largest_leap(decimal)):
        return grouped
    # Whoever writes 15 and not 15.000 also writes 1.2 and not 1.200, unless that is 1200.
    marked = {mark in cell for cell in read if cell != "0" and not is_missing(cell)}
    padded = len(marked) > 1 and any(mark in cell and cell.endswith("0") for cell in read)
    if mark == marks or (mark == marks[0] and not padded):
        return decimal
    if guess:
        return min(point, comma, key=_largest_leap)
    row = int(differs.argmax())
    raise InputError(
        f"{place(row)}: {cells[row]!r} may be {decimal[row]:g} or {grouped[row]:g}, and nothing in "
        "the file shows which; remove the marks between thousands, or add a decimal 0 here"
    )


def readings(cell: str) -> dict[str, float]:
    """Return a cell's number under each decimal mark that makes it one. In accounts, (5) is -5."""
    text = _DECORATION.sub("", unicodedata.normalize("NFKC", cell[:80])).replace("−", "-")
    text = f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text
    spellings = {".": text, ",": text.translate(_SWAP_MARKS)}.items()
    return {m: float(s.replace(",", "")) for m, s in spellings if _WITH_POINT.fullmatch(s)}


def _largest_leap(numbers: Floats) -> float:
    """Return the largest move between neighbours, in whole powers of ten."""
    return float(np.abs(np.diff(np.log10(numbers[numbers > 0]))).max(initial=0).round())

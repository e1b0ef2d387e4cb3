"""A column of amounts of money. The whole column decides which mark is the decimal one."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from hmmcore import InputError
from hmmcore.support import Floats

# How exports mark a day without a price: FRED's ".", Yahoo's "null", a spreadsheet's "#N/A".
_MISSING = re.compile(r"[-–—.]*|n[/.]?[ad]\.?|<na>|nan|null|none|#.*", re.IGNORECASE)
_DECORATION = re.compile(r"^[A-Z]{0,2}\$|^[A-Z]{3}\s|\s[A-Z]{3}$|[\s'’$¢£¥€₹₩₽₺₪₿]")
_WITH_POINT = re.compile(r"[-+]?((\d+|[1-9]\d{0,2}(,\d\d\d?)*,\d{3})(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_SWAP_MARKS = str.maketrans(",.", ".,")


def is_missing(cell: str) -> bool:
    """Tell whether a cell says that there is no value."""
    return bool(_MISSING.fullmatch(cell))


def looks_like_amount(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    text = _bare(cell)
    return bool(_WITH_POINT.fullmatch(text) or _WITH_POINT.fullmatch(text.translate(_SWAP_MARKS)))


def parse_amounts(cells: Sequence[str], place: Callable[[int], str], separator: str) -> Floats:
    """Return the numbers in `cells`, which may carry a currency and marks between thousands.

    Args:
        cells: The column, without its missing values.
        place: Gives the file and line of a cell, for messages.
        separator: That of the file, for a semicolon suggests decimal commas.
    """
    texts = [_bare(cell) for cell in cells]
    readings = [_read(texts), _read([text.translate(_SWAP_MARKS) for text in texts])]
    if separator == ";" and any("," in text for text in texts):
        readings.reverse()
    whole = [numbers for numbers in readings if np.isfinite(numbers).all()]
    if not whole:
        best = max(readings, key=lambda numbers: np.isfinite(numbers).sum())
        row = int(np.isfinite(best).argmin())
        raise InputError(
            f"{place(row)}: {cells[row][:40]!r} is not a price, or is not written as the others "
            "are; correct it or leave the cell empty"
        )
    # 1,234 can be read in two ways. If all cells are like it, both give the same returns; if some
    # are like 998, the wrong one makes the price leap a thousandfold.
    return min(whole, key=_largest_leap)


def _bare(cell: str) -> str:
    text = _DECORATION.sub("", unicodedata.normalize("NFKC", cell)).replace("−", "-")
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text


def _read(texts: list[str]) -> Floats:
    return np.array(
        [float(text.replace(",", "")) if _WITH_POINT.fullmatch(text) else np.nan for text in texts]
    )


def _largest_leap(numbers: Floats) -> float:
    """Return the largest move between neighbours, in whole powers of ten."""
    return float(np.abs(np.diff(np.log10(numbers[numbers > 0]))).max(initial=0).round())

"""What a table's rows of data look like. Titles, units and footers are the rows that do not."""

import re
from collections import Counter

from applications.tables.cells import is_date, is_missing, is_number
from applications.tables.table import SAMPLE_ROWS, Row, Table, cell_at

TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|summe|gesamt|(?P<mean>mean|average)) ?:?")
_STATISTIC = re.compile(r"(?i)(avg|median|m(in|ax)(imum)?|count|rows|sd|std ?(dev)?) ?:?|\w+:")
_RULE = re.compile(r"[-:=]{3}")  # As in Markdown.
_REMARK = re.compile(r"[#*] |\(\d+ rows|(?i:sources?|notes?): ")


class Shape:
    """The kind of each column and the words that it holds, learned from rows below any titles.

    Attributes:
        tests: For each column of dates or numbers, by position, the test that its cells pass.
        key: The column that best shows a row of data: the dates, or else the first numbers.
        dated: Whether that column holds dates.
        start: The first column that is in use; a sheet's first columns may be empty.
        wordy: Whether that column holds sentences, among which a remark would not stand out.
    """

    def __init__(self, table: Table, *, words: bool = False) -> None:
        sample = table.take(slice(min(len(table), SAMPLE_ROWS) // 3, SAMPLE_ROWS))
        numbers = [] if words else sample.mostly(is_number)
        dates = [] if words else sample.mostly(is_date)
        self.tests = dict.fromkeys(dates, is_date) | dict.fromkeys(numbers, is_number)
        self.key, self.dated = next(iter(self.tests), 0), bool(dates)
        self.start = min(sample.mostly(bool), default=0)
        labels = sample.column(self.start)[: len(sample) // 2]
        sentences = [label for label in labels if label.count(" ") > 1 or _is_marked(label)]
        self.wordy = 10 * len(sentences) > len(labels)
        self._rows = Counter(row for row in sample.rows if not self.tests or self.has_values(row))
        self._words = Counter(word for row in self._rows.elements() for word in enumerate(row))
        self._several = 2 * sum(not is_alone(row) for row in sample.rows) >= len(sample)

    def fits(self, row: Row) -> bool:
        """Tell whether a row looks like data: values in place, but for one beside usual words."""
        if self.is_aside(row) or is_ruled(row):
            return False
        return self.clashes(row) <= (1 if self.is_usual(row) else 0)

    def clashes(self, row: Row) -> int:
        """Count the cells that hold anything else where dates or numbers belong."""
        return sum(self._is_word(row, at) for at in self.tests)

    def has_values(self, row: Row) -> bool:
        """Tell whether a row has any date or number where one belongs."""
        return any(self._holds(row, at) for at in self.tests)

    def has_key(self, row: Row) -> bool:
        """Tell whether a row has its date or first number, if the table has such a column."""
        return not self.tests or self._holds(row, self.key)

    def is_usual(self, row: Row) -> bool:
        """Tell whether other rows have one of this row's words in the same column."""
        words = ((at, cell) for at, cell in enumerate(row) if self._is_word(row, at))
        own = self._rows[row] if len(row) > 1 else 1  # A header may recur whole.
        return any(self._words[word] > own for word in words)

    def is_aside(self, row: Row) -> bool:
        """Tell whether a row is a remark or a summary, even if it stands among the data."""
        label = cell_at(row, self.start)
        misplaced = self.start in self.tests and self._is_word(row, self.start)
        if misplaced and (TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label)):
            return bool(TOTAL.fullmatch(label)) or not self.is_usual(row)
        title = misplaced and self._several and " " in label
        # In one column of words, "Error: late" is as likely to be data as a remark.
        marked = _is_marked(label) if self._several or self.tests else _REMARK.match(label)
        return is_alone(row) and (title or (bool(marked) and not self.wordy))

    def _is_word(self, row: Row, at: int) -> bool:
        return not (self._holds(row, at) or is_missing(cell_at(row, at)))

    def _holds(self, row: Row, at: int) -> bool:
        return at in self.tests and self.tests[at](cell_at(row, at).lstrip("<>≤≥"))


def _is_marked(cell: str) -> bool:
    return ": " in cell or bool(_REMARK.match(cell))


def is_alone(row: Row) -> bool:
    """Tell whether a row has but one cell that is not empty."""
    return len(row) - row.count("") == 1


def is_ruled(row: Row) -> bool:
    """Tell whether a row is a ruled line."""
    return not "".join(row).strip("-:=+") and any(map(_RULE.search, row))


def is_numbering(row: Row) -> bool:
    """Tell whether a row is what programs call nameless columns: 0, 1, 2 or V1, V2, V3."""
    cells = [cell for cell in row if cell]
    stems = {"": 0, "V": 1, "X": 1, "Column": 1, "Column ": 1}.items()
    return any(cells == [f"{stem}{at + n}" for at in range(len(cells))] for stem, n in stems)

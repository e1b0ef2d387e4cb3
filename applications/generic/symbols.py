"""Symbols as a file spells them, and their indices in a model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from hmmcore import HMM, InputError, Sequences
from hmmcore.support import Array

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
LONGEST_WORD = 20  # Longer lines are sequences beyond doubt.
MOST_LISTED = 12  # Symbols that a message spells out.


@dataclass(frozen=True)
class Observations:
    """The sequences of a file.

    Attributes:
        name: What messages call the file.
        symbols: Its distinct symbols: in order of size if they are numbers, or else of spelling.
        codes: The sequences, as indices into `symbols`; one past the last is a missing value.
        labels: What messages call each sequence, as in "line 3".
        reading: How the file was read, as in "as characters".
    """

    name: str
    symbols: list[str]
    codes: Sequences
    labels: list[str]
    reading: str

    @classmethod
    def of(
        cls,
        name: str,
        rows: Sequence[Sequence[str]],
        labels: list[str],
        reading: str,
        missing: Iterable[str] = (),
    ) -> "Observations":
        """Index rows of tokens, or strings of characters. An empty token is missing."""
        steps: Sequence[str] = (
            "".join(map(str, rows)) if isinstance(rows[0], str) else list(chain.from_iterable(rows))
        )
        found = set(steps)
        symbols = in_order(found - {"", *missing})
        if not symbols:
            raise InputError(f"{name}: there are no symbols to read")
        index = dict.fromkeys(found, len(symbols)) | {s: i for i, s in enumerate(symbols)}
        kind = np.min_scalar_type(len(symbols))
        if isinstance(steps, str):  # Translating is many times faster than a look-up for each.
            text = steps.translate({ord(character): i for character, i in index.items()})
            values = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(kind)
        else:
            values = np.fromiter(map(index.__getitem__, steps), kind, len(steps))
        return cls(name, symbols, Sequences.packed(values, list(map(len, rows))), labels, reading)

    @property
    def n_steps(self) -> int:
        """The number of steps in all the sequences."""
        return len(self.codes.values)

    def indices(self, alphabet: Sequence[str]) -> Sequences:
        """Return the sequences as indices into `alphabet`, with NaN for what is missing.

        Raises:
            InputError: A symbol is not in the alphabet.
        """
        index, values = {symbol: i for i, symbol in enumerate(alphabet)}, self.codes.values
        if unknown := [code for code, symbol in enumerate(self.symbols) if symbol not in index]:
            step = int(np.isin(values, unknown).argmax())
            heading = ". If the file has a header, name a column with --column" * (step == 0)
            raise InputError(
                f"{self.place(*self.codes.locate(step))}: unknown symbol "
                f"{self.symbols[values[step]]!r:.60}; the model has {listed(alphabet)}{heading}"
            )
        known = [index[symbol] for symbol in self.symbols]
        lookup: Array = np.array(known, np.min_scalar_type(len(alphabet)))
        if values.max() == len(known):
            lookup = np.array([*known, np.nan], np.float32)
        return self.codes.with_values(lookup[values])

    def place(self, sequence: int, position: int) -> str:
        """Return where a step is, counted from 1, with which to begin a message."""
        return f"{self.name}, {self.labels[sequence]}, symbol {position + 1}"

    def summary(self) -> str:
        """Return what was read, in a sentence."""
        count = len(self.codes)
        return (
            f"Read {self.name} {self.reading}: {count:,} sequence{'s' * (count != 1)}, "
            f"{self.n_steps:,} steps, {len(self.symbols):,} symbols ({listed(self.symbols)})."
        )

    def hints(self) -> list[str]:
        """Return what suggests that the file was meant to be read in another way."""
        hints = []
        if missing := np.count_nonzero(self.codes.values == len(self.symbols)):
            hints.append(f"Missing values: {missing:,} of the steps.")
        if len({symbol.casefold() for symbol in self.symbols}) < len(self.symbols):
            hints.append("Some symbols differ only in letter case; they count as different.")
        if self.reading == "as characters" and self.codes.lengths.max() <= LONGEST_WORD:
            distinct = len({sequence.tobytes() for sequence in self.codes})
            if 4 * distinct <= len(self.codes):
                hints.append(
                    f"Only {distinct} different lines occur. If each line is one symbol, add "
                    "--tokens, or --column if the first is a heading."
                )
        return hints


def are_numbers(symbols: Iterable[str]) -> bool:
    """Return whether every symbol spells a number."""
    return all(map(_NUMBER.fullmatch, symbols))


def in_order(symbols: set[str]) -> list[str]:
    """Sort symbols, so that 2 comes before 10."""
    return sorted(sorted(symbols), key=float) if are_numbers(symbols) else sorted(symbols)


def listed(symbols: Sequence[str]) -> str:
    """Return the first few symbols, quoted."""
    shown = ", ".join(f"{symbol!r:.30}" for symbol in symbols[:MOST_LISTED])
    return shown + ", ..." * (len(symbols) > MOST_LISTED)


def alphabet_of(model: HMM) -> list[str]:
    """Return a model's symbols as a file spells them: their names, or else their indices."""
    return list(map(str, model.symbols or range(model.n_symbols)))


def state_names(model: HMM) -> list[str]:
    """Return a model's states as text."""
    return list(map(str, model.states or range(model.n_states)))

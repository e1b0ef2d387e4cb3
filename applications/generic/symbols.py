"""Symbols as a file spells them, and their indices in a model."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from hmmcore import HMM, InputError, Sequences
from hmmcore.support import Array, Flags, Ints, counted

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WHOLE_FLOAT = re.compile(r"[-+]?\d{1,15}([.,]0+|(\.\d+)?[eE][-+]\d\d)")
_INVISIBLE = " \xa0\u200b\u200e\u200f\u2060\ufeff"  # What pasting and joining files leave behind.
LONGEST_WORD = 20  # Longer lines are sequences beyond doubt.
MOST_LISTED = 12  # Symbols that a message spells out.


@dataclass(frozen=True, eq=False)
class Coded:
    """Symbols, and each step's index into them; one past the last is a missing value."""

    symbols: list[str]
    codes: Ints

    @classmethod
    def of(cls, steps: Sequence[str], missing: Iterable[str] = ()) -> "Coded":
        """Index tokens, or the characters of a string. An empty token is missing."""
        found, absent = set(steps), {"", *missing}
        spelt = {raw: as_seen(raw) for raw in found if {raw, as_seen(raw)}.isdisjoint(absent)}
        if all(plain(symbol).lstrip("+-").isdecimal() for symbol in spelt.values()):
            spelt = {raw: plain(unicodedata.normalize("NFKC", s)) for raw, s in spelt.items()}
        symbols = in_order(set(spelt.values()))
        places = {symbol: i for i, symbol in enumerate(symbols)}
        index = dict.fromkeys(found, len(symbols)) | {raw: places[s] for raw, s in spelt.items()}
        kind = np.min_scalar_type(len(symbols))
        if isinstance(steps, str):  # Translating is many times faster than a look-up for each.
            text = steps.translate({ord(character): i for character, i in index.items()})
            wide = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
            return cls(symbols, wide.astype(kind))
        return cls(symbols, np.fromiter(map(index.__getitem__, steps), kind, len(steps)))

    def __getitem__(self, steps: Ints) -> "Coded":
        return Coded(self.symbols, self.codes[steps])

    @property
    def missing(self) -> Flags:
        """Which steps have no symbol."""
        return np.asarray(self.codes == len(self.symbols))

    def indices(self, alphabet: Sequence[str]) -> tuple[Array, Flags]:
        """Return the steps as indices into `alphabet` or else NaN, and which it does not know."""
        index = {plain(as_seen(symbol)): i for i, symbol in enumerate(alphabet)}
        index |= {symbol: i for i, symbol in enumerate(alphabet)}
        known = [index.get(symbol, index.get(plain(symbol), -1)) for symbol in self.symbols]
        if -1 in known or self.missing.any():
            lookup: Array = np.array([np.nan if i < 0 else i for i in [*known, -1]], np.float32)
        else:
            lookup = np.array(known, np.min_scalar_type(len(alphabet)))
        return lookup[self.codes], (np.array([*known, 0]) < 0)[self.codes]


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
        coded = Coded.of(steps, missing)
        if not coded.symbols:
            raise InputError(f"{name}: there are no symbols to read")
        codes = Sequences.packed(coded.codes, list(map(len, rows)))
        return cls(name, coded.symbols, codes, labels, reading)

    @property
    def n_steps(self) -> int:
        """The number of steps in all the sequences."""
        return len(self.codes.values)

    def indices(self, alphabet: Sequence[str]) -> Sequences:
        """Return the sequences as indices into `alphabet`, with NaN for what is missing.

        Raises:
            InputError: A symbol is not in the alphabet.
        """
        indices, unknown = Coded(self.symbols, self.codes.values).indices(alphabet)
        if unknown.any():
            step = int(unknown.argmax())
            raise InputError(
                f"{self.place(*self.codes.locate(step))}: unknown symbol "
                f"{self.symbols[self.codes.values[step]]!r:.60}; the model has {listed(alphabet)}"
            )
        return self.codes.with_values(indices)

    def place(self, sequence: int, position: int) -> str:
        """Return where a step is, counted from 1, with which to begin a message."""
        return f"{self.name}, {self.labels[sequence]}, symbol {position + 1}"

    def summary(self) -> str:
        """Return what was read, in a sentence."""
        return (
            f"Read {self.name} {self.reading}: {counted(len(self.codes), 'sequence')}, "
            f"{self.n_steps:,} steps, {len(self.symbols):,} symbols ({listed(self.symbols)})."
        )

    def hints(self) -> list[str]:
        """Return what suggests that the file was meant to be read in another way."""
        hints = doubts(Coded(self.symbols, self.codes.values))
        if self.reading == "as characters" and self.codes.lengths.max() <= LONGEST_WORD:
            distinct = len({sequence.tobytes() for sequence in self.codes})
            if 4 * distinct <= len(self.codes):
                hints.append(
                    f"Only {distinct} different lines occur. If each line is one symbol, add "
                    "--tokens, or --column if the first is a heading."
                )
        return hints


def doubts(coded: Coded) -> list[str]:
    """Return what a user should know of some symbols, in sentences."""
    found = []
    if missing := np.count_nonzero(coded.missing):
        found.append(f"Missing values: {missing:,} of the steps.")
    if len({symbol.casefold() for symbol in coded.symbols}) < len(coded.symbols):
        found.append("Some symbols differ only in letter case; they count as different.")
    for mark in {"NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null"}.intersection(coded.symbols):
        found.append(f"{mark!r} counts as a symbol; if it means no value, add --missing {mark}.")
    return found


def as_seen(symbol: str) -> str:
    """Spell alike what looks alike: accents composed, and in a token only plain, inner spaces."""
    symbol = unicodedata.normalize("NFC", symbol)
    return " ".join(symbol.strip(_INVISIBLE).split()) if len(symbol) > 1 else symbol


def plain(symbol: str) -> str:
    """Spell a whole number plainly: pandas saves 2 as 2.0, and NumPy as 2.000e+00."""
    if _WHOLE_FLOAT.fullmatch(symbol) and (number := float(symbol.replace(",", "."))).is_integer():
        return str(int(number))
    return symbol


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


def n_clusters(model: HMM) -> int:
    """Return how many clusters a model was fitted with, or 0. Its states' names show them."""
    names = model.states or ()
    count = sum(isinstance(name, tuple) and name[1:] == (0, 0) for name in names)
    each = range(len(names) // max(count, 1))
    return count if list(names) == [(k, 0, i) for k in range(count) for i in each] else 0


def state_names(model: HMM) -> list[str]:
    """Return a model's states as text; "c1s0" is the first state of the second cluster."""
    if count := n_clusters(model):
        return [f"c{k}s{i}" for k in range(count) for i in range(model.n_states // count)]
    return list(map(str, model.states or range(model.n_states)))

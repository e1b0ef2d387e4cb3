"""Words laid out as arrays of letters, for compiled code."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from applications.pos.hashing import inlined, mix
from hmmcore.support import Ints, compiled

UPPER, LETTER, DIGIT, HYPHEN = map(ord, "Xx0-")
N_CHARACTERS = 0x20000  # Beyond these lie only ideographs, and characters that are not in use.
_END = "\0"  # Put after each word.


class Spellings(NamedTuple):
    """Words joined end to end: word `i` lies between `offsets[i]` and `offsets[i + 1]`."""

    letters: Ints  # Code points, in lower case.
    kinds: Ints  # UPPER, LETTER, DIGIT, or else the character itself.
    offsets: Ints
    keys: Ints  # The hash of each word as it is written.


@cache
def characters() -> NDArray[np.uint32]:
    """Return a row for each code point: its lower case, and its kind."""
    codes = np.arange(N_CHARACTERS, dtype="<u4")
    text = codes.tobytes().decode("utf-32-le", "surrogatepass")
    # Lower-casing must keep each letter in place, and must not depend on the next.
    lower = text.replace("İ", "I").lower().replace("ς", "σ")
    letters = np.frombuffer(lower.encode("utf-32-le", "surrogatepass"), "<u4")
    kinds = letters.copy()
    kinds[np.strings.isalpha(letters.view("U1"))] = LETTER
    kinds[np.strings.isdigit(letters.view("U1"))] = DIGIT
    kinds[np.strings.isupper(codes.view("U1"))] = UPPER
    return np.column_stack([letters, kinds])


def encode(words: Sequence[str]) -> bytes:
    """Return `words` in UTF-32, with a zero after each. Compiled code takes bytes in quickly."""
    text = _END.join(words) + _END if words else ""
    if text.count(_END) > len(words):
        return encode([word.replace(_END, "\ufffd") for word in words])
    return text.encode("utf-32", "surrogatepass")


def spell_words(words: Sequence[str]) -> Spellings:
    """Lay words out for compiled code."""
    return spell(encode(words), len(words), characters())


@compiled
def spell(text: bytes, n_words: int, table: NDArray[np.uint32]) -> Spellings:
    """Do `spell_words` from compiled code, given the words' `encode` and the `characters`."""
    codes = np.frombuffer(text, np.uint32)[1:]  # After the byte-order mark.
    letters, kinds = np.zeros(len(codes), np.int64), np.zeros(len(codes), np.int64)
    offsets, keys = np.zeros(n_words + 1, np.int64), np.zeros(n_words, np.int64)
    word, at, key = 0, 0, 0
    for code in codes:
        if code == 0:
            keys[word], offsets[word + 1] = key, at
            word, key = word + 1, 0
        else:
            letters[at] = table[code, 0] if code < N_CHARACTERS else code
            kinds[at] = table[code, 1] if code < N_CHARACTERS else LETTER
            key = mix(key, code)
            at += 1
    return Spellings(letters, kinds, offsets, keys)


@inlined
def first_kind(spellings: Spellings, word: int) -> int:
    """Return the kind of a word's first character, or 0 if it is empty."""
    begin = spellings.offsets[word]
    return spellings.kinds[begin] if spellings.offsets[word + 1] > begin else 0

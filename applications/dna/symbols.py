"""Bases as the model's symbols: one byte each, whatever their letter case."""

import io
import re
import string

import numpy as np
from numpy.typing import NDArray

from hmmcore import InputError

BASES = "ACGT"
A, C, G, T = range(4)  # In this order, a base's complement is T minus the base.
AMBIGUOUS = 4  # One base is there, but it is not known which: a missing observation.
UNKNOWN = 5  # N and its kin. Two or more in a row are a gap in the assembly.
DASH = 6  # A column of an alignment in which this sequence has no base.
MASKED = 8  # Added to A, C, G or T in lower case, when that marks a repeat.
CPG = bytes((C, G))

Codes = NDArray[np.uint8]

_LETTERS = {A: "A", C: "C", G: "G", T: "TU", AMBIGUOUS: "RYSWKMBDHV", UNKNOWN: "NX", DASH: "-."}
_CODE_OF = {letter: code for code, group in _LETTERS.items() for letter in group + group.lower()}
_LAYOUT = string.whitespace + string.digits  # Sequences are often pasted with their numbering.
_INVALID = 255
_TABLE = bytes(_CODE_OF.get(chr(byte), _INVALID) for byte in range(256))
_MASKING_TABLE = bytes(code + MASKED * (chr(byte) in "acgtu") for byte, code in enumerate(_TABLE))
_UNMASKING_TABLE = bytes(code % MASKED for code in range(256))
_IGNORED = _LAYOUT.encode()
_STRAY = re.compile(f"[^{re.escape(''.join(_CODE_OF) + _LAYOUT)}]")
_CHUNK = 1 << 20  # A chromosome is translated in pieces, so that it is never copied whole.
_SAMPLE = 1000  # Letters enough to tell protein from DNA with a slip in it.
_CASE_SAMPLE = 200


def to_codes(text: str, masked: bool = False) -> bytes:
    """Translate letters into codes, and if `masked`, mark the bases that are in lower case.

    Raises:
        InputError: The text is protein, or holds a character that is not a base.
    """
    table = _MASKING_TABLE if masked else _TABLE
    if len(text) <= _CHUNK:
        codes = _translate(text, table)
    else:
        buffer = io.BytesIO()  # Unlike a join, it hands over its content without a copy.
        for at in range(0, len(text), _CHUNK):
            buffer.write(_translate(text[at : at + _CHUNK], table))
        codes = buffer.getvalue()
    if _INVALID in codes:
        raise _not_dna(text, codes.index(_INVALID))
    return codes


def encode(sequence: object) -> NDArray[np.uint8]:
    """Return a string or a Biopython `Seq` as observations for `IslandModel.hmm`.

    A, C, G and T become 0 to 3. N and the other IUPAC codes are masked, which the core reads as
    missing. So is a dash, which keeps the columns of an alignment.

    Example:
        >>> encode("acgNT").tolist()
        [0, 1, 2, None, 3]
    """
    return np.ma.masked_greater(as_array(to_codes(str(sequence))), T)


def as_array(codes: bytes) -> Codes:
    """View codes as an array, without copying them."""
    return np.frombuffer(codes, np.uint8)


def unmasked(codes: bytes) -> bytes:
    """Return the codes without the marks of their repeats."""
    return codes.translate(_UNMASKING_TABLE)


def looks_masked(text: str) -> bool:
    """Tell from a sample of its letters whether some bases are in lower case and others are not."""
    sample = text[:: len(text) // _CASE_SAMPLE + 1]
    return not sample.isupper() and all(re.search(case, sample) for case in ("[acgt]", "[ACGT]"))


def _translate(text: str, table: bytes) -> bytes:
    return text.encode("ascii", "replace").translate(table, _IGNORED)


def _not_dna(text: str, position: int) -> InputError:
    letters = [letter for letter in text[:_SAMPLE].upper() if letter not in _LAYOUT]
    if sum(letter.isalpha() and letter not in "ACGTUNX" for letter in letters) > len(letters) / 3:
        return InputError("this looks like protein, and CpG islands are found in DNA")
    stray = next(_STRAY.finditer(text))[0]
    return InputError(f"{stray!r} at position {position + 1:,} is not a base or an IUPAC code")

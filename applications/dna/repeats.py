"""Recognising repeats with no library of them: their words occur again and again."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from applications.dna.spans import Spans, end_to_end, gather, lengths
from applications.dna.symbols import Codes, T

WORD = 16  # At two bits a base, a word is exactly one unsigned 32-bit number.
BASES_PER_COPY = 12_000_000  # A word is common if it occurs once in every so many bases,
FEWEST_COPIES = 3  # and at least this often, since real islands are duplicated too.
COMMON_SHARE = 0.1  # A segment with this share of common words is a repeat.

Words = NDArray[np.uint32]


def find_repeats(groups: Sequence[tuple[Codes, Spans]]) -> list[NDArray[np.bool_]]:
    """Tell which segments are repeats, by counting the words of all of them.

    Args:
        groups: Pieces of a genome, each with its segments, which are longer than a word.
    """
    words = [_words(codes, segments) for codes, segments in groups]
    copies = max(FEWEST_COPIES, round(sum(len(codes) for codes, _ in groups) / BASES_PER_COPY))
    common = _common(np.concatenate(words), copies)
    verdicts = []
    for own, (_, segments) in zip(words, groups, strict=True):
        is_common = np.searchsorted(common, own, "right") > np.searchsorted(common, own, "left")
        ranges = end_to_end(lengths(segments) - WORD + 1)
        hits = np.add.reduceat(is_common, ranges[:, 0], dtype=np.int64)
        verdicts.append(hits >= COMMON_SHARE * lengths(ranges))
    return verdicts


def _words(codes: Codes, segments: Spans) -> Words:
    """Return the words of each segment in turn. A word and its reverse complement are one."""
    bases = np.pad(gather(codes, segments) & T, (0, WORD - 1)).astype(np.uint32)
    count = len(bases) - WORD + 1
    forward, reverse = np.zeros((2, count), np.uint32)
    for at in range(WORD):
        forward |= bases[at : at + count] << 2 * (WORD - 1 - at)
        reverse |= (T - bases[at : at + count]) << 2 * at
    across_an_end = lengths(segments).cumsum()[:, None] - np.arange(1, WORD)
    return np.delete(np.minimum(forward, reverse), across_an_end.ravel())


def _common(words: Words, copies: int) -> Words:
    """Return, in order, the words that occur `copies` times or more. It sorts `words` in place."""
    words.sort()
    later = words[copies - 1 :]
    return np.unique(later[later == words[: len(later)]])

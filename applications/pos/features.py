"""The clues to a word's tag: its affixes, its shape, and the tags of known words that resemble it.

A clue is a hash, not a string, because building twenty strings for each new word would cost more
than all the rest of tagging. Model files hold these hashes: a change here needs a migration.
"""

from typing import NamedTuple

import numpy as np

from applications.pos.hashing import (
    ABSENT,
    Table,
    hash_letters,
    inlined,
    look_up,
    look_up_all,
    make_table,
    mix,
)
from applications.pos.lexicon import UNKNOWN, Lexicon
from applications.pos.spelling import HYPHEN, UPPER, Spellings, first_kind
from hmmcore.support import Flags, Ints, compiled

LONGEST_SUFFIX, LONGEST_PREFIX = 5, 4
SHORTEST_STEM = 3
LONGEST_ENDING = 3  # Letters that a known word may have after the stem that it shares.
LONGEST_CUT = 4  # Letters that may be cut from a new word to find that stem.
LONGEST_WORD = 12  # Longer words count as this long.
SHAPE_RUNS = 6  # "McDonald's" has the shape Xx Xx ' x: six runs of one kind of character.
N_CLUES = LONGEST_SUFFIX + LONGEST_PREFIX + 11
WHOLE, STEM, SUFFIX, PREFIX = 1, 2, 3, 4  # Seeds, so that equal letters in two roles differ.
_PRIME = 1_000_003  # Keeps the hash of a set of tags small enough for `mix`.


class Relatives(NamedTuple):
    """An index of the known words, by their lower-case spelling and by their stems."""

    first: Table  # The commonest word with that spelling or stem.
    second: Table  # The next, for when the first is the very word that is asked about.
    letters: Ints  # These two are the `Spellings` of the words.
    offsets: Ints
    tags: Ints  # Each word's commonest tag.
    tag_sets: Ints  # A hash of all its tags.


def index_relatives(lexicon: Lexicon) -> Relatives:
    """Index the words of a lexicon."""
    spellings = lexicon.spellings
    keys = _relative_keys(spellings).ravel()
    words = np.arange(len(keys)) // (LONGEST_ENDING + 2)
    first = make_table(keys, words)
    second = make_table(np.where(look_up_all(first, keys) == words, ABSENT, keys), words)
    counts = lexicon.counts
    tags = counts.indices.astype(np.int64)
    tag_sets = np.add.reduceat((tags + 101) ** 5 % _PRIME, counts.indptr[:-2])
    return Relatives(
        first, second, spellings.letters, spellings.offsets, lexicon.commonest_tags, tag_sets
    )


@compiled
def _relative_keys(spellings: Spellings) -> Ints:
    keys = np.full((len(spellings.offsets) - 1, LONGEST_ENDING + 2), ABSENT)
    for word in range(len(keys)):
        begin, end = spellings.offsets[word], spellings.offsets[word + 1]
        keys[word, -1] = hash_letters(WHOLE, spellings.letters, begin, end)
        for cut in range(min(LONGEST_ENDING, end - begin - SHORTEST_STEM) + 1):
            keys[word, cut] = hash_letters(STEM, spellings.letters, begin, end - cut)
    return keys


@inlined
def _relative(first: Table, second: Table, key: int, itself: int) -> int:
    """Find a known word by `key`. A word is not its own relative, or training would cheat."""
    word = look_up(first, key)
    return look_up(second, key) if word == itself and word != UNKNOWN else word


@compiled
def find_clues(
    spellings: Spellings, chosen: Ints, initial: Flags, numbers: Ints, relatives: Relatives
) -> Ints:
    """Return a row of `word_clues` for each chosen place among the words."""
    clues = np.empty((len(chosen), N_CLUES), np.int64)
    for row, word in enumerate(chosen):
        word_clues(spellings, word, initial[word], numbers[word], relatives, clues[row])
    return clues


@inlined
def word_clues(
    spellings: Spellings, word: int, initial: bool, number: int, relatives: Relatives, clue: Ints
) -> None:
    """Fill `clue` with `N_CLUES` hashes, and `ABSENT` for those that do not apply.

    Args:
        spellings: Some words.
        word: The place among them of the one to describe.
        initial: Whether it is capitalised and opens a sentence.
        number: Its number in the lexicon, or `UNKNOWN`.
        relatives: The index of that lexicon.
        clue: Where to write.
    """
    letters, kinds, offsets, _ = spellings
    first, second, known_letters, known_offsets, tags, tag_sets = relatives
    clue[:] = ABSENT
    begin, end = offsets[word], offsets[word + 1]
    length = end - begin
    capital = int(first_kind(spellings, word) == UPPER) + int(initial)

    shape, runs, tail = mix(9, int(initial)), 0, begin
    for at in range(begin, end):
        if runs < SHAPE_RUNS and (at == begin or kinds[at] != kinds[at - 1]):
            shape, runs = mix(shape, kinds[at]), runs + 1
        if kinds[at] == HYPHEN:
            tail = at + 1
    clue[0] = mix(10, capital)
    clue[1] = mix(11, shape)
    clue[2] = mix(12, min(length, LONGEST_WORD))

    # The same word in another letter case, and the last part of a hyphenated one.
    other = _relative(first, second, hash_letters(WHOLE, letters, begin, end), number)
    clue[3] = mix(mix(13, capital), tags[other] if other != UNKNOWN else UNKNOWN)
    if other != UNKNOWN:
        clue[4] = mix(mix(14, min(capital, 1)), tag_sets[other])
    if tail > begin:
        part = look_up(first, hash_letters(WHOLE, letters, tail, end))
        clue[5] = mix(15, 0)
        clue[6] = mix(16, tags[part] if part != UNKNOWN else UNKNOWN)

    # The known word that shares the longest stem: "walking" makes "walked" a verb.
    for cut in range(min(LONGEST_CUT, length - SHORTEST_STEM) + 1):
        kin = _relative(first, second, hash_letters(STEM, letters, begin, end - cut), number)
        if kin != UNKNOWN:
            tag = tags[kin]
            ending = hash_letters(mix(17, tag), letters, end - cut, end)
            theirs = known_offsets[kin] + length - cut, known_offsets[kin + 1]
            clue[7] = ending
            clue[8] = hash_letters(mix(18, ending), known_letters, *theirs)
            clue[9] = mix(mix(19, tag), min(length - cut, LONGEST_WORD // 2 + 1))
            clue[10] = hash_letters(mix(20, tag), letters, end - 2, end)
            break

    suffix, prefix = SUFFIX, PREFIX
    for size in range(1, min(LONGEST_SUFFIX, length) + 1):
        clue[10 + size] = suffix = mix(suffix, letters[end - size])
    for size in range(1, min(LONGEST_PREFIX, length) + 1):
        clue[-size] = prefix = mix(prefix, letters[begin + size - 1])

"""The compiled part of `word_scores`: from words to their sparse rows of log-likelihoods."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from applications.pos.features import N_CLUES, word_clues
from applications.pos.guesser import Guesser, guess
from applications.pos.hashing import Table, hash_letters, inlined, look_up_all
from applications.pos.lexicon import UNKNOWN
from applications.pos.neighbours import ENDING, N_TRAITS, USUAL_TAG, WORD, Rows, in_context
from applications.pos.spelling import LETTER, UPPER, Spellings, first_kind, spell
from applications.pos.states import NO_STATE, class_of
from hmmcore.support import Array, Flags, Floats, Ints, compiled


class Tables(NamedTuple):
    """What compiled code needs of a tagger, apart from its guesser."""

    characters: NDArray[np.uint32]
    numbers: Table
    bounds: Ints  # These three are the lexicon's counts: each word's tags, and how often.
    tags: Ints
    times: Ints
    rare: Flags  # Which words get a guess.
    marks: Flags  # Which tags are for punctuation alone.
    common: Table  # The words that are classes of their own.
    capitals: bool
    states: Ints  # Classes by tags.
    totals: Floats  # Each state's count, smoothed.
    added: float  # What is added to every count.
    least: float  # A tag is kept if it has more than this share of the word's best.
    spare: int  # The tag that is always kept: see `spans.spare_label`.


@compiled
def sentence_rows(handle: Any, text: bytes, length: int, opening: int) -> tuple[Floats, Ints, Ints]:
    """One compiled call does all the work, since a sentence is too short to pay for several."""
    tables, guesser, known, tags, weights = handle.content
    index = np.arange(length)
    rows = word_rows(text, index == opening, tables, guesser, known)
    return in_context(rows, index, np.full(1, length), tags, weights)


@compiled
def word_rows(text: bytes, initial: Flags, tables: Tables, guesser: Guesser, known: Rows) -> Rows:
    """Return a row for each word, which holds only the states that the word can have.

    Args:
        text: The words, from `encode`.
        initial: Whether each is capitalised and opens a sentence.
        tables: The tagger's counts.
        guesser: For the rare words.
        known: The rows of the lexicon's first words, to be copied.
    """
    n_words, n_tags = len(initial), tables.states.shape[1]
    spellings = spell(text, n_words, tables.characters)
    values, states = np.empty(n_words * n_tags), np.empty(n_words * n_tags, np.intp)
    bounds, traits = np.zeros(n_words + 1, np.intp), np.empty((n_words, N_TRAITS), np.int64)
    rows = Rows(values, states, bounds, traits)
    clues, guessed = np.empty(N_CLUES, np.int64), np.empty(guesser.weights.shape[1], np.float32)
    counts = np.empty(n_tags)
    for word, number in enumerate(look_up_all(tables.numbers, spellings.keys)):
        if 0 <= number < len(known.traits) and not (initial[word] and tables.rare[number]):
            _copy_row(known, number, rows, word)
            continue
        if tables.rare[number]:
            word_clues(spellings, word, initial[word], number, guesser.relatives, clues)
            guess(guesser, clues, guessed)
        _smoothed_counts(tables, spellings, word, number, guessed, counts)
        _write_row(tables, spellings, word, counts, rows)
    return Rows(values[: bounds[-1]], states[: bounds[-1]], bounds, traits)


@inlined
def _copy_row(known: Rows, number: int, rows: Rows, word: int) -> None:
    size = rows.bounds[word]
    for at in range(known.bounds[number], known.bounds[number + 1]):
        rows.values[size], rows.states[size] = known.values[at], known.states[at]
        size += 1
    rows.bounds[word + 1] = size
    for trait in range(N_TRAITS):
        rows.traits[word, trait] = known.traits[number, trait]


@inlined
def _smoothed_counts(
    tables: Tables, spellings: Spellings, word: int, number: int, guessed: Array, counts: Floats
) -> None:
    """Fill `counts` with how often the word had each tag, plus its guess if it is rare."""
    counts[:] = tables.added
    if tables.rare[number]:
        kind = first_kind(spellings, word)
        lettered = kind == LETTER or kind == UPPER  # `in` compiles slowly.
        for tag in range(len(guessed)):
            counts[tag] += 0 if lettered & tables.marks[tag] else guessed[tag]
    if number != UNKNOWN:
        for at in range(tables.bounds[number], tables.bounds[number + 1]):
            counts[tables.tags[at]] += tables.times[at]


@inlined
def _write_row(tables: Tables, spellings: Spellings, word: int, counts: Floats, rows: Rows) -> None:
    """Turn a word's counts into its row, without the negligible tags."""
    values, states, bounds, traits = rows
    begin, end = spellings.offsets[word], spellings.offsets[word + 1]
    key = hash_letters(0, spellings.letters, begin, end)
    capital = first_kind(spellings, word) == UPPER
    own = tables.states[class_of(tables.common, key, tables.capitals and capital)]
    usual, best, size = 0, 0.0, bounds[word]
    for tag in range(len(counts)):
        counts[tag] = counts[tag] if own[tag] != NO_STATE else 0.0
        usual, best = (tag, counts[tag]) if counts[tag] > best else (usual, best)
    for tag in range(len(counts)):  # Writing each and keeping some is quicker than a branch.
        values[size], states[size] = counts[tag], own[tag]
        size += (counts[tag] > tables.least * best) | (tag == tables.spare)
    for at in range(bounds[word], size):
        values[at] = np.log(values[at] / tables.totals[states[at]])
    bounds[word + 1] = size
    traits[word, WORD], traits[word, USUAL_TAG] = key, usual
    traits[word, ENDING] = hash_letters(0, spellings.letters, max(begin, end - 2), end)

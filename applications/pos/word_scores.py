"""How likely each state is to emit each word: the table that the core decodes.

P(word | state) = (count of the word in the state + smoothing) / count of the state.

When guessing, the smoothing is one imagined occurrence shared out by P(tag | spelling), so an
unknown word is scored as if it had been seen once. That is right up to a factor that is the same
for all states, which leaves posteriors and paths alone. Otherwise the smoothing is `pseudocount`
for each word, and for one more that stands for all unknown words.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from applications.pos.features import Relatives
from applications.pos.guesser import Guesser, guess
from applications.pos.hashing import Table, look_up_all
from applications.pos.lexicon import UNKNOWN, Lexicon
from applications.pos.settings import Settings
from applications.pos.spelling import LETTER, UPPER, characters, encode, spell
from applications.pos.states import NO_STATE, UNSEEN, States, class_of
from hmmcore.support import Flags, Floats, Ints, compiled

WELL_KNOWN = 50  # A word seen more often has shown all the tags that matter.
NEGLIGIBLE = 1e-3  # A tag with this share of the word's best is dropped, which buys the speed.
KNOWN_CELLS = 3_000_000  # Words times tags: bounds the rows that are worked out in advance.
FLOOR = 1e-20  # Leaves a word some state even when the guess gives all of its class's tags 0.

SparseRows = tuple[Floats, Ints, Ints]  # The values, their states, and where each row begins.
_NO_ROWS = np.empty(0), np.empty(0, np.intp), np.zeros(1, np.intp)


class _Tables(NamedTuple):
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


class WordScores:
    """The emission probabilities of a tagger, worked out for the words that are asked about."""

    def __init__(
        self, lexicon: Lexicon, states: States, guesser: Guesser, settings: Settings
    ) -> None:
        self.lexicon, self.states, self.guesser = lexicon, states, guesser
        if settings.guess:
            totals, added, least = states.totals + UNSEEN, FLOOR, NEGLIGIBLE
        else:
            sizes = np.bincount(states.classify(lexicon.words), minlength=len(states.table)) + 1
            added, least = float(settings.pseudocount), 0.0
            totals = states.totals + added * sizes[states.classes]
        counts = lexicon.counts
        # Without the marks, the pull of a missing full stop could make one of the last word.
        lettered = np.array([word[:1].isalpha() for word in (*lexicon.words, "")])
        tables = _Tables(
            characters(),
            lexicon.numbers,
            counts.indptr.astype(np.intp),
            counts.indices.astype(np.intp),
            counts.data,
            (lexicon.totals <= WELL_KNOWN) & settings.guess,
            lettered @ counts < NEGLIGIBLE * counts.sum(axis=0),
            states.common,
            bool(states.capitals),
            states.table,
            totals,
            added,
            least,
            lexicon.spare,
        )
        # Numba takes in plain tuples several microseconds sooner than named ones.
        self._arrays = tuple(tables), tuple(guesser.relatives), guesser.rows, guesser.weights

    def rows(self, forms: Sequence[str], initial: Flags) -> SparseRows:
        """Return a row for each form, which holds only the states that the form can have.

        Args:
            forms: Words, each of which is worked out afresh.
            initial: Whether each is capitalised and opens a sentence.
        """
        return _rows(encode(forms), len(forms), initial, self._arrays, _NO_ROWS)

    def sentence_rows(self, words: Sequence[str], opening: int | None) -> SparseRows:
        """Do `rows` for a sentence as `read_sentence` gives it, copying the known words' rows."""
        initial = np.zeros(len(words), np.bool_)
        if opening is not None:
            initial[opening] = True
        return _rows(encode(words), len(words), initial, self._arrays, self._known_rows)

    @cached_property
    def _known_rows(self) -> SparseRows:
        words = self.lexicon.words[: KNOWN_CELLS // len(self.lexicon.tags)]
        values, states, bounds = self.rows(words, np.zeros(len(words), np.bool_))
        return values.copy(), states.copy(), bounds


@compiled
def _rows(text: bytes, n_forms: int, initial: Flags, arrays: Any, known: SparseRows) -> SparseRows:
    """One compiled call does all the work, since a sentence is too short to pay for several."""
    tables, guesser = _Tables(*arrays[0]), Guesser(Relatives(*arrays[1]), arrays[2], arrays[3])
    spellings = spell(text, n_forms, tables.characters)
    numbers = look_up_all(tables.numbers, spellings.keys)
    ready, rare, n_rare = np.empty(n_forms, np.bool_), np.empty(n_forms, np.intp), 0
    for form, word in enumerate(numbers):
        ready[form] = 0 <= word < len(known[2]) - 1 and not (initial[form] and tables.rare[word])
        rare[n_rare] = form
        n_rare += int(tables.rare[word] and not ready[form])
    guesses = guess(guesser, spellings, rare[:n_rare], initial, numbers)

    row = np.empty(tables.states.shape[1])
    values, states = np.empty(n_forms * len(row)), np.empty(n_forms * len(row), np.intp)
    bounds, size, guessed = np.zeros(n_forms + 1, np.intp), 0, 0
    for form, word in enumerate(numbers):
        if ready[form]:
            for at in range(known[2][word], known[2][word + 1]):
                values[size], states[size] = known[0][at], known[1][at]
                size += 1
            bounds[form + 1] = size
            continue
        row[:] = tables.added
        if tables.rare[word]:
            kind = spellings.kinds[spellings.offsets[form]]
            lettered = kind == LETTER or kind == UPPER  # `in` compiles slowly.
            for tag in range(guesses.shape[1]):
                row[tag] += 0 if lettered & tables.marks[tag] else guesses[guessed, tag]
            guessed += 1
        if word != UNKNOWN:
            for at in range(tables.bounds[word], tables.bounds[word + 1]):
                row[tables.tags[at]] += tables.times[at]
        own, best = tables.states[class_of(spellings, form, tables.common, tables.capitals)], 0.0
        for tag in range(len(row)):
            row[tag] = row[tag] if own[tag] != NO_STATE else 0.0
            best = max(best, row[tag])
        for tag in range(len(row)):  # Writing each and keeping some is quicker than a branch.
            values[size], states[size] = row[tag], own[tag]
            size += (row[tag] > tables.least * best) | (tag == tables.spare)
        for at in range(bounds[form], size):
            values[at] /= tables.totals[states[at]]
        bounds[form + 1] = size
    return values[:size], states[:size], bounds

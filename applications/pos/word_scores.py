"""How likely each state is to emit each word: the table that the core decodes.

P(word | state) = (count of the word in the state + smoothing) / count of the state.

When guessing, the smoothing is one imagined occurrence shared out by P(tag | spelling), so an
unknown word is scored as if it had been seen once. That is right up to a factor that is the same
for all states, which leaves posteriors and paths alone. Otherwise the smoothing is `pseudocount`
for each word, and for one more that stands for all unknown words.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from applications.pos.features import Relatives
from applications.pos.guesser import Guesser, guess
from applications.pos.hashing import Table
from applications.pos.lexicon import UNKNOWN, Lexicon
from applications.pos.settings import Settings
from applications.pos.spelling import LETTER, UPPER, characters, code_points, spell
from applications.pos.states import NO_STATE, UNSEEN, States, find_classes
from hmmcore.support import Flags, Floats, Ints, compiled

WELL_KNOWN = 50  # A word seen more often has shown all the tags that matter.
NEGLIGIBLE = 1e-3  # A tag with this share of the word's best is dropped, which buys the speed.
FLOOR = 1e-20  # Leaves a word some state even when the guess gives all of its class's tags 0.

SparseRows = tuple[Floats, Ints, Ints]  # The values, their states, and where each row begins.


class _Tables(NamedTuple):
    """What compiled code needs of a tagger, apart from its guesser."""

    characters: NDArray[np.uint32]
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

    def rows(self, forms: list[str], initial: Flags) -> SparseRows:
        """Return a row for each form, which holds only the states that the form can have."""
        numbers = self.lexicon.find(forms)
        return _rows(code_points(forms), initial, numbers, self._arrays)


@compiled
def _rows(codes: NDArray[np.uint32], initial: Flags, numbers: Ints, arrays: Any) -> SparseRows:
    """One compiled call does all the work, since a sentence is too short to pay for several."""
    tables, guesser = _Tables(*arrays[0]), Guesser(Relatives(*arrays[1]), arrays[2], arrays[3])
    spellings = spell(codes, len(numbers), tables.characters)
    classes = find_classes(spellings, tables.common, tables.capitals)
    rare, n_rare = np.empty(len(numbers), np.intp), 0
    for form, word in enumerate(numbers):
        rare[n_rare] = form
        n_rare += int(tables.rare[word])
    guesses = guess(guesser, spellings, rare[:n_rare], initial, numbers)

    row = np.empty(tables.states.shape[1])
    values, states = np.empty(len(numbers) * len(row)), np.empty(len(numbers) * len(row), np.intp)
    bounds, size, guessed = np.zeros(len(numbers) + 1, np.intp), 0, 0
    for form, word in enumerate(numbers):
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
        best = 0.0
        for tag in range(len(row)):
            if row[tag] > best and tables.states[classes[form], tag] != NO_STATE:
                best = row[tag]
        for tag in range(len(row)):
            if row[tag] > tables.least * best or tag == tables.spare:
                state = tables.states[classes[form], tag]
                if state != NO_STATE:
                    values[size], states[size] = row[tag] / tables.totals[state], state
                    size += 1
        bounds[form + 1] = size
    return values[:size], states[:size], bounds

"""How likely each state is to emit each word: the table that the core decodes.

P(word | state) = (count of the word in the state + smoothing) / count of the state.

When guessing, the smoothing is one imagined occurrence shared out by P(tag | spelling), so an
unknown word is scored as if it had been seen once. That is right up to a factor that is the same
for all states, which leaves posteriors and paths alone. Otherwise the smoothing is `pseudocount`
for each word, and for one more that stands for all unknown words.

Those are a word's likelihoods out of context. See `neighbours` for what its context adds.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from applications.pos.guesser import Guesser, guess
from applications.pos.handle import make_handle
from applications.pos.hashing import Table, hash_letters, inlined, look_up_all
from applications.pos.lexicon import UNKNOWN, Lexicon
from applications.pos.neighbours import (
    ENDING,
    N_TRAITS,
    USUAL_TAG,
    WORD,
    Rows,
    Weights,
    in_context,
    learn_corrections,
)
from applications.pos.settings import Settings
from applications.pos.spelling import LETTER, UPPER, characters, encode, spell
from applications.pos.states import NO_STATE, UNSEEN, States, class_of
from applications.pos.symbols import Tokens, find_opening
from hmmcore import HMM, Likelihoods, Sequences
from hmmcore.support import Flags, Floats, Ints, compiled

WELL_KNOWN = 50  # A word seen more often has shown all the tags that matter.
NEGLIGIBLE = 1e-3  # A tag with this share of the word's best is dropped, which buys the speed.
KNOWN_CELLS = 3_000_000  # Words times tags: bounds the rows that are worked out in advance.
FLOOR = 1e-20  # Leaves a word some state even when the guess gives all of its class's tags 0.

_NO_ROWS = Rows(np.empty(0), np.empty(0, int), np.zeros(1, int), np.empty((0, N_TRAITS), int))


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
        self,
        lexicon: Lexicon,
        states: States,
        guesser: Guesser,
        neighbours: Weights,
        settings: Settings,
    ) -> None:
        self.lexicon, self.states, self.guesser = lexicon, states, guesser
        self.neighbours = neighbours
        if settings.guess:
            totals, added, least = states.totals + UNSEEN, FLOOR, NEGLIGIBLE
        else:
            sizes = np.bincount(states.classify(lexicon.words), minlength=len(states.table)) + 1
            added, least = float(settings.pseudocount), 0.0
            totals = states.totals + added * sizes[states.classes]
        counts = lexicon.counts
        # Without the marks, the pull of a missing full stop could make one of the last word.
        lettered = np.array([word[:1].isalpha() for word in (*lexicon.words, "")])
        self._tables = _Tables(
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

    def learn_neighbours(self, tokens: Tokens, tags: Ints, chain: HMM) -> None:
        """Finish training, from the training text and the number of each token's tag."""
        states, rows = self.states, self._rows(tokens.forms, tokens.initial)
        path = states.table[states.classify(tokens.forms)[tokens.index], tags]
        self.neighbours = learn_corrections(
            rows, tokens, path, states.tags, self._tables.totals, chain
        )

    def of_text(self, tokens: Tokens) -> "Likelihoods[Sequences]":
        """Return the likelihoods of many sentences. Each distinct word is worked out once."""
        rows, tags = self._rows(tokens.forms, tokens.initial), self.states.tags
        table, steps = rows[:3], tokens.index
        if len(self.neighbours):
            table = in_context(rows, steps, tokens.lengths, tags, self.neighbours)
            steps = np.arange(len(steps))
        sentences = Sequences.packed(steps, tokens.lengths)
        return Likelihoods.listed(*table, len(tags), sentences, log=True)

    def of_sentence(self, words: list[str]) -> Likelihoods:
        """Return those of one sentence. The known words are worked out ahead, on the first call."""
        text, opening = encode(words), find_opening(words)
        values, states, bounds = _sentence_rows(text, len(words), opening, self._handle)
        return Likelihoods.listed(values, states, bounds, len(self._tables.totals), log=True)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_handle"}

    def _rows(self, forms: Sequence[str], initial: Flags) -> Rows:
        return _word_rows(encode(forms), initial, self._tables, self.guesser, _NO_ROWS)

    @cached_property
    def _handle(self) -> Any:
        words = self.lexicon.words[: KNOWN_CELLS // len(self.lexicon.tags)]
        known = Rows._make(map(np.copy, self._rows(words, np.zeros(len(words), np.bool_))))
        return make_handle(self._tables, self.guesser, known, self.states.tags, self.neighbours)


@compiled
def _sentence_rows(text: bytes, length: int, opening: int, own: Any) -> tuple[Floats, Ints, Ints]:
    """One compiled call does all the work, since a sentence is too short to pay for several."""
    index = np.arange(length)
    rows = _word_rows(text, index == opening, own.tables, own.guesser, own.known)
    return in_context(rows, index, np.full(1, length), own.tags, own.weights)


@inlined
def _word_rows(text: bytes, initial: Flags, tables: _Tables, guesser: Guesser, known: Rows) -> Rows:
    """Return a row for each word, which holds only the states that the word can have.

    Args:
        text: The words, from `encode`.
        initial: Whether each is capitalised and opens a sentence.
        tables: The tagger's counts.
        guesser: For the rare words.
        known: The rows of the lexicon's first words, to be copied.
    """
    n_forms = len(initial)
    spellings = spell(text, n_forms, tables.characters)
    numbers = look_up_all(tables.numbers, spellings.keys)
    ready, rare, n_rare = np.empty(n_forms, np.bool_), np.empty(n_forms, np.intp), 0
    for form, word in enumerate(numbers):
        ready[form] = 0 <= word < len(known.traits) and not (initial[form] and tables.rare[word])
        rare[n_rare] = form
        n_rare += int(tables.rare[word] and not ready[form])
    guesses = guess(guesser, spellings, rare[:n_rare], initial, numbers)

    row, traits = np.empty(tables.states.shape[1]), np.empty((n_forms, N_TRAITS), np.int64)
    values, states = np.empty(n_forms * len(row)), np.empty(n_forms * len(row), np.intp)
    bounds, size, guessed = np.zeros(n_forms + 1, np.intp), 0, 0
    for form, word in enumerate(numbers):
        if ready[form]:
            for at in range(known.bounds[word], known.bounds[word + 1]):
                values[size], states[size] = known.values[at], known.states[at]
                size += 1
            for trait in range(N_TRAITS):
                traits[form, trait] = known.traits[word, trait]
            bounds[form + 1] = size
            continue
        begin, end = spellings.offsets[form], spellings.offsets[form + 1]
        key = hash_letters(0, spellings.letters, begin, end)
        kind = spellings.kinds[begin] if end > begin else 0
        row[:] = tables.added
        if tables.rare[word]:
            lettered = kind == LETTER or kind == UPPER  # `in` compiles slowly.
            for tag in range(guesses.shape[1]):
                row[tag] += 0 if lettered & tables.marks[tag] else guesses[guessed, tag]
            guessed += 1
        if word != UNKNOWN:
            for at in range(tables.bounds[word], tables.bounds[word + 1]):
                row[tables.tags[at]] += tables.times[at]
        own = tables.states[class_of(tables.common, key, tables.capitals and kind == UPPER)]
        usual, best = 0, 0.0
        for tag in range(len(row)):
            row[tag] = row[tag] if own[tag] != NO_STATE else 0.0
            usual, best = (tag, row[tag]) if row[tag] > best else (usual, best)
        for tag in range(len(row)):  # Writing each and keeping some is quicker than a branch.
            values[size], states[size] = row[tag], own[tag]
            size += (row[tag] > tables.least * best) | (tag == tables.spare)
        for at in range(bounds[form], size):
            values[at] = np.log(values[at] / tables.totals[states[at]])
        bounds[form + 1] = size
        traits[form, WORD] = key
        traits[form, ENDING] = hash_letters(0, spellings.letters, max(begin, end - 2), end)
        traits[form, USUAL_TAG] = usual
    return Rows(values[:size], states[:size], bounds, traits)

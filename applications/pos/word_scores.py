"""How likely each state is to emit each word: the table that the core decodes.

P(word | state) = (count of the word in the state + smoothing) / count of the state.

When guessing, the smoothing is one imagined occurrence shared out by P(tag | spelling), so an
unknown word is scored as if it had been seen once. That is right up to a factor that is the same
for all states, which leaves posteriors and paths alone. Otherwise the smoothing is `pseudocount`
for each word, and for one more that stands for all unknown words.

Those are a word's likelihoods out of context. See `neighbours` for what its context adds.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from applications.pos.guesser import Guesser
from applications.pos.handle import bind
from applications.pos.lexicon import Lexicon
from applications.pos.neighbours import N_TRAITS, Rows, Weights, in_context, learn_corrections
from applications.pos.settings import Settings
from applications.pos.spelling import characters, encode
from applications.pos.states import UNSEEN, States
from applications.pos.symbols import Tokens, find_opening, index_tokens, read_sentence
from applications.pos.word_rows import Tables, sentence_rows, word_rows
from hmmcore import HMM, Likelihoods, Sequences
from hmmcore.support import Flags, Floats, Ints

WELL_KNOWN = 50  # A word seen more often has shown all the tags that matter.
NEGLIGIBLE = 1e-3  # A tag with this share of the word's best is dropped, which buys the speed.
KNOWN_CELLS = 3_000_000  # Words times tags: bounds the rows that are worked out in advance.
FLOOR = 1e-20  # Leaves a word some state even when the guess gives all of its class's tags 0.

_NO_ROWS = Rows(np.empty(0), np.empty(0, int), np.zeros(1, int), np.empty((0, N_TRAITS), int))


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
        self.neighbours, self._respell = neighbours, settings.guess
        if settings.guess:
            totals, added, least = states.totals + UNSEEN, FLOOR, NEGLIGIBLE
        else:
            sizes = np.bincount(states.classify(lexicon.words), minlength=len(states.table)) + 1
            added, least = float(settings.pseudocount), 0.0
            totals = states.totals + added * sizes[states.classes]
        counts = lexicon.counts
        # Without the marks, the pull of a missing full stop could make one of the last word.
        lettered = np.array([word[:1].isalpha() for word in (*lexicon.words, "")])
        self._tables = Tables(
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

    def of_text(self, sentences: list[list[str]]) -> "Likelihoods[Sequences]":
        """Return the likelihoods of many sentences. Each distinct word is worked out once."""
        tokens = index_tokens(sentences, respell=self._respell)
        rows, tags = self._rows(tokens.forms, tokens.initial), self.states.tags
        table, steps = rows[:3], tokens.index
        if len(self.neighbours):
            table = in_context(rows, steps, tokens.lengths, tags, self.neighbours)
            steps = np.arange(len(steps))
        packed = Sequences.packed(steps, tokens.lengths)
        return Likelihoods.listed(*table, len(tags), packed, log=True)

    def of_sentence(self, words: list[str]) -> Likelihoods:
        """Return those of one sentence. The known words are worked out ahead, on the first call."""
        words = read_sentence(words, self._respell)
        values, states, bounds = self._sentence_rows(encode(words), len(words), find_opening(words))
        return Likelihoods.listed(values, states, bounds, len(self._tables.totals), log=True)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sentence_rows"}

    def _rows(self, forms: Sequence[str], initial: Flags) -> Rows:
        return word_rows(encode(forms), initial, self._tables, self.guesser, _NO_ROWS)

    @cached_property
    def _sentence_rows(self) -> Callable[[bytes, int, int], tuple[Floats, Ints, Ints]]:
        words = self.lexicon.words[: KNOWN_CELLS // len(self.lexicon.tags)]
        known = Rows._make(map(np.copy, self._rows(words, np.zeros(len(words), np.bool_))))
        content = self._tables, self.guesser, known, self.states.tags, self.neighbours
        return bind(sentence_rows, content, b"", 0, 0)

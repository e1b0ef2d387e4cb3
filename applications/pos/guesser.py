"""Guessing the tags of a word from its spelling, by multinomial logistic regression."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from applications.pos.counts import count_pairs
from applications.pos.features import Relatives, find_clues, index_relatives, spell
from applications.pos.hashing import ABSENT, look_up_all, make_table
from applications.pos.lexicon import Lexicon
from applications.pos.symbols import Tokens
from hmmcore import InputError
from hmmcore.support import compiled

RARE = 10  # New words behave like those seen at most this often, and so it learns from those.
OPEN_TAGS = 256  # Only the commonest tags are guessed, which bounds the size of the weights.
EPOCHS = 4  # Stopping early is the only regularisation.
LEARNING_RATE = 0.2
INITIAL_CAUTION = 0.1  # AdaGrad's starting sum of squares, which tames a clue's first step.
STEP = 1 / 16  # Weights are kept in one byte each, as multiples of this.

Floats = NDArray[np.float32]


class Guesser:
    """P(tag | spelling), for words that were seldom or never seen.

    Args:
        relatives: The index of the known words.
        clues: The hashes of the clues that training met.
        weights: Clues by tags, in units of `STEP`.
    """

    def __init__(
        self, relatives: Relatives, clues: NDArray[np.int64], weights: NDArray[np.int8]
    ) -> None:
        self._relatives, self._clues, self._weights = relatives, clues, weights
        self._rows = make_table(clues, np.arange(len(clues)))

    @classmethod
    def train(cls, tokens: Tokens, tags: NDArray[np.intp], lexicon: Lexicon) -> Self:
        """Learn from the rare words among tagged tokens."""
        numbers = lexicon.find(tokens.forms)
        counts = count_pairs(tokens.index, tags, (len(numbers), len(lexicon.tags)))[:, :OPEN_TAGS]
        seen = counts.sum(axis=1)
        rarest = lexicon.totals[len(lexicon.words) - 1]  # A toy corpus may have no rare word.
        chosen = np.flatnonzero((seen > 0) & (lexicon.totals[numbers] <= max(RARE, rarest)))

        relatives = index_relatives(lexicon)
        spellings = spell([tokens.forms[form] for form in chosen.tolist()])
        found = find_clues(spellings, tokens.initial[chosen], numbers[chosen], relatives)
        clues, places = np.unique(found[found != ABSENT], return_inverse=True)
        found[found != ABSENT] = places

        shuffle = np.random.default_rng(0).permutation
        order = np.concatenate([shuffle(len(chosen)) for _ in range(EPOCHS)])
        shares = (counts[chosen].toarray() / seen[chosen, None]).astype(np.float32, order="C")
        weights = np.zeros((len(clues), shares.shape[1]), np.float32)
        squares = np.full_like(weights, INITIAL_CAUTION)
        _descend(weights, squares, found, shares, np.sqrt(seen[chosen], dtype=np.float32), order)
        return cls(relatives, clues, np.rint(weights / STEP).clip(-127, 127).astype(np.int8))

    def guess(
        self, words: Sequence[str], initial: NDArray[np.bool_], numbers: NDArray[np.intp]
    ) -> Floats:
        """Return P(tag | word), words by open tags. The arguments are those of `find_clues`."""
        clues = find_clues(spell(words), initial, numbers, self._relatives)
        rows = look_up_all(self._rows, clues.ravel()).reshape(clues.shape)
        scores = _scores(self._weights, rows)
        odds = np.exp(STEP * (scores - scores.max(axis=1, keepdims=True)))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def to_dict(self) -> dict[str, Any]:
        """Return the content of a model file. Each tag's weights lie together, to pack well."""
        return {"clues": self._clues, "weights": np.ascontiguousarray(self._weights.T)}

    @classmethod
    def from_dict(cls, content: dict[str, Any], lexicon: Lexicon) -> Self:
        """Rebuild a guesser from the content of a model file, and check it."""
        clues, weights = content["clues"], np.ascontiguousarray(content["weights"].T)
        fits = weights.shape == (*clues.shape, min(len(lexicon.tags), OPEN_TAGS))
        if not (fits and clues.ndim == 1 and clues.dtype == np.int64 and weights.dtype == np.int8):
            raise InputError("its weights and its tags do not agree")
        return cls(index_relatives(lexicon), clues, weights)


@compiled
def _add_weights(weights: NDArray[Any], rows: NDArray[np.int64], score: Floats) -> None:
    for row in rows:
        if row != ABSENT:
            for tag in range(len(score)):
                score[tag] += weights[row, tag]


@compiled
def _scores(weights: NDArray[np.int8], rows: NDArray[np.int64]) -> Floats:
    scores = np.zeros((len(rows), weights.shape[1]), np.float32)
    for word in range(len(rows)):
        _add_weights(weights, rows[word], scores[word])
    return scores


@compiled
def _descend(
    weights: Floats,
    squares: Floats,
    rows: NDArray[np.int64],
    shares: Floats,
    importance: Floats,
    order: NDArray[np.int64],
) -> None:
    """Lower the cross-entropy by AdaGrad, one word at a time.

    It is written out because importing scikit-learn alone takes longer than all of training.
    """
    n_tags = weights.shape[1]
    slope = np.empty(n_tags, np.float32)
    for word in order:
        slope[:] = 0
        _add_weights(weights, rows[word], slope)
        top, total = slope.max(), 0.0
        for tag in range(n_tags):
            slope[tag] = np.exp(slope[tag] - top)
            total += slope[tag]
        for tag in range(n_tags):
            slope[tag] = importance[word] * (slope[tag] / total - shares[word, tag])
        for row in rows[word]:
            if row != ABSENT:
                weight, square = weights[row], squares[row]
                for tag in range(n_tags):
                    square[tag] += slope[tag] * slope[tag]
                    weight[tag] -= np.float32(LEARNING_RATE) * slope[tag] / np.sqrt(square[tag])

"""Guessing the tags of a word from its spelling, by multinomial logistic regression."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from applications.pos.features import Relatives, find_clues, index_relatives
from applications.pos.hashing import ABSENT, Table, inlined, look_up, make_table
from applications.pos.lexicon import Lexicon
from applications.pos.spelling import spell_words
from hmmcore import InputError
from hmmcore.support import Flags, Ints, compiled

RARE = 30  # New words behave like those seen at most this often, and so it learns from those.
OPEN_TAGS = 256  # Only the commonest tags are guessed, which bounds the size of the weights.
EPOCHS = 5  # Stopping early is the only regularisation.
LEARNING_RATE = 0.2
INITIAL_CAUTION = 0.1  # AdaGrad's starting sum of squares, which tames a clue's first step.
STEP = 1 / 16  # Weights are kept in one byte each, as multiples of this.

_ODDS = np.exp(-STEP * np.arange(512), dtype=np.float32)  # Of a tag so many steps under the best.

Floats = NDArray[np.float32]


class Guesser(NamedTuple):
    """P(tag | spelling), for words that were seldom or never seen."""

    relatives: Relatives
    rows: Table  # From the hash of each clue that training met to its row of `weights`.
    weights: NDArray[np.int8]  # Clues by tags, in units of `STEP`.


def learn_weights(
    forms: list[str], initial: Flags, counts: csr_array, lexicon: Lexicon
) -> dict[str, Any]:
    """Learn from the rare words, and return the hashes of their clues and the clues' weights.

    Args:
        forms: Words of the lexicon.
        initial: Whether each is capitalised and opens a sentence.
        counts: Forms by tags.
        lexicon: All the words.
    """
    numbers, counts = lexicon.find(forms), counts[:, :OPEN_TAGS]
    seen = counts.sum(axis=1)
    rarest = lexicon.totals[len(lexicon.words) - 1]  # A toy corpus may have no rare word.
    chosen = np.flatnonzero((seen > 0) & (lexicon.totals[numbers] <= max(RARE, rarest)))

    found = find_clues(spell_words(forms), chosen, initial, numbers, index_relatives(lexicon))
    clues, places = np.unique(found[found != ABSENT], return_inverse=True)
    found[found != ABSENT] = places

    shuffle = np.random.default_rng(0).permutation
    order = np.concatenate([shuffle(len(chosen)) for _ in range(EPOCHS)])
    shares = (counts[chosen].toarray() / seen[chosen, None]).astype(np.float32, order="C")
    weights = np.zeros((len(clues), shares.shape[1]), np.float32)
    squares = np.full_like(weights, INITIAL_CAUTION)
    _descend(weights, squares, found, shares, np.sqrt(seen[chosen], dtype=np.float32), order)
    return {"clues": clues, "weights": in_steps(weights.T)}


def in_steps(weights: NDArray[Any]) -> NDArray[np.int8]:
    """Round weights to one byte each, in units of `STEP`."""
    return np.asarray(np.rint(weights / STEP).clip(-127, 127), np.int8)


def guesser_to_dict(guesser: Guesser) -> dict[str, Any]:
    """Return the content of a model file. Each tag's weights lie together, to pack well."""
    clues, rows = guesser.rows[guesser.rows[:, 0] != ABSENT].T
    return {"clues": clues[rows.argsort()], "weights": np.ascontiguousarray(guesser.weights.T)}


def guesser_from_dict(content: dict[str, Any] | None, lexicon: Lexicon) -> Guesser:
    """Index weights, and check them. With none, the guesser knows no clues."""
    n_open = min(len(lexicon.tags), OPEN_TAGS)
    content = content or {"clues": np.empty(0, np.int64), "weights": np.empty((n_open, 0), np.int8)}
    clues, weights = content["clues"], content["weights"].T
    fits = weights.shape == (*clues.shape, n_open)
    if not (fits and clues.ndim == 1 and clues.dtype == np.int64 and weights.dtype == np.int8):
        raise InputError("its weights and its tags do not agree")
    rows = make_table(clues, np.arange(len(clues)))
    return Guesser(index_relatives(lexicon), rows, np.ascontiguousarray(weights))


@inlined
def guess(guesser: Guesser, clues: Ints, chances: Floats) -> None:
    """Fill `chances` with P(tag | word) for the open tags. The word's `clues` are used up."""
    for at in range(len(clues)):
        clues[at] = look_up(guesser.rows, clues[at])
    _sum_weights(guesser.weights, clues, chances)
    top, total = chances[0], np.float32(0)
    for steps in chances:
        top = max(top, steps)
    for tag in range(len(chances)):
        chances[tag] = _ODDS[min(int(top - chances[tag]), len(_ODDS) - 1)]
        total += chances[tag]
    for tag in range(len(chances)):
        chances[tag] /= total


@inlined
def _sum_weights(weights: NDArray[Any], rows: Ints, score: Floats) -> None:
    score[:] = 0
    for row in rows:
        if row != ABSENT:
            for tag in range(len(score)):
                score[tag] += weights[row, tag]


@compiled
def _descend(
    weights: Floats,
    squares: Floats,
    rows: Ints,
    shares: Floats,
    importance: Floats,
    order: Ints,
) -> None:
    """Lower the cross-entropy by AdaGrad, one word at a time.

    It is written out because importing scikit-learn alone takes longer than all of training.
    """
    n_tags = weights.shape[1]
    slope = np.empty(n_tags, np.float32)
    for word in order:
        _sum_weights(weights, rows[word], slope)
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

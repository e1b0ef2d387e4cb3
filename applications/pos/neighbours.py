"""Evidence from the two words on each side of a word, which a first-order chain cannot see.

The words are all observed, so a step's likelihoods may depend on any of them, and decoding stays
exact. Each clue, such as "the next word is 'of'", multiplies the likelihood of each tag by a
factor. The factors are learned as corrections, from where the counted model goes wrong.

A clue's weights for the tags lie side by side in one array, from a place that its hash picks.
Clues may overlap there, which does little harm, and no key need be stored or searched for.
Model files hold that array: a change to the clues needs a migration.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from applications.pos.guesser import STEP, in_steps
from applications.pos.hashing import inlined, mix
from applications.pos.symbols import Tokens
from hmmcore import HMM, InputError
from hmmcore.support import Floats, Ints, compiled

N_TRAITS = 3
WORD, ENDING, USUAL_TAG = range(N_TRAITS)  # The columns of `Rows.traits`.
REACH = 2  # Words on each side.
PLACES_PER_TOKEN, MOST_PLACES = 4, 1 << 18  # Of the weights. More buy little, and fill the cache.
EPOCHS = 2
LEARNING_RATE = 0.2
INITIAL_CAUTION = 0.3  # AdaGrad's starting sum of squares, which tames a clue's first step.
SETTLED = 0.01  # A tag whose probability is this near to right needs no correction.
LEFT_OVER = 1e-6  # The least share of a likelihood that outlasts the loss of a count.
FORBIDDEN = 0.01  # Stands in for an impossible move in training, or spans' edges would be given.

NO_WEIGHTS = np.empty(0, np.int8)

Weights = NDArray[np.int8]  # In units of `STEP`.


class Rows(NamedTuple):
    """Log-likelihoods out of context. Word `i` has those from `bounds[i]` to `bounds[i + 1]`."""

    values: Floats
    states: Ints
    bounds: Ints
    traits: Ints  # What each word shows to its neighbours.


@inlined
def _clues(traits: Ints, at: int) -> tuple[int, ...]:
    """Return the hashes of the clues to the word whose traits are `traits[at]`."""
    word, ending = traits[at, WORD], traits[at, ENDING]
    tag_before, tag_after = traits[at - 1, USUAL_TAG], traits[at + 1, USUAL_TAG]
    return (
        mix(1, traits[at - 2, WORD]),
        mix(2, traits[at - 1, WORD]),
        mix(3, traits[at + 1, WORD]),
        mix(4, traits[at + 2, WORD]),
        mix(5, traits[at - 1, ENDING]),
        mix(mix(6, traits[at - 2, USUAL_TAG]), tag_before),
        mix(mix(7, traits[at + 2, USUAL_TAG]), tag_after),
        mix(mix(8, word), tag_after),
        mix(mix(9, ending), tag_before),
        mix(mix(10, ending), traits[at - 1, WORD]),
        mix(mix(11, ending), traits[at + 1, ENDING]),
    )


@inlined
def _place(weights: NDArray[Any], clue: int, tag: int) -> np.uintp:
    return np.uintp((clue + tag) & (len(weights) - 1))  # Unsigned, so Numba need not check it.


@inlined
def _weight(weights: NDArray[Any], clues: tuple[int, ...], tag: int) -> Any:
    total = 0
    for clue in clues:
        total += weights[_place(weights, clue, tag)]
    return total


@compiled
def _in_order(traits: Ints, index: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Return the tokens' traits, with `REACH` blank rows around sentences, and each token's row."""
    text = np.full((len(index) + REACH * (len(lengths) + 1), N_TRAITS), -1)
    places, token = np.empty_like(index), 0
    for sentence, length in enumerate(lengths):
        for _ in range(length):
            places[token] = token + REACH * (sentence + 1)
            for trait in range(N_TRAITS):
                text[places[token], trait] = traits[index[token], trait]
            token += 1
    return text, places


@compiled
def in_context(
    rows: Rows, index: Ints, lengths: Ints, tags: Ints, weights: Weights
) -> tuple[Floats, Ints, Ints]:
    """Return a row of log-likelihoods for each token, as values, states and bounds.

    Args:
        rows: Those of the words.
        index: For each token, its word's place in `rows`.
        lengths: For each sentence, the number of its tokens.
        tags: For each state, the number of its tag.
        weights: From `learn_corrections`.
    """
    text, places = _in_order(rows.traits, index, lengths)
    bounds = np.zeros(len(index) + 1, np.intp)
    for token, word in enumerate(index):
        bounds[token + 1] = bounds[token] + rows.bounds[word + 1] - rows.bounds[word]
    values, states = np.empty(bounds[-1]), np.empty(bounds[-1], np.intp)
    for token, word in enumerate(index):
        begin, end = bounds[token], bounds[token + 1]
        moved = rows.bounds[word] - begin
        clues, doubtful = _clues(text, places[token]), end - begin > 1 and len(weights) > 0
        for at in range(begin, end):
            values[at], states[at] = rows.values[at + moved], rows.states[at + moved]
            if doubtful:
                values[at] += STEP * _weight(weights, clues, tags[states[at]])
    return values, states, bounds


def learn_corrections(
    rows: Rows, tokens: Tokens, path: Ints, tags: Ints, totals: Floats, chain: HMM
) -> Weights:
    """Learn the weights that best predict each token's state, given the true states beside it.

    Args:
        rows: Those of `tokens.forms`.
        tokens: The training text.
        path: For each token, its true state.
        tags: For each state, the number of its tag.
        totals: For each state, the count that its likelihoods were divided by.
        chain: The transitions.
    """
    moves = np.block([[chain.transition, np.c_[chain.end]], [chain.start, 0]])
    moves[moves == 0] = FORBIDDEN
    text, places = _in_order(rows.traits, tokens.index, tokens.lengths)
    truth, words = np.full(len(text), len(moves) - 1), np.zeros(len(text), np.intp)
    truth[places], words[places] = path, tokens.index

    doubtful = places[np.diff(rows.bounds)[tokens.index] > 1]
    shuffle = np.random.default_rng(0).permutation
    order = np.concatenate([shuffle(doubtful) for _ in range(EPOCHS)])
    weights = np.zeros(min(PLACES_PER_TOKEN << len(path).bit_length(), MOST_PLACES))
    _descend(weights, text, words, truth, order, rows, tags, totals, moves)
    return in_steps(weights)


def checked_weights(weights: Weights) -> Weights:
    """Return the weights of a model file, which must number none or a power of two."""
    if weights.dtype != np.int8 or weights.ndim != 1 or len(weights).bit_count() > 1:
        raise InputError("its weights for neighbouring words are damaged")
    return weights


@compiled
def _descend(
    weights: Floats,
    text: Ints,
    words: Ints,
    truth: Ints,
    order: Ints,
    rows: Rows,
    tags: Ints,
    totals: Floats,
    moves: Floats,
) -> None:
    """Lower the cross-entropy by AdaGrad, one place of `text`, `words` and `truth` at a time."""
    squares, odds = np.full_like(weights, INITIAL_CAUTION), np.empty(len(tags))
    for at in order:
        clues, total = _clues(text, at), 0.0
        choices = range(rows.bounds[words[at]], rows.bounds[words[at] + 1])
        for choice in choices:
            state, chance = rows.states[choice], np.exp(rows.values[choice])
            if state == truth[at]:  # Without this token's count, the model errs as on new text.
                chance = max(chance - 1 / totals[state], chance * LEFT_OVER)
            chance *= moves[truth[at - 1], state] * moves[state, truth[at + 1]]
            # The square root softens the counted model, which is too sure to learn much beside.
            odds[state] = np.sqrt(chance) * np.exp(_weight(weights, clues, tags[state]))
            total += odds[state]
        for choice in choices:
            state = rows.states[choice]
            slope = odds[state] / total - (state == truth[at])
            if abs(slope) > SETTLED:
                for clue in clues:
                    place = _place(weights, clue, tags[state])
                    squares[place] += slope * slope
                    weights[place] -= LEARNING_RATE * slope / np.sqrt(squares[place])

"""The small HMMs that a recogniser is joined from, and how to start them by counting."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

import numpy as np

from applications.speech.features import loud_part
from hmmcore import HMM, Sequences, Streams, count_labelled, left_to_right_model
from hmmcore.support import Array, Floats, Ints

Transcript = tuple[str, ...]  # The names of a recording's parts, silence aside.
Parts = dict[str, HMM]  # Each word, and these three:
SILENCE, NOISE, OTHER = "<silence>", "<noise>", "<unk>"
BACKGROUND = {SILENCE: 8, NOISE: 12, OTHER: 48}  # Their numbers of states.
STAND_IN_STATES = 16

STAY = 0.7  # A first guess at keeping a state.
LEAVE = 0.03  # And at leaving an ergodic part.
PSEUDOCOUNT = 0.1
MAX_POINTS = 4000  # Enough for k-means to find a few dozen clusters.


def vocabulary(parts: Iterable[str]) -> tuple[str, ...]:
    """Return the words among the names of parts, sorted."""
    return tuple(sorted({*parts} - BACKGROUND.keys()))


def word_chain(n_states: int) -> HMM:
    """Return a left-to-right chain with no emission. A hurried speaker may skip a state."""
    chain = left_to_right_model(n_states, 1, stay=STAY, skip=1, end=True)
    return HMM(chain.start, chain.transition, None, chain.end)


def ergodic_chain(n_states: int) -> HMM:
    """Return a chain with no emission that may start, move and end anywhere."""
    anywhere = np.full(n_states, 1 / n_states)
    transition = STAY * np.eye(n_states) + (1 - STAY - LEAVE) * anywhere
    return HMM(anywhere, transition, None, np.full(n_states, LEAVE))


def first_states(parts: Mapping[str, HMM]) -> dict[str, int]:
    """Number all the parts' states in turn, and return where each part's begin."""
    sizes = (part.n_states for part in parts.values())
    return dict(zip(parts, accumulate(sizes, initial=0), strict=False))


def first_guess(parts: Parts, frames: Sequences, transcripts: Iterable[Transcript]) -> Sequences:
    """Guess the state of each frame, with no model.

    The states of a transcript share its recording's loud part equally, and the rest is silence.
    The states of an ergodic part are clusters of its frames.
    """
    first, guesses = first_states(parts), []
    # An ergodic part is all in its first state, until that is clustered.
    numbers = {
        name: first[name] + np.arange(part.n_states) * (name not in BACKGROUND)
        for name, part in parts.items()
    }
    for x, transcript in zip(frames, transcripts, strict=True):
        order = np.concatenate([numbers[name] for name in transcript])
        guess = np.full(len(x), first[SILENCE])
        loud = guess[loud_part(x)]
        loud = loud if len(loud) else guess  # A steady noise fills its recording.
        loud[:] = order[np.arange(len(loud)) * len(order) // len(loud)]
        guesses.append(guess)
    states = np.concatenate(guesses)
    for name in BACKGROUND.keys() & parts.keys():
        steps = np.flatnonzero(states == first[name])
        states[steps] += clusters(frames.values[steps], parts[name].n_states)
    return frames.with_values(states)


def count_codes(parts: Parts, sizes: Sequence[int], codes: Sequences, states: Sequences) -> Floats:
    """Return how often each state of the parts has each code, with the streams side by side."""
    n_states = sum(part.n_states for part in parts.values())
    blank = Streams([np.full((n_states, size), 1 / size) for size in sizes])
    counts = count_labelled(ergodic_chain(n_states).replace(emission=blank), codes, states)
    return np.hstack(counts.emission)


def with_counts(parts: Parts, sizes: Sequence[int], counts: Floats) -> Parts:
    """Return the parts with the emissions that `count_codes` calls for."""
    return with_weights(parts, sizes, counts + PSEUDOCOUNT)


def with_weights(parts: Parts, sizes: Sequence[int], weights: Floats) -> Parts:
    """Return the parts with emissions in proportion to `weights`, which has a row a state."""
    return {
        name: emitting(parts[name], sizes, weights[first:][: parts[name].n_states])
        for name, first in first_states(parts).items()
    }


def emitting(chain: HMM, sizes: Sequence[int], weights: Array) -> HMM:
    """Return a chain that emits each stream's codes in proportion to their `weights`."""
    streams = np.split(weights.astype(np.float64), np.cumsum(sizes)[:-1], axis=1)
    return chain.replace(emission=Streams([s / s.sum(axis=1, keepdims=True) for s in streams]))


def with_other(parts: Parts) -> Parts:
    """Make sure that there is a model of any other word.

    With no recordings of other words, it is the vocabulary's own sounds in any order: the states
    of all the words, pooled into a few groups of similar ones.
    """
    if OTHER in parts:
        return parts
    rows = np.vstack([np.hstack(parts[word].emission_parameters) for word in vocabulary(parts)])
    # Between square roots of probabilities, plain distance is a fair measure of difference.
    groups = np.unique(clusters(np.sqrt(rows), STAND_IN_STATES), return_inverse=True)[1]
    pooled = np.eye(groups.max() + 1)[groups].T @ rows
    return parts | {OTHER: emitting(ergodic_chain(len(pooled)), code_counts(parts), pooled)}


def code_counts(parts: Parts) -> list[int]:
    """Return the number of codes in each stream that the parts read."""
    return [stream.shape[1] for stream in parts[SILENCE].emission_parameters]


def clusters(points: Array, count: int) -> Ints:
    """Return each point's cluster by k-means, started from evenly spaced points."""
    from scipy.cluster.vq import kmeans, vq  # Slow to import, and recognition does not need it.

    if not len(points):
        return np.empty(0, np.intp)
    sample = points[:: 1 + len(points) // MAX_POINTS]
    start = sample[np.unique(np.arange(count) * len(sample) // count)]
    return np.asarray(vq(points, kmeans(sample, start, thresh=1e-2)[0])[0], np.intp)

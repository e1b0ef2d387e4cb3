"""Learning from examples: label every base, count on both strands, and smooth the counts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from applications.dna.batches import Batch
from applications.dna.choices import MAX_ORDER
from applications.dna.decode import observations
from applications.dna.intervals import Intervals
from applications.dna.spans import Spans, covered, cut, end_to_end, gather, groups, lengths
from applications.dna.symbols import BASES, C, Codes, G, T
from hmmcore import HMM, Conditional, Counts, InputError, Sequences, count_labelled
from hmmcore.support import Floats, thread_map

# A look-alike meets UCSC's rule and yet is not a listed island; nearly all are repeats.
STATES = ("background", "GC-rich", "look-alike", "island")
BACKGROUND, GC_RICH, LOOK_ALIKE, ISLAND = range(len(STATES))

# Without a state of their own, stretches that are rich in GC but not in CpG pass for islands.
GC_TILE = 200
GC_RICH_SHARE = 0.55
BACKOFF = 30  # A context borrows this many counts from the context that is one base shorter.
PIECE = 1 << 18  # Bases counted at once. The few that open a piece serve only as context.


@dataclass(frozen=True, eq=False)
class Example:
    """A batch, and the places of its islands, of all that meets UCSC's rule, and of its repeats."""

    batch: Batch
    islands: Spans
    by_rule: Spans
    repeats: Spans


def learn(
    examples: Iterable[Example], order: int, states: Sequence[str], threads: int | None
) -> tuple[HMM, Intervals]:
    """Return an HMM, and the parts of the records that it was learned from."""
    if not isinstance(order, Integral) or not 0 <= order <= MAX_ORDER:
        raise InputError(f"order must be a whole number from 0 to {MAX_ORDER}, not {order!r}")
    if not {STATES[BACKGROUND], STATES[ISLAND]} <= set(states) <= set(STATES):
        raise InputError("states must be background, island, and any of GC-rich and look-alike")
    n_states, n_bases = len(STATES), len(BASES)
    flat = np.full((n_states, n_states), 1 / n_states)
    table = np.full((n_states, n_bases**order, n_bases), 1 / n_bases)
    template = HMM(flat[0], flat, Conditional(table))

    transition, emission = np.zeros_like(flat), np.zeros_like(table)
    used: list[tuple[str, int, int]] = []
    for example in examples:
        for counts in _count(example.batch, _label(example, states), template, threads):
            transition += counts.transition
            emission += counts.emission[0]
        used += zip(example.batch.names, *example.batch.scanned.spans.T.tolist(), strict=True)
        del example  # Before the next chromosome is read.
    return _estimate(transition, emission), Intervals.of(used)


def _label(example: Example, states: Sequence[str]) -> Codes:
    """Return the state of each base. Later labels cover earlier ones."""
    labels = np.full(len(example.batch.codes), BACKGROUND, np.uint8)
    if STATES[GC_RICH] in states:
        _label_gc_rich(example.batch, labels)
    for state, spans in (
        (LOOK_ALIKE, example.by_rule[covered(example.by_rule, example.islands) == 0]),
        # Common repeats are learned well by the background's long contexts. That leaves the
        # look-alike state free for the rarer ones.
        (BACKGROUND, example.repeats),
        (ISLAND, example.islands),
    ):
        if STATES[state] in states:
            for start, end in spans.tolist():
                labels[start:end] = state
    return labels


def _label_gc_rich(batch: Batch, labels: Codes) -> None:
    for start, end in cut(batch.stretches, 1000 * GC_TILE).tolist():
        end -= (end - start) % GC_TILE
        tiles = batch.array[start:end].reshape(-1, GC_TILE)
        rich = ((tiles == C) | (tiles == G)).mean(axis=1) >= GC_RICH_SHARE
        labels[start:end].reshape(-1, GC_TILE)[rich] = GC_RICH


def _count(batch: Batch, labels: Codes, template: HMM, threads: int | None) -> Iterator[Counts]:
    pieces = cut(batch.stretches, PIECE)

    def count(group: slice) -> Counts:
        bases, states = gather(batch.array, pieces[group]), gather(labels, pieces[group])
        other_strand = np.where(bases > T, bases, T - bases)[::-1]
        forward = lengths(pieces[group])
        sizes = np.concatenate((forward, forward[::-1]))
        return count_labelled(
            template,
            observations(np.concatenate((bases, other_strand)), end_to_end(sizes)),
            Sequences.packed(np.concatenate((states, states[::-1])), sizes),
        )

    return thread_map(count, groups(pieces, PIECE), threads)


def _estimate(transition: Floats, emission: Floats) -> HMM:
    bases = emission.sum(axis=(1, 2))
    if not bases[ISLAND]:
        raise InputError("no listed island lies on known bases of the sequences or the region")
    if not bases[:ISLAND].any():
        raise InputError("the islands cover all of the sequences, which leaves no background")
    seen = np.flatnonzero(bases)
    transition = transition[np.ix_(seen, seen)] + 1  # Any state may follow any other.
    return HMM(
        bases[seen] / bases.sum(),
        transition / transition.sum(axis=1, keepdims=True),
        Conditional(_backed_off(emission[seen])),
        states=[STATES[state] for state in seen],
    )


def _backed_off(counts: Floats) -> Floats:
    """Turn counts into probabilities, leaning on shorter contexts where a long one is rare.

    That lets one order serve both a chromosome and a handful of islands.
    """
    n_states, n_contexts, n_bases = counts.shape
    if n_contexts == 1:
        prior = np.full(counts.shape, 1 / n_bases)
    else:
        without_oldest = counts.reshape(n_states, n_bases, -1, n_bases).sum(axis=1)
        prior = np.tile(_backed_off(without_oldest), (1, n_bases, 1))
    smoothed = counts + BACKOFF * prior
    return np.asarray(smoothed / smoothed.sum(axis=2, keepdims=True))

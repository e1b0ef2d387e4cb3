"""Learning from an annotation: label every base, count on both strands, and smooth the counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from warnings import warn

import numpy as np
from numpy.typing import NDArray

from applications.dna.annotation import Intervals, read_intervals
from applications.dna.baseline import apply_rule
from applications.dna.batches import Batch, batches
from applications.dna.choices import MAX_ORDER
from applications.dna.decode import TILE, observations
from applications.dna.islands import Island, Rules, measure
from applications.dna.read import Record
from applications.dna.regions import some_names
from applications.dna.spans import Spans, as_spans, covered, cut, gather, groups, merge
from applications.dna.symbols import BASES, C, Codes, G, T
from hmmcore import HMM, Conditional, InputError, InputWarning, Sequences, count_labelled

# A look-alike meets UCSC's rule and yet is not a listed island; nearly all are repeats.
STATES = ("background", "GC-rich", "look-alike", "island")
BACKGROUND, GC_RICH, LOOK_ALIKE, ISLAND = range(len(STATES))

# Without a state of their own, stretches that are rich in GC but not in CpG pass for islands.
GC_TILE = 200
GC_RICH_SHARE = 0.55
BACKOFF = 30  # A context borrows this many counts from the context that is one base shorter.
END_SLACK = 2  # Bases by which an annotation's ends may differ from the rule's and still be its.
OUTLIERS = 5  # The percentage of the annotated islands that a learned limit may exclude.


@dataclass
class _Tally:
    """What the pass over the sequences gathers."""

    transition: NDArray[np.float64]
    emission: NDArray[np.float64]  # Shape (state, context, base).
    islands: list[Island] = field(default_factory=list)
    placed_by_rule: int = 0
    scanned: list[tuple[str, int, int]] = field(default_factory=list)


def learn(
    records: Iterable[Record],
    islands: Intervals,
    repeats: Intervals | None,
    order: int,
    states: Sequence[str],
) -> tuple[HMM, Rules, Intervals]:
    """Return an HMM, rules that suit the annotation, and the parts of the records used."""
    if not isinstance(order, Integral) or not 0 <= order <= MAX_ORDER:
        raise InputError(f"order must be a whole number from 0 to {MAX_ORDER}, not {order!r}")
    if not {STATES[BACKGROUND], STATES[ISLAND]} <= set(states) <= set(STATES):
        raise InputError("states must be background, island, and any of GC-rich and look-alike")
    n_states, n_bases = len(STATES), len(BASES)
    flat = np.full((n_states, n_states), 1 / n_states)
    table = np.full((n_states, n_bases**order, n_bases), 1 / n_bases)
    template = HMM(flat[0], flat, Conditional(table))
    tally = _Tally(np.zeros_like(flat), np.zeros_like(table))

    names: list[str] = []

    def annotated(record: Record) -> bool:
        names.append(record.name)
        return islands.covers(record.name)

    for batch in batches(filter(annotated, records)):
        _count(batch, _label(batch, islands, repeats, states, tally), template, tally)
        del batch  # Before the next chromosome is read.

    islands.require_any(names, "islands")
    if repeats is not None:
        repeats.require_any(names, "repeats")
    if skipped := [name for name in names if not islands.covers(name)]:
        # Their islands may simply be unlisted, and would then be learned as background.
        warn(
            f"Left out {len(skipped):,} record(s) with no listed island: {some_names(skipped)}",
            InputWarning,
            stacklevel=2,
        )
    return _estimate(tally), _rules(tally), Intervals.of(tally.scanned)


def _label(
    batch: Batch,
    islands: Intervals,
    repeats: Intervals | None,
    states: Sequence[str],
    tally: _Tally,
) -> Codes:
    """Return the state of each base. Later labels cover earlier ones."""
    labels = np.full(len(batch.codes), BACKGROUND, np.uint8)
    known, by_rule = _place(islands, batch), apply_rule(batch)
    dense = _place(read_intervals(by_rule), batch)
    if STATES[GC_RICH] in states:
        _label_gc_rich(batch, labels)
    for state, spans in (
        (LOOK_ALIKE, dense[covered(dense, known) == 0]),
        # Common repeats are learned well by the background's long contexts. That leaves the
        # look-alike state free for the rarer ones.
        (BACKGROUND, as_spans([]) if repeats is None else _place(repeats, batch)),
        (ISLAND, known),
    ):
        if STATES[state] in states:
            for start, end in spans.tolist():
                labels[start:end] = state

    tally.islands += measure(batch, known)
    tally.scanned += zip(batch.names, *by_rule.scanned.spans.T.tolist(), strict=True)
    if len(dense):
        nearest = np.searchsorted(dense[:, 0], known[:, 0] - END_SLACK).clip(max=len(dense) - 1)
        tally.placed_by_rule += int((abs(dense[nearest] - known) <= END_SLACK).all(axis=1).sum())
    return labels


def _place(intervals: Intervals, batch: Batch) -> Spans:
    """Return the spans that some intervals take in a batch."""
    records = zip(batch.names, batch.bounds.tolist(), batch.shifts.tolist(), strict=True)
    spans = [
        intervals.within(name, start + shift, end + shift) - shift
        for name, (start, end), shift in records
    ]
    return merge(np.vstack([as_spans([]), *spans]))


def _label_gc_rich(batch: Batch, labels: Codes) -> None:
    for start, end in cut(batch.bounds, 1000 * GC_TILE).tolist():
        end -= (end - start) % GC_TILE
        tiles = batch.array[start:end].reshape(-1, GC_TILE)
        rich = ((tiles == C) | (tiles == G)).mean(axis=1) >= GC_RICH_SHARE
        labels[start:end].reshape(-1, GC_TILE)[rich] = GC_RICH


def _count(batch: Batch, labels: Codes, template: HMM, tally: _Tally) -> None:
    tiles = cut(batch.stretches, TILE)
    for group in groups(tiles, TILE):
        bases, states = gather(batch.array, tiles[group]), gather(labels, tiles[group])
        other_strand = np.where(bases > T, bases, T - bases)[::-1]
        forward = tiles[group, 1] - tiles[group, 0]
        lengths = np.concatenate((forward, forward[::-1]))
        counts = count_labelled(
            template,
            Sequences.packed(observations(np.concatenate((bases, other_strand))), lengths),
            Sequences.packed(np.concatenate((states, states[::-1])), lengths),
        )
        tally.transition += counts.transition
        tally.emission += counts.emission[0]


def _estimate(tally: _Tally) -> HMM:
    bases = tally.emission.sum(axis=(1, 2))
    if not bases[ISLAND]:
        raise InputError("no listed island lies on known bases of the sequences or the region")
    if not bases[:ISLAND].any():
        raise InputError("the islands cover all of the sequences, which leaves no background")
    seen = np.flatnonzero(bases)
    transition = tally.transition[np.ix_(seen, seen)] + 1  # Any state may follow any other.
    return HMM(
        bases[seen] / bases.sum(),
        transition / transition.sum(axis=1, keepdims=True),
        Conditional(_backed_off(tally.emission[seen])),
        states=[STATES[state] for state in seen],
    )


def _backed_off(counts: NDArray[np.float64]) -> NDArray[np.float64]:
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
    return smoothed / smoothed.sum(axis=2, keepdims=True)  # type: ignore[no-any-return]


def _rules(tally: _Tally) -> Rules:
    """Return the usual rules, eased where they would reject the annotation's own islands."""
    usual = Rules()
    if 2 * tally.placed_by_rule > len(tally.islands):
        return usual
    measures = [(island.length, island.gc, island.obs_exp) for island in tally.islands]
    length, gc, obs_exp = np.percentile(measures, OUTLIERS, axis=0).tolist()
    return Rules(
        ends="trim",
        min_length=min(usual.min_length, int(length)),
        min_gc=min(usual.min_gc, round(gc, 2)),
        min_obs_exp=min(usual.min_obs_exp, round(obs_exp, 2)),
    )

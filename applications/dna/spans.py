"""Stretches of a sequence. Spans are an (n, 2) array of starts and ends, in order and apart."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from applications.dna.symbols import UNKNOWN, C, Codes, G
from hmmcore.support import Floats, compiled

Spans = NDArray[np.int64]

CPG_SCORE = 17  # UCSC's score for a CpG; every other pair of bases scores -1.


def as_spans(pairs: object) -> Spans:
    """Return pairs of positions, even none, as spans."""
    return np.array(pairs, np.int64).reshape(-1, 2)


def lengths(spans: Spans) -> NDArray[np.int64]:
    """Return the length of each span."""
    return np.diff(spans).ravel()


def end_to_end(sizes: ArrayLike) -> Spans:
    """Return spans of these lengths, each starting where the one before it ends."""
    ends = np.cumsum(sizes, dtype=np.int64)
    return np.column_stack((ends - np.asarray(sizes, np.int64), ends))


def runs(values: Codes, value: int, within: Spans, max_gap: int = 0) -> Spans:
    """Return the runs of one value, joined across gaps of up to `max_gap`."""
    return as_spans(_runs(_frozen(values), value, True, within, max_gap))


def between_gaps(codes: Codes, within: Spans) -> Spans:
    """Return the stretches between gaps. A lone N is an unread base, and two or more are a gap."""
    return as_spans(_runs(_frozen(codes), UNKNOWN, False, within, 1))


def dense_segments(codes: Codes, within: Spans, min_length: int) -> Spans:
    """Return the segments of maximal score, at +17 for a CpG and -1 for any other pair.

    These are the candidates of UCSC's rule. Each starts and ends with a CpG, and has at least one
    in 18 bases.
    """
    return as_spans(_dense_segments(_frozen(codes), within, min_length))


def holders(spans: Spans, within: Spans) -> NDArray[np.intp]:
    """Return the row of `within` in which each span starts."""
    return np.searchsorted(within[:, 0], spans[:, 0], "right") - 1


def widen(spans: Spans, margin: int, within: Spans) -> Spans:
    """Add a margin to each span, without leaving the stretch that holds it."""
    limits = within[holders(spans, within)]
    return as_spans(np.clip(spans + np.array([-margin, margin]), limits[:, :1], limits[:, 1:]))


def merge(spans: Spans) -> Spans:
    """Put any spans in order, and unite those that overlap. Those that only touch stay apart."""
    starts, ends = np.sort(spans, axis=0).T  # Which end is whose does not change the union.
    apart = starts[1:] >= ends[:-1]
    return np.column_stack(
        (np.r_[starts[:1], starts[1:][apart]], np.r_[ends[:-1][apart], ends[-1:]])
    )


def covered(spans: Spans, cover: Spans) -> NDArray[np.int64]:
    """Return how many bases of each of `spans`, which may be in any order, lie in `cover`."""
    starts, ends = np.vstack(([0, 0], cover)).T
    last = np.searchsorted(starts, spans, "right") - 1
    covered_before = np.cumsum(ends - starts)[last] - np.maximum(ends[last] - spans, 0)
    return np.asarray(covered_before[:, 1] - covered_before[:, 0])


def cut(spans: Spans, size: int) -> Spans:
    """Cut spans into pieces of at most `size`."""
    rows = spans.tolist()
    return as_spans(
        [(at, min(at + size, end)) for start, end in rows for at in range(start, end, size)]
    )


def groups(spans: Spans, size: int) -> list[slice]:
    """Divide the rows of `spans` into consecutive groups of about `size` bases."""
    firsts = np.unique(end_to_end(lengths(spans))[:, 0] // size, return_index=True)[1].tolist()
    return [slice(*edges) for edges in pairwise([*firsts, len(spans)])]


def gather(values: Codes, spans: Spans) -> Codes:
    """Return the values of some spans, end to end. A single span is not copied."""
    pieces = [values[start:end] for start, end in spans.tolist()]
    return pieces[0] if len(pieces) == 1 else np.concatenate([values[:0], *pieces])


def deal(blocks: Iterator[Floats], spans: Spans) -> Iterator[tuple[int, Floats, bool]]:
    """Undo `gather` on a stream: yield each piece's start, its values, and if it ends its span."""
    block = np.empty(0)
    for start, end in spans.tolist():
        while start < end:
            block = block if len(block) else next(blocks)
            piece, block = block[: end - start], block[end - start :]
            yield start, piece, start + len(piece) == end
            start += len(piece)


def _frozen(values: Codes) -> Codes:
    """Return a read-only view, since Numba would compile again for an array that is writeable."""
    view = values.view()
    view.flags.writeable = False
    return view


@compiled
def _runs(values: Codes, value: int, equal: bool, within: Spans, max_gap: int) -> list[int]:
    """Return the start and end of each run in turn: of `value` if `equal`, or else of any other."""
    edges = []
    for span in range(len(within)):
        offset = within[span, 0]
        part = values[offset : within[span, 1]]
        end = -1
        for at in range(len(part)):
            if (part[at] == value) == equal:
                if at != end and (end < 0 or at - end > max_gap):
                    if end >= 0:
                        edges.append(offset + end)
                    edges.append(offset + at)
                end = at + 1
        if end >= 0:
            edges.append(offset + end)
    return edges


@compiled
def _cpgs(codes: Codes) -> NDArray[np.int64]:
    """Return the place of each CpG. These loops do not branch, which makes them much faster."""
    count = 0
    for at in range(len(codes) - 1):
        count += (codes[at] == C) & (codes[at + 1] == G)
    places, count = np.empty(count + 1, np.int64), 0
    for at in range(len(codes) - 1):
        places[count] = at
        count += (codes[at] == C) & (codes[at + 1] == G)
    return places[:count]


@compiled
def _dense_segments(codes: Codes, within: Spans, min_length: int) -> list[int]:
    """Return the start and end of each segment in turn, going from one CpG to the next."""
    edges = []
    for span in range(len(within)):
        offset = within[span, 0]
        places = _cpgs(codes[offset : within[span, 1]])
        first = 0
        while first < len(places):
            peak, score, best = first, CPG_SCORE, CPG_SCORE
            for cpg in range(first + 1, len(places)):
                score -= places[cpg] - places[cpg - 1] - 1
                if score <= 0:
                    break
                score += CPG_SCORE
                if score > best:
                    best, peak = score, cpg
            if places[peak] + 2 - places[first] >= min_length:
                edges.append(offset + places[first])
                edges.append(offset + places[peak] + 2)
            first = peak + 1  # The slope down from the peak may hold lesser segments of its own.
    return edges

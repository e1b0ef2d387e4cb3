"""Handing DNA to the core: which parts must be decoded, and their bases as observations."""

import numpy as np
from numpy.typing import NDArray

from applications.dna.spans import Spans, gather, groups, holders, lengths, merge, widen
from applications.dna.symbols import Codes, T
from hmmcore import HMM, Sequences

FIRST_MARGIN = 600  # Enough for the shipped model around most segments of human DNA.
TOLERANCE = 1e-4  # Relative. Calls keep the posterior in whole percent.
STEPS = 1 << 17  # Bases whose probabilities are held at once.


def observations(codes: Codes, spans: Spans) -> Sequences:
    """Return each span as a sequence, in which a base that is unknown or masked is missing."""
    bases = gather(codes, spans)
    if bases.max(initial=0) > T:
        bases = np.ma.masked_greater(bases, T, copy=False)
    return Sequences.packed(bases, lengths(spans))


def with_margins(
    hmm: HMM,
    codes: Codes,
    spans: Spans,
    stretches: Spans,
    threads: int | None = None,
    best_path: bool = False,
) -> Spans:
    """Widen spans until decoding them alone gives them the posterior of their whole stretches.

    A margin is wide enough if the model forgets across it, since nothing beyond can then matter.
    Each is checked, and grows until it is, or reaches the end of its stretch. With `best_path`,
    the spans get the Viterbi path of their whole stretches too.
    """
    if not hmm.transition.all():  # A state that cannot be reached may never be forgotten.
        return stretches
    windows, margin = [spans[:0]], FIRST_MARGIN
    while len(spans):
        holder = holders(spans, stretches)
        # Where the checks would cost more than decoding a whole stretch, that is done instead.
        cost_of_checks = 2 * margin * hmm.n_states * np.bincount(holder, minlength=len(stretches))
        whole = cost_of_checks > lengths(stretches)
        windows.append(stretches[whole])
        spans = spans[~whole[holder]]

        wide = widen(spans, margin, stretches)
        margins = np.column_stack((wide[:, 0], spans, wide[:, 1])).reshape(-1, 2)
        enough = lengths(margins) < margin  # Nothing lies beyond these.
        enough[~enough] = _forgets(hmm, codes, margins[~enough], threads, best_path)
        done = enough.reshape(-1, 2).all(axis=1)
        windows.append(wide[done])
        spans, margin = spans[~done], 2 * margin
    return merge(np.vstack(windows))


def _forgets(
    hmm: HMM, codes: Codes, spans: Spans, threads: int | None, best_path: bool
) -> NDArray[np.bool_]:
    """Tell for each span whether the beliefs at its end are the same from every earlier state.

    They are the filter's and, for the best path, the odds of the best way into each state.
    """
    if not len(spans):
        return np.ones(0, bool)
    beliefs = np.ones((hmm.n_states, len(spans), 2, hmm.n_states))
    for earlier, start in enumerate(hmm.transition):
        model = hmm.replace(start=start)
        for group in groups(spans, STEPS):
            x = observations(codes, spans[group])
            beliefs[earlier, group, 0] = model.filter(x, threads=threads).values[x.offsets[1:] - 1]
            if best_path:
                logs = np.array([trellis.log[-1] for trellis in model.viterbi_trellis(x)])
                beliefs[earlier, group, 1] = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray((np.ptp(beliefs, axis=0) <= TOLERANCE * beliefs.max(axis=0)).all(axis=(1, 2)))

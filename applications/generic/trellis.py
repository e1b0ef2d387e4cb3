"""The tables of a short sequence as one works them out by hand: unscaled, cell by cell."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from applications.generic.symbols import state_names
from hmmcore import HMM, InputError
from hmmcore.support import Array

MOST_CELLS = 10_000


@dataclass(frozen=True, eq=False)
class Worked:
    """One table: what it holds, its (T, N) logarithms, and its cells as text."""

    title: str
    log: Array
    cells: list[list[str]]


def worked_tables(model: HMM, x: Array) -> dict[str, Worked]:
    """Return the forward, backward, posterior and Viterbi tables of one possible sequence."""
    if len(x) * model.n_states > MOST_CELLS:
        raise InputError(
            f"a trellis of {len(x):,} steps and {model.n_states:,} states is past the limit of "
            f"{MOST_CELLS:,} cells; give a shorter sequence, as with --text"
        )
    best = model.viterbi_trellis(x)
    with np.errstate(divide="ignore"):
        logs = {
            "forward": ("Forward: P(observations up to this step, state)", model.forward(x).log),
            "backward": (
                "Backward: P(observations after this step | state)",
                model.backward(x).log,
            ),
            "posterior": ("Posterior: P(state | all observations)", np.log(model.smooth(x))),
            "viterbi": ("Viterbi: the best path to the state, and (the state before)", best.log),
        }
    tables = {
        key: Worked(title, log, [list(map(probability_text, row)) for row in log.tolist()])
        for key, (title, log) in logs.items()
    }
    names = state_names(model)
    for step, state in np.argwhere(best.previous >= 0).tolist():
        tables["viterbi"].cells[step][state] += f" ({names[best.previous[step, state]]})"
    return tables


def probability_text(log: float) -> str:
    """Write the probability that has this logarithm, even if it is too small for a float."""
    return f"{math.exp(log):.6g}" if log > -700 or log == -math.inf else f"{Decimal(log).exp():.5e}"

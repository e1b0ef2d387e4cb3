"""From counts to parameters: the M-step, with priors and frozen rows.

The learners see a model as its `Rows`: the start vector, the transition matrix with any end
probabilities as a last column, and the emission arrays. The last axis of each is a distribution.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from hmmcore.engine.inference.counting import Counts
from hmmcore.errors import InputError
from hmmcore.model import HMM
from hmmcore.support import arrays, checks
from hmmcore.support.arrays import Flags, Floats

Rows = list[Floats]

STRONGEST_PRIOR = 1e15  # Added to a larger number, a count would be lost to rounding.


@dataclass(frozen=True)
class Prior:
    """Pseudocounts or Dirichlet concentrations: each a number, or an array that fits its parameter.

    The end probabilities count as a last column of `transition`. For several streams, `emission`
    may be a tuple with an entry for each. What is left out takes the learner's default, and a
    parameter that is zero in the model stays zero whatever its prior.
    """

    start: Any = None
    transition: Any = None
    emission: Any = None


@dataclass(frozen=True)
class Frozen:
    """The parameters that learning leaves alone: `True` for all rows, or a list of states."""

    start: bool = False
    transition: bool | Collection[Any] = False
    emission: bool | Collection[Any] = False


def rows_of(source: HMM | Counts, *, end: bool) -> Rows:
    """Return a model's parameters, or their counts, as `Rows`."""
    moves = source.transition
    if end and source.end is not None:
        moves = np.column_stack((moves, source.end))
    emission = source.emission if isinstance(source, Counts) else source.emission_parameters
    return [source.start, moves, *emission]


def with_rows(model: HMM, rows: Rows) -> HMM:
    """Return `model` with other parameters."""
    start, moves, *emission = rows
    return model.replace(
        start=start,
        transition=moves[:, : model.n_states],
        end=None if model.end is None else moves[:, -1],
        emission=model.with_emission_parameters(emission),
    )


def flattened(rows: Rows) -> Floats:
    """Return all the entries in one vector, on which small models pay NumPy's overhead once."""
    return np.concatenate(rows, axis=None)


def shaped_like(rows: Rows, vector: Floats) -> Rows:
    """Undo `flattened`."""
    stops = accumulate(array.size for array in rows)
    return [vector[n - a.size : n].reshape(a.shape) for a, n in zip(rows, stops, strict=True)]


def normalised(weights: Floats, otherwise: Floats) -> Floats:
    """Scale each row to sum to 1, and take a row that holds nothing from `otherwise`."""
    totals = weights.sum(axis=-1, keepdims=True)
    if totals.all():
        return np.asarray(weights / totals)
    return np.where(totals > 0, weights / np.where(totals > 0, totals, 1.0), otherwise)


class Update:
    """The rule of Baum-Welch, which turns counts into the most probable parameters.

    A rule moves an *estimate*, a list of arrays shaped like `Rows`. Here those are the parameters
    themselves; in variational Bayes they describe a distribution over parameters.

    Attributes:
        template: The model that gives the shapes, the names, the zeros and the frozen rows.
        fixed: Its parameters.
        prior: What is added to the counts of each parameter that may change, or `None` for nothing.
    """

    empties_states = False  # Whether the objective can gain by leaving a state unused.

    def __init__(self, template: HMM, prior: float | Prior | None, frozen: Frozen | None) -> None:
        self.template, self.end = template, template.end is not None
        self.fixed = rows_of(template, end=self.end)
        self._free = list(_free_rows(template, Frozen() if frozen is None else frozen))
        self._all_free = [bool(free.all()) for free in self._free]
        self.prior = self.spread(prior, self.default_prior())

    def default_prior(self) -> Prior:
        """Return what stands for the parts of a prior that are left out."""
        return Prior(0.0, 0.0, 0.0)

    def learnable(self, i: int) -> Flags:
        """Return which entries of the i-th array are neither zero nor frozen."""
        return (self.fixed[i] > 0) & self._free[i]

    def spread(self, prior: float | Prior | None, default: Prior) -> list[Floats | None]:
        """Return a prior's value at each learnable entry; `None` for an array of zeros."""
        given = enumerate(_entries(prior, default, self.fixed))
        return [values * self.learnable(i) if values.any() else None for i, values in given]

    def seen(self, counts: Counts) -> Rows:
        """Return the counts that bear on the rows that may change."""
        rows = rows_of(counts, end=self.end)
        rows += map(np.zeros_like, self.fixed[len(rows) :])  # Likelihoods count no emissions.
        masks = zip(rows, self._free, self._all_free, strict=True)
        return [row if everywhere else row * free for row, free, everywhere in masks]

    def with_prior(self, counts: Counts) -> Rows:
        """Return the counts plus the prior; a frozen row is all zero."""
        pairs = zip(self.seen(counts), self.prior, strict=True)
        return [row if extra is None else row + extra for row, extra in pairs]

    def first_estimate(self, rows: Rows, count: Callable[[], Counts]) -> Rows:
        """Return the estimate to start from, given parameters and a way to get their counts."""
        return rows

    def __call__(self, estimate: Rows, counts: Counts) -> Rows:
        """Return the next estimate. A row with no counts stays as it was."""
        return list(map(normalised, self.with_prior(counts), estimate))

    def assess(self, estimate: Rows) -> tuple[Rows, float]:
        """Return the weights for the next E-step, and the prior's part of the objective."""
        log_prior = sum(
            float((extra * arrays.log(np.where(extra > 0, row, 1.0))).sum())
            for extra, row in zip(self.prior, estimate, strict=True)
            if extra is not None
        )
        return estimate, log_prior

    def parameters(self, estimate: Rows) -> Rows:
        """Return the parameters that an estimate stands for."""
        return estimate

    def repaired(self, rough: Rows) -> Rows:
        """Return a valid estimate near to non-negative arrays that no update has made."""
        return [
            normalised(array * self.learnable(i), self.fixed[i]) for i, array in enumerate(rough)
        ]


def reestimate(
    model: HMM, counts: Counts, pseudocount: float | Prior = 0.0, frozen: Frozen | None = None
) -> HMM:
    """Return `model` with each row set in proportion to its counts, plus any pseudocounts."""
    update = Update(model, pseudocount, frozen)
    return with_rows(model, update(update.fixed, counts))


def _entries(prior: float | Prior | None, default: Prior, rows: Rows) -> Iterator[Floats]:
    if not isinstance(prior, Prior):
        prior = Prior(prior, prior, prior)
    start, transition, emission = (
        getattr(default, name) if value is None else value for name, value in vars(prior).items()
    )
    n_streams = len(rows) - 2
    streams = emission if isinstance(emission, tuple) else (emission,) * n_streams
    if len(streams) != n_streams:
        raise InputError(f"the prior has {len(streams)} emission entries for {n_streams} stream(s)")
    names = ["start", "transition", *["emission"] * n_streams]
    for name, given, row in zip(names, [start, transition, *streams], rows, strict=True):
        values = checks.weights(f"the {name} prior", given)
        if values.max(initial=0) > STRONGEST_PRIOR:
            raise InputError(f"the {name} prior is past the limit of {STRONGEST_PRIOR:g}")
        try:
            np.broadcast_to(values, row.shape)
        except ValueError:
            message = f"the {name} prior has shape {values.shape}; it must fit {row.shape}"
            raise InputError(message) from None
        yield values


def _free_rows(model: HMM, frozen: Frozen) -> Iterator[Flags]:
    """Yield, for each array of the model's `Rows`, a mask of the rows that may change."""
    if not isinstance(frozen, Frozen):
        raise InputError(f"frozen must be like Frozen(emission=True), not {frozen!r}")

    def free(states: bool | Collection[Any]) -> Flags:
        mask = np.ones(model.n_states, bool)
        if isinstance(states, bool | np.bool_):
            mask[:] = not states
        else:
            one = isinstance(states, str) or not isinstance(states, Collection)
            for state in [states] if one else states:
                mask[model.state_alphabet.index(state, "the frozen rows")] = False
        return mask

    yield np.array([not frozen.start])
    yield free(frozen.transition)[:, None]
    for array in model.emission_parameters:
        yield free(frozen.emission).reshape(-1, *[1] * (array.ndim - 1))

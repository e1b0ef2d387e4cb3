"""From counts to parameters: the M-step, with priors, frozen rows and rows of a stated shape."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.engine.inference.counting import Counts
from hmmcore.errors import InputError
from hmmcore.learning.rows import Rows, normalised, rows_of, with_rows
from hmmcore.model import HMM
from hmmcore.support import arrays, checks
from hmmcore.support.arrays import Flags, Floats

STRONGEST_PRIOR = 1e15  # Added to a larger number, a count would be lost to rounding.


@dataclass(frozen=True)
class Prior:
    """Pseudocounts or Dirichlet concentrations: each a number, or an array that fits its parameter.

    The end probabilities count as a last column of `transition`. For several streams, `emission`
    may be a tuple with an entry for each. What is left out takes the learner's default, and a
    parameter that is zero in the model stays zero whatever its prior.
    """

    start: ArrayLike | None = None
    transition: ArrayLike | None = None
    emission: ArrayLike | tuple[ArrayLike, ...] | None = None


@dataclass(frozen=True)
class Frozen:
    """The parameters that learning leaves alone: `True` for all rows, or a list of states."""

    start: bool = False
    transition: bool | Collection[Hashable] = False
    emission: bool | Collection[Hashable] = False


class Update:
    """The rule of Baum-Welch, which turns counts into the most probable parameters.

    A rule moves an *estimate*, a list of arrays shaped like `Rows`. Here those are the parameters
    themselves; in variational Bayes they describe a distribution over parameters.

    Attributes:
        template: The model that gives the sizes, the names, the zeros and the frozen rows.
        fixed: Its parameters.
        free: By the index of an array that has frozen rows, a mask of its other rows.
        shapes: By the index of an array whose rows have a stated shape, that shape.
        prior: By the index of an array that has a prior, what is added to its counts.
    """

    default_prior = Prior(0.0, 0.0, 0.0)  # For the parts of a prior that are left out.
    empties_states = False  # Whether the objective can gain by leaving a state unused.

    def __init__(self, template: HMM, prior: float | Prior | None, frozen: Frozen | None) -> None:
        self.template, self.fixed = template, rows_of(template)
        self.free = {} if frozen is None else _free_rows(template, frozen)
        shapes = emission.shapes if (emission := template.emission_model) else {}
        self.shapes = {2 + s: shape for s, shape in shapes.items()}
        no_prior = isinstance(prior, int | float) and prior == 0
        self.prior = {} if no_prior else self.spread(prior, self.default_prior)

    def __call__(self, estimate: Rows, counts: Counts) -> Rows:
        """Return the next estimate: each row in proportion to its counts, if it has any."""
        seen = self.seen(counts)
        for i, extra in self.prior.items():
            seen[i] = seen[i] + extra
        rows = list(map(normalised, seen, estimate))
        return self.in_shape(rows) if self.shapes else rows

    def assess(self, estimate: Rows) -> tuple[Rows, float]:
        """Return the parameters for the next E-step, and the prior's part of the objective."""
        log_prior = 0.0
        for i, extra in self.prior.items():
            log_prior += float((extra * arrays.log(np.where(extra > 0, estimate[i], 1.0))).sum())
        return estimate, log_prior

    def seen(self, counts: Counts) -> Rows:
        """Return the counts that bear on the rows that may change."""
        moves = counts.transition
        if moves.shape != self.fixed[1].shape:
            moves = np.column_stack((moves, counts.end))
        # Likelihoods count no emissions.
        rows = [counts.start, moves, *(counts.emission or map(np.zeros_like, self.fixed[2:]))]
        for i, free in self.free.items():
            rows[i] = rows[i] * free
        return rows

    def in_shape(self, rows: Rows) -> Rows:
        """Return `rows` with the nearest row of its stated shape in place of each that has one."""
        for i, shape in self.shapes.items():
            rows[i] = np.where(self.free.get(i, True), shape.fit(rows[i]), self.fixed[i])
        return rows

    def learnable(self, i: int) -> Flags:
        """Return which entries of the i-th array are neither zero nor frozen."""
        return (self.fixed[i] > 0) & self.free[i] if i in self.free else self.fixed[i] > 0

    def spread(self, prior: float | Prior | None, default: Prior) -> dict[int, Floats]:
        """Return a prior's value at each learnable entry, for the free arrays where it is not 0."""
        given = enumerate(_entries(prior, default, self.fixed))
        return {i: a * self.learnable(i) for i, a in given if a.any() and i not in self.shapes}

    def first_estimate(self, rows: Rows, count: Callable[[Rows], Counts]) -> Rows:
        """Return the estimate to start from, given parameters and a way to get their counts."""
        return rows

    def parameters(self, estimate: Rows) -> Rows:
        """Return the parameters that an estimate stands for."""
        return estimate

    def repaired(self, rough: Rows) -> Rows:
        """Return a valid estimate near to non-negative arrays that no update has made."""
        return self.in_shape(
            [normalised(array * self.learnable(i), self.fixed[i]) for i, array in enumerate(rough)]
        )


def reestimate(
    model: HMM, counts: Counts, pseudocount: float | Prior = 0.0, frozen: Frozen | None = None
) -> HMM:
    """Return `model` with each row set in proportion to its counts, plus any pseudocounts."""
    update = Update(model, pseudocount, frozen)
    return with_rows(model, update(update.fixed, counts))


def _entries(prior: float | Prior | None, default: Prior, rows: Rows) -> Rows:
    if not isinstance(prior, Prior):
        prior = Prior(prior, prior, prior)
    start, transition, emission = (
        getattr(default, name) if value is None else value for name, value in vars(prior).items()
    )
    n_streams = len(rows) - 2
    streams = emission if isinstance(emission, tuple) else (emission,) * n_streams
    if len(streams) != n_streams:
        raise InputError(f"the prior has {len(streams)} emission entries for {n_streams} stream(s)")
    names, entries = ["start", "transition", *["emission"] * n_streams], []
    for name, given, row in zip(names, [start, transition, *streams], rows, strict=True):
        entries.append(values := checks.weights(f"the {name} prior", given))
        if values.max(initial=0) > STRONGEST_PRIOR:
            raise InputError(f"the {name} prior is past the limit of {STRONGEST_PRIOR:g}")
        try:
            np.broadcast_to(values, row.shape)
        except ValueError:
            message = f"the {name} prior has shape {values.shape}; it must fit {row.shape}"
            raise InputError(message) from None
    return entries


def _free_rows(model: HMM, frozen: Frozen) -> dict[int, Flags]:
    if not isinstance(frozen, Frozen):
        raise InputError(f"frozen must be like Frozen(emission=True), not {frozen!r}")

    def free(states: bool | Collection[Hashable]) -> Flags:
        mask = np.ones(model.n_states, bool)
        if isinstance(states, bool | np.bool_):
            mask[:] = not states
        else:
            one = isinstance(states, str) or not isinstance(states, Collection)
            for state in [states] if one else states:
                mask[model.state_alphabet.index(state, "the frozen rows")] = False
        return mask

    emitting = free(frozen.emission)
    masks = [np.array([not frozen.start]), free(frozen.transition)[:, None]]
    masks += [emitting.reshape(-1, *[1] * (a.ndim - 1)) for a in model.emission_parameters]
    return {i: mask for i, mask in enumerate(masks) if not mask.all()}

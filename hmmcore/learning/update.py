"""From counts to parameters: the M-step, with priors, frozen rows and rows of a stated shape."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.engine.inference.counting import Counts
from hmmcore.errors import InputError
from hmmcore.learning.data import Countable
from hmmcore.learning.rows import EMISSION, MOVES, Rows, name_of, normalised, rows_of, with_rows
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


NO_PRIOR = Prior(0.0, 0.0, 0.0)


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
        initial: Its parameters.
        free: For each place in `Rows` that has frozen rows, a mask of its other rows.
        shapes: For each place whose rows have a stated shape, that shape.
        prior: For each place that has a prior, what is added to its counts.
    """

    empties_states = False  # Whether the objective can gain by leaving a state unused.

    def __init__(
        self,
        template: HMM,
        prior: float | Prior | None,
        frozen: Frozen | None,
        default_prior: Prior = NO_PRIOR,
    ) -> None:
        self.template, self.initial = template, rows_of(template)
        self.free = {} if frozen is None else _free_rows(template, frozen)
        shapes = template.emission_model.shapes if template.emission_model else {}
        self.shapes = {EMISSION + s: shape for s, shape in shapes.items()}
        no_prior = isinstance(prior, int | float) and prior == 0
        self.prior = {} if no_prior else self.spread(prior, default_prior)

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
        if moves.shape != self.initial[MOVES].shape:
            moves = np.column_stack((moves, counts.end))
        # Likelihoods count no emissions.
        emission = counts.emission or map(np.zeros_like, self.initial[EMISSION:])
        rows = [counts.start, moves, *emission]
        for i, free in self.free.items():
            rows[i] = rows[i] * free
        return rows

    def in_shape(self, rows: Rows) -> Rows:
        """Return `rows` with the nearest row of its stated shape in place of each that has one."""
        for i, shape in self.shapes.items():
            rows[i] = np.where(self.free.get(i, True), shape.fit(rows[i]), self.initial[i])
        return rows

    def distributions(self, weights: Rows) -> Rows:
        """Return the valid parameters that are nearest to some non-negative weights."""
        kept = [array * self.learnable(i) for i, array in enumerate(weights)]
        return self.in_shape(list(map(normalised, kept, self.initial)))

    def learnable(self, i: int) -> Flags:
        """Return which entries at place i are neither zero nor frozen."""
        possible = self.initial[i] > 0
        return possible & self.free[i] if i in self.free else possible

    def spread(self, prior: float | Prior | None, default: Prior = NO_PRIOR) -> dict[int, Floats]:
        """Return a prior's value at each learnable entry, for the places where it has an effect."""
        return {
            i: values * self.learnable(i)
            for i, values in enumerate(_prior_arrays(prior, default, self.initial))
            if values.any() and i not in self.shapes
        }

    # A rule whose estimate is not the parameters themselves overrides these three.

    def first_estimate(self, parameters: Rows, data: Countable) -> Rows:
        """Return the estimate that stands for some parameters."""
        return parameters

    def parameters(self, estimate: Rows) -> Rows:
        """Return the parameters that an estimate stands for."""
        return estimate

    def repaired(self, rough: Rows) -> Rows:
        """Return a valid estimate near to non-negative arrays that no update has made."""
        return self.distributions(rough)


def reestimate(
    model: HMM, counts: Counts, pseudocount: float | Prior = 0.0, frozen: Frozen | None = None
) -> HMM:
    """Return `model` with each row set in proportion to its counts, plus any pseudocounts."""
    update = Update(model, pseudocount, frozen)
    found = [array.shape for array in (counts.start, *counts.emission)]
    needed = [array.shape for array in (model.start, *model.emission_parameters)]
    if found not in (needed, needed[:1]):  # Likelihoods count no emissions.
        raise InputError(f"the counts are another model's: their shapes are {found}, not {needed}")
    return with_rows(model, update(update.initial, counts))


def _prior_arrays(prior: float | Prior | None, default: Prior, rows: Rows) -> Rows:
    """Return a prior as a checked array for each place, which broadcasts to the one in `rows`."""
    if not isinstance(prior, Prior):
        prior = Prior(prior, prior, prior)
    start = default.start if prior.start is None else prior.start
    transition = default.transition if prior.transition is None else prior.transition
    emission = default.emission if prior.emission is None else prior.emission
    n_streams = len(rows[EMISSION:])
    streams = emission if isinstance(emission, tuple) else (emission,) * n_streams
    if len(streams) != n_streams:
        raise InputError(f"the prior has {len(streams)} emission entries for {n_streams} stream(s)")
    given: list[Any] = [start, transition, *streams]
    return [_checked(f"the {name_of(i)} prior", given[i], a.shape) for i, a in enumerate(rows)]


def _checked(name: str, prior: ArrayLike, shape: tuple[int, ...]) -> Floats:
    values = checks.weights(name, prior)
    if values.max(initial=0) > STRONGEST_PRIOR:
        raise InputError(f"{name} is past the limit of {STRONGEST_PRIOR:g}")
    try:
        np.broadcast_to(values, shape)
    except ValueError:
        raise InputError(f"{name} has shape {values.shape}; it must fit {shape}") from None
    return values


def _free_rows(model: HMM, frozen: Frozen) -> dict[int, Flags]:
    """Return `Update.free`. Each mask broadcasts to its array."""
    if not isinstance(frozen, Frozen):
        raise InputError(f"frozen must be like Frozen(emission=True), not {frozen!r}")
    moving, emitting = _free_states(model, frozen.transition), _free_states(model, frozen.emission)
    masks = [np.array([not frozen.start]), moving[:, None]]
    masks += [np.expand_dims(emitting, tuple(range(1, a.ndim))) for a in model.emission_parameters]
    return {i: mask for i, mask in enumerate(masks) if not mask.all()}


def _free_states(model: HMM, frozen: bool | Collection[Hashable]) -> Flags:
    if isinstance(frozen, bool | np.bool_):
        return np.full(model.n_states, not frozen)
    is_one_state = isinstance(frozen, str) or not isinstance(frozen, Collection)
    states = [frozen] if is_one_state else list(frozen)
    if states and all(isinstance(state, bool | np.bool_) for state in states):  # A mask.
        if len(states) != model.n_states:
            raise InputError(f"frozen has {len(states)} booleans for {model.n_states} states")
        return ~np.array(states, bool)
    free = np.ones(model.n_states, bool)
    free[[model.state_alphabet.index(state, "the frozen rows") for state in states]] = False
    return free

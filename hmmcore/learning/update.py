"""From counts to parameters: the M-step, with priors and frozen rows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmcore import arrays, checks
from hmmcore.arrays import Flags, Floats
from hmmcore.errors import InputError
from hmmcore.learning.counts import Counts
from hmmcore.model import HMM


@dataclass(frozen=True)
class Prior:
    """Pseudocounts: each a number, or an array that fits its parameter.

    The end probabilities count as a last column of `transition`. For several streams, `emission`
    may be a tuple with an entry for each. A parameter that is zero gets no pseudocount.
    """

    start: Any = 0.0
    transition: Any = 0.0
    emission: Any = 0.0


@dataclass(frozen=True)
class Frozen:
    """The parameters that learning leaves alone: `True` for all rows, or a list of states."""

    start: bool = False
    transition: bool | Collection[Any] = False
    emission: bool | Collection[Any] = False


def distributions(source: HMM | Counts, *, end: bool) -> list[Floats]:
    """Return start, transition and emission arrays, each of whose last axis is a distribution."""
    moves = source.transition
    if end and source.end is not None:
        moves = np.column_stack((moves, source.end))
    emission = source.emission if isinstance(source, Counts) else source.emission_parameters
    return [source.start, moves, *emission]


def with_distributions(model: HMM, rows: list[Floats]) -> HMM:
    """Return `model` with other `distributions`."""
    start, moves, *emission = rows
    return model.replace(
        start=start,
        transition=moves[:, : model.n_states],
        end=None if model.end is None else moves[:, -1],
        emission=model.with_emission_parameters(emission),
    )


class Update:
    """The rule that turns counts into a model of the same shape as `template`."""

    def __init__(self, template: HMM, pseudocount: float | Prior, frozen: Frozen | None) -> None:
        self.end = template.end is not None
        rows = distributions(template, end=self.end)
        self.free = list(_free_rows(template, frozen or Frozen()))
        self.pseudocounts = [
            extra * ((row > 0) & free) if extra.any() else None
            for extra, row, free in zip(
                _pseudocounts(pseudocount, rows), rows, self.free, strict=True
            )
        ]

    def __call__(self, model: HMM, counts: Counts) -> HMM:
        """Return the most probable parameters. A row with no counts stays as it was."""
        old, seen = distributions(model, end=self.end), distributions(counts, end=self.end)
        new = []
        for i, row in enumerate(old):
            if i >= len(seen):  # The counts came from likelihoods, and say nothing of emissions.
                new.append(row)
                continue
            extra = self.pseudocounts[i]
            weights = seen[i] if extra is None else seen[i] + extra
            totals = weights.sum(axis=-1, keepdims=True)
            changed = (totals > 0) & self.free[i]
            scaled = weights / np.where(changed, totals, 1.0)
            new.append(scaled if changed.all() else np.where(changed, scaled, row))
        return with_distributions(model, new)

    def log_prior(self, model: HMM) -> float:
        """Return what the pseudocounts add to the objective: each times its parameter's log."""
        return sum(
            float(extra[extra > 0] @ arrays.log(row[extra > 0]))
            for extra, row in zip(
                self.pseudocounts, distributions(model, end=self.end), strict=True
            )
            if extra is not None
        )


def reestimate(
    model: HMM, counts: Counts, pseudocount: float | Prior = 0.0, frozen: Frozen | None = None
) -> HMM:
    """Return `model` with each row set in proportion to its counts, plus any pseudocounts."""
    return Update(model, pseudocount, frozen)(model, counts)


def _pseudocounts(prior: float | Prior, rows: list[Floats]) -> Iterator[Floats]:
    if not isinstance(prior, Prior):
        prior = Prior(prior, prior, prior)
    n_streams = len(rows) - 2
    emission = (
        prior.emission if isinstance(prior.emission, tuple) else (prior.emission,) * n_streams
    )
    if len(emission) != n_streams:
        raise InputError(
            f"the prior has {len(emission)} emission entries for {n_streams} stream(s)"
        )
    names = ["start", "transition", *["emission"] * n_streams]
    for name, given, row in zip(
        names, [prior.start, prior.transition, *emission], rows, strict=True
    ):
        extra = checks.weights(f"the {name} pseudocount", given)
        try:
            np.broadcast_to(extra, row.shape)
        except ValueError:
            message = f"the {name} pseudocount has shape {extra.shape}; it must fit {row.shape}"
            raise InputError(message) from None
        yield extra


def _free_rows(model: HMM, frozen: Frozen) -> Iterator[Flags]:
    """Yield, for each of the model's `distributions`, a mask of the rows that may change."""
    if not isinstance(frozen, Frozen):
        raise InputError(f"frozen must be like Frozen(emission=True), not {frozen!r}")

    def free(states: bool | Collection[Any]) -> Flags:
        mask = np.ones(model.n_states, bool)
        if isinstance(states, bool | np.bool_):
            mask[:] = not states
        else:
            mask[[model._states.index(state, "the frozen rows") for state in states]] = False
        return mask

    yield np.array([not frozen.start])
    yield free(frozen.transition)[:, None]
    for array in model.emission_parameters:
        yield free(frozen.emission).reshape(-1, *[1] * (array.ndim - 1))

"""Choosing the number of states: by the likelihood of held-out data, AIC or BIC."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.errors import InputError
from hmmcore.learning.data import is_bag, training_problem, training_sequences
from hmmcore.learning.em import baum_welch
from hmmcore.learning.fit import Fit
from hmmcore.learning.folds import FOLD_PSEUDOCOUNT, Folds, deal
from hmmcore.learning.markov_chain import ChainScore, chain_score
from hmmcore.learning.search import ROUGH_TOL
from hmmcore.learning.templates import Symbols, one_state_model
from hmmcore.learning.update import Prior
from hmmcore.model import HMM, Seed
from hmmcore.support import checks
from hmmcore.support.arrays import Floats
from hmmcore.support.progress_bar import progress

CRITERIA = ("held-out", "aic", "bic")
FOLD_RESTARTS, FOLD_UPDATES = 8, 40  # A fold's fit is only scored, so a rough one will do.
STANDARD_ERRORS = 2  # More states must predict better by this much, or the gain may be luck.
# Real regimes make the gain uneven, and so its error large. But luck seldom gives odds of e^8.
DECISIVE_GAIN = 8.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """One number of states, and how well it does.

    Attributes:
        fit: Its fit to all the data.
        n_states: The number of states; with clusters, in each.
        n_parameters: The number of free parameters.
        aic: 2 * parameters - 2 * log-likelihood. Lower is better.
        bic: log(steps) * parameters - 2 * log-likelihood. Lower is better.
        held_out: The log-likelihood of each fold under a fit to the others, summed; or `None`.
        held_out_error: The standard error of the gap between `held_out` and the best one.
    """

    fit: Fit
    n_states: int
    n_parameters: int
    aic: float
    bic: float
    held_out: float | None
    held_out_error: float | None


@dataclass(frozen=True, eq=False)
class Selection:
    """The candidates, from the fewest states to the most, and the criterion that chooses one.

    Attributes:
        chain: The scores of a plain Markov chain, to show whether hidden states help at all. It is
            `None` for measurements, counts and soft codes.
    """

    candidates: list[Candidate]
    criterion: str
    chain: ChainScore | None = None

    def best(self, criterion: str | None = None) -> Candidate:
        """Return the choice of a criterion: "held-out", "aic" or "bic".

        By held-out likelihood it is the fewest states within two standard errors of the best,
        and within 8 of it.
        """
        criterion = _checked(criterion or self.criterion, self.candidates[0].held_out is not None)
        if criterion != "held-out":
            return min(self.candidates, key=lambda each: getattr(each, criterion))
        scores, errors = np.array([(c.held_out, c.held_out_error) for c in self.candidates]).T
        close = scores + np.minimum(STANDARD_ERRORS * errors, DECISIVE_GAIN) >= scores.max()
        return self.candidates[int(close.argmax())]

    @property
    def n_states(self) -> int:
        """The chosen number of states."""
        return self.best().n_states

    @property
    def model(self) -> HMM:
        """The chosen model, fitted to all the data."""
        return self.best().fit.model

    def table(self) -> list[dict[str, float | None]]:
        """Return a row for each candidate, as `pandas.DataFrame` takes them."""
        return [
            {"states": each.n_states, "log_likelihood": each.fit.log_likelihood}
            | {name: value for name, value in vars(each).items() if name not in ("fit", "n_states")}
            for each in self.candidates
        ]

    def __repr__(self) -> str:
        lines = [["states", "parameters", "log-likelihood", "AIC", "BIC", "held-out", "±", ""]]
        for each in self.candidates:
            scores = each.fit.log_likelihood, each.aic, each.bic, each.held_out, each.held_out_error
            mark = f"<- chosen by {self.criterion}" if each is self.best() else ""
            lines.append([str(each.n_states), str(each.n_parameters), *map(_cell, scores), mark])
        if chain := self.chain:
            scores = chain.log_likelihood, chain.aic, chain.bic, chain.held_out, None
            lines.append(["Markov chain", str(chain.n_parameters), *map(_cell, scores), ""])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.rjust, line, widths)).rstrip() for line in lines)


def select_states(
    data: Any,
    states: Iterable[int] = range(1, 7),
    max_iter: int = 100,
    tol: float | None = 1e-6,
    seed: Seed = 0,
    *,
    criterion: str = "held-out",
    folds: int | None = 5,
    pseudocount: float | Prior = 0.0,
    symbols: Symbols = None,
    end: bool = False,
    clusters: int | None = None,
    weights: ArrayLike | None = None,
    restarts: int | None = None,
    threads: int | None = None,
) -> Selection:
    """Fit a model for each number of states, and choose among them.

    The arguments are those of `baum_welch`, but for these:

    Args:
        states: The numbers of states to try.
        criterion: "held-out", "aic" or "bic".
        folds: The number of folds for the held-out likelihood, or `None` to leave it out. Long
            sequences are cut into pieces, so one sequence is enough.

    Example:
        >>> select_states("aaaaaabbbbbb" * 20, [1, 2]).n_states
        2
    """
    _checked(criterion, folds is not None)
    if not isinstance(states, Iterable) or not (counts := _counts(states)):
        raise InputError(f"states must list the numbers to try, as range(2, 7) does: {states!r}")
    if is_bag(data) or isinstance(data, Likelihoods):
        raise InputError("select_states needs observations in memory, not a bag or Likelihoods")
    data, rng = training_sequences(data, symbols), checks.generator(seed)
    reader = one_state_model(data, symbols)  # So that every fold has the same symbols and bins.
    checks.model_size(counts[-1], reader.n_symbols)
    shares = training_problem(reader, data, None, weights).weights_of(np.arange(len(data)))
    split = None
    if folds is not None:
        whole = end or clusters is not None  # Ends and clusters belong to whole sequences.
        split = deal(data, shares, checks.whole("folds", folds, 2), rng, whole=whole)
    learn = partial(baum_welch, symbols=reader, end=end, clusters=clusters, threads=threads)

    def held_out_scores(split: Folds, count: int) -> Floats:
        """Return the weighted log-likelihood of each piece under a model that never saw it."""
        scores = np.empty(len(split.pieces))
        for held in split:
            counted = None if weights is None else split.weights[~held]
            fit = learn(
                split.pieces[~held], count, FOLD_UPDATES, ROUGH_TOL, rng,
                pseudocount=FOLD_PSEUDOCOUNT, weights=counted, restarts=FOLD_RESTARTS,
            )  # fmt: skip
            scores[held] = fit.model.log_likelihood(split.pieces[held], threads=threads)
            tick(count)
        return scores * split.weights

    fits, held_out = {}, {}
    with progress("Choosing the number of states", sum(counts) * (1 + (folds or 0))) as tick:
        for count in counts:
            fits[count] = learn(
                data, count, max_iter, tol, seed,
                pseudocount=pseudocount, weights=weights, restarts=restarts,
            )  # fmt: skip
            tick(count)
            if split is not None:
                held_out[count] = held_out_scores(split, count)
    candidates = [_candidate(count, fit, held_out) for count, fit in fits.items()]
    chain = chain_score(reader, data, shares, split, fits[counts[0]].n_steps, end=end)
    return Selection(candidates, criterion, chain)


def _candidate(count: int, fit: Fit, held_out: dict[int, Floats]) -> Candidate:
    """Return one of the candidates, given each one's held-out score for every piece."""
    total = error = None
    if held_out:
        gaps = held_out[count] - max(held_out.values(), key=np.sum)
        total, error = float(held_out[count].sum()), float(gaps.std(ddof=1) * len(gaps) ** 0.5)
    return Candidate(fit, count, fit.n_parameters, fit.aic, fit.bic, total, error)


def _cell(score: float | None) -> str:
    return "-" if score is None else f"{score:.1f}"


def _counts(states: Iterable[int]) -> list[int]:
    return sorted({checks.whole("a number of states", n, 1, checks.MAX_STATES) for n in states})


def _checked(criterion: str, has_folds: bool) -> str:
    if criterion not in CRITERIA:
        raise InputError(f"criterion must be one of {', '.join(CRITERIA)}, not {criterion!r}")
    if criterion == "held-out" and not has_folds:
        raise InputError("the held-out likelihood needs folds; without them, choose by aic or bic")
    return criterion

"""Choosing the number of states: by the likelihood of held-out data, AIC or BIC."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.errors import InputError
from hmmcore.learning.counts import training_problem, training_sequences
from hmmcore.learning.em import baum_welch
from hmmcore.learning.fit import Fit
from hmmcore.learning.markov_chain import ChainScore, Transitions, chain_score
from hmmcore.learning.prepare import is_bag
from hmmcore.learning.search import ROUGH_TOL
from hmmcore.learning.templates import Symbols, one_state_model
from hmmcore.learning.update import Prior
from hmmcore.model import HMM, Seed
from hmmcore.sequences import Sequences
from hmmcore.support import checks
from hmmcore.support.arrays import Floats, Ints
from hmmcore.support.progress_bar import progress

CRITERIA = ("held-out", "aic", "bic")
PIECES_PER_FOLD = 6  # Long sequences are cut up, so that a fold samples all parts of them.
SHORTEST_PIECE = 10  # But no finer than this: each cut loses a transition.
FOLD_PSEUDOCOUNT = 0.1  # Without one, a symbol that only the held-out fold has is impossible.
FOLD_RESTARTS, FOLD_UPDATES = 8, 40  # A fold's fit is only scored, so a rough one will do.
STANDARD_ERRORS = 2  # More states must predict better by this much, or the gain may be luck.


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

        By held-out likelihood it is the fewest states within two standard errors of the best.
        """
        criterion = _checked(criterion or self.criterion, self.candidates[0].held_out is not None)
        if criterion != "held-out":
            return min(self.candidates, key=lambda each: getattr(each, criterion))
        scores = np.array([(each.held_out, each.held_out_error) for each in self.candidates])
        close = scores[:, 0] + STANDARD_ERRORS * scores[:, 1] >= scores[:, 0].max()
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
            mark = f"<- chosen by {self.criterion}" * (each is self.best())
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
    options: dict[str, Any] = {
        "symbols": reader,
        "end": end,
        "clusters": clusters,
        "threads": threads,
    }
    split = None
    if folds is not None:
        whole = end or clusters is not None  # Ends and clusters belong to whole sequences.
        split = _Folds.of(data, shares, checks.whole("folds", folds, 2), rng, whole=whole)

    fits, held_out = [], []
    with progress("Choosing the number of states", sum(counts) * (1 + (folds or 0))) as tick:
        for count in counts:
            fits.append(
                baum_welch(
                    data, count, max_iter, tol, seed,
                    pseudocount=pseudocount, weights=weights, restarts=restarts, **options,
                )
            )  # fmt: skip
            tick(count)
            if split:
                held_out.append(split.scores(count, rng, tick, options))

    candidates = []
    for i, (count, fit) in enumerate(zip(counts, fits, strict=True)):
        total = error = None
        if held_out:
            gaps = held_out[i] - max(held_out, key=np.sum)
            total, error = float(held_out[i].sum()), float(gaps.std(ddof=1) * len(gaps) ** 0.5)
        candidates.append(Candidate(fit, count, fit.n_parameters, fit.aic, fit.bic, total, error))
    chain = None
    if streams := _transitions(reader, data, end):
        score = split.chain_score(_transitions(reader, split.pieces, end)) if split else None
        chain = chain_score(streams, shares, fits[0].n_steps, score)
    return Selection(candidates, criterion, chain)


@dataclass(frozen=True)
class _Folds:
    """The data as pieces, each with its sequence's weight, and dealt at random to one fold."""

    pieces: Sequences
    weights: Floats
    fold_of: Ints

    @classmethod
    def of(
        cls, data: Sequences, weights: Floats, folds: int, rng: np.random.Generator, *, whole: bool
    ) -> "_Folds":
        counted = (data.lengths > 0) & (weights > 0)
        data, weights = data[counted], weights[counted]
        longest = max(len(data.values) // (folds * PIECES_PER_FOLD), SHORTEST_PIECE)
        shares = np.ones(len(data), int) if whole else np.maximum(data.lengths // longest, 1)
        place = np.arange(shares.sum()) - np.repeat(shares.cumsum() - shares, shares)
        cut = (np.repeat(data.lengths, shares) + place) // np.repeat(shares, shares)
        if len(cut) < folds:
            few = f"{len(data)} sequences" if whole else f"{len(data.values)} steps"
            raise InputError(
                f"{few} are too few for {folds} folds; use fewer folds, or choose by BIC with none"
            )
        pieces = Sequences.packed(data.values, cut)
        pieces.columns = data.columns
        return cls(pieces, np.repeat(weights, shares), rng.permutation(len(cut)) % folds)

    def scores(
        self,
        n_states: int,
        rng: np.random.Generator,
        tick: Callable[[float], None],
        options: dict[str, Any],
    ) -> Floats:
        """Return the weighted log-likelihood of each piece under a model that never saw it."""
        scores = np.empty(len(self.pieces))
        for fold in np.unique(self.fold_of):
            held = self.fold_of == fold
            weights = None if (self.weights == 1).all() else self.weights[~held]
            fit = baum_welch(
                self.pieces[~held], n_states, FOLD_UPDATES, ROUGH_TOL, rng,
                pseudocount=FOLD_PSEUDOCOUNT, weights=weights, restarts=FOLD_RESTARTS, **options,
            )  # fmt: skip
            scores[held] = fit.model.log_likelihood(self.pieces[held], threads=options["threads"])
            tick(n_states)
        return scores * self.weights

    def chain_score(self, streams: list[Transitions]) -> float:
        """Return the sum of the same for Markov chains."""
        return sum(
            stream.log_likelihood(self.weights * ~held, self.weights * held, FOLD_PSEUDOCOUNT)
            for held in self.fold_of == np.unique(self.fold_of)[:, None]
            for stream in streams
        )


def _transitions(reader: HMM, data: Sequences, end: bool) -> list[Transitions]:
    """Return the transitions of each stream; or none, if the data are not plain symbols."""
    if data.values.dtype.names or (reader.emission_model and reader.emission_model.shapes):
        return []
    indices = reader.problem(data).data.values.reshape(len(data.values), -1)
    return [
        Transitions(data.with_values(indices[:, s]), array.shape[1], end=end and s == 0)
        for s, array in enumerate(reader.emission_parameters)
    ]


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

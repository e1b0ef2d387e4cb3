"""Choosing the number of states: by the likelihood of held-out data, AIC or BIC."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmcore.builders import Labels
from hmmcore.errors import InputError
from hmmcore.learning.em import Fit, baum_welch
from hmmcore.learning.search import ROUGH_TOL
from hmmcore.learning.templates import alphabet, require_steps
from hmmcore.learning.training import is_bag
from hmmcore.learning.update import Prior
from hmmcore.model import HMM, Seed
from hmmcore.sequences import Sequences, as_sequences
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
        n_parameters: The number of free parameters.
        aic: 2 * parameters - 2 * log-likelihood. Lower is better.
        bic: log(steps) * parameters - 2 * log-likelihood. Lower is better.
        held_out: The log-likelihood of each fold under a fit to the others, summed; or `None`.
        held_out_error: The standard error of the gap between `held_out` and the best one.
    """

    fit: Fit
    n_parameters: int
    aic: float
    bic: float
    held_out: float | None
    held_out_error: float | None

    @property
    def n_states(self) -> int:
        """The number of states."""
        return self.fit.model.n_states


@dataclass(frozen=True, eq=False)
class Selection:
    """The candidates, from the fewest states to the most, and the criterion that chooses one."""

    candidates: list[Candidate]
    criterion: str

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

    def table(self) -> list[dict[str, Any]]:
        """Return a row for each candidate, as `pandas.DataFrame` takes them."""
        return [
            {"states": each.n_states, "log_likelihood": each.fit.log_likelihood}
            | {name: value for name, value in vars(each).items() if name != "fit"}
            for each in self.candidates
        ]

    def __repr__(self) -> str:
        lines = [["states", "parameters", "log-likelihood", "AIC", "BIC", "held-out", "±", ""]]
        for each in self.candidates:
            scores = each.fit.log_likelihood, each.aic, each.bic, each.held_out, each.held_out_error
            cells = ["-" if score is None else f"{score:.1f}" for score in scores]
            mark = f"<- chosen by {self.criterion}" * (each is self.best())
            lines.append([str(each.n_states), str(each.n_parameters), *cells, mark])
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
    symbols: Labels | None = None,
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
    if is_bag(data):
        raise InputError("select_states needs its data in memory; give it a sample of the bag")
    data, rng = as_sequences(data), checks.generator(seed)
    require_steps(len(data.values))
    found = alphabet("symbol", symbols, data)
    codes = found.encode(data).values.astype(np.intp)
    frequencies = np.bincount(codes, minlength=found.size)[: found.size]
    require_steps(n_steps := int(frequencies.sum()))
    checks.model_size(counts[-1], found.size)
    options: dict[str, Any] = {"symbols": found.names or found.size, "threads": threads}
    split = None if folds is None else _Folds.of(data, checks.whole("folds", folds, 2), rng)

    fits, held_out = [], []
    with progress("Choosing the number of states", sum(counts) * (1 + (folds or 0))) as tick:
        for count in counts:
            fits.append(
                baum_welch(
                    data, count, max_iter, tol, seed,
                    pseudocount=pseudocount, restarts=restarts, **options,
                )
            )  # fmt: skip
            tick(count)
            if split:
                held_out.append(split.scores(count, rng, tick, options))

    candidates = []
    for i, (count, fit) in enumerate(zip(counts, fits, strict=True)):
        # A symbol that never occurs, such as the 0 of a die, costs no parameter.
        n_parameters = count * count - 1 + count * (int(np.count_nonzero(frequencies)) - 1)
        aic, bic = (cost * n_parameters - 2 * fit.log_likelihood for cost in (2, math.log(n_steps)))
        total = error = None
        if held_out:
            gaps = held_out[i] - max(held_out, key=np.sum)
            total, error = float(held_out[i].sum()), float(gaps.std(ddof=1) * len(gaps) ** 0.5)
        candidates.append(Candidate(fit, n_parameters, aic, bic, total, error))
    return Selection(candidates, criterion)


@dataclass(frozen=True)
class _Folds:
    """The data as pieces, each dealt at random to one fold."""

    pieces: Sequences
    fold_of: Ints

    @classmethod
    def of(cls, data: Sequences, folds: int, rng: np.random.Generator) -> "_Folds":
        lengths = data.lengths[data.lengths > 0]
        longest = max(len(data.values) // (folds * PIECES_PER_FOLD), SHORTEST_PIECE)
        shares = np.maximum(lengths // longest, 1)
        place = np.arange(shares.sum()) - np.repeat(shares.cumsum() - shares, shares)
        cut = (np.repeat(lengths, shares) + place) // np.repeat(shares, shares)
        if len(cut) < folds:
            raise InputError(
                f"{len(data.values)} steps are too few for {folds} folds; "
                "use fewer folds, or choose by BIC with none"
            )
        return cls(Sequences.packed(data.values, cut), rng.permutation(len(cut)) % folds)

    def scores(
        self,
        n_states: int,
        rng: np.random.Generator,
        tick: Callable[[float], None],
        options: dict[str, Any],
    ) -> Floats:
        """Return the log-likelihood of each piece under a model that never saw its fold."""
        scores = np.empty(len(self.pieces))
        for fold in np.unique(self.fold_of):
            held = self.fold_of == fold
            fit = baum_welch(
                self.pieces[~held], n_states, FOLD_UPDATES, ROUGH_TOL, rng,
                pseudocount=FOLD_PSEUDOCOUNT, restarts=FOLD_RESTARTS, **options,
            )  # fmt: skip
            scores[held] = fit.model.log_likelihood(self.pieces[held], threads=options["threads"])
            tick(n_states)
        return scores


def _counts(states: Iterable[int]) -> list[int]:
    return sorted({checks.whole("a number of states", n, 1, checks.MAX_STATES) for n in states})


def _checked(criterion: str, has_folds: bool) -> str:
    if criterion not in CRITERIA:
        raise InputError(f"criterion must be one of {', '.join(CRITERIA)}, not {criterion!r}")
    if criterion == "held-out" and not has_folds:
        raise InputError("the held-out likelihood needs folds; without them, choose by aic or bic")
    return criterion

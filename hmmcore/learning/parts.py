"""Tied parameters: learning the parts of joined models, each from all of its uses.

The loop is Baum-Welch's. Its estimate is one model that holds the parts side by side, each once.
After their own states comes an *entry* state for each part, whose moves are that part's start. The
E-step joins the parts by each sequence's pattern, and adds the counts back into this layout.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, cast

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.engine.inference import counting
from hmmcore.engine.inference.counting import Counts
from hmmcore.engine.inference.problem import Problem
from hmmcore.errors import ImpossibleSequenceError, InputError
from hmmcore.joining.join import Name, Stack, Wiring
from hmmcore.joining.patterns import Pattern, as_pattern
from hmmcore.learning.data import Measure, Result, is_bag, training_problem, training_sequences
from hmmcore.learning.em import expectation_maximisation
from hmmcore.learning.fit import Stopping
from hmmcore.learning.rows import EMISSION, START, Rows, split_moves, with_rows
from hmmcore.learning.update import Frozen, Prior, Update
from hmmcore.model import HMM
from hmmcore.support.arrays import Floats
from hmmcore.support.threads import thread_map


@dataclass(frozen=True, eq=False)
class PartsFit(Generic[Name]):
    """Learned parts, and how they were reached.

    Attributes:
        parts: The models by name, ready to `join`.
        log_likelihood: Of the data, each sequence under its own pattern of these parts.
        history: The objective at the start, and after each update.
        converged: Whether the last update gained less than `tol`.
    """

    parts: dict[Name, HMM]
    log_likelihood: float
    history: Floats
    converged: bool

    def __repr__(self) -> str:
        ending = "converged after" if self.converged else "not converged after"
        return (
            f"<PartsFit: {len(self.parts)} parts, log-likelihood {self.log_likelihood:.3f}, "
            f"{ending} {len(self.history) - 1} updates>"
        )


def fit_parts(
    data: Any,
    patterns: Pattern | Iterable[Pattern | Hashable],
    parts: Mapping[Name, HMM],
    max_iter: int = 100,
    tol: float | None = 1e-6,
    *,
    best_path: bool = False,
    pseudocount: float | Prior = 0.0,
    frozen: Collection[Name] = (),
    weights: ArrayLike | None = None,
    threads: int | None = None,
) -> PartsFit[Name]:
    """Learn parts from sequences whose patterns are known, as words are from transcripts.

    A part is learned once, from every use in every pattern. The patterns' own probabilities stay.
    The arguments are those of `baum_welch`, but for these:

    Args:
        patterns: One `Pattern` for all the sequences, or a pattern or a part's name for each.
        parts: The models to start from, by name. Their zeros stay zero.
        best_path: Whether to count along the best paths alone, as `viterbi_training` does.
        pseudocount: A number, or a `Prior` of numbers.
        frozen: The names of parts to leave as they are.

    Example:
        >>> from hmmcore import left_to_right_model, series
        >>> parts = {name: left_to_right_model(1, "xy", end=True) for name in "ab"}
        >>> transcripts = [series("a", "b"), series("b", "a"), "a"]
        >>> fit = fit_parts([list("xxyy"), list("yxx"), list("xx")], transcripts, parts)
        >>> fit.parts["a"].emission.round(2).tolist()
        [[1.0, 0.0]]
    """
    if is_bag(data) or isinstance(data, Likelihoods):
        raise InputError("fit_parts needs observations in memory, not a Dask bag or Likelihoods")
    stopping, stack = Stopping(max_iter, tol), Stack(parts)
    template = _side_by_side(stack)
    problem = training_problem(template, training_sequences(data, template), None, weights)
    tied = _TiedData(stack, problem, _each_pattern(patterns, len(problem.data)), threads)
    update = Update(template, _prior(pseudocount, stack), _frozen(frozen, stack))
    ascent = expectation_maximisation(update.initial, tied, update, stopping, best_path=best_path)

    score = tied.total(counting.log_likelihood, ascent.estimate) if best_path else ascent.score
    _, moves, *emission = ascent.estimate
    learned, entries = {}, _entries(stack)
    for name, part in parts.items():
        place, entry = stack.places[name], entries[name]
        own = np.column_stack((moves[place, place], moves[place, template.n_states :]))  # Any end.
        learned[name] = with_rows(part, [moves[entry, place], own, *(a[place] for a in emission)])
    return PartsFit(learned, score, np.array(ascent.history), stopping.converged(ascent.history))


def _entries(stack: Stack) -> dict[Hashable, int]:
    """Return the entry state of each part."""
    return {name: entry for entry, name in enumerate(stack.parts, stack.n_states)}


def _side_by_side(stack: Stack) -> HMM:
    """Return the model that holds each parameter of the parts once."""
    n_parts = len(stack.parts)
    size, transition = stack.n_states + n_parts, np.pad(stack.transition, (0, n_parts))
    for name, entry in _entries(stack).items():
        transition[entry, stack.places[name]] = stack.start[stack.places[name]]
    # An entry state never emits, but it needs a valid row.
    emission = [np.concatenate((array, array[[0] * n_parts])) for array in stack.emission]
    return stack.like.replace(
        start=np.full(size, 1 / size),
        transition=transition,
        end=None if stack.end is None else np.pad(stack.end, (0, n_parts)),
        emission=stack.like.with_emission_parameters(emission),
        states=None,
    )


class _TiedData:
    """Sequences that are counted under their own joined models, into `_side_by_side`'s layout."""

    def __init__(
        self, stack: Stack, problem: Problem, patterns: list[Pattern], threads: int | None
    ) -> None:
        members = defaultdict(list)
        for sequence, pattern in enumerate(patterns):
            members[pattern].append(sequence)
        self._stack, self._threads, self._groups = stack, threads, []
        for pattern, chosen in members.items():
            weights = None if problem.weights is None else problem.weights[chosen]
            own = replace(problem, data=problem.data[chosen], weights=weights)
            self._groups.append((Wiring(pattern, stack), own, chosen))

    def total(self, measure: Measure[Result], rows: Rows) -> Result:
        _, moves, *emission = rows
        transition, end = split_moves(moves)
        n_states = self._stack.n_states
        start = transition[n_states:, :n_states].sum(axis=0)

        def run(group: tuple[Wiring, Problem, list[int]]) -> Result:
            wiring, problem, chosen = group
            own = [array[wiring.source] for array in emission]
            joined = problem.under(*wiring.chain(start, transition, end), own)
            try:
                return measure(joined, self._threads)
            except ImpossibleSequenceError as error:
                sequence = chosen[error.sequence]
                message = f"sequence {sequence} is too short for its pattern, or impossible in it"
                raise ImpossibleSequenceError(message, sequence, error.position) from None

        results: Any = thread_map(run, self._groups, self._threads)
        gives_counts = measure in (counting.expect, counting.count_best_paths)
        return cast(Result, self._pooled(results, rows) if gives_counts else sum(results))

    def _pooled(self, results: Iterable[Counts], rows: Rows) -> Counts:
        """Add the counts of every use of a part, in every group, to those of the part."""
        size, score = len(rows[START]), 0.0
        start, end, transition = np.zeros(size), np.zeros(size), np.zeros((size, size))
        emission = tuple(map(np.zeros_like, rows[EMISSION:]))
        for (wiring, _, _), counts in zip(self._groups, results, strict=True):
            starts, inside, ends = wiring.share_out(counts.start, counts.transition, counts.end)
            for use, place in wiring.uses:
                start[place] += starts[use]
                transition[place, place] += inside[use, use]
                end[place] += ends[use]
                for total, array in zip(emission, counts.emission, strict=True):
                    total[place] += array[use]
            score += counts.log_likelihood
        for name, entry in _entries(self._stack).items():
            transition[entry, self._stack.places[name]] = start[self._stack.places[name]]
        return Counts(start, transition, end, emission, score)


def _each_pattern(patterns: Pattern | Iterable[Pattern | Hashable], count: int) -> list[Pattern]:
    if isinstance(patterns, Pattern | str) or not isinstance(patterns, Iterable):
        return [as_pattern(patterns)] * count
    if len(found := list(map(as_pattern, patterns))) != count:
        raise InputError(f"there are {len(found)} patterns for {count} sequences")
    return found


def _prior(pseudocount: float | Prior, stack: Stack) -> Prior:
    """Return pseudocounts in which the entry states' moves get those of the start."""
    prior = pseudocount if isinstance(pseudocount, Prior) else Prior(*[pseudocount] * 3)
    start, moves = (0.0 if each is None else each for each in (prior.start, prior.transition))
    if np.ndim(start) or np.ndim(moves):
        raise InputError("the pseudocounts of parts must be numbers, not arrays")
    by_row = [[moves]] * stack.n_states + [[start]] * len(stack.parts)
    return Prior(None, np.array(by_row), prior.emission)


def _frozen(names: Collection[Hashable], stack: Stack) -> Frozen:
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, Collection) or not set(names) <= stack.parts.keys():
        raise InputError(f"frozen must list names of parts, not {names!r}")
    entries = _entries(stack)
    states = [state for name in names for state in range(stack.n_states)[stack.places[name]]]
    return Frozen(
        start=True,
        transition=states + [entries[name] for name in names],
        emission=states + list(entries.values()),
    )

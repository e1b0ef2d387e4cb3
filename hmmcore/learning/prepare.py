"""The learners' way in: from a caller's arguments to a model to fill in, and encoded data."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from hmmcore.emissions.columns import Labels
from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.errors import InputError
from hmmcore.learning.data import (
    LocalData,
    TrainingData,
    is_bag,
    require_moves,
    training_problem,
    training_sequences,
)
from hmmcore.learning.templates import Outline, Symbols
from hmmcore.model import HMM


def prepare(
    data: Any,
    initial: HMM | Labels,
    *,
    symbols: Symbols,
    end: bool,
    clusters: int | None,
    allowed: Any,
    weights: ArrayLike | None,
    threads: int | None,
) -> tuple[HMM, TrainingData]:
    """Return the model to fill in (a flat one, if `initial` is not a model), and the data."""
    if isinstance(initial, Mapping):
        raise InputError("parts are learned by fit_parts; no other learner ties parameters")
    if isinstance(initial, str):
        raise InputError(f"initial must be a model, a number of states or a list, not {initial!r}")
    if isinstance(initial, HMM) and (symbols is not None or end or clusters is not None):
        raise InputError("a model to start from already gives the symbols, the end and clusters")
    plan = initial if isinstance(initial, HMM) else Outline(initial, symbols, end, clusters)
    if is_bag(data):
        from hmmcore.learning.bags import prepare_bag  # Dask is optional, and slow to import.

        return prepare_bag(data, plan, allowed, weights)

    sequences = None
    if not isinstance(data, Likelihoods):
        data = sequences = training_sequences(data, plan if isinstance(plan, HMM) else symbols)
    template = plan if isinstance(plan, HMM) else plan.template(sequences)
    problem = training_problem(template, data, allowed, weights)
    require_moves(problem.data.lengths, template)
    return template, LocalData(problem, threads)

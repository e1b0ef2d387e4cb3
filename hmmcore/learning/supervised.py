"""Learning from sequences whose states are known: count, and divide."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.columns import Labels, is_soft
from hmmcore.engine.inference.counting import Counts
from hmmcore.errors import InputError
from hmmcore.learning.counts import count_labelled
from hmmcore.learning.data import is_bag, per_sequence, require_moves, training_sequences
from hmmcore.learning.templates import Outline, Symbols
from hmmcore.learning.update import Frozen, Prior, reestimate
from hmmcore.model import HMM
from hmmcore.names import Alphabet, is_missing
from hmmcore.sequences import Sequences
from hmmcore.support.repeats import without_repeats


def fit_supervised(
    data: Any,
    state_sequences: Any,
    template: HMM | None = None,
    *,
    pseudocount: float | Prior = 0.0,
    states: Labels | None = None,
    symbols: Symbols = None,
    end: bool = False,
    frozen: Frozen | None = None,
    weights: ArrayLike | None = None,
) -> HMM:
    """Return the model under which labelled sequences are most probable.

    Args:
        data: `Sequences`, a list of lists, arrays or DataFrames, or one sequence.
        state_sequences: The state of every step, in the same form.
        template: A model that gives the kind of emission, the names, and the parameters that are
            zero. Without it, nothing is ruled out.
        pseudocount: Added to every count, so that what was not seen is not impossible.
        states: The names or the number of the states; by default, one for each label in the data.
        symbols: What the observations are, as in `baum_welch`.
        end: Whether to learn end probabilities.
        frozen: Rows that keep the template's values.
        weights: How many times each sequence counts.

    A row with no counts stays as in the template, or else uniform.

    Example:
        >>> model = fit_supervised("the cat", "ccv-cvc")
        >>> model.states, model.transition[1].tolist()
        (('-', 'c', 'v'), [0.0, 0.3333333333333333, 0.6666666666666666])
    """
    if is_bag(data):
        raise InputError("fit_supervised needs its data in memory, not in a Dask bag")
    if template is not None and not isinstance(template, HMM):
        raise InputError("the template must be one model; parts are learned by fit_parts")
    data = training_sequences(data, symbols if template is None else template)
    try:
        labels = Sequences(per_sequence(state_sequences, data))
    except InputError as error:
        raise InputError(f"the states must be grouped as the data are: {error}") from None
    if template is None:
        named = _states_in(labels) if states is None else states
        template = Outline(named, symbols, end).template(data)
    elif states is not None or symbols is not None or end:
        raise InputError("a template already gives the states, the symbols and whether to end")
    require_moves(data.lengths, template)

    # Under flat emissions a soft code counts as much as its weight, whatever the template emits.
    counter = template
    if is_soft(data.values):
        flat = [np.full(a.shape, 1 / a.shape[-1]) for a in template.emission_parameters]
        counter = template.replace(emission=template.with_emission_parameters(flat))
    counts = count_labelled(counter, data, labels, weights=weights)
    _require_possible(template, counts)
    return reestimate(template, counts, pseudocount, frozen)


def _states_in(labels: Sequences) -> Labels | Alphabet:
    """Return a state for each label. Numbers are indices only if they run 0, 1, 2 and so on."""
    values = labels.values
    if values.ndim == 1 and values.dtype.kind in "biufO":
        kept = without_repeats(values)[0].tolist()
        if all(isinstance(label, Real) or is_missing(label) for label in kept):
            numbers = sorted({label for label in kept if not is_missing(label)})
            if any(number % 1 for number in numbers):
                raise InputError("the labels are fractions; a state's name is a word or whole")
            if numbers != list(range(len(numbers))):
                return list(map(int, numbers))
    return Alphabet.found_in("state", labels)


def _require_possible(template: HMM, counts: Counts) -> None:
    """Refuse counts of anything that the template rules out."""
    streams = zip(template.emission_parameters, counts.emission, strict=True)
    for name, parameter, seen in (
        ("start", template.start, counts.start),
        ("transition", template.transition, counts.transition),
        ("end", template.end, counts.end),
        *(("emission", *pair) for pair in streams),
    ):
        if parameter is not None and len(places := np.argwhere((parameter == 0) & (seen > 0))):
            entry = f"{name}{places[0].tolist()}"
            raise InputError(f"the labelled data use {entry}, which is zero in the template")

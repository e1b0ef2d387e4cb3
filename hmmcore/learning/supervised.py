"""Learning from sequences whose states are known: count, and divide."""

from typing import Any

import numpy as np

from hmmcore.builders import Labels
from hmmcore.engine.inference.counting import Counts
from hmmcore.errors import InputError
from hmmcore.learning.counts import count_labelled, per_sequence
from hmmcore.learning.templates import alphabet, require_steps, uniform_model
from hmmcore.learning.update import Frozen, Prior, reestimate, rows_of
from hmmcore.model import HMM
from hmmcore.sequences import Sequences, as_sequences


def fit_supervised(
    data: Any,
    state_sequences: Any,
    template: HMM | None = None,
    *,
    pseudocount: float | Prior = 0.0,
    states: Labels | None = None,
    symbols: Labels | None = None,
    end: bool = False,
    frozen: Frozen | None = None,
) -> HMM:
    """Return the model under which labelled sequences are most probable.

    Args:
        data: `Sequences`, a list of lists or arrays, or one sequence.
        state_sequences: The state of every step, in the same form.
        template: A model that gives the kind of emission, the names, and the parameters that are
            zero. Without it, the model has a plain emission matrix and nothing is ruled out.
        pseudocount: Added to every count, so that what was not seen is not impossible.
        states: The names or the number of the states; by default, those in the data.
        symbols: The same for the symbols.
        end: Whether to learn end probabilities.
        frozen: Rows that keep the template's values.

    A row with no counts stays as in the template, or else uniform.

    Example:
        >>> model = fit_supervised("the cat", "ccv-cvc")
        >>> model.states, model.transition[1].tolist()
        (('-', 'c', 'v'), [0.0, 0.3333333333333333, 0.6666666666666666])
    """
    data = as_sequences(data)
    labels = Sequences(per_sequence(state_sequences, data))
    require_steps(len(data.values))
    if template is None:
        template = uniform_model(
            alphabet("state", states, labels), alphabet("symbol", symbols, data), end
        )
    elif states is not None or symbols is not None or end:
        raise InputError("a template already gives the states, the symbols and whether to end")

    # Under flat emissions a soft code counts as much as its weight, whatever the template emits.
    flat = [np.full(a.shape, 1 / a.shape[-1]) for a in template.emission_parameters]
    counter = template.replace(emission=template.with_emission_parameters(flat))
    counts = count_labelled(counter, data, labels)
    _check_allowed(template, counts)
    return reestimate(template, counts, pseudocount, frozen)


def _check_allowed(template: HMM, counts: Counts) -> None:
    end = template.end is not None
    pairs = zip(rows_of(template, end=end), rows_of(counts, end=end), strict=True)
    for i, (allowed, seen) in enumerate(pairs):
        if len(forbidden := np.argwhere((allowed == 0) & (seen > 0))):
            name, place = ("start", "transition", "emission")[min(i, 2)], forbidden[0].tolist()
            if name == "transition" and place[1] == template.n_states:
                name, place = "end", place[:1]
            raise InputError(f"the labelled data use {name}{place}, which is zero in the template")

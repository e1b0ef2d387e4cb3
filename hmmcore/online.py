"""Filtering a stream, one observation at a time."""

import math
from collections import deque
from typing import Any

import numpy as np

from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.engine.inference.posteriors import one_more_step
from hmmcore.engine.kernels.operands import padded
from hmmcore.errors import ImpossibleSequenceError, InputError
from hmmcore.model import HMM
from hmmcore.results import Forecast
from hmmcore.sequences import Sequences
from hmmcore.support.arrays import Floats


class OnlineFilter:
    """P(state now | the observations so far), in constant memory however long the stream runs.

    Nothing underflows, so a state that has been implausible for any time can still return.

    Attributes:
        probabilities: (N,) The filtered posterior; before any observation, the model's `start`.
        log_likelihood: Of the observations so far, which are not taken to have ended.
        n_steps: How many there have been.

    Example:
        >>> umbrella = HMM([0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]])
        >>> online = OnlineFilter(umbrella)
        >>> [round(online.update(symbol).item(0), 3) for symbol in (0, 0, 1)]
        [0.818, 0.883, 0.191]
    """

    def __init__(self, model: HMM) -> None:
        self.model = model
        self.probabilities = model.start
        self.log_likelihood, self.n_steps = 0.0, 0
        self._carry = np.zeros((1, 2, padded(model.n_states)))
        self._context: deque[Any] = deque(maxlen=getattr(model.emission, "memory", 0))

    def update(self, observation: Any, *, allowed: Any = None) -> Floats:
        """Take the next observation, and return the new `probabilities`.

        Args:
            observation: One step of a sequence, `None` if it is missing, or `Likelihoods` of one
                step. If it is refused, the filter stays as it was.
            allowed: A state, or several, to which this step is limited.
        """
        x: Sequences | Likelihoods[Any]
        if own := isinstance(observation, Likelihoods):
            x = observation
            if len(x.rows.values) != 1 or x.many:
                raise InputError("an update takes the likelihoods of exactly one step")
            limits = None if allowed is None else [allowed]
        else:
            x = Sequences.single([*self._context, observation])
            x.origin = self.n_steps - len(self._context)
            limits = None if allowed is None else [[None] * len(self._context) + [allowed]]

        problem, carry = self.model.problem(x, limits), self._carry.copy()
        probabilities, log_scale = one_more_step(problem, carry, first=not self.n_steps)
        if log_scale == -math.inf:
            message = f"the observation at position {self.n_steps} is impossible under this model"
            raise ImpossibleSequenceError(message, 0, self.n_steps)
        self._carry, self.probabilities = carry, probabilities
        self.log_likelihood += log_scale
        self.n_steps += 1
        self._context.append(None if own else observation)
        return self.probabilities

    def forecast(self, steps: int = 1) -> Forecast:
        """Return the `Forecast` of the states and symbols of the next `steps`."""
        model = self.model
        next_step = self.probabilities @ model.transition if self.n_steps else model.start
        history = model.problem(list(self._context)).data.values if self._context else None
        return model._forecast(next_step, history, steps)

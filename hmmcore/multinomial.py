"""The interface of numpy-ml's `MultinomialHMM`, for programs and courses that are written to it."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.builders import random_model
from hmmcore.errors import InputError
from hmmcore.learning.em import baum_welch
from hmmcore.model import HMM, Seed
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences, as_array, as_sequences
from hmmcore.support import checks
from hmmcore.support.arrays import Array, Floats

MAX_UPDATES = 1000
RESTARTS = 10


class MultinomialHMM:
    """A mutable model whose methods and names are those of numpy-ml.

    Args:
        A: (N, N) Transition probabilities.
        B: (N, V) Emission probabilities.
        pi: (N,) Start probabilities; by default uniform.
        eps: Accepted and not needed: a probability of zero is handled exactly.
        seed: Seed of `generate` and `fit`.

    Example:
        >>> hmm = MultinomialHMM([[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]])
        >>> hmm.decode([0, 1, 2])[0]
        [1, 0, 0]
    """

    def __init__(
        self,
        A: ArrayLike | None = None,
        B: ArrayLike | None = None,
        pi: ArrayLike | None = None,
        eps: float | None = None,
        seed: Seed = 0,
    ) -> None:
        self.A, self.B, self.pi = (
            None if values is None else checks.weights(name, values).copy()
            for name, values in (("A", A), ("B", B), ("pi", pi))
        )
        self.eps = eps
        self.O: Any = None
        self.I: int | None = None
        self.T: int | None = None
        self._symbols: Sequence[Hashable] | None = None
        self._rng = checks.generator(seed)

    @property
    def N(self) -> int | None:
        """The number of states."""
        return None if self.A is None else len(self.A)

    @property
    def V(self) -> int | None:
        """The number of symbols."""
        return None if self.B is None else int(np.shape(self.B)[-1])

    @property
    def model(self) -> HMM:
        """The `HMM` of the present parameters."""
        if self.A is None or self.B is None:
            raise InputError("the model has no parameters yet: give A and B, or call fit")
        start = np.ones(len(self.A)) / len(self.A) if self.pi is None else self.pi
        return HMM(start, self.A, self.B, symbols=self._symbols)

    def generate(
        self, n_steps: int, latent_state_types: Sequence[Hashable], obs_types: Sequence[Hashable]
    ) -> tuple[Array, Array]:
        """Draw a sequence, and return its states and its observations by the given labels."""
        model = self.model.replace(symbols=None)
        named = model.replace(states=latent_state_types, symbols=obs_types)
        sample = model.sample(n_steps, self._rng)
        return np.array(named.states)[sample.states], np.array(named.symbols)[sample.symbols]

    def log_likelihood(self, O: ArrayLike) -> float:
        """Return log P(O) for one sequence of shape (T,) or (1, T)."""
        return float(self.model.log_likelihood(_one_sequence(O)))

    def decode(self, O: ArrayLike) -> tuple[list[int], float]:
        """Return the most probable path, and its probability together with O.

        That is below the smallest float after some hundreds of steps; `model.viterbi(O).log_prob`
        is its logarithm.
        """
        path = self.model.viterbi(_one_sequence(O))
        return path.states.tolist(), float(np.exp(path.log_prob))

    def fit(
        self,
        O: Any,
        latent_state_types: Sequence[Hashable],
        observation_types: Sequence[Hashable],
        pi: ArrayLike | None = None,
        tol: float = 1e-5,
        verbose: bool = False,
    ) -> tuple[Floats, Floats, Floats]:
        """Learn from the rows of O by Baum-Welch, and return A, B and pi.

        It starts from A and B if the model has them, and else from several random starts. O holds
        the labels in `observation_types` or, if it has other values, their indices; the model then
        reads the same kind.
        """
        data = Sequences(O) if np.ndim(O[:1]) == 2 else as_sequences(O)
        shape = len(latent_state_types), len(observation_types)
        try:
            Alphabet.checked("symbol", shape[1], observation_types).encode(data)
            symbols = list(observation_types)
        except InputError:
            if data.values.dtype.kind not in "iuf":
                raise
            symbols = None

        given = shape == (self.N, self.V)
        initial = self.model if given else random_model(*shape, self._rng)
        if pi is not None or not given:
            initial = initial.replace(start=np.ones(shape[0]) / shape[0] if pi is None else pi)
        initial, restarts = initial.replace(symbols=symbols), None if given else RESTARTS
        fit = baum_welch(data, initial, MAX_UPDATES, tol, self._rng, restarts=restarts)
        if verbose:
            for epoch, log_likelihood in enumerate(fit.history):
                print(f"epoch {epoch}: log-likelihood {log_likelihood:.5f}")

        model, self._symbols = fit.model, symbols
        self.O, self.I, self.T = O, len(data), int(data.lengths.max())
        self.A, self.B, self.pi = A, B, start = (
            model.transition.copy(),
            model.emission.copy(),
            model.start.copy(),
        )
        return A, B, start


def _one_sequence(O: ArrayLike) -> Array:
    x = as_array(O)
    return x[0] if x.ndim == 2 and len(x) == 1 else x

"""From features to symbols: codebooks, and for a large corpus a linear discriminant before them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from applications.recognition.quantiser import Quantiser
from applications.speech.features import ENERGY, LOUD_DB, N_FEATURES, STREAMS
from applications.speech.spectrum import Frames
from hmmcore import InputError, Sequences
from hmmcore.support import Ints

# Finer codes separate more sounds, once there are frames enough to count them.
FEW_CODES, MANY_CODES, MANY_FRAMES = (128, 128, 128, 32), (512, 256, 128, 32), 120_000
QUIET_SHARE = 0.15  # Of the quiet frames, codebooks see this many: silence needs few codes.
MAX_FRAMES = 150_000  # Enough to fit codebooks or a discriminant.

N_CONTEXT, CONTEXT_STEP = 5, 4  # The discriminant sees this many frames together, this far apart.
N_DIRECTIONS, N_BOOKS = 36, 3  # Its directions are dealt out to codebooks,
FINEST_CODES = (512, 512, 512, 128, *[512] * N_BOOKS)  # which follow those of `STREAMS`.


@dataclass(frozen=True, eq=False)
class Coder:
    """Turns features into soft codes.

    Attributes:
        discriminant: (39 C, D) Weights that give D more features from those of C frames: the
            directions in which the words' states differ most. D may be 0.
    """

    quantiser: Quantiser
    discriminant: Frames

    @classmethod
    def fit(cls, frames: Sequences, rng: np.random.Generator) -> Self:
        """Learn a codebook for each of `STREAMS`."""
        sizes = MANY_CODES if len(frames.values) >= MANY_FRAMES else FEW_CODES
        return cls(_codebooks(frames.values, STREAMS, sizes, rng), no_discriminant())

    @classmethod
    def fit_to_states(cls, frames: Sequences, states: Ints, rng: np.random.Generator) -> Self:
        """Learn a discriminant of the frames' states too. Frames of state -1 are left out."""
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        steps = np.sort(rng.permutation(np.flatnonzero(states >= 0))[:MAX_FRAMES])
        analysis = LinearDiscriminantAnalysis(solver="eigen", shrinkage=1e-4)
        analysis.fit(_with_context(frames, steps, N_CONTEXT).astype(np.float64), states[steps])
        discriminant = analysis.scalings_[:, :N_DIRECTIONS].astype(np.float32)

        added = range(N_FEATURES, N_FEATURES + N_DIRECTIONS)
        streams = [*STREAMS, *(added[i::N_BOOKS] for i in range(N_BOOKS))]
        extended = _extended(frames, discriminant)
        return cls(_codebooks(extended, streams, FINEST_CODES, rng), discriminant)

    @property
    def sizes(self) -> list[int]:
        """The number of codes in each stream."""
        return [len(book.centres) for book in self.quantiser.books]

    def encode(self, features: Iterable[Frames]) -> Sequences:
        """Return the soft codes of each recording."""
        frames = Sequences(features)
        return self.quantiser.encode(frames.with_values(_extended(frames, self.discriminant)))

    def to_dict(self) -> dict[str, Any]:
        """Return a tree that `hmmcore.storage` can save."""
        return {"quantiser": self.quantiser.to_dict(), "discriminant": self.discriminant}

    @classmethod
    def from_dict(cls, tree: dict[str, Any]) -> Self:
        """Rebuild from `to_dict`."""
        quantiser = Quantiser.from_dict(tree["quantiser"])
        discriminant = tree["discriminant"].astype(np.float32)
        n_context = max(len(discriminant) // N_FEATURES, 1)
        shape = (n_context * N_FEATURES, len(quantiser.mean) - N_FEATURES)
        if discriminant.shape != shape or not np.isfinite(discriminant).all():
            raise InputError("the parts of the recogniser do not fit together")
        return cls(quantiser, discriminant)


def no_discriminant() -> Frames:
    """Return the discriminant that adds no features."""
    return np.empty((N_CONTEXT * N_FEATURES, 0), np.float32)


def _codebooks(
    values: Frames, streams: Iterable[range], sizes: Iterable[int], rng: np.random.Generator
) -> Quantiser:
    # This imports scikit-learn, which takes longer than recognising a word may.
    from applications.recognition.codebook import Codebook

    seen = (values[:, ENERGY] > LOUD_DB) | (rng.random(len(values)) < QUIET_SHARE)
    sample = values.take(rng.permutation(np.flatnonzero(seen))[:MAX_FRAMES], axis=0)
    seed = int(rng.integers(1 << 31))
    codebook = Codebook(list(sizes), streams=list(streams), standardize=False, random_state=seed)
    return codebook.fit([sample]).quantiser_


def _extended(frames: Sequences, discriminant: Frames) -> Frames:
    if not discriminant.size:
        return frames.values
    steps = np.arange(len(frames.values))
    blocks = np.array_split(steps, 1 + len(steps) // 4096)
    weights = discriminant.astype(float)  # See `Frames` for why.
    n_context = len(weights) // N_FEATURES
    added = np.concatenate(
        [(_with_context(frames, b, n_context) @ weights).astype(np.float32) for b in blocks]
    )
    return np.hstack((frames.values, added))


def _with_context(frames: Sequences, steps: Ints, n_context: int) -> Frames:
    """Return a row for each step: its features beside those of its neighbours in the recording."""
    after = frames.offsets.searchsorted(steps, "right")[:, None]
    near = steps[:, None] + CONTEXT_STEP * (np.arange(n_context) - n_context // 2)
    near = np.clip(near, frames.offsets[after - 1], frames.offsets[after] - 1)
    return np.asarray(frames.values[near].reshape(len(steps), -1))

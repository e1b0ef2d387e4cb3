"""The parts of a recogniser in a file, and the way from format 1 to them."""

from typing import Any

import numpy as np

from applications.speech.coder import Coder, no_discriminant
from applications.speech.confidence import Calibration
from applications.speech.features import features
from applications.speech.parts import (
    BACKGROUND,
    NOISE,
    SILENCE,
    Parts,
    count_codes,
    emitting,
    ergodic_chain,
    first_guess,
    vocabulary,
    with_counts,
    with_other,
)
from applications.speech.variations import N_NOISES, made_up_noises
from hmmcore import HMM, InputError, Sequences


def parts_to_dict(parts: Parts) -> dict[str, Any]:
    """Return a tree that `hmmcore.storage` can save."""
    return {
        name: {
            "start": part.start,
            "transition": part.transition,
            "end": part.end,
            "emission": np.hstack(part.emission_parameters).astype(np.float32),
        }
        for name, part in parts.items()
    }


def parts_from_dict(tree: dict[str, Any], sizes: list[int]) -> Parts:
    """Rebuild from `parts_to_dict`, for codebooks of these sizes."""
    sound = BACKGROUND.keys() <= tree.keys() and len(vocabulary(tree)) >= 2
    for part in tree.values():
        sound &= part["emission"].shape[1:] == (sum(sizes),) and part["emission"].min() > 0
        sound &= part["end"] is not None
    if not sound:
        raise InputError("the parts of the recogniser do not fit together")
    return {
        name: emitting(HMM(p["start"], p["transition"], None, p["end"]), sizes, p["emission"])
        for name, p in tree.items()
    }


def from_format_1(tree: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a recogniser that has only words, each between two states for its margins.

    It knows nothing of silence and noise, so it learns them here from made-up sounds.
    """
    coder = Coder.from_dict({"quantiser": tree["quantiser"], "discriminant": no_discriminant()})
    old, sizes = tree["classes"], coder.sizes
    # The last codes of a stream have no column if training never met them.
    tables = zip(old["emission"], sizes, strict=True)
    widened = [np.pad(t, ((0, 0), (0, 0), (0, n - t.shape[2])), "minimum") for t, n in tables]
    emissions = np.concatenate(widened, axis=2)
    parts = {}
    for word, moves, rows in zip(old["labels"], old["transition"], emissions, strict=True):
        inner = moves[1:-1, 1:-1]
        first, last = np.eye(len(inner))[[0, -1]]
        chain = HMM(first, inner, None, last * (1 - inner[-1, -1]))
        parts[word] = emitting(chain, sizes, rows[1:-1])

    parts |= _background(coder)
    quiet = np.vstack((np.hstack(parts[SILENCE].emission_parameters), emissions[0, 0]))
    parts[SILENCE] = emitting(ergodic_chain(len(quiet)), sizes, quiet)
    return {
        "coder": coder.to_dict(),
        "parts": parts_to_dict(with_other(parts)),
        "calibration": vars(Calibration(threshold=-3.0)),
        "trained_on": tree["trained_on"],
    }


def _background(coder: Coder) -> Parts:
    frames = Sequences(map(features, made_up_noises(N_NOISES, np.random.default_rng(0))))
    parts = {name: ergodic_chain(BACKGROUND[name]) for name in (SILENCE, NOISE)}
    states = first_guess(parts, frames, [(NOISE,)] * len(frames))
    counts = count_codes(parts, coder.sizes, coder.encode(frames), states)
    return with_counts(parts, coder.sizes, counts)

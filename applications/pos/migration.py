"""Opening taggers of format version 1, whose clues were hashed differently on each processor."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from applications.pos.guesser import learn_weights
from applications.pos.lexicon import Lexicon
from applications.pos.settings import Settings
from applications.pos.states import States
from applications.pos.variants import OPENERS
from hmmcore.support import Floats


def relearn_guesser(content: dict[str, Any]) -> dict[str, Any]:
    """Replace the guesser with one learned from the file's own counts of words and tags.

    The old hashes are never read, so it does not matter which processor made them. All that the
    file lacks is which occurrences of a word opened a sentence, and its transitions estimate that.
    """
    settings, lexicon = Settings(**content["settings"]), Lexicon.from_dict(content["lexicon"])
    if not settings.guess:
        return content
    states = States.from_dict(content["states"], lexicon, settings)
    counts = lexicon.counts[:-1].tocoo()
    capital = np.array([word[:1].isupper() for word in lexicon.words])
    state = states.table[states.classify(lexicon.words)[counts.row], counts.col]
    chance = capital[counts.row] * _opening_shares(states)[state]
    opened = np.random.default_rng(0).binomial(counts.data, chance)
    parts = [
        csr_array((part, counts.coords), counts.shape) for part in (counts.data - opened, opened)
    ]
    initial = np.repeat([False, True], len(lexicon.words))
    guesser = learn_weights([*lexicon.words] * 2, initial, vstack(parts, "csr"), lexicon)
    return content | {"guesser": guesser}


def _opening_shares(states: States) -> Floats:
    """Return how often each state opened a sentence, alone or after a quotation mark or bracket."""
    first = states.pairs[[-1]].toarray()[0, :-1] / np.maximum(states.totals, 1)
    opener = np.array([False, False, *(word in OPENERS for word in states.words)])[states.classes]
    second = (first * opener) @ states.pairs[:-1, :-1] / np.maximum(states.totals, 1)
    return np.asarray(np.minimum(first + second, 1))

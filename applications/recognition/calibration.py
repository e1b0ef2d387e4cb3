"""Making probabilities honest.

An HMM treats every step as fresh evidence, but neighbouring steps say much the same, so its
likelihood ratios are far too large. One factor on the log-likelihoods, chosen on sequences that
the models have not seen, corrects that. The method is known as temperature scaling.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from applications.recognition.background import Background
from applications.recognition.class_models import ClassModels, log_posteriors
from applications.recognition.class_training import Style
from applications.recognition.held_out import N_FOLDS
from hmmcore import Sequences
from hmmcore.support import Floats, Ints

MIN_SHARPNESS = 1e-4


def calibrated(
    fitted: ClassModels,
    styles: list[Style],
    data: Sequences,
    classes: Ints,
    folds: Ints,
    sample: Ints,
    threads: int | None,
) -> ClassModels:
    """Fit the sharpness and the background, scoring a sample by models that lack its fold."""
    scores, chosen = [], []
    for fold in range(N_FOLDS):
        held = sample[(folds[sample] == fold) & np.isin(classes[sample], classes[folds != fold])]
        if len(held):
            blind = replace(fitted, models=tuple(style.without(fold) for style in styles))
            scores.append(blind.log_likelihoods(data[held], threads))
            chosen.append(held)
    if scores:
        sample, table = np.concatenate(chosen), np.vstack(scores)
        sharpness = _best_sharpness(table, classes[sample], fitted.priors)
    else:  # Nothing can be held out, so be cautious: a whole sequence counts as one step.
        table = fitted.log_likelihoods(data[sample], threads)
        sharpness = 1 / float(data.lengths.mean())
    background = Background.fit(data, fitted.symbols.sizes, data[sample], table.max(axis=1))
    return replace(fitted, sharpness=sharpness, background=background)


def _best_sharpness(log_likelihoods: Floats, classes: Ints, priors: Floats) -> float:
    """Return the factor under which the true classes of held-out sequences are most probable."""
    rows = np.arange(len(classes))
    others = log_likelihoods.copy()
    others[rows, classes] = -np.inf
    rivals = others.argmax(axis=1)
    # Laplace's rule of succession: n right answers do not prove that the next one will be right.
    doubt = 1 / (len(classes) + 2)

    def loss(log_sharpness: float) -> float:
        scores = log_posteriors(log_likelihoods, priors, np.exp(log_sharpness))
        return -float(np.mean((1 - doubt) * scores[rows, classes] + doubt * scores[rows, rivals]))

    return float(np.exp(minimize_scalar(loss, bounds=(np.log(MIN_SHARPNESS), 0)).x))

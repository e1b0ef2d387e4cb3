"""Making probabilities honest.

An HMM treats every step as fresh evidence, but neighbouring steps say much the same, so its
likelihood ratios are far too large. One factor on the log-likelihoods, chosen on sequences that
the models have not seen, corrects that. The method is known as temperature scaling.
"""

import numpy as np
from scipy.optimize import minimize_scalar

from applications.recognition.class_models import log_posteriors
from hmmcore.support import Array, Floats, Ints

N_FOLDS = 3
MIN_SHARPNESS = 1e-4


def folds(classes: Ints, groups: Array | None) -> Ints:
    """Deal the sequences into folds: whole groups if there are any, or else each class in turn."""
    if groups is not None:
        return np.unique(groups, return_inverse=True)[1] % N_FOLDS
    return np.argsort(np.argsort(classes, kind="stable")) % N_FOLDS


def best_sharpness(log_likelihoods: Floats, classes: Ints, priors: Floats) -> float:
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

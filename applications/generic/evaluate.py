"""What to report of a fit: its figures, and the doubts that they raise."""

from typing import Any

import numpy as np

import hmmcore
from applications.generic.model import Learned
from applications.generic.symbols import Observations, alphabet_of, state_names
from hmmcore import HMM
from hmmcore.support import labels

MIXED = 1.05  # Chains whose R-hat is above this have not settled on one distribution.
COMMONEST, RARE = 8, 1e-3  # How many of a state's symbols to name, and none rarer than this.
EMPTY = 1e-3  # A state with a smaller share of the steps is surplus.


def parameters(model: HMM) -> dict[str, Any]:
    """Return a model's names and probabilities."""
    emission = model.emission_parameters
    return {
        "states": state_names(model),
        "symbols": alphabet_of(model),
        "start": model.start,
        "transition": model.transition,
        "end": model.end,
        "emission": emission[0] if len(emission) == 1 else list(emission),
    }


def commonest_symbols(model: HMM) -> list[str]:
    """Return each state's likeliest symbols; nothing, unless the emission is a plain matrix."""
    if not isinstance(model.emission, np.ndarray):
        return [""] * model.n_states
    names = labels(model.symbols, model.n_symbols)
    return [
        " ".join(names[i] for i in np.argsort(-row, kind="stable")[:COMMONEST] if row[i] >= RARE)
        for row in model.emission
    ]


def figures(learned: Learned, data: Observations, method: str) -> dict[str, Any]:
    """Return the figures of a fit, by the names that `--json` gives them."""
    fit = learned.fit
    found: dict[str, Any] = {
        "method": method,
        "n_states": learned.model.n_states,
        "n_symbols": learned.model.n_symbols,
        "sequences": len(data.codes),
        "steps": data.n_steps,
        "log_likelihood": fit.log_likelihood,
    }
    if isinstance(fit, hmmcore.Fit):
        found |= {"iterations": fit.n_iter, "converged": fit.converged}
    else:
        r_hat, ess = (np.concatenate(list(d.values()), axis=None) for d in (fit.r_hat, fit.ess))
        found |= {"r_hat": float(np.fmax.reduce(r_hat)), "ess": float(np.fmin.reduce(ess))}
    if method == "vb":
        assert isinstance(fit, hmmcore.VariationalFit)
        found |= {"bound": fit.bound, "occupancy": fit.occupancy}
    if learned.selection:
        found |= {"criterion": learned.selection.criterion, "selection": learned.selection.table()}
    return found


def findings(found: dict[str, Any]) -> list[str]:
    """Return the figures of a fit as sentences."""
    total = found["log_likelihood"]
    lines = [f"Log-likelihood {total:.3f} ({total / found['steps']:.4f} a step)."]
    if "converged" in found:
        updates = f"after {found['iterations']} updates"
        unfinished = f"Not converged {updates}; --max-iter allows more."
        lines.append(f"Converged {updates}." if found["converged"] else unfinished)
    if "bound" in found:
        used = f"{(found['occupancy'] >= EMPTY).sum()} of {found['n_states']} states are in use"
        lines.append(f"Evidence bound {found['bound']:.3f}; {used}.")
    if not np.isnan(found.get("ess", np.nan)):
        lines.append(f"Smallest effective sample size {found['ess']:.0f}.")
    if not np.isnan(found.get("r_hat", np.nan)):
        doubt = ": the chains disagree, so try --thin 20, or fewer states"
        lines.append(f"Largest R-hat {found['r_hat']:.3f}{doubt * (found['r_hat'] > MIXED)}.")
    return lines

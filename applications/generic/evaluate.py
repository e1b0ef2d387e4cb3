"""What to report of a fit: its figures, and the doubts that they raise."""

from typing import Any

import numpy as np

import hmmcore
from applications.generic.applying import has_streams, streams_of
from applications.generic.columns import Steps
from applications.generic.fitting import Learned
from applications.generic.typed import content_of
from hmmcore import HMM
from hmmcore.support import Floats, counted, labels

MIXED = 1.05  # Chains whose R-hat is above this have not settled on one distribution.
COMMONEST, RARE = 8, 1e-3  # How many of a state's symbols to name, and none rarer than this.
EMPTY = 1e-3  # A state with a smaller share of the steps is surplus.


def typical_observations(model: HMM) -> tuple[str, list[str]]:
    """Return a title, and for each state its commonest symbols, or its means and rates."""
    if isinstance(model.emission, np.ndarray):
        names = labels(model.symbols, model.n_symbols)
        return "commonest symbols", _commonest(names, model.emission, COMMONEST)
    if not has_streams(model):
        return "", [""] * model.n_states
    columns = []
    for (name, stream), rows in zip(
        streams_of(model).items(), model.emission_parameters, strict=True
    ):
        if isinstance(stream, list):
            cells = _commonest(labels(stream, len(stream)), rows, 1)
        else:
            cells = [
                " ± ".join(f"{n:.4g}" for n in each)
                for each in zip(*stream.summary(rows).values(), strict=True)
            ]
        columns.append([f"{name} {cell}" for cell in cells])
    return "typical observation", [", ".join(cells) for cells in zip(*columns, strict=True)]


def _commonest(names: list[str], rows: Floats, count: int) -> list[str]:
    tops = (np.argsort(-row, kind="stable")[:count] for row in rows)
    return [
        " ".join(names[i] for i in top if row[i] >= RARE)
        for top, row in zip(tops, rows, strict=True)
    ]


def figures(learned: Learned, steps: Steps, method: str) -> dict[str, Any]:
    """Return the figures of a fit, by the names that `--json` gives them."""
    fit, model = learned.fit, learned.model
    found: dict[str, Any] = {
        "method": method,
        "n_states": model.n_states,
        "n_symbols": model.n_symbols,
        "sequences": len(steps.lengths),
        "steps": steps.n_steps,
        "log_likelihood": learned.log_likelihood,
    }
    if has_streams(model):
        found["streams"] = content_of(model)["streams"]
    if isinstance(fit, hmmcore.Fit):
        found |= {"iterations": fit.n_iter, "converged": fit.converged}
        found |= {"n_parameters": fit.n_parameters, "aic": fit.aic, "bic": fit.bic}
        found |= {"starts": fit.n_starts, "starts_at_best": fit.n_reached}
    elif fit:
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
        criteria = f"AIC {found['aic']:.1f}, BIC {found['bic']:.1f}"
        lines.append(f"{criteria}, with {counted(found['n_parameters'], 'parameter')}.")
        if (starts := found["starts"]) > 1:
            doubt = "; more --restarts may find a better one" * (found["starts_at_best"] == 1)
            lines.append(
                f"{found['starts_at_best']} of {starts} starts reached this optimum{doubt}."
            )
    if "bound" in found:
        used = f"{(found['occupancy'] >= EMPTY).sum()} of {found['n_states']} states are in use"
        lines.append(f"Evidence bound {found['bound']:.3f}; {used}.")
    if not np.isnan(found.get("ess", np.nan)):
        lines.append(f"Smallest effective sample size {found['ess']:.0f}.")
    if not np.isnan(found.get("r_hat", np.nan)):
        doubt = ": the chains disagree, so try --thin 20, or fewer states"
        lines.append(f"Largest R-hat {found['r_hat']:.3f}{doubt * (found['r_hat'] > MIXED)}.")
    return lines

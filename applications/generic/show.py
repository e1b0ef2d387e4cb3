"""Models, scores and trellises on the screen."""

from typing import Any

import numpy as np

from applications.generic.applying import Applied, observed
from applications.generic.evaluate import typical_observations
from applications.generic.grids import as_text
from applications.generic.symbols import n_clusters, state_names
from applications.generic.trellis import Worked, probability_text
from applications.terminal import say, say_table
from hmmcore import HMM, Path
from hmmcore.support import Array, duration


def say_model(model: HMM) -> None:
    """Print a model's probabilities."""
    say(f"{model.replace(states=state_names(model)) if n_clusters(model) else model}\n")


def say_states(model: HMM) -> None:
    """Print each state's long-run share, mean stay and typical observations."""
    stays = map(duration, model.expected_durations())
    shares = [f"{share:.1%}" for share in model.stationary()]
    title, typical = typical_observations(model)
    rows = zip(state_names(model), shares, stays, typical, strict=True)
    say_table(["state", "long-run share", "mean stay", title], rows)


def say_scores(scores: dict[str, Array]) -> None:
    """Print a row for each sequence, and the total."""
    extra = ["unknown"] * bool(scores["unknown"].any()) + ["cluster"] * ("cluster" in scores)
    keys = ["sequence", "steps", "log_likelihood", *extra]
    rows: list[Any] = list(zip(*(scores[key].tolist() for key in keys), strict=True))
    if len(rows) > 1:
        rows.append(["total", *(scores[key].sum() if key != "cluster" else "" for key in keys[1:])])
    say_table(
        ["sequence", "steps", "log-likelihood", "per step", *extra],
        (
            [name, steps, f"{total:.6f}", f"{total / max(steps, 1):.4f}", *rest]
            for name, steps, total, *rest in rows
        ),
    )


def say_trellis(applied: Applied, tables: dict[str, Worked]) -> None:
    """Print tables with a row for each step and a column for each state."""
    if not tables:
        return
    columns = observed(applied.steps)
    texts = (as_text(each) if each.dtype == float else each.tolist() for each in columns.values())
    steps = [
        ["?" if cell in (None, "") else cell for cell in row] for row in zip(*texts, strict=True)
    ]
    headings = ["observation" if name == "value" else name for name in columns]
    for table in tables.values():
        say(table.title)
        rows = ([*step, *cells] for step, cells in zip(steps, table.cells, strict=True))
        say_table([*headings, *state_names(applied.model)], rows)
        say()
    total = applied.model.log_likelihood(applied.data[0])
    say(f"P(observations) = {probability_text(total)}, and its logarithm is {total:.6f}.")


def say_path(applied: Applied, path: Path) -> None:
    """Print a path with its probability."""
    names = state_names(applied.model)
    say(f"P(path, observations) = {probability_text(path.log_prob)}, for the path:")
    say(" ".join(names[state] for state in path.states))


def trellis_figures(tables: dict[str, Worked]) -> dict[str, Any]:
    """Return the tables' cells as `--json` gives them, if there are any."""
    return {"trellis": {key: np.exp(each.log) for key, each in tables.items()}} if tables else {}

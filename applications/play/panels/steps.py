"""The panel that steps through the algorithms on a small model."""

import json
import math
from collections.abc import Sequence

from applications.generic import parse_model, probability_text
from applications.play.exchange import Answer, Form, Table
from hmmcore import HMM, InputError, baum_welch
from hmmcore.support import Floats

MOST_NAMES = 12  # Of states, and of symbols.
MOST_STEPS = 100
UPDATES = 30


def forward(form: Form) -> Answer:
    """Fill the forward trellis, a row at a time."""
    model, x = _question(form)
    log = model.forward(x).log
    steps = [
        Answer(
            f"Step {t + 1}, {symbol}: "
            + ("start × emission" if t == 0 else "sum over the ways in, then × emission"),
            lines=_arithmetic(model, x, log, t, "({})", " + "),
            tables=[_trellis("P(observations so far, state)", model, x, log, t)],
        )
        for t, symbol in enumerate(x)
    ]
    total = probability_text(model.log_likelihood(x))
    return Answer(f"The sequence has probability {total}: the sum of the last row", steps=steps)


def viterbi(form: Form) -> Answer:
    """Fill the Viterbi trellis, a row at a time, and then follow the best path back."""
    model, x = _question(form)
    path, log = model.viterbi(x), model.viterbi_trellis(x).log
    caption = "P(observations so far, best path to the state)"
    steps = [
        Answer(
            f"Step {t + 1}, {symbol}: "
            + ("start × emission" if t == 0 else "the best way in, then × emission"),
            lines=_arithmetic(model, x, log, t, "max({})", ", "),
            tables=[_trellis(caption, model, x, log, t)],
        )
        for t, symbol in enumerate(x)
    ]
    full = steps[-1].tables[0]
    on_path = [(t, 1 + state) for t, state in enumerate(path.states.tolist())]
    back = Table(caption, full.header, full.rows, on_path)
    steps.append(Answer("From the best last cell, follow each best way in back", tables=[back]))
    best = f"{' '.join(path.labels)}, with probability {probability_text(path.log_prob)}"
    return Answer(f"The best path is {best}", steps=steps)


def learn(form: Form) -> Answer:
    """Show the model after each update of Baum-Welch."""
    model, x = _question(form)
    scores = [model.log_likelihood(x)]
    steps = [Answer(f"Your model: log-likelihood {scores[0]:.4f}", tables=_parameters(model))]
    for update in range(1, UPDATES + 1):
        posterior, fit = model.smooth(x), baum_welch(x, model, max_iter=1)
        caption = "E: P(state | all observations), under the model before"
        expected = _table(caption, _numbered(x), model.states, posterior)
        model = fit.model
        scores.append(fit.log_likelihood)
        steps.append(
            Answer(
                f"Update {update}: log-likelihood {scores[-1]:.4f}",
                lines=["M: each row below is the expected counts, divided by their sum."],
                tables=[*_parameters(model), expected],
            )
        )
        if math.isclose(scores[-1], scores[-2], abs_tol=1e-6):
            break
    rise = f"from {scores[0]:.4f} to {scores[-1]:.4f}"
    return Answer(f"{len(steps) - 1} updates take the log-likelihood {rise}", steps=steps)


def _question(form: Form) -> tuple[HMM, list[str]]:
    """Return the model in the form's tables, and the sequence."""
    names = {key: form.text(key).replace(",", " ").split() for key in ("states", "symbols")}
    if not all(0 < len(each) <= MOST_NAMES for each in names.values()):
        raise InputError(f"name from 1 to {MOST_NAMES} states, and as many symbols")
    tables = {key: form.items(key, MOST_NAMES) for key in ("start", "transition", "emission")}
    model = parse_model(json.dumps(names | tables))
    x = form.text("text", 100 * MOST_STEPS).replace(",", " ").split()
    if all(len(symbol) == 1 for symbol in names["symbols"]):
        x = list("".join(x))  # HHTH needs no spaces.
    if not 0 < len(x) <= MOST_STEPS:
        raise InputError(f"type from 1 to {MOST_STEPS} symbols, separated by spaces")
    return model, x


def _arithmetic(model: HMM, x: list[str], log: Floats, t: int, combined: str, by: str) -> list[str]:
    """Write out how each cell of row `t` came from the row above."""
    lines = []
    for j, state in enumerate(model.states or ()):
        moves = zip(log[t - 1], model.transition[:, j], strict=True)
        ways_in = by.join(f"{probability_text(cell)} × {move:.4g}" for cell, move in moves)
        arrival = combined.format(ways_in) if t else f"{model.start[j]:.4g}"
        emission = model.emission[j, (model.symbols or ()).index(x[t])]
        lines.append(f"{state}: {arrival} × {emission:.4g} = {probability_text(log[t, j])}")
    return lines


def _trellis(caption: str, model: HMM, x: list[str], log: Floats, t: int) -> Table:
    filled = zip(_numbered(x), log[: t + 1].tolist(), strict=False)
    rows = [[step, *map(probability_text, row)] for step, row in filled]
    newest = [(t, 1 + state) for state in range(model.n_states)]
    return Table(caption, ["", *map(str, model.states or ())], rows, newest)


def _parameters(model: HMM) -> list[Table]:
    return [
        _table("Start", [""], model.states, model.start[None]),
        _table("Transition", model.states, model.states, model.transition),
        _table("Emission", model.states, model.symbols, model.emission),
    ]


def _table(
    caption: str, rows: Sequence[object] | None, columns: Sequence[object] | None, values: Floats
) -> Table:
    named = zip(rows or (), values.tolist(), strict=True)
    cells = [[str(name), *(f"{value:.3f}" for value in row)] for name, row in named]
    return Table(caption, ["", *map(str, columns or ())], cells)


def _numbered(x: list[str]) -> list[str]:
    return [f"{t} {symbol}" for t, symbol in enumerate(x, 1)]

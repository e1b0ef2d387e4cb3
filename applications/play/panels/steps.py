"""The panel that steps through the algorithms on a small model."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from applications.generic import parse_model, probability_text
from applications.play.exchange import Answer, Form, Table
from hmmcore import HMM, InputError, baum_welch
from hmmcore.support import Floats, counted

MOST_NAMES = 12  # Of states, and of symbols.
MOST_STEPS = 100
UPDATES = 30


@dataclass(frozen=True)
class Recursion:
    """What a trellis holds, and how a cell combines the ways into it, in words and in signs."""

    caption: str
    rule: str
    function: str
    separator: str


FORWARD = Recursion("P(observations so far, state)", "sum over the ways in", "", " + ")
VITERBI = Recursion(
    "P(observations so far, best path to the state)", "the best way in", "max", ", "
)


def forward(form: Form) -> Answer:
    """Fill the forward trellis, a row at a time."""
    model, x = _question(form)
    log = model.forward(x).log
    steps = [_step(FORWARD, model, x, log, t) for t in range(len(x))]
    total = probability_text(model.log_likelihood(x))
    end = Answer(f"Add up the last row, to get {total}", tables=steps[-1].tables)
    return Answer(f"The sequence has probability {total}", steps=[*steps, end])


def viterbi(form: Form) -> Answer:
    """Fill the Viterbi trellis, a row at a time, and then follow the best path back."""
    model, x = _question(form)
    path, log = model.viterbi(x), model.viterbi_trellis(x).log
    steps = [_step(VITERBI, model, x, log, t) for t in range(len(x))]
    on_path = [(t, 1 + state) for t, state in enumerate(path.states.tolist())]
    back = replace(steps[-1].tables[0], marked=on_path)
    end = Answer("From the best last cell, follow each best way in back", tables=[back])
    best = f"{' '.join(path.labels)}, with probability {probability_text(path.log_prob)}"
    return Answer(f"The best path is {best}", steps=[*steps, end])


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
    rise = f"from {scores[0]:.4f} to {scores[-1]:.4f} in {counted(len(steps) - 1, 'update')}"
    return Answer(f"The log-likelihood goes {rise}", steps=steps)


def _question(form: Form) -> tuple[HMM, list[str]]:
    """Return the model in the form's tables, and the sequence."""
    names = {key: form.text(key).replace(",", " ").split() for key in ("states", "symbols")}
    if not all(0 < len(each) <= MOST_NAMES for each in names.values()):
        raise InputError(f"name from 1 to {MOST_NAMES} states, and from 1 to {MOST_NAMES} symbols")
    tables = {key: form.items(key, MOST_NAMES) for key in ("start", "transition", "emission")}
    model = parse_model(json.dumps(names | tables))
    x = form.text("text", 100 * MOST_STEPS).replace(",", " ").split()
    if all(len(symbol) == 1 for symbol in names["symbols"]):
        x = list("".join(x))  # HHTH needs no spaces.
    if not 0 < len(x) <= MOST_STEPS:
        raise InputError(f"type from 1 to {MOST_STEPS} symbols, separated by spaces")
    return model, x


def _step(recursion: Recursion, model: HMM, x: list[str], log: Floats, t: int) -> Answer:
    """Write out how each cell of row `t` came from the row above, and show the trellis so far."""
    emissions = model.emission[:, (model.symbols or ()).index(x[t])]
    states = [str(state) for state in model.states or ()]
    lines = []
    for j, state in enumerate(states):
        if t == 0:
            arrival = f"{model.start[j]:.4g}"
        else:
            moves = zip(log[t - 1], model.transition[:, j], strict=True)
            ways_in = (f"{probability_text(cell)} × {move:.4g}" for cell, move in moves)
            arrival = f"{recursion.function}({recursion.separator.join(ways_in)})"
        lines.append(f"{state}: {arrival} × {emissions[j]:.4g} = {probability_text(log[t, j])}")
    filled = zip(_numbered(x), log[: t + 1].tolist(), strict=False)
    rows = [[step, *map(probability_text, row)] for step, row in filled]
    newest = [(t, 1 + j) for j in range(len(states))]
    rule = "start × emission" if t == 0 else f"{recursion.rule}, then × emission"
    trellis = Table(recursion.caption, ["", *states], rows, newest)
    return Answer(f"Step {t + 1}, {x[t]}: {rule}", lines, tables=[trellis])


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

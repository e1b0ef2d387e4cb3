"""The checks pass the solutions, wait for the unsolved, and catch the mistakes that people make."""

import ast
from collections import Counter

import numpy as np
import pytest
from scipy import special

from hmmcore import baum_welch
from notebooks import build
from notebooks.labkit import check
from notebooks.labkit.marking import TRIALS

# For each exercise: a piece of its solution, and what a student might write in its place.
MISTAKES = {
    "joint_probability": [
        ("path[t - 1], path[t]", "path[t], path[t - 1]"),
        (" * emission[path[0], x[0]]", ""),
    ],
    "forward": [("alpha[t - 1] @ transition", "transition @ alpha[t - 1]"), ("x[t]", "x[t - 1]")],
    "backward": [("x[t + 1]", "x[t]"), ("transition @", "transition.T @"), ("-1, -1)", "0, -1)")],
    "viterbi": [
        ("pointers[t, path[t]]", "pointers[t - 1, path[t]]"),
        ("ways.max(axis=0)", "ways.sum(axis=0)"),
        ("delta[:, None]", "delta"),
    ],
    "scaled_forward": [
        ("np.log(scales).sum()", "np.log(scales.prod())"),
        ("np.log(scales)", "np.log(scales[1:])"),
    ],
    "fool_scaling": [("[n, n + 1]", "[300, 400]"), ("[n, n + 1]", "[n, n]"), ("[1, 0]", "[0, 1]")],
    "log_sum_exp": [
        ("values.max()", "0"),
        ("values.max()", "values.min()"),
        ("== -np.inf", "is None"),
    ],
    "log_forward": [("log_transition[:, j]", "log_transition[j]"), ("log_sum_exp(", "max(")],
    "count_and_divide": [
        ("range(len(x))", "range(len(x) - 1)"),
        ("path[t], path[t + 1]", "path[t + 1], path[t]"),
    ],
    "pair_posteriors": [("x[t + 1]", "x[t]"), (" / alpha[-1].sum()", ""), ("[:, None]", "")],
    "update": [("gamma[x == k]", "gamma[:-1][x[:-1] == k]"), ("gamma[0]", "gamma.mean(axis=0)")],
    "best_of_starts": [
        ("max(", "min("),
        ("fit.log_likelihood", "fit.history[0]"),
        ("in starts", "in starts[:1]"),
    ],
    "bic": [("(n_symbols - 1)", "n_symbols"), ("(n_states - 1) + ", ""), ("np.log(n_steps)", "2")],
    "posterior_of_transitions": [("float(prior)", "1.0"), ("axis=1", "axis=0")],
    "sample_path": [
        (" * transition[:, path[t + 1]]", ""),
        ("transition[:, path[t + 1]]", "transition[path[t + 1]]"),
        ("rng.choice(n_states, p=filtered[-1])", "filtered[-1].argmax()"),
    ],
    "stay_interval": [("(1 - level) / 2", "1 - level"), ("state, state", "1, 1")],
    "variational_weights": [("special.digamma(totals)", "np.log(totals)"), (", keepdims=True", "")],
    "commonest_tags": [
        ("setdefault(word,", "setdefault(word.lower(),"),
        ("tags.most_common(1)[0][0]", "next(iter(tags))"),
    ],
    "guess_from_suffix": [
        ("word[-3:], ", ""),
        ("(word[-3:],", "(word[-5:], word[-3:],"),
        (" / tags.total()", ""),
    ],
    "witten_bell": [
        ("(counts > 0).sum(axis=1, keepdims=True)", "counts.shape[1]"),
        ("True), 1)", "True), 0)"),
    ],
    "accuracy_of_surest": [("-confidences", "confidences")],
    "nearest_codes": [("argmin", "argmax"), ("** 2", "** 1")],
    "flat_start": [("float(pseudocount)", "0.0"), ("t * n_states // len(codes)", "t % n_states")],
    "soft_weights": [(" - row.min()", ""), ("[:n_nearest]", ""), (" / width", "")],
    "resample": [("np.linalg.norm(np.diff(points, axis=0), axis=1)", "np.ones(len(points) - 1)")],
    "direction_codes": [("np.round", "np.floor"), (" % n_directions", ""), ("dy, dx)", "dx, dy)")],
    "class_posterior": [(" - log_likelihoods.max()", ""), ("shares * ", "")],
    "observed_over_expected": [(".upper()", ""), ("'CG'", "'GC'"), (" if expected else 0.0", "")],
    "log_odds": [
        ("np.log2", "np.log"),
        ("x[t - 1], x[t]", "x[t], x[t - 1]"),
        ("len(x))", "len(x), 2)"),
        ("range(1, ", "range(0, "),
    ],
    "join_chains": [("leave * outside", "leave * inside"), ("(1 - leave) * ", "")],
    "islands_from_posterior": [
        ("<= max_gap", "< max_gap"),
        (">= min_length", "> min_length"),
        ("position + 1", "position"),
        ("> 0.5", ">= 0.5"),
    ],
    "forecasts": [("filtered[:-1]", "filtered[1:]"), (" @ transition", "")],
    "value_at_risk": [(" / np.bincount(bins)", ""), ("return -", "return ")],
    "strategy_returns": [("turbulent[:-1]", "turbulent[1:]"), ("cost * traded", "cost * ~held")],
    "to_sequences": [(" - rows[time].min()", ""), ("np.nan", "0.0")],
    "to_symbols": [
        ("np.isnan(values)", "False"),
        ("values, edges))", "values, edges, right=True))"),
    ],
    "state_means": [("posterior[seen].sum", "posterior.sum"), ("~np.isnan(values)", "slice(None)")],
}


def exercises(solved):
    """Return the source of each exercise's function, by name, without running any lab."""
    cells = [
        cell for source in build.SOURCES for cell in build.generate(source, solved=solved).cells
    ]
    trees = [ast.parse(cell.source) for cell in cells if "\ncheck(" in cell.source]
    return {tree.body[0].name: ast.unparse(tree.body[0]) for tree in trees}


SOLVED, UNSOLVED = exercises(solved=True), exercises(solved=False)


@pytest.fixture
def verdict(capsys):
    def run(name, code):
        namespace = {"np": np, "special": special, "Counter": Counter, "baum_welch": baum_welch}
        exec("\n".join([*SOLVED.values(), code]), namespace)
        check(namespace[name])
        return capsys.readouterr().out.removeprefix(f"{name}: ")

    return run


def test_every_exercise_has_a_check_and_mistakes_to_catch():
    assert set(SOLVED) == set(TRIALS) == set(MISTAKES)


@pytest.mark.parametrize("name", SOLVED)
def test_a_check_tells_solved_from_unsolved_and_wrong(name, verdict):
    assert verdict(name, SOLVED[name]) == "correct\n"
    assert verdict(name, UNSOLVED[name]) == "not yet\n"
    for right, wrong in MISTAKES[name]:
        assert right in SOLVED[name]
        assert verdict(name, SOLVED[name].replace(right, wrong)).startswith("wrong"), wrong


@pytest.mark.parametrize("name", SOLVED)
@pytest.mark.parametrize("result", ["0", "'text'", "[]", "np.zeros((2, 2))", "..."])
def test_a_result_of_the_wrong_kind_is_wrong_and_raises_nothing(name, result, verdict):
    assert verdict(name, f"def {name}(*arguments): return {result}").startswith("wrong")


@pytest.mark.parametrize(
    ("name", "right", "wrong", "hint"),
    [
        ("joint_probability", "return probability", "return np.log(probability)", "its logarithm"),
        ("forward", "return alpha", "return alpha.T", "shape (2, 3), where (3, 2) is wanted"),
        ("forward", "return alpha", "return alpha / alpha.sum(1)[:, None]", "Do not divide"),
        ("forward", "x[t]", "x[t - 1]", "given x = [0, 0, 1]"),
        ("viterbi", "return path", "return path[::-1]", "back to front"),
        ("pair_posteriors", " / alpha[-1].sum()", "", "Divide by P(x)."),
        ("best_of_starts", "fit.log_likelihood)", "fit.log_likelihood).model", "the whole fit"),
        ("bic", "np.log(", "np.log10(", "natural logarithm"),
        ("bic", "np.log(", "np.log2(", "not np.log2"),
        ("log_odds", "np.log2", "np.log", "Use np.log2"),
        ("join_chains", "leave * outside", "leave * inside", "Top right"),
        ("islands_from_posterior", ">= min_length", "> min_length", "exactly `min_length`"),
    ],
)
def test_a_hint_names_the_mistake(name, right, wrong, hint, verdict):
    assert hint in verdict(name, SOLVED[name].replace(right, wrong))


def test_an_error_is_reported_with_its_line(capsys):
    def forward(start, transition, emission, x):
        return start[99]

    check(forward)
    said = capsys.readouterr().out
    assert "IndexError" in said and "return start[99]" in said


def test_a_function_of_another_name_gets_advice(capsys):
    check(lambda: 0)
    assert "under the name" in capsys.readouterr().out

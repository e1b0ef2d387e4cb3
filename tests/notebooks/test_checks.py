"""The checks pass the solutions, wait for the unsolved, and catch the mistakes that people make."""

import ast
from collections import Counter
from textwrap import indent

import numpy as np
import pandas as pd
import pytest
from scipy import special

from hmmcore import baum_welch
from notebooks import build
from notebooks.labkit import check
from notebooks.labkit.marking import TRIALS, judge
from tests.notebooks.answers import MISTAKES, OTHER_WAYS


def exercises(solved):
    """Return the source of each exercise's function, by name, without running any lab."""
    cells = [
        cell for source in build.SOURCES for cell in build.generate(source, solved=solved).cells
    ]
    trees = [ast.parse(cell.source) for cell in cells if "\ncheck(" in cell.source]
    return {tree.body[0].name: ast.unparse(tree.body[0]) for tree in trees}


SOLVED, UNSOLVED = exercises(solved=True), exercises(solved=False)


def defined(name, code):
    names = {"np": np, "pd": pd, "special": special, "Counter": Counter, "baum_welch": baum_welch}
    exec(SOLVED["log_sum_exp"] + "\n" + code, names)
    return names[name]


@pytest.fixture
def verdict(capsys):
    def run(name, code):
        check(defined(name, code))
        return capsys.readouterr().out.removeprefix(f"{name}: ")

    return run


def test_every_exercise_has_a_check_and_mistakes_to_catch():
    assert set(SOLVED) == set(TRIALS) == set(MISTAKES)


@pytest.mark.parametrize("name", SOLVED)
def test_a_check_tells_solved_from_unsolved(name, verdict):
    assert verdict(name, SOLVED[name]) == "correct\n"
    assert verdict(name, UNSOLVED[name]) == "not yet\n"


def changed(name, edit):
    """Return the solution with some pieces replaced, or with another body."""
    if isinstance(edit, str):
        return SOLVED[name].splitlines()[0] + "\n" + indent(edit, "    ")
    code = SOLVED[name]
    for right, wrong in zip(edit[::2], edit[1::2], strict=True):
        assert right in code
        code = code.replace(right, wrong)
    return code


def each(edits):
    return pytest.mark.parametrize(
        ("name", "edit"), [(name, edit) for name in edits for edit in edits[name]]
    )


@each(MISTAKES)
def test_a_slip_is_wrong(name, edit, verdict):
    said = verdict(name, changed(name, edit))
    assert said.startswith("wrong") and "NameError" not in said


@each(OTHER_WAYS)
def test_another_right_answer_is_correct(name, edit, verdict):
    assert verdict(name, changed(name, edit)) == "correct\n"


@pytest.mark.parametrize("name", SOLVED)
def test_an_answer_in_float32_is_correct(name):
    def single(value):
        if isinstance(value, dict):
            return {key: single(part) for key, part in value.items()}
        if isinstance(value, tuple):
            return tuple(map(single, value))
        is_double = isinstance(value, float) or getattr(value, "dtype", None) == np.float64
        return np.float32(value) if is_double else value

    function = defined(name, SOLVED[name])
    with np.errstate(all="ignore"):
        found = judge(name, lambda *arguments: single(function(*single(arguments))))
    assert found == ("correct", "")


@pytest.mark.parametrize("body", ["alpha = start", "start.sum()", "...\nstart * 2"])
def test_code_that_returns_nothing_is_wrong_and_not_unsolved(body, verdict):
    assert verdict("forward", changed("forward", body)).startswith("wrong. It returned None")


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
        ("bic", "np.log(n_steps)", "2", "That is AIC"),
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

"""A type checker knows the result of every method, so it catches a user's misspelt attribute."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hmmcore import HMM

ROOT = Path(__file__).parent.parent.parent
PRELUDE = """
import numpy as np
import pandas as pd
from applications import Codebook, HMMClassifier
from applications.pos import Tagger
from hmmcore import HMM, Likelihoods, OnlineFilter, Sequences
model = HMM([1.0], [[1.0]], [[1.0]])
"""
ONE = ["[0, 1]", "['a', None]", "'ab'", "np.zeros(2, int)", "pd.Series([0])", "Likelihoods([[1]])"]
MANY = ["Sequences([[0]])", "Likelihoods([[1]], Sequences([[0]]))"]
OTHERS = [
    "model.sample(1)",
    "model.sample_many(1, 1)",
    "model.stationary()",
    "model.emission",
    "model.forecast([0]).symbols",
    "model.replace()",
    "OnlineFilter(model).update(0)",
    "Tagger.shipped()",  # These three have bases from libraries that have no types.
    "Codebook().fit([])",
    "HMMClassifier().fit([], [])",
]


def questions():
    """Yield a call, with a gap for its data, of every method that takes observations."""
    for name, method in inspect.getmembers(HMM, inspect.isfunction):
        _, *parameters = inspect.signature(method).parameters.values()
        if parameters and parameters[0].name == "x":
            counts = "".join(", 1" for p in parameters[1:] if p.default is p.empty)
            yield f"model.{name}({{}}{counts})"


def test_mypy_catches_a_misspelt_attribute_of_any_result(tmp_path):
    pytest.importorskip("mypy")
    right = [f"model.viterbi({x}).log_prob.is_integer()" for x in ONE]
    right += [f"model.viterbi({x}).states.offsets" for x in MANY]
    calls = [question.format(x) for question in questions() for x in ONE + MANY] + OTHERS
    assert len(calls) > 100
    lines = [*PRELUDE.splitlines(), *right, *(f"{call}.lables" for call in calls)]
    script = tmp_path / "user.py"
    script.write_text("\n".join(lines), encoding="utf-8")

    options = ["--follow-imports=silent", f"--cache-dir={ROOT / '.mypy_cache' / 'user'}"]
    command = [sys.executable, "-m", "mypy", *options, script]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    errors = re.findall(r"user\.py:(\d+): error: (.*)", report)
    assert [lines[int(n) - 1] for n, _ in errors] == lines[-len(calls) :], report
    assert all('has no attribute "lables"' in message for _, message in errors)

"""Values from textbooks and tutorials, and hmmlearn 0.3.3's results for the same models."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmmcore import HMM

EXAMPLES = json.loads(Path(__file__).with_name("worked_examples.json").read_text())


@pytest.mark.parametrize("name", EXAMPLES)
def test_worked_example(name):
    example = EXAMPLES[name]
    model, x = HMM(**example["model"]), example["x"]
    path, smoothed = model.viterbi(x), model.smooth(x)
    found = {
        "log_likelihood": model.log_likelihood(x),
        "likelihood": np.exp(model.log_likelihood(x)),
        "forward": np.exp(model.forward(x).log),
        "filtered": model.filter(x),
        "smoothed": smoothed,
        "p_hot_day1": smoothed[0, 1],
        "p_hot_day2": smoothed[1, 1],
        "posterior_path": model.posterior_decode(x).states,
        "viterbi_path": path.states,
        "viterbi_log_prob": path.log_prob,
        "viterbi_prob": np.exp(path.log_prob),
    }
    for quantity, published in example["published"].items():
        assert_allclose(found[quantity], published["value"], rtol=0, atol=published["atol"])
    for quantity, value in example["hmmlearn"].items():
        assert_allclose(found[quantity], value, rtol=1e-13)

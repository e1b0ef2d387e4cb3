import json
from pathlib import Path

import numpy as np
import pytest

from applications.generic import demo
from hmmcore import HMM, Sequences, Streams, random_model

TRUTH = HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [[0.8, 0.2, 0], [0, 0.1, 0.9]], None, "xy", "abc")
LINES = ["".join(TRUTH.sample(150, seed).symbols) for seed in range(6)]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").write_text("\n".join(LINES), "utf-8")
    TRUTH.save("truth")


@pytest.mark.parametrize(
    "method", [["em"], ["vb"], ["gibbs", "--draws", 60, "--burn-in", 10, "--chains", 2]]
)
def test_every_method_saves_a_plain_named_model(hmm, method):
    result = hmm("fit", "data", "--states", 2, "-o", "model", "--json", "--method", *method)
    model = HMM.load("model")
    assert model.symbols == ("a", "b", "c")
    np.testing.assert_allclose(model.emission, TRUTH.emission, atol=0.06)
    total = model.log_likelihood(Sequences(LINES)).sum()
    assert json.loads(result.out)["log_likelihood"] == pytest.approx(total)
    assert "as characters: 6 sequences, 900 steps" in result.err


def test_a_range_of_states_is_compared_and_drawn(hmm):
    result = hmm("fit", "data", "--states", "1-3", "-o", "model", "--plot", "choice.png")
    assert "chosen by held-out" in result.out.splitlines()[2]
    assert HMM.load("model").n_states == 2
    assert Path("choice.png").read_bytes().startswith(b"\x89PNG")


def test_numbers_are_names_in_order_of_size_and_may_be_declared(hmm):
    result = hmm("fit", "-", "--states", 1, "-o", "model", "--symbol", 3, stdin=b"10 2 1 10")
    model = HMM.load("model")
    assert (result.code, model.symbols) == (0, ("1", "2", "3", "10"))
    assert model.emission.tolist() == [[0.25, 0.25, 0, 0.5]]


def test_score_and_decode_answer_as_the_library_does(hmm):
    scores = json.loads(hmm("score", "data", "--model", "truth", "--json").out)
    assert scores["log_likelihoods"] == pytest.approx(TRUTH.log_likelihood(Sequences(LINES)))
    assert f"{scores['log_likelihood']:.6f}" in hmm("score", "data", "--model", "truth").out
    for flags, method in (([], TRUTH.viterbi), (["--posterior"], TRUTH.posterior_decode)):
        lines = hmm("decode", "data", "--model", "truth", *flags).out.splitlines()
        assert [line.split() for line in lines] == method(Sequences(LINES)).labels


def test_an_unknown_symbol_does_not_stop_the_run(hmm):
    result = hmm("score", "-", "--model", "truth", "--json", stdin=b"ab\n\nazz")
    assert "line 3, symbol 2: unknown symbol 'z' and 1 more" in result.err
    scores = json.loads(result.out)
    assert scores["log_likelihoods"] == [pytest.approx(TRUTH.log_likelihood("ab")), None]
    assert scores["unknown"] == [0, 2]
    assert (
        hmm("decode", "--text", "azc", "--model", "truth").out
        == " ".join(TRUTH.viterbi(["a", None, "c"]).labels) + "\n"
    )


def test_missing_values_are_skipped_and_drawn(hmm):
    result = hmm("score", "-", "--model", "truth", "--json", stdin=b"a,,c")
    expected = TRUTH.log_likelihood(["a", None, "c"])
    assert json.loads(result.out)["log_likelihood"] == pytest.approx(expected)
    assert hmm("decode", "-", "--model", "truth", "--plot", "p.svg", stdin=b"a,,c").code == 0
    assert "<svg" in Path("p.svg").read_text("utf-8")


@pytest.mark.parametrize(
    "symbols", ["abc", "a ,", ["sun", "light rain", 'a,"b'], ["sun", "fog"], [1, 2, 6], 3, 12]
)
def test_samples_are_read_back(hmm, symbols):
    model = random_model(2, symbols)
    model.save("model")
    drawn = json.loads(hmm("sample", "model", "-n", 3, "-o", "drawn", "--json").out)
    spelt = {str(symbol): symbol for symbol in model.symbols or range(model.n_symbols)}
    expected = [model.log_likelihood([spelt[s] for s in each["symbols"]]) for each in drawn]
    scores = json.loads(hmm("score", "drawn", "--model", "model", "--json").out)
    assert scores["log_likelihoods"] == pytest.approx(expected)


def test_show(hmm):
    shown = json.loads(hmm("show", "truth", "--json").out)
    assert shown["stationary"] == pytest.approx([2 / 3, 1 / 3])
    assert shown["expected_durations"] == pytest.approx([10, 5])
    assert hmm("show", "truth").out.splitlines()[-1].split() == ["y", "33.3%", "5.0", "c", "b"]


def test_a_very_long_stay_is_readable(hmm):
    TRUTH.replace(transition=[[1, 1e-200], [0.5, 0.5]]).save("model")
    assert " 1e+200 " in hmm("show", "model").out


def test_likely_misreadings_are_pointed_out(hmm):
    fit = ("fit", "-", "--states", 1, "-o", "model")
    assert "--tokens" in hmm(*fit, stdin=b"sunny\nrainy\n" * 9).err
    assert "Missing values: 1" in hmm(*fit, stdin=b"a,,b").err
    assert "letter case" in hmm(*fit, stdin=b"HTht").err


MEASUREMENTS = " ".join(str(7 * i) for i in range(300)).encode()


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("decode - --model strict -o out", b"a\nac", "line 2, symbol 2: the model gives"),
        ("score data --model data", b"", "data"),
        ("decode data --model streams -o out", b"", "reads 2 column(s)"),
        ("decode data --model truth --trellis", b"", "for one sequence"),
        ("decode data --model truth -o out.xlsx", b"", "does not write .xlsx"),
        ("sample truth --length 1000000000 -o out", b"", "past the limit"),
        ("fit data --states 6-2 -o out", b"", "--states must be"),
        ("fit data --states 0 -o out", b"", "--states must be"),
        ("fit data --states 1-99999 -o out", b"", "past the limit"),
        ("fit - --states 9 -o out", b"abab", "one for each of its 4 steps"),
        ("fit data --states 2 --pseudocount 1e308 -o out", b"", "past the limit"),
        ("fit data --states 2 --method vb --prior 1e-320 -o out", b"", "at least 1e-300"),
        ("fit data --states 1000000 -o out", b"", "past the limit"),
        ("fit data --states 2 -o data", b"", "also an input"),
        ("fit - --states 2 -o out", MEASUREMENTS, "symbols or measurements?"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(hmm, arguments, stdin, message):
    TRUTH.replace(transition=np.eye(2)).save("strict")
    TRUTH.replace(emission=Streams([np.eye(2)] * 2), symbols=None).save("streams")
    result = hmm(*arguments.split(), stdin=stdin)
    assert result.code == 1 and message in result.err.splitlines()[-1]
    assert not Path("out").exists()


def test_the_demo_beats_one_coin_on_fresh_tosses(offline_demo):
    result = offline_demo(demo)
    learned, baseline, true = (
        result.figures[f"{name}_log_likelihood"] for name in ("held_out", "baseline", "true")
    )
    assert learned - baseline > 0.5 * (true - baseline) > 0
    assert [result.figures[f"heads_{coin}"] for coin in (1, 2)] == pytest.approx(
        [0.6, 0.3], abs=0.06
    )
    assert "Synthetic" in result.data


@pytest.mark.parametrize("command", ["score data --model", "decode data --model", "sample", "show"])
def test_json_and_a_result_cannot_share_standard_output(hmm, command):
    result = hmm(*command.split(), "truth", "--json", "-o", "-")
    assert result.code and not result.out and "cannot share standard output" in result.err

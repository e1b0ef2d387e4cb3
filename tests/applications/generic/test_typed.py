"""Models typed by hand, and the tables that check a hand's work."""

import json
from pathlib import Path

import numpy as np
import pytest

from applications.generic import load_model, model_text, parse_model, probability_text
from hmmcore import InputError, random_model

WEATHER = """
states = ["rainy", "sunny"]
symbols = ["walk", "shop", "clean"]
start = [0.6, 0.4]
transition = [[0.7, 0.3], [0.4, 0.6]]
emission = [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]
"""
BY_NAME = """{
"start": {"sunny": "2/5", "rainy": 0.6},
"transition": {"rainy": {"sunny": 0.3, "rainy": 0.7}, "sunny": [0.4, 0.6]},
"emission": {"sunny": {"shop": 0.3, "clean": 0.1, "walk": 0.6},
             "rainy": {"walk": 0.1, "shop": 0.4, "clean": 0.5}}}"""
SHAPES = """
start = [1, 0]
transition = [[0.5, 0.5], [0, 1]]
streams.wait = {mean = [55, 80], sd = [6, 5]}
streams."phone calls" = {rate = [1, 9]}
table = {names = ["wait", "phone calls"], by = "day"}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("text", "encoding"), [(WEATHER, "utf-8-sig"), (BY_NAME, "utf-16")])
def test_the_trellis_is_the_one_worked_by_hand(hmm, text, encoding):
    Path("m").write_text(text, encoding)
    decode = ("decode", "--text", "walk shop clean", "--model", "m")
    assert hmm(*decode).out == "sunny rainy rainy\n"
    lines = [" ".join(line.split()) for line in hmm(*decode, "--trellis").out.splitlines()]
    assert "2 shop 0.0552 0.0486" in lines  # (0.06 * 0.7 + 0.24 * 0.4) * 0.4, and likewise.
    assert "2 shop 0.38 0.26" in lines  # 0.7 * 0.5 + 0.3 * 0.1.
    assert "3 clean 0.01344 (rainy) 0.002592 (sunny)" in lines
    (found,) = json.loads(hmm(*decode, "--trellis", "--json").out)
    assert sum(found["trellis"]["forward"][-1]) == pytest.approx(0.033612)
    assert "P(observations) = 0.033612" in hmm("score", *decode[1:], "--trellis").out


def test_a_tiny_cell_is_not_zero():
    assert probability_text(-1000 * np.log(10) + 1) == "2.71828e-1000"
    assert probability_text(-np.inf) == "0"


def test_text_gives_the_same_model_back():
    model = random_model(3, ['a "b"', "é😀", "\\\x7f\n"])
    again = parse_model(model_text(model))
    assert again.symbols == model.symbols
    assert again.emission == pytest.approx(model.emission, rel=1e-15)


@pytest.mark.parametrize("name", ["again.toml", "again.json"])
def test_show_writes_what_it_reads(hmm, name):
    Path("m").write_text(SHAPES, "utf-8")
    assert hmm("show", "m", "-o", name).code == 0
    Path("shown").write_text(hmm("show", name, "--json").out, "utf-8")
    found = load_model("shown").emission.summary()
    assert found["wait"]["mean"] == pytest.approx([55, 80])
    assert found["wait"]["sd"] == pytest.approx([6, 5])
    assert found["phone calls"]["rate"] == pytest.approx([1, 9])
    rows = hmm("decode", "-", "--model", name, stdin=b"day,wait,phone calls\n1,50,0\n1,81,7\n").out
    assert [line.split(",")[3] for line in rows.splitlines()] == ["state", "0", "1"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("start = [0.6, 0.4]", "", "needs 'start'"),
        ("transition", "transitions", "no key 'transitions'"),
        ("[0.6, 0.4]", "[.6, .4]", "nor valid TOML.*line 4"),
        ("[0.6, 0.4]", "{rain = 1}", "start names 'rain'"),
        ("[0.6, 0.4]", '["1/0", 0]', "'1/0', which is not a number"),
        ("[0.6, 0.3, 0.1]", "[0.6, 0.4]", "row 'sunny', has 2 entries"),
        ("[0.4, 0.6]", "[0.4, 0.5]", "sum"),
    ],
)
def test_a_slip_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        parse_model(WEATHER.replace(old, new))

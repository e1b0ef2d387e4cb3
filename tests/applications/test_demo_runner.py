"""The runner and its report, on stand-in demos. Each real demo is tested with its application."""

import base64
import json
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numba
import pytest

from applications.demo_result import DemoResult, Illustration, Recording, Score
from applications.registry import DOMAINS
from hmm_datasets import DatasetError, embedded
from hmmcore.errors import InputError
from hmmcore.style import Picture

CLIP = embedded("spoken-digits") / "7.wav"


def result(name):
    return DemoResult(
        title=f"Title of {name}",
        question="Does it work?",
        data=f"Data of {name}",
        credit="Nobody",
        method="By counting.",
        scores=[Score("Accuracy", "75.0%", "50.0% (a coin)")],
        figures={"accuracy": 0.75},
        pictures=[Illustration(name, Picture(figsize=(1, 1)), "A blank")],
    )


class Page(HTMLParser):
    def __init__(self, file="hmm-demo/report.html"):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(Path(file).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute, tag=None):
        return [a[attribute] for t, a in self.elements if attribute in a and tag in (None, t)]


@pytest.fixture(autouse=True)
def demos(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    modules = {}
    for domain in DOMAINS:
        modules[domain.name] = SimpleNamespace(run=lambda download, name=domain.name: result(name))
        monkeypatch.setitem(sys.modules, f"{domain.package}.demo", modules[domain.name])
    return modules


def test_all_demos_run_by_default(hmm):
    outcome = hmm("demo")
    assert (outcome.code, outcome.err) == (0, "")
    for domain in DOMAINS:
        assert f"Data: Data of {domain.name}" in outcome.out
        assert Path(f"hmm-demo/{domain.name}.png").read_bytes().startswith(b"\x89PNG")
    assert "Accuracy  75.0%  50.0% (a coin)" in outcome.out
    assert Page().values("id") == [domain.name for domain in DOMAINS]


def test_json_is_alone_on_standard_output(hmm):
    outcome = hmm("demo", "DNA", "pos", "dna", "--json", "--out", "a/b")
    assert json.loads(outcome.out) == {
        name: {
            "data": f"Data of {name}",
            "accuracy": 0.75,
            "pictures": [str(Path(f"a/b/{name}.png"))],
        }
        for name in ("dna", "pos")
    }
    assert Page("a/b/report.html").values("id") == ["dna", "pos"]


def test_mistakes_are_caught_before_any_work(hmm):
    outcome = hmm("demo", "pos", "tagger")
    assert outcome.code == 2
    assert "no demo is called 'tagger'; choose from pos," in outcome.err
    assert not Path("hmm-demo").exists()
    Path("taken").touch()
    outcome = hmm("demo", "--out", "taken")
    assert (outcome.code, outcome.out) == (1, "")
    assert "taken: this is a file" in outcome.err


@pytest.mark.parametrize("error", [InputError("bad clip"), KeyError("bad clip")])
def test_one_failure_does_not_lose_the_others(hmm, demos, error):
    def fail(download):
        raise error

    demos["speech"].run = fail
    outcome = hmm("demo", "speech", "dna", "--json")
    summary = json.loads(outcome.out)
    assert outcome.code == 1
    assert "bad clip" in summary["speech"]["error"]
    assert summary["dna"]["accuracy"] == 0.75
    assert ("Traceback" in outcome.err) == isinstance(error, KeyError)
    assert "bad clip" in Page().text
    assert "Title of dna" in Page().text


def test_failed_download_is_reported_and_the_sample_is_used(hmm, demos):
    def run(download):
        if download:
            raise DatasetError("no connection. Put it there by hand")
        return result("pos")

    demos["pos"].run = run
    assert hmm("demo", "pos").code == 0
    outcome = hmm("demo", "pos", "--download")
    assert outcome.code == 1
    assert "no connection. Put it there by hand" in outcome.err
    assert "Data of pos" in outcome.out


def test_compiling_is_announced_once_and_only_when_it_happens(hmm, demos):
    first, second = numba.njit(lambda: 1), numba.njit(lambda: 2)
    demos["pos"].run = lambda download: first() and second() and result("pos")
    assert hmm("demo", "pos").err.count("Compiling") == 1
    assert hmm("demo", "pos").err == ""


def test_report_holds_its_pictures_sounds_and_colours(hmm, demos):
    sentence = [("Dogs", "NNS"), ("chase", "VBP"), ("Tom", "NNP")]
    demos["pos"].run = lambda download: replace(
        result("pos"), tagged_sentences=[sentence], recordings=[Recording(CLIP, "seven")]
    )
    hmm("demo", "pos")
    page = Page()
    assert all(url.startswith(("data:", "#")) for url in page.values("src") + page.values("href"))
    for tag, kind, file in (("img", "image/png", "hmm-demo/pos.png"), ("audio", "audio/wav", CLIP)):
        content = base64.b64encode(Path(file).read_bytes()).decode()
        assert page.values("src", tag) == [f"data:{kind};base64,{content}"]
    dogs, chase, tom = page.values("style", "span")
    assert dogs == tom != chase


def test_text_stays_text(hmm, demos):
    text = '"><b onclick="x">{{ 7*7 }}\x1b[2J'
    demos["pos"].run = lambda download: DemoResult(
        *[text] * 5,
        scores=[Score(text, text, text)],
        figures={},
        pictures=[Illustration("pos", Picture(figsize=(1, 1)), text)],
        notes=[text],
        tagged_sentences=[[(text, text)]],
        recordings=[Recording(CLIP, text)],
    )
    outcome = hmm("demo", "pos")
    assert outcome.code == 0
    assert "\x1b" not in outcome.out
    assert Page().values("onclick") == []
    assert Page().values("alt") == [text]

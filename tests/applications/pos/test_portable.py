"""The same answers on every processor, and from the files of every version."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from applications.pos import TaggingModel, evaluate_tagger, features, hashing
from applications.pos.lexicon import Lexicon
from applications.pos.spelling import spell_words
from applications.pos.symbols import index_tokens
from hmmcore import storage

PINNED = Path(__file__).parents[2] / "format-2"
WORDS = ["Zorbington", "re-glorped", "3.5", "iPhones", "ÉTÉ", "x" * 40, "", "walked", "😀", "𠀀"]
HASHES = f"""
from applications.pos import features, spelling
print(features._relative_keys(spelling.spell_words({WORDS!a})).tolist())
"""


def plain(function):
    return getattr(function, "py_func", function)


def test_hashes_equal_exact_arithmetic():
    rng = np.random.default_rng(0)
    states = [0, 2**40 - 1, *rng.integers(2**40, size=500).tolist()]
    for state, value in zip(states, [-1, 2**32, *range(500)], strict=True):
        exact = plain(hashing.mix)(state, value)  # Python's integers cannot overflow.
        assert hashing.mix(state, value) == exact == plain(hashing.mix)(np.int64(state), value)
        assert 0 <= exact < 2**40


def test_compiled_clues_equal_interpreted_ones(monkeypatch):
    tokens = index_tokens([["walking", "iphones", "glorped"]], respell=True)
    relatives = features.index_relatives(Lexicon.count(tokens, ["V", "N", "V"])[0])
    places = np.arange(len(WORDS))
    arguments = spell_words(WORDS), places, places == 0, np.full(len(WORDS), -1), relatives
    compiled = features.find_clues(*arguments)
    for module in (features, hashing):
        for name in ("mix", "hash_letters"):
            monkeypatch.setattr(module, name, plain(getattr(module, name)))
    monkeypatch.setattr(features, "word_clues", plain(features.word_clues))
    np.testing.assert_array_equal(compiled, plain(features.find_clues)(*arguments))
    assert len(set(compiled[:5, 1])) == 5  # Each has a shape of its own.


def test_a_generic_processor_gives_the_same_hashes():
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    there = subprocess.check_output([sys.executable, "-c", HASHES], env=generic)
    assert json.loads(there) == features._relative_keys(spell_words(WORDS)).tolist()


def test_format_1_is_migrated_whatever_hashes_it_holds(tagger, masc, tmp_path, monkeypatch):
    tagger.save(file := tmp_path / "old.hmm")
    content = storage.load(file, "tagger", dict)
    content["guesser"]["clues"] = np.arange(len(content["guesser"]["clues"]))
    with monkeypatch.context() as old:
        old.setattr(storage, "VERSION", 1)
        storage.save(file, "tagger", content)
    before, after = (evaluate_tagger(each, masc[1]) for each in (tagger, TaggingModel.load(file)))
    assert after.accuracy == pytest.approx(before.accuracy, abs=0.002)


def test_format_2_keeps_its_answers():
    tagger = TaggingModel.load(PINNED / "tagger.hmm")
    words = ["glorped", "glorping", "Glorp", "17"]
    assert [tagger.tag([word])[0][1] for word in words] == ["PAST", "GERUND", "NAME", "NUMBER"]
    spans = TaggingModel.load(PINNED / "tagger-spans.hmm")
    assert [tag for _, tag in spans.tag(["Ann", "Zork", "left"])] == ["B-PER", "I-PER", "O"]
    assert not tagger.settings.neighbours


def test_saved_weights_for_neighbours_keep_their_meaning():
    # Its training text has x/A two words from "a" on either side, and x/B two words from "b".
    tagger = TaggingModel.load(PINNED / "tagger-neighbours.hmm")
    for cue in "ab":
        assert tagger.tag([cue, "of", "x"])[2] == ("x", cue.upper())
        assert tagger.tag(["x", "of", cue])[0] == ("x", cue.upper())

"""Splitting raw text."""

import io
import random

import pytest

from applications.pos import inputs, tokenize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Li left. Dr. Wu didn't.", "Mr. Li left . | Dr. Wu did n't ."),
        ("“Stop!” he said. “Why?” She ran.", "“ Stop ! ” he said . | “ Why ? ” | She ran ."),
        ("It’s Ann’s (or [Bo's]).", "It ’s Ann ’s ( or [ Bo 's ] ) ."),
        ("I cannot; shouldn't've", "I can not ; should n't 've"),
        ("the dogs' 'best' '90s o'clock", "the dogs ' ' best ' '90s o'clock"),
        ("$1,000.50, 5% at 10:30, -3.", "$ 1,000.50 , 5 % at 10:30 , -3 ."),
        ("In the U.S. Army. In the U.S. The end", "In the U.S. Army . | In the U.S. | The end"),
        ("J. K. Rowling and I. We met.", "J. K. Rowling and I . | We met ."),
        ("No. 5 won. No. It lost.", "No. 5 won . | No . | It lost ."),
        ("1. Mix well-made AT&T C++.", "1 . Mix well-made AT&T C++ ."),
        ("See https://a.org/b?c=1, a.b@c.org.", "See https://a.org/b?c=1 , a.b@c.org ."),
        ("Well... maybe—or not -- no?!", "Well ... maybe — or not -- no ?!"),
        ("Hi👨‍👩‍👧👍🏽 #tag @bo :)", "Hi 👨‍👩‍👧 👍🏽 #tag @bo :)"),
        ("A title\r\n\r\nA wrapped\r\nline. and more", "A title | A wrapped line . | and more"),
        ("\ufeffΚαλή μέρα. नमस्ते दुनिया। यह", "Καλή μέρα . | नमस्ते दुनिया । | यह"),
        ("It fell.[4] It rose.[5][6] Why?", "It fell . [ 4 ] | It rose . [ 5 ] [ 6 ] | Why ?"),
        ("We left.¹ They stayed. [2] Good.", "We left . ¹ | They stayed . [ 2 ] | Good ."),
        ("Read p. 7 and Sec. 5 now.", "Read p. 7 and Sec. 5 now ."),
        ("DR. WU IS HERE.", "DR. WU IS HERE ."),
        ("ask mrs. jones", "ask mrs. jones"),
        ("Cmdr. Smith met Insp. Morse.", "Cmdr. Smith met Insp. Morse ."),
        ("We won.--They lost.—It hurt.", "We won . -- | They lost . — | It hurt ."),
        ("I ran.Then I fell!It hurt.", "I ran . | Then I fell ! | It hurt ."),
        ("Call java.util.List now.", "Call java.util . List now ."),
        ("»I will.« She went. « Oui. » Bon.", "» I will . « | She went . | « Oui . » | Bon ."),
        ("Do:\n1. Mix it\n2. Bake\n   well\n- eat", "Do : | 1 . Mix it | 2 . Bake well | - eat"),
        ("## 2. Method\nwe count\n---\nso", "## 2 . Method | we count | --- | so"),
        ("Introduction\nThe town is old.", "Introduction | The town is old ."),
        ("He was\n12. Then he left.", "He was 12 . | Then he left ."),
        ("_Very_ odd, my_var. *Stop.* Go.", "_ Very _ odd , my_var . | * Stop . * | Go ."),
        ("the U.K.'s (Bo)'s", "the U.K. 's ( Bo ) 's"),
        ("im sure theyre ill, dont", "i m sure they re ill , do nt"),
        ("She lets its well were", "She lets its well were"),
        ("Wide.[who said so?] Go.[2, 7] Now", "Wide . [ who said so ? ] | Go . [ 2 , 7 ] | Now"),
        ("Cells split.1,2 They die, see v.2", "Cells split . 1,2 | They die , see v.2"),
        ('"Run!"--She ran.', '" Run ! " -- | She ran .'),
        (
            "Do:\na. Mix\nb. Bake\n(1) Cut\n(2) Eat",
            "Do : | a . Mix | b . Bake | ( 1 ) Cut | ( 2 ) Eat",
        ),
        ("i. Red\nii. Blue\n– green\n7. Pink", "i . Red | ii . Blue | – green | 7 . Pink"),
        ("1.1 Scope\n1.2 Terms\n2.1 Use", "1.1 Scope | 1.2 Terms | 2.1 Use"),
        ("as we saw on\np. 12 of it", "as we saw on p. 12 of it"),
        ("Open draft.2 now", "Open draft . 2 now"),
        ("She said\n– well – no", "She said – well – no"),
        ("In the U.S.[1] The end", "In the U.S. [ 1 ] | The end"),
        ("Wham!'s song", "Wham ! 's song"),
        ("whats up, shes here", "what s up , she s here"),
        ("The com-\nmittee met in mid- \r\n  air", "The com-mittee met in mid-air"),
        ("un-\nbe-\nlievable", "un-be-lievable"),
        ("Type A-\n\nthen go -\n\nor not-\n", "Type A - | then go - | or not -"),
        ("你好。我很好。", "你好 。 | 我很好 。"),
    ],
)
def test_conventions(text, expected):
    assert " | ".join(map(" ".join, tokenize(text))) == expected


def test_no_character_is_lost_or_changed():
    rng = random.Random(0)
    pieces = [*"aZ9.,!?'’\"“”()-@#:/&é\u0301🦄 \n", "n't", "Mr.", "No. ", "www.", "etc.", "'s"]
    pieces += ["_", "[1]", "»", "\n1. ", "\n# ", "The", "dont", "--", "*"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randrange(20)))
        assert "".join(map("".join, tokenize(text))) == "".join(text.split())


def test_a_long_line_is_read_in_pieces_without_cutting_words(monkeypatch):
    text = "Mr. Li's dog barked loudly. " * 50 + "\n\nThe end"
    for size in range(10, 40):
        monkeypatch.setattr(inputs, "PIECE", size)
        sentences = inputs.from_text(io.StringIO(text), None)
        assert [sentence.words for sentence in sentences] == tokenize(text)


def test_endless_text_is_cut(monkeypatch):
    monkeypatch.setattr("applications.pos.text.MAX_SENTENCE", 4)
    assert list(map(len, tokenize("a " * 10))) == [4, 4, 2]


def test_another_language_keeps_its_words():
    assert tokenize("Näin sen. Hän on im", english=False) == [
        ["Näin", "sen", "."],
        ["Hän", "on", "im"],
    ]

"""The tagger against enumeration, hand arithmetic and NLTK, and on odd input."""

import itertools
import math
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from applications.pos import Settings, TaggingModel, evaluate_tagger, tag_meanings
from hmmcore import HMM, InputError, ModelFileError, storage

TOY = [
    [tuple(item.split("/")) for item in line.split()]
    for line in (
        "the/D dog/N barks/V",
        "dogs/N fish/V",
        "the/D fish/N swims/V",
        "the/D dog/N fish/N swims/V",
        "dogs/N chase/V the/D fish/N",
    )
]


def tags_of(tagged):
    return [token[1] for token in tagged]


def exact_posteriors(words, k=Fraction(1, 2)):
    """Every tagging's probability under the textbook model of TOY, in rational arithmetic."""
    emitted = Counter(pair for sentence in TOY for pair in sentence)
    seen = Counter(tag for sentence in TOY for _, tag in sentence)
    moves = Counter(m for s in TOY for m in itertools.pairwise(["^", *tags_of(s), "$"]))
    vocabulary = len({word for word, _ in emitted}) + 1
    joint = {}
    for tags in itertools.product("DNV", repeat=len(words)):
        p = (moves["^", tags[0]] + k) / (len(TOY) + 3 * k)
        for word, tag, following in zip(words, tags, [*tags[1:], "$"], strict=True):
            p *= (emitted[word, tag] + k) / (seen[tag] + k * vocabulary)
            p *= (moves[tag, following] + k) / (seen[tag] + 4 * k)
        joint[tags] = p
    total = sum(joint.values())
    return {tags: float(p / total) for tags, p in joint.items()}, total


@pytest.mark.parametrize("text", ["fish", "dogs fish the zebra", "the fish fish fish barks"])
def test_textbook_setting_is_the_textbook_model(text):
    words = text.split()
    plain = TaggingModel.train(TOY, Settings.textbook(pseudocount=0.5))
    exact, total = exact_posteriors(words)
    assert sorted(plain.hmm.states) == ["D", "N", "V"]
    assert plain.hmm.log_likelihood(plain.likelihoods(words)) == pytest.approx(math.log(total))

    best = plain.best_taggings(words, 1000)
    assert {each.tags: each.probability for each in best} == pytest.approx(exact)
    assert [each.probability for each in best] == pytest.approx(sorted(exact.values())[::-1])
    for at, (_, tag, confidence) in enumerate(plain.tag_with_confidence(words)):
        assert tag == max(exact, key=exact.get)[at]
        assert confidence == pytest.approx(sum(p for tags, p in exact.items() if tags[at] == tag))


def test_taggings_posteriors_and_confidences_agree(tagger):
    words = ["The", "plans", "work", "that", "glorped"]
    best = tagger.best_taggings(words, 100_000)
    assert len({each.tags for each in best}) == len(best) > 10
    assert list(best[0].tags) == tags_of(tagger.tag(words))
    summed = np.zeros((len(words), len(tagger.tags)))
    for each in best:
        summed[range(len(words)), list(map(tagger.tags.index, each.tags))] += each.probability
    np.testing.assert_allclose(tagger.tag_probabilities(words), summed, atol=1e-9)

    _, tag, confidence = tagger.tag_with_confidence(words)[2]
    p = summed[2, tagger.tags.index(tag)]
    odds = (p / (1 - p)) ** (1 / tagger.settings.temperature)
    assert confidence == pytest.approx(odds / (1 + odds))


def test_the_underlying_hmm_gives_the_same_path(tagger):
    words = ["We", "want", "to", "visit", "Quuxland", "."]
    assert isinstance(tagger.hmm, HMM)
    path = tagger.hmm.viterbi(tagger.likelihoods(words))
    assert [tagger.state_tags[state] for state in path.states] == tags_of(tagger.tag(words))
    assert path.labels[2:5] == ['TO "to"', "VB", "NNP (capital)"]


def test_it_is_an_nltk_tagger(masc):
    from nltk.tag import TaggerI, UnigramTagger

    from applications.pos import Tagger

    train, test = masc
    ours = Tagger.train(train)
    assert isinstance(ours, TaggerI)
    result = evaluate_tagger(ours, test)
    assert ours.accuracy(test) == result.accuracy > UnigramTagger(list(train)).accuracy(test)
    assert ours.recall(test)["NN"] == pytest.approx(result.summary()["per_tag"]["NN"]["recall"])
    tagged = ours.tag(["Glorping", "helps"])  # Before pickling, to leave compiled state behind.
    assert pickle.loads(pickle.dumps(ours)).tag(["Glorping", "helps"]) == tagged


def test_batches_change_nothing(tagger, masc, monkeypatch):
    sentences = [[word for word, _ in sentence] for sentence in masc[1][:60]]
    sentences[3:3] = [[]]
    together = tagger.tag_sents(sentences)
    assert together == [tagger.tag(iter(sentence)) for sentence in sentences]
    monkeypatch.setattr("applications.pos.model.BATCH_CELLS", 5000)
    assert tagger.tag_sents(map(tuple, sentences)) == together


def test_empty_input(tagger):
    assert tagger.tag([]) == tagger.tag_with_confidence([]) == tagger.tag_sents([]) == []
    assert tagger.tag_text(" \n") == []
    assert tagger.tag_probabilities([]).shape == (0, len(tagger.tags))
    assert [(each.tags, each.probability) for each in tagger.best_taggings([])] == [((), 1)]


def test_a_sentence_of_100_000_tokens(penn):
    tagged = penn.tag_with_confidence(["the", "dog", "took", "a", "glorp"] * 20_000)
    assert tags_of(tagged) == ["DT", "NN", "VBD", "DT", "NN"] * 20_000
    assert min(confidence for _, _, confidence in tagged) > 0.5


@pytest.mark.parametrize("settings", [Settings(), Settings.textbook(), Settings(guess=False)])
@pytest.mark.parametrize(
    "odd", ["zzyzx", "🦄", "", " ", "İΣ", "\ud800", "\0", "中文", "x" * 10_000]
)
def test_an_unknown_word_spoils_nothing(odd, settings):
    tagged = TaggingModel.train(TOY * 20, settings).tag(["the", odd, "swims", "the", "dog"])
    assert tagged[1][0] == odd
    assert tags_of(tagged) == ["D", "N", "V", "D", "N"]


def test_nothing_but_unknown_words(penn):
    words = ["Zorbington", "glorped", "fribbulous", "snarfications", "quizzlingly"]
    assert not penn.knows([words]).any()
    assert tags_of(penn.tag(words)) == ["NNP", "VBD", "JJ", "NNS", "RB"]


def test_a_known_relative_tells_the_tag():
    # The stems are random and the endings are shared, so only the relative can tell.
    rng = np.random.default_rng(0)
    stems = ["".join(rng.choice(list("bcdfghklmnpr"), 7)) for _ in range(400)]
    pairs = [(stem, "AB"[place % 2]) for place, stem in enumerate(stems)]
    train = [[(stem + "a", tag)] for stem, tag in pairs]
    train += [[(stem + "o", tag)] for stem, tag in pairs[:300]]
    test = [[(stem + "o", tag)] for stem, tag in pairs[300:]]
    assert evaluate_tagger(TaggingModel.train(train), test).unknown_accuracy > 0.95


@pytest.mark.parametrize("step", [1, -1])
def test_a_word_two_places_away_tells_the_tag(step):
    # All the other tags are alike, so a first-order chain has nothing to go by.
    train = [[(cue, "C"), ("of", "P"), ("x", tag)][::step] for cue, tag in ("aA", "bB")] * 50
    plain = TaggingModel.train(train, Settings(neighbours=False))
    assert evaluate_tagger(plain, train[:2]).accuracy == 5 / 6
    assert evaluate_tagger(TaggingModel.train(train), train[:2]).accuracy == 1


def test_neighbours_help_on_real_text(tagger, masc):
    train, test = masc
    plain = TaggingModel.train(train, Settings(neighbours=False))
    assert evaluate_tagger(tagger, test).accuracy > evaluate_tagger(plain, test).accuracy


def test_one_sentence_and_many_are_respelt_alike(penn):
    lines = ['" Go , " I said', "", "[ Yes ] – it ’s cafe\u0301 😀", "‘ No ’", '"', "“", "£ 5 Go"]
    sentences = [line.split() for line in lines]
    together = penn.best_taggings_sents(sentences, 1)
    for words, (best,) in zip(sentences, together, strict=True):
        evidence = penn.likelihoods(words)
        log_odds = penn.hmm.viterbi(evidence).log_prob - penn.hmm.log_likelihood(evidence)
        assert best.probability == pytest.approx(math.exp(log_odds))
    assert sentences == [line.split() for line in lines]


@pytest.mark.parametrize("marks", ['" " ( )', "“ ” [ ]", "`` '' -LRB- -RRB-", "‘ ’ { }"])
def test_spellings_of_quotes_and_brackets(penn, marks):
    opening, closing, left, right = marks.split()
    words = ["He", "said", opening, "no", ",", closing, left, "twice", right, "."]
    tagged = penn.tag(words)
    assert [word for word, _ in tagged] == words
    assert [tagged[at][1] for at in (2, 5, 6, 8)] == ["``", "''", "-LRB-", "-RRB-"]


def test_decomposed_accents_and_curly_apostrophes_are_known():
    tagger = TaggingModel.train([[("café", "N"), ("n't", "R")]])
    assert tagger.knows([["cafe\u0301", "n’t", "cafe"]]).tolist() == [True, True, False]


def test_more_tags_than_are_guessed():
    sentences = [[(f"w{n}", f"T{n}"), ("x", "X")] for n in range(300)]
    tagger = TaggingModel.train(sentences)
    assert tagger.tag(["w299", "x"]) == sentences[299]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.tag("a string"), "use tag_text"),
        (lambda t: t.tag_sents(["one", "sentence"]), "list of words"),
        (lambda t: t.tag([("word", "TAG")]), "list of words"),
        (lambda t: t.tag(["a", None]), "list of words"),
        (lambda t: t.tag_text(float("nan")), "must be a string, not nan"),
        (lambda t: t.tag_text(["a", "list"]), "must be a string"),
        (lambda t: t.tag(float("nan")), "list of words, not nan"),
        (lambda t: t.tag_sents([["a"], None]), "list of words, not None"),
        (lambda t: t.tag_sents(None), "list of sentences"),
        (lambda t: t.tag_probabilities(3), "list of words"),
        (lambda t: t.best_taggings(["a"], "3"), "whole number"),
        (lambda t: t.train("corpus.txt"), "read_corpus reads"),
        (lambda t: t.train([float("nan")]), "sentence 1 is not"),
        (lambda t: t.train([]), "no tagged words"),
        (lambda t: t.train([TOY[0], ["to", "be"]]), "sentence 2 is not"),
        (lambda t: t.train([[("word", None)]]), "sentence 1 is not"),
        (lambda t: t.train([[("w", f"T{n}") for n in range(3000)]]), "3,000 different tags"),
        (lambda t: t.shipped("brown"), "no tag set"),
        (lambda t: Settings(pseudocount=0), "pseudocount"),
        (lambda t: Settings(word_states=-1), "word_states"),
    ],
)
def test_misuse_is_explained(tagger, call, message):
    with pytest.raises(InputError, match=message):
        call(tagger)


@pytest.mark.parametrize("settings", [Settings(), Settings.textbook()])
def test_save_and_load(masc, settings, tmp_path):
    train, test = masc
    tagger = TaggingModel.train(train[:500], settings)
    tagger.save(tmp_path / "a")
    TaggingModel.train(train[:500], settings).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    loaded = TaggingModel.load(tmp_path / "a")
    words = [[word for word, _ in sentence] for sentence in test[:30]]
    assert loaded.settings == settings
    assert loaded.tag_sents_with_confidence(words) == tagger.tag_sents_with_confidence(words)


@pytest.mark.parametrize(
    ("path", "damage"),
    [
        ("lexicon/words", lambda words: words[:-1]),
        ("lexicon/words", lambda words: [1, *words[1:]]),
        ("lexicon/counts/columns", lambda columns: columns + 99),
        ("lexicon/counts/values", lambda values: -values),
        ("states/exists", np.zeros_like),
        ("states/pairs/columns", lambda columns: columns - 99),
        ("guesser/weights", lambda weights: weights[:, 1:]),
        ("guesser/clues", lambda clues: clues.astype(float)),
        ("neighbours", lambda weights: weights[1:]),
        ("neighbours", lambda weights: weights.astype(float)),
        ("settings/temperature", lambda _: 0),
        ("tagset", lambda _: "other"),
    ],
)
def test_a_damaged_file_is_refused(path, damage, tmp_path):
    TaggingModel.train(TOY).save(file := tmp_path / "tagger")
    node = content = storage.load(file, "tagger", dict)
    *parents, leaf = path.split("/")
    for parent in parents:
        node = node[parent]
    node[leaf] = damage(node[leaf])
    storage.save(file, "tagger", content)
    with pytest.raises(ModelFileError):
        TaggingModel.load(file)


def test_saved_clues_keep_their_meaning(masc, penn, universal):
    # Files hold hashes of clues. Were those to change, the shipped models would guess blindly.
    result = evaluate_tagger(penn, masc[1])
    assert result.unknown_accuracy > 0.7
    tagged = universal.tag_text("Zorbington glorped quizzlingly 😀")
    assert tags_of(tagged[0]) == ["PROPN", "VERB", "ADV", "SYM"]


def test_too_many_taggings_of_a_long_sentence_are_refused(penn):
    with pytest.raises(InputError, match="at most 200"):
        penn.best_taggings(["dog"] * 100_000, 1000)


def test_the_limit_on_states_is_the_cores():
    sentences = [[(f"w{n % 400}", f"T{n % 17}")] for n in range(400 * 17)]
    with pytest.raises(InputError, match="5,134 states, and the limit is 5,000; use a coarser"):
        TaggingModel.train(sentences)


@pytest.mark.parametrize(
    ("text", "word", "penn_tag", "universal_tag"),
    [
        ("It was the Ph.D.'s job.", "'s", "POS", "PART"),
        ("The U.S.'s debt rose.", "'s", "POS", "PART"),
        ("It was _she_ who knew.", "she", "PRP", "PRON"),
        ("@bo thanks for the tip", "@bo", "NNP", "PROPN"),
        ("@jo_2 loving the new car", "@jo_2", "NNP", "PROPN"),
        ("lol he didnt go", "nt", "RB", "PART"),
        ("ok im so tired", "i", "PRP", "PRON"),
        ("It is a long-term, two-year plan.", "two-year", "JJ", "ADJ"),
        ("He said «no» twice.", "»", "''", "PUNCT"),
    ],
)
def test_shipped_taggers_on_raw_text(penn, universal, text, word, penn_tag, universal_tag):
    tags = [dict(tagger.tag_text(text)[0])[word] for tagger in (penn, universal)]
    assert tags == [penn_tag, universal_tag]


def test_every_shipped_tag_has_a_meaning(penn, universal):
    for tagger in (penn, universal):
        assert tuple(tag_meanings(tagger.tags)) == tagger.tags


def test_only_an_english_tagger_splits_im():
    german = TaggingModel.train([[("im", "APPRART"), ("Haus", "NN")]])
    assert german.tag_text("im Haus") == [[("im", "APPRART"), ("Haus", "NN")]]

from collections import Counter

import numpy as np
import pytest
from Bio.Seq import Seq

from applications.dna import IslandModel, Rules, evaluate_islands, training
from hmmcore import InputError

ISLAND = [("sequence", 2000, 3000)]


def test_counts_are_those_of_both_strands(planted, monkeypatch):
    monkeypatch.setattr(training, "BACKOFF", 1e-9)
    hmm = IslandModel.train(planted, ISLAND, order=1, states=["background", "island"]).hmm
    other = str(Seq(planted).reverse_complement())
    pairs = Counter(
        strand[at - 1 : at + 1] for strand in (planted, other) for at in range(2000, 3000)
    )
    counts = np.array([[pairs[a + b] for b in "ACGT"] for a in "ACGT"])
    assert hmm.states == ("background", "island")
    np.testing.assert_allclose(hmm.emission.table[1], counts / counts.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(hmm.transition[1], np.array([2 + 1, 2 * 999 + 1]) / 2002)


def test_an_unseen_context_takes_the_shorter_ones_probabilities(planted):
    two, three = (IslandModel.train(planted, ISLAND, order=k).hmm.emission.table for k in (2, 3))
    tcg, cg = int("312", 4), int("12", 4)  # No base of the background follows TCG.
    np.testing.assert_allclose(three[0, tcg], two[0, cg], atol=0.002)


def test_an_annotation_unlike_ucscs_is_learned_on_its_own_terms(dna):
    def genome():
        return "".join(dna(3000, 0.25) + dna(600, 0.46) for _ in range(25))

    known = [("sequence", start, start + 600) for start in range(3000, 90_000, 3600)]
    model = IslandModel.train(genome(), known)
    assert model.rules.ends == "trim" and model.rules.min_gc < 0.46
    assert evaluate_islands(model.find(genome()), known).base_f1 > 0.85


def test_an_annotation_like_ucscs_keeps_the_usual_rules(model, excerpt):
    calls = model.find(excerpt)
    trained = IslandModel.train(excerpt, calls)
    assert trained.rules == Rules()
    assert trained.hmm.states == training.STATES
    assert trained.repeat_states == ("look-alike",)


def test_listed_repeats_are_background_not_look_alikes(planted):
    def states(repeats):
        return IslandModel.train(planted * 2, ISLAND, repeats).hmm.states

    assert "look-alike" in states(None)
    assert "look-alike" not in states([("sequence", 7000, 8000)])


def test_only_the_region_and_the_annotated_records_are_used(planted, fasta):
    file = fasta(chr1=planted, chr2=planted)
    with pytest.warns(UserWarning, match=r"Left out 1 record.s. with no listed island: 'chr2'"):
        assert IslandModel.train(file, [("1", 2000, 3000)]).trained_on.names == ["chr1"]
    part = IslandModel.train(file, [("1", 2000, 3000)], region="1:1001-4000")
    assert part.trained_on.spans.tolist() == [[1000, 4000]]


@pytest.mark.parametrize(
    ("islands", "options", "cause"),
    [
        ([("chrX", 0, 10)], {}, "share no name"),
        (ISLAND, {"repeats": [("chrX", 0, 10)]}, "the repeats share no name"),
        ([("sequence", 9000, 9500)], {}, "no listed island lies"),
        ([("sequence", 0, 5000)], {}, "no background"),
        (ISLAND, {"order": 20}, "order must be"),
        (ISLAND, {"states": ["island"]}, "states must be"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(planted, islands, options, cause):
    with pytest.raises(InputError, match=cause):
        IslandModel.train(planted, islands, **options)


def test_the_first_32_mb_of_chr20_predict_the_rest(corpus):
    folder = corpus("genome")
    genome, known = folder / "hg19_chr20.fa.gz", folder / "hg19_chr20.islands.bed"
    model = IslandModel.train(genome, known, region="chr20:1-32000000")
    assert evaluate_islands(model.find(genome, "chr20:32000001-63025520"), known).base_f1 >= 0.85

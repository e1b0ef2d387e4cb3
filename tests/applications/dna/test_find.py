import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from Bio.Seq import Seq

from applications.dna import IslandModel, Rules, calling, decode, encode, find_by_rule
from applications.dna.textbook import INSIDE, OUTSIDE
from hmmcore import HMM, InputError, ModelFileError, storage


def places(islands):
    return [(island.start, island.end) for island in islands]


@pytest.mark.parametrize("method", ["posterior", "viterbi"])
def test_a_planted_island_is_found_and_measured(model, planted, method):
    (island,) = model.find(planted, method=method)
    inside = planted[2000:3000]
    c, g, cpg = inside.count("C"), inside.count("G"), inside.count("CG")
    assert (island.start, island.end, island.cpg_count) == (2000, 3000, cpg)
    assert island.gc == (c + g) / 1000
    assert island.obs_exp == pytest.approx(cpg / (c * g / 1000))
    assert island.posterior == pytest.approx(model.posterior(planted)[2000:3000].mean(), abs=0.005)


def test_a_pure_run_of_cpg_is_an_island(model):
    assert places(model.find("AT" * 500 + "CG" * 150 + "AT" * 500)) == [(1000, 1300)]


@pytest.mark.parametrize("letters", ["A", "N" * 500, "CG" * 20, "AT" * 2000, "R" * 300])
@pytest.mark.parametrize("rules", [None, Rules(ends="trim")])
def test_sequences_with_no_island(model, letters, rules):
    islands = model.find(letters, rules=rules)
    assert (len(islands), islands.bases) == (0, len(letters))
    assert islands.to_frame().shape == (0, 11)


@pytest.mark.parametrize("gap", [2, 30, 500])
@pytest.mark.parametrize("ends", ["ucsc", "trim", "raw"])
def test_no_island_crosses_a_gap(model, planted, gap, ends):
    letters = planted[:2500] + "N" * gap + planted[2500:]
    left, right = model.find(letters, rules=Rules(ends=ends))
    assert left.end <= 2500 and right.start >= 2500 + gap
    assert not model.posterior(letters)[2500 : 2500 + gap].any()


def test_unread_bases_do_not_split_an_island(model, planted):
    letters = list(planted)
    letters[2300], letters[2500:2503], letters[2700] = "N", "RYK", "s"
    assert places(model.find("".join(letters))) == [(2000, 3000)]


def test_letter_case_does_not_matter(model, excerpt):
    assert model.find(excerpt) == model.find(excerpt.upper()) == model.find(excerpt.lower())


def test_the_other_strand_gives_the_same_islands(model, planted):
    assert places(model.find(Seq(planted).reverse_complement())) == [(2000, 3000)]


@pytest.mark.parametrize("method", ["posterior", "viterbi"])
@pytest.mark.parametrize("ends", ["ucsc", "trim"])
def test_calls_do_not_depend_on_blocks_threads_or_neighbours(model, excerpt, method, ends):
    contigs = [excerpt[at : at + 8001] + "N" for at in range(0, len(excerpt), 8001)]
    records = [excerpt + "NN" + excerpt, *contigs]
    options = {"method": method, "rules": Rules(ends=ends)}
    expected = model.find(records, threads=1, **options)
    assert len(expected) > 50
    for threads, block_size in [(1, 1), (2, 20_000), (5, 300_001)]:
        assert model.find(records, threads=threads, block_size=block_size, **options) == expected
    alone = [place for record in records for place in places(model.find(record, **options))]
    assert alone == places(expected)


def test_tiles_give_the_posterior_of_the_whole_sequence(model, excerpt, monkeypatch):
    exact = model.hmm.smooth(encode(excerpt))[:, model.hmm.states.index("island")]
    monkeypatch.setattr(decode, "TILE", 7001)
    np.testing.assert_allclose(model.posterior(excerpt), exact, atol=1e-6)


def test_skipping_what_is_poor_in_cpg_changes_no_call(model, excerpt, dna, monkeypatch):
    letters = dna(100_000, 0.4, cpg=False) + excerpt
    expected = model.find(letters)
    monkeypatch.setattr("applications.dna.model.worth_decoding", lambda batch, rules: batch)
    assert model.find(letters) == expected


def test_without_rules_the_calls_are_the_decoded_runs(model, excerpt):
    x, island = encode(excerpt), model.hmm.states.index("island")
    for method, inside in [
        ("posterior", model.hmm.smooth(x)[:, island] > 0.5),
        ("viterbi", model.hmm.viterbi(x).states == island),
    ]:
        edges = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
        found = model.find(excerpt, method=method, rules=Rules.none())
        assert places(found) == [tuple(pair) for pair in edges.tolist()]


def test_where_cpg_is_common_everywhere_the_model_places_the_ends(model, dna):
    flank = "ATTATAACGTTAAT" * (calling.MAX_EXTENSION // 14)
    (island,) = model.find(flank + dna(1000, 0.7) + flank)
    assert abs(island.start - len(flank)) < 50 and abs(island.length - 1000) < 100


def test_a_region_keeps_the_positions_of_the_record(model, excerpt):
    inner = [i for i in places(model.find(excerpt)) if i[0] > 40_000 and i[1] < 60_000]
    assert inner and places(model.find(excerpt, "sequence:40001-60000")) == inner


def test_the_model_calls_fewer_repeats_than_the_rule_alone(model, excerpt):
    def lower_case(islands):
        return sum(letter.islower() for i in islands for letter in excerpt[i.start : i.end])

    assert lower_case(model.find(excerpt)) < 0.7 * lower_case(find_by_rule(excerpt))


def test_memory_follows_the_longest_record(model, excerpt, fasta):
    def peak(copies):
        file = fasta(**{f"chr{number}": excerpt * 3 for number in range(copies)})
        tracemalloc.start()
        model.find(file, threads=1, block_size=len(excerpt))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)  # Loads the compiled code.
    assert peak(16) < peak(2) + 3 * len(excerpt)


def test_the_textbook_model_has_the_books_log_odds(planted):
    textbook = IslandModel.textbook()
    inside, outside = textbook.hmm.transition[:4, :4], textbook.hmm.transition[4:, 4:]
    assert np.log2(inside / outside)[1, 2] == pytest.approx(1.812, abs=0.005)  # C to G.
    np.testing.assert_allclose([inside, outside], [INSIDE, OUTSIDE], atol=0.002)
    np.testing.assert_allclose(places(textbook.find(planted)), [(2000, 3000)], atol=30)


def test_a_saved_model_is_the_same_model(model, excerpt, tmp_path):
    for original in (replace(model, rules=Rules(min_length=500)), IslandModel.textbook()):
        original.save(tmp_path / "model")
        loaded = IslandModel.load(tmp_path / "model")
        assert loaded.rules == original.rules
        assert loaded.find(excerpt) == original.find(excerpt)


@pytest.mark.parametrize(
    "damage",
    [
        {"island_states": ["absent"]},
        {"rules": {"threshold": "high"}},
        {"rules": {"ends": "other"}},
        {"trained_on": {"names": ["a"], "spans": 3}},
        {"hmm": HMM([1], [[1]], [[0.5, 0.5]], states=["island"]).to_dict(), "repeat_states": []},
    ],
)
def test_loading_checks_the_content(model, damage, tmp_path):
    file, kind = tmp_path / "model", "CpG island finder"
    IslandModel.textbook().save(file)
    storage.save(file, kind, storage.load(file, kind, dict) | damage)
    with pytest.raises(ModelFileError):
        IslandModel.load(file)


def test_bad_settings_are_refused(model):
    with pytest.raises(InputError, match="method must be one of posterior, viterbi"):
        model.find("ACGT", method="best")
    with pytest.raises(InputError, match="block_size"):
        model.find("ACGT", block_size=0)
    with pytest.raises(InputError, match="min_gc"):
        Rules(min_gc=50)
    with pytest.raises(InputError, match="several"):
        model.posterior(["ACGT", "ACGT"])

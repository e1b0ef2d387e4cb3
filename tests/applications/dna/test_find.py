import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from Bio.Seq import Seq

from applications.dna import (
    IslandModel,
    Rules,
    calling,
    decode,
    encode,
    evaluate_islands,
    find_by_rule,
)
from applications.dna.durbin import INSIDE, OUTSIDE
from applications.dna.spans import as_spans
from applications.dna.symbols import as_array, to_codes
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


def test_blocks_give_the_posterior_of_the_whole_sequence(model, excerpt, monkeypatch):
    exact = model.hmm.smooth(encode(excerpt))[:, model.hmm.states.index("island")]
    monkeypatch.setattr("applications.dna.model.STEPS", 7001)
    np.testing.assert_allclose(model.posterior(excerpt), exact, atol=1e-6)


@pytest.mark.parametrize("method", ["posterior", "viterbi"])
@pytest.mark.parametrize("masked", [False, True])
def test_skipping_what_is_poor_in_cpg_changes_no_call(model, excerpt, monkeypatch, method, masked):
    letters = "ATTGCA" * 100_000 + excerpt
    expected = model.find(letters, method=method, masked=masked)
    monkeypatch.setattr("applications.dna.model.with_margins", lambda *arguments: arguments[3])
    assert model.find(letters, method=method, masked=masked) == expected


@pytest.mark.parametrize("leave", [0, 1e-9, 1e-4])
def test_margins_grow_for_a_model_with_a_long_memory(leave):
    # Only A and T are evidence, and they are 12,000 bases from the island that they decide.
    emission = [[0.1, 0.3, 0.3, 0.3], [0.3, 0.3, 0.3, 0.1]]
    hmm = HMM(
        [0.5, 0.5], [[1 - leave, leave], [leave, 1 - leave]], emission, states=["sea", "island"]
    )
    letters = "A" * 200_000 + "C" * 12_000 + "CG" * 150 + "G" * 12_000 + "A" * 50
    exact = hmm.smooth(encode(letters))[212_000:212_300, 1].mean()
    (island,) = IslandModel(hmm).find(letters)
    assert exact > 0.55 and island.posterior == pytest.approx(exact, abs=0.005)


def test_the_best_path_may_remember_what_the_posterior_forgets():
    # C and G favour neither state. The filter drifts to a half, but the best path never switches.
    emission = [[0.1, 0.3, 0.3, 0.3], [0.3, 0.3, 0.3, 0.1]]
    hmm = HMM([0.5, 0.5], [[0.98, 0.02], [0.02, 0.98]], emission, states=["sea", "island"])
    middle = "C" * 3000 + "CG" * 150 + "G" * 3000
    for flank, calls in (("A", 1), ("T", 0)):
        letters = flank * 50_000 + middle + flank * 50_000
        assert len(IslandModel(hmm).find(letters, method="viterbi")) == calls


def test_margins_stay_narrow_where_the_model_soon_forgets(model, dna):
    codes = as_array(to_codes(dna(100_000, 0.35, cpg=False)))
    spans, whole = as_spans([(300, 600), (50_000, 50_300)]), as_spans([(0, 100_000)])
    assert decode.with_margins(model.hmm, codes, spans, whole).tolist() == [
        [0, 1200],
        [49_400, 50_900],
    ]


def test_a_masked_base_is_no_cpg_and_yet_no_gap(model, planted):
    def masking(start, end):
        return planted[:start] + planted[start:end].lower() + planted[end:]

    (island,) = model.find(masking(2400, 2450), masked=True)
    assert (island.start, island.end) == (2000, 3000)
    assert island.cpg_count == masking(2400, 2450).count("CG") < planted.count("CG")
    assert not model.find(masking(1900, 3100), masked=True)
    assert not find_by_rule(masking(1900, 3100), masked=True)


def test_a_mask_spares_the_weak_islands_that_the_model_would_doubt(model, excerpt):
    rule = places(find_by_rule(excerpt, masked=True))
    assert set(rule) - set(places(model.find(excerpt)))
    assert places(model.find(excerpt, masked=True)) == rule


def test_with_its_mask_the_excerpt_agrees_with_ucsc(model, excerpt_file, corpus):
    known = corpus("genome") / "hg38_chr16_excerpt.islands.bed"
    assert evaluate_islands(model.find(excerpt_file, masked=True), known).base_f1 >= 0.97


@pytest.mark.parametrize("method", ["posterior", "viterbi", "rule"])
def test_an_alignment_gives_the_same_islands_in_its_columns(model, excerpt, method):
    letters = excerpt[:30_000] + "NNN" + excerpt[30_000:60_000]
    dashes = np.random.default_rng(0).choice([0, 1, 2, 40], len(letters), p=[0.9, 0.05, 0.04, 0.01])
    aligned = "".join("-" * n + letter for n, letter in zip(dashes, letters, strict=True)) + "--"
    column = np.arange(len(letters)) + dashes.cumsum()
    plain = model.find(letters, method=method)
    found = model.find({"gaps": "----", "b": aligned}, method=method)
    assert plain and places(found) == [(column[i.start], column[i.end - 1] + 1) for i in plain]
    assert [island.row()[3:] for island in found] == [island.row()[3:] for island in plain]

    track = model.posterior(aligned)
    np.testing.assert_allclose(track[column], model.posterior(letters), atol=1e-6)
    assert track[found[0].start : found[0].end].min() > 0 and not track[-2:].any()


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
    (island,) = model.find(flank + dna(1000, 0.7) + flank, rules=Rules(any_genome=True))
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


def test_a_model_saved_in_format_2_keeps_its_rules(dna):
    model = IslandModel.load(Path(__file__).parents[2] / "format-2" / "islands.hmm")
    assert model.rules.any_genome
    (island,) = model.find(dna(15_000, 0.25) + dna(1000, 0.7) + dna(15_000, 0.25))
    np.testing.assert_allclose((island.start, island.end), (15_000, 16_000), atol=40)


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


def test_a_region_of_another_type_is_not_blamed_on_the_file(model, excerpt_file):
    with pytest.raises(InputError, match=r"^a region is"):
        model.find(excerpt_file, ("hg38_chr16", 1, 5000))

"""A genome that is not poor in CpG has no islands."""

import math
import re

import pytest
from Bio.Seq import Seq

from applications.dna import IslandModel, Rules, read_records
from hmmcore import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("error::hmmcore.InputWarning")


@pytest.fixture
def phage(dna):
    return dna(40_000, 0.6)


def ratio(letters):
    return next(read_records(letters)).cpg_ratio


def test_the_ratio_is_that_of_the_background(dna, phage):
    assert ratio(phage) == pytest.approx(1, abs=0.03)
    assert ratio("N" * 50_000 + phage.lower()) == pytest.approx(1, abs=0.03)
    assert ratio(dna(30_000, 0.4, cpg=False) + "CG" * 5000) == 0
    assert math.isnan(ratio(phage[:15_000] + "N" * 50_000))


@pytest.mark.parametrize("method", ["posterior", "viterbi", "rule"])
def test_none_is_called_in_its_long_records_or_its_short_ones(model, phage, planted, method):
    with pytest.warns(InputWarning, match="not poor in CpG.*--any-genome") as caught:
        found = model.find([planted, phage], method=method)
    assert (len(found), found.bases) == (0, 45_000)
    assert re.search(r"ratio is (0\.9[789]|1\.0[0-3])", str(caught[0].message))
    assert len(model.find([planted, phage], method=method, rules=Rules(any_genome=True))) > 1


@pytest.mark.parametrize("kind", [str, Seq])
def test_a_region_is_judged_by_its_surroundings(model, phage, dna, kind):
    with pytest.warns(InputWarning, match="not poor in CpG"):
        assert not model.find(kind(phage), "sequence:1001-3000")
    sea = dna(60_000, 0.4, cpg=False)
    assert model.find(kind(sea + phage + sea), "sequence:60001-100000")


def test_promoters_and_single_islands_are_too_short_to_judge(model, dna):
    assert len(model.find([dna(1000, 0.7) for _ in range(50)])) == 50
    assert len(model.find(dna(200, 0.7) + "CG" * 20)) == 1


def test_a_plasmid_is_searched_with_a_caution(model, dna, excerpt):
    plasmid = dna(6000, 0.53)
    with pytest.warns(InputWarning, match=r"too short to show.*ratio, (0\.9|1\.0)"):
        assert model.find(plasmid) == model.find(plasmid, rules=Rules(any_genome=True))
    model.find([excerpt, plasmid])  # A warning would be an error here.
    model.find([excerpt[at : at + 6000] for at in range(0, 60_000, 6000)])


@pytest.mark.parametrize("copies", [1, 10])
def test_a_foreign_contig_costs_its_host_no_call(model, excerpt, phage, copies):
    with pytest.warns(InputWarning, match="The DNA of 'virus'"):
        found = model.find({"virus": phage * copies, "sequence": excerpt})
    assert found == model.find(excerpt)


def test_one_long_contig_does_not_speak_for_many_short_ones(model, planted, phage):
    with pytest.warns(InputWarning, match="The DNA of 'sequence_1'"):
        assert len(model.find([phage, *[planted] * 100])) == 100


def test_such_a_genome_cannot_label_itself_even_in_short_contigs(phage):
    with pytest.raises(InputError, match="not poor in CpG"):
        IslandModel.train([phage[at : at + 1000] for at in range(0, len(phage), 1000)])


@pytest.mark.parametrize(("length", "gc"), [(1000, 0.5), (8000, 0.65)])
def test_short_contigs_are_judged_together(model, dna, excerpt, length, gc):
    contigs = [dna(length, gc) for _ in range(160_000 // length)]
    with pytest.warns(InputWarning, match=r"This DNA is not poor.*ratio is (0\.9|1\.0)"):
        assert not model.find(contigs)
    with pytest.warns(InputWarning, match="The DNA of the short records"):
        assert len(model.find([excerpt, *contigs])) == len(model.find(excerpt))


@pytest.mark.parametrize("flank", [0, 500])
def test_a_large_file_of_islands_or_promoters_is_searched(model, excerpt, flank):
    records = [excerpt[max(i.start - flank, 0) : i.end + flank] for i in model.find(excerpt)]
    assert len(model.find(records * 20)) == 20 * len(model.find(records)) > 300

"""A genome that labels itself."""

from collections import Counter

import numpy as np
import pytest
from Bio.Seq import reverse_complement

from applications.dna import (
    Intervals,
    IslandModel,
    evaluate_islands,
    labelling,
    read_records,
    repeats,
)
from applications.dna.spans import end_to_end
from applications.dna.symbols import as_array, to_codes
from hmmcore import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*is little sequence")


def find_repeats(segments, padding=0):
    codes = as_array(to_codes("".join(segments)) + bytes(padding))
    return repeats.find_repeats([(codes, end_to_end([len(each) for each in segments]))])[0].tolist()


@pytest.fixture
def genome(dna):
    """1.2 Mb and its islands: 40 times an island, a sea, a copy of one repeat, and a sea."""
    sea, repeat = dna(14_700, 0.4, cpg=False), f"CGCG{dna(292, 0.65)}CGCG"
    units = [f"CGCG{dna(592, 0.7)}CGCG{sea}{repeat}{sea}" for _ in range(40)]
    return "".join(units), [("sequence", n * 30_300, n * 30_300 + 600) for n in range(40)]


def test_repeats_are_those_of_a_count_of_strings(dna):
    rng, family = np.random.default_rng(2), dna(200, 0.6)
    parts = [family[: rng.integers(80)] + dna(200, 0.6) for _ in range(40)]
    segments = [reverse_complement(part) if n % 2 else part for n, part in enumerate(parts)]
    words = [
        [min(s[at : at + 16], reverse_complement(s[at : at + 16])) for at in range(len(s) - 15)]
        for s in segments
    ]
    counts = Counter(word for each in words for word in each)
    expected = [sum(counts[word] >= 3 for word in each) >= 0.1 * len(each) for each in words]
    assert find_repeats(segments) == expected and 5 < sum(expected) < 35


def test_a_repeat_needs_more_copies_in_more_sequence(dna):
    segments = [dna(300, 0.6)] * 4
    assert all(find_repeats(segments, padding=48_000_000))
    assert not any(find_repeats(segments, padding=60_000_000))
    assert find_repeats([]) == []


def test_the_model_calls_the_islands_and_not_the_repeat(genome):
    letters, known = genome
    model = IslandModel.train(letters)
    assert model.repeat_states == ("look-alike",) and model.trained_on.bases == len(letters)
    assert evaluate_islands(model.find(letters), known).base_f1 == 1


def test_a_long_genome_is_counted_in_sections_none_of_them_small(genome, monkeypatch):
    letters, known = genome
    monkeypatch.setattr(labelling, "BLOCK_SIZE", 30_300)
    monkeypatch.setattr(labelling, "SECTION", 13 * 30_300)  # One unit would be left over.
    examples = labelling.self_labelled(read_records(letters), Intervals.of([]), any_genome=False)
    starts = [span[0] for each in examples for span in each.batch.locate(each.islands)[1].tolist()]
    assert starts == [start for _, start, _ in known]


def test_a_mask_or_a_list_names_the_repeats_that_counting_misses(genome):
    letters, known = genome
    masked = IslandModel.train(letters[:600].lower() + letters[600:], masked=True)
    for model in (masked, IslandModel.train(letters, repeats=known[:1])):
        assert model.hmm.start[-1] == pytest.approx(39 * 600 / len(letters), rel=1e-3)


def test_too_little_sequence_is_refused_and_little_is_noted(excerpt, genome):
    with pytest.raises(InputError, match="too little sequence to learn from: 210,155 bases"):
        IslandModel.train(excerpt)
    with pytest.raises(InputError, match="with 0 islands"):
        IslandModel.train("ATTGCA" * 200_000)
    with pytest.warns(InputWarning, match="1,212,000 bases is little sequence"):
        IslandModel.train(genome[0])


def test_a_pipe_is_read_once(hmm, genome, tmp_path):
    result = hmm("dna", "train", "-", "-o", tmp_path / "a.hmm", stdin=f">a\n{genome[0]}".encode())
    assert result.code == 0 and len(IslandModel.load(tmp_path / "a.hmm").find(genome[0])) == 40


def test_chr20_teaches_itself(corpus):
    genome, known = (corpus("genome") / f"hg19_chr20.{end}" for end in ("fa.gz", "islands.bed"))
    records = list(read_records(genome))
    assert evaluate_islands(IslandModel.train(records).find(records), known).base_f1 >= 0.92

"""The DNA demo: the islands in 210,000 bases of human chromosome 16."""

import hmm_datasets
from applications.demo_result import DemoResult, Illustration, Score
from applications.dna.annotation import Annotation, read_intervals
from applications.dna.evaluate import evaluate_islands
from applications.dna.islands import Rules
from applications.dna.model import IslandModel
from applications.dna.plot import plot_region
from applications.dna.rule import find_by_rule

REFERENCE = "hg38_chr16_excerpt.islands.bed"  # In the folder of the "genome" corpus.
BASELINE = "UCSC's rule, no repeat mask"
STAND_IN = "a stand-in for UCSC's track (its rule, run here with the repeats masked)"
GOOD_F1 = 0.9
TERMS = {
    "CpG": "A C followed by a G. Most of a vertebrate's genome has lost most of them.",
    "Island": "At least 200 bases, over half of them G or C, that have kept their CpGs.",
    "Repeat": "DNA with many copies in the genome. Some repeats look like islands, and are not.",
    "Observed / expected": "The CpGs, over the number that the same bases would give if shuffled.",
    "F1": "Agreement with the reference, from 0 to 1. Both misses and false calls lower it.",
}


def run(download: bool = False) -> DemoResult:
    """Find the excerpt's islands, and score them against UCSC's if on disk, or else a stand-in.

    Nothing here can be downloaded, so `download` changes nothing.
    """
    file, sample = hmm_datasets.embedded("hg38-excerpt"), hmm_datasets.CATALOGUE["hg38-excerpt"]
    track = hmm_datasets.location("genome") / REFERENCE
    real = track.is_file()
    reference: Annotation = read_intervals(track) if real else find_by_rule(file, masked=True)
    against = "UCSC's track" if real else STAND_IN

    model = IslandModel.shipped()
    islands = model.find(file)
    ours, rule, own = (
        evaluate_islands(calls, reference)
        for calls in (islands, find_by_rule(file), model.find(file, rules=Rules(ends="trim")))
    )
    scores = [
        Score("Islands found", f"{len(islands)}", f"{rule.by_island.called} ({BASELINE})"),
        Score("F1 by base", f"{ours.base_f1:.3f}", f"{rule.base_f1:.3f} ({BASELINE})"),
        Score("F1 by island", f"{ours.island_f1:.3f}", f"{rule.island_f1:.3f} ({BASELINE})"),
        Score("F1 by base, with the HMM's own ends", f"{own.base_f1:.3f}"),
    ]
    figures: dict[str, float | int | str | None] = {
        "bases": islands.bases,
        **ours.summary(),
        "reference": "UCSC" if real else "stand-in",
        "baseline_base_f1": rule.base_f1,
        "own_ends_base_f1": own.base_f1,
    }
    if real:  # Against the stand-in, which is made from the mask, this would say little.
        given = evaluate_islands(model.find(file, masked=True), reference).base_f1
        figures["masked_base_f1"] = given
        masked_rule = evaluate_islands(find_by_rule(file, masked=True), reference).base_f1
        baseline = f"{masked_rule:.3f} (UCSC's rule, given the mask)"
        scores.append(Score("F1 by base, given the repeat mask", f"{given:.3f}", baseline))

    caption = (
        "The probability of an island at each base, the two measures that define one (dashed: "
        f"their limits), and the calls above those of {against}."
    )
    return DemoResult(
        title="CpG islands",
        question="Where in this DNA are the CpG islands, which mark the start of many genes?",
        answer=(
            f"The model finds {len(islands)} islands, and their agreement with {against} is "
            f"{'good' if ours.base_f1 >= GOOD_F1 else 'poor'}: an F1 of {ours.base_f1:.2f} out of "
            f"1, where the usual rule, also with no mask, gets {rule.base_f1:.2f}."
        ),
        data=f"{sample.title} (hg38), scored against {against}",
        credit=sample.credit + ("; UCSC Genome Browser" if real else ""),
        method=(
            "UCSC's CpG score proposes dense segments and places their ends. The HMM, which is not "
            "told where the repeats are, decides which of them are islands: its four states "
            "(background, GC-rich, look-alike, island) emit each base given the seven before it. "
            "It was trained on chromosome 20."
        ),
        scores=scores,
        figures=figures,
        pictures=[
            Illustration(
                "dna-islands",
                plot_region(model, file, reference=reference, islands=islands),
                caption,
            )
        ],
        notes=[
            "UCSC's track is not an experiment: it is that rule, run with the repeats masked. This "
            "excerpt was also scored while the method was designed, so it is no clean test."
        ],
        terms=TERMS,
    )

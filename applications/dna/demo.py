"""The DNA demo: the islands in 210,000 bases of human chromosome 16."""

import hmm_datasets
from applications.demo_result import DemoResult, Illustration, Score
from applications.dna.annotation import read_intervals
from applications.dna.baseline import find_by_rule
from applications.dna.evaluate import evaluate_islands
from applications.dna.islands import Islands, Rules
from applications.dna.model import IslandModel, only_record
from applications.dna.plot import plot_region
from applications.reading import read_text

REFERENCE = "hg38_chr16_excerpt.islands.bed"  # In the folder of the "genome" corpus.
BASELINE = "UCSC's rule, no repeat mask"


def run(download: bool = False) -> DemoResult:
    """Find the islands of the embedded excerpt, and score them if UCSC's are on disk.

    Nothing here can be downloaded, so `download` changes nothing.
    """
    file, sample = hmm_datasets.embedded("hg38-excerpt"), hmm_datasets.CATALOGUE["hg38-excerpt"]
    record, model = only_record(file, None), IslandModel.shipped()
    islands, by_rule = model.find(record), find_by_rule(record)
    letters = "".join(read_text(file).splitlines()[1:])
    in_repeats, rule_in_repeats = _in_repeats(islands, letters), _in_repeats(by_rule, letters)
    scores = [
        Score("Islands found", f"{len(islands)}", f"{len(by_rule)} ({BASELINE})"),
        Score("Of those, mostly repeat", f"{in_repeats}", f"{rule_in_repeats} ({BASELINE})"),
    ]
    figures: dict[str, float | int | str | None] = {"bases": islands.bases, "islands": len(islands)}

    place = hmm_datasets.location("genome") / REFERENCE
    reference = read_intervals(place) if place.is_file() else None
    if reference is None:
        shown = f"{place.parent.name}/{place.name} under the folder that `hmm data list` names"
        remark = f"To score the calls, put UCSC's islands for the excerpt in {shown}."
    else:
        ours, rule = evaluate_islands(islands, reference), evaluate_islands(by_rule, reference)
        own = evaluate_islands(model.find(record, rules=Rules(ends="trim")), reference)
        scores += [
            Score("F1 by base", f"{ours.base_f1:.3f}", f"{rule.base_f1:.3f} ({BASELINE})"),
            Score("F1 by island", f"{ours.island_f1:.3f}", f"{rule.island_f1:.3f} ({BASELINE})"),
            Score("F1 by base, with the HMM's own ends", f"{own.base_f1:.3f}"),
        ]
        figures |= ours.summary()
        figures |= {"baseline_base_f1": rule.base_f1, "own_ends_base_f1": own.base_f1}
        remark = (
            "UCSC's track is not an experiment: it is that rule, run with the repeats masked. This "
            "excerpt was also scored while the method was designed, so it is no clean test."
        )

    picture = plot_region(model, record, reference=reference, islands=islands)
    caption = (
        "The probability of an island at each base, the two measures that define one (dashed: "
        "their limits), and the calls" + (" above UCSC's." if reference else ".")
    )
    return DemoResult(
        title="CpG islands",
        question="Where in this DNA are the CpG islands, which mark the start of many genes?",
        data=f"{sample.title} (hg38)" + (", with UCSC's islands" if reference else ""),
        credit=sample.credit + ("; UCSC Genome Browser" if reference else ""),
        method=(
            "UCSC's CpG score proposes dense segments and places their ends. The HMM, which is not "
            "told where the repeats are, decides which of them are islands: its four states "
            "(background, GC-rich, look-alike, island) emit each base given the seven before it. "
            "It was trained on chromosome 20."
        ),
        scores=scores,
        figures=figures,
        pictures=[Illustration("dna-islands", picture, caption)],
        notes=[remark],
    )


def _in_repeats(islands: Islands, letters: str) -> int:
    """Count the calls that lie mostly in lower case, which is how the file marks its repeats."""
    return sum(2 * sum(map(str.islower, letters[i.start : i.end])) > i.length for i in islands)

"""CpG islands on human chr20: accuracy, speed and memory, beside EMBOSS newcpgreport.

Needs the "genome" corpus, and `newcpgreport` (Debian's emboss package) on the path. The other
species come from Debian's augustus-doc, bowtie-examples and bowtie2-examples. `--scaling` times
training on genomes of up to 3 Gb instead, which takes some minutes.
"""

import re
import shlex
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import hmm_datasets
from applications.dna import (
    Intervals,
    IslandModel,
    Record,
    Rules,
    evaluate_islands,
    find_by_rule,
    read_intervals,
    read_records,
)
from applications.dna.batches import Batch
from applications.dna.decode import with_margins
from applications.dna.evaluate import compare
from applications.dna.read import only_record
from applications.dna.spans import covered, dense_segments, merge
from applications.dna.symbols import BASES, MASKED
from applications.reading import read_text
from benchmarks import harness

SPLIT = 32_000_000  # Training, and every choice of setting, stay before this base.
LONG_RECORD = 250_000_000
CONTIGS = 100_000
LINE = 60
NEWCPGREPORT = shlex.split(  # With its default settings.
    "newcpgreport -auto -window 100 -shift 1 -minlen 200 -minoe 0.6 -minpc 50"
)

DOC = Path("/usr/share/doc")
VERTEBRATES = {
    "Macaque†": "rheMac3",
    "Dog†": "canFam3",
    "Cow†": "bosTau8",
    "Opossum†": "monDom5",
    "Mouse": "mm10",
    "Rat": "rn6",
    "Chicken": "galGal4",
}
WITHOUT_ISLANDS = {
    "Phage lambda": "bowtie2/examples/reference/lambda_virus.fa.gz",
    "E. coli 536": "bowtie/examples/genomes/NC_008253.fna.gz",
    "Fruit fly, 5 Mb": "augustus/tutorial/data/chr2R.2M-7M.fa",
}


def main() -> None:
    flags = harness.parser(__doc__)
    flags.add_argument("--scaling", action="store_true", help="time training on large genomes")
    scaling = flags.parse_args().scaling
    folder = hmm_datasets.fetch("genome")
    with tempfile.TemporaryDirectory() as scratch:
        if scaling:
            harness.publish("dna-scaling", measure_scaling(folder, Path(scratch)))
            return
        speed, peer_calls = measure_speed(folder / "hg19_chr20.fa.gz", Path(scratch))
    harness.publish("dna", f"## CpG islands\n\n{measure_accuracy(folder, peer_calls)}\n\n{speed}")
    harness.publish("dna-species", measure_species(folder))


def measure_accuracy(folder: Path, peer_calls: Intervals) -> str:
    chromosome = only_record(folder / "hg19_chr20.fa.gz", None)
    known = read_intervals(folder / "hg19_chr20.islands.bed")
    alus = read_intervals(folder / "hg19_chr20.alu.bed.gz")
    name, end = chromosome.name, chromosome.end
    first, rest = (
        Record(name, chromosome.codes[:SPLIT]),
        Record(name, chromosome.codes[SPLIT:], SPLIT),
    )
    model, textbook = IslandModel.train(first, known, alus), IslandModel.textbook()
    alu_spans = merge(alus.within(name, SPLIT, end))
    masked = np.frombuffer(rest.codes, np.uint8).copy()
    for start, stop in (alu_spans - SPLIT).tolist():
        masked[start:stop] |= MASKED
    rest_masked = replace(rest, codes=masked.tobytes())

    methods = {
        "**Four states, posterior (the default)**": model.find(rest),
        "Four states, Viterbi": model.find(rest, method="viterbi"),
        "Four states, trained without repeats": IslandModel.train(first, known).find(rest),
        "Four states, the HMM's own ends (`--ends trim`)": model.find(
            rest, rules=replace(model.rules, ends="trim")
        ),
        "Four states, trained with no annotation": IslandModel.train(first).find(rest),
        "Four states, given an Alu mask": model.find(rest_masked, masked=True),
        "Textbook model (its own ends)": textbook.find(rest),
        "Textbook model, `--ends ucsc`": textbook.find(rest, rules=model.rules),
        "UCSC's rule, no mask": find_by_rule(rest),
        "UCSC's rule, given an Alu mask": find_by_rule(rest_masked),
        "EMBOSS newcpgreport": peer_calls,
    }
    rows = []
    for method, found in methods.items():
        calls = read_intervals(found)
        result = compare(calls, known, Intervals.of([(name, SPLIT, end)]))
        spans = calls.within(name, SPLIT, end)
        on_alu = np.mean(2 * covered(spans, alu_spans) > spans[:, 1] - spans[:, 0])
        scores = (result.base_f1, result.by_base.precision, result.by_base.recall, result.island_f1)
        rows.append((method, *(f"{s:.3f}" for s in scores), f"{len(spans):,}", f"{on_alu:.1%}"))
    header = ("Method", "Base F1", "Precision", "Recall", "Island F1", "Calls", "Mostly Alu")
    return (
        f"Models are trained on the first {SPLIT // 10**6} Mb of human chr20 (GRCh37), where all "
        f"settings were chosen, and scored on the rest against UCSC's {result.by_island.known} "
        "islands. That track is not an experiment: it is UCSC's rule run on repeat-masked DNA. By "
        "default we place an island's ends by the same rule, which is much of the agreement; the "
        "`--ends trim` row shows the HMM without the rule, and the `no mask` row the rule without "
        "the HMM. Only the rows that say so are given a mask.\n\n" + harness.table(header, rows)
    )


def measure_speed(packed: Path, scratch: Path) -> tuple[str, Intervals]:
    title, body = read_text(packed).split("\n", 1)
    letters = body.replace("\n", "")
    size = len(letters) // CONTIGS
    plain = write_fasta(scratch / "chr20.fa", {title[1:]: letters})
    long = write_fasta(scratch / "long.fa", {"long": (letters * 4)[:LONG_RECORD]})
    four = write_fasta(scratch / "four.fa", {f"copy{n}": letters for n in range(4)})
    contigs = write_fasta(
        scratch / "contigs.fa",
        {f"contig{n}": letters[n * size : (n + 1) * size] for n in range(CONTIGS)},
    )

    report = scratch / "newcpgreport.txt"
    peer = harness.run_process([*NEWCPGREPORT, "-sequence", plain, "-outfile", report])
    places = re.findall(r"CpG island +(\d+)\.\.(\d+)", report.read_text())
    peer_calls = Intervals.of((title[1:], int(first) - 1, int(last)) for first, last in places)

    def row(job: str, run: harness.Run, bases: int) -> tuple[str, ...]:
        speedup = bases / run.seconds / (len(letters) / peer.seconds)
        times = (harness.duration(run.seconds), harness.duration(run.cpu_seconds))
        rate = f"{bases / run.seconds / 1e6:.1f}"
        return (job, *times, rate, f"{speedup:.1f}×", f"{run.peak_mb:,.0f}")

    rows = [row("newcpgreport, chr20 already unpacked", peer, len(letters))]
    outputs = []
    for job, arguments, bases in (
        ("**chr20, gzip to BED**", [packed], len(letters)),
        ("The same on one thread", [packed, "--threads", 1], len(letters)),
        ("The same with Viterbi", [packed, "--method", "viterbi"], len(letters)),
        (
            "The same with every base decoded (`--ends trim`)",
            [packed, "--ends", "trim"],
            len(letters),
        ),
        ("chr20, unpacked", [plain], len(letters)),
        (f"chr20 cut into {CONTIGS:,} contigs", [contigs], size * CONTIGS),
        ("Four copies of chr20 as four records", [four], 4 * len(letters)),
        ("chr20 repeated as one record of 250 Mb", [long], LONG_RECORD),
        ("The same with every base decoded", [long, "--ends", "trim"], LONG_RECORD),
    ):
        run = harness.run_process([*harness.HMM, "dna", "islands", *arguments], repeats=3)
        rows.append(row(job, run, bases))
        outputs.append(run.out)

    chromosome, model = only_record(plain, None), IslandModel.shipped()
    found = [model.find(chromosome, threads=t, block_size=b) for t, b in ((1, 10**4), (4, 10**8))]
    same = outputs[0] == outputs[1] and found[0] == found[1] == model.find(chromosome)
    across = sum("NN" in letters[island.start : island.end] for island in found[0])
    batch = Batch.of([chromosome])
    dense = dense_segments(batch.array, batch.stretches, model.rules.min_length)
    decoded = np.diff(with_margins(model.hmm, batch.array, dense, batch.stretches)).sum()
    header = ("Whole process", "Time", "CPU time", "Mb/s", "Against newcpgreport", "Peak MB")
    return (
        "Each row is a whole process, start-up included, with the shipped model: the best of three "
        "runs of `hmm dna islands`, and one of newcpgreport. By default the HMM decodes only the "
        f"CpG-dense segments and their margins, {decoded / len(letters):.0%} of chr20; the rows "
        f"with every base decoded show its own speed. {harness.machine('biopython')}\n\n"
        f"{harness.table(header, rows)}\n\n"
        f"With 1 or 4 threads and blocks of 10 kb to 100 Mb, the calls on chr20 "
        f"{'are identical' if same else 'DIFFER'}; {across} of them cross a run of N."
    ), peer_calls


def measure_species(folder: Path) -> str:
    model = IslandModel.shipped()

    def scores(file: Path, reference: Intervals) -> list[str]:
        calls = (find_by_rule(file), model.find(file), model.find(file, masked=True))
        return [f"{evaluate_islands(each, reference).base_f1:.3f}" for each in calls]

    human = hmm_datasets.embedded("hg38-excerpt")
    track = read_intervals(folder / "hg38_chr16_excerpt.islands.bed")
    rows = [("Human (hg38)", "UCSC's track", len(track), *scores(human, track))]
    for species, assembly in VERTEBRATES.items():
        file = DOC / f"augustus/tutorial-cgp/data/genomes/{assembly}.fa"
        stand_in = read_intervals(find_by_rule(file, masked=True))
        rows.append((f"{species} ({assembly})", "Stand-in", len(stand_in), *scores(file, stand_in)))
    header = ("Excerpt", "Reference", "Islands", "Rule, no mask", "Model, no mask", "`--masked`")
    masked_rule = evaluate_islands(find_by_rule(human, masked=True), track).base_f1

    others = []
    for species, name in WITHOUT_ISLANDS.items():
        (record,) = read_records(DOC / name)
        with warnings.catch_warnings(action="ignore"):
            calls = len(model.find(record))
        insisted = read_intervals(model.find(record, rules=Rules(any_genome=True))).bases
        others.append((species, f"{record.cpg_ratio:.2f}", calls, f"{insisted / record.end:.0%}"))
    return (
        "### Other species\n\nBase F1 of the shipped model on the soft-masked excerpts, of 0.1 to "
        "0.5 Mb, in Debian's `augustus-doc`. We have UCSC's track for the human one alone. For the "
        "others the reference is a **stand-in**: our own run of UCSC's rule on the masked "
        f"sequence, which scores {masked_rule:.3f} against the human track. `--masked` uses the "
        "same mask and the same rule for its ends, so its column shows how few of that rule's "
        "islands the model rejects, and is no independent accuracy. The weight of the mask was "
        "chosen on the species marked † and on the first 32 Mb of chr20.\n\n"
        f"{harness.table(header, rows)}\n\nGenomes that are not poor in CpG:\n\n"
        + harness.table(("Genome", "CpG ratio", "Calls", "Called with `--any-genome`"), others)
    )


def measure_scaling(folder: Path, scratch: Path) -> str:
    packed, known = folder / "hg19_chr20.fa.gz", folder / "hg19_chr20.islands.bed"
    chromosome, saved = only_record(packed, None), scratch / "model.hmm"
    letters = chromosome.codes.translate(f"{BASES}NN".encode().ljust(256)).decode()
    size = len(letters) // CONTIGS
    pieces = {f"contig{n}": letters[n * size : (n + 1) * size] for n in range(CONTIGS)}
    contigs = write_fasta(scratch / "contigs.fa", pieces)
    long = write_fasta(scratch / "long.fa", {"long": (letters * 4)[:LONG_RECORD]})
    rows = []
    for job, files in (
        ("chr20, gzip", [packed]),
        (f"chr20 cut into {CONTIGS:,} contigs", [contigs]),
        ("chr20 repeated as one record of 250 Mb", [long]),
        ("Twelve such records, 3 Gb", [long] * 12),
    ):
        run = harness.run_process([*harness.HMM, "dna", "train", *files, "-o", saved])
        score = evaluate_islands(IslandModel.load(saved).find(chromosome), known).base_f1
        times = (harness.duration(run.seconds), harness.duration(run.cpu_seconds))
        rows.append((job, *times, f"{run.peak_mb:,.0f}", f"{score:.3f}"))
    return (
        "### Training with no annotation\n\nOne whole process of `hmm dna train` each, and the "
        "model's base F1 on all of chr20 against UCSC's track, which training never sees. The "
        "large inputs are synthetic: they show how time and memory grow, and not the accuracy on a "
        f"real genome. {harness.machine('biopython')}\n\n"
        + harness.table(("Genome", "Time", "CPU time", "Peak MB", "Base F1"), rows)
    )


def write_fasta(file: Path, records: dict[str, str]) -> Path:
    with file.open("w") as stream:
        for name, letters in records.items():
            stream.write(f">{name}\n")
            stream.writelines(f"{letters[at : at + LINE]}\n" for at in range(0, len(letters), LINE))
    return file


if __name__ == "__main__":
    main()

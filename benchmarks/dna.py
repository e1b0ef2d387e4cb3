"""CpG islands on human chr20: accuracy, speed and memory, beside EMBOSS newcpgreport.

Needs the "genome" corpus, and `newcpgreport` (Debian's emboss package) on the path.
"""

import re
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import hmm_datasets
from applications.dna import Intervals, IslandModel, Record, find_by_rule, read_intervals
from applications.dna.batches import Batch
from applications.dna.decode import with_margins
from applications.dna.evaluate import compare
from applications.dna.read import only_record
from applications.dna.spans import covered, dense_segments, merge
from applications.dna.symbols import A
from applications.reading import read_text
from benchmarks import harness

SPLIT = 32_000_000  # Training, and every choice of setting, stay before this base.
LONG_RECORD = 250_000_000
CONTIGS = 100_000
LINE = 60
NEWCPGREPORT = shlex.split(  # With its default settings.
    "newcpgreport -auto -window 100 -shift 1 -minlen 200 -minoe 0.6 -minpc 50"
)


def main() -> None:
    harness.parser(__doc__).parse_args()
    folder = hmm_datasets.fetch("genome")
    with tempfile.TemporaryDirectory() as scratch:
        speed, peer_calls = measure_speed(folder / "hg19_chr20.fa.gz", Path(scratch))
    harness.publish("dna", f"## CpG islands\n\n{measure_accuracy(folder, peer_calls)}\n\n{speed}")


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
        masked[start:stop] = A

    methods = {
        "**Four states, posterior (the default)**": model.find(rest),
        "Four states, Viterbi": model.find(rest, method="viterbi"),
        "Four states, trained without repeats": IslandModel.train(first, known).find(rest),
        "Four states, the HMM's own ends (`--ends trim`)": model.find(
            rest, rules=replace(model.rules, ends="trim")
        ),
        "Textbook model (its own ends)": textbook.find(rest),
        "Textbook model, `--ends ucsc`": textbook.find(rest, rules=model.rules),
        "UCSC's rule, no mask": find_by_rule(rest),
        "UCSC's rule, given an Alu mask": find_by_rule(replace(rest, codes=masked.tobytes())),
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
        "the HMM. Only the row that says so is given a mask.\n\n" + harness.table(header, rows)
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
        f"CpG-dense segments and their flanks, {decoded / len(letters):.0%} of chr20; the rows "
        f"with every base decoded show its own speed. {harness.machine('biopython')}\n\n"
        f"{harness.table(header, rows)}\n\n"
        f"With 1 or 4 threads and blocks of 10 kb to 100 Mb, the calls on chr20 "
        f"{'are identical' if same else 'DIFFER'}; {across} of them cross a run of N."
    ), peer_calls


def write_fasta(file: Path, records: dict[str, str]) -> Path:
    with file.open("w") as stream:
        for name, letters in records.items():
            stream.write(f">{name}\n")
            stream.writelines(f"{letters[at : at + LINE]}\n" for at in range(0, len(letters), LINE))
    return file


if __name__ == "__main__":
    main()

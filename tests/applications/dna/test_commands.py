import gzip
import json
import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from applications.dna import (
    Island,
    IslandModel,
    demo,
    find_by_rule,
    plot_region,
    read_intervals,
    write_islands,
)


def test_bed_goes_to_standard_output_and_the_summary_does_not(hmm, planted):
    result = hmm("dna", "islands", "-", stdin=gzip.compress(f">chr1\n{planted}\n".encode()))
    chrom, start, end, name, score, strand = result.out.rstrip("\n").split("\t")
    assert (chrom, start, end, strand) == ("chr1", "2000", "3000", ".")
    assert name == f"CpG:_{planted.count('CG')}" and 900 < int(score) <= 1000
    assert result.err == "Found 1 island(s) in 5,000 bases.\n"


@pytest.mark.parametrize("name", ["a.bed", "a.gff3", "a.tsv", "a.csv", "a.bed.gz", "a.gff.gz"])
def test_each_format_reads_back_as_the_same_interval(hmm, fasta, planted, tmp_path, name):
    result = hmm("dna", "islands", fasta(chr1=planted), "-o", tmp_path / name, "--json")
    assert json.loads(result.out) == {
        "records": 1,
        "bases": 5000,
        "islands": 1,
        "island_bases": 1000,
    }
    assert read_intervals(tmp_path / name).spans.tolist() == [[2000, 3000]]


def test_gff3_counts_from_one_and_tables_keep_names_as_text(tmp_path):
    island = Island("=a;b", 100, 400, c_count=100, g_count=80, cpg_count=24, posterior=0.5)
    write_islands([island], tmp_path / "a.gff3")
    header, line = (tmp_path / "a.gff3").read_text().splitlines()
    assert header == "##gff-version 3"
    assert line.split("\t")[:6] == ["%3Da%3Bb", "hmm-suite", "CpG_island", "101", "400", "0.500"]
    assert read_intervals(tmp_path / "a.gff3").names == ["=a;b"]
    write_islands([island], tmp_path / "a.tsv")
    row = pd.read_table(tmp_path / "a.tsv").iloc[0].tolist()
    assert row == ["'=a;b", 100, 400, "CpG: 24", 300, 24, 180, 16.0, 60.0, 0.9, 0.5]


@pytest.mark.skipif(not shutil.which("bedtools"), reason="bedtools is not installed")
@pytest.mark.parametrize("name", ["a.bed", "a.gff3"])
def test_bedtools_finds_the_same_bases(hmm, model, fasta, excerpt, tmp_path, name):
    file = fasta(chr16=excerpt)
    hmm("dna", "islands", file, "-o", tmp_path / name)
    command = ["bedtools", "getfasta", "-tab", "-fi", file, "-bed", tmp_path / name]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    expected = [excerpt[island.start : island.end] for island in model.find(file)]
    assert [line.split("\t")[1] for line in lines] == expected


def test_the_bedgraph_is_the_posterior_outside_the_gaps(hmm, model, fasta, planted, tmp_path):
    file = fasta(a="ACGT", b=planted[:1500] + "N" * 10 + planted[1500:])
    hmm("dna", "islands", file, "--region", "b:1001-4000", "-o", tmp_path / "a.bedGraph")
    track = np.full(4000, np.nan)
    for line in (tmp_path / "a.bedGraph").read_text().splitlines():
        name, start, end, value = line.split("\t")
        assert name == "b" and np.isnan(track[int(start) : int(end)]).all()
        track[int(start) : int(end)] = float(value)
    expected = np.r_[np.full(1000, np.nan), model.posterior(file, "b:1001-4000")]
    expected[1500:1510] = np.nan
    np.testing.assert_allclose(track, expected, atol=0.00501)


def test_train_then_evaluate(hmm, fasta, planted, tmp_path):
    file, bed, saved = fasta(chr1=planted, chr2=planted), tmp_path / "a.bed", tmp_path / "mine"
    bed.write_text("1\t2000\t3000\n2\t2500\t3000\n")
    assert hmm("dna", "train", file, "--islands", bed, "--region", "1", "-o", saved).code == 0
    scoring = ("dna", "evaluate", file, "--reference", bed, "--model", saved, "--region")
    held_out = hmm(*scoring, "2", "--json")
    assert json.loads(held_out.out)["base_f1"] == pytest.approx(2 / 3)
    assert json.loads(held_out.out)["island_f1"] == 1 and "held-out" not in held_out.err
    assert held_out.err == f"{bed}: 2 interval(s), read as BED, counted from 0\n"
    seen = hmm(*scoring, "1")
    assert "1.000" in seen.out and "not a held-out score" in seen.err


def test_options_change_the_calls(hmm, fasta, planted):
    file = fasta(chr1=planted)
    assert hmm("dna", "islands", file, "--min-length", 1001).out == ""
    assert hmm("dna", "islands", file, "--min-gc", 0.9).out == ""
    (island,) = IslandModel.textbook().find(file, method="viterbi")
    textbook = hmm("dna", "islands", file, "--textbook", "--method", "viterbi").out
    assert f"\t{island.start}\t{island.end}\t" in textbook != hmm("dna", "islands", file).out


@pytest.mark.parametrize("format", ["bed", "bedgraph"])
def test_a_bad_record_leaves_no_output(hmm, fasta, planted, tmp_path, format):
    file = fasta(good=planted, bad="MEEPQSDPSVEPPLSQETF")
    result = hmm("dna", "islands", file, "-o", tmp_path / "out", "--format", format)
    assert result.code == 1 and "protein" in result.err and result.err.count("\n") == 1
    assert list(tmp_path.iterdir()) == [file]


def test_the_input_is_never_overwritten(hmm, fasta, planted, tmp_path):
    file = fasta(chr1=planted).rename(tmp_path / "dna.txt")
    assert "also an input" in hmm("dna", "islands", file, "-o", file).err


def test_a_picture_from_a_pipe(hmm, planted, tmp_path):
    data = f">a\n{planted}\n>b\n{planted}\n".encode()
    result = hmm("dna", "islands", "-", "--plot", tmp_path / "a.png", stdin=data)
    assert result.out.count("\n") == 2 and "Drew a " in result.err
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_picture_shows_each_measure_in_its_place(model, planted):
    reference = [("sequence", 2100, 2900)]
    axes = plot_region(model, planted, "sequence:1001-4000", reference=reference).axes
    x, gc = axes[1].lines[0].get_data()
    obs_exp = axes[2].lines[0].get_ydata()
    inside, outside = (x > 2150) & (x < 2850), x < 1850
    assert gc[inside].mean() == pytest.approx(0.7, abs=0.04) and gc[outside].max() < 0.5
    assert obs_exp[inside].mean() == pytest.approx(1, abs=0.15) and not obs_exp[outside].any()
    bars = [bar.get_paths()[0].get_extents().intervalx.tolist() for bar in axes[3].collections]
    assert bars == [[2000, 3000], [2100, 2900]]


@pytest.mark.parametrize("name", ["a.bw", "a.gtf", "a.xlsx", "a.gtf.gz"])
def test_a_format_that_is_not_written_is_refused(hmm, fasta, planted, tmp_path, name):
    result = hmm("dna", "islands", fasta(chr1=planted), "-o", tmp_path / name)
    assert result.code and "does not write" in result.err and not (tmp_path / name).exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "islands --method viterbi --threshold 0.9",
        "islands --method rule --ends trim",
        "islands --method rule --textbook",
        "islands --model a.hmm --textbook",
        "islands --reference a.bed",
        "islands --format bedgraph --min-gc 0.6",
        "islands --format bedgraph --method viterbi",
        "islands --format bedgraph --json",
        "evaluate --reference a.bed --method rule --model a.hmm",
        "train --islands a.bed --masked -o a.hmm",
    ],
)
def test_an_option_with_no_effect_is_refused(hmm, fasta, planted, arguments):
    result = hmm("dna", *arguments.split(), fasta(chr1=planted))
    assert result.code == 2 and "has no effect" in result.err


def test_several_files_are_read_in_turn(hmm, fasta, planted, tmp_path):
    files = fasta(chr1=planted).rename(tmp_path / "1.fa"), fasta(chr2="A" + planted)
    lines = hmm("dna", "islands", *files).out.splitlines()
    assert [line.split("\t")[:2] for line in lines] == [["chr1", "2000"], ["chr2", "2001"]]
    assert hmm("dna", "islands", *files, "--region", "2").out.splitlines() == lines[1:]


def test_a_missing_file_is_named_before_any_is_searched(hmm, fasta, planted):
    result = hmm("dna", "islands", fasta(chr1=planted), "ACGT", "--format", "BedGraph")
    assert (result.code, result.out) == (1, "") and "ACGT: " in result.err and "paste" in result.err


@pytest.mark.parametrize("output", ["-"] + ["/dev/stdout"] * (os.name == "posix"))
def test_islands_are_not_mixed_with_json(hmm, fasta, planted, output):
    result = hmm("dna", "islands", fasta(chr1=planted), "--json", "-o", output)
    assert (result.code, result.out) == (1, "") and "cannot share" in result.err


def test_the_rule_alone_is_a_method(hmm, excerpt_file):
    lines = hmm("dna", "islands", excerpt_file, "--method", "rule", "--masked").out.splitlines()
    expected = find_by_rule(excerpt_file, masked=True)
    assert [int(line.split("\t")[1]) for line in lines] == [island.start for island in expected]


def test_a_masked_file_is_pointed_out_once(hmm, fasta, excerpt):
    file = fasta(a=excerpt[:50_000], b=excerpt[50_000:99_000])
    assert hmm("dna", "islands", file).err.count("--masked") == 1
    assert "mask" not in hmm("dna", "islands", file, "--masked").err
    assert "mask" not in hmm("dna", "islands", fasta(a=excerpt.lower() + "N" * 9000)).err


@pytest.mark.parametrize("format", ["bed", "bedgraph"])
def test_a_genome_rich_in_cpg_has_islands_only_on_demand(hmm, fasta, dna, format):
    command = ("dna", "islands", fasta(phage=dna(40_000, 0.6)), "--format", format)
    result = hmm(*command)
    assert (result.code, result.out) == (0, "") and result.err.count("--any-genome") == 1
    assert hmm(*command, "--any-genome").out


def test_the_demo_without_the_track_is_scored_against_a_stand_in(offline_demo):
    result = offline_demo(demo)
    assert "stand-in" in result.data and "stand-in" in result.answer
    assert result.figures["base_f1"] > result.figures["baseline_base_f1"]


def test_the_demo_is_scored_when_the_reference_is_on_disk(corpus):
    corpus("genome")
    figures = demo.run().figures
    assert figures["base_f1"] >= 0.9 and figures["base_f1"] > figures["baseline_base_f1"]

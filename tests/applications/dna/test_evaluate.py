import pytest

from applications.dna import Intervals, Island, Islands, evaluate_islands, read_intervals
from hmmcore import InputError


def calls(found, scanned):
    return Islands([Island(*place, 0, 0, 0, 1.0) for place in found], Intervals.of(scanned))


def test_scores_by_base_and_by_island():
    found = calls(
        [("1", 100, 200), ("1", 250, 300), ("1", 500, 600), ("2", 100, 200)],
        [("1", 0, 1000), ("2", 0, 1000)],
    )
    # Overlapping entries count their bases once; 600 only touches a call; chr9 was not searched.
    reference = [("chr1", 600, 700), ("chr1", 150, 300), ("chr1", 160, 170), ("chr9", 0, 500)]
    result = evaluate_islands(found, reference)
    assert (result.by_base.precision, result.by_base.recall) == (100 / 350, 100 / 250)
    assert result.base_f1 == pytest.approx(200 / 600)
    assert (result.by_island.precision, result.by_island.recall) == (2 / 4, 2 / 3)
    assert result.unlisted == ("2",)


def test_the_reference_is_cut_to_the_region():
    found = calls([("chr1", 500, 600)], [("chr1", 500, 1000)])
    assert evaluate_islands(found, [("1", 0, 100), ("1", 400, 600)]).base_f1 == 1


def test_nothing_called_scores_zero_and_nothing_to_find_is_an_error():
    nothing = calls([], [("chr1", 0, 1000)])
    assert evaluate_islands(nothing, [("chr1", 0, 100)]).island_f1 == 0
    with pytest.raises(InputError, match=r"shares no position.*chr1:1-1,000"):
        evaluate_islands(nothing, [("chr1", 5000, 5100)])


def test_names_must_be_shared_and_distinct():
    with pytest.raises(InputError, match=r"share no name.*'NC_1'.*'chr1'"):
        evaluate_islands(calls([], [("NC_1", 0, 9)]), [("chr1", 0, 5)])
    with pytest.raises(InputError, match="two records are called"):
        evaluate_islands(calls([], [("1", 0, 9), ("1", 0, 9)]), [("chr1", 0, 5)])


@pytest.mark.parametrize(
    "text",
    [
        "chr20\t1000\t2000\nchr20\t3000\t4000\n",
        "20 1000 2000 a\n20  3000  4000 b",
        'browser hide all\ntrack name="a b"\n# c\nchr20\t1000\t2000\n\nchr20\t3000\t4000\r\n',
        'chr20\t1000\t2000\t"a\nchr20\t3000\t4000\tb"\n',
        'chr20 1000 2000 "a\nchr20 3000 4000 5"\n',
        "chr20 1000\t2000\t2500\nchr20\t3000 4000\n",
        "chr20\t1000\t2000\nchr20 3000 4000\n",
        "chr20 1000 2000\nchr20\t3000\t4000\ta b\n",
        "chr20 1000 2000 a 0 + 1000 2000 0,0,0 2 9,9, 0,991,\nchr20 3000 4000 a 0 + 1 2 0,0,0\n",
        "chr20\t1 000\t2 000\nchr20\t3e+03\t4e+03\n",
        "20\tx y\tz\t1001\t2000\t.\t.\t.\ta,b\n20\tx\tz\t3001\t4000\t.\n##FASTA\n>20\n"
        + "AC\n" * 9,
        '"chrom" "start" "end"\n"1" "20" 1000 2000\n"2" "20" 3000 4000\n',
        "seqnames,start,end,width\n20,1001,2000,1000\n20,3001,4000,1000\n",
        "@HD\tVN:1.6\n@SQ\tSN:20\tLN:9000\n20\t1001\t2000\t+\ta\n20\t3001\t4000\t-\tb\n",
        "chr\tstart\tend\tpileup\n20\t1001\t2000\t6\n20\t3001\t4000\t7\n",
        ",0,1,2\n0,20,1000,2000\n1,20,3000,4000\n",
        "GeneID\tChr\tStart\tEnd\na\t20\t1001\t2000\nb\t20\t3001\t4000\n",
        "Gene stable ID,Chromosome/scaffold name,Gene start (bp),Gene end (bp)\n"
        "a,20,1001,2000\nb,20,3001,4000\n",
        ",chrom,start,end\n0,20,1000,2000\n1,20,3000,4000\n",
        "#chrom\tstart\tend\n20\t1000\t2000\ta\n20\t3000\t4000\tb\n",
        "  SW perc perc perc query\nscore div. del. ins. sequence begin end\n\n"
        " 46 1.0 0.0 0.0  chr20  1001  2000 (9) + Alu\n 9 1.3 0.6 1.7 chr20 3001 4000 (9) C L1\n",
        "track name=x\nchr20 1000 2000\nchr20 3000 4000\n",
        "585\tchr20\t1000\t2000\tCpG: 9\t1000\n585\tchr20\t3000\t4000\tCpG: 8\t1000\n",
        "585\t20\t1000\t2000\tCpG: 9\t1000\n585\t20\t3000\t4000\tCpG: 8\t1000\n",
        "#bin\tchrom\tchromStart\tchromEnd\n585\t20\t1000\t2000\n585\t20\t3000\t4000\n",
        '#"bin","chrom","chromStart","chromEnd"\n"5","20","1000","2000"\n"5","20","3000","4000"\n',
        "Islands of 2024\n\nName;End;Start;Chr\na;2,000;1,000;20\nb;4,000;3,000;20\n",
        "chr20,1000.0,2000.0\nchr20,3000.0,4000.0\n",
        "chrom,start,end\nchr20,1000,2000\nchr20,3000,4000\nTotal,4000,6000\n",
        "Islands\nchr20;1.000;2.000\nchr20;3.000;4.000\n",
        "##gff-version 3\n20\tx\ty\t1001\t2000\t.\t.\t.\tID=a\n20\tx\ty\t3001\t4000\t.\t.\t.\t.\n",
        "5\t463\t13\t6\t17\t20\t1000\t2000\t-9\t+\tAlu\n5\t9\t1\t6\t1\t20\t3000\t4000\t-9\t-\tL1",
    ],
)
def test_layouts_of_intervals(text, tmp_path):
    (tmp_path / "a").write_text(text)
    found = read_intervals(tmp_path / "a")
    assert found.within("chr20", 0, 10_000).tolist() == [[1000, 2000], [3000, 4000]]
    assert len(found) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (">chr1\nACGT\n", "found no intervals"),
        ("chr1\t1\t5\nchr1\tten\t20\n", "line 2: expected a name"),
        ("chr1\t-1\t5\nchr1\t10\t20\n", "line 1: expected a name"),
        ("chr1\t1\t5\nchr1\t7\n", "line 2"),
        ("chr1 -1 5\nchr1 10 20\n", "line 1: expected a name"),
        ("chr1\t1\t5\nchr1\t\t7\t9\n", "line 2"),
        ("chr1\tx\ty\t0\t5\t.\t.\t.\t.\n", "line 1: GFF counts from 1"),
        ("1\tx\ty\tNA\t5\t.\t.\t.\t.\n1\tx\ty\t7\t9\t.\t.\t.\t.\n", "line 1: expected a name"),
        ("chr1\t1.23E+08\t1.24E+08\n", "line 1: expected a name"),
        ("chr1\t9\t5\n", "line 1: the interval ends before it starts"),
    ],
)
def test_bad_intervals_name_the_line(text, cause, tmp_path):
    (tmp_path / "a").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_intervals(tmp_path / "a")

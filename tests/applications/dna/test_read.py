import gzip
import io
import random
import re
import struct
import sys

import pytest
from Bio import SeqIO, bgzf
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from applications.dna import Region, encode, formats, read_records, symbols
from hmmcore import InputError

RECORDS = {"chr1": "ACGTTGCANNNNNNCGCGAT" * 9, "chr2": "TTGGCCAA" * 11}


def letters(source, region=None):
    return {r.name: "".join("ACGT?N-"[c] for c in r.codes) for r in read_records(source, region)}


def two_bit(records):
    """Write UCSC's format: an index, then for each record its runs of N and its packed bases."""
    index, bodies = b"", b""
    first = 16 + sum(len(name) + 5 for name in records)
    for name, text in records.items():
        index += bytes([len(name)]) + name.encode() + struct.pack("<I", first + len(bodies))
        gaps = [match.span() for match in re.finditer("N+", text)]
        numbers = [len(text), len(gaps), *(a for a, _ in gaps), *(b - a for a, b in gaps), 0, 0]
        digits = text.translate(str.maketrans("TCAGN", "01230"))
        bodies += struct.pack(f"<{len(numbers)}I", *numbers)
        bodies += bytes(int(digits[at : at + 4].ljust(4, "0"), 4) for at in range(0, len(text), 4))
    return struct.pack("<4I", 0x1A412743, 0, len(records), 0) + index + bodies


def written(format):
    if format == "2bit":
        return two_bit(RECORDS)
    notes = {"molecule_type": "DNA"}
    records = [SeqRecord(Seq(s), name, name, annotations=notes) for name, s in RECORDS.items()]
    return "".join(record.format(format) for record in records).encode()


@pytest.mark.parametrize("format", ["fasta", "genbank", "embl", "2bit"])
@pytest.mark.parametrize("packing", ["plain", "gzip", "bgzip"])
def test_every_format_from_a_file_and_a_pipe(format, packing, tmp_path, monkeypatch):
    file, data = tmp_path / "no-suffix", written(format)
    if packing == "bgzip":
        with bgzf.BgzfWriter(file) as stream:
            stream.write(data)
    else:
        file.write_bytes(gzip.compress(data) if packing == "gzip" else data)
    assert letters(file) == RECORDS
    assert letters(file, "2:3-10") == {"chr2": "GGCCAATT"}
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(file.read_bytes())))
    assert letters("-") == RECORDS


@pytest.mark.parametrize(
    "data",
    [
        b">a\nACGTAC\nGTACGT\n",
        b">a x;y#z\r\nacgtac\r\ngtACGT",
        b">a\rACGTAC\rGTACGT\r",
        b"\xef\xbb\xbf>a\nACGUAC\nGUACGU\n",
        ">a é\nACGTACGTACGT\n".encode("utf-16"),
        b"Exported on Monday\n\n>a\n; a comment\nACGTAC \n\n# another\nGTACGT\n\n",
        b"> a\n  1 acgtac\tgtac\n 11 gt\n",
    ],
)
def test_fasta_as_people_save_it(data, tmp_path):
    (tmp_path / "a.fa").write_bytes(data)
    assert letters(tmp_path / "a.fa") == {"a": "ACGTACGTACGT"}


@pytest.mark.parametrize("chunk", [1, 7, 61, 200])
def test_chunks_may_end_anywhere(chunk, fasta, monkeypatch):
    monkeypatch.setattr(formats, "_CHUNK", chunk)
    monkeypatch.setattr(symbols, "_CHUNK", chunk)
    assert letters(fasta(**RECORDS)) == RECORDS


def test_a_chromosome_on_one_line(tmp_path):
    records = {"a": "ACGTT" * 300_000, "b": "GATC"}
    (tmp_path / "a.fa").write_text("".join(f">{name}\n{text}\n" for name, text in records.items()))
    assert letters(tmp_path / "a.fa") == records


def test_bases_with_no_title(tmp_path):
    (tmp_path / "a.txt").write_text("ACGTACGTACGT\nAC\n")
    assert letters(tmp_path / "a.txt") == {"sequence": "ACGTACGTACGTAC"}


def test_strings_and_biopython_objects(fasta):
    assert letters("acgRyn-") == {"sequence": "ACG??N-"}
    assert letters(SeqRecord(Seq("ACGT"), "x")) == {"x": "ACGT"}
    assert letters(["AC", Seq("GT")]) == {"sequence_1": "AC", "sequence_2": "GT"}
    file = fasta(**RECORDS)
    assert letters(str(file)) == letters(SeqIO.parse(file, "fasta")) == RECORDS
    assert encode("aCgTNR").tolist() == [0, 1, 2, 3, None, None]
    with pytest.raises(FileNotFoundError):
        letters("absent.fa")
    with pytest.raises(InputError, match="not int"):
        letters([3])


def test_regions_count_from_one_and_keep_their_place(fasta):
    file = fasta(**RECORDS)
    (record,) = read_records(file, "CHR2:1,1-1,000")
    assert (record.name, record.start, record.end) == ("chr2", 10, 88)
    (inner,) = read_records(record, Region("2", 12, 14))
    assert (inner.start, inner.codes) == (12, bytes([1, 1]))
    assert Region.parse("HLA-A*01:01") == Region("HLA-A*01:01")
    for region, cause in [
        ("chr3", "no record is called 'chr3' .there are 'chr1', 'chr2'"),
        ("chr2:100-200", "outside its bases, 1 to 88"),
        ("chr2:20-10", "end follows the start"),
    ]:
        with pytest.raises(InputError, match=cause):
            letters(file, region)


def test_a_name_may_look_like_a_region(fasta):
    file = fasta(**{"chr17:147001-149000": "ACGTAC", "chr17:90-10": "GG"})
    assert letters(file, "chr17:147001-149000") == {"chr17:147001-149000": "ACGTAC"}
    assert letters(file, "chr17:147001-149000:2-3") == {"chr17:147001-149000": "CG"}
    assert letters(file, "chr17:90-10") == {"chr17:90-10": "GG"}


def test_pasted_text_is_read_as_a_file_would_be(fasta):
    assert letters("\n >a b\r\nACGT\r\nAC\r\n>c\rGG") == {"a": "ACGTAC", "c": "GG"}
    assert letters(io.StringIO("  1 acgtacgtac\n 11 gt")) == {"sequence": "ACGTACGTACGT"}
    assert letters(io.StringIO(written("genbank").decode())) == RECORDS
    with pytest.raises(InputError, match="not FASTA"):
        letters(io.StringIO(str(fasta(**RECORDS))))


def test_lower_case_is_marked_only_on_request():
    (record,) = read_records("ACgtunr", masked=True)
    assert list(record.codes) == [0, 1, 10, 11, 11, 5, 4]
    for text, remark in [("ACGTn", "nothing is masked"), ("acgtN", "everything is masked")]:
        with pytest.warns(UserWarning, match=remark):
            list(read_records(text, masked=True))


def test_records_with_no_sequence_are_skipped_with_a_note(fasta):
    with pytest.warns(UserWarning, match=r"skipped 2 record.s. with no sequence: 'a', 'c'"):
        assert letters(fasta(a="", b="ACGT", c="")) == {"b": "ACGT"}
    with pytest.warns(UserWarning, match="no sequence: 'joined'"):
        assert letters(SeqRecord(Seq(None, 500), "joined")) == {}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b">p53\nMEEPQSDPSVEPPLSQETFSDLWKLLPENNVLSPLPSQAMDDLMLSPDDIEQWF\n", "'p53'.*protein"),
        (b">a\nACGTACGTAC\nGT?ACGT\n", r"'\?' at position 13"),
        (b"Dear diary,\nnothing today.\n", "not FASTA, GenBank, EMBL or 2bit"),
        (b"@read\nACGT\n+\n>III\n", "not FASTA"),
        (bytes(range(256)), "not a text file"),
        (gzip.compress(written("fasta"))[:-12], "truncated"),
        (written("genbank")[:-40], "cannot read this GenBank file"),
        (written("embl")[:-90], "cannot read this EMBL file"),
        (written("2bit")[:-9], "cannot read this 2bit file"),
        (written("2bit")[:8] + b"\xff\xff\xff\x7f", "2bit file: it is truncated"),
    ],
    ids=range(12),
)
def test_bad_input_names_the_file_and_the_cause(data, cause, tmp_path):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(InputError, match=f"bad.*{cause}"):
        letters(tmp_path / "bad")


@pytest.mark.filterwarnings("ignore::hmmcore.InputWarning")
@pytest.mark.parametrize("format", ["fasta", "genbank", "embl", "2bit"])
def test_damage_is_never_a_crash(format, tmp_path):
    rng, refused = random.Random(0), 0
    for _ in range(100):
        data = bytearray(written(format))
        at = rng.randrange(len(data))
        data[at : at + rng.choice([1, 1, 5, 60])] = rng.choice([b"", b"\n", b"9", b"x;", b"\xff"])
        (tmp_path / "a").write_bytes(data)
        try:
            letters(tmp_path / "a")
        except InputError:
            refused += 1
    assert refused > 10


def test_real_flat_files_agree_with_biopython(corpus):
    for name, format in [("gbpri1.gb.gz", "genbank"), ("hum1.embl.gz", "embl")]:
        file = corpus("genome") / "formats" / name
        with gzip.open(file, "rt") as text:
            expected = {r.id: len(r) for r in SeqIO.parse(text, format) if r.seq.defined}
        assert {r.name: r.end for r in read_records(file)} == expected


def test_a_mapping_gives_its_sequences_and_not_its_names():
    records = read_records({"chr1": "ACGT", "chr2": SeqRecord(Seq("GG"), "other")})
    assert [(r.name, list(r.codes)) for r in records] == [("chr1", [0, 1, 2, 3]), ("chr2", [2, 2])]


@pytest.mark.parametrize("place", [22, 26], ids=["bases", "runs of N"])
def test_a_2bit_index_that_claims_billions_is_damage(place, tmp_path):
    data = bytearray(two_bit({"a": "ACGT"}))
    data[place : place + 4] = b"\xff" * 4
    (tmp_path / "a.2bit").write_bytes(data)
    with pytest.raises(InputError, match="cannot read this 2bit file"):
        list(read_records(tmp_path / "a.2bit"))

"""Writing islands as BED, GFF3 or UCSC's table, and the posterior as a bedGraph."""

import csv
import gzip
import io
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from urllib.parse import quote

import numpy as np

from applications.dna.background import Census
from applications.dna.batches import Batch, batches
from applications.dna.choices import FORMATS, SUFFIXES, Format, check_choice
from applications.dna.islands import COLUMNS, PERCENT, Island
from applications.dna.model import IslandModel
from applications.dna.read import read_records
from applications.dna.regions import Region
from applications.dna.search import screened
from applications.dna.sources import Source
from applications.dna.spans import as_spans
from applications.terminal import is_standard_output, printable
from hmmcore import InputError
from hmmcore.support import FilePath, atomic_write

BED_SCALE = 1000  # A BED score is a whole number up to this.
_GFF_SAFE = ".:^*$@!+_?-|"  # What GFF3 allows, unescaped, in the name of a sequence.


def format_of(file: FilePath | None) -> Format:
    """Return the format that a file's name asks for; BED unless it asks for another."""
    return SUFFIXES.get(_suffix(file), "bed")


def write_islands(
    islands: Iterable[Island], file: FilePath | None = None, format: Format | None = None
) -> None:
    """Write islands to a file, whole or not at all, or else to standard output.

    Args:
        islands: What `IslandModel.find` returned, or any selection of it.
        file: A name that ends in .gz is compressed.
        format: "bed", "gff3" or "table"; by default, what the name of the file asks for.

    Example:
        >>> island = Island("chr1", 100, 400, c_count=99, g_count=96, cpg_count=30, posterior=0.98)
        >>> write_islands([island])  # doctest: +NORMALIZE_WHITESPACE
        chr1 100 400 CpG:_30 980 .
    """
    format = format or format_of(file)
    check_choice("format", format, FORMATS)
    if format == "bedgraph":
        raise InputError("a bedGraph holds the posterior, not islands; use write_bedgraph")
    if format == "table":
        _write([_table(islands, "," if _suffix(file) == ".csv" else "\t")], file)
    else:
        _write(_gff3(islands) if format == "gff3" else map(_bed, islands), file)


def write_bedgraph(
    model: IslandModel,
    source: Source,
    file: FilePath | None = None,
    region: str | Region | None = None,
    *,
    masked: bool = False,
    threads: int | None = None,
) -> None:
    """Write the posterior of every base to two decimals, in runs of one value.

    Gaps are left out, and so are long records that are not poor in CpG.
    """
    records = screened(read_records(source, region, masked=masked), model.rules, Census())

    def lines(batch: Batch) -> Iterator[str]:
        for start, tile in model.posterior_tiles(batch, threads):
            names, located = batch.locate(as_spans([(start, start + len(tile))]))
            name, first = names[0], located[0, 0]
            percent = np.rint(tile * PERCENT).astype(np.uint8)
            starts = np.append(0, np.flatnonzero(percent[1:] != percent[:-1]) + 1)
            edges = (first + np.append(starts, len(tile))).tolist()
            values = (percent[starts] / PERCENT).tolist()
            rows = zip(edges, edges[1:], values, strict=False)
            yield "".join([f"{name}\t{left}\t{right}\t{value:g}\n" for left, right, value in rows])

    _write(chain.from_iterable(map(lines, batches(records))), file)


def _bed(island: Island) -> str:
    # UCSC's name for an island, but with no space, since BED may be split at spaces.
    name, score = f"CpG:_{island.cpg_count}", round(BED_SCALE * island.posterior)
    return f"{island.chrom}\t{island.start}\t{island.end}\t{name}\t{score}\t.\n"


def _gff3(islands: Iterable[Island]) -> Iterator[str]:
    yield "##gff-version 3\n"
    for number, island in enumerate(islands, 1):
        yield (
            f"{quote(island.chrom, _GFF_SAFE)}\thmm-suite\tCpG_island\t{island.start + 1}\t"
            f"{island.end}\t{island.posterior:.3f}\t.\t.\tID=island{number};"
            f"cpg_count={island.cpg_count};gc={island.gc:.3f};obs_exp={island.obs_exp:.2f}\n"
        )


def _table(islands: Iterable[Island], separator: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(COLUMNS)
    for island in islands:
        chrom, *counts, per_cpg, per_gc, obs_exp, posterior = island.row()
        shares = (f"{per_cpg:.1f}", f"{per_gc:.1f}", f"{obs_exp:.2f}", f"{posterior:.3f}")
        # A spreadsheet would run a name that starts like a formula.
        writer.writerow((f"'{chrom}" if chrom[0] in "=+-@" else chrom, *counts, *shares))
    return text.getvalue()


def _suffix(file: FilePath | None) -> str:
    return Path(str(file).lower().removesuffix(".gz")).suffix


def _write(pieces: Iterable[str], file: FilePath | None) -> None:
    if file is None or is_standard_output(file):
        sys.stdout.writelines(map(printable, pieces) if sys.stdout.isatty() else pieces)
    elif str(file).lower().endswith(".gz"):
        with atomic_write(file, binary=True) as raw, gzip.GzipFile("", "wb", 6, raw, 0) as packed:
            packed.writelines(piece.encode() for piece in pieces)
    else:
        with atomic_write(file) as stream:
            stream.writelines(pieces)

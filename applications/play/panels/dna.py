"""The DNA panel."""

import io
from functools import cache

from applications.dna import IslandModel, plot_region, read_records
from applications.play.exchange import Answer, Form, Image, Table
from hmmcore import InputError
from hmmcore.support import counted

MOST_BASES = 10_000_000
MOST_ROWS = 100

_shipped = cache(IslandModel.shipped)


def find(form: Form) -> Answer:
    """Find the islands in a file or in pasted text, and draw its first record."""
    masked = bool(form.text("masked"))
    source = form.file("dna") or io.StringIO(form.text("text", 2 * MOST_BASES))
    records, bases = [], 0
    for record in read_records(source, masked=masked):
        records.append(record)
        if (bases := bases + len(record.codes)) > MOST_BASES:
            raise InputError(f"the page takes {MOST_BASES:,} bases; use `hmm dna islands` for more")
    if not records:
        raise InputError("there is no sequence")
    islands = _shipped().find(records, masked=masked)
    rows = [
        (i.chrom, f"{i.start + 1:,}", f"{i.end:,}", str(i.cpg_count), f"{i.obs_exp:.2f}")
        for i in list(islands)[:MOST_ROWS]
    ]
    title = "Islands" if len(rows) == len(islands) else f"The first {MOST_ROWS} islands"
    header = ["Record", "First base", "Last base", "CpGs", "Observed/expected"]
    picture = plot_region(_shipped(), records[0], islands=islands, masked=masked)
    unused_mask = not masked and any(record.looks_masked for record in records)
    return Answer(
        f"{counted(len(islands), 'island')} in {bases:,} bases",
        images=[Image.of(picture, f"The islands of {records[0].name}, and the evidence for them.")],
        tables=[Table(title, header, rows)] if rows else [],
        notes=["If the lower case here marks repeats, tick the box."] if unused_mask else [],
    )

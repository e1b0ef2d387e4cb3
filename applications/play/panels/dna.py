"""The DNA panel."""

import io

from applications.dna import IslandModel, plot_region, read_records
from applications.play.exchange import Answer, Form, Image, Table
from hmmcore import InputError
from hmmcore.support import counted

MOST_BASES = 10_000_000
MOST_ROWS = 100


def find(form: Form) -> Answer:
    """Find the islands in a file or in pasted text, and draw the first record that has one."""
    masked = bool(form.text("masked"))
    file, text = form.file("dna"), form.text("text", 2 * MOST_BASES)
    if not (file or text):
        raise InputError("paste some DNA, or choose a file")
    records, bases = [], 0
    for record in read_records(file or io.StringIO(text), masked=masked):
        records.append(record)
        if (bases := bases + len(record.codes)) > MOST_BASES:
            raise InputError(f"the page takes {MOST_BASES:,} bases; use `hmm dna islands` for more")
    if not records:
        raise InputError("there is no sequence")
    model = IslandModel.shipped()
    islands = model.find(records, masked=masked)
    rows = [
        (i.chrom, f"{i.start + 1:,}", f"{i.end:,}", str(i.cpg_count), f"{i.obs_exp:.2f}")
        for i in islands[:MOST_ROWS]
    ]
    title = "Islands" if len(rows) == len(islands) else f"The first {MOST_ROWS} islands"
    header = ["Record", "First base", "Last base", "CpGs", "Observed/expected"]
    drawn = next(each for each in records if not islands or each.name == islands[0].chrom)
    picture = plot_region(model, drawn, islands=islands, masked=masked)
    unused_mask = not masked and any(record.looks_masked for record in records)
    return Answer(
        f"{counted(len(islands), 'island')} in {bases:,} bases",
        images=[Image.of(picture, f"The evidence for islands in “{drawn.name}”.")],
        tables=[Table(title, header, rows)] if rows else [],
        notes=["If the lower case marks repeats, tick the box above."] if unused_mask else [],
    )

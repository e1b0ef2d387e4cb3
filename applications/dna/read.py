"""Reading DNA a record at a time, and remarking on what is odd in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from warnings import warn

from applications.dna.formats import UNNAMED
from applications.dna.records import Record, make_record
from applications.dna.regions import Region, part_of, some_names
from applications.dna.sources import THE_INPUT, Source, open_each
from applications.dna.symbols import MASKED, T, as_array
from hmmcore import InputError, InputWarning


def read_records(
    source: Source, region: str | Region | None = None, *, masked: bool = False
) -> Iterator[Record]:
    """Yield the records of `source`, holding one at a time.

    Args:
        source: A FASTA, GenBank, EMBL or 2bit file, plain or gzipped ("-" is standard input); a
            string of bases or of FASTA text; an open text file; a `Seq`, a `SeqRecord` or a
            `Record`; any number of those; or a mapping of names to sequences, such as
            `SeqIO.index` returns. A string names a file if there is such a file, or it has a suffix
            or a folder; text in an `io.StringIO` never does.
        region: Only this record ("chr20"), or only this part of it ("chr20:1001-2000").
        masked: Take lower case as repeats. A `Record` keeps the codes that it was read with.

    Raises:
        InputError: The source is empty, damaged or not DNA, or it lacks the region.

    Example:
        >>> [(r.name, r.start, r.end) for r in read_records("ACGTNNacgt", "sequence:3-8")]
        [('sequence', 2, 8)]
    """
    if not isinstance(region, str | Region | None):
        raise InputError(f"a region is a Region, or text as in 'chr20:1-2000', not {region!r:.80}")
    seen = _Seen(masked)
    for label, opened in open_each(source):
        seen.labels.add(label)
        with opened as entries:
            for title, letters in entries:
                name = seen.name(title)
                part = part_of(name, region) if region else None
                if region and not part:
                    continue
                try:
                    record = make_record(name, letters, part, masked)
                except InputError as error:
                    raise InputError(f"{label}, record {name[:60]!r}: {error}") from None
                if not isinstance(letters, Record):  # Or it was remarked on when it was read.
                    seen.add(record)
                del letters  # They are as large as the record, and would be kept while it is used.
                if record.codes:
                    yield record
                del record
                if part:
                    return seen.remark()
        del opened, entries
    if region:
        wanted = Region.parse(region) if isinstance(region, str) else region
        raise InputError(
            f"{seen.label}: no record is called {wanted.name!r} (there are "
            f"{some_names(seen.names)}); a region is NAME or NAME:START-END"
        )
    return seen.remark()


@dataclass
class _Seen:
    """What has gone by, for the remarks at the end."""

    masked: bool
    labels: set[str] = field(default_factory=set)
    names: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)
    lower_case: bool = False
    upper_case: bool = False

    @property
    def label(self) -> str:
        return next(iter(self.labels)) if len(self.labels) == 1 else THE_INPUT

    def name(self, title: str) -> str:
        words = title.split(None, 1)
        self.names.append(words[0] if words else f"{UNNAMED}_{len(self.names) + 1}")
        return self.names[-1]

    def add(self, record: Record) -> None:
        (self.read if record.codes else self.blank).append(record.name)
        if self.masked and record.codes:
            self.lower_case = self.lower_case or bool(as_array(record.codes).max() >= MASKED)
            self.upper_case = self.upper_case or bool(as_array(record.codes).min() <= T)

    def remark(self) -> None:
        remarks = []
        if self.blank:
            names = some_names(self.blank)
            remarks.append(f"skipped {len(self.blank):,} record(s) with no sequence: {names}")
        if len(set(self.read)) < len(self.read):
            remarks.append("some records share a name, which is the first word of the title")
        if self.upper_case and not self.lower_case:
            advice = "unless it has no repeats, leave out --masked, which makes calls bolder"
            remarks.append(f"no base is marked as a repeat, so nothing is masked; {advice}")
        if self.lower_case and not self.upper_case:
            remarks.append("every base is in lower case, so everything is masked as a repeat")
        for remark in remarks:
            warn(f"{self.label}: {remark}", InputWarning, stacklevel=3)


def only_record(source: Source, region: str | Region | None, masked: bool = False) -> Record:
    """Return the one record that `source` and `region` describe."""
    records = list(islice(read_records(source, region, masked=masked), 2))
    if len(records) != 1:
        found = (
            f"several; choose one with a region, such as {records[0].name!r}" if records else "none"
        )
        raise InputError(f"this needs one record with a sequence, and there are {found}")
    return records[0]

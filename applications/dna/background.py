"""Whether a genome is poor in CpG. Only then does a CpG-dense stretch stand out as an island."""

import math
from dataclasses import dataclass, field

import numpy as np

from applications.dna.composition import composition
from applications.dna.regions import some_names
from applications.dna.symbols import as_array

# Methylation leaves vertebrates with a fifth to two thirds of the CpGs that their bases would give
# by chance. Bacteria, their phages, yeast and flies have about all of them.
RICH_RATIO = 0.7
WINDOW = 2000
# A shorter record may be one island, or a promoter, and alone says nothing of its genome.
FEWEST_WINDOWS = 10
# Long records speak for the short ones only if they are this share of the bases. A viral contig
# among human reads is not.
DECIDING_SHARE = 0.1
# Most islands and promoters are shorter than this, richer in G and C, and have no more CpGs than
# chance would give. The contigs of a bacterium or a fly are beyond one limit or another.
ISLAND_LENGTH, ISLAND_GC, ISLAND_RATIO = 5000, 0.55, 1.05
# The share of the short records' bases that must be so, and their least number: fewer may be a
# handful of unusual islands.
POOLED_SHARE, FEWEST_POOLED = 2 / 3, 100_000
BACTERIAL_RATIOS = (0.85, 1.5)  # Fewer bases than that get only a caution, and only in this range.


def cpg_ratio(codes: bytes) -> float:
    """Return the observed/expected CpG of the median window, or NaN if there are too few.

    The median measures the background, however dense the islands in it are.
    """
    if len(codes) < WINDOW * FEWEST_WINDOWS:
        return math.nan
    counts = composition(as_array(codes), WINDOW, with_masked=True)
    known, c, g, cpg = counts[2 * counts[:, 0] > WINDOW].T
    if len(known) < FEWEST_WINDOWS:
        return math.nan
    return float(np.median(cpg * known / np.maximum(c * g, 1)))


@dataclass
class Tally:
    """Some bases, and the mean of their observed/expected CpG."""

    bases: int = 0
    ratio: float = 0.0

    def add(self, bases: int, ratio: float) -> None:
        """Count more bases."""
        self.bases += bases
        self.ratio += (ratio - self.ratio) * bases / self.bases


@dataclass
class Census:
    """Sorts the DNA that goes by. Long records are judged one by one, and short ones together.

    Attributes:
        rich: The long records that are rich in CpG.
        poor: The other long records.
        short_bases: The bases of the short records.
        unlike_islands: The short records that are rich in CpG, but not as an island is.
    """

    rich: Tally = field(default_factory=Tally)
    poor: Tally = field(default_factory=Tally)
    short_bases: int = 0
    unlike_islands: Tally = field(default_factory=Tally)
    rich_names: list[str] = field(default_factory=list)
    poor_names: set[str] = field(default_factory=set)

    def admits(self, name: str, codes: bytes, ratio: float) -> bool:
        """Count some DNA, and tell whether it can have islands, as far as it shows by itself."""
        if ratio >= RICH_RATIO:
            self.rich.add(len(codes), ratio)
            self.rich_names.append(name)
            return False
        if not math.isnan(ratio):
            self.poor.add(len(codes), ratio)
            self.poor_names.add(name)
        elif codes:
            self._add_short(codes)
        return True

    @property
    def short_records_are_rich(self) -> bool:
        """Whether the long records, or most of the short ones, show a genome with no islands."""
        bases = self.rich.bases + self.poor.bases + self.short_bases
        by_the_long = self.rich.bases > max(self.poor.bases, DECIDING_SHARE * bases)
        enough = max(POOLED_SHARE * self.short_bases, FEWEST_POOLED)
        return by_the_long or self.unlike_islands.bases > enough

    @property
    def genome_is_rich(self) -> bool:
        """Whether most of the DNA can have no islands."""
        return self.short_records_are_rich and self.rich.bases + self.short_bases > self.poor.bases

    def remark(self) -> str | None:
        """Return what a user must know of the DNA that was searched, if anything."""
        if self.rich_names or self.short_records_are_rich:
            return self.verdict()
        bases, ratio = self.unlike_islands.bases, self.unlike_islands.ratio
        most = bases > max(POOLED_SHARE * self.short_bases, self.poor.bases, WINDOW)
        if most and BACTERIAL_RATIOS[0] < ratio < BACTERIAL_RATIOS[1]:
            return (
                "This DNA is too short to show its genome, but its observed/expected CpG ratio, "
                f"{ratio:.2f}, is like a bacterium's. Unless it is a vertebrate's, no call in it "
                "is an island."
            )
        return None

    def verdict(self) -> str:
        """Return the sentences that say what has no islands, why, and how to insist."""
        parts = [some_names(self.rich_names)] if self.rich_names else []
        if self.short_records_are_rich and self.short_bases:
            parts.append("the short records")
        whole = self.short_records_are_rich and not self.poor_names
        what = "This DNA" if whole else f"The DNA of {' and '.join(parts)}"
        ratio = self.rich.ratio or self.unlike_islands.ratio
        return (
            f"{what} is not poor in CpG: its observed/expected ratio is {ratio:.2f}, "
            "where a mammal's is about 0.2. It has no CpG islands in the usual sense. To insist, "
            "use --any-genome (any_genome=True)."
        )

    def _add_short(self, codes: bytes) -> None:
        known, c, g, cpg = composition(as_array(codes), len(codes), with_masked=True)[0].tolist()
        self.short_bases += known
        ratio = cpg * known / max(c * g, 1)
        if ratio >= RICH_RATIO and (
            known > ISLAND_LENGTH or c + g < ISLAND_GC * known or ratio > ISLAND_RATIO
        ):
            self.unlike_islands.add(known, ratio)

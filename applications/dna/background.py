"""Whether a genome is poor in CpG. Only then does a CpG-dense stretch stand out as an island."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from applications.dna.regions import some_names
from applications.dna.symbols import MASKED, C, Codes, G, T, as_array
from hmmcore.support import compiled

# Methylation leaves vertebrates with a fifth to two thirds of the CpGs that their bases would give
# by chance. Bacteria, their phages, yeast and flies have about all of them.
RICH_RATIO = 0.7
WINDOW = 2000
# A shorter record may be one island, or a promoter, and says nothing of its genome.
FEWEST_WINDOWS = 10
# Long records speak for the short ones only if they are this share of the bases. A viral contig
# among human reads is not.
DECIDING_SHARE = 0.1


def cpg_ratio(codes: bytes) -> float:
    """Return the observed/expected CpG of the median window, or NaN if there are too few.

    The median measures the background, however dense the islands in it are.
    """
    if len(codes) < WINDOW * FEWEST_WINDOWS:
        return math.nan
    counts = _composition(as_array(codes))
    known, c, g, cpg = counts[2 * counts[:, 0] > WINDOW].T
    if len(known) < FEWEST_WINDOWS:
        return math.nan
    return float(np.median(cpg * known / np.maximum(c * g, 1)))


@dataclass
class Census:
    """Sorts the DNA that goes by into what is rich in CpG, poor in it, and too short to judge."""

    bases: int = 0
    poor_bases: int = 0
    poor_names: set[str] = field(default_factory=set)
    rich_bases: int = 0
    rich_names: list[str] = field(default_factory=list)
    rich_ratio: float = 0.0  # The mean over the rich bases.

    def admits(self, name: str, bases: int, ratio: float) -> bool:
        """Count some DNA, and tell whether it can have islands, as far as it shows by itself."""
        self.bases += bases
        if ratio >= RICH_RATIO:
            self.rich_bases += bases
            self.rich_names.append(name)
            self.rich_ratio += (ratio - self.rich_ratio) * bases / self.rich_bases
            return False
        if not math.isnan(ratio):
            self.poor_bases += bases
            self.poor_names.add(name)
        return True

    @property
    def genome_is_rich(self) -> bool:
        """Whether the long records show that the short ones, too, can have no islands."""
        return self.rich_bases > max(self.poor_bases, DECIDING_SHARE * self.bases)

    def verdict(self) -> str:
        """Return the sentences that say what has no islands, why, and how to insist."""
        whole = self.genome_is_rich and not self.poor_names
        what = "This DNA" if whole else f"The DNA of {some_names(self.rich_names)}"
        return (
            f"{what} is not poor in CpG: its observed/expected ratio is {self.rich_ratio:.2f}, "
            "where a mammal's is about 0.2. It has no CpG islands in the usual sense. To insist, "
            "use --any-genome (any_genome=True)."
        )


@compiled
def _composition(codes: Codes) -> NDArray[np.int64]:
    """Return each whole window's numbers of known bases, Cs, Gs and CpGs, masked or not."""
    counts = np.empty((len(codes) // WINDOW, 4), np.int64)
    for row in range(len(counts)):
        window = codes[row * WINDOW : (row + 1) * WINDOW]
        known = c = g = cpg = 0
        for at in range(WINDOW - 1):
            base, following = window[at] % MASKED, window[at + 1] % MASKED
            known += base <= T
            c += base == C
            g += base == G
            cpg += (base == C) & (following == G)
        counts[row] = known, c, g, cpg
    return counts

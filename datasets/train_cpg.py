"""Rebuild the shipped CpG model from the "genome" corpus: `python datasets/train_cpg.py`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import hmm_datasets
from applications.dna import IslandModel
from applications.dna.symbols import C, G
from hmmcore import Conditional

# Emissions are rounded to multiples of this, which makes the file a seventh of the size. Most
# contexts are seen too seldom to be known more closely, and cross-validated scores do not change.
GRAIN = 1 / 64


def main() -> None:
    folder = hmm_datasets.fetch("genome")
    model = IslandModel.train(
        folder / "hg19_chr20.fa.gz",
        islands=folder / "hg19_chr20.islands.bed",
        repeats=folder / "hg19_chr20.alu.bed.gz",
    )
    target = hmm_datasets.location("cpg-model")
    finish(model).save(target)
    print(f"{target}: {target.stat().st_size:,} bytes")


def finish(model: IslandModel) -> IslandModel:
    """Return the model as it is shipped."""
    emission = model.hmm.emission
    table = emission.table.copy()
    favour_pure_cpg(table[model.hmm.states.index("island")], emission.order)
    return replace(model, hmm=model.hmm.replace(emission=Conditional(rounded(table))))


def favour_pure_cpg(island: NDArray[np.float64], order: int) -> None:
    """Move the island state halfway to certainty that CGCGCG... goes on.

    In a real genome such runs are short microsatellites, so counting alone gives them to the
    background. Yet one of 200 bases is an island by every definition.
    """
    for run in ([C, G] * order, [G, C] * order):
        context = np.ravel_multi_index(run[:order], [4] * order)
        island[context] = (island[context] + np.eye(4)[run[order]]) / 2


def rounded(table: NDArray[np.float64]) -> NDArray[np.float64]:
    """Round to the grain, so that each row still sums to 1 and no base becomes impossible."""
    steps = np.maximum(np.rint(table / GRAIN), 1)
    likeliest = np.eye(4)[table.argmax(axis=2)]
    return GRAIN * (steps + likeliest * (1 / GRAIN - steps.sum(axis=2, keepdims=True)))


if __name__ == "__main__":
    main()

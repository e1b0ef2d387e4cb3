"""Sparse tables of counts: making them, and putting them in a model file."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hmmcore import InputError


def count_pairs(
    rows: NDArray[np.intp], columns: NDArray[np.intp], shape: tuple[int, int]
) -> csr_array:
    """Return a CSR array of how often each (row, column) pair occurs."""
    return csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


def counts_to_dict(counts: csr_array) -> dict[str, NDArray[np.int32]]:
    """Return the arrays that hold a CSR table."""
    arrays = {"lengths": np.diff(counts.indptr), "columns": counts.indices, "values": counts.data}
    return {name: array.astype(np.int32) for name, array in arrays.items()}


def counts_from_dict(content: dict[str, NDArray[np.int32]], shape: tuple[int, int]) -> csr_array:
    """Rebuild a CSR table of the given shape, and check it."""
    offsets = np.append(0, np.cumsum(content["lengths"]))
    counts = csr_array((content["values"], content["columns"], offsets), shape=shape)
    counts.check_format(full_check=True)
    if counts.dtype != np.int32 or (counts.data < 1).any():
        raise InputError("its counts are not all positive whole numbers")
    return counts

"""Likelihoods that the caller has worked out, from a density, a classifier or a dictionary."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, overload

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.engine.kernels.operands import AnyEvidence, Evidence, SparseEvidence, aligned, padded
from hmmcore.engine.kernels.tables import add_shifts, find_shifts, lists_states, shift_rows
from hmmcore.errors import InputError
from hmmcore.names import Alphabet, all_below
from hmmcore.sequences import Sequences, as_array
from hmmcore.support import arrays
from hmmcore.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Rows = TypeVar("Rows", covariant=True, default=None)
else:
    from typing import TypeVar

    Rows = TypeVar("Rows", covariant=True)

FEW_ROWS = 256  # For fewer, making the steps would be a twentieth of decoding them.


def _in_turn(n_rows: int) -> Sequences:
    return Sequences.single(np.arange(n_rows))


_few_in_turn = cache(_in_turn)


class Likelihoods(Generic[Rows]):
    """Observations given as their likelihood in each state. Pass this in place of a sequence.

    Args:
        table: (R, N) likelihoods, which may exceed 1. In a SciPy sparse matrix, the entries that
            are not stored are impossible states, and inference does not visit them. In a dense
            table, a row that is all NaN or masked is missing.
        rows: The row of `table` for each step, or `Sequences` of them for many sequences. By
            default each row is one step. A step may be missing.
        log: Whether the table holds logarithms.

    To a type checker, those of many sequences are `Likelihoods[Sequences]`.

    Example:
        >>> from hmmcore import HMM
        >>> chain = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]])
        >>> chain.viterbi(Likelihoods([[2.5, 0.1], [0.4, 0.6], [3.0, 0.2]])).states.tolist()
        [0, 0, 0]
    """

    @overload
    def __init__(
        self: "Likelihoods[Sequences]", table: Any, rows: Sequences, *, log: bool = False
    ) -> None: ...
    @overload
    def __init__(
        self: "Likelihoods[None]",
        table: Any,
        rows: Iterable[Any] | None = None,
        *,
        log: bool = False,
    ) -> None: ...
    def __init__(self, table: Any, rows: Any = None, *, log: bool = False) -> None:
        try:
            if hasattr(table, "tocsr"):
                table = table.tocsr(copy=True)
                table.check_format(full_check=True)
                table.sum_duplicates()
                n_states, values = table.shape[1], table.data.astype(float)
                states, bounds = table.indices.astype(np.intp), table.indptr.astype(np.intp)
            else:
                table = np.array(as_array(table), float, order="C")
                n_rows, n_states = table.shape
                gaps = np.flatnonzero(np.isnan(table[:, 0]))
                table[gaps[np.isnan(table[gaps]).all(axis=1)]] = float(not log)
                values, states, bounds = table.ravel(), None, np.arange(n_rows + 1) * n_states
        except (TypeError, ValueError, IndexError):
            raise InputError("likelihoods must be a table with a column for each state") from None
        self._take(values, states, bounds, n_states, rows, bool(log))

    @overload
    @staticmethod
    def listed(
        values: ArrayLike,
        states: ArrayLike,
        bounds: ArrayLike,
        n_states: int,
        rows: Sequences,
        *,
        log: bool = False,
    ) -> "Likelihoods[Sequences]": ...
    @overload
    @staticmethod
    def listed(
        values: ArrayLike,
        states: ArrayLike,
        bounds: ArrayLike,
        n_states: int,
        rows: Iterable[Any] | None = None,
        *,
        log: bool = False,
    ) -> "Likelihoods[None]": ...
    @staticmethod
    def listed(
        values: ArrayLike,
        states: ArrayLike,
        bounds: ArrayLike,
        n_states: int,
        rows: Any = None,
        *,
        log: bool = False,
    ) -> "Likelihoods[Any]":
        """Return a sparse table from the three arrays of the CSR format, with no need of SciPy.

        Row r allows `states[bounds[r]:bounds[r + 1]]`, which must rise, and the same slice of
        `values` holds their likelihoods, or with `log` the logarithms of those.
        """
        values, states, bounds = np.array(values, float), np.array(states), np.array(bounds)
        whole = states.dtype is bounds.dtype is arrays.INDEX
        if (
            not whole
            and bounds.dtype.kind in "iu"
            and (states.dtype.kind in "iu" or not states.size)
        ):
            states, bounds, whole = states.astype(np.intp), bounds.astype(np.intp), True
        flat = values.ndim == states.ndim == bounds.ndim == 1 and len(states) == len(values)
        if not (whole and flat and lists_states(states, bounds, n_states)):
            raise InputError(
                f"bounds must cut values and states into rows, whose states rise from 0 to at most "
                f"{n_states - 1}"
            )
        likelihoods: Likelihoods[Any] = object.__new__(Likelihoods)
        likelihoods._take(values, states, bounds, n_states, rows, bool(log))
        return likelihoods

    def _take(
        self, values: Floats, states: Ints | None, bounds: Ints, n_states: int, rows: Any, log: bool
    ) -> None:
        """Check and keep a table's entries, their states if it is sparse, and its steps."""
        self._values, self._states, self._bounds, self._log = values, states, bounds, log
        self._tables: dict[tuple[bool, bool], Floats] = {}
        self.n_states, n_rows = n_states, len(bounds) - 1
        self.sparse = states is not None

        # The kernels want likelihoods of at most 1, so each row is divided by its largest.
        self._shifts = np.empty(n_rows + 1)
        if (entry := find_shifts(values, bounds, log, self._shifts)) >= 0:
            row = np.searchsorted(bounds, entry, side="right") - 1
            kind = "log-likelihood" if log else "likelihood"
            raise InputError(f"row {row} of the table holds {values[entry]}, which is no {kind}")

        self.many = rows is not None and isinstance(rows, Sequences)
        if rows is None:
            self.rows = (_few_in_turn if n_rows < FEW_ROWS else _in_turn)(n_rows)
            return
        steps = rows if self.many else Sequences.single(rows)
        indices = steps.values
        if not (indices.ndim == 1 and all_below(indices, n_rows)):
            indices = Alphabet("row", n_rows).encode(steps).values
            if states is not None:  # A missing step is one more row, which allows every state.
                self._values = np.append(values, np.full(n_states, float(not log)))
                self._states = np.append(states, np.arange(n_states))
                self._bounds = np.append(bounds, len(self._values))
        self.rows = steps.with_values(indices.astype(np.intp))  # Checked once, so kept safe.

    @property
    def mean_states(self) -> float:
        """How many states a row allows, on average."""
        return max(len(self._values) / (len(self._bounds) - 1 or 1), 1.0)

    def shifts(self, data: Sequences) -> Floats:
        """Return what each step's log-likelihood was lowered by, to be added back."""
        return self._shifts[data.values]

    def add_shifts(self, data: Sequences, scores: Floats) -> None:
        """Add to each sequence's score what the logs of its steps were lowered by."""
        add_shifts(self._shifts, data.values.astype(np.intp, copy=False), data.offsets, scores)

    def evidence(self, data: Sequences, steps: slice, log: bool) -> AnyEvidence:
        """Return the likelihoods of some steps, or their logarithms."""
        if self._states is None:
            return self.dense_evidence(data, steps, log)
        rows = arrays.indices(data.values[steps])
        return SparseEvidence(rows, self._entries(log), self._bounds, self._states)

    def _entries(self, log: bool) -> Floats:
        if (entries := self._tables.get((log, True))) is None:
            entries = np.empty(len(self._values))
            shift_rows(self._values, self._bounds, self._shifts, self._log, log, 0, entries)
            self._tables[log, True] = entries
        return entries

    def dense_evidence(self, data: Sequences, steps: slice, log: bool) -> Evidence:
        """Return the same with an entry for every state."""
        if (table := self._tables.get((log, False))) is None:
            table = aligned(len(self._shifts), size := padded(self.n_states))
            table[:, 0 if self.sparse else self.n_states :] = -np.inf if log else 0.0
            if self._states is None:
                shift_rows(
                    self._values, self._bounds, self._shifts, self._log, log, size, table.ravel()
                )
            else:
                rows = np.arange(len(self._bounds) - 1).repeat(np.diff(self._bounds))
                table[rows, self._states] = self._entries(log)
            table[-1, : self.n_states] = float(not log)
            self._tables[log, False] = table
        return Evidence(arrays.indices(data.values[steps]), table)

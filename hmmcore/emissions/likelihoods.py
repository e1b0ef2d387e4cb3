"""Likelihoods that the caller has worked out, from a density, a classifier or a dictionary."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, overload

import numpy as np

from hmmcore.engine.kernels.operands import AnyEvidence, Evidence, SparseEvidence, make_table
from hmmcore.errors import InputError
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences, as_array
from hmmcore.support import arrays
from hmmcore.support.arrays import Floats

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Rows = TypeVar("Rows", covariant=True, default=None)
else:
    from typing import TypeVar

    Rows = TypeVar("Rows", covariant=True)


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
        self.sparse = hasattr(table, "tocsr")
        n_rows, self.n_states, values = self._read(table, log)
        valid = (values < np.inf) & (log or values >= 0)
        if not valid.all():
            entry = int(valid.argmin())
            row = np.searchsorted(self._bounds, entry, side="right") - 1
            kind = "log-likelihood" if log else "likelihood"
            raise InputError(f"row {row} of the table holds {values[entry]}, which is no {kind}")

        # The kernels want likelihoods of at most 1, so each row is divided by its largest.
        widths = np.diff(self._bounds)
        largest = np.full(n_rows, -np.inf if log else 0.0)
        largest[widths > 0] = np.maximum.reduceat(values, self._bounds[:-1][widths > 0])
        shifts = largest if log else arrays.log(largest)
        shifts[shifts == -np.inf] = 0.0
        self._logs = np.repeat(-shifts, widths)
        self._logs += values if log else arrays.log(values)
        self._shifts = np.append(shifts, 0.0)
        self._tables: dict[tuple[bool, bool], Floats] = {}

        self.many = isinstance(rows, Sequences)
        steps = rows if self.many else Sequences([np.arange(n_rows) if rows is None else rows])
        encoded = Alphabet("row", n_rows).encode(steps)
        self.rows = encoded.with_values(encoded.values.copy())  # Checked once, so kept safe.

    def _read(self, table: Any, log: bool) -> tuple[int, int, Floats]:
        """Return the table's shape and its stored entries, and note where each row's begin."""
        try:
            if self.sparse:
                table = table.tocsr(copy=True)
                table.check_format(full_check=True)
                table.sum_duplicates()
            else:
                table = np.asarray(as_array(table), np.float64)
                if (missing := np.isnan(table)).any():
                    table = np.where(missing.all(axis=-1, keepdims=True), float(not log), table)
            n_rows, n_states = table.shape
        except (TypeError, ValueError):
            raise InputError("likelihoods must be a table with a column for each state") from None
        if not self.sparse:
            self._bounds = np.arange(n_rows + 1) * n_states
            return n_rows, n_states, table.ravel()
        self._bounds, self._states = table.indptr.astype(np.intp), table.indices.astype(np.intp)
        return n_rows, n_states, table.data.astype(np.float64)

    def shifts(self, data: Sequences) -> Floats:
        """Return what each step's log-likelihood was lowered by, to be added back."""
        return self._shifts[data.values]

    def evidence(self, data: Sequences, steps: slice, log: bool) -> AnyEvidence:
        """Return the likelihoods of some steps, or their logarithms."""
        if not self.sparse:
            return self.dense_evidence(data, steps, log)
        if (key := (log, True)) not in self._tables:
            logs = np.append(self._logs, np.zeros(self.n_states))
            self._tables[key] = logs if log else np.exp(logs)
        rows = arrays.indices(data.values[steps])
        return SparseEvidence(rows, self._tables[key], *self._structure)

    def dense_evidence(self, data: Sequences, steps: slice, log: bool) -> Evidence:
        """Return the same with an entry for every state."""
        if (key := (log, False)) not in self._tables:
            n_rows = len(self._bounds) - 1
            if self.sparse:
                logs = np.full((n_rows, self.n_states), -np.inf)
                logs[np.repeat(np.arange(n_rows), np.diff(self._bounds)), self._states] = self._logs
            else:
                logs = self._logs.reshape(n_rows, self.n_states)
            table = make_table(logs, log=True)
            self._tables[key] = table if log else np.exp(table, out=table)
        rows = arrays.indices(data.values[steps])
        return Evidence(rows, self._tables[key])

    @property
    def mean_states(self) -> float:
        """How many states a row allows, on average."""
        return max(len(self._logs) / max(len(self._bounds) - 1, 1), 1.0)

    @cached_property
    def _structure(self) -> tuple[arrays.Ints, arrays.Ints]:
        """The sparse rows, and after them one that allows every state, for missing steps."""
        bounds = np.append(self._bounds, self._bounds[-1] + self.n_states)
        return bounds, np.append(self._states, np.arange(self.n_states))

"""What the estimators take as `X`: many sequences, whose columns may have names."""

from typing import Any

from hmmcore import InputError, Sequences

Columns = tuple[str, ...] | None  # None for arrays, whose columns are known by position.


def batch(X: Any, columns: Columns = None) -> Sequences:
    """Pack `X`, with the columns of DataFrames in the order of `columns`."""
    data = Sequences(X)
    if len(data) > 1 and (data.lengths == 1).all():
        raise InputError(
            f"X reads as {len(data)} sequences of one step each; for one sequence x, pass [x]"
        )
    names = columns_of(data)
    if columns is None or names is None or names == columns:
        return data
    if sorted(names) != sorted(columns) or len(set(names)) < len(names):
        raise InputError(f"the columns in training were {list(columns)}; these are {list(names)}")
    return data.with_values(data.values[:, [names.index(name) for name in columns]])


def columns_of(data: Sequences) -> Columns:
    """Return the names of the columns, as text."""
    return None if data.columns is None else tuple(map(str, data.columns))


def saved_columns(tree: dict[str, Any], count: int) -> Columns:
    """Return the names in a model file, if it has any; there must be `count` of them."""
    if (names := tree.get("columns")) is None:
        return None
    if len(names) != count:
        raise InputError("its column names are damaged")
    return tuple(map(str, names))

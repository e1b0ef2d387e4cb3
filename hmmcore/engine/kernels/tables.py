"""From observations to rows of likelihoods, and from posteriors back to counts.

These serve the kinds of emission. Each step stands alone: there is no recursion here.
"""

from numpy import uintp

from hmmcore.engine.kernels.lanes import Tile, constant, count_states, if_less, load, store
from hmmcore.engine.kernels.operands import Layout
from hmmcore.engine.kernels.steps import inlined, kernel
from hmmcore.support.arrays import Array, Floats, Ints


@kernel
def add_rows(layout: Layout, totals: Floats, rows: Ints, posterior: Floats) -> None:
    """Add `posterior[t]` to `totals[rows[t]]` for every step."""
    for t in range(len(rows)):
        for j in range(0, count_states(layout), len(layout.lanes)):
            place = (rows[t], j)
            store(totals, place, load(layout, totals, place) + load(layout, posterior, (t, j)))


@kernel
def add_pairs(totals: Floats, rows: Ints, columns: Ints) -> None:
    """Add one to `totals[rows[t], columns[t]]` for every step."""
    for t in range(len(rows)):
        totals[uintp(rows[t]), uintp(columns[t])] += 1.0


@kernel
def context_rows(symbols: Ints, starts: Ints, order: int, n_symbols: int, rows: Ints) -> None:
    """Read each symbol and the `order` before it as one number in base `n_symbols`.

    The context begins anew at each of the sorted positions `starts` and after a missing symbol.
    A step without a whole context gets the row after all the others.
    """
    n_contexts = n_symbols**order
    for s in range(len(starts) - 1):
        context = known = 0
        for t in range(starts[s], starts[s + 1]):
            symbol = symbols[uintp(t)]
            if symbol == n_symbols:
                context = known = 0
                rows[uintp(t)] = n_contexts * n_symbols
            elif known < order:
                context, known = context * n_symbols + symbol, known + 1
                rows[uintp(t)] = n_contexts * n_symbols
            else:
                rows[uintp(t)] = context * n_symbols + symbol
                context = context * n_symbols + (symbol - symbols[uintp(t - order)] * n_contexts)


@kernel
def first_bad_code(codes: Array, n_codes: Ints) -> int:
    """Return the first step of (T, S, K) soft codes that breaks their rules, or -1."""
    for t in range(codes.shape[0]):
        for s in range(codes.shape[1]):
            total, valid = 0.0, True
            for k in range(codes.shape[2]):
                entry = codes[t, s, k]
                valid &= (uintp(entry["code"]) < uintp(n_codes[s])) & (entry["weight"] >= 0.0)
                total += entry["weight"]
            if not (valid and (total == 0.0 or abs(total - 1.0) <= 1e-6)):
                return t
    return -1


@inlined
def _mixture(layout: Layout, table: Floats, first_row: int, codes: Array, j: int) -> Tile:
    """Return one stream's likelihood: the weighted sum of its codes' rows, or 1 if missing."""
    total, present = constant(layout, 0.0), False
    for k in range(len(codes)):
        row = load(layout, table, (first_row + codes[k]["code"], j))
        total = total + constant(layout, codes[k]["weight"]) * row
        present |= codes[k]["weight"] > 0.0
    return total if present else load(layout, table, (len(table) - 1, j))


@kernel
def mix_streams(layout: Layout, table: Floats, first_rows: Ints, codes: Array, out: Floats) -> None:
    """Fill `out` (T, P) with the product over streams of the likelihoods of (T, S, K) codes."""
    for t in range(len(codes)):
        for j in range(0, count_states(layout), len(layout.lanes)):
            product = constant(layout, 1.0)
            for s in range(len(first_rows)):
                product = product * _mixture(layout, table, first_rows[s], codes[t, s], j)
            store(out, (t, j), product)


@kernel
def add_mixtures(
    layout: Layout, table: Floats, first_rows: Ints, codes: Array, posterior: Floats, totals: Floats
) -> None:
    """Share each step's posterior among its codes, as each contributes to the likelihood."""
    zero, one = constant(layout, 0.0), constant(layout, 1.0)
    for t in range(len(codes)):
        for j in range(0, count_states(layout), len(layout.lanes)):
            for s in range(len(first_rows)):
                mixture = _mixture(layout, table, first_rows[s], codes[t, s], j)
                mixture = if_less(zero, mixture, mixture, one)
                for k in range(codes.shape[2]):
                    place = (first_rows[s] + codes[t, s, k]["code"], j)
                    part = constant(layout, codes[t, s, k]["weight"]) * load(layout, table, place)
                    count = load(layout, posterior, (t, j)) * (part / mixture)
                    store(totals, place, load(layout, totals, place) + count)

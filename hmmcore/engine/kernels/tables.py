"""From observations to rows of likelihoods, and from posteriors back to counts.

These serve the emissions and the counting. Each step stands alone: there is no recursion here.
"""

import math

from numpy import intp, uintp

from hmmcore.engine.kernels.lanes import constant, if_less, ratio
from hmmcore.engine.kernels.memory import load, store
from hmmcore.engine.kernels.operands import CONTINUES, FIRST, RESUMES, STOP, Layout
from hmmcore.engine.kernels.steps import inlined, kernel
from hmmcore.engine.kernels.tiles import Tile, count_padded
from hmmcore.support.arrays import Array, Floats, Ints


@kernel
def add_rows(layout: Layout, totals: Floats, rows: Ints, posterior: Floats) -> None:
    """Add `posterior[t]` to `totals[rows[t]]` for every step."""
    for t in range(len(rows)):
        for j in range(0, count_padded(layout), len(layout.lanes)):
            place = (rows[t], j)
            store(totals, place, load(layout, totals, place) + load(layout, posterior, (t, j)))


@kernel
def add_pairs(totals: Floats, rows: Ints, columns: Ints) -> None:
    """Add one to `totals[rows[t], columns[t]]` for every step."""
    for t in range(len(rows)):
        totals[uintp(rows[t]), uintp(columns[t])] += 1.0


@kernel
def add_edges(edges: Floats, spans: Ints, posterior: Floats) -> None:
    """Add the posteriors of the sequences' first steps to `edges[0]`, and last to `edges[1]`."""
    for s in range(len(spans)):
        for j in range(edges.shape[1]):
            edges[0, j] += 0.0 if spans[s, RESUMES] else posterior[spans[s, FIRST], j]
            edges[1, j] += 0.0 if spans[s, CONTINUES] else posterior[spans[s, STOP] - 1, j]


@kernel
def add_moves(edges: Floats, moves: Floats, spans: Ints, repeats: Floats, path: Ints) -> None:
    """Count the first states, last states and moves of a path, `repeats[s]` times in run s."""
    for s in range(len(spans)):
        first, last = spans[s, FIRST], spans[s, STOP] - 1
        edges[0, path[first]] += 0.0 if spans[s, RESUMES] else repeats[s]
        edges[1, path[last]] += 0.0 if spans[s, CONTINUES] else repeats[s]
        for t in range(first, last + spans[s, CONTINUES]):
            moves[uintp(path[uintp(t)]), uintp(path[uintp(t + 1)])] += repeats[s]


@kernel
def largest_in_rows(table: Floats, places: Ints) -> None:
    """Fill `places` with the column of each row's largest entry; NumPy is slow on narrow rows."""
    for t in range(len(table)):
        place, largest = 0, table[t, 0]
        for j in range(table.shape[1]):
            place, largest = (j, table[t, j]) if table[t, j] > largest else (place, largest)
        places[t] = place


@kernel
def find_shifts(values: Floats, bounds: Ints, log: bool, shifts: Floats) -> int:
    """Fill `shifts` with the log of the largest of each row's likelihoods, or 0 if that is zero.

    Returns the place of the first of `values` that is no likelihood, or -1.
    """
    zero = -math.inf if log else 0.0
    for row in range(len(bounds) - 1):
        largest = zero
        for k in range(bounds[row], bounds[row + 1]):
            if not zero <= values[uintp(k)] < math.inf:
                return k
            largest = max(largest, values[uintp(k)])
        shifts[row] = 0.0 if largest == zero else largest if log else math.log(largest)
    shifts[-1] = 0.0
    return -1


@kernel
def shift_rows(
    values: Floats, bounds: Ints, shifts: Floats, log: bool, log_out: bool, width: int, out: Floats
) -> None:
    """Fill `out` with each row's likelihoods divided by its largest, or with the logs of those.

    The rows begin `width` apart, or with a width of 0 where they begin in `values`.
    """
    for row in range(len(bounds) - 1):
        first, stop = bounds[row], bounds[row + 1]
        moved, shift = row * width - first if width else 0, shifts[row]
        divides = not (log or log_out) and abs(shift) < 700  # Beyond, exp would leave the range.
        factor = math.exp(-shift) if divides else 0.0
        for k in range(first, stop):
            value = values[uintp(k)]
            if divides:
                value *= factor
            else:
                value = (value if log else math.log(value)) - shift
                value = value if log_out else math.exp(value)
            out[uintp(k + moved)] = value


@kernel
def add_shifts(shifts: Floats, rows: Ints, offsets: Ints, totals: Floats) -> None:
    """Add to each sequence's total the shifts of its rows."""
    for s in range(len(totals)):
        total = 0.0
        for t in range(offsets[s], offsets[s + 1]):
            total += shifts[rows[t]]
        totals[s] += total


@kernel
def lists_states(states: Ints, bounds: Ints, n_states: int) -> bool:
    """Return whether `bounds` cuts all of `states` into rows, each of rising state indices."""
    if not len(bounds) or bounds[0] != 0 or bounds[-1] != len(states):
        return False
    for row in range(len(bounds) - 1):
        if not bounds[row] <= bounds[row + 1] <= len(states):
            return False
        previous = -1
        for k in range(bounds[row], bounds[row + 1]):
            if not previous < states[k] < n_states:
                return False
            previous = states[k]
    return True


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
def multiply_streams(
    layout: Layout, table: Floats, first_rows: Ints, sizes: Ints, symbols: Ints, out: Floats
) -> None:
    """Fill `out` (T, P) with the product over streams of the likelihoods of (T, S) symbols."""
    for t in range(len(symbols)):
        for j in range(0, count_padded(layout), len(layout.lanes)):
            product = load(layout, table, (len(table) - 1, j))
            for s in range(len(sizes)):
                symbol = intp(symbols[t, s])
                if symbol < sizes[s]:
                    product = product * load(layout, table, (first_rows[s] + symbol, j))
            store(out, (t, j), product)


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
        for j in range(0, count_padded(layout), len(layout.lanes)):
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
        for j in range(0, count_padded(layout), len(layout.lanes)):
            for s in range(len(first_rows)):
                mixture = _mixture(layout, table, first_rows[s], codes[t, s], j)
                mixture = if_less(zero, mixture, mixture, one)
                for k in range(codes.shape[2]):
                    place = (first_rows[s] + codes[t, s, k]["code"], j)
                    part = constant(layout, codes[t, s, k]["weight"]) * load(layout, table, place)
                    count = load(layout, posterior, (t, j)) * ratio(part, mixture)
                    store(totals, place, load(layout, totals, place) + count)


@kernel
def add_labelled_mixtures(
    table: Floats, first_rows: Ints, codes: Array, states: Ints, totals: Floats
) -> None:
    """Do as `add_mixtures` does for steps whose states are known, and touch no other state."""
    for t in range(len(codes)):
        j = uintp(states[t])
        for s in range(len(first_rows)):
            mixture = 0.0
            for k in range(codes.shape[2]):
                entry = codes[t, s, k]
                mixture += entry["weight"] * table[uintp(first_rows[s] + entry["code"]), j]
            for k in range(codes.shape[2] if mixture else 0):
                entry = codes[t, s, k]
                row = uintp(first_rows[s] + entry["code"])
                totals[row, j] += entry["weight"] * table[row, j] / mixture

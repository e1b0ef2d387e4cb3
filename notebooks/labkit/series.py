"""The checks of labs 8 to 10.

A case that can be worked on paper comes first. The seeded ones after it are built backwards from
their answers, or are answered by a library.
"""

import re

import numpy as np
import pandas as pd

from hmmcore import HMM

from .basics import MAGICIAN, problems
from .marking import Answer, exercise, expect, shaped


@exercise
def observed_over_expected(answer: Answer) -> None:
    hint = "Count CG, in that order; expected is (number of C) × (number of G) / length."
    expect(answer("ACGTCGAAGG"), 2.5, hint)
    expect(answer("GGCC"), 0.0, hint)
    expect(answer("acGTcgAAGG"), 2.5, "Lower-case letters are bases too.")
    for stretch in ("AATTG", "ACCTAT", "ATA"):
        expect(answer(stretch), 0.0, "With no C or no G, return 0.")
    rng = np.random.default_rng(0)
    for cpg, other_c, other_g in ((1, 2, 4), (7, 5, 3)):
        stretch = "".join(rng.permutation(["CG"] * cpg + ["Ca"] * other_c + ["Tg"] * other_g))
        expect(answer(stretch), cpg * len(stretch) / (cpg + other_c) / (cpg + other_g), hint)


@exercise
def log_odds(answer: Answer) -> None:
    inside, outside = np.full((4, 4), 0.25), np.full((4, 4), 0.25)
    inside[1], outside[1] = [0.125, 0.25, 0.5, 0.125], [0.5, 0.25, 0.0625, 0.1875]
    hint = "Add log2(inside / outside) over each base (row) and the next (column)."
    slips = {"Use np.log2, not np.log.": np.log(8), "Divide inside by outside.": -3.0}
    expect(answer(np.array([1, 2]), inside, outside), 3.0, hint, slips=slips)
    expect(answer(np.array([1, 2, 1, 0, 1, 2]), inside, outside), 4.0, hint)
    expect(answer(np.array([2, 1, 2]), inside, outside), 3.0, "Pairs overlap.")
    start = "Start at t = 1: at t = 0, x[t - 1] is the last base."
    expect(answer(np.array([2, 1]), inside, outside), 0.0, start, 1e-6)
    rng = np.random.default_rng(0)
    for length, advice in ((9, hint), (5000, "A long product underflows: add logarithms instead.")):
        tables = rng.dirichlet(np.ones(4), (2, 4))
        island, background = (HMM(np.full(4, 0.25), table, np.eye(4)) for table in tables)
        x = background.sample(length, rng).symbols.astype(int)
        wanted = (island.log_likelihood(x) - background.log_likelihood(x)) / np.log(2)
        expect(answer(x, *tables), wanted, advice)


@exercise
def join_chains(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    switch = "Then the next base comes from the chain that was switched to."
    for leave, enter in ((0.2, 0.1), (0.03, 0.4)):
        inside, outside = rng.dirichlet(np.ones(4), (2, 4))
        found = shaped(answer(inside, outside, leave, enter), (8, 8))
        for block, chain, share, hint in (
            (found[:4, :4], inside, 1 - leave, "Top left block: stay, and draw from `inside`."),
            (found[:4, 4:], outside, leave, f"Top right block: leave the island. {switch}"),
            (found[4:, :4], inside, enter, f"Bottom left block: enter an island. {switch}"),
            (found[4:, 4:], outside, 1 - enter, "Bottom right block: stay; draw from `outside`."),
        ):
            expect(block, share * chain, hint)


@exercise
def islands_from_posterior(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    short, long = ("".join(rng.choice(["#", ".", "..."], size)) for size in (25, 90))
    for marks, gap, least, hint in (
        (".###..##.", 0, 1, "An end is the position after the last base."),
        (".##..#..", 0, 2, "Keep an island of exactly `min_length`, and none shorter."),
        ("##...###", 0, 1, "A run may touch either end of the sequence."),
        ("#..#...#", 2, 1, "Join runs with at most `max_gap` bases between."),
        ("#.#...##", 1, 3, "Join first; then keep those of at least `min_length`."),
        ("........", 1, 1, "With no run, return an empty list."),
        (".#.#.#.#..", 2, 4, "An island may join many runs, but not the sequence's ends."),
        (short, 1, 2, "Join first; then keep those of at least `min_length`."),
        (long, 3, 5, "Join first; then keep those of at least `min_length`."),
    ):
        runs = re.finditer(rf"#(\.{{0,{gap}}}#)*", marks)
        wanted = [run.span() for run in runs if len(run[0]) >= least]
        posterior = np.where(np.array(list(marks)) == "#", 0.9, 0.2)
        expect(answer(posterior, gap, least), wanted, hint)
    expect(answer(np.array([0.5, 0.51]), 0, 1), [(1, 2)], "Call a base only if it is above 0.5.")


@exercise
def forecasts(answer: Answer) -> None:
    for model, x in (MAGICIAN, *problems(5, 2, 9)):
        found = answer(model.filter(x), model.start, model.transition, model.emission)
        found = shaped(found, (len(x), model.n_symbols))
        expect(found[0], model.start @ model.emission, "Before day 0 there is only `start`.")
        wanted = np.array([model.forecast(x[:t]).symbols[0] for t in range(1, len(x))])
        expect(found[1:], wanted, "Row t starts from filtered[t - 1], and moves one day on.")


@exercise
def value_at_risk(answer: Answer) -> None:
    returns, bins = np.array([1.0, -4.0, 2.0, -1.0, -3.0, 0.5]), np.array([1, 0, 1, 1, 0, 1])
    hint = "Share each bin's probability among its returns, and add up from the worst."
    for low, level, wanted in ((0.2, 0.05, 4), (0.2, 0.15, 3), (0.02, 0.05, 1)):
        expect(answer(np.array([low, 1 - low]), returns, bins, level), wanted, hint)
    found = answer(np.array([0.25, 0.75]), returns, bins, 0.125)
    expect(found, 4, "Stop as soon as the total reaches the level, even exactly.")
    rng = np.random.default_rng(0)
    for sizes, level in (([5, 9, 20], 0.1), ([3, 14, 8, 30, 11], 0.3)):
        forecast, places = rng.dirichlet(np.full(len(sizes), 5)), rng.permutation(sum(sizes))
        returns, bins = np.linspace(-9, 1, sum(sizes)), np.repeat(range(len(sizes)), sizes)
        weights = np.repeat(forecast / sizes, sizes)
        wanted = -np.quantile(returns, level, weights=weights, method="inverted_cdf")
        expect(answer(forecast, returns[places], bins[places], level), wanted, hint)


@exercise
def ladder_transitions(answer: Answer) -> None:
    for n_rungs, down, up in ((3, 0.2, 0.1), (6, 0.05, 0.3), (2, 0.4, 0.25)):
        found = shaped(answer(n_rungs, down, up), (n_rungs, n_rungs))
        hint = "Row i is the rung that you are on: `up` leads to column i + 1, and `down` to i - 1."
        expect(found.diagonal(1), np.full(n_rungs - 1, up), hint)
        expect(found.diagonal(-1), np.full(n_rungs - 1, down), hint)
        far = np.triu(found, 2) + np.tril(found, -2)
        expect(far, np.zeros_like(far), "No move skips a rung, and index -1 is the top rung.")
        hint = "Each row must sum to 1: what does not move stays, at the ends too."
        expect(found.sum(axis=1), np.ones(n_rungs), hint)


@exercise
def strategy_returns(answer: Answer) -> None:
    returns, turbulent = np.array([1.0, -2.0, -3.0, 4.0, 5.0]), np.array([0.1, 0.9, 0.8, 0.2, 0.7])
    hint = "What is known on the evening of day t decides what is held on day t + 1."
    expect(answer(returns, turbulent, 0.0), np.array([1.0, -2.0, 0.0, 0.0, 5.0]), hint)
    charge = "Charge the cost on each day whose holding differs from the day before's."
    expect(answer(returns, turbulent, 0.5), np.array([1.0, -2.0, -0.5, 0.0, 4.5]), charge)
    found = answer(returns[:3], np.array([0.5, 0.51, 0.0]), 0.0)
    expect(found, np.array([1.0, -2.0, 0.0]), "Sell only if the probability is above 0.5.")
    rng = np.random.default_rng(0)
    for spells, cost in (([1, 3, 2, 1], 0.1), ([4, 1, 1, 2, 5], 0.3)):  # In, out, in, and so on.
        out = np.repeat(np.arange(len(spells)) % 2, spells)
        returns, turbulent = rng.normal(size=len(out)), 0.3 + 0.4 * np.append(out[1:], 1)
        wanted = np.where(out, 0, returns)
        wanted[np.cumsum(spells[:-1])] -= cost
        expect(answer(returns, turbulent, cost), wanted, f"{hint} {charge}", 1e-6)


@exercise
def to_sequences(answer: Answer) -> None:
    table = pd.DataFrame(
        {"unit": list("babab"), "time": [13, 2, 10, 1, 11], "level": [4.0, 1.0, 5.0, 2.0, 3.0]}
    )
    found = answer(table, "unit", "time", "level")
    expect(sorted(found), ["a", "b"], "The keys are the values of the group column.")
    expect(found["a"], np.array([2.0, 1.0]), "Put each group's rows in order of time.")
    expect(found["b"], np.array([5, 3, np.nan, 4]), "A time with no row needs a NaN.")
    rng = np.random.default_rng(0)
    for lengths in ([7], [9, 1, 14]):
        wanted = {f"id{i}": rng.normal(size=n).round(2) for i, n in enumerate(lengths)}
        rows = []
        for key, values in wanted.items():
            values[0], values[2:-3] = 0, np.nan
            first = rng.integers(-5, 50)
            rows += [(v, key, first + t) for t, v in enumerate(values) if not np.isnan(v)]
        table = pd.DataFrame(rows, columns=["mass", "who", "day"]).sample(frac=1, random_state=0)
        hint = "Use the columns that are named, and give each lost step a NaN of its own."
        expect(answer(table, "who", "day", "mass"), wanted, hint)


@exercise
def to_symbols(answer: Answer) -> None:
    edges, hint = np.array([1.0, 2.0]), "The symbol is the number of edges at or below the value."
    expect(answer(np.array([0.5, 1.0, 1.5, 9.0]), edges), np.array([0, 1, 1, 2]), hint)
    missing = "A missing value must stay NaN; np.digitize alone puts it in the top bin."
    expect(answer(np.array([0.5, np.nan, 3.0]), edges), np.array([0, np.nan, 2]), missing)
    rng = np.random.default_rng(0)
    for n_edges, size in ((1, 5), (6, 20)):
        floors = np.cumsum(rng.uniform(1, 4, n_edges + 1)) - 6
        symbols = rng.integers(n_edges + 1, size=size)
        expect(answer(floors[symbols] + rng.choice([0, 0.5], size), floors[1:]), symbols, hint)


@exercise
def state_means(answer: Answer) -> None:
    posterior = np.array([[1.0, 0.0], [0.5, 0.5], [0.0, 1.0], [0.0, 1.0]])
    hint = "Divide each state's weighted sum by its own total weight."
    expect(answer(posterior, np.array([1.0, 4.0, 6.0, 7.0])), np.array([2.0, 6.0]), hint)
    missing = "A missing step counts in neither the sum nor the total weight."
    expect(answer(posterior, np.array([1.0, 4.0, np.nan, 7.0])), np.array([2.0, 6.0]), missing)
    rng = np.random.default_rng(0)
    for n_steps, n_states in ((7, 3), (12, 5)):
        posterior, values = rng.dirichlet(np.ones(n_states), n_steps), rng.normal(1, 4, n_steps)
        values[:4] = np.nan, np.nan, 0, -3
        wanted = np.array([np.average(values[2:], weights=column[2:]) for column in posterior.T])
        expect(answer(posterior, values), wanted, f"{hint} {missing}")

"""The checks of labs 5 to 10: cases small enough to work out on paper."""

import numpy as np
import pandas as pd

from hmmcore import random_model

from .marking import Answer, exercise, expect, shaped


@exercise
def commonest_tags(answer: Answer) -> None:
    sentences = [
        [("run", "VB"), ("a", "DT"), ("run", "NN")],
        [("a", "DT"), ("run", "NN")],
        [("Run", "VB"), ("run", "JJ")],
    ]
    hint = "Count over all the sentences, and keep each word's spelling as it is."
    expect(answer(sentences), {"run": "NN", "a": "DT", "Run": "VB"}, hint)


@exercise
def witten_bell(answer: Answer) -> None:
    counts = np.array([[3.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 0.0]])
    found = answer(counts, np.array([0.5, 0.3, 0.2]))
    wanted = np.array([[4 / 6, 1.6 / 6, 0.4 / 6], [0.25, 0.15, 0.6]])
    expect(found[:2], wanted, "d is the number of different successors of that row's tag.")
    expect(found[2], [0.5, 0.3, 0.2], "A row with no counts is the fallback.")


@exercise
def guess_from_suffix(answer: Answer) -> None:
    rare = [("sing", "VB"), ("going", "VBG"), ("eating", "VBG"), ("king", "NN"), ("rung", "VBN")]
    for word, wanted, hint in (
        (
            "zorping",
            {"VB": 0.25, "VBG": 0.5, "NN": 0.25},
            "Use only the longest ending that occurs.",
        ),
        ("blung", {"VBN": 1.0}, "Use only the longest ending that occurs."),
        ("skating", {"VB": 0.25, "VBG": 0.5, "NN": 0.25}, "An ending has at most three letters."),
        ("frog", {"VB": 0.2, "VBG": 0.4, "NN": 0.2, "VBN": 0.2}, "Fall back on shorter endings."),
        (
            "xyz",
            {"VB": 0.2, "VBG": 0.4, "NN": 0.2, "VBN": 0.2},
            "With no match, use all the words.",
        ),
    ):
        expect({tag: round(share, 9) for tag, share in answer(word, rare).items()}, wanted, hint)


@exercise
def accuracy_of_surest(answer: Answer) -> None:
    confidences, right = np.array([0.6, 0.99, 0.4, 0.9, 0.8]), np.array([1, 1, 0, 1, 0], bool)
    hint = "Sort by confidence, highest first; entry k is the accuracy of the first k + 1."
    expect(answer(confidences, right), np.array([1, 1, 2 / 3, 3 / 4, 3 / 5]), hint)


@exercise
def nearest_codes(answer: Answer) -> None:
    frames = np.array([[0.0, 0.0], [3.0, 0.5], [-9.0, 9.0], [2.0, 2.0]])
    centres = np.array([[3.0, 0.0], [2.0, 2.0], [-5.0, 5.0]])
    hint = "For each frame, find the centre with the least sum of squared differences."
    expect(answer(frames, centres), np.array([1, 0, 2, 1]), hint)


@exercise
def flat_start(answer: Answer) -> None:
    found = answer([np.array([0, 0, 1, 2]), np.array([0, 1, 1, 1, 2])], 2, 3, 0.5)
    wanted = np.array([[3.5, 2.5, 0.5], [0.5, 2.5, 2.5]]) / [[6.5], [5.5]]
    expect(found, wanted, "Cut each sequence by its own length, pool the counts, then divide.")


@exercise
def soft_weights(answer: Answer) -> None:
    hint = "Keep the k nearest in each row, weight them by exp(-d / width), and make them sum to 1."
    distances = 2 * np.log([[1.0, 9.0, 3.0], [50.0, 2.0, 2.0]])
    wanted = np.array([[0.75, 0, 0.25], [0, 0.5, 0.5]])
    expect(answer(distances, 2, 2.0), wanted, hint)
    hint = "A frame far from every centre underflows: subtract each row's least distance first."
    expect(answer(distances + 5000, 2, 2.0), wanted, hint)


@exercise
def resample(answer: Answer) -> None:
    points = np.array([[0.0, 0.0], [0.6, 0.8], [3.0, 4.0], [3.0, 9.0]])
    wanted = np.array([[0, 0], [1.5, 2], [3, 4], [3, 6.5], [3, 9]])
    expect(answer(points, 5), wanted, "Space the points by distance along the line.", 1e-9)


@exercise
def direction_codes(answer: Answer) -> None:
    steps = np.array([[0, 0], [5, 1], [5, -1], [0, 2], [-3, 0], [0, -1], [-2, -2], [5, 4]])
    points = steps.cumsum(axis=0).astype(float)
    hint = "Take the nearest direction: just below east is still 0, and no code is negative."
    expect(answer(points, 8), np.array([0, 0, 2, 4, 6, 5, 1]), hint)
    expect(answer(points[:6], 4), np.array([0, 0, 1, 2, 3]), "Use `n_directions`.")


@exercise
def class_posterior(answer: Answer) -> None:
    logs, shares = np.log([0.02, 0.04, 0.09]), np.array([0.5, 0.5, 1.0])
    hint = "Within a class, add share × likelihood over its styles; then make the classes sum to 1."
    expect(answer(logs, np.array([0, 0, 1]), shares), np.array([0.25, 0.75]), hint)
    hint = "Such likelihoods underflow: subtract the largest log first."
    expect(answer(logs - 2000, np.array([1, 1, 0]), shares), np.array([0.75, 0.25]), hint)


@exercise
def observed_over_expected(answer: Answer) -> None:
    hint = "Count CG, in that order; expected is (number of C) × (number of G) / length."
    expect(answer("ACGTCGAAGG"), 2.5, hint)
    expect(answer("GGCC"), 0.0, hint)
    expect(answer("acGTcgAAGG"), 2.5, "Lower-case letters are bases too.")
    expect(answer("AATTG"), 0.0, "With no C or no G, return 0.")


@exercise
def log_odds(answer: Answer) -> None:
    inside, outside = np.full((4, 4), 0.25), np.full((4, 4), 0.25)
    inside[1], outside[1] = [0.125, 0.25, 0.5, 0.125], [0.5, 0.25, 0.0625, 0.1875]
    hint = "Add log2(inside / outside) over each base (row) and the next (column)."
    slips = {"Use np.log2, not np.log.": np.log(8), "Divide inside by outside.": -3.0}
    expect(answer(np.array([1, 2]), inside, outside), 3.0, hint, slips=slips)
    expect(answer(np.array([1, 2, 1, 0, 1, 2]), inside, outside), 4.0, hint)
    expect(answer(np.array([2, 1, 2]), inside, outside), 3.0, "Pairs overlap.")
    hint = "Start at t = 1: at t = 0, x[t - 1] is the last base."
    expect(answer(np.array([2, 1]), inside, outside), 0.0, hint)


@exercise
def join_chains(answer: Answer) -> None:
    inside = np.array([np.roll([0.1, 0.2, 0.3, 0.4], shift) for shift in range(4)])
    outside = np.array([np.roll([0.5, 0.3, 0.1, 0.1], shift) for shift in range(4)])
    found = shaped(answer(inside, outside, 0.2, 0.1), (8, 8))
    switch = "Then the next base comes from the chain that was switched to."
    expect(found[:4, :4], 0.8 * inside, "Top left block: do not leave, and draw from `inside`.")
    expect(found[:4, 4:], 0.2 * outside, f"Top right block: leave the island. {switch}")
    expect(found[4:, :4], 0.1 * inside, f"Bottom left block: enter an island. {switch}")
    expect(found[4:, 4:], 0.9 * outside, "Bottom right block: do not enter; draw from `outside`.")


@exercise
def islands_from_posterior(answer: Answer) -> None:
    for marks, gap, least, wanted, hint in (
        (".###..##.", 0, 1, [(1, 4), (6, 8)], "An end is the position after the last base."),
        (".##..#..", 0, 2, [(1, 3)], "Keep an island of exactly `min_length`, and none shorter."),
        ("##...###", 0, 1, [(0, 2), (5, 8)], "A run may touch either end of the sequence."),
        ("#..#...#", 2, 1, [(0, 4), (7, 8)], "Join runs with at most `max_gap` bases between."),
        ("#.#...##", 1, 3, [(0, 3)], "Join first; then keep those of at least `min_length`."),
        ("........", 1, 1, [], "With no run, return an empty list."),
    ):
        posterior = np.where(np.array(list(marks)) == "#", 0.9, 0.2)
        expect(answer(posterior, gap, least), wanted, hint)
    expect(answer(np.array([0.5, 0.51]), 0, 1), [(1, 2)], "Call a base only if it is above 0.5.")


@exercise
def forecasts(answer: Answer) -> None:
    model, x = random_model(2, 3, 0), np.array([0, 2, 1, 1, 0])
    found = answer(model.filter(x), model.start, model.transition, model.emission)
    expect(found[0], model.start @ model.emission, "Before the first day there is only `start`.")
    wanted = np.array([model.forecast(x[:t]).symbols[0] for t in range(1, len(x))])
    expect(found[1:], wanted, "Row t starts from filtered[t - 1], and moves one day on.")


@exercise
def value_at_risk(answer: Answer) -> None:
    returns, bins = np.array([1.0, -4.0, 2.0, -1.0, -3.0, 0.5]), np.array([1, 0, 1, 1, 0, 1])
    hint = "Share each bin's probability among its returns, and add up from the worst."
    for forecast, level, wanted in (
        ([0.2, 0.8], 0.05, 4),
        ([0.2, 0.8], 0.15, 3),
        ([0.02, 0.98], 0.05, 1),
    ):
        expect(answer(np.array(forecast), returns, bins, level), wanted, hint)


@exercise
def strategy_returns(answer: Answer) -> None:
    returns, turbulent = np.array([1.0, -2.0, -3.0, 4.0, 5.0]), np.array([0.1, 0.9, 0.8, 0.2, 0.7])
    hint = "What is known on the evening of day t decides what is held on day t + 1."
    expect(answer(returns, turbulent, 0.0), np.array([1.0, -2.0, 0.0, 0.0, 5.0]), hint)
    hint = "Charge the cost on each day whose holding differs from the day before's."
    expect(answer(returns, turbulent, 0.5), np.array([1.0, -2.0, -0.5, 0.0, 4.5]), hint)


@exercise
def to_sequences(answer: Answer) -> None:
    table = pd.DataFrame(
        {"unit": list("babab"), "time": [13, 2, 10, 1, 11], "level": [5.0, 2.0, 3.0, 1.0, 4.0]}
    )
    found = answer(table, "unit", "time", "level")
    expect(sorted(found), ["a", "b"], "The keys are the values of the group column.")
    expect(found["a"], np.array([1.0, 2.0]), "Put each group's rows in order of time.")
    expect(found["b"], np.array([3, 4, np.nan, 5]), "A time with no row needs a NaN.")


@exercise
def to_symbols(answer: Answer) -> None:
    edges, hint = np.array([1.0, 2.0]), "The symbol is the number of edges at or below the value."
    expect(answer(np.array([0.5, 1.0, 1.5, 9.0]), edges), np.array([0, 1, 1, 2]), hint)
    hint = "A missing value must stay NaN; np.digitize alone puts it in the top bin."
    expect(answer(np.array([0.5, np.nan]), edges), np.array([0, np.nan]), hint)


@exercise
def state_means(answer: Answer) -> None:
    posterior = np.array([[1.0, 0.0], [0.5, 0.5], [0.0, 1.0], [0.0, 1.0]])
    hint = "Divide each state's weighted sum by its own total weight."
    expect(answer(posterior, np.array([1.0, 4.0, 6.0, 7.0])), np.array([2.0, 6.0]), hint)
    hint = "A missing step counts in neither the sum nor the total weight."
    expect(answer(posterior, np.array([1.0, 4.0, np.nan, 7.0])), np.array([2.0, 6.0]), hint)

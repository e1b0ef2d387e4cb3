"""The checks of labs 5 to 7.

A case that can be worked on paper comes first. The seeded ones after it are built backwards from
their answers, or are answered by a library.
"""

import numpy as np
from scipy.cluster.vq import vq

from hmmcore import HMM, fit_supervised, join, series

from .marking import Answer, exercise, expect, shaped

TAGS = ["DT", "JJ", "NN", "RB", "VB"]


@exercise
def commonest_tags(answer: Answer) -> None:
    sentences = [
        [("run", "VB"), ("a", "DT"), ("run", "NN")],
        [("a", "DT"), ("run", "NN")],
        [("Run", "VB"), ("run", "JJ")],
    ]
    hint = "Count over all the sentences, and keep each word's spelling as it is."
    expect(answer(sentences), {"run": "NN", "a": "DT", "Run": "VB"}, hint)
    rng = np.random.default_rng(0)
    for n_words, length in ((4, 50), (12, 7)):
        ranked = {f"word{i}": rng.permutation(TAGS).tolist() for i in range(n_words)}
        pairs = [(word, tags[i]) for word, tags in ranked.items() for i in (0, 0, 0, 1, 1, 2, 3)]
        rng.shuffle(pairs)
        sentences = [pairs[at : at + length] for at in range(0, len(pairs), length)]
        expect(answer(sentences), {word: tags[0] for word, tags in ranked.items()}, hint)


@exercise
def guess_from_suffix(answer: Answer) -> None:
    def require(
        word: str, rare: list[tuple[str, str]], wanted: dict[str, float], hint: str
    ) -> None:
        found = {tag: share for tag, share in answer(word, rare).items() if share != 0}
        expect(found, wanted, hint)

    rare = [("sing", "VB"), ("going", "VBG"), ("eating", "VBG"), ("king", "NN"), ("rung", "VBN")]
    ing = {"VB": 0.25, "VBG": 0.5, "NN": 0.25}
    require("zorping", rare, ing, "Use only the longest ending that occurs.")
    require("skating", rare, ing, "An ending has at most three letters.")
    everything = {"VB": 0.2, "VBG": 0.4, "NN": 0.2, "VBN": 0.2}
    require("xyz", rare, everything, "With no match, use all the words.")
    rng = np.random.default_rng(0)
    for ending in ("ted", "ed", "d"):
        tags = rng.choice(TAGS[:3], 4 + len(ending)).tolist()
        rare = [(f"{'ab'[i % 2]}{ending}", tag) for i, tag in enumerate(tags)]
        rare += [("o" + ending[1:], "RB"), ("tedious", "VB"), ("batedly", "VB")]
        hint = "Try three letters, two and one, at the very end of each pair's word."
        require("blicted", rare, {tag: tags.count(tag) / len(tags) for tag in tags}, hint)


@exercise
def witten_bell(answer: Answer) -> None:
    counts = np.array([[3.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 0.0]])
    found = shaped(answer(counts, np.array([0.5, 0.3, 0.2])), (3, 3))
    hint = "d is the number of different successors of that row's tag."
    expect(found[:2], np.array([[4 / 6, 1.6 / 6, 0.4 / 6], [0.25, 0.15, 0.6]]), hint)
    expect(found[2], [0.5, 0.3, 0.2], "A row with no counts is the fallback.")
    rng = np.random.default_rng(0)
    for size in (4, 6):
        counts, fallback = np.zeros((size, size), int), rng.dirichlet(np.ones(size))
        wanted = np.tile(fallback, (size, 1))
        for d in range(1, size):  # Row d has d successors.
            counts[d, rng.permutation(size)[:d]] = rng.integers(1, 9, d)
            n = counts[d].sum()
            wanted[d] = np.average([counts[d] / n, fallback], axis=0, weights=[n, d])
        expect(answer(counts, fallback), wanted, hint)


@exercise
def accuracy_of_surest(answer: Answer) -> None:
    confidences, right = np.array([0.6, 0.99, 0.4, 0.9, 0.8]), np.array([1, 1, 0, 1, 0], bool)
    hint = "Sort by confidence, highest first; entry k is the accuracy of the first k + 1."
    expect(answer(confidences, right), np.array([1, 1, 2 / 3, 3 / 4, 3 / 5]), hint)
    rng = np.random.default_rng(0)
    for size in (8, 30):
        right, places = rng.random(size) < 0.6, rng.permutation(size)
        wanted = np.array([right[: k + 1].mean() for k in range(size)])
        expect(answer(np.linspace(0.9, 0.3, size)[places], right[places]), wanted, hint)


@exercise
def nearest_codes(answer: Answer) -> None:
    frames = np.array([[0.0, 0.0], [3.0, 0.5], [-9.0, 9.0], [2.0, 2.0]])
    centres = np.array([[3.0, 0.0], [2.0, 2.0], [-5.0, 5.0]])
    hint = "For each frame, find the centre with the least sum of squared differences."
    expect(answer(frames, centres), np.array([1, 0, 2, 1]), hint)
    rng = np.random.default_rng(0)
    for n_frames, n_centres, width in ((9, 4, 3), (60, 7, 5), (2, 6, 8)):
        frames, centres = (rng.normal(0, 50, (n, width)) for n in (n_frames, n_centres))
        expect(answer(frames, centres), vq(frames, centres)[0], hint)


@exercise
def flat_start(answer: Answer) -> None:
    found = answer([np.array([0, 0, 1, 2]), np.array([0, 1, 1, 1, 2])], 2, 3, 0.5)
    hint = "Cut each sequence by its own length, pool the counts, then divide."
    expect(found, np.array([[3.5, 2.5, 0.5], [0.5, 2.5, 2.5]]) / [[6.5], [5.5]], hint)
    rng = np.random.default_rng(0)
    for lengths, n_states, n_codes, pseudocount in (([7, 11], 3, 5, 1), ([9, 2, 14], 4, 6, 0.1)):
        sequences = [rng.integers(n_codes - 1, size=length) for length in lengths]
        paths = [np.arange(length) * n_states // length for length in lengths]
        wanted = fit_supervised(sequences, paths, symbols=n_codes, pseudocount=pseudocount)
        expect(answer(sequences, n_states, n_codes, pseudocount), wanted.emission, hint)


@exercise
def soft_weights(answer: Answer) -> None:
    hint = "Keep the nearest in each row, weight them by exp(-d / width), and make them sum to 1."
    distances = 3 * np.log([[1.0, 9.0, 3.0], [50.0, 2.0, 2.0]])
    expect(answer(distances, 2, 3.0), np.array([[0.75, 0, 0.25], [0, 0.5, 0.5]]), hint)
    rng = np.random.default_rng(0)
    for n_frames, n_codes, n_nearest, width in ((4, 6, 3, 0.5), (7, 5, 1, 2.0), (3, 8, 4, 1.5)):
        ranks = rng.permuted(np.tile(np.arange(n_codes), (n_frames, 1)), axis=1)
        shares = rng.uniform(0.5, 0.9, (n_frames, 1)) ** ranks
        wanted = np.where(ranks < n_nearest, shares, 0)
        wanted /= wanted.sum(axis=1, keepdims=True)
        distances = 1 - width * np.log(shares)
        expect(answer(distances, n_nearest, width), wanted, hint)
        distances[-1] += 2000
        far = "A frame far from every centre underflows: subtract each row's least distance first."
        expect(answer(distances, n_nearest, width), wanted, far, 1e-3)


@exercise
def join_words(answer: Answer) -> None:
    rng = np.random.default_rng(0)

    def word(n_states: int) -> HMM:
        start = rng.dirichlet(np.ones(n_states))
        rows = rng.dirichlet(np.ones(n_states + 1), n_states)
        return HMM(start, rows[:, :-1], np.ones((n_states, 1)), end=rows[:, -1])

    for m, n in ((2, 3), (4, 1), (5, 6)):
        first, second = word(m), word(n)
        wanted = join(series("first", "second"), {"first": first, "second": second}).transition
        found = answer(first.transition, first.end, second.start, second.transition)
        found = shaped(found, wanted.shape)
        hint = "Top right block: the first word ends in state i, and the second starts in j."
        expect(found[:m, m:], wanted[:m, m:], hint)
        expect(found, wanted, "Each word keeps its own moves, and none leads back to the first.")


@exercise
def resample(answer: Answer) -> None:
    hint = "Space the points by distance along the line."
    wanted = np.array([[0, 0], [1.5, 2], [3, 4], [3, 6.5], [3, 9]])
    expect(answer(np.array([[0, 0], [3, 4], [3, 5], [3, 9]]), 5), wanted, hint, 1e-4)
    rng = np.random.default_rng(0)
    for lengths, stride in (([1, 7, 4], 2), ([5, 0, 2, 9, 1, 4], 7)):  # A length of 0 is a pause.
        unit_steps = np.exp(2j * np.pi * rng.random(len(lengths))).repeat(lengths)
        walk = np.cumsum([3 - 2j, *unit_steps])
        line = np.column_stack([walk.real, walk.imag])
        wanted = line[::stride]
        expect(answer(line[np.cumsum([0, *lengths])], len(wanted)), wanted, hint, 1e-4)


@exercise
def direction_codes(answer: Answer) -> None:
    steps = np.array([[0, 0], [5, 1], [5, -1], [0, 2], [-3, 0], [0, -1], [-2, -2], [5, 4]])
    hint = "Take the nearest direction: just below east is still 0, and no code is negative."
    expect(answer(steps.cumsum(axis=0).astype(float), 8), np.array([0, 0, 2, 4, 6, 5, 1]), hint)
    rng = np.random.default_rng(0)
    for n_steps, n_directions in ((9, 4), (20, 7), (30, 16)):
        codes = rng.integers(n_directions, size=n_steps)
        turns = (codes + rng.uniform(-0.45, 0.45, n_steps)) / n_directions
        walk = np.cumsum([1 + 2j, *rng.uniform(0.5, 3, n_steps) * np.exp(2j * np.pi * turns)])
        found = answer(np.column_stack([walk.real, walk.imag]), n_directions)
        expect(found, codes, "Use `n_directions`, and take the nearest of them.")


@exercise
def class_posterior(answer: Answer) -> None:
    logs, shares = np.log([0.02, 0.04, 0.09]), np.array([0.5, 0.5, 1.0])
    hint = "Within a class, add share × likelihood over its styles; then make the classes sum to 1."
    expect(answer(logs, np.array([0, 0, 1]), shares), np.array([0.25, 0.75]), hint)
    rng = np.random.default_rng(0)
    for styles in ([3, 1, 4], [2, 3, 1, 2, 2]):
        places = rng.permutation(sum(styles))
        owners = np.repeat(range(len(styles)), styles)[places]
        shares = np.concatenate([rng.dirichlet(np.ones(n)) for n in styles])[places]
        of_style = np.append(0, rng.dirichlet(np.ones(len(owners) - 1)))  # One is hopeless.
        wanted = np.array([of_style[owners == each].sum() for each in range(len(styles))])
        logs = np.append(-9000, np.log(of_style[1:] / shares[1:]) - 5)
        far = "Such likelihoods underflow: subtract the largest log first."
        expect(answer(logs, owners, shares), wanted, f"{hint} {far}", 1e-3)
        expect(answer(logs - 2000, owners, shares), wanted, far, 1e-3)

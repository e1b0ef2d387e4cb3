# %% [markdown]
r"""
# Lab 7: Handwriting

A tablet records a digit as the path of the pen. That is a sequence, so the classifier of lab 6 can
read it. All that changes is the symbols, and this lab is about designing them.

**Goals.** In about an hour you will be able to

- remove what does not matter (size, place, speed) before any model sees it;
- design streams of symbols, and measure what each is worth;
- model a class that comes in several forms with a mixture of HMMs;
- learn from a confusion matrix, and from your own hand.

You need left-to-right models and streams from lab 6, and logarithms from lab 2.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import hmm_datasets
from applications import Confusion, HMMClassifier, handwriting, plot_confusion
from labkit import check, plot_scores, set_up
from labkit.widgets import Pad

set_up()

# %% [markdown]
r"""
## 1. The data

The digits were written by 44 people. The full set (`hmm data fetch pendigits`) has every point that
the tablet recorded, and its test digits are by other people than its training digits. The embedded
copy has only eight points for each digit, stretched to a square, and mixes the writers, so its test
cannot say how a new writer would fare.

The data are by E. Alpaydin and F. Alimoglu (UCI data set 81, CC BY 4.0).

We train on one part, compare ideas on a *development* part, and open the test part once, at the
end, so that our choices cannot flatter its score. In the pictures, a dot marks where the pen began.
"""

# %%
if folder := hmm_datasets.locate("pendigits"):
    rest, test = (handwriting.read_drawings(folder / f"pendigits-{p}") for p in ("train", "test"))
else:
    drawings = handwriting.read_drawings(hmm_datasets.embedded("pendigits-8-points"))
    rest, test = drawings[:7500], drawings[7500:]
train, dev = rest[:5000], rest[5000:]
print(f"{'Full' if folder else 'Eight-point'} digits: {len(train)}, {len(dev)} and {len(test)}")


def labels(drawings):
    return np.array([drawing.label for drawing in drawings])


def draw(drawings, titles=None, columns=10):
    """Draw each stroke as a line, with a dot where the pen first came down."""
    rows = -(-len(drawings) // columns)
    _, panels = plt.subplots(rows, columns, figsize=(columns, 1.25 * rows), squeeze=False)
    for axes in panels.flat:
        axes.set(aspect="equal", adjustable="datalim")
        axes.set_axis_off()
    for i, drawing in enumerate(drawings):
        for stroke in drawing.strokes:
            panels.flat[i].plot(*stroke.T, color="C0")
        panels.flat[i].plot(*drawing.points[0], "o", color="C3")
        panels.flat[i].set_title(titles[i] if titles else "", loc="center", size=9)
    plt.show()


by_digit = {digit: [d for d in train if d.label == digit] for digit in "0123456789"}
draw([by_digit[digit][row] for row in (0, 200) for digit in by_digit])

# %% [markdown]
r"""
## 2. Remove what does not matter

A 7 is a 7 whether it is large or small, and drawn fast or slowly. A model could learn that from
enough examples, but it is cheaper to arrange it. We centre each drawing and scale it into a square
of side 1, keeping its proportions. Then we **resample** it: we put new points at equal distances
along the line, so that a pause of the pen leaves no trace.

### Exercise 1: equal steps

Find how far along the line each old point lies, by adding up the lengths of the steps. Then
`np.interp(new_distances, old_distances, old_values)` gives the values in between; use it once for x
and once for y. Keep the first point and the last.
"""


# %%
def resample(points, n):
    """Return n equally spaced points, (n, 2), along the line through `points`, (T, 2)."""
    # BEGIN SOLUTION
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    walked = np.append(0, np.cumsum(lengths))
    marks = np.linspace(0, walked[-1], n)
    return np.column_stack([np.interp(marks, walked, column) for column in points.T])
    # END SOLUTION


check(resample)

# %% [markdown]
r"""
## 3. Symbols

The simplest symbol for a step is its **direction**, rounded to the nearest point of a compass. With
eight directions, 0 is east, 2 is north, 4 is west and 6 is south.

### Exercise 2: directions

`np.arctan2(dy, dx)` is a step's angle, anticlockwise from east, between $-\pi$ and $\pi$.
"""


# %%
def direction_codes(points, n_directions):
    """Return T - 1 whole numbers from 0 to n_directions - 1, for points of shape (T, 2)."""
    # BEGIN SOLUTION
    dx, dy = np.diff(points, axis=0).T
    turns = np.arctan2(dy, dx) / (2 * np.pi)
    return np.round(turns * n_directions).astype(int) % n_directions
    # END SOLUTION


check(direction_codes)

# %% [markdown]
r"""
`pen_symbols` walks each drawing in 32 equal steps, and gives four streams:

| Stream | Symbols | Says |
|---|---|---|
| 0, direction | 16 | which way the pen moves |
| 1, position | 36 | which point of a 6 × 6 grid it is near |
| 2, turn | 16 | how the direction changed since the last step |
| 3, pen up | 2 | whether it is in the air between strokes (never, in the eight-point copy) |

These are soft codes, as in lab 6. An angle is shared between the two symbols on either side of it,
and a position among the four grid points around it. So each stream has room for four pairs of a
`"code"` and a `"weight"`, the nearest first. We print the nearest direction at each step of one
drawing. With 16 directions, 0 is east, 4 north, 8 west and 12 south.
"""

# %%
x_train, x_dev = handwriting.pen_symbols(train), handwriting.pen_symbols(dev)
print("drawings, steps, streams, codes:", x_train.shape)
print("directions of a 0:", *x_train[labels(train) == "0"]["code"][0, :, 0, 0])

# %% [markdown]
r"""
A 0 goes once round the compass, give or take a flick of the pen at either end.

## 4. From naive to good

As in lab 6, each digit has its own HMM, and the highest likelihood wins. We begin with one state,
which sees only how often each direction occurs, and then change one thing at a time. Each line
gives the accuracy and the three commonest errors: "5 as 3 (77)" would mean that 77 fives were read
as threes.
"""

# %%
scores = {}


def record(step, streams, **settings):
    classifier = HMMClassifier(**settings).fit(x_train[:, :, streams], labels(train))
    confusion = Confusion.of(labels(dev), classifier.predict(x_dev[:, :, streams]))
    scores[step] = confusion.accuracy
    worst = ", ".join(f"{a} as {b} ({n})" for a, b, n in confusion.commonest_errors(3))
    print(f"{step:26} {confusion.accuracy:.1%}   most often read: {worst}")
    return classifier


record("directions, one state", [0], n_states=1)
record("12 states, left to right", [0], n_states=12)
record("+ position", [0, 1], n_states=12)
single = record("+ turn and pen up", [0, 1, 2, 3], n_states=12)

# %% [markdown]
r"""
Order is the great gain. A new stream helps only so far as it says something new, and a turn can be
worked out from the directions.

## 5. Styles

People do not all write a digit along the same path. Some begin a 5 with its cap, and others add the
cap last. One left-to-right model must blur these into a path that nobody takes. So we sort each
digit's drawings into a few groups of similar ones, the **styles**, and train an HMM for each. Each
column of the picture is one style of 5, the commonest first. (`align` tells which style fits a
drawing best.)
"""

# %%
styled = record("+ 8 styles for each digit", [0, 1, 2, 3], n_states=12, n_styles=8)
style_of = np.array([styled.align(x, "5").style for x in x_train[labels(train) == "5"]])
members = [np.flatnonzero(style_of == s) for s in np.argsort(-np.bincount(style_of))]
draw([by_digit["5"][group[row]] for row in range(3) for group in members], columns=len(members))
plot_scores(scores, "accuracy on the development digits")

# %% [markdown]
r"""
The style is one more hidden variable, so we sum it out. If style $s$ makes up a share $w_s$ of its
digit's drawings, the digit's likelihood is a **mixture**:

$$P(x \mid \text{digit}) = \sum_{s \text{ of that digit}} w_s\, P(x \mid s).$$

If all digits are equally common, Bayes' rule says that $P(\text{digit} \mid x)$ is this likelihood,
divided by its sum over the ten digits.

### Exercise 3: from styles to digits

Style `s` belongs to class `owners[s]`. Its log-likelihood may be below -1000, so remember lab 2: a
factor that is common to all the styles cancels in the division.
"""


# %%
def class_posterior(log_likelihoods, owners, shares):
    """Return the probability of each class. Each argument has one entry for each style."""
    # BEGIN SOLUTION
    weights = shares * np.exp(log_likelihoods - log_likelihoods.max())
    return np.bincount(owners, weights) / weights.sum()
    # END SOLUTION


check(class_posterior)

# %% [markdown]
r"""
That posterior is far too sure of itself. The model takes 32 steps of 4 streams for 128 independent
clues, when they mostly repeat each other. The library therefore scales the log-likelihoods down, by
a factor that it chooses on held-out drawings, before it reports a confidence.

## 6. The test, and what is still wrong

`CharacterRecognizer` is our last model in one piece. We train it on all but the test part, and open
that. In a **confusion matrix**, row $i$ and column $j$ count the digits $i$ that were read as $j$.
The recogniser answers "none" for a drawing that fits no digit well.
"""

# %%
recognizer = handwriting.CharacterRecognizer.train(rest)
readings = recognizer.recognize_many(test)
said = np.array([reading.label or "none" for reading in readings])
confusion = Confusion.of(labels(test), said)
plot_confusion(confusion, title=f"Test digits: {confusion.accuracy:.1%} right")

# %% [markdown]
r"""
Always look at the errors themselves. Could you have read these?
"""

# %%
wrong = np.flatnonzero(said != labels(test))
draw([test[i] for i in wrong[:10]], [f"{test[i].label} as {said[i]}" for i in wrong[:10]])
confidences = np.array([reading.confidence for reading in readings])
print(
    f"Mean confidence: {confidences.mean():.0%} in all, {confidences[wrong].mean():.0%} in errors"
)

# %% tags=["claims"]
gains = np.diff(list(scores.values()))
assert gains.argmax() == 0 and gains[2] < gains[1] and gains[3] > 0 and confusion.accuracy > 0.97
assert confidences[wrong].mean() < 0.9 < confidences.mean()

# %% [markdown]
r"""
## 7. Your own hand

Draw a digit in the square, with a mouse or a finger. Two recognisers read it: ours, and the one
that comes with the library, which has learned from more writers and has more styles. Try an unusual
order of strokes, a digit drawn backwards, and a scribble.
"""

# %%
shipped = handwriting.CharacterRecognizer.shipped()


def read(drawing):
    ours, theirs = (each.recognize(drawing).label or "none" for each in (recognizer, shipped))
    return f"Ours reads {ours}, and the library's reads {theirs}."


pad = Pad(read)
pad

# %% [markdown]
r"""
Run the next cell after each drawing, to see which state took each step of the pen. Until you draw,
it takes a test digit.
"""

# %%
mine = pad.drawing or test[0]
print(read(mine))
handwriting.plot_states(shipped, mine)

# %% [markdown]
r"""
**To think about.** Someone draws a perfect 7, but from the bottom up. What will the classifier of
section 5 say, and how could you fix that without collecting more data?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** It will probably be wrong: the model reads the path and not the picture, and every
direction is reversed. Add a reversed copy of each training drawing. The copies fall into styles of
their own, so allow twice as many. Or read each drawing both ways and add the two likelihoods, with
less weight on the reversed one, as `CharacterRecognizer` does with `either_way=True`.
"""

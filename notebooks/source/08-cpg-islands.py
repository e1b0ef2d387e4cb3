# %% [markdown]
r"""
# Lab 8: CpG islands

DNA is a long string of four letters, the **bases** A, C, G and T. A C followed directly by a G is
written **CpG** (the p is the phosphate that joins them). In our cells the C of a CpG is usually
chemically marked, and a marked C tends to mutate into T, so over the ages CpG has become rare. Near
the start of many genes it is left unmarked and survives. Those stretches, some hundreds of bases
long, are **CpG islands**, and finding them helps to find genes, the parts of DNA that hold the
recipes for proteins. All that is not an island is **background**.

**Goals.** In about an hour you will be able to

- measure how rich in CpG a stretch is, and score a finder by precision and recall;
- tell islands from background with two Markov chains;
- join the chains into an HMM that finds where islands begin and end;
- see what fools that model, and how more states and more memory fix it.

You need Markov chains and smoothing from lab 1, count-and-divide from lab 3, and no more biology
than is on this page.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import hmm_datasets
from applications.dna import IslandModel, find_by_rule, plot_region, read_records
from hmmcore import InputError, fit_supervised, plots
from labkit import check, plot_scores, set_up

set_up()

# %% [markdown]
r"""
## 1. The data

Our DNA, the *genome*, comes in long pieces called *chromosomes*. The sample is 210,000 bases of
chromosome 16. Some are in lower case. Those are **repeats**: pieces that have copied themselves all
over the genome, and make up about half of it. Our finders will ignore the case; it serves only to
make the right answers, in section 2.

**For DNA of your own, change the next cell and no other.** It should be a vertebrate's, and long
enough to have several islands in each half. The text describes what happens on the sample.
"""

# %% tags=["parameters"]
FILE = hmm_datasets.embedded("hg38-excerpt")  # Or your own FASTA, GenBank, EMBL or 2bit file.
REGION = None  # Such as "chr20:1-500000". By default, the longest record.

# %% [markdown]
r"""
We take up to a million bases, and leave out any that are unknown (N), so positions count only the
known ones. We keep them both as numbers, `x`, and as a string, `letters`. In this lab `A` and `T`
are bases, and not the transitions and the length.
"""

# %%
piece = max(read_records(FILE, REGION, masked=True), key=lambda each: len(each.codes))
codes = np.frombuffer(piece.codes, np.uint8)  # 0 to 3 for A, C, G and T; 8 more in lower case.
codes = codes[codes % 8 < 4][:1_000_000].astype(int)
if len(codes) < 1000:
    raise InputError(f"{piece.name} has {len(codes)} known bases, and this lab needs thousands")
x, in_repeat = codes % 8, (codes >= 8) & piece.looks_masked
A, C, G, T = range(4)
letters = "".join(np.array(list("ACGTacgt"))[x + 4 * in_repeat])
print(f"{len(x):,} bases, {in_repeat.mean():.0%} in repeats: {letters[950:1000]}...")

is_cpg = np.append((x[:-1] == C) & (x[1:] == G), False)  # True at the C of each CpG.
print(f"C then G: {is_cpg.sum():,} times.  G then C: {letters.upper().count('GC'):,} times.")

# %% [markdown]
r"""
If the order of bases did not matter, those two counts would be about equal. To put a number on the
shortage, take a stretch of $L$ bases with $n_C$ Cs and $n_G$ Gs. If it were shuffled, each C would
be followed by a G with probability about $n_G / L$, so we would *expect* $n_C\, n_G / L$ CpGs. The
**observed/expected ratio** is the true count divided by that. For example, ACGTCGAAGG has 2 Cs and
4 Gs in 10 bases, so we expect 0.8 CpGs. It has 2, and its ratio is 2.5.

### Exercise 1: observed over expected

Strings have `.upper()` and `.count("CG")`. Return 0 if the stretch has no C or no G.
"""


# %%
def observed_over_expected(stretch):
    """Return the ratio for a string of bases, in either case."""
    # BEGIN SOLUTION
    stretch = stretch.upper()
    expected = stretch.count("C") * stretch.count("G") / len(stretch)
    return stretch.count("CG") / expected if expected else 0.0
    # END SOLUTION


check(observed_over_expected)

# %% [markdown]
r"""
## 2. What counts as right

By the usual definition, an island has at least 200 bases, more than 50% G and C, and a ratio above
0.6. The standard list, from the Genome Browser of UCSC (the University of California, Santa Cruz),
comes from a search for such stretches *after the repeats have been blanked out*, because many
repeats meet the definition without marking a gene. We make our list the same way: we write N, for
"unknown base", over the repeats, and run the library's copy of that search, `find_by_rule`. This
**reference** is thus a convention and not an experiment. Our task is to match it without being told
where the repeats are.

Islands are rare, so "there are none" is right for over 90% of the bases, and accuracy, the share of
bases that we get right, is useless. To **call** a base is to say that it is in an island. We
measure:

- **precision**: the share of the bases that we called which are in the reference;
- **recall**: the share of the reference's bases that we called;
- **F1** = 2 × precision × recall / (precision + recall), which is high only if both are.

We will learn from the first half of the sequence, and score every finder on the second half. Below,
`reference` and `held_out` are *masks*, with True or False for each base: is it in an island, and is
it in the second half? `record` takes a finder's name and its mask of calls, prints the three
measures, and keeps the F1 for a chart at the end.
"""


# %%
def as_mask(spans):
    """Turn (start, end) pairs into True or False for each base. As in a slice, `end` is outside."""
    mask = np.zeros(len(x), dtype=bool)
    for start, end in spans:
        mask[start:end] = True
    return mask


def spans_of(islands):
    return [(island.start, island.end) for island in islands]


blanked = "".join("N" if letter.islower() else letter for letter in letters)
known = spans_of(find_by_rule(blanked))
reference = as_mask(known)
print(f"{len(known)} islands, covering {reference.mean():.1%} of the bases")

half = len(x) // 2
held_out = np.arange(len(x)) >= half
if not (reference[:half].any() and reference[half:].any()):
    print("One half has no island to learn from or to find, so the scores below will mean nothing.")
scores = {}


def record(step, called):
    hits, calls, truth = (np.sum(m & held_out) for m in (called & reference, called, reference))
    precision, recall = hits / max(calls, 1), hits / max(truth, 1)
    scores[step] = 2 * hits / max(calls + truth, 1)  # F1, in a form that is never 0 / 0.
    print(f"{step}: precision {precision:.2f}, recall {recall:.2f}, F1 {scores[step]:.2f}")


# %% [markdown]
r"""
## 3. A sliding window

The naive finder applies the definition to the 200 bases around each position. `window_sum` adds up
an array over every such window (that is what `np.convolve` does with 200 ones), so
`window_sum(x == C)` is $n_C$ for each. We call the middle base if the ratio is above 0.6 and more
than 100 of the 200 are G or C. The pictures show the part of the second half that has the most
island, with the reference in grey and the finder's limit dashed.
"""


# %%
def window_sum(values):
    return np.convolve(values, np.ones(200), mode="same")


parts = [np.arange(at, min(at + 40_000, len(x))) for at in range(half, len(x), 5000)]
part = max(parts, key=lambda each: reference[each].sum())


def draw(track, label, limit):
    """Plot a value for each base over the reference, with a dashed line at `limit`."""
    _, axes = plt.subplots(figsize=(9, 2.3))
    height = axes.get_xaxis_transform()  # So that 0 to 1 spans the picture.
    axes.fill_between(part, reference[part], transform=height, color="0.85", linewidth=0)
    axes.plot(part, track[part], linewidth=0.9)
    axes.axhline(limit, color="C3", linestyle="--", linewidth=1)
    axes.set(xlabel="position", ylabel=label)
    plt.show()


n_c, n_g = window_sum(x == C), window_sum(x == G)
ratio = 200 * window_sum(is_cpg) / np.maximum(n_c * n_g, 1)  # Never divide by 0.
record("window rule", (ratio > 0.6) & (n_c + n_g > 100))
draw(ratio, "observed / expected", 0.6)

# %% [markdown]
r"""
It finds the islands, but the line also crosses the limit in many other places: precision is poor.

## 4. Two Markov chains

The rule looks at one pair of bases out of sixteen. A Markov chain uses them all: its states are the
four bases, and row $a$, column $b$ of its table is the probability that $b$ follows $a$. We count
one such table inside the islands of the first half, and one outside them. Compare row C, column G:
a C is followed by a G about three times as often inside.
"""


# %%
def count_chain(chosen):
    """Count and divide, over the pairs that begin at a chosen position in the first half."""
    counts = np.full((4, 4), 0.1)  # A pseudocount, so that no pair is impossible.
    for t in np.flatnonzero(chosen[:half]):
        counts[x[t], x[t + 1]] += 1
    return counts / counts.sum(axis=1, keepdims=True)


def show(title, table):
    print(f"{title:8}", *(f"{base:>5}" for base in "ACGT"))
    for base, row in zip("ACGT", table, strict=True):
        print(f"{base:>8}", *(f"{value:5.2f}" for value in row))


inside, outside = count_chain(reference), count_chain(~reference)
show("inside", inside)
show("outside", outside)

# %% [markdown]
r"""
Which chain explains a stretch better? Under either, its probability (given its first base) is a
product of one table entry for each pair of neighbours. A logarithm turns products into sums, so the
logarithm of the ratio of the two products has one term for each pair. It is the **log-odds**:

$$S = \sum_{t \ge 1} \log_2 \frac{\text{inside}[x_{t-1}, x_t]}{\text{outside}[x_{t-1}, x_t]}.$$

With base 2 its unit is the *bit*: $S = 3$ means that the stretch is $2^3 = 8$ times as probable in
an island as in the background, and a negative $S$ favours the background.

### Exercise 2: the log-odds

`x` is an array of numbers from 0 to 3, `inside` and `outside` are 4 × 4 tables, and `np.log2` is
the logarithm to base 2. Pairs overlap: C, G, C holds both CG and GC.
"""


# %%
def log_odds(x, inside, outside):
    """Return S, in bits."""
    # BEGIN SOLUTION
    total = 0.0
    for t in range(1, len(x)):
        total += np.log2(inside[x[t - 1], x[t]] / outside[x[t - 1], x[t]])
    return total
    # END SOLUTION


check(log_odds)

# %% [markdown]
r"""
Here is what each of the sixteen pairs adds to $S$, with the first base for the row. A CpG is the
strongest sign of an island, and pairs that end in A or T point to the background. Our second finder
calls a base if $S$ is above 0 in the window around it.
"""

# %%
bits = np.log2(inside / outside)
show("bits", bits)
# What the pair that ends at each position is worth. No pair ends at position 0.
worth = [0] + [bits[x[t - 1], x[t]] for t in range(1, len(x))]
evidence = window_sum(worth)
record("two chains in a window", evidence > 0)
draw(evidence, "log-odds, bits", 0)

# %% [markdown]
r"""
Recall has risen, but F1 is no better. A limit of 0 treats islands and background as equally common.
But background is about 15 times as common, so a stretch that fits an island only a little better is
still probably background. And any fixed window is wrong for most islands: it blurs the ends of all,
and sees only a part of a long one.

## 5. One HMM

An HMM needs no window. What is hidden is whether we are in an island. But the next base also
depends on the present base, and an HMM remembers nothing except its state. So the state must hold
both facts. That makes eight states: A+, C+, G+, T+ in an island, and A-, C-, G-, T- outside. Each
emits its own base with probability 1, so on seeing a C, we know that the state is C+ or C-.

A move is two choices. First, switch sides or not: leave an island with probability `leave`, or
enter one with probability `enter`. Then draw the next base from the chain of the side that you are
now on. For example,

$$P(\text{C+} \to \text{G+}) = (1 - \text{leave}) × \text{inside}[C, G], \qquad
P(\text{C+} \to \text{G-}) = \text{leave} × \text{outside}[C, G].$$

Something that ends with probability $q$ at each step lasts $1 / q$ steps on average, just as a die
takes 6 rolls on average to show a six. So islands of 500 bases that lie 10,000 apart have `leave` =
1/500 and `enter` = 1/10,000.

### Exercise 3: join the chains

The table has four blocks of 4 × 4: staying in an island and leaving it on top, and entering one and
staying outside below. `np.block([[a, b], [c, d]])` puts them together.
"""


# %%
def join_chains(inside, outside, leave, enter):
    """Return the (8, 8) transitions, for the states A+ C+ G+ T+ A- C- G- T- in that order."""
    # BEGIN SOLUTION
    return np.block(
        [
            [(1 - leave) * inside, leave * outside],
            [enter * inside, (1 - enter) * outside],
        ]
    )
    # END SOLUTION


check(join_chains)

# %% [markdown]
r"""
We know the state of every base in the first half, so we can also get this table by counting, with
`fit_supervised` (lab 3). We number the states 4 × kind + base, where the kind is 0 in an island and
1 outside. So C+ is state 1 and C- is state 5. For the start table we use the long-run share of each
state, `stationary()` (lab 1).

In the picture, the top left and bottom right blocks of the transitions are our two chains. The
other two blocks are the switches, which are too small to show. Unlike your table, this one all but
always enters an island at C+ and leaves from G+. That is because the search that made the
reference cuts every island to begin and end with a CpG, and counting has learned that too.
"""


# %%
def train(kind, signs):
    """Count an HMM with four states for each kind of DNA. `signs` has a mark for each kind."""
    names = [base + sign for sign in signs for base in "ACGT"]
    path = (4 * kind + x)[:half]
    model = fit_supervised(x[:half], path, states=len(names), symbols=4, pseudocount=1e-3)
    model = model.replace(emission=np.tile(np.eye(4), (len(signs), 1)))  # Each emits its own base.
    # One first base is too little to learn a start from, so use each state's long-run share.
    return model.replace(start=model.stationary(), states=names)


eight = train(np.where(reference, 0, 1), "+-")
plots.plot_matrices(eight.replace(symbols="ACGT"))

# %% [markdown]
r"""
Smoothing gives the posterior of all eight states at each base. The probability of an island is the
sum over the first four, and we call a base if that is above one half.
"""

# %%
posterior = eight.smooth(x)[:, :4].sum(axis=1)
record("HMM with 8 states", posterior > 0.5)
draw(posterior, "P(island)", 0.5)

# %% [markdown]
r"""
The curve now stays near 0 or 1 for long stretches. A path that goes into an island and out again is
multiplied by `enter` and by `leave`. With our rough figures, that divides it by 10,000 × 500, which
is about $2^{22}$, so the stretch needs a log-odds of some 22 bits to make up for it. A brief
flicker of evidence is ignored, while a long stretch can add up its evidence.

Yet precision is still poor, and F1 is about where we began. When a model is wrong, look at *where*.
We split the first half into the true islands, the wrong calls and the rest, and print the share of
each group's bases that are G or C, and the share that begin a CpG.
"""

# %%
wrong = (posterior > 0.5) & ~reference
groups = {"islands": reference, "wrong calls": wrong, "the rest": ~reference & ~wrong}
is_gc = (x == C) | (x == G)
for label, chosen in groups.items():
    chosen = chosen & ~held_out  # Ideas, too, must come from the first half.
    print(f"{label:12} G or C {is_gc[chosen].mean():.0%}, CpG {is_cpg[chosen].mean():.1%}")

# %% [markdown]
r"""
## 6. Give the impostors their own states

The wrong calls are rich in G and C, like islands, but have far fewer CpGs. The model has only two
explanations to offer, and "island" is the less bad. A general cure is to **give each thing that
fools you states of its own**. For training, we label a base "GC-rich" (kind 2, with the sign ~) if
it is outside the islands and its window has over 55% G and C, a round figure a little above "the
rest". That makes a third chain, and twelve states. The first four are still the island.
"""

# %%
gc_rich = window_sum(is_gc) > 0.55 * 200
twelve = train(np.where(reference, 0, np.where(gc_rich, 2, 1)), "+-~")
posterior = twelve.smooth(x)[:, :4].sum(axis=1)
record("+ states for GC-rich DNA", posterior > 0.5)
draw(posterior, "P(island)", 0.5)

# %% [markdown]
r"""
Precision has about doubled, but recall has fallen: weak islands now pass for GC-rich DNA. Another
impostor is a repeat that is rich in CpG. Its pairs of bases are much like an island's, but it is a
copy, so longer runs of bases give it away.

The ready-trained model that comes with the library, `IslandModel.shipped()`, therefore has a longer
memory: it emits each base given the *seven* before it. Keeping those in the state, as we kept one,
would take $4^7 = 16{,}384$ states for each kind of DNA. But those bases are observed, so they can
simply select a row of the emission table, and the state need only hold the kind. There are four
kinds: background, GC-rich, look-alike (repeats that meet the definition) and island. So many rows
need far more data than ours, and were counted on the 60 million bases of another chromosome. Its
`posterior` gives the probability of an island at each base.
"""

# %%
shipped = IslandModel.shipped()
posterior = shipped.posterior(letters)
record("+ long memory, more data", posterior > 0.5)
draw(posterior, "P(island)", 0.5)

# %% [markdown]
r"""
## 7. From bases to islands

A biologist wants a list of islands, and not a number for each base. So we find the *runs* (unbroken
stretches) of called bases, join runs that are close together, and then drop what is too short.

### Exercise 4: make the list

Call the bases whose posterior is above 0.5. Join two runs if at most `max_gap` bases lie between
them, and keep the results that have at least `min_length` bases. One way is to walk through the
called positions (`np.flatnonzero`), and either extend the last island or begin a new one. For
example, if the called positions are 0, 3 and 7 and `max_gap` is 2, joining gives (0, 4) and (7, 8),
whose lengths are 4 and 1.
"""


# %%
def islands_from_posterior(posterior, max_gap, min_length):
    """Return a list of (start, end) pairs, in order. `end` is one past the last base."""
    # BEGIN SOLUTION
    islands = []
    for position in np.flatnonzero(posterior > 0.5):
        if islands and position - islands[-1][1] <= max_gap:
            islands[-1] = (islands[-1][0], position + 1)
        else:
            islands.append((position, position + 1))
    return [(start, end) for start, end in islands if end - start >= min_length]
    # END SOLUTION


check(islands_from_posterior)

# %% [markdown]
r"""
The model's `find` does this with a gap of 100 and a length of 200. It also moves each island's
ends, outward or inward, to where UCSC's search would put them, and keeps it only if it meets the
definition of section 2. The chart shows the F1 of all our finders; a + means that a step adds to
the one above it.
"""

# %%
record("+ islands with UCSC's ends", as_mask(spans_of(shipped.find(letters))))
plot_scores(scores, "F1 on the second half", ".2f")

# %% [markdown]
r"""
The last step teaches us little about DNA: it mostly adopts the reference's own convention. When you
read a score, ask how much of it is of that kind. Remember, too, that the sample's second half has
only a dozen or so islands, so a difference of a few hundredths may be luck.

Here is the final model on the part that we have been watching, which the library names by its first
and last base, counted from 1. From the top: the posterior; the share of G and C and the
observed/expected ratio in a sliding window, with the definition's limits dashed; the islands that
`find` calls; and the reference. The calls are not just the peaks of the posterior: the moving of
the ends can make a whole island from thin peaks, and a peak that fails the definition is dropped.
"""

# %%
rows = [("sequence", start, end) for start, end in known]  # A bare string is named "sequence".
plot_region(shipped, letters, f"sequence:{part[0] + 1}-{part[-1] + 1}", reference=rows)

# %% tags=["claims"]
f1 = list(scores.values())
assert reference.mean() < 0.1 and 10 <= sum(start >= half for start, _ in known) <= 16
assert f1[1] <= f1[0] and f1[1] < f1[2] < f1[3] < f1[4] < f1[5]
assert 2.5 < inside[C, G] / outside[C, G] < 3.6 and 12 < 1 / reference.mean() - 1 < 18
assert abs(f1[2] - f1[0]) < 0.06
assert max(eight.transition[4:, [A, G, T]].max(), eight.transition[[A, C, T], 4:].max()) < 1e-5
kinds = twelve.smooth(x).reshape(-1, 3, 4).sum(axis=2)[reference & held_out]
assert (kinds[kinds[:, 0] <= 0.5].argmax(axis=1) == 2).mean() > 0.7
assert bits.argmax() == 4 * C + G and (bits[:, [A, T]] < 0).all()
rule, chains = (ratio > 0.6) & (n_c + n_g > 100), evidence > 0
assert chains[reference & held_out].mean() > rule[reference & held_out].mean()
before, after = (reference[held_out & (m.smooth(x)[:, :4].sum(1) > 0.5)] for m in (eight, twelve))
assert before.mean() < 0.5 and 1.7 < after.mean() / before.mean() < 2.3
assert is_cpg[groups["wrong calls"]].mean() < 0.7 * is_cpg[reference].mean()

# %% [markdown]
r"""
**To think about.** We counted the tables from labelled DNA. Why not run Baum-Welch with two states
on the bases themselves, and spare the labels?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** Baum-Welch finds the states that best predict the bases, as it found the vowels in
lab 3, and nothing tells it that we care about islands. They are a small share of the data, so two
states gain more from a broad split, such as GC-rich against AT-rich. Labels are how we say which
pattern we mean.
"""

# %% [markdown]
r"""
# Lab 10: Your own domain, from a CSV to a saved model

This lab is a template. We take a file of sensor readings to a saved model that watches a live
stream, and at each step say what to change for a file of your own.

**Goals.** In about an hour you will be able to

- turn a table into sequences, with its gaps in the right places;
- turn measurements into symbols;
- choose a model, and show that it beats having no hidden states;
- name its states, save it, and use it on new data.

You need labs 1 and 3. We use pandas to read the file, and explain the little that we need of it.
"""

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from hmmcore import HMM, OnlineFilter, Sequences, baum_welch, plots, select_states, storage
from labkit import check, plot_scores, set_up

set_up()

# %% [markdown]
r"""
## 1. The file

Twelve pumps report their vibration each minute. We suspect that they pass through a few modes of
working, which no one has recorded. **The data are synthetic**: this cell makes the file, with the
usual faults of a real one. Its rows are out of order, and some are lost.
"""

# %%
rng = np.random.default_rng(0)
modes = HMM([1, 0, 0], [[0.95, 0.05, 0], [0.02, 0.96, 0.02], [0.05, 0.03, 0.92]], np.eye(3))
logs = []
for pump in "ABCDEFGHIJKL":
    mode = modes.sample(int(rng.integers(300, 500)), rng).states
    vibration = rng.normal(np.array([2.0, 4.0, 6.0])[mode], 0.9).round(2)
    logs.append(pd.DataFrame({"pump": pump, "minute": range(len(mode)), "vibration": vibration}))
scratch = tempfile.TemporaryDirectory()  # It is removed when Python stops.
folder = Path(scratch.name)
pd.concat(logs).sample(frac=0.95, random_state=0).to_csv(folder / "pumps.csv", index=False)

# %% [markdown]
r"""
For your own data, change the next cell. Ask three questions. What is *one sequence*: a pump, a
patient, a visit to a web site? What is *one step*? And what is *observed* at each step? Here the
time must be a whole number of steps, and no group may have two rows for one time.
"""

# %%
table = pd.read_csv(folder / "pumps.csv")
GROUP, TIME, VALUE = "pump", "minute", "vibration"
table.head(4)

# %% [markdown]
r"""
## 2. From rows to sequences

Two mistakes are easy here. If you join all the pumps into one sequence, the model learns moves from
the end of one to the start of the next. If you close up a gap, it takes several minutes for one.

Mark a lost step with NaN ("not a number") instead. An HMM handles it exactly: the state moves on as
usual, and the emission is left out of the product, since *some* symbol was certain to occur.

### Exercise 1: sequences with their gaps

`for key, rows in table.groupby(group)` gives each group's rows, and `rows[time].to_numpy()` is a
column as an array. Each sequence runs from its group's first time to its last.
"""


# %%
def to_sequences(table, group, time, value):
    """Return a dictionary from each group to its array of values, with NaN for a lost step."""
    # BEGIN SOLUTION
    sequences = {}
    for key, rows in table.groupby(group):
        steps = rows[time].to_numpy() - rows[time].min()
        sequences[key] = np.full(steps.max() + 1, np.nan)
        sequences[key][steps] = rows[value].to_numpy()
    return sequences
    # END SOLUTION


check(to_sequences)

# %% [markdown]
r"""
The cell below gets the same result from pandas' own reshaping: `pivot` makes a column for each
pump, `reindex` adds any minute that none reported, and each column is cut to run from its first
reading to its last. It then sets a quarter of the pumps aside. Hold out *whole sequences*:
neighbouring minutes are so alike that holding out single rows would test nothing.
"""

# %%
wide = table.pivot(index=TIME, columns=GROUP, values=VALUE)  # A column for each pump.
wide = wide.reindex(range(wide.index.min(), wide.index.max() + 1))
readings = [c.loc[c.first_valid_index() : c.last_valid_index()].to_numpy() for _, c in wide.items()]
n_train = len(readings) * 3 // 4
train, test = readings[:n_train], readings[n_train:]

plt.plot(test[0], linewidth=0.8)
plt.gca().set(xlabel=TIME, ylabel=VALUE, title="One sequence; the breaks are lost rows")
plt.show()

# %% [markdown]
r"""
## 3. From measurements to symbols

If your values are already categories, such as page names, use them as they are. Numbers must be cut
into bins. Cutting at *quantiles* of the training values (the values that 1/8, 2/8 and so on of them
lie below) gives bins that are equally full. The cuts are the bins' **edges**. Too few bins blur the
states, and too many leave few counts in each; five to fifteen is a good start. (For several
measurements at each step, use a `Codebook`, as in lab 6.)

### Exercise 2: symbols that keep the gaps

A value's symbol is the number of edges at or below it, which `np.digitize` works out. See what it
does with NaN before you trust it.
"""


# %%
def to_symbols(values, edges):
    """Return a float array with the symbol of each value, and NaN where it is missing."""
    # BEGIN SOLUTION
    return np.where(np.isnan(values), np.nan, np.digitize(values, edges))
    # END SOLUTION


check(to_symbols)


# %%
def encode(values, edges):
    """Do exercise 2 with pandas."""
    return pd.cut(values, [-np.inf, *edges, np.inf], right=False, labels=False)


N_BINS = 8
edges = np.unique(np.nanquantile(np.concatenate(train), np.arange(1, N_BINS) / N_BINS))
# Sequences holds many sequences, and keeps them apart.
x_train = Sequences([encode(values, edges) for values in train])
x_test = Sequences([encode(values, edges) for values in test])
print("edges:", edges.round(2))
print("symbols:", encode(test[0], edges)[:16])

# %% [markdown]
r"""
## 4. Choose a model, and test it

`select_states` cross-validates within the training pumps, as in lab 3. The pseudocount keeps
anything that training happened to lack from being impossible later.
"""

# %%
selection = select_states(x_train, range(1, 6), pseudocount=0.1)
model = selection.model
plots.plot_selection(selection)

# %% [markdown]
r"""
Is an HMM worth having at all? A model with one state treats the steps as independent, so it is the
baseline. We compare the log-likelihood of the held-out pumps, for each observed step. If you gain
nothing here, your data have no memory that these symbols can show.
"""

# %%
n_observed = sum(np.isfinite(values).sum() for values in test)
scores = {
    "independent steps": baum_welch(x_train, 1).model.log_likelihood(x_test).sum() / n_observed,
    f"HMM with {model.n_states} states": model.log_likelihood(x_test).sum() / n_observed,
}
plot_scores(scores, "held-out log-likelihood for each step", ".3f")

# %% [markdown]
r"""
## 5. Name the states

The states come out numbered, and the numbers mean nothing. Describe each in the units of your data.
With $\gamma_t(i)$ the smoothed posterior and $v_t$ the measurement, the mean in state $i$ is

$$\frac{\sum_t \gamma_t(i)\, v_t}{\sum_t \gamma_t(i)},$$

where both sums run over the steps that were observed.

### Exercise 3: what does each state measure?
"""


# %%
def state_means(posterior, values):
    """Return (N,), given the posterior, of shape (T, N), and T values, some of them NaN."""
    # BEGIN SOLUTION
    seen = ~np.isnan(values)
    return values[seen] @ posterior[seen] / posterior[seen].sum(axis=0)
    # END SOLUTION


check(state_means)

# %% [markdown]
r"""
The emissions tell the same story. We sort the states by their mean bin, and name them. The names
are our reading of the model, so with real data, check them against something that you know. We
print each state's mean stay in steps and its long-run share of them. The second picture is the
smoothed posterior of one held-out pump: at each step, a colour's height is that state's
probability.
"""

# %%
model = model.reorder(np.argsort(model.emission @ np.arange(model.n_symbols)).tolist())
if model.n_states == 3:
    model = model.replace(states=["idle", "working", "straining"])
print("mean stay:", model.expected_durations().round(), " share:", model.stationary().round(2))
plots.plot_matrices(model)

# %%
plots.plot_posterior(model, x_test[0])

# %% [markdown]
r"""
That is the sequence that we drew in section 2. It has a state at every minute, the lost ones too.

## 6. Save it, and use it

`model.save(file)` and `HMM.load(file)` are enough for an HMM alone. But ours is useless without its
edges, so we put both in one file, as a dictionary. "pumps" is our name for this kind of file, which
`load` checks, and the function that we give `load` turns the dictionary back into objects. Loading
such a file never runs code from it.
"""

# %%
storage.save(folder / "pumps.hmm", "pumps", {"edges": edges, "hmm": model.to_dict()})

# Later, in another program:
saved_edges, saved = storage.load(
    folder / "pumps.hmm", "pumps", lambda tree: (tree["edges"], HMM.from_dict(tree["hmm"]))
)
watch = OnlineFilter(saved)  # The forward algorithm, one step at a time.
print("reading ", saved.states)
for reading in (2.1, 3.9, 4.2, 6.3, np.nan, 6.0, 6.8):
    belief = watch.update(encode(np.array([reading]), saved_edges)[0])
    print(f"{reading:7}  {belief.round(2)}")

# %% tags=["claims"]
assert model.n_states == 3 and np.diff(list(scores.values()))[0] > 0.2
assert np.allclose(model.transition, modes.transition, atol=0.05) and belief[2] > 0.9

# %% [markdown]
r"""
One high reading raises a doubt, the lost one leaves it open, and two more settle it.

## Where to go from here

| If you have | Use |
|---|---|
| The true state of each step | `fit_supervised` (lab 5) |
| The true state of a few steps | `baum_welch(..., allowed=...)` |
| A label for each whole sequence | `HMMClassifier` (labs 6 and 7) |
| Little data, or a need for error bars | `gibbs` (lab 4) |
| No wish to write code | `hmm fit`, in `docs/own-data.md` |

**To think about.** Suppose that the sensor tends to fail *because* the pump is straining. Is NaN
still the right way to mark a lost reading?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** No. NaN says that the loss is no evidence about the state. If it is evidence, make "no
reading" a symbol of its own, and each state will learn how often it emits that.
"""

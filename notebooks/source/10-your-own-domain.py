# %% [markdown]
r"""
# Lab 10: Your own domain, from a table to a saved model

This lab is a template. It takes a table of readings to a saved model that finds their hidden states
and their oddities. Run it on the sample, and then name a file of your own in one cell.

**Goals.** In about an hour you will be able to

- turn a table into sequences, with its gaps in the right places;
- model measurements, counts and categories together;
- choose a model, and show that it beats having no hidden states;
- describe its states, save it, and use it on new rows.

You need labs 1 and 3. We keep the table in pandas, and explain the little that we need of it.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from applications.generic import TableModel
from hmmcore import plots
from labkit import check, plot_scores, set_up
from labkit.tables import read_frame, write_pumps

set_up()

# %% [markdown]
r"""
## 1. The file

In the sample, twelve pumps report their vibration and the colour of a lamp each minute. We suspect
that they pass through a few modes of working, which no one has recorded. **The sample is
synthetic**, with the usual faults of a real file: its rows are out of order, and some are lost.

**For your own data, change the next cell and no other.** Ask three questions. What is *one
sequence*: a pump, a patient, a visit to a web site? What is *one step*? And what is *observed* at
each step?
"""

# %% tags=["parameters"]
FILE = write_pumps()  # Or your own CSV, TSV or .xlsx file, such as "readings.csv".
GROUP = "pump"  # The column that names each row's sequence; None if all are one sequence.
TIME = "time"  # Numbers or timestamps; None if each row is simply the next step.
DAY_FIRST = False  # True if your dates are like 31/01/2024.
COLUMNS = ["vibration", "lamp"]  # What is observed. Text is taken for categories.
NUMBERS_ARE = "measurements"  # Or "counts", or "symbols" if they are codes with no order.
WIDE = None  # If each row is a whole sequence, its first and last column: ("Jan", "Dec").

# %%
table, group, time, columns = read_frame(FILE), GROUP, TIME, list(COLUMNS)
if WIDE:  # `stack` makes a row of each cell.
    table = table.loc[:, WIDE[0] : WIDE[1]].stack().rename_axis(["row", "column"])
    table, group, time, columns = table.reset_index(name="value"), "row", None, ["value"]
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
column as an array. Here the time is a whole number of steps. Each sequence runs from its group's
first time to its last.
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
Real clocks are less tidy, so the next cell takes the usual time between two rows for one step, and
rounds each wait to a whole number of those, and at least one. It cuts a long gap to 100 steps, by
when most models have forgotten their state. `reindex` then adds a row of NaN for each step that has
none.
"""

# %%
ids = table[group].fillna("") if group else pd.Series(0, table.index)
times = table[time].dropna() if time else table.index.to_series()
if not pd.api.types.is_numeric_dtype(times):
    times = pd.to_datetime(times, dayfirst=DAY_FIRST, utc=True)
times = times.sort_values(kind="stable")
waits = times.groupby(ids).diff()
usual = waits[times != times.groupby(ids).shift()].median()
steps = (waits / usual).round().clip(1, 100).fillna(0).groupby(ids).cumsum().astype(int)

sequences = [
    table.loc[own.index, columns].set_index(own.to_numpy()).reindex(range(own.max() + 1))
    for _, own in steps.groupby(ids)
]
n_steps = sum(map(len, sequences))
print(f"{len(sequences)} sequence(s); one step is {usual}")
print(f"{n_steps:,} steps, of which {n_steps - len(steps):,} have no row")

# %% [markdown]
r"""
We set a quarter aside, to test on. Hold out *whole sequences*, or with very few of them the *end*
of each. Neighbouring steps are so alike that holding out single rows would test nothing.
"""

# %%
if len(sequences) >= 4:
    n_train = len(sequences) * 3 // 4
    train, test = sequences[:n_train], sequences[n_train:]
else:
    train = [each[: len(each) * 3 // 4] for each in sequences]
    test = [each[len(each) * 3 // 4 :] for each in sequences]


def stacked(some):
    """Put sequences into one table, with a column that says which each row is from."""
    return pd.concat(some, keys=range(len(some)), names=["sequence #", "step #"]).reset_index()


def draw(rows, names):
    """Draw some columns of one sequence, step by step."""
    size = (8, 0.6 + 1.2 * len(names))
    _, panels = plt.subplots(len(names), sharex=True, squeeze=False, figsize=size)
    for axes, name in zip(panels.flat, names, strict=True):
        axes.plot(rows[name].dropna(), ".", markersize=3)
        axes.set(ylabel=name, ymargin=0.15)
    axes.set(xlabel="step")
    plt.show()


draw(test[0], columns)

# %% [markdown]
r"""
## 3. From measurements to symbols

Categories, such as the lamp's colours, are symbols already. Numbers must be cut into **bins**, at
values called the bins' **edges**.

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

# %% [markdown]
r"""
How many bins? A few blur the states together. Many leave each with too few counts to learn from,
*if* each has a probability of its own. The way out is to give a state's row a **shape**. For
measurements, the library cuts hundreds of fine bins, and makes each row a bell curve (a normal
distribution) over them. So a state learns just two numbers, a mean and a standard deviation. For
counts the shape is a Poisson distribution, with one number, the rate.

Several columns are taken to be independent given the state: each has its own emission table, and
their probabilities are multiplied.

## 4. Choose a model, and test it

`TableModel` does all this to a table, and remembers the columns and the bins. Given several numbers
of states, it chooses one by BIC, as in lab 3. The pseudocount keeps a move that training happened
to lack from being impossible later.
"""

# %%
kinds = [NUMBERS_ARE if pd.api.types.is_numeric_dtype(table[c]) else "symbols" for c in columns]


def fit(states):
    options = {"by": "sequence #", "kind": kinds, "criterion": "bic", "pseudocount": 0.1}
    return TableModel.fit(stacked(train), columns, states, **options)


model = fit(range(1, 6))
plots.plot_selection(model.learned.selection)

# %% [markdown]
r"""
If the largest number wins, more might do better still. Real data are seldom exactly an HMM, so stop
at the number of states that you can explain.

Is an HMM worth having at all? A model with one state treats the steps as independent, so it is the
baseline. `decode` gives the rows back with each one's **surprise**, which is minus the logarithm of
its probability given the rows before it. Lower is better. If you gain nothing on the held-out rows,
your data have no memory that these columns can show.
"""

# %%
held_out = stacked(test)
observed = held_out[columns].notna().any(axis=1)
scores = {
    name: each.decode(held_out)["surprise"][observed].mean()
    for name, each in (("independent steps", fit(1)), (f"{model.hmm.n_states} states", model))
}
plot_scores(scores, "mean surprise of a held-out row", ".3f")

# %% [markdown]
r"""
## 5. Describe the states

The states come out numbered, and the numbers mean nothing. Describe each in the units of your data.
With $\gamma_t(i)$ the smoothed posterior and $v_t$ the measurement, the mean in state $i$ is

$$\frac{\sum_t \gamma_t(i)\, v_t}{\sum_t \gamma_t(i)},$$

where both sums run over the steps that were observed. This is also Baum-Welch's update of a bell
curve's mean.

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
Here are the learned tables. The sample's three states could be called idle, working and straining.
Such names are our reading of the model, so check them against something that you know.
"""

# %%
print("mean stay in steps:", model.hmm.expected_durations().round(1))
plots.plot_matrices(model.hmm)

# %% [markdown]
r"""
## 6. Save it, and use it

One file beside this notebook holds the model, its columns and its bins. Loading it never runs code
from it. `decode` adds each row's `state` on the Viterbi path, and the posterior of every state. The
picture is the sequence of section 2: it has a state at every step, the lost ones too.
"""

# %%
model.save("my-model.hmm")

# Later, in another program:
decoded = TableModel.load("my-model.hmm").decode(held_out)
observation = decoded.columns[2]  # The first, after the numbers of the sequence and the step.
draw(decoded[: len(test[0])].set_index("step #"), [observation, "state", "surprise"])

# %% [markdown]
r"""
The most surprising rows are where to look for faults and rare events. Some are only a sudden change
of state.
"""

# %%
decoded.nlargest(5, "surprise").round(2)

# %% tags=["claims"]
assert model.hmm.n_states == 3 and np.diff(list(scores.values()))[0] < -0.2
assert np.allclose(np.sort(model.hmm.emission.summary()["vibration"]["mean"]), [2, 4, 6], atol=0.2)
assert decoded["state"].notna().all() and not observed.all()

# %% [markdown]
r"""
## Where to go from here

| If you have | Use |
|---|---|
| The true state of each step | `TableModel.fit(..., labels="column")` |
| Sequences of several unknown kinds | `TableModel.fit(..., clusters=2)` |
| A label for each whole sequence | `HMMClassifier` (labs 6 and 7) |
| Little data, or a need for error bars | `gibbs` (lab 4) |
| No wish to write code | `hmm fit` and `hmm decode`, in `docs/own-data.md` |

**To think about.** Suppose that the sensor tends to fail *because* the pump is straining. Is NaN
still the right way to mark a lost reading?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** No. NaN says that the loss is no evidence about the state. If it is evidence, add a
column that says whether there was a reading, and each state will learn how often there is none.
"""

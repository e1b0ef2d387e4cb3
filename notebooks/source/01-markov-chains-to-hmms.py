# %% [markdown]
r"""
# Lab 1: From Markov chains to hidden Markov models

A magician has two coins, one fair and one loaded, and now and then swaps them behind her back. You
see only heads and tails. Which coin is she holding?

**Goals.** In about an hour you will be able to

- write down a Markov chain, and a hidden Markov model (HMM);
- find the probability of what you saw, with the *forward* algorithm;
- find the probability of each coin at each toss, with the *backward* algorithm;
- find the most probable sequence of coins, with the *Viterbi* algorithm.

You need NumPy and two rules of probability. The *product rule* is $P(a, b) = P(a)\,P(b \mid a)$,
where a comma reads "and" and the bar reads "given". The *sum rule* is $P(a) = \sum_b P(a, b)$,
where $\sum_b$ adds up over every value that $b$ can take.

**How the labs work.** Run the cells in order, with Shift+Enter. In an exercise, replace the `...`
with your code and run the cell: `check` tries your function on several inputs and says "correct",
"not yet" (it has no code), or what is wrong. The text never depends on your answers, so you
can skip one and come back.

"The library" is `hmmcore`, which has all these algorithms ready-made: `HMM` is its model, and
`plots` draws one. `set_up` only chooses the look of pictures and printed numbers, and you need not
study the lines that begin with `plt`, which only draw. The first run is slow for a minute or so,
while the library compiles.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

from hmmcore import HMM, plots
from labkit import check, set_up

set_up()

# %% [markdown]
r"""
## 1. A Markov chain

First suppose that you can see the coin. The coin in use at toss $t$ is the **state** $z_t$: 0 for
fair, 1 for loaded. There are $N = 2$ states and $T$ tosses, counted from 0 as in Python.

The states form a **Markov chain** if the next one depends on the present one alone, and not on how
we got there. Two tables then say everything:

- the **start** probabilities, $\pi_i = P(z_0 = i)$;
- the **transition** probabilities, $A_{ij} = P(z_{t+1} = j \mid z_t = i)$. The row is where you
  are and the column is where you go, so each row sums to 1.
"""

# %%
start = np.array([0.8, 0.2])
transition = np.array(
    [
        [0.9, 0.1],  # From fair: she keeps it 9 times in 10.
        [0.2, 0.8],  # From loaded: she keeps it 8 times in 10.
    ]
)

# %% [markdown]
r"""
How likely is each coin at toss 1? She can reach coin $j$ from either coin $i$, so by the two rules
$P(z_1 = j) = \sum_i \pi_i A_{ij}$. For the fair coin that is $0.8 × 0.9 + 0.2 × 0.2 = 0.76$. A sum
of this form is a vector times a matrix, `start @ transition`, and repeating it moves on in time. We
call the result our *belief*: a probability for each coin.
"""

# %%
belief = start
for t in range(21):
    if t in (0, 1, 2, 5, 20):
        print(f"toss {t:2}: P(fair), P(loaded) = {belief}")
    belief = belief @ transition

# %% [markdown]
r"""
The chain forgets its start. In the long run she holds the fair coin two thirds of the time, because
then the swaps each way balance: 2/3 × 0.1 = 1/3 × 0.2. These long-run shares are the **stationary**
distribution.

## 2. Hiding the states

Now the coin is hidden, and you see only the **symbol** $x_t$: 0 for heads, 1 for tails. In general
there are $V$ possible symbols. We assume that a symbol depends only on the state at the same step,
which takes one more table:

- the **emission** probabilities, $B_{ik} = P(x_t = k \mid z_t = i)$, with a row for each state.

These three tables are an HMM. We build it with the library too, to compare answers and to draw. In
the picture a circle is a state and an arrow is a transition; the emissions are not shown.
"""

# %%
emission = np.array(
    [
        [0.5, 0.5],  # The fair coin: heads, tails.
        [0.9, 0.1],  # The loaded coin.
    ]
)
magician = HMM(start, transition, emission, states=["fair", "loaded"])
plots.plot_states(magician)

# %% [markdown]
r"""
The model is also a recipe for making data: draw a coin from `start`, toss it, draw the next coin
from its row of `transition`, and so on. `sample` does this for 70 tosses, and returns the coins as
`.states` and the tosses as `.symbols`. Below, L marks the loaded coin, a dot the fair one, H heads
and T tails. The `seed` fixes the random numbers, so that you get the same show as we did.
"""

# %%
show = magician.sample(70, seed=3)
print("coin:", "".join(".L"[state] for state in show.states))
print("toss:", "".join("HT"[symbol] for symbol in show.symbols))

# %% [markdown]
r"""
## 3. The probability of one story

A whole sequence of states $z = (z_0, \dots, z_{T-1})$ is a **path**. To get the probability that
she took a certain path *and* tossed $x$, follow the recipe and multiply as you go ($\prod$ is to
products what $\sum$ is to sums):

$$P(z, x) = \pi_{z_0} B_{z_0 x_0} \prod_{t=1}^{T-1} A_{z_{t-1} z_t} B_{z_t x_t}.$$

Here $x = (x_0, \dots, x_{T-1})$ is all the tosses, and the subscripts are look-ups: $B_{z_t x_t}$
is `emission[path[t], x[t]]`. Our running example is heads, heads, tails. For the path fair, loaded,
loaded:

$$\underbrace{0.8}_{\text{start fair}} × \underbrace{0.5}_{\text{heads}}
× \underbrace{0.1}_{\text{swap}} × \underbrace{0.9}_{\text{heads}}
× \underbrace{0.8}_{\text{keep}} × \underbrace{0.1}_{\text{tails}} = 0.00288.$$

### Exercise 1: one path

Write this for any model: the check also tries more than two states and symbols, and a single step.
Its first case, here and below, is our running example. `path` and `x` are integer arrays of the
same length.
"""


# %%
def joint_probability(start, transition, emission, path, x):
    """Return P(path, x), a number."""
    # BEGIN SOLUTION
    probability = start[path[0]] * emission[path[0], x[0]]
    for t in range(1, len(x)):
        probability *= transition[path[t - 1], path[t]] * emission[path[t], x[t]]
    return probability
    # END SOLUTION


check(joint_probability)

# %% [markdown]
r"""
We do not know the path, so by the sum rule $P(x) = \sum_z P(z, x)$, over every path. $P(x)$ is
called the **likelihood** of the model. Three tosses have $2^3 = 8$ paths, which `best_paths` lists,
the most probable first. Each has `.labels`, the names of its states, and `.log_prob`, the natural
logarithm of $P(z, x)$, which `np.exp` undoes. (Lab 2 shows why the library prefers logarithms.)
Find our 0.00288 in the list.
"""

# %%
x = np.array([0, 0, 1])  # Heads, heads, tails.
paths = magician.best_paths(x, 8)
for path in paths:
    print(f"{np.exp(path.log_prob):.5f}", *path.labels)
print(f"{sum(np.exp(path.log_prob) for path in paths):.5f} in all")

# %% [markdown]
r"""
## 4. Forward: all paths at once

A hundred tosses have $2^{100} ≈ 10^{30}$ paths, too many for any computer. But paths that meet in
the same state at the same step are multiplied by the same factors from there on, so we can add them
up there and carry on with one number. That number is $\alpha$ ("alpha"):

$$\alpha_t(j) = P(x_0, \dots, x_t,\ z_t = j),$$

the probability of the tosses so far *and* of holding coin $j$ now. At the first step there is one
way to be in $j$. Later, you come from some state $i$, move to $j$, and emit the symbol:

$$\alpha_0(j) = \pi_j B_{j x_0}, \qquad
\alpha_t(j) = \Big(\sum_i \alpha_{t-1}(i)\, A_{ij}\Big) B_{j x_t}.$$

| $t$ | toss | $\alpha_t$(fair) | $\alpha_t$(loaded) |
|---|---|---|---|
| 0 | H | 0.8 × 0.5 = **0.4** | 0.2 × 0.9 = **0.18** |
| 1 | H | (0.4 × 0.9 + 0.18 × 0.2) × 0.5 = **0.198** | (0.4 × 0.1 + 0.18 × 0.8) × 0.9 = **0.1656** |
| 2 | T | work it out on paper | work it out on paper |

The last row covers all the tosses, so its sum is $P(x)$: you should get 0.12089 again. Each step
has one term for each pair of $i$ and $j$, which makes $N^2 = 4$, so a hundred tosses take about 400
terms in place of $10^{30}$.

### Exercise 2: the forward algorithm

Fill a table with a row for each step, so that `alpha[t, j]` is $\alpha_t(j)$. `emission[:, k]`
holds the probability of symbol `k` in each state, and you met the sum over $i$ in section 1.
"""


# %%
def forward(start, transition, emission, x):
    """Return alpha, an array of shape (T, N)."""
    # BEGIN SOLUTION
    alpha = np.zeros((len(x), len(start)))
    alpha[0] = start * emission[:, x[0]]
    for t in range(1, len(x)):
        alpha[t] = (alpha[t - 1] @ transition) * emission[:, x[t]]
    return alpha
    # END SOLUTION


check(forward)

# %% [markdown]
r"""
A row of $\alpha$ does not sum to 1: it sums to the probability of the tosses so far. By the product
rule, dividing by that sum gives $P(z_t = j \mid x_0, \dots, x_t)$, your belief about the coin as
you watch. This is **filtering**. A probability given the data is called a **posterior**. The
library's `forward(x).log` is the logarithm of your table. (`keepdims=True` keeps the sums as a
column, so that each row is divided by its own.) The result has a row for each toss, and columns for
fair and loaded.
"""

# %%
alpha = np.exp(magician.forward(x).log)
print(alpha / alpha.sum(axis=1, keepdims=True))  # The same as magician.filter(x).

# %% [markdown]
r"""
Two heads raise the loaded coin to 46%, and one tail drops it to 13%.

## 5. Backward: hindsight

That tail is also news about the *earlier* tosses, since she seldom swaps. To use it, we need
$\beta$ ("beta"), the probability of what is still to come, given the present coin:

$$\beta_t(i) = P(x_{t+1}, \dots, x_{T-1} \mid z_t = i).$$

After the last step no toss is left to explain, so the probability is 1. Before that, you move from
$i$ to some $j$, emit the *next* symbol there, and go on from $j$:

$$\beta_{T-1}(i) = 1, \qquad \beta_t(i) = \sum_j A_{ij}\, B_{j x_{t+1}}\, \beta_{t+1}(j).$$

| $t$ | next toss | $\beta_t$(fair) | $\beta_t$(loaded) |
|---|---|---|---|
| 2 | none | **1** | **1** |
| 1 | T | 0.9 × 0.5 × 1 + 0.1 × 0.1 × 1 = **0.46** | 0.2 × 0.5 × 1 + 0.8 × 0.1 × 1 = **0.18** |
| 0 | H | work it out on paper | work it out on paper |

### Exercise 3: the backward algorithm

Fill the table from its last row up; `range(len(x) - 2, -1, -1)` counts down to 0. This time you add
up over $j$, where you go, and not over $i$, where you came from. For a vector `v`, `transition @ v`
is $\sum_j A_{ij} v_j$ for every $i$.
"""


# %%
def backward(transition, emission, x):
    """Return beta, an array of shape (T, N)."""
    # BEGIN SOLUTION
    beta = np.ones((len(x), len(transition)))
    for t in range(len(x) - 2, -1, -1):
        beta[t] = transition @ (emission[:, x[t + 1]] * beta[t + 1])
    return beta
    # END SOLUTION


check(backward)

# %% [markdown]
r"""
By the product rule, $P(x,\ z_t = i)$ is $\alpha_t(i)$ times the probability of the later tosses,
given the coin at $t$ *and* the earlier tosses. But once that coin is given, the past says nothing
more about the future, so the second factor is just $\beta_t(i)$:
$\alpha_t(i)\,\beta_t(i) = P(x,\ z_t = i)$. Summing over $i$ gives $P(x)$ at *every* step, and
dividing by it gives $\gamma$ ("gamma"), the posterior given all the tosses. This is **smoothing**:

$$\gamma_t(i) = P(z_t = i \mid x) = \frac{\alpha_t(i)\,\beta_t(i)}{P(x)}.$$
"""

# %%
beta = np.exp(magician.backward(x).log)
likelihood = (alpha * beta).sum(axis=1, keepdims=True)
print("P(x) at each step:", likelihood.ravel())
print(alpha * beta / likelihood)  # The same as magician.smooth(x).

# %% [markdown]
r"""
With hindsight, the loaded coin at toss 1 falls from 46% to 25%. Here are both beliefs over a longer
show, with the truth in grey and a tick for each tail. The filter needs several heads to grow
suspicious, so it lags; the smoother does not. Both are fooled near toss 40, where the fair coin
happened to give nine heads in a row.
"""

# %%
show = magician.sample(150, seed=3)
steps = np.arange(150)
plt.figure(figsize=(11, 3))
plt.fill_between(steps, show.states, step="mid", color="0.88", label="truly loaded")
plt.plot(magician.filter(show.symbols)[:, 1], label="filtered")
plt.plot(magician.smooth(show.symbols)[:, 1], label="smoothed")
plt.plot(steps[show.symbols == 1], np.full(show.symbols.sum(), -0.05), "k|", label="tails")
plt.gca().set(xlabel="toss", ylabel="P(loaded)")
plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
r"""
## 6. Viterbi: the best story

Which single path is the most probable? Its posterior is $P(z, x) / P(x)$, and $P(x)$ is the same
for every path, so we want the largest $P(z, x)$. Of all the paths that meet in state $j$ at step
$t$, only the best so far can be part of the winner. So take the forward algorithm and keep the
*largest* term in place of the sum. $\delta_t(j)$ ("delta") is the probability of the best path that
ends there, with its tosses, and the **pointer** $\psi_t(j)$ ("psi") remembers which state it came
from:

$$\delta_0(j) = \pi_j B_{j x_0}, \qquad
\delta_t(j) = \Big(\max_i \delta_{t-1}(i)\, A_{ij}\Big) B_{j x_t}, \qquad
\psi_t(j) = \text{the } i \text{ that gave the maximum}.$$

Each max below compares coming from fair with coming from loaded. Into fair at step 1, those are 0.4
× 0.9 = 0.36 and 0.18 × 0.2 = 0.036, so the pointer is "fair".

| $t$ | $\delta_t$(fair) | $\psi_t$(fair) | $\delta_t$(loaded) | $\psi_t$(loaded) |
|---|---|---|---|---|
| 0 | **0.4** | | **0.18** | |
| 1 | max(0.36, 0.036) × 0.5 = **0.18** | fair | max(0.04, 0.144) × 0.9 = **0.1296** | loaded |
| 2 | max(0.162, 0.0259) × 0.5 = **0.081** | fair | max(0.018, 0.1037) × 0.1 = **0.0104** | loaded |

The best path ends in the state with the largest $\delta$ in the last row: fair, at 0.081. Then go
backward by $z_{t-1} = \psi_t(z_t)$: $\psi_2$(fair) says that step 1 was fair, and $\psi_1$(fair)
that step 0 was. This was the top line of our list.

### Exercise 4: the Viterbi algorithm

If `delta` is the row $\delta_{t-1}$, then `delta[:, None] * transition` is the table of
$\delta_{t-1}(i) A_{ij}$, with $i$ for its row and $j$ for its column. Its `.max(axis=0)` is the
largest entry of each column, and `.argmax(axis=0)` the row that it is in. Go forward to fill in the
pointers (an array with `dtype=int`, since they are indices), then backward to read off the path.
"""


# %%
def viterbi(start, transition, emission, x):
    """Return the most probable path, as T state numbers."""
    # BEGIN SOLUTION
    pointers = np.zeros((len(x), len(start)), dtype=int)
    delta = start * emission[:, x[0]]
    for t in range(1, len(x)):
        ways = delta[:, None] * transition
        pointers[t] = ways.argmax(axis=0)
        delta = ways.max(axis=0) * emission[:, x[t]]
    path = np.zeros(len(x), dtype=int)
    path[-1] = delta.argmax()
    for t in range(len(x) - 1, 0, -1):
        path[t - 1] = pointers[t, path[t]]
    return path
    # END SOLUTION


check(viterbi)

# %% [markdown]
r"""
A **trellis** has a node for each state at each step, and every way through it is a path. The thick
line is the best one, and each disc's area is the smoothed posterior. `replace` makes a copy of the
model in which symbols 0 and 1 are named H and T, so that it can read a string.
"""

# %%
plots.plot_trellis(magician.replace(symbols="HT"), "THTHHHHHHHHHTT")

# %% [markdown]
r"""
## 7. Which answer is best?

We made the data, so we know the true coins and can count how often each method names the right one.
For filtering and smoothing, the guess at each toss is the coin with the larger posterior
(`argmax`). Guessing "fair" every time is the score to beat.
"""

# %%
show = magician.sample(100_000, seed=0)
guesses = {
    "always fair": np.zeros(100_000, dtype=int),
    "filtering": magician.filter(show.symbols).argmax(axis=1),
    "smoothing": magician.smooth(show.symbols).argmax(axis=1),
    "Viterbi": magician.viterbi(show.symbols).states,
}
accuracy = {name: np.mean(guess == show.states) for name, guess in guesses.items()}
for name, share in accuracy.items():
    print(f"{name:12} {share:.1%}")

# %% tags=["claims"]
assert max(accuracy, key=accuracy.get) == "smoothing"
assert np.allclose(likelihood, 0.12089, atol=5e-6)
assert magician.filter(x)[1:, 1].round(2).tolist() == [0.46, 0.13]
assert magician.smooth(x)[1, 1].round(2) == 0.25
drawn = magician.sample(150, seed=3)
assert not drawn.states[38:47].any() and not drawn.symbols[38:47].any()

# %% [markdown]
r"""
Smoothing gets the most *tosses* right. Viterbi answers another question: it has the best chance of
getting the *whole path* right. Filtering is the only one that you can use during the show. None is
near 100%, even with the true model, because a few tosses say little about a coin.

Now that you have written them, compare your functions with `hmmcore.textbook`, which has the same
algorithms in plain NumPy (with the scaling that lab 2 explains), and none of the library's work for
speed. To read it, run `from hmmcore import textbook` in a new cell, and then `textbook??`.

**To think about.** Suppose that there are three coins, and she never goes straight from the first
to the third. Could the most probable coin at each toss, by smoothing, still make that move?

**Next.** Your `forward` is right, and yet it fails on two thousand tosses. Lab 2 shows why.
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** Yes. Smoothing judges each step alone, and the paths that make coin 1 the favourite at
one toss need not be those that make coin 3 the favourite at the next. Say three paths have
posteriors 0.4 for (1, 1), 0.3 for (2, 3) and 0.3 for (3, 3): the favourites are 1 and then 3. A
Viterbi path is always possible.

The rows left for paper are $\alpha_2 = (0.10566, 0.015228)$ and $\beta_0 = (0.2232, 0.1756)$.
"""

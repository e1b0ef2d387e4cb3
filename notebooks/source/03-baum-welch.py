# %% [markdown]
r"""
# Lab 3: Learning with Baum-Welch

So far someone gave us the model. Now we have only the symbols, and must learn the three tables.

**Goals.** In about an hour you will be able to

- learn a model by counting, when the states are known;
- write the Baum-Welch update, which counts with probabilities when they are not;
- recognise a local optimum, and escape it with restarts;
- choose the number of states;
- watch a model discover vowels, with no knowledge of English.

From lab 1: there are $N$ states $z_t$, $V$ symbols $x_t$ and $T$ steps; $\pi$, $A$ and $B$ are the
start, transition and emission tables; $\alpha$ and $\beta$ are the forward and backward tables; and
$\gamma_t(i) = P(z_t = i \mid x)$ is the smoothed posterior. The **log-likelihood** $\log P(x)$ says
how well a model explains the data. Logarithms are natural ones (`np.log`). A probability is at most
1, so its logarithm is negative, and nearer to 0 is better. To learn is to look for the tables that
make it highest.
"""

# %%
import re

import matplotlib.pyplot as plt
import numpy as np

import hmm_datasets
from applications.pos import read_corpus
from hmmcore import HMM, baum_welch, fit_supervised, plots, random_model, select_states
from labkit import check, set_up

set_up()

# %% [markdown]
r"""
Our magician has moved on to dice. She has three, with faces numbered 0 to 5, and each favours two
faces. We roll 1,500 times, and then pretend not to know the model. The picture shows the three
tables side by side. Each row is a state (a die), the emission's columns are the faces, and darker
means more probable.
"""

# %%
truth = HMM(
    start=[1 / 3, 1 / 3, 1 / 3],
    transition=[[0.90, 0.07, 0.03], [0.05, 0.90, 0.05], [0.10, 0.05, 0.85]],
    emission=[
        [0.40, 0.40, 0.05, 0.05, 0.05, 0.05],
        [0.05, 0.05, 0.40, 0.40, 0.05, 0.05],
        [0.05, 0.05, 0.05, 0.05, 0.40, 0.40],
    ],
)
show = truth.sample(1500, seed=0)
x = show.symbols
plots.plot_matrices(truth)

# %% [markdown]
r"""
## 1. If we could see the states

A coin that shows 7 heads in 10 tosses is best explained by $P(\text{heads}) = 0.7$: the likelihood
$q^7 (1 - q)^3$ is highest at $q = 0.7$. In general, it is highest when each probability is its
observed share. The same holds for each row of an HMM:

$$A_{ij} = \frac{\text{moves from } i \text{ to } j}{\text{moves from } i}, \qquad
B_{ik} = \frac{\text{steps in } i \text{ that show } k}{\text{steps in } i}.$$

### Exercise 1: count and divide

`path` holds the state at each step and `x` the symbol; `n_states` is $N$ and `n_symbols` is $V$.
Fill two tables of counts in a loop, and divide each row by its sum
(`table.sum(axis=1, keepdims=True)`). There are $T$ symbols but only $T - 1$ moves. You may assume
that no row is empty.
"""


# %%
def count_and_divide(path, x, n_states, n_symbols):
    """Return the transition table, (N, N), and the emission table, (N, V)."""
    # BEGIN SOLUTION
    moves, shown = np.zeros((n_states, n_states)), np.zeros((n_states, n_symbols))
    for t in range(len(x) - 1):
        moves[path[t], path[t + 1]] += 1
    for t in range(len(x)):
        shown[path[t], x[t]] += 1
    return moves / moves.sum(axis=1, keepdims=True), shown / shown.sum(axis=1, keepdims=True)
    # END SOLUTION


check(count_and_divide)

# %% [markdown]
r"""
Learning from known states is called **supervised**, and the library's count-and-divide is
`fit_supervised`. Here are its transitions for our rolls; compare them with the picture above.
"""

# %%
print(fit_supervised(x, show.states).transition.round(2))

# %% [markdown]
r"""
## 2. Counting what we cannot see

That is close to the truth, but it used the hidden states. With the states we could get the model,
and with the model we could infer the states. **Baum-Welch** breaks this circle by guessing a model
and then repeating two steps:

1. **Expectation.** Under the present model, find the posterior of the states. If a step is in state
   0 with probability 0.7, it counts as 0.7 of a visit there. These are *expected counts*.
2. **Maximisation.** Count and divide as before, with the expected counts.

The general method is called expectation-maximisation, or EM. For visits we have $\gamma$. For moves
we need the posterior of a *pair* of states, written $\xi$ ("xi"). Read the top of the fraction from
left to right: reach $i$ with the symbols so far ($\alpha$), move to $j$ ($A$), emit the next symbol
($B$), and emit all the rest ($\beta$). That is the probability of the pair *and* of $x$, so
dividing by $P(x)$ gives the pair *given* $x$.

$$\xi_t(i, j) = P(z_t = i,\ z_{t+1} = j \mid x)
= \frac{\alpha_t(i)\ A_{ij}\ B_{j x_{t+1}}\ \beta_{t+1}(j)}{P(x)}.$$

### Exercise 2: the posterior of a move

$P(x)$ is the sum of the last row of `alpha`. `xi[t, i, j]` is $\xi_t(i, j)$, and three nested loops
will do. (On long sequences these products round to 0, which is the subject of lab 2. The check's
are short.)
"""


# %%
def pair_posteriors(alpha, beta, transition, emission, x):
    """Return xi, of shape (T - 1, N, N)."""
    # BEGIN SOLUTION
    xi = np.zeros((len(x) - 1, *transition.shape))
    for t in range(len(x) - 1):
        ahead = emission[:, x[t + 1]] * beta[t + 1]  # One entry for each j.
        xi[t] = alpha[t][:, None] * transition * ahead
    return xi / alpha[-1].sum()
    # END SOLUTION


check(pair_posteriors)

# %% [markdown]
r"""
Adding $\xi_t(i, j)$ over time gives the expected number of moves from $i$ to $j$. Adding
$\gamma_t(i)$ over the steps that show $k$ gives the expected number of times that $i$ emitted $k$.
There is just one first step, so its posterior is the new start. Then divide each row by its sum.
The sign $\propto$, "is proportional to", stands for that division.

$$\pi_i = \gamma_0(i), \qquad A_{ij} \propto \sum_{t=0}^{T-2} \xi_t(i, j), \qquad
B_{ik} \propto \sum_{t \text{ where } x_t = k} \gamma_t(i).$$

If every posterior were 0 or 1, this would be exercise 1.

### Exercise 3: the update

`gamma` has shape (T, N), and `xi` is as in exercise 2. `gamma[x == k]` picks the rows of the steps
that show symbol `k`.
"""


# %%
def update(gamma, xi, x, n_symbols):
    """Return the new start, (N,), transition, (N, N), and emission, (N, V)."""
    # BEGIN SOLUTION
    moves = xi.sum(axis=0)
    shown = np.column_stack([gamma[x == k].sum(axis=0) for k in range(n_symbols)])
    transition = moves / moves.sum(axis=1, keepdims=True)
    return gamma[0], transition, shown / shown.sum(axis=1, keepdims=True)
    # END SOLUTION


check(update)

# %% [markdown]
r"""
`baum_welch` repeats these two steps until the log-likelihood stops rising, or for 100 updates. Our
first guess is `random_model(3, 6)`, which has 3 states, 6 symbols and random rows. The result, a
*fit*, has the learned `.model`, its `.log_likelihood`, and the `.history` of the log-likelihood
from update to update. The first picture draws that history (an "objective" is whatever a method
tries to raise), and the second the learned tables.
"""

# %%
fit = baum_welch(x, random_model(3, 6, seed=3))
print(f"learned: {fit.log_likelihood:.1f}   true model: {truth.log_likelihood(x):.1f}")
plots.plot_learning_curve(fit)

# %%
plots.plot_matrices(fit.model)

# %% [markdown]
r"""
It found the dice. Four things are worth noticing.

- **The curve never falls.** That is a theorem. We do not prove it, but here is the idea. The
  expected counts define a *floor*: a function of the tables that never exceeds the log-likelihood,
  and equals it at the present model. Count-and-divide moves to the highest point of the floor, and
  the log-likelihood there is at least as high. If your own curve falls, you have a bug.
- **The states may come in another order.** Their numbers mean nothing, so name a state by what it
  emits. Here state 2 is the die that favours faces 0 and 1.
- **The fit scores above the true model.** It has also fitted the luck of these 1,500 rolls.
- **The start is all on one state.** One sequence has only one first step to learn from.

## 3. Local optima

Think of each model as a place, and of its log-likelihood as the height there. Baum-Welch only walks
uphill, so it stops on top of whichever hill it began on: a **local optimum**. It can also crawl
over a **plateau**, an almost level stretch, for so long that it seems to have stopped. Here are the
climbs from 30 random first guesses, or *starts* (whole models, not the start table). We call a
climb stuck if it ends more than 10 below the best.
"""

# %%
climbs = [baum_welch(x, random_model(3, 6, seed)) for seed in range(30)]
ends = np.array([climb.log_likelihood for climb in climbs])
stuck = ends < ends.max() - 10
for climb, is_stuck in zip(climbs, stuck, strict=True):
    plt.plot(climb.history, color="C1" if is_stuck else "C0", linewidth=1)
plt.gca().set(xlabel="update", ylabel="log-likelihood", ylim=(-2750, None))
plt.title(f"{stuck.sum()} of 30 starts (orange) end far below the best")
plt.show()

# %% [markdown]
r"""
Most starts fail; we picked the one in section 2 because it does not. Are the orange climbs on
hilltops, or on plateaus? To find out, give each 1,000 more updates, however little they gain
(`tol=None`). The picture shows the best of those that are still stuck.
"""

# %%
longer = [baum_welch(x, climbs[i].model, max_iter=1000, tol=None) for i in np.flatnonzero(stuck)]
still_stuck = [climb for climb in longer if climb.log_likelihood < ends.max() - 10]
print(f"{len(longer) - len(still_stuck)} reached the top, and {len(still_stuck)} are still stuck")
trapped = max(still_stuck, key=lambda climb: climb.log_likelihood).model
plots.plot_matrices(trapped)

# %% [markdown]
r"""
Patience rescues some, but not most. In this model one state does the work of two dice, and the
other two share the third die. No small change fixes that, and its level curve alone would look like
success. The remedy is **restarts**: climb several hills, and keep the highest.

### Exercise 4: restarts

Run `baum_welch(x, model)` for each `model` in the list `starts`, and return the winning fit itself.
Think about which number tells you the winner: is the best start also the best finish?
"""


# %%
def best_of_starts(x, starts):
    """Return the best of the fits, as `baum_welch` returned it."""
    # BEGIN SOLUTION
    fits = [baum_welch(x, start) for start in starts]
    return max(fits, key=lambda fit: fit.log_likelihood)
    # END SOLUTION


check(best_of_starts)

# %% [markdown]
r"""
Given a number of states in place of a model, the library makes its own restarts.
"""

# %%
print(f"best of our 30: {ends.max():.1f}   baum_welch(x, 3): {baum_welch(x, 3).log_likelihood:.1f}")

# %% [markdown]
r"""
## 4. How many states?

A model with more states can copy one with fewer, by never using the spare ones, so the likelihood
of the **training** data, on which it was fitted, always votes for more. Past the true number, the
extra states only memorise noise. This is **overfitting**, and it shows on **held-out** data, which
the fit never saw. We fit 1 to 6 states, and print each model's log-likelihood on the training rolls
and on 1,500 fresh ones.

One precaution: what never occurs in training gets probability 0, and if it then occurs in the fresh
rolls, their log-likelihood is minus infinity. So we add a small **pseudocount**, 0.1, to every
count before dividing.
"""

# %%
fresh = truth.sample(1500, seed=1).symbols
sizes = range(1, 7)
models = [baum_welch(x, n, pseudocount=0.1).model for n in sizes]
for name, data in (("training rolls", x), ("fresh rolls", fresh)):
    scores = np.array([model.log_likelihood(data) for model in models])
    print(f"{name:15}", "  ".join(f"{n}: {s:.0f}" for n, s in zip(sizes, scores, strict=True)))

# %% [markdown]
r"""
On fresh rolls, three states do best. When data are too scarce to hold any out, charge for each
**free parameter** instead: each number in the tables that the fit can choose. With $p$ of them, two
common scores are

$$\text{AIC} = 2p - 2 \log P(x), \qquad \text{BIC} = p \log T - 2 \log P(x),$$

Akaike's and the Bayesian information criterion. For both, *lower* is better. Both formulas come
from theory that we skip. AIC charges 2 for a parameter and BIC $\log T$, which is 7.3 for our
rolls, so BIC prefers smaller models.

### Exercise 5: BIC

The work is in counting $p$. A row that must sum to 1 has one free number fewer than it has entries,
since the others fix the last. The start table is one such row. `log_likelihood` is $\log P(x)$, and
`n_steps` is $T$.
"""


# %%
def bic(log_likelihood, n_states, n_symbols, n_steps):
    """Return the BIC of an HMM with a start, a transition and an emission table."""
    # BEGIN SOLUTION
    free = (n_states - 1) + n_states * (n_states - 1) + n_states * (n_symbols - 1)
    return free * np.log(n_steps) - 2 * log_likelihood
    # END SOLUTION


check(bic)

# %% [markdown]
r"""
`select_states` fits each number of states, and works out its AIC, its BIC and a held-out score. For
the last it deals the data into five parts, and scores each under a fit to the other four
(*cross-validation*). The picture turns AIC and BIC upside down and halves them, to match the
log-likelihood. It shows how far each number of states falls short of the best, and rings each
criterion's choice. So 0 is the best, and all three choose 3 states. Below -10 the scale is
squeezed, to fit in the far worse scores of too few states.
"""

# %%
selection = select_states(x, range(1, 6))
plots.plot_selection(selection)

# %% [markdown]
r"""
## 5. Vowels, unaided

Now for real data. We take English text, keep only its letters and spaces, and ask for two states.
The model is told nothing else: to it, the 26 letters and the space are 27 arbitrary symbols.

The text is the first 30,000 characters of a *corpus*, a collection of sentences: the Penn Treebank
sample if you have it, and otherwise MASC, which comes with the library. Each of its words is paired
with a grammatical label, which we drop, and `re.findall` keeps the runs of letters. Given a string,
`baum_welch` takes each character for a symbol, and lists them in `.symbols` in the order of the
emission's columns. We call the state that is likelier to emit "e" the first.
"""

# %%
name = "treebank" if hmm_datasets.locate("treebank") else "masc"  # The full corpus, if you have it.
words = [word for sentence in read_corpus(name) for word, _ in sentence]
text = " ".join(re.findall("[a-z]+", " ".join(words).lower()))[:30_000]
print(f"{hmm_datasets.CATALOGUE[name].title}: {text[:70]}...")

letters = baum_welch(text, 2).model
alphabet = np.array(letters.symbols)
vowel = letters.emission[:, letters.symbols.index("e")].argmax()  # The state that prefers "e".
places = np.arange(len(alphabet))
plt.bar(places - 0.2, letters.emission[vowel], 0.4, label="first state")
plt.bar(places + 0.2, letters.emission[1 - vowel], 0.4, label="second state")
plt.xticks(places, np.char.replace(alphabet, " ", "_"))
plt.gca().set(xlabel="symbol (_ is the space)", ylabel="emission probability")
plt.legend()
plt.show()

preferred = alphabet[letters.emission[vowel] > letters.emission[1 - vowel]].tolist()
print("The first state prefers", preferred)
print("P(staying in each state) =", letters.transition.diagonal().round(2))

# %% tags=["claims"]
assert fit.log_likelihood > max(truth.log_likelihood(x), ends.max() - 1)
assert fit.model.emission[:, 0].argmax() == 2 and len(longer) / 2 < len(still_stuck) < len(longer)
by_die = trapped.emission.reshape(3, 3, 2).sum(axis=2)
assert sorted((by_die > 0.3).sum(axis=0)) == [1, 1, 2] and selection.best("aic").n_states == 3
assert fit.model.start.max() > 0.99 and stuck.any() and scores.argmax() == 2
assert selection.n_states == selection.best("bic").n_states == 3
assert set("aeiou ") <= set(preferred) <= set("aeiouh ")
assert letters.transition.diagonal().max() < 0.5

# %% [markdown]
r"""
One state took the vowels and the space, and the other the consonants, with "h" torn between them.
Unlike the dice, these states tend to *alternate*: each is kept for another step well under half of
the time. Baum-Welch was not looking for vowels. It looks for whatever best predicts the next
symbol, and in English spelling that is this split.

**To think about.** What would Baum-Welch do from a start in which all states have identical rows
and are equally likely? And from a start in which one transition is exactly 0?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** With identical states every posterior is $1 / N$, so every state gets the same counts
and they stay identical for ever: each just emits the overall frequencies. A start must be lopsided,
and the library refuses one that is not.

If $A_{ij} = 0$ then $\xi_t(i, j) = 0$ at every step, so the entry stays 0. That is a trap if it was
an accident, and a tool if it was not: lab 6 uses zeros to make a model run from left to right.
"""

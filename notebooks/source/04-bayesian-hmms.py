# %% [markdown]
r"""
# Lab 4: Bayesian HMMs

Baum-Welch returns one model, and sounds as sure after 20 steps as after 20,000. A Bayesian fit
returns a *distribution* over models, which says how much the data leave open.

**Goals.** In about an hour you will be able to

- describe doubt about a row of probabilities with a Dirichlet distribution;
- draw models from the posterior by Gibbs sampling, and check that it worked;
- approximate the posterior by variational Bayes;
- say what each method gets right, and what it costs.

You need filtering from lab 1 and expected counts from lab 3. As there, $A$ is the transition table,
$z_t$ the state and $x_t$ the symbol at step $t$.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import special, stats

from hmmcore import HMM, baum_welch, gibbs, plots, variational_bayes
from labkit import check, set_up

set_up()

# %% [markdown]
r"""
## 1. Doubt about a coin

Three tosses give three heads. Count-and-divide says that tails are impossible, which no one
believes. Treat $p = P(\text{heads})$ as unknown instead, with a **prior** distribution for what we
believed before the tosses. Bayes' rule gives the **posterior**, what we believe after them:

$$P(p \mid \text{tosses}) \propto P(\text{tosses} \mid p)\ P(p).$$

The sign $\propto$ means "up to a constant factor", which is fixed by making the total 1. With $h$
heads and $k$ tails, the first factor is $p^h (1-p)^k$. Choose a prior of the same form,
$p^{a-1} (1-p)^{b-1}$, called Beta$(a, b)$. Multiplying adds the exponents, so the posterior is
Beta$(a + h, b + k)$. The numbers $a$ and $b$ are **concentrations**, and act like tosses already
seen. Beta(1, 1) is flat. The picture starts from that prior. Its curves are *densities*: the area
under one, between two values of $p$, is the probability that $p$ lies between them.
"""

# %%
p = np.linspace(0, 1, 300)
for heads, tails in ((0, 0), (3, 0), (7, 3), (70, 30)):
    plt.plot(p, stats.beta.pdf(p, 1 + heads, 1 + tails), label=f"{heads} heads, {tails} tails")
plt.gca().set(xlabel="P(heads)", ylabel="posterior density")
plt.legend()
plt.show()

# %% [markdown]
r"""
For more than two outcomes the same distribution is called a **Dirichlet**. It has one concentration
for each outcome, the posterior is again *prior plus counts*, and its mean is the concentrations
divided by their sum. Every row of an HMM gets a Dirichlet of its own.

### Exercise 1: the posterior when the path is known

Every entry of the transition table has the same prior concentration, `prior`. Note what happens to
a state that was never left, where count-and-divide gives 0 / 0.
"""


# %%
def posterior_of_transitions(path, n_states, prior):
    """Return the posterior concentrations and the posterior mean, each of shape (N, N)."""
    # BEGIN SOLUTION
    concentrations = np.full((n_states, n_states), float(prior))
    for t in range(len(path) - 1):
        concentrations[path[t], path[t + 1]] += 1
    return concentrations, concentrations / concentrations.sum(axis=1, keepdims=True)
    # END SOLUTION


check(posterior_of_transitions)

# %% [markdown]
r"""
## 2. Gibbs sampling

With the path hidden, the posterior is a weighted sum of Dirichlets, with a term for each of the
$N^T$ paths ($N$ states, $T$ steps), and has no handy formula. But each half of the problem is easy
given the other, so **Gibbs sampling** takes turns:

1. Given the model, draw a path from $P(z \mid x)$.
2. Given that path, draw each row of the model from its Dirichlet, as in exercise 1.

One round is a *sweep*, and a run of sweeps is a *chain*. In the long run, the models that a chain
visits are draws from the exact posterior. The first sweeps still remember the start, so they are
thrown away as *burn-in*.

For step 1 we cannot draw each state from its own smoothed posterior, since neighbours depend on
each other. Instead, filter forward and **sample backward**. Let $f_t$ be the filtered posterior.
The last one, $f_{T-1}$, has seen all the data, so draw the last state from it. Once $z_{t+1} = j$
is fixed, later symbols say nothing more about $z_t$, so

$$P(z_t = i \mid z_{t+1} = j,\ x) \propto f_t(i)\, A_{ij}.$$

### Exercise 2: draw a path

`rng.choice(n, p=weights)` draws a number below `n`; the weights must sum to 1.
"""


# %%
def sample_path(filtered, transition, rng):
    """Return one path of T states, given the filtered posteriors, of shape (T, N)."""
    # BEGIN SOLUTION
    n_steps, n_states = filtered.shape
    path = np.zeros(n_steps, dtype=int)
    path[-1] = rng.choice(n_states, p=filtered[-1])
    for t in range(n_steps - 2, -1, -1):
        weights = filtered[t] * transition[:, path[t + 1]]
        path[t] = rng.choice(n_states, p=weights / weights.sum())
    return path
    # END SOLUTION


check(sample_path)

# %% [markdown]
r"""
Here is a model with two states and three symbols, and 25 paths drawn for the start of its data.
They agree where the evidence is strong, and differ over where a stay begins and ends.
"""

# %%
truth = HMM([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])
x = truth.sample(600, seed=1).symbols
plt.imshow(truth.sample_paths(x, 25)[:, :200], aspect="auto", interpolation="nearest")
plt.gca().set(xlabel="step", ylabel="draw", title="Paths from the posterior (dark: state 1)")
plt.show()

# %% [markdown]
r"""
Now we forget the model, and run four chains with a flat prior (every concentration is 1), and keep
2,000 draws from each. They start from Baum-Welch's answer, with its states put in the order of the
true ones so that we can compare. (A chain may swap the states' numbers at any time; the library
swaps them back.) The picture follows one entry, $A_{11}$, through the first 300 draws.
"""

# %%
point = baum_welch(x, 2).model
point = point.reorder(np.argsort(-point.emission[:, 0]).tolist()).replace(start=[0.5, 0.5])
sampled = gibbs(x, point, draws=2000, chains=4, prior=1.0)

stay = sampled.draws["transition"][:, :, 1, 1]  # By chain and draw: P(state 1 stays).
plt.plot(stay[:, :300].T, linewidth=0.7)
plt.gca().set(xlabel="sweep", ylabel="P(state 1 stays)", title="Four chains")
plt.show()
r_hat, worth = sampled.r_hat["transition"][1, 1], sampled.ess["transition"][1, 1]
print(f"R-hat {r_hat:.2f}; effective sample size {worth:.0f} of {stay.size}")

# %% [markdown]
r"""
Healthy chains wander over the same band. Two numbers sum up the picture:

- **R-hat** compares the spread of all chains together with the spread within each. It should be
  very near 1. Above about 1.01, run longer; far above, the chains are on different hills.
- Each draw resembles the one before. The **effective sample size** is the number of independent
  draws that they are worth. A few hundred are enough for most purposes.

Draws make any question easy: work out the answer for each, and look at the spread. A 90% **credible
interval** is the range that holds the middle 90% of those answers.

### Exercise 3: how long does a stay last?

A state that is left with probability $q$ at each step lasts $1 / q$ steps on average. Give a
credible interval for that mean stay. `np.quantile` will help.
"""


# %%
def stay_interval(transitions, state, level):
    """Return (low, high), given draws of shape (draws, N, N) and a level such as 0.9."""
    # BEGIN SOLUTION
    stays = 1 / (1 - transitions[:, state, state])
    tail = (1 - level) / 2
    return np.quantile(stays, [tail, 1 - tail])
    # END SOLUTION


check(stay_interval)

# %% [markdown]
r"""
## 3. Variational Bayes

Gibbs sampling took thousands of passes over the data. **Variational Bayes** takes about as many as
Baum-Welch, by pretending that our doubt about the model is independent of our doubt about the path.
The best approximation of that kind has one Dirichlet for each row, and comes from Baum-Welch's loop
with two changes:

1. The expected counts are not divided. They are added to the prior, to give concentrations $w$.
2. The next forward-backward pass uses, in place of each probability, the exponential of its mean
   logarithm under that Dirichlet:

$$\tilde A_{ij} = \exp\Big(\psi(w_{ij}) - \psi\big(\textstyle\sum_k w_{ik}\big)\Big).$$

$\psi$ (not lab 1's pointer) is the *digamma* function, `special.digamma`. All you need to know of
it is that $e^{\psi(w)} ≈ w - 1/2$ when $w$ is above 1, and nearly 0 when $w$ is small. So every
count pays a tax of a half, which a large count does not feel and a small one does not survive.

### Exercise 4: the weights

When it passes, try `[[0.2, 0.2], [2, 2], [200, 200]]`. All three rows have the same mean. What do
their weights add up to?
"""


# %%
def variational_weights(concentrations):
    """Return the weights for a table of concentrations, one Dirichlet to a row."""
    # BEGIN SOLUTION
    totals = concentrations.sum(axis=1, keepdims=True)
    return np.exp(special.digamma(concentrations) - special.digamma(totals))
    # END SOLUTION


check(variational_weights)

# %% [markdown] tags=["solution"]
r"""
The rows add up to 0.13, 0.87 and 0.999. The less is known about a state, the more every path
through it is marked down.
"""

# %% [markdown]
r"""
What rises at each update is now the **evidence lower bound**: a floor under $\log P(x)$, where
$P(x)$ is the likelihood averaged over all models by the prior.

## 4. Side by side

Both methods get the same data and the same prior. One entry of a Dirichlet has a Beta distribution,
so we can draw the variational answer as a curve over the histogram of the Gibbs draws.
"""

# %%
approximate = variational_bayes(x, point, prior=1.0)
leave, keep = approximate.posterior.transition[1]

p = np.linspace(0.7, 1, 300)
plt.hist(stay.ravel(), 50, range=(0.7, 1), density=True, alpha=0.5, label="Gibbs")
plt.plot(p, stats.beta.pdf(p, keep, leave), linewidth=2, label="variational")
plt.axvline(point.transition[1, 1], color="C2", label="Baum-Welch")
plt.axvline(truth.transition[1, 1], color="black", linestyle=":", label="truth")
plt.gca().set(xlabel="P(state 1 stays)", ylabel="posterior density")
plt.legend()
plt.show()

widths = {}
for name, result in (("Gibbs", sampled), ("variational", approximate)):
    interval = result.interval(0.9)["transition"]
    low, high = interval.low[1, 1], interval.high[1, 1]
    widths[name] = high - low
    print(f"{name:12} 90% interval: {low:.3f} to {high:.3f}")

# %% [markdown]
r"""
They agree on the centre, but the variational interval is too narrow. It treats the expected counts
as if they had been observed, and so leaves out the doubt about the path.

The tax has a use, though. Give both learners six states where two are enough. Baum-Welch finds work
for them all: the bars show each state's mean posterior over the steps. Under variational Bayes,
with its default prior of small concentrations, a state with few counts is marked down, gets fewer
still, and empties.
"""

# %%
longer = truth.sample(2000, seed=2).symbols
roomy = variational_bayes(longer, 6, max_iter=300)
shares = {
    "Baum-Welch": baum_welch(longer, 6).model.smooth(longer).mean(axis=0),
    "variational Bayes": roomy.occupancy,
}
for shift, (name, share) in zip((-0.2, 0.2), shares.items(), strict=True):
    plt.bar(np.arange(6) + shift, np.sort(share)[::-1], 0.4, label=name)
plt.gca().set(xlabel="state, busiest first", ylabel="share of the steps")
plt.legend()
plt.show()

# %%
plots.plot_matrices(roomy.model)

# %% tags=["claims"]
assert r_hat < 1.02 and worth > 200 and widths["variational"] < 0.9 * widths["Gibbs"]
assert abs(stay.mean() - approximate.model.transition[1, 1]) < 0.02
assert (roomy.occupancy > 0.01).sum() == 2 and shares["Baum-Welch"].min() > 0.01

# %% [markdown]
r"""
The two busy states are the true ones. The others have gone back to their prior, whose mean is the
same for every entry of a row, and nothing leads to them.

| | Returns | Passes over the data | Use it for |
|---|---|---|---|
| Baum-Welch | one model | tens to hundreds | plenty of data |
| Variational Bayes | an approximate posterior | tens to hundreds | an unknown number of states |
| Gibbs sampling | draws from the exact posterior | thousands | honest intervals |

**To think about.** If the two states emitted quite different symbols, with none in common, would
the variational interval still be too narrow? Change `truth` and see.
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** No. The symbols would give the path away, so there would be no doubt about it to leave
out. Both methods would return the posterior of exercise 1.
"""

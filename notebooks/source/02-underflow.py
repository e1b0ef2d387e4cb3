# %% [markdown]
r"""
# Lab 2: Underflow, scaling, and where scaling fails

The algorithms of lab 1 are exact on paper. On a computer they give nonsense after a thousand steps
or so, with no error message.

**Goals.** In about an hour you will be able to

- say when a product of probabilities will round to zero;
- prevent it by scaling, and say what the scale factors mean;
- build a sequence on which scaling gives the wrong answer;
- work with logarithms, which never fail in this way.

The notation is lab 1's: start $\pi$, transitions $A$, emissions $B$, states $z_t$, symbols $x_t$,
and $\alpha_t(j) = P(x_0, \dots, x_t,\ z_t = j)$. All logarithms are natural unless marked.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

from hmmcore import HMM
from labkit import check, set_up

set_up()

# %% [markdown]
r"""
## 1. The smallest number

A *float*, the computer's usual number, holds about 16 digits and a power of ten; `5e-324` is how
Python writes $5 × 10^{-324}$. Below $10^{-308}$ it starts to lose digits, and below $5 × 10^{-324}$
it becomes 0. This is **underflow**.
"""

# %%
for tosses in (10, 1000, 1074, 1075):
    print(f"{tosses:4} tosses of a fair coin: {0.5**tosses}")

# %% [markdown]
r"""
Each step of the forward algorithm multiplies by probabilities, so $\alpha$ shrinks at a steady
rate. The library keeps its logarithm, which lets us follow it below the range of a float. Here is
lab 1's magician. The picture shows the logarithm to base 10, so -400 means $10^{-400}$.
"""

# %%
magician = HMM([0.8, 0.2], [[0.9, 0.1], [0.2, 0.8]], [[0.5, 0.5], [0.9, 0.1]])
x = magician.sample(2000, seed=0).symbols
log_alpha = magician.forward(x).log
first_zero = np.argmax(np.exp(log_alpha).sum(axis=1) == 0)

plt.plot(log_alpha.max(axis=1) / np.log(10))
plt.axhspan(-600, -323.3, color="0.9")
plt.text(30, -380, "here a float is 0")
plt.gca().set(xlabel="step", ylabel="log10 of the larger alpha", ylim=(-600, 0))
plt.show()
print("All of alpha is 0 from step", first_zero)

# %% [markdown]
r"""
From there on the likelihood is 0 and every posterior is 0 / 0. Viterbi is worse: `argmax` of a row
of zeros is 0, so it calmly reports state 0. With more symbols the end comes sooner. If a typical
word has probability 1/1000, each takes 3 from the exponent, and a text underflows after 324 / 3 =
108 words.

## 2. Scaling

The cure is to divide each row by its sum as soon as you have it, and to remember the sum. Write
$\hat\alpha_t$ for the divided row and $c_t$ for the sum, the **scale factor**, and $u_t$ for the
row before it is divided:

$$u_t(j) = \Big(\sum_i \hat\alpha_{t-1}(i) A_{ij}\Big) B_{j x_t}, \qquad
c_t = \sum_j u_t(j), \qquad \hat\alpha_t(j) = u_t(j) / c_t.$$

At $t = 0$, $\pi_j$ stands in place of the bracket. Every piece has a meaning:

- $\hat\alpha_t$ is $\alpha_t$ divided by its sum: the filtered posterior of lab 1.
- The bracket is then the *prediction* of the state, $P(z_t = j \mid x_0, \dots, x_{t-1})$.
- So $c_t = P(x_t \mid x_0, \dots, x_{t-1})$: how well the model foresaw this symbol.

By the product rule, $P(x) = c_0 c_1 \cdots c_{T-1}$. That product would underflow too, so we add
logarithms: $\log P(x) = \sum_t \log c_t$.

### Exercise 1: the scaled forward algorithm

Change your `forward` from lab 1. The check includes a sequence of 2,000 steps.
"""


# %%
def scaled_forward(start, transition, emission, x):
    """Return the filtered posteriors, of shape (T, N), and log P(x)."""
    # BEGIN SOLUTION
    filtered, scales = np.zeros((len(x), len(start))), np.zeros(len(x))
    predicted = start
    for t, symbol in enumerate(x):
        row = predicted * emission[:, symbol]
        scales[t] = row.sum()
        filtered[t] = row / scales[t]
        predicted = filtered[t] @ transition
    return filtered, np.log(scales).sum()
    # END SOLUTION


check(scaled_forward)

# %% [markdown]
r"""
It is tempting to read $c_t$ as plain $P(x_t)$. The picture shows that it is not: the same symbol,
heads, gets a higher factor the longer the run of heads before it.
"""

# %%
tosses = "TTHHHHHHHHHTHHTT"
scales = magician.replace(symbols="HT").forward(tosses).scales
plt.bar(range(len(tosses)), scales, color=["C0" if toss == "H" else "C1" for toss in tosses])
plt.xticks(range(len(tosses)), tosses)
plt.ylabel("scale factor")
plt.show()

# %% [markdown]
r"""
The backward pass can use the same factors: divide row $t$ by $c_{t+1}$ as you go, to get
$\hat\beta_t$. Then $\hat\alpha_t$ has been divided by the factors up to $t$, and $\hat\beta_t$ by
all the later ones. Their product has been divided by $P(x)$, so it *is* the smoothed posterior. The
library keeps both tables as `.scaled`, and the factors as `.scales`.
"""

# %%
product = magician.forward(x).scaled * magician.backward(x).scaled
print("It is the smoothed posterior:", np.allclose(product, magician.smooth(x)))

# %% [markdown]
r"""
## 3. Where scaling fails

Scaling keeps the *sum* of a row at 1. It does nothing for an entry that is tiny beside the others.
Take a magician who picks one of two coins and never swaps. Coin 0 shows heads 90% of the time, and
coin 1 tails. The *odds* on coin 0 are its posterior divided by that of coin 1. Each head multiplies
them by 0.9 / 0.1 = 9, and each tail divides them by 9.

She tosses 400 heads and then 500 tails. There are more tails, so coin 1 is all but certain. With no
swaps, the scaled algorithm is only "multiply and divide":
"""

# %%
stubborn = HMM([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]])
x = np.repeat([0, 1], [400, 500])

beliefs = [stubborn.start]
for symbol in x:
    weights = beliefs[-1] * stubborn.emission[:, symbol]
    beliefs.append(weights / weights.sum())
print("scaling:", beliefs[-1])
print("truth:  ", stubborn.filter(x)[-1])

# %%
log_alpha = stubborn.forward(x).log
# np.logaddexp(a, b) is log(exp(a) + exp(b)): here, the logarithm of each row's sum.
exact = (log_alpha[:, 1] - np.logaddexp(*log_alpha.T)) / np.log(10)
scaled = np.array(beliefs)[1:, 1]
lost = np.argmax(scaled == 0)
plt.plot(exact, label="true")
plt.plot(np.log10(scaled[:lost]), "--", linewidth=3, label="scaled")
plt.plot(lost, exact[lost], "X", color="C3", markersize=10, label="rounded to 0, for good")
plt.gca().set(xlabel="step", ylabel="log10 P(coin 1 | tosses so far)")
plt.legend()
plt.show()

# %% tags=["claims"]
assert beliefs[-1][1] == 0 and stubborn.filter(x)[-1, 1] > 0.999
assert 1000 < first_zero < 2000 and np.all(np.diff(scales[2:11]) > 0)

# %% [markdown]
r"""
Coin 1 underflowed during the heads, and zero times anything is zero. The answer is certain, wrong,
and has no NaN ("not a number", the result of 0 / 0) to warn you. It takes a state that no other
state can refill, so look out for it wherever `transition` has zeros, as in the word models of lab
6.

### Exercise 2: fool it yourself

Return a sequence for `stubborn` that makes the opposite mistake: scaling must rule out coin 0 for
good, although coin 0 ends as the more probable. Work out the lengths from the factor of 9. How
short can it be?
"""


# %%
def fool_scaling():
    """Return an array of 0s (heads) and 1s (tails)."""
    # BEGIN SOLUTION
    # After n tails, coin 0 has about 9 ** -n. Under half the smallest float, that rounds to 0.
    n = int(np.ceil((np.log(2) - np.log(5e-324)) / np.log(9)))  # 340
    return np.repeat([1, 0], [n, n + 1])
    # END SOLUTION


check(fool_scaling)

# %% [markdown]
r"""
## 4. Logarithms

The safe way is to store the logarithm of *each* entry: $10^{-400}$ is then just $-921$, and a true
zero is `-np.inf`. Products become sums. That is all that Viterbi needs, since the largest number
also has the largest logarithm.

The forward algorithm also *adds* probabilities. Given their logarithms $v_i$, we want
$\log \sum_i e^{v_i}$, but $e^{v_i}$ underflows. So take the largest, $m$, out as a factor:

$$\log \sum_i e^{v_i} = m + \log \sum_i e^{v_i - m}.$$

One term is now exactly 1, and any term that still underflows was too small to matter beside it.

### Exercise 3: adding in log space

Mind the case in which every probability is 0.
"""


# %%
def log_sum_exp(values):
    """Return log(sum(exp(values))) for a 1-D array, without underflow."""
    # BEGIN SOLUTION
    largest = values.max()
    if largest == -np.inf:
        return -np.inf
    return largest + np.log(np.exp(values - largest).sum())
    # END SOLUTION


check(log_sum_exp)

# %% [markdown]
r"""
### Exercise 4: the forward algorithm in log space

Translate lab 1's recursion term by term, with your `log_sum_exp` for each state's sum. `np.log(0)`
gives `-inf`, which is what you want. The check includes the 400 heads and 500 tails.
"""


# %%
def log_forward(start, transition, emission, x):
    """Return log(alpha), of shape (T, N)."""
    # BEGIN SOLUTION
    log_transition, log_emission = np.log(transition), np.log(emission)
    log_alpha = np.zeros((len(x), len(start)))
    log_alpha[0] = np.log(start) + log_emission[:, x[0]]
    for t in range(1, len(x)):
        for j in range(len(start)):
            arriving = log_sum_exp(log_alpha[t - 1] + log_transition[:, j])
            log_alpha[t, j] = arriving + log_emission[j, x[t]]
    return log_alpha
    # END SOLUTION


check(log_forward)

# %% [markdown]
r"""
## 5. A cure that is not one

Many programs dodge zeros by adding a tiny number to every probability. That changes the model: what
was forbidden is now only expensive, and enough evidence will pay the price. Here we add $10^{-30}$,
and the magician who never swaps is found to have swapped.
"""

# %%
padded = stubborn.replace(transition=stubborn.transition + 1e-30)
for name, model in (("true model", stubborn), ("padded", padded)):
    swaps = np.count_nonzero(np.diff(model.viterbi(x).states))
    print(f"{name:10}  log P(x) = {model.log_likelihood(x):7.1f}, swaps on the best path: {swaps}")

# %% tags=["claims"]
assert swaps == 1

# %% [markdown]
r"""
| Method | Cost of a step | Fails when |
|---|---|---|
| Plain | $N^2$ multiplications | the sequence is long |
| Scaled | the same, and $N$ divisions | a state falls below $10^{-308}$ and later matters |
| Logarithms | $N^2$ exponentials, each far slower | never, by underflow |

`hmmcore` scales, keeps track of whether underflow could have changed the answer, and if so works in
logarithms. That is why it gave the truth above.

**To think about.** The magician of section 1 can always swap. Why is scaling safe for her, however
long the show?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** Every transition is at least 0.1, so whatever the belief, each coin is predicted with
probability at least 0.1. Every emission is at least 0.1 too, so no filtered probability can fall
below 0.01. A state is refilled at each step, long before it could underflow.
"""

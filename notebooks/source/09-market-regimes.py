# %% [markdown]
r"""
# Lab 9: Market regimes

Markets have calm years and wild months. No one announces which it is, so the **regime** is a hidden
state. We will infer it from prices, and find out what it can and cannot forecast.

**Goals.** In about an hour you will be able to

- turn prices into symbols;
- forecast tomorrow from the filter, and score the forecast honestly;
- turn a forecast into a measure of risk;
- spot a result that has peeked at the future.

You need filtering and smoothing from lab 1, scale factors from lab 2, and Baum-Welch from lab 3.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import hmm_datasets
from applications.market import Bins, RegimeModel, backtest, log_returns, plot_backtest, read_prices
from hmmcore import OnlineFilter, fit_supervised
from labkit import check, plot_scores, set_up

set_up()

# %% [markdown]
r"""
## 1. From prices to symbols

A price is a poor symbol, since next year's may be one that has never occurred. What repeats is the
*change*. The day's **return** is $r_t = 100 \log(\text{price}_t / \text{price}_{t-1})$, which is
nearly the change in percent, and adds up over days.

The prices are those of the S&P 500, an index of American shares, if you have them, and otherwise of
a barrel of WTI (West Texas Intermediate) crude oil. We train on the years before 2005 and test on
the rest. Time series are never shuffled: the test must come after the training, as it would in
life.
"""

# %%
name = "sp500" if hmm_datasets.locate("sp500") else "wti"  # The share index, if you have it.
title = {"sp500": "S&P 500", "wti": "WTI crude oil"}[name]
prices = read_prices(hmm_datasets.locate(name))  # A pandas Series: values with dates.
dated = log_returns(prices)
dates, returns = dated.index, dated.to_numpy()
n_train = np.sum(dates.year < 2005)

_, (top, bottom) = plt.subplots(2, sharex=True, figsize=(9, 4))
top.plot(prices, linewidth=0.8)
top.set(title=title, ylabel="price")
bottom.plot(dates, returns, linewidth=0.4)
bottom.set(ylabel="return, %")
plt.show()

for label, values in (("return", returns), ("size of the return", np.abs(returns))):
    print(f"Correlation of today's {label} with tomorrow's: ", end="")
    print(f"{np.corrcoef(values[:-1], values[1:])[0, 1]:.2f}")

# %% [markdown]
r"""
A *correlation* runs from -1 to 1, and is near 0 if one number is no guide to the other. So today
says almost nothing about tomorrow's *direction*, but large moves come in clusters. The typical size
of a move is called **volatility**, and that is what our states will capture.

We cut the returns into ten **bins**, whose numbers are the symbols. The cuts are *quantiles* of the
training returns: 1% of them fall below the first cut, 5% below the second, and so on. The outer
bins hold few days each, so that rare, large moves (the *tails*) get symbols of their own: that is
where calm and wild days differ most.
"""

# %%
bins = Bins.from_returns(returns[:n_train])
x = bins.encode(returns)
shares = np.bincount(x[:n_train]) / n_train
print("cuts:  ", bins.edges.round(1))
print("shares:", shares.round(2))

# %% [markdown]
r"""
## 2. Scoring a forecast

A forecast gives each of tomorrow's bins a probability. Its **log score** is the logarithm of the
probability that it gave to the bin that came, averaged over the test days. Higher is better, and no
bluff pays: on average the best score goes to the true probabilities.

The naive forecast is the same every day: the shares above. The next idea is a visible Markov chain,
in which today's bin is the state. We count it with `fit_supervised`, by giving the bins as both the
symbols and the states.
"""

# %%
scores = {}


def record(step, given):
    """Score the probabilities that were given to what came on each test day."""
    scores[step] = np.log(given).mean()
    print(f"{step}: {scores[step]:.4f}")


record("independent days", shares[x[n_train:]])
chain = fit_supervised(x[:n_train], x[:n_train], pseudocount=1).transition
record("Markov chain of bins", chain[x[n_train - 1 : -1], x[n_train:]])

# %% [markdown]
r"""
## 3. Hidden regimes

The chain forgets everything but one day, and a wild month has many quiet days. An HMM's filter
gathers evidence over weeks. `RegimeModel` runs Baum-Welch on the symbols, and then names the states
by their volatility, since Baum-Welch numbers them at random. State 0 is then calm and state 1
turbulent. A state that is left with probability $q$ each day has a mean stay of $1 / q$ days.
"""

# %%
model = RegimeModel.train(prices[:"2004"])
print("mean stay in days:", model.hmm.expected_durations().round())
plt.bar(np.arange(10) - 0.2, model.hmm.emission[0], 0.4, label="calm")
plt.bar(np.arange(10) + 0.2, model.hmm.emission[1], 0.4, label="turbulent")
plt.gca().set(xlabel="bin, from the worst losses to the best gains", ylabel="emission probability")
plt.xticks(range(10))
plt.legend()
plt.show()

# %% [markdown]
r"""
The turbulent state favours *both* tails. These are not "down" and "up" markets.

On the evening before day $t$ we have $f_{t-1}$, the filtered posterior of the regime. Move it one
day on with the transitions $A$, and then mix the regimes' emissions $B$:

$$P(x_t = k \mid x_0, \dots, x_{t-1}) = \sum_j \Big(\sum_i f_{t-1}(i)\, A_{ij}\Big) B_{jk}.$$

### Exercise 1: each day's forecast

Row $t$ of your result is the forecast *for* day $t$, so it must not use `filtered[t]`. For day 0,
`start` takes the place of the bracket.
"""


# %%
def forecasts(filtered, start, transition, emission):
    """Return an array of shape (T, V), given the filtered posteriors, of shape (T, N)."""
    # BEGIN SOLUTION
    regimes = np.vstack([start, filtered[:-1] @ transition])
    return regimes @ emission
    # END SOLUTION


check(forecasts)

# %% [markdown]
r"""
The probability given to the bin that came is the scale factor of lab 2, so the forward pass scores
the model for us.
"""

# %%
record("2 regimes", model.hmm.forward(x).scales[n_train:])
for n in (3, 4):
    record(f"{n} regimes", RegimeModel.train(prices[:"2004"], n).hmm.forward(x).scales[n_train:])
plot_scores(scores, "log score on the test days", ".3f")

# %% [markdown]
r"""
Hidden states beat the visible chain, and more than two help further, since volatility really comes
in shades. The gains look small, but they are per day: 0.05 a day, over a year of 250 trading days,
makes its returns over $e^{12}$ times as probable. We keep two regimes below, because they are easy
to read.

## 4. How much might I lose?

The 5% **value at risk** is the loss that tomorrow will exceed with probability 5%. Our forecast is
over bins, and we need it over returns. So we share each bin's probability equally among the
training returns that fell in that bin. Then we walk up from the worst return, adding their
probabilities, and stop at the first at which the total reaches 5%.

### Exercise 2: value at risk

`bins[i]` is the bin of `returns[i]`, and `np.bincount(bins)` counts the returns in each bin. Report
the loss as a positive number.
"""


# %%
def value_at_risk(forecast, returns, bins, level):
    """Return the value at risk, given the probability of each bin and a level such as 0.05."""
    # BEGIN SOLUTION
    weights = (forecast / np.bincount(bins))[bins]
    order = np.argsort(returns)
    reached = np.cumsum(weights[order]) >= level
    return -returns[order][reached.argmax()]
    # END SOLUTION


check(value_at_risk)

# %% [markdown]
r"""
## 5. The trap

Why not sell when the market is turbulent, and buy back when it is calm? Here is that strategy on
the test years, with no trading costs, from two signals: the smoothed posterior of each day, and the
filtered one of the evening before. `OnlineFilter` filters one day at a time, as a trader would.
"""

# %%
online = OnlineFilter(model.hmm)
last_night = np.zeros(len(x))
for t, symbol in enumerate(x):
    last_night[t] = online.probabilities[1]
    online.update(symbol)
signals = {"smoothed": model.hmm.smooth(x)[:, 1], "filtered": last_night}

plt.plot(dates[n_train:], returns[n_train:].cumsum(), color="0.6", label="always invested")
earned = {}
for label, turbulent in signals.items():
    earned[label] = np.where(turbulent > 0.5, 0, returns)[n_train:]
    plt.plot(dates[n_train:], earned[label].cumsum(), linewidth=1, label=label)
plt.ylabel("sum of returns, %")
plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
r"""
The smoothed strategy is a marvel, and no one could have followed it. The smoother has read the
future, so it leaves *before* each storm. This is **look-ahead bias**. It is easy to let in: even
today's *filtered* posterior has seen today's return, and so must not decide today's holding.

### Exercise 3: an honest strategy

`turbulent[t]` is the filtered probability on the evening of day $t$. Hold the asset on the next day
unless it is above 0.5; a day out of the market earns 0. You hold it on day 0. Subtract `cost` on
each day on which your holding differs from the day before.
"""


# %%
def strategy_returns(returns, turbulent, cost):
    """Return what the strategy earns on each day."""
    # BEGIN SOLUTION
    held = np.append(True, turbulent[:-1] <= 0.5)
    traded = np.append(False, held[1:] != held[:-1])
    return returns * held - cost * traded
    # END SOLUTION


check(strategy_returns)

# %% [markdown]
r"""
## 6. Walking forward

A real user would also refit as data arrive. `backtest` refits the bins and the model each January,
forecasts each day from earlier days alone, and charges for trades. It also widens the value at risk
after each *breach* (a loss beyond it), and narrows it slowly otherwise.

We compare three things with a baseline: the log score; the share of days whose direction was
forecast rightly; and the *Sharpe ratio*, a strategy's yearly return divided by its volatility. Each
gain comes with a 95% interval, the range that chance leaves open, and one that includes 0 may be
luck.

The picture shows the price, shaded where turbulence was forecast; the returns, with the stricter 1%
value at risk and its breaches; and what 1 invested would have become.
"""

# %%
test = backtest(prices, test_from="2005")
for label, gain in (
    ("log score, against independent days", test.log_score_gain),
    ('direction, against "always up"', test.direction_gain),
    ("Sharpe ratio, against holding", test.sharpe_gain),
):
    print(f"{label:36} {gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f}): {gain.verdict}")
print(f"The 5% value at risk was breached on {test.breaches['var_5']:.1%} of the days.")
plot_backtest(test, title)

# %% tags=["claims"]
naive, visible, two, three, four = scores.values()
assert max(naive, visible) < two < min(three, four)
assert (model.hmm.emission[1] > model.hmm.emission[0])[[0, -1]].all()
totals = [each.sum() for each in earned.values()]
assert totals[0] > 50 + max(totals[1], returns[n_train:].sum())
assert test.log_score_gain.verdict == "better" and abs(test.breaches["var_5"] - 0.05) < 0.005
assert "better" not in (test.direction_gain.verdict, test.sharpe_gain.verdict)

# %% [markdown]
r"""
The model forecasts *risk* well. It shows no skill at direction, and no clear profit. (In the
picture, a "bp" or basis point is 0.01%.)

**To think about.** Suppose that we had cut the bins at the quantiles of *all* the returns, and
changed nothing else. Would that be look-ahead?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** Yes. The cuts would tell the model of 2004 how wild 2008 was going to be. Everything
that is learned from data belongs to the model, the preparation included, and must be learned from
the training days alone.
"""

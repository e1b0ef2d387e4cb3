# %% [markdown]
r"""
# Lab 9: Market regimes

Markets have calm years and wild months. No one announces which it is, so the **regime** is a hidden
state. We will infer it from prices, and find out what it can and cannot forecast.

**Goals.** In about an hour you will be able to

- turn prices into symbols;
- forecast tomorrow from the filter, and score the forecast honestly;
- turn a forecast into a measure of risk;
- afford many states by tying their tables to a few numbers;
- spot a result that has peeked at the future.

You need filtering and smoothing from lab 1, scale factors from lab 2, and Baum-Welch from lab 3.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np

import hmm_datasets
from applications.market import (
    Bins,
    Ladder,
    RegimeModel,
    backtest,
    forecast_risk,
    log_returns,
    plot_backtest,
    read_prices,
)
from hmmcore import OnlineFilter, fit_supervised
from labkit import check, plot_scores, set_up

set_up()

# %% [markdown]
r"""
## 1. From prices to symbols

A price is a poor symbol, since next year's may be one that has never occurred. What repeats is the
*change*. The day's **return** is $r_t = 100 \log(\text{price}_t / \text{price}_{t-1})$, which is
nearly the change in percent, and adds up over days.

The sample is the S&P 500, an index of American shares, if you have it, and otherwise the price of a
barrel of WTI (West Texas Intermediate) crude oil. **For prices of your own, change the next cell
and no other.** You need a year of days at the least, and ten are far better. The text describes
what happens on the sample; a short history may well not show it.
"""

# %% tags=["parameters"]
FILE = hmm_datasets.locate("sp500") or hmm_datasets.locate("wti")  # Or your own: "prices.csv".
OPTIONS = {}  # If the reader asks: {"column": "Close", "date_order": "dmy", "splits": "none"}.

# %% [markdown]
r"""
We train on the first 60% of the days, and test on the rest. Time series are never shuffled: the
test must come after the training, as it would in life.
"""

# %%
prices = read_prices(FILE, **OPTIONS)  # A pandas Series: values with dates.
dated = log_returns(prices)
dates, returns = dated.index, dated.to_numpy()
n_train = len(returns) * 3 // 5
past = prices.iloc[: n_train + 1]  # The prices that give the training returns.
print(f"{len(returns):,} returns; the test begins on {dates[n_train]:%Y-%m-%d}")

_, (top, bottom) = plt.subplots(2, sharex=True, figsize=(9, 4))
top.plot(prices, linewidth=0.8)
top.set(ylabel="price")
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
n_bins = len(bins.edges) + 1  # Fewer than ten if many returns are equal.
shares = np.bincount(x[:n_train], minlength=n_bins) / n_train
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
chain = fit_supervised(x[:n_train], x[:n_train], states=n_bins, pseudocount=1).transition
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
model = RegimeModel.train(past)
print("mean stay in days:", model.hmm.expected_durations().round())
plt.bar(np.arange(n_bins) - 0.2, model.hmm.emission[0], 0.4, label="calm")
plt.bar(np.arange(n_bins) + 0.2, model.hmm.emission[1], 0.4, label="turbulent")
plt.gca().set(xlabel="bin, from the worst losses to the best gains", ylabel="emission probability")
plt.xticks(range(n_bins))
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
    record(f"{n} regimes", RegimeModel.train(past, n).hmm.forward(x).scales[n_train:])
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
## 5. A ladder of volatility

Regimes describe the past well, but they make poor forecasts of risk in a crisis. Two states give
two levels of volatility, and the higher is only the average of all the wild days in training. We
would like twenty levels, up to some that have hardly been seen. But twenty free states have over
500 numbers to learn, and a state that training never visits learns nothing.

So we **tie** the tables: we work out all their entries from a few numbers. The states are the rungs
of a **ladder**. Each rung's volatility is a fixed multiple of the one below, and its emission row
is one bell-like curve, stretched to that width. Each day, volatility moves at most one rung.

### Exercise 3: the ladder's transitions

From each rung, move down one with probability `down`, up one with probability `up`, and otherwise
stay. Rung 0 is the lowest. A move that would leave the ladder stays where it is.
"""


# %%
def ladder_transitions(n_rungs, down, up):
    """Return the transition table, of shape (n_rungs, n_rungs)."""
    # BEGIN SOLUTION
    moves = down * np.eye(n_rungs, k=-1) + up * np.eye(n_rungs, k=1)
    return moves + np.diag(1 - moves.sum(axis=1))
    # END SOLUTION


check(ladder_transitions)

# %% [markdown]
r"""
The library's `Ladder` adds two things. Volatility is pulled back towards its usual rung. And the
day's return has a say in the move, since in shares a fall tends to raise volatility; so a state is
a rung together with its move. Seven numbers give all the tables. Count-and-divide cannot keep such
ties, so a general optimiser climbs the likelihood instead.

It is still a plain HMM, with the same filter. The picture compares what the two models expected of
each test day, on the evening before.
"""

# %%
ladder = Ladder.fit(dated.iloc[:n_train])
print(
    f"{ladder.hmm.n_states} states, {ladder.hmm.n_symbols} bins, {len(ladder.parameters)} numbers"
)
print(f"The rungs run from {ladder.volatilities[0]:.2f} to {ladder.volatilities[-1]:.1f}% a day.")

# Each regime's mean squared return in training, mixed by the forecast of tomorrow's regime.
weights = model.hmm.smooth(x[:n_train])
variances = returns[:n_train] ** 2 @ weights / weights.sum(axis=0)
expected = {
    "2 regimes": np.sqrt(model.hmm.filter(x) @ model.hmm.transition @ variances)[n_train - 1 : -1],
    "ladder": ladder.forecasts(returns).deviation()[n_train:-1],
}
plt.plot(dates[n_train:], np.abs(returns[n_train:]), ".", color="0.8", markersize=2, label="move")
for label, volatility in expected.items():
    plt.plot(dates[n_train:], volatility, linewidth=1, label=label)
plt.ylabel("volatility, % a day")
plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

risk = forecast_risk(prices, level=5)
print(f"The 5% value at risk for the day after the last is {risk.lower.value_at_risk:.1f}%.")

# %% [markdown]
r"""
The regimes hit a ceiling, where the ladder goes on climbing with the moves.

## 6. The trap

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
On the sample the smoothed strategy is a marvel, and no one could have followed it. The smoother has
read the future, so it leaves *before* each storm. This is **look-ahead bias**. It is easy to let
in: even today's *filtered* posterior has seen today's return, and so must not decide today's
holding.

### Exercise 4: an honest strategy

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
## 7. Walking forward

A real user would also refit as data arrive. `backtest` refits the regimes and the ladder each year,
forecasts each day from earlier days alone, and charges for trades. Its value at risk is the
ladder's, widened after each *breach* (a loss beyond it) and narrowed slowly otherwise.

We compare three things with a baseline: each model's log score; the share of days whose direction
was forecast rightly; and the *Sharpe ratio*, a strategy's yearly return divided by its volatility.
Each gain comes with a 95% interval, the range that chance leaves open, and one that includes 0 may
be luck.

The picture shows the price, shaded where turbulence was forecast; the returns, with the stricter 1%
value at risk and its breaches; and what 1 invested would have become.
"""

# %%
test = backtest(prices, test_from=dates[n_train])
for label, gain in (
    ("regimes, against independent days", test.log_score_gain),
    ("ladder, against independent days", test.risk_log_score_gain),
    ('direction, against "always up"', test.direction_gain),
    ("Sharpe ratio, against holding", test.sharpe_gain),
):
    if gain:  # An interest rate cannot be held, and so has no Sharpe ratio.
        print(f"{label:36} {gain.value:+.3f} ({gain.low:+.3f} to {gain.high:+.3f}): {gain.verdict}")
print(f"The 5% value at risk was breached on {test.breaches['var_5']:.1%} of the days.")
plot_backtest(test)

# %% tags=["claims"]
naive, visible, two, three, four = scores.values()
assert max(naive, visible) < two < min(three, four)
assert (model.hmm.emission[1] > model.hmm.emission[0])[[0, -1]].all()
totals = [each.sum() for each in earned.values()]
assert totals[0] > 50 + max(totals[1], returns[n_train:].sum())
assert test.log_score_gain.verdict == "better" and abs(test.breaches["var_5"] - 0.05) < 0.01
assert test.risk_log_score > test.log_score
assert expected["ladder"].max() > 1.5 * expected["2 regimes"].max()
assert "better" not in (test.direction_gain.verdict, test.sharpe_gain.verdict)

# %% [markdown]
r"""
On the sample, both models forecast *risk*, and the ladder does it better. There is no skill at
direction, and no clear profit. (In the picture, a "bp" or basis point is 0.01%.)

**To think about.** Suppose that we had cut the bins at the quantiles of *all* the returns, and
changed nothing else. Would that be look-ahead?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** Yes. The cuts would tell the model how wild the test years were going to be. Everything
that is learned from data belongs to the model, the preparation included, and must be learned from
the training days alone.
"""

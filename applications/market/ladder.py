"""The volatility ladder: a discrete HMM whose tables all follow from seven numbers.

Volatility stands on one of 22 rungs. Each period it draws a return, and then moves down a rung,
stays, or moves up; the return has a say in which. A state is a rung together with its move, and a
symbol is the return's bin. An unchanged price is taken for a period without trade, which is no
step of the chain: holidays that were filled in and halts must not pass for calm.

A break, such as the end of a currency peg, is too rare to learn from, so only the forecasts allow
for one: volatility may leap to any rung, and if the top rung is too low, the ladder is stretched.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import ndtr, softmax

from applications.market.mixtures import Mixtures
from applications.market.prices import TRADING_DAYS, Period
from applications.market.symbols import Bins
from hmmcore import HMM, expected_counts
from hmmcore.support import Floats

RUNGS = np.arange(-8, 14)  # Counted from the usual one. A crisis lies further off than a lull.
MOVES = np.array([-1, 0, 1])
RUNG_RATIO = 1.22  # Of one rung's volatility to the next lower one's.
# Where each rung's moves lead, as (rungs, moves) indices. A move off the ladder stays on its end.
_NEXT_RUNG = np.clip(np.arange(len(RUNGS))[:, None] + MOVES, 0, len(RUNGS) - 1)
_STEPS_TO = np.eye(len(RUNGS))[_NEXT_RUNG.ravel()]  # The same, as (states, rungs) probabilities.
_FIRST_RUNG = softmax(-((RUNGS / 3) ** 2) / 2)  # A history starts within a few rungs of the usual.
LEAP = 1e-8  # The chance of a break in one period. So small, it takes a few wild returns to show.
STRETCH_SAMPLE = 10  # The median of so many returns follows a break, and ignores a crash.

# Values are in units of `Ladder.scale`, and spaced finely near zero and by ratio in the tails.
_HALF_BINS = np.sinh(np.linspace(-4.16, 4.16, 103)) / 2
_EDGES, _MIDDLES = _HALF_BINS[2:-1:2], _HALF_BINS[1::2]  # Of the 51 bins.
_POINTS = np.sinh(np.linspace(-8, 8, 2049)) / 2  # Where a forecast's distribution is tabulated.
_SUM_POINTS, _SUM_REACH = 8192, 40  # The same for a sum of returns: evenly, to so many deviations.
_MAX_TAIL = 1.5  # Prices that move by a tick at a time would otherwise drive it up without end.
_FLOOR = 1e-10  # No return and no move is impossible.
_DEVIATION_PER_SIZE = 1.45  # Of typical returns. Their mean size is less swayed by one leap.
_IDLE_SAMPLE = 250  # Ticks shrink and trade grows, so only recent returns tell how often.
_STEP = 1e-5  # Of the central differences of the tables, in deviations of the prior.
_TOLERANCE = 1e-4  # Of the gradient. It fixes a value at risk to about five digits.


class Parameters(NamedTuple):
    """The ladder's seven numbers. Any real values make a valid model.

    Attributes:
        log_volatility: Of the usual rung, in units of the ladder's scale.
        drift: The mean return, in the same units.
        log_tail: How heavy the tails of a return are, on any one rung.
        skew: Below zero, large falls are likelier than large rises.
        log_reversion: How strongly volatility is pulled back to the usual rung.
        leverage: How far a shock of one deviation pushes volatility; below zero, falls raise it.
        log_unrest: How much volatility moves by chance.
    """

    log_volatility: float
    drift: float
    log_tail: float
    skew: float
    log_reversion: float
    leverage: float
    log_unrest: float


# Independent normal priors for daily returns. A calm decade says little of how long a crisis
# lasts, so reversion is held the most firmly.
PRIOR_MEAN = Parameters(-0.2, 0.02, -0.9, -0.1, -4.4, -0.25, -0.9)
PRIOR_DEVIATION = Parameters(0.3, 0.03, 0.3, 0.3, 0.2, 0.22, 0.25)
# Roughly what one return tells of each, in units of its prior: the optimiser's first curvature.
_INFORMATION = np.array([0.004, 0.003, 0.004, 0.012, 0.0002, 0.012, 0.004])


@dataclass(frozen=True, eq=False)
class Ladder:
    """The model of risk. `forecast_risk` fits and applies one.

    Attributes:
        parameters: The seven numbers.
        scale: A typical standard deviation of the training returns.
        period: The time between the training prices.
        idle: The probability that the price does not change.
    """

    parameters: Parameters
    scale: float
    period: Period
    idle: float = 0.0

    @classmethod
    def fit(cls, returns: pd.Series, threads: int | None = None) -> "Ladder":
        """Find the most probable parameters for returns by date, which must not all be zero."""
        period = Period.of(returns.index)
        moved = returns[returns != 0]
        idle = float((returns.tail(_IDLE_SAMPLE) == 0).sum() / (_IDLE_SAMPLE + 1))
        scale = _DEVIATION_PER_SIZE * float(moved.abs().mean())
        symbols = Bins(scale * _EDGES).encode(moved)
        mean, deviation = _prior(period)

        def ladder(scores: Floats) -> "Ladder":  # Each counts deviations from the prior's mean.
            return cls(Parameters(*(mean + deviation * scores).tolist()), scale, period, idle)

        def cost(scores: Floats) -> tuple[float, Floats]:
            # Fisher's identity: the likelihood has the gradient of EM's objective, so one pass
            # over the data serves all seven numbers.
            counts = expected_counts(ladder(scores).hmm, symbols, threads=threads)

            def objective(nearby: Floats) -> float:
                return float(np.vdot(counts.emission[0], np.log(ladder(nearby)._outcomes())))

            steps = _STEP * np.eye(len(scores))
            slope = np.array([objective(scores + s) - objective(scores - s) for s in steps])
            surprise = float(scores @ scores) / 2 - counts.log_likelihood
            return surprise, scores - slope / (2 * _STEP)

        options = {"gtol": _TOLERANCE, "hess_inv0": np.diag(1 / (1 + len(moved) * _INFORMATION))}
        return ladder(minimize(cost, 0 * mean, jac=True, method="BFGS", options=options).x)

    @property
    def bins(self) -> Bins:
        """What turns a return into a symbol of `hmm`."""
        return Bins(self.scale * _EDGES)

    @property
    def volatilities(self) -> Floats:
        """The standard deviation of a change in price on each rung, lowest first."""
        return np.asarray(self.scale * np.exp(self.parameters.log_volatility) * RUNG_RATIO**RUNGS)

    @property
    def tail(self) -> float:
        """The weight of the tails: 1/δ of Johnson's SU distribution, and near 0 for a normal."""
        return float(_MAX_TAIL * np.tanh(np.exp(self.parameters.log_tail) / _MAX_TAIL))

    @cached_property
    def hmm(self) -> HMM:
        """The plain model of the bins. State `3 * rung + move` moves down, not at all, or up."""
        return self._chain(_STEPS_TO)

    def cdf(self, values: Floats) -> Floats:
        """Return the (rungs, values) probability of a return below each value."""
        return np.asarray((1 - self.idle) * ndtr(self._shocks(values)) + self.idle * (values > 0))

    def forecasts(self, returns: Floats, threads: int | None = None) -> Mixtures:
        """Forecast each return from those before it, and lastly the one that is yet to come."""
        moved = returns != 0
        stretches = self._stretches(returns[moved])
        symbols = self.bins.encode(returns[moved] / stretches[:-1])
        leads_to = (1 - LEAP) * _STEPS_TO + LEAP / len(RUNGS)
        filtered = self._chain(leads_to).filter(symbols, threads=threads)
        rungs = np.vstack([_FIRST_RUNG, filtered @ leads_to])
        steps = np.append(0, moved.cumsum())  # That the chain has taken before each return.
        points = self.scale * _POINTS
        return Mixtures(rungs[steps], points, self.cdf(points), stretches[steps])

    def totals(self, rungs: Floats, horizon: int, stretch: float = 1.0) -> Mixtures:
        """Forecast the sum of the next 1, 2, ... `horizon` returns, from the first one's rung.

        Nothing is simulated. Adding returns multiplies their Fourier transforms, and each
        transform is carried along the move that goes with it.
        """
        deviation = max(self.scale, np.sqrt(rungs @ self.volatilities**2)) * np.sqrt(horizon)
        width = 2 * _SUM_REACH * deviation / _SUM_POINTS
        edges = width * (np.arange(_SUM_POINTS + 1) - _SUM_POINTS / 2 - 0.5)
        moves = self._moves()[..., self.bins.encode(edges[1:] - width / 2)]
        masses = (1 - self.idle) * self._masses(edges[1:-1])[:, None] * moves
        transforms = np.fft.rfft(np.fft.ifftshift(masses, axes=-1))

        # Each rung's share of the transform of the sum so far, which starts as that of zero.
        by_rung, sums = rungs[:, None] * np.ones_like(transforms[:, 0]), []
        for _ in range(horizon):
            before, by_rung = by_rung, self.idle * by_rung
            for (rung, move), following in np.ndenumerate(_NEXT_RUNG):
                by_rung[following] += before[rung] * transforms[rung, move]
            sums.append(np.fft.fftshift(np.fft.irfft(by_rung.sum(axis=0))))
        cdf = np.pad(np.cumsum(sums, axis=1), ((0, 0), (1, 0)))
        return Mixtures(np.eye(horizon), edges, cdf, np.full(horizon, stretch))

    def _chain(self, leads_to: Floats) -> HMM:
        """Return the HMM whose states lead to the next rung with these (states, rungs) chances."""
        outcomes = self._outcomes()
        moves = outcomes.sum(axis=2)  # Each rung draws its move afresh.
        return HMM(
            (_FIRST_RUNG[:, None] * moves).ravel(),
            (leads_to[..., None] * moves).reshape(moves.size, -1),
            (outcomes / moves[..., None]).reshape(moves.size, -1),
        )

    def _stretches(self, returns: Floats) -> Floats:
        """Return the factor on every rung before each return, and after the last.

        It is one, unless the latest returns would leave no rung to spare above them.
        """
        sizes = pd.Series(np.abs(returns)).rolling(STRETCH_SAMPLE).median().to_numpy()
        return np.append(1.0, np.fmax(_DEVIATION_PER_SIZE * sizes / self.volatilities[-2], 1))

    def _shocks(self, values: Floats) -> Floats:
        """Return the (rungs, values) normal scores of returns.

        A return is sinh(tail × shock + skew), shifted and scaled: Johnson's SU distribution.
        """
        tail, skew = self.tail, self.parameters.skew
        stretch = np.exp(tail**2)
        mean = np.sqrt(stretch) * np.sinh(skew)
        deviation = np.sqrt((stretch - 1) * (stretch * np.cosh(2 * skew) + 1) / 2)
        standard = (values - self.scale * self.parameters.drift) / self.volatilities[:, None]
        return np.asarray((np.arcsinh(mean + deviation * standard) - skew) / tail)

    def _masses(self, edges: Floats) -> Floats:
        """Return the (rungs, intervals) probability of a change between edges, and beyond them."""
        return np.asarray(np.diff(ndtr(self._shocks(edges)), prepend=0, append=1))

    def _moves(self) -> Floats:
        """Return the (rungs, moves, bins) probability of each move, given the rung and the bin."""
        pull = -np.exp(self.parameters.log_reversion) * RUNGS[:, None]
        aim = pull + self.parameters.leverage * self._shocks(self.scale * _MIDDLES)
        misses = (MOVES[:, None] - aim[:, None]) / np.exp(self.parameters.log_unrest)
        return _floored(softmax(-(misses**2) / 2, axis=1))

    def _outcomes(self) -> Floats:
        """Return the (rungs, moves, bins) probability of each move and bin, given the rung."""
        bins = _floored(self._masses(self.bins.edges))
        return self._moves() * bins[:, None]


def _floored(probabilities: Floats) -> Floats:
    return np.asarray((probabilities + _FLOOR) / (1 + _FLOOR * probabilities.shape[1]))


def _prior(period: Period) -> tuple[Floats, Floats]:
    """Return the prior's means and deviations. A longer period drifts and reverts further."""
    root = np.sqrt(TRADING_DAYS / period.per_year)
    mean = PRIOR_MEAN._replace(
        drift=PRIOR_MEAN.drift * root, log_reversion=PRIOR_MEAN.log_reversion + np.log(root)
    )
    return np.array(mean), np.array(PRIOR_DEVIATION._replace(drift=PRIOR_DEVIATION.drift * root))

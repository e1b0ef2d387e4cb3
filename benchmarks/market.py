"""Walk-forward forecasts of returns: the regime model beside statsmodels, hmmlearn and arch."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from arch import arch_model
from arch.data import nasdaq
from hmmlearn.hmm import GaussianHMM
from scipy import stats
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

import hmm_datasets
from applications.market import Bins, backtest, log_returns, read_prices
from applications.market.forecast import LEVELS
from applications.market.model import STAY
from applications.market.prices import TRADING_DAYS
from applications.market.strategy import mean_difference
from benchmarks import harness
from hmmcore import HMM, Likelihoods

METHOD = """
## Market regimes

Returns are 100 × the log change in price. Every model is refitted each January to all earlier
returns, and forecasts each day from the days before it. The log score is the mean log probability
given to the bin that the return fell in; the ten bins are cut at the training quantiles 1, 5, 15,
30, 50, 70, 85, 95 and 99%. Higher is better. Its difference from our two-regime model comes with a
95% block-bootstrap interval. A switch is the most volatile regime's forecast probability crossing
one half. Our value at risk is corrected by its own past breaches and the peers' is not, so our
uncorrected rates stand in brackets. hmmlearn gets one sticky start, and its fitted models are
filtered by `hmmcore`, since it has no filter. Times are for the whole walk in one process, without
imports. `python -m benchmarks.market` repeats this.
"""


@dataclass(frozen=True)
class Forecast:
    """A peer's forecasts of the test days: their distribution function, and which are turbulent."""

    cdf: Callable[[np.ndarray], np.ndarray]  # From one point a day to one probability a day.
    turbulent: np.ndarray | bool = False


def mixture(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> Forecast:
    """Return the forecast of a mixture of normal distributions, with weights for each day."""

    def cdf(points: np.ndarray) -> np.ndarray:
        return (weights * stats.norm.cdf(points[:, None], means, np.sqrt(variances))).sum(axis=1)

    return Forecast(cdf, weights[:, variances.argmax()] > 0.5)


def markov_regression(returns: np.ndarray, trained: int) -> Forecast:
    model = partial(MarkovRegression, k_regimes=2, switching_variance=True)
    params = model(returns[:trained]).fit(return_params=True)
    weights = model(returns).filter(params, cov_type="none").predicted_marginal_probabilities
    return mixture(weights[trained:], params[2:4], params[4:6])


def gaussian_hmm(returns: np.ndarray, trained: int, regimes: int) -> Forecast:
    model = GaussianHMM(regimes, n_iter=300, tol=1e-3, init_params="", implementation="scaling")
    model.startprob_ = np.full(regimes, 1 / regimes)
    model.transmat_ = np.where(np.eye(regimes), STAY, (1 - STAY) / (regimes - 1))
    model.means_ = np.zeros((regimes, 1))
    model.covars_ = returns[:trained].var() * np.geomspace(0.4, 2.5, regimes)[:, None]
    model.fit(returns[:trained, None])
    means, variances = model.means_.ravel(), model.covars_.ravel()
    densities = Likelihoods(stats.norm.logpdf(returns[:, None], means, variances**0.5), log=True)
    filtered = HMM(model.startprob_, model.transmat_).filter(densities)
    return mixture(filtered[trained - 1 : -1] @ model.transmat_, means, variances)


def garch(returns: np.ndarray, trained: int) -> Forecast:
    fit = arch_model(returns, dist="t").fit(last_obs=trained, disp="off")
    variances = fit.forecast(start=trained - 1).variance.to_numpy()[:-1, 0]
    mean, freedom = fit.params["mu"], fit.params["nu"]
    scale = np.sqrt(variances * (freedom - 2) / freedom)
    return Forecast(lambda points: stats.t.cdf(points, freedom, mean, scale))


STATSMODELS = "statsmodels `MarkovRegression`, 2 regimes"
PEERS = {
    STATSMODELS: markov_regression,
    "hmmlearn `GaussianHMM`, 2 regimes": partial(gaussian_hmm, regimes=2),
    "hmmlearn `GaussianHMM`, 4 regimes": partial(gaussian_hmm, regimes=4),
    "arch GARCH(1,1), t errors": garch,
}


def walk(
    peer: Callable[[np.ndarray, int], Forecast], returns: pd.Series, year: int
) -> pd.DataFrame:
    """Run a peer through the protocol; return each day's log score, rank and regime."""
    years = []
    for tested in range(year, returns.index[-1].year + 1):
        known, trained = returns[: str(tested)].to_numpy(), len(returns[: str(tested - 1)])
        forecast, outcome = peer(known, trained), known[trained:]
        bins = Bins.from_returns(known[:trained])
        edges, fell_in = np.concatenate([[-np.inf], bins.edges, [np.inf]]), bins.encode(outcome)
        probability = forecast.cdf(edges[fell_in + 1]) - forecast.cdf(edges[fell_in])
        columns = {"log_score": np.log(probability), "rank": forecast.cdf(outcome)}
        years.append(pd.DataFrame(columns).assign(turbulent=forecast.turbulent))
    return pd.concat(years)


def compare(title: str, prices: pd.Series, year: int) -> str:
    """Return the table for one series, tested from January of `year`."""
    ours = backtest(prices, str(year))

    def score(scores: pd.Series) -> list[str]:
        gain = mean_difference(scores, ours.days["log_score"], seed=0)
        interval = f"{gain.value:+.4f} ({gain.low:+.4f} to {gain.high:+.4f})"
        return [f"{scores.mean():.4f}", interval if gain.value else ""]

    rows = [["Independent returns", *score(ours.days["baseline_log_score"]), "", "", "", ""]]
    seconds = {}
    for regimes, bins in ((2, 10), (4, 14)):
        job = partial(backtest, prices, str(year), regimes, bins)
        test, seconds[regimes] = job(), harness.best_of(job, 2, warm_up=False)
        rates = [f"{test.breaches[n]:.2%} ({test.uncalibrated_breaches[n]:.2%})" for n in LEVELS]
        name, switches = f"**Ours, {regimes} regimes, {bins} bins**", test.switches_per_year
        took = harness.duration(seconds[regimes])
        rows.append([name, *score(test.days["log_score"]), f"{switches:.1f}", *rates, took])
    for name, peer in PEERS.items():
        begin = time.perf_counter()
        days = walk(peer, log_returns(prices), year)
        seconds[name] = time.perf_counter() - begin
        changes = np.count_nonzero(np.diff(days["turbulent"])) * TRADING_DAYS / len(days)
        rates = [f"{(days['rank'] < level).mean():.2%}" for level in LEVELS.values()]
        took = harness.duration(seconds[name])
        rows.append(
            [name, *score(days["log_score"]), f"{changes:.1f}" if changes else "", *rates, took]
        )

    with TemporaryDirectory() as folder:
        prices.to_csv(file := Path(folder, "prices.csv"))
        command = [*harness.HMM, "market", "backtest", file, "--test-from", year]
        whole = harness.run_process(command, repeats=2).seconds
    header = [
        "Model",
        "Log score",
        "Difference",
        "Switches a year",
        "1% breached",
        "5% breached",
        "Time",
    ]
    return (
        f"### {title}: trained from {prices.index[0].year}, tested {year} to "
        f"{prices.index[-1]:%Y-%m-%d} ({len(ours.days):,} days)\n\n"
        f"{harness.table(header, rows)}\n\n"
        f"The two-regime backtest is {seconds[STATSMODELS] / seconds[2]:.0f}× faster than "
        f"statsmodels. `hmm market backtest` takes {harness.duration(whole)}, start-up included."
    )


def main() -> None:
    harness.parser(__doc__).parse_args()
    warnings.simplefilter("ignore")  # The peers' optimisers remark on many of their steps.
    sections = [METHOD + harness.machine("statsmodels", "hmmlearn", "arch")]
    if file := hmm_datasets.locate("sp500"):
        sections.append(compare("S&P 500", read_prices(file).loc["1990":"2022"], 2000))
    else:
        sections.append("The S&P 500 was not on disk; `hmm demo market --download` fetches it.")
    sections.append(compare("NASDAQ Composite, from arch", nasdaq.load()["Adj Close"], 2009))
    oil = read_prices(hmm_datasets.embedded("wti"))
    sections.append(compare("WTI crude oil, on which settings were tried", oil, 1996))
    harness.publish("market", "\n\n".join(sections))


if __name__ == "__main__":
    main()

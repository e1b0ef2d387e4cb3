"""Walk-forward forecasts: the ladder and the regimes beside statsmodels, hmmlearn and arch."""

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
from applications.market import (
    Backtest,
    Bins,
    Coverage,
    RegimeModel,
    backtest,
    log_returns,
    read_prices,
)
from applications.market.bootstrap import mean_difference
from applications.market.model import STAY
from applications.market.prices import TRADING_DAYS
from applications.market.walk import ladder_forecasts
from benchmarks import harness
from hmmcore import HMM, Likelihoods

METHOD = """
## Market regimes and risk

Returns are 100 × the log change in price. Every model is refitted each year, and forecasts each day
from the days before it. The ladder is fitted to the last 3,750 returns, and the others to all
earlier ones. The log score is the mean log probability given to the bin that the return fell in;
the ten bins are cut at the training quantiles 1, 5, 15, 30, 50, 70, 85, 95 and 99%. Higher is
better. Differences come with a 95% block-bootstrap interval.

The 1% value at risk is judged by its rate of breaches, the most in any 250 days, Christoffersen's
test of independence and the quantile loss (× 100; lower is better). The ladder's is corrected by
its own past breaches and the peers' is not, so its uncorrected rate stands in brackets.

The ladder's form, prior and window were chosen on other series: eleven US shares, a basket of
twenty, and five factor funds (from skfolio), and Kenneth French's monthly factors. These overlap
the S&P 500 in time and in members, so they are not independent of it. Its answer to a break was
chosen on synthetic prices and on those shares. The ladder's outline came from a prototype that was
scored on the three series below. The regimes' settings and the correction's rate were tried on WTI.

A switch is the most volatile regime's forecast probability crossing one half. hmmlearn gets one
sticky start, and its fitted models are filtered by `hmmcore`, since it has no filter. Times are for
one model's whole walk, without imports. `python -m benchmarks.market` repeats this.
"""


@dataclass(frozen=True)
class Forecast:
    """A peer's forecasts of the test days: their distribution, regime and value at risk."""

    cdf: Callable[[np.ndarray], np.ndarray]  # From one point a day to one probability a day.
    turbulent: np.ndarray | bool = False
    var_1: np.ndarray | float = np.nan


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


def garch(returns: np.ndarray, trained: int, **form: object) -> Forecast:
    fit = arch_model(returns, **form).fit(last_obs=trained, disp="off")
    deviations = np.sqrt(fit.forecast(start=trained - 1).variance.to_numpy()[:-1, 0])
    errors, mean = fit.model.distribution, fit.params["mu"]
    shape = fit.params.to_numpy()[-errors.num_params :]
    return Forecast(
        lambda points: errors.cdf((points - mean) / deviations, shape),
        var_1=-mean - deviations * errors.ppf(0.01, shape),
    )


def our_regimes(prices: pd.Series, year: int, regimes: int, bins: int) -> None:
    """Do the regime model's share of a backtest."""
    for tested in range(year, prices.index[-1].year + 1):
        RegimeModel.train(prices[: str(tested - 1)], regimes, bins).forecasts(prices[: str(tested)])


RISK_PEERS = {
    "arch GARCH(1,1), t errors": partial(garch, dist="t"),
    "arch GJR-GARCH, t errors": partial(garch, o=1, dist="t"),
    "arch EGARCH, skewed t errors": partial(garch, vol="EGARCH", o=1, dist="skewt"),
}
REGIME_PEERS = {
    "statsmodels `MarkovRegression`, 2 regimes": markov_regression,
    "hmmlearn `GaussianHMM`, 2 regimes": partial(gaussian_hmm, regimes=2),
    "hmmlearn `GaussianHMM`, 4 regimes": partial(gaussian_hmm, regimes=4),
}
FAR = 1e4  # Stands for an infinite return, which arch's skewed t does not take.


def walk(
    peer: Callable[[np.ndarray, int], Forecast], returns: pd.Series, year: int
) -> tuple[pd.DataFrame, str]:
    """Run a peer through the protocol; return its record by date, and the time that it took."""
    years, begin = [], time.perf_counter()
    for tested in range(year, returns.index[-1].year + 1):
        known, trained = returns[: str(tested)].to_numpy(), len(returns[: str(tested - 1)])
        forecast = peer(known, trained)
        low, high = Bins.from_returns(known[:trained]).bounds(known[trained:]).clip(-FAR, FAR).T
        columns = {
            "log_score": np.log(forecast.cdf(high) - forecast.cdf(low)),
            "turbulent": forecast.turbulent,
            "var_1": forecast.var_1,
        }
        years.append(pd.DataFrame(columns, returns.loc[str(tested)].index))
    return pd.concat(years), harness.duration(time.perf_counter() - begin)


def score(scores: pd.Series, ours: pd.Series) -> list[str]:
    gain = mean_difference(scores, ours, seed=0)
    interval = f"{gain.value:+.4f} ({gain.low:+.4f} to {gain.high:+.4f})"
    return [f"{scores.mean():.4f}", interval if gain.value else ""]


def risk_table(test: Backtest, returns: pd.Series, year: int) -> str:
    def tests(record: Coverage, aside: str = "") -> list[str]:
        loss, p = f"{100 * record.quantile_loss:.3f}", f"{record.independence_p:.3f}"
        return [f"{record.rate:.2%}{aside}", str(record.worst_250), p, loss]

    ours, first = test.days["risk_log_score"], len(returns) - len(test.days)
    seconds = harness.best_of(lambda: list(ladder_forecasts(returns, first)), 1, warm_up=False)
    uncorrected = f" ({test.uncalibrated_breaches['var_1']:.2%})"
    record = tests(test.coverage["var_1"], uncorrected)
    rows = [["**Ladder**", *score(ours, ours), *record, harness.duration(seconds)]]
    for name, peer in RISK_PEERS.items():
        days, took = walk(peer, returns, year)
        record = tests(Coverage.of(test.days["return"], days["var_1"], 0.01))
        rows.append([name, *score(days["log_score"], ours), *record, took])
    simple = tests(test.baseline_coverage["var_1"])
    rows.append(["Quantile of the last 250 days", "", "", *simple, ""])
    judged = ["1% breached", "Most in 250", "Independence p", "Quantile loss"]
    return harness.table(["Risk", "Log score", "Difference", *judged, "Time"], rows)


def regime_table(test: Backtest, prices: pd.Series, year: int) -> str:
    ours = test.days["log_score"]
    rows = [["Independent returns", *score(test.days["baseline_log_score"], ours), "", ""]]
    for regimes, bins in ((2, 10), (4, 14)):
        each = test if regimes == 2 else backtest(prices, str(year), regimes, bins)
        seconds = harness.best_of(partial(our_regimes, prices, year, regimes, bins), 2)
        name, switches = f"**Ours, {regimes} regimes, {bins} bins**", each.switches_per_year
        cells = [f"{switches:.1f}", harness.duration(seconds)]
        rows.append([name, *score(each.days["log_score"], ours), *cells])
    for name, peer in REGIME_PEERS.items():
        days, took = walk(peer, log_returns(prices), year)
        switches = np.count_nonzero(np.diff(days["turbulent"])) * TRADING_DAYS / len(days)
        rows.append([name, *score(days["log_score"], ours), f"{switches:.1f}", took])
    return harness.table(["Regimes", "Log score", "Difference", "Switches a year", "Time"], rows)


def command_times(prices: pd.Series, year: int) -> str:
    times = []
    with TemporaryDirectory() as folder:
        prices.to_csv(file := Path(folder, "prices.csv"))
        for name, *more in (["risk"], ["regimes"], ["backtest", "--test-from", year]):
            run = harness.run_process([*harness.HMM, "market", name, file, *more], repeats=2)
            times.append(f"`{name}` {harness.duration(run.seconds)}")
    return f"The commands, start-up included: {', '.join(times)}."


def compare(title: str, prices: pd.Series, year: int) -> str:
    """Return the section for one series, tested from January of `year`."""
    test = backtest(prices, str(year))
    parts = [
        f"### {title}: trained from {prices.index[0].year}, tested {year} to "
        f"{prices.index[-1]:%Y-%m-%d} ({len(test.days):,} days)",
        risk_table(test, log_returns(prices), year),
        regime_table(test, prices, year),
        command_times(prices, year),
    ]
    return "\n\n".join(parts)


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
    sections.append(compare("WTI crude oil", oil, 1996))
    harness.publish("market", "\n\n".join(sections))


if __name__ == "__main__":
    main()

"""The market demo: the last regime and risk, and a backtest, on the S&P 500 or else on oil."""

import hmm_datasets
from applications.demo_result import DemoResult, Illustration, Score
from applications.market.evaluate import Backtest, backtest
from applications.market.history import find_regimes
from applications.market.plot import plot_backtest, plot_risk
from applications.market.read import read_prices
from applications.market.risk import forecast_risk
from applications.market.yahoo import DownloadError, fetch_prices
from applications.reading import about
from hmmcore.support import atomic_write

TRAIN_FROM, TEST_FROM = "1990", "2000"
HORIZON = 10
_SIMPLE = "(the last 250 days' quantile)"
TERMS = {
    "regime": "A lasting level of volatility, calm or turbulent. It says nothing of direction.",
    "1% value at risk": "The loss that should be exceeded on only one day in a hundred.",
    "breach": "A day on which the loss exceeded the value at risk.",
    "expected shortfall": "The mean loss on such days.",
    "log score": "The mean log of the probability that a forecast gave to what happened.",
    "drawdown": "The fall from an earlier peak.",
}


def run(download: bool = False) -> DemoResult:
    """Forecast each day from 2000 on. `download` fetches the S&P 500 if it is not on disk."""
    if download and not hmm_datasets.locate("sp500"):
        _download_index()
    if file := hmm_datasets.locate("sp500"):
        dataset, title, data = "sp500", "S&P 500", "S&P 500 daily closes"
    else:
        dataset, title = "wti", "WTI crude oil"
        data = "WTI crude oil daily prices (embedded sample)"
        file = hmm_datasets.embedded(dataset)
    prices = read_prices(file).loc[TRAIN_FROM:]
    with about(str(file)):
        test = backtest(prices, TEST_FROM)
        today, risk = find_regimes(prices).today, forecast_risk(prices, horizon=HORIZON)
    record = test.coverage["var_1"]
    sound = (record.rate_verdict, record.independence_verdict) == ("as expected", "independent")
    remark = "These are regimes of volatility, not bull and bear markets."
    if test.sharpe_gain:
        change = test.sharpe_gain.judged("+.2f")
        remark += f" Against buy and hold, staying out changes the Sharpe ratio by {change}."
    return DemoResult(
        title="Market regimes and risk",
        question="Is the market calm or turbulent, and how much might it lose tomorrow?",
        answer=(
            f"At its last close, on {today.date:%Y-%m-%d}, the market was {today.regime}, with a "
            f"1% chance of losing over {today.var_1:.1f}% the next day; since {TEST_FROM} such "
            f"limits were passed on {record.rate:.2%} of days, which "
            f"{'is good: it passes' if sound else 'is poor: it fails one of'} the two usual tests."
        ),
        data=f"{data}, {prices.index[0].year} to {prices.index[-1].year}",
        credit=hmm_datasets.CATALOGUE[dataset].credit,
        method=(
            "Two regimes describe the history, and a ladder of 22 volatilities forecasts the risk. "
            f"Each of the {len(test.days):,} days from {TEST_FROM} on is forecast from earlier "
            "days alone, with a new fit every year."
        ),
        scores=_scores(test),
        figures={
            "regime": today.regime,
            "var_1": today.var_1,
            "risk_log_score": test.risk_log_score,
            "log_score": test.log_score,
            "baseline_log_score": test.baseline_log_score,
            **{f"{name}_breaches": rate for name, rate in test.breaches.items()},
            "direction_accuracy": test.direction_accuracy,
            "always_up_accuracy": test.always_up_accuracy,
            "switches_per_year": test.switches_per_year,
            "test_days": len(test.days),
        },
        pictures=[
            Illustration(
                "market-risk",
                plot_risk(risk, title),
                f"The last months of {title}, and how far it might move in {HORIZON} days more.",
            ),
            Illustration(
                "market-regimes",
                plot_backtest(test, title),
                f"{title}, shaded where turbulence was forecast the evening before; the 1% value "
                "at risk and its breaches; and the worth of staying out of turbulent markets.",
            ),
        ],
        notes=[remark],
        terms=TERMS,
    )


def _scores(test: Backtest) -> list[Score]:
    ours, simple = test.coverage["var_1"], test.baseline_coverage["var_1"]
    independent = f"{test.baseline_log_score:.4f} (independent returns)"
    scores = [
        Score("Ladder's log score (higher is better)", f"{test.risk_log_score:.4f}", independent),
        Score("Two regimes' log score", f"{test.log_score:.4f}", independent),
        Score("1% value at risk breached", f"{ours.rate:.2%}", f"{simple.rate:.2%} {_SIMPLE}"),
        Score("Most breaches in 250 days", str(ours.worst_250), f"{simple.worst_250} {_SIMPLE}"),
        Score(
            "Next day's direction",
            f"{test.direction_accuracy:.1%}",
            f'{test.always_up_accuracy:.1%} ("always up")',
        ),
    ]
    if test.strategy and test.buy_and_hold:
        held = f"{test.buy_and_hold.max_drawdown:.0%} (buy and hold)"
        measure = "Worst drawdown, in cash when turbulent"
        scores.append(Score(measure, f"{test.strategy.max_drawdown:.0%}", held))
    return scores


def _download_index() -> None:
    file = hmm_datasets.location("sp500")
    try:
        prices = fetch_prices("^GSPC")
    except DownloadError as error:
        raise DownloadError(
            f"{error}. To supply the S&P 500 by hand, save its dates and closes as {file}"
        ) from error
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(file) as stream:
        stream.write(prices.rename("adjusted close").to_csv(lineterminator="\n"))

"""The market demo: a walk-forward test on the S&P 500, or else on the embedded oil prices."""

import hmm_datasets
from applications.demo_result import DemoResult, Illustration, Score
from applications.market.evaluate import backtest
from applications.market.plot import plot_backtest
from applications.market.read import read_prices
from applications.market.write import judge, write_days
from applications.market.yahoo import DownloadError, fetch_prices
from applications.reading import about

TRAIN_FROM, TEST_FROM = "1990", "2000"


def run(download: bool = False) -> DemoResult:
    """Forecast each day from 2000 on. `download` fetches the S&P 500 if it is not on disk."""
    if download and not hmm_datasets.locate("sp500"):
        _download_index()
    if file := hmm_datasets.locate("sp500"):
        dataset, title, data = "sp500", "S&P 500", "S&P 500 daily closes"
    else:
        dataset, title, data = (
            "wti",
            "WTI crude oil",
            "WTI crude oil daily prices (embedded sample)",
        )
        file = hmm_datasets.embedded(dataset)
    prices = read_prices(file).loc[TRAIN_FROM:]
    with about(str(file)):
        test = backtest(prices, TEST_FROM)

    scores = [
        Score(
            "Log score (higher is better)",
            f"{test.log_score:.4f}",
            f"{test.baseline_log_score:.4f} (independent returns)",
        ),
        Score("1% value at risk breached", f"{test.breaches['var_1']:.2%}", "1% (the aim)"),
        Score("5% value at risk breached", f"{test.breaches['var_5']:.2%}", "5% (the aim)"),
        Score(
            "Next day's direction",
            f"{test.direction_accuracy:.1%}",
            f'{test.always_up_accuracy:.1%} ("always up")',
        ),
        Score(
            "Worst drawdown, in cash when turbulent",
            f"{test.strategy.max_drawdown:.0%}",
            f"{test.buy_and_hold.max_drawdown:.0%} (buy and hold)",
        ),
    ]
    caption = (
        f"{title}, shaded where turbulence was forecast the evening before; the 1% value at risk "
        "and its breaches; and the worth of staying out of turbulent markets."
    )
    return DemoResult(
        title="Market regimes",
        question="Is the market calm or turbulent, and how much might it lose tomorrow?",
        data=f"{data}, {prices.index[0].year} to {prices.index[-1].year}",
        credit=hmm_datasets.CATALOGUE[dataset].credit,
        method=(
            f"Two regimes over ten bins of daily return. Each of the {len(test.days):,} days from "
            f"{TEST_FROM} on is forecast from earlier days alone, with a new fit every January."
        ),
        scores=scores,
        figures={
            "log_score": test.log_score,
            "baseline_log_score": test.baseline_log_score,
            **{f"{name}_breaches": rate for name, rate in test.breaches.items()},
            "direction_accuracy": test.direction_accuracy,
            "always_up_accuracy": test.always_up_accuracy,
            "switches_per_year": test.switches_per_year,
            "test_days": len(test.days),
        },
        pictures=[Illustration("market-regimes", plot_backtest(test, title), caption)],
        notes=[
            "These are regimes of volatility, not bull and bear markets. Against buy and hold, "
            f"staying out changes the Sharpe ratio by {judge(test.sharpe_gain, '+.2f')}."
        ],
    )


def _download_index() -> None:
    file = hmm_datasets.location("sp500")
    try:
        prices = fetch_prices("^GSPC")
    except DownloadError as error:
        raise DownloadError(
            f"{error}. To supply the S&P 500 by hand, save its dates and closes as {file}"
        ) from error
    file.parent.mkdir(parents=True, exist_ok=True)
    write_days(prices.to_frame("close"), file)

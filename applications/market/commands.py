"""The `hmm market` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from applications import options
from applications.reading import about, name_of
from applications.terminal import note, say_json
from hmmcore import InputError

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer(help="Find calm and turbulent regimes in a price history.", no_args_is_help=True)

File = Annotated[
    Path | None,
    typer.Argument(metavar="FILE", help="Dates and closing prices, as exported; - is stdin."),
]
Ticker = Annotated[
    str | None, typer.Option("--ticker", help="Download a Yahoo Finance ticker, such as ^GSPC.")
]
PriceColumn = Annotated[
    str | None, typer.Option("--column", help="The file's prices: a heading, number or ticker.")
]
DateOrder = Annotated[
    str | None, typer.Option("--date-order", help="dmy, mdy or ymd, if the dates are ambiguous.")
]
TimeZone = Annotated[
    str | None,
    typer.Option("--time-zone", help="The exchange's, if the file's times are in another."),
]
RegimeCount = Annotated[int, typer.Option("--regimes", help="Levels of volatility, from 2 to 8.")]
BinCount = Annotated[int, typer.Option("--bins", help="Bins for the returns, from 4 to 50.")]
Days = Annotated[Path | None, typer.Option("--output", "-o", help="Write a CSV row for each date.")]


@app.command("regimes")
def regimes_command(
    file: File = None,
    ticker: Ticker = None,
    column: PriceColumn = None,
    date_order: DateOrder = None,
    time_zone: TimeZone = None,
    regimes: RegimeCount = 2,
    bins: BinCount = 10,
    smooth: Annotated[
        bool, typer.Option("--smooth", help="Date the regimes with hindsight.")
    ] = False,
    whole_history: Annotated[
        bool, typer.Option("--all", help="List every spell, and not only the latest.")
    ] = False,
    seed: options.Seed = 0,
    output: Days = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Show today's regime, tomorrow's value at risk, and the history of regimes."""
    from applications.market import write
    from applications.market.history import find_regimes

    _check(file, regimes, bins, output, plot, json)
    source, prices = _prices(file, ticker, column, date_order, time_zone)
    with about(source):
        found = find_regimes(prices, regimes, bins, smooth, seed)
    if plot:
        from applications.market.plot import plot_regimes

        plot_regimes(found, Path(source).name).save(plot)
    _report_data(prices, found.days, output)
    if json:
        say_json(write.regimes_summary(found))
    elif str(output) != "-":
        write.say_regimes(found, source, whole_history)


@app.command("backtest")
def backtest_command(
    file: File = None,
    ticker: Ticker = None,
    column: PriceColumn = None,
    date_order: DateOrder = None,
    time_zone: TimeZone = None,
    test_from: Annotated[
        str | None,
        typer.Option("--test-from", help="First date to forecast; by default after ten years."),
    ] = None,
    regimes: RegimeCount = 2,
    bins: BinCount = 10,
    cost: Annotated[float, typer.Option("--cost", help="Basis points for each trade.")] = 5.0,
    seed: options.Seed = 0,
    output: Days = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Test the forecasts walk-forward, each made from earlier prices alone."""
    from applications.market import write
    from applications.market.evaluate import backtest

    _check(file, regimes, bins, output, plot, json)
    source, prices = _prices(file, ticker, column, date_order, time_zone)
    with about(source):
        test = backtest(prices, test_from, regimes, bins, cost, seed)
    if plot:
        from applications.market.plot import plot_backtest

        plot_backtest(test, Path(source).name).save(plot)
    _report_data(prices, test.days, output)
    if json:
        say_json(write.backtest_summary(test))
    elif str(output) != "-":
        write.say_backtest(test, source)


def _check(
    file: Path | None, regimes: int, bins: int, output: Path | None, plot: Path | None, json: bool
) -> None:
    """Refuse bad options before anything is read or downloaded."""
    from applications.market.model import returns_needed

    returns_needed(regimes, bins)
    options.check_outputs([file], output, plot=plot)
    if json and str(output) == "-":
        raise InputError("--json and -o - cannot share standard output; give -o a file")


def _prices(
    file: Path | None,
    ticker: str | None,
    column: str | None,
    date_order: str | None,
    time_zone: str | None,
) -> tuple[str, "pd.Series"]:
    """Return what to call the prices, and the prices."""
    from applications.market import fetch_prices, read_prices

    if file is not None and ticker is None:
        return name_of(file), read_prices(file, column, date_order, time_zone)
    if ticker is None or file is not None:
        raise InputError("give either a file of prices or a --ticker, such as --ticker ^GSPC")
    if column or date_order or time_zone:
        raise InputError(
            "--column, --date-order and --time-zone describe a file, and not a --ticker"
        )
    prices = fetch_prices(ticker)
    return str(prices.name), prices.rename("adjusted close")


def _report_data(prices: "pd.Series", days: "pd.DataFrame", output: Path | None) -> None:
    """Say which prices were used and what is odd about them, and write the table of days."""
    from applications.market.write import cautions, write_days

    note(" ".join([f"Prices: {prices.name}.", *cautions(prices)]))
    if output:
        write_days(days, output)

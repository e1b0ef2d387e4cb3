"""The `hmm market` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from applications import market, options
from applications.reading import about, name_of
from applications.terminal import is_standard_output, note, say, say_json
from hmmcore import InputError

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer(help="Find the regimes and the risk in a price history.", no_args_is_help=True)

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
Values = Annotated[
    str | None,
    typer.Option("--values", help="prices, log-prices, rates, returns, percent or log-returns."),
]
Splits = Annotated[
    str | None,
    typer.Option("--splits", help="The dates of share splits, as DATE,DATE, or none."),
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
Model = Annotated[
    Path | None,
    typer.Option("--model", help="A model from `hmm market train`; by default, one is fitted."),
]


@app.command("regimes")
def regimes_command(
    context: typer.Context,
    file: File = None,
    ticker: Ticker = None,
    column: PriceColumn = None,
    values: Values = None,
    splits: Splits = None,
    date_order: DateOrder = None,
    time_zone: TimeZone = None,
    model: Model = None,
    regimes: RegimeCount = 2,
    bins: BinCount = 10,
    smooth: Annotated[
        bool, typer.Option("--smooth", help="Date the regimes with hindsight.")
    ] = False,
    whole_history: Annotated[
        bool, typer.Option("--all", help="List every spell, and not only the latest.")
    ] = False,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    output: options.Output = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Show today's regime, tomorrow's value at risk, and the history of regimes."""
    from applications.market import show, summary
    from applications.market.model import check_size

    if model:
        options.refuse_unused(context, "with --model", "--regimes", "--bins", "--seed")
    check_size(regimes, bins)
    options.check_outputs([file, model], output, plot=plot, json=json)
    saved = market.MarketModel.load(model) if model else None
    source, prices = _prices(context, file, ticker, column, date_order, time_zone, values, splits)
    with about(source):
        found = market.find_regimes(prices, regimes, bins, smooth, seed, saved, threads)
    if plot:
        market.plot_regimes(found, Path(source).name).save(plot)
    _write_rows(found.days, output)
    if json:
        say_json(summary.of_regimes(found))
    elif not is_standard_output(output):
        show.say_regimes(found, source, whole_history)


@app.command("risk")
def risk_command(
    context: typer.Context,
    file: File = None,
    ticker: Ticker = None,
    column: PriceColumn = None,
    values: Values = None,
    splits: Splits = None,
    date_order: DateOrder = None,
    time_zone: TimeZone = None,
    model: Model = None,
    level: Annotated[
        float, typer.Option("--level", help="Each tail's probability, in percent.")
    ] = 1.0,
    horizon: Annotated[int, typer.Option("--horizon", help="How many periods ahead.")] = 1,
    threads: options.Threads = None,
    output: options.Output = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Forecast the value at risk, expected shortfall and volatility, of falls and of rises."""
    from applications.market import show, summary
    from applications.market.risk import check_question

    check_question(level, horizon)
    options.check_outputs([file, model], output, plot=plot, json=json)
    saved = market.MarketModel.load(model) if model else None
    source, prices = _prices(context, file, ticker, column, date_order, time_zone, values, splits)
    with about(source):
        ladder = saved.ladder_for(prices) if saved else None
        risk = market.forecast_risk(prices, level, horizon, ladder, threads)
    if plot:
        market.plot_risk(risk, Path(source).name).save(plot)
    _write_rows(risk.ahead, output)
    if json:
        say_json(summary.of_risk(risk))
    elif not is_standard_output(output):
        show.say_risk(risk, source)


@app.command("backtest")
def backtest_command(
    context: typer.Context,
    file: File = None,
    ticker: Ticker = None,
    column: PriceColumn = None,
    values: Values = None,
    splits: Splits = None,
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
    threads: options.Threads = None,
    output: options.Output = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Test the forecasts walk-forward, each made from earlier prices alone."""
    from applications.market import show, summary
    from applications.market.model import check_size

    if values == "rates":
        options.refuse_unused(context, "with --values rates, which cannot be traded", "--cost")
    check_size(regimes, bins)
    options.check_outputs([file], output, plot=plot, json=json)
    source, prices = _prices(context, file, ticker, column, date_order, time_zone, values, splits)
    with about(source):
        test = market.backtest(prices, test_from, regimes, bins, cost, seed, threads)
    if plot:
        market.plot_backtest(test, Path(source).name).save(plot)
    _write_rows(test.days, output)
    if json:
        say_json(summary.of_backtest(test))
    elif not is_standard_output(output):
        show.say_backtest(test, source)


@app.command("train")
def train_command(
    context: typer.Context,
    output: options.SaveModel,
    file: File = None,
    ticker: Ticker = None,
    column: PriceColumn = None,
    values: Values = None,
    splits: Splits = None,
    date_order: DateOrder = None,
    time_zone: TimeZone = None,
    regimes: RegimeCount = 2,
    bins: BinCount = 10,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    json: options.Json = False,
) -> None:
    """Fit the regimes and the model of risk, and save them for later prices."""
    from applications.market import show, summary
    from applications.market.model import check_size

    check_size(regimes, bins)
    options.check_outputs([file], output, writes=[".hmm"])
    source, prices = _prices(context, file, ticker, column, date_order, time_zone, values, splits)
    with about(source):
        model = market.MarketModel.train(prices, regimes, bins, seed, threads)
    model.save(output)
    if json:
        say_json({"model": output, **summary.of_model(model, prices)})
    else:
        show.say_span(source, prices, model.regimes.period)
        show.say_model(model.regimes, model.unit)
        say(f"Saved the regimes and the model of risk to {output}.")


def _prices(
    context: typer.Context,
    file: Path | None,
    ticker: str | None,
    column: str | None,
    date_order: str | None,
    time_zone: str | None,
    values: str | None,
    splits: str | None,
) -> tuple[str, "pd.Series"]:
    """Return what to call the prices, and the prices; and say how they were read."""
    if values not in (None, "prices"):
        options.refuse_unused(context, f"with --values {values}", "--splits")
    if file is not None and ticker is None:
        options.check_inputs([file], "give a file of prices, or a --ticker to download")
        source = name_of(file)
        prices = market.read_prices(file, column, date_order, time_zone, values, splits)
    elif ticker is not None and file is None:
        of_files = ("--column", "--date-order", "--time-zone", "--splits")
        options.refuse_unused(context, "with --ticker", *of_files)
        prices = market.fetch_prices(ticker, values=values or "prices")
        source, prices = str(prices.name), prices.rename("adjusted close")
    else:
        raise InputError("give either a file of prices or a --ticker, such as --ticker ^GSPC")
    note(market.how_read(prices))
    return source, prices


def _write_rows(rows: "pd.DataFrame", output: Path | None) -> None:
    """Write a table at full precision."""
    if output:
        separator = "\t" if output.suffix.lower() == ".tsv" else ","
        with options.open_output(output) as stream:
            stream.write(rows.to_csv(sep=separator, date_format="%Y-%m-%d", lineterminator="\n"))

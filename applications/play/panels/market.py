"""The market panel."""

from applications.market import find_regimes, how_read, plot_regimes, read_prices
from applications.play.exchange import Answer, Form, Image, Table
from applications.reading import about
from applications.terminal import percent
from hmmcore import InputError

READING_OPTIONS = ("column", "date_order", "time_zone", "values", "splits")
PRICES, RATES = ("%", "100 × the change in log price"), (" bp", "the change in basis points")


def describe(form: Form) -> Answer:
    """Give today's regime and risk, and draw the history."""
    if (file := form.file("prices")) is None:
        raise InputError("there is no file of prices")
    prices = read_prices(file, **{name: form.text(name) or None for name in READING_OPTIONS})
    with about(str(file)):
        found = find_regimes(prices)
    today, period = found.today, found.model.period
    unit, measure = RATES if form.text("values") == "rates" else PRICES
    regimes = [
        (str(row.Index), f"{row.volatility:.1f}{unit}", f"{row.duration:,.0f}", f"{row.share:.0%}")
        for row in found.model.describe().itertuples()
    ]
    header = ["Regime", "Annual volatility", f"Mean stay, {period.name}s", "Share of time"]
    no_regimes = "By BIC, these regimes fit no better than independent returns do."
    return Answer(
        f"On {today.date:%Y-%m-%d}: {today.regime}, with probability {percent(today.probability)}",
        lines=[
            f"The next {period.name}'s fall has a 1% chance of exceeding {today.var_1:.2f}{unit}, "
            f"and a 5% chance of exceeding {today.var_5:.2f}{unit}.",
            *([no_regimes] if found.evidence < 0 else []),
        ],
        images=[Image.of(plot_regimes(found), "The history, shaded where it was turbulent.")],
        tables=[Table("The regimes", header, regimes)],
        notes=[f"A move is {measure}.", how_read(prices)],
    )

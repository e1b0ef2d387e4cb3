"""Walking forward: each model is refitted every year, and forecasts from earlier days alone."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from applications.market.correction import LEVELS, corrections, losses
from applications.market.mixtures import Mixtures
from applications.market.model import RegimeModel
from applications.market.prices import log_returns
from applications.market.refits import Track, refits
from applications.market.symbols import Bins
from hmmcore import InputError
from hmmcore.support import Floats, progress

# Calendar years for the first fit, and the least that they must leave to test, by preference.
DEFAULT_YEARS = ((10, 2), (2, 1))
_RESOLUTION = 1e-15  # Of a difference between two probabilities near one.
# Losses, no change and gains. The least positive number separates the last two.
_SIGNS = Bins(np.array([0.0, np.nextafter(0, 1)]))


def first_test_row(dates: pd.DatetimeIndex, test_from: str | date | None, needed: int) -> int:
    """Return the row of the first return to forecast, which has at least `needed` before it."""
    if len(dates) <= needed:
        raise InputError(
            f"the history is too short: the first fit takes all its {needed} returns, and leaves "
            "none to test; supply a longer history"
        )
    if test_from is None:
        for training, test in DEFAULT_YEARS:
            if dates[-1].year - dates[0].year >= training + test:
                return max(needed, int((dates.year < dates[0].year + training).sum()))
        return max(needed, len(dates) // 2)

    text = str(test_from).strip()
    start = pd.to_datetime(text if text[:4].isdigit() else "", format="ISO8601", errors="coerce")
    if pd.isna(start):
        raise InputError(f"cannot test from {text!r}: write a date as 2000-01-31, or give a year")
    row = int((dates < start.tz_localize(None).normalize()).sum())
    if not needed <= row < len(dates):
        cause = f"the history before it is too short ({row} returns; {needed} are needed)"
        raise InputError(
            f"cannot test from {start.date()}: "
            f"{cause if row < needed else 'the prices end before it'}; "
            f"choose a --test-from between {dates[needed]:%Y-%m-%d} and {dates[-1]:%Y-%m-%d}"
        )
    return row


def walk_regimes(
    prices: pd.Series, first: int, regimes: int, bins: int, seed: int, threads: int | None
) -> tuple[pd.DataFrame, pd.DataFrame, Floats]:
    """Hold the regimes' forecasts against the returns from row `first` on.

    Returns:
        Each regime's forecast probability; `up`, `log_score` and `baseline_log_score`; and the two
        ends of the standard bin that each return fell in.
    """
    returns = log_returns(prices)
    januaries = np.flatnonzero(np.diff(returns.index.year)) + 1
    probabilities, scores, bounds = [], [], []
    for start, stop in pairwise([first, *januaries[januaries > first].tolist(), len(returns)]):
        # Return i is the step from price i to price i + 1.
        model = RegimeModel.train(prices.iloc[: start + 1], regimes, bins, seed, threads)
        forecasts, year = model.forecasts(prices.iloc[:stop])[start:], returns.iloc[start:stop]
        standard = Bins.from_returns(model.sample)
        fell_in, shares = standard.encode(year), standard.counts(model.sample) / len(model.sample)
        down, _, up = forecasts.probabilities(_SIGNS).T
        columns = {
            "up": up >= down,
            "log_score": np.log(forecasts.probabilities(standard)[np.arange(len(year)), fell_in]),
            "baseline_log_score": np.log(shares[fell_in]),
        }
        probabilities.append(pd.DataFrame(forecasts.regimes, year.index, model.names))
        scores.append(pd.DataFrame(columns, year.index))
        bounds.append(standard.bounds(year))
    return pd.concat(probabilities), pd.concat(scores), np.vstack(bounds)


def walk_ladder(
    returns: pd.Series, first: int, bounds: Floats, threads: int | None
) -> tuple[pd.DataFrame, pd.DataFrame, Floats]:
    """Hold the ladder's forecasts against the returns from row `first` on.

    Returns:
        The values at risk before and after their correction, and the log of the probability that
        was given to each return's `bounds`.
    """
    raw, factors, probabilities = [], [], []
    with progress("Walking forward", len(bounds)) as advance:
        for start, forecasts, corrected_by in ladder_forecasts(returns, first, threads):
            low, high = bounds[start - first :][: len(corrected_by)].T
            probabilities.append(forecasts.below(high) - forecasts.below(low))
            raw.append(losses(forecasts))
            factors.append(corrected_by)
            advance(len(corrected_by))
    uncorrected = pd.DataFrame(np.vstack(raw), returns.index[first:], list(LEVELS))
    scores = np.log(np.maximum(np.concatenate(probabilities), _RESOLUTION))
    return uncorrected, uncorrected * np.vstack(factors), scores


def ladder_forecasts(
    returns: pd.Series, first: int, threads: int | None = None
) -> Iterator[tuple[int, Mixtures, Floats]]:
    """Yield each fit's first row from `first` on, its forecasts, and their corrections."""
    later = [row for row in refits(returns) if first < row < len(returns)]
    for start, stop in pairwise([first, *later, len(returns)]):
        # The eve of a fit's last forecast is the last date on which that fit is in force.
        track, own = Track.of(returns.iloc[: stop - 1], None, threads), slice(start - stop, None)
        yield start, track.forecasts[own], corrections(track.forecasts, track.outcomes)[own]

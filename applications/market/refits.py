"""When the ladder is fitted anew, and to which returns.

The schedule depends on the dates so far and on nothing else, so a forecast that is made today is
the very one that a later backtest holds against tomorrow.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from applications.market.ladder import Ladder
from applications.market.mixtures import Mixtures
from applications.market.model import MIN_RETURNS, check_history
from hmmcore.support import Floats

WINDOW = 3750  # Returns in a fit: fifteen years of days. Older ones made forecasts no better.
EARLY_REFITS = (MIN_RETURNS, 200, 400)  # A short history cannot wait for the end of the year.
YEAR_END = pd.Timedelta(days=3)  # The last close of a year is seldom further from its end.


@dataclass(frozen=True, eq=False)
class Track:
    """A ladder's forecasts since the start of the last refit's window, and what then happened.

    There is one forecast more than there are outcomes: that of the return which is yet to come.
    """

    ladder: Ladder
    forecasts: Mixtures
    outcomes: Floats

    @classmethod
    def of(cls, returns: pd.Series, ladder: Ladder | None, threads: int | None) -> "Track":
        """Follow the returns with a given ladder, or else with that of the last refit."""
        if ladder is None:
            ladder = fit_ladder(returns, threads)
        else:
            ladder.period.check(returns)
        outcomes = returns.to_numpy()[_window(returns).start :]
        return cls(ladder, ladder.forecasts(outcomes, threads), outcomes)


def fit_ladder(returns: pd.Series, threads: int | None) -> Ladder:
    """Fit the ladder that is in force after these returns: that of the last refit."""
    training = returns.iloc[_window(returns)]
    check_history(training)
    return Ladder.fit(training, threads)


def refits(returns: pd.Series) -> list[int]:
    """Return the numbers of returns after which the ladder is fitted anew."""
    years = (returns.index + YEAR_END).year
    first_of_a_year = np.flatnonzero(np.diff(years)) + 1
    counts = {*EARLY_REFITS, *(first_of_a_year + 1).tolist()}
    return sorted(count for count in counts if MIN_RETURNS <= count <= len(returns))


def _window(returns: pd.Series) -> slice:
    """Return the rows that the last refit was made on."""
    stop = max(refits(returns), default=len(returns))
    return slice(max(0, stop - WINDOW), stop)

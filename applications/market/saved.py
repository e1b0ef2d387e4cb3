"""Both models in one file, to be applied to later prices."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from applications.market.ladder import Ladder, Parameters
from applications.market.model import KIND, RegimeModel
from applications.market.prices import Prices, clean_prices, log_returns, unit_of
from applications.market.refits import fit_ladder
from applications.market.symbols import STANDARD_BINS
from hmmcore import InputError, storage
from hmmcore.support import FilePath

_LIMITS = Parameters(20, 20, 20, 10, 20, 20, 10)  # Far beyond any fit, and short of overflow.


@dataclass(frozen=True, eq=False)
class MarketModel:
    """The regimes and the ladder of one history. `find_regimes` and `forecast_risk` apply them.

    Attributes:
        regimes: The description of the history.
        ladder: The model of risk. A file that `RegimeModel.save` wrote has none.
        unit: Of the training returns: "%" for prices, and "bp" for rates.
    """

    regimes: RegimeModel
    ladder: Ladder | None = None
    unit: str = "%"

    @classmethod
    def train(
        cls,
        prices: Prices,
        regimes: int = 2,
        bins: int = STANDARD_BINS,
        seed: int = 0,
        threads: int | None = None,
    ) -> "MarketModel":
        """Fit the very models that `find_regimes` would, with the same arguments."""
        prices = clean_prices(prices)
        described = RegimeModel.train(prices, regimes, bins, seed, threads)
        return cls(described, fit_ladder(log_returns(prices), threads), unit_of(prices))

    def ladder_for(self, prices: Prices) -> Ladder | None:
        """Return the ladder, unless these are rates and it is of prices, or the other way round."""
        if unit_of(prices) != self.unit:
            kind = "rates" if self.unit == "bp" else "prices or returns"
            raise InputError(f"the model was trained on {kind}, and these are not; check --values")
        return self.ladder

    def save(self, file: FilePath) -> None:
        """Write the models to one file, atomically. `RegimeModel.load` reads it too."""
        content = self.regimes.to_dict() | {"unit": self.unit}
        if self.ladder:
            content["ladder"] = self.ladder.parameters._asdict() | {
                "scale": self.ladder.scale,
                "idle": self.ladder.idle,
            }
        storage.save(file, KIND, content)

    @classmethod
    def load(cls, file: FilePath) -> "MarketModel":
        """Read a file that `save` or `RegimeModel.save` wrote."""
        return storage.load(file, KIND, cls._from_dict)

    @classmethod
    def _from_dict(cls, content: dict[str, Any]) -> "MarketModel":
        regimes, ladder = RegimeModel.from_dict(content), None
        if numbers := {name: float(value) for name, value in content.get("ladder", {}).items()}:
            scale, idle = numbers.pop("scale"), numbers.pop("idle")
            parameters = Parameters(**numbers)
            if not (0 < scale < np.inf and 0 <= idle < 1 and (np.abs(parameters) < _LIMITS).all()):
                raise InputError("the ladder's numbers are out of range")
            ladder = Ladder(parameters, scale, regimes.period, idle)
        return cls(regimes, ladder, str(content.get("unit", "%")))

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def simulated():
    """Six years of synthetic prices, and whether each return was drawn from the wild regime."""
    random = np.random.default_rng(7)
    wild = np.repeat([0, 1, 0, 1, 0, 1, 0, 1], [250, 120, 300, 150, 260, 130, 250, 100]) == 1
    returns = random.normal(0.02, np.where(wild, 2.4, 0.6))
    dates = pd.bdate_range("2010-01-04", periods=len(wild) + 1, name="date").as_unit("s")
    prices = pd.Series(1000 * np.exp(np.append(0, returns.cumsum()) / 100), dates, name="Close")
    return prices.round(2), wild


@pytest.fixture
def prices(simulated):
    return simulated[0].copy()


@pytest.fixture
def price_file(prices, tmp_path):
    prices.to_csv(tmp_path / "prices.csv")
    return tmp_path / "prices.csv"

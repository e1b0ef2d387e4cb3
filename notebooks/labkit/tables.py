"""Lab 10's files: its synthetic sample, and any table as a DataFrame."""

import numpy as np
import pandas as pd

from applications.tables import is_missing, is_number, read_table
from hmmcore import HMM
from hmmcore.support import FilePath

PUMP = HMM(  # Idle, working and straining, with the colour of the lamp for a symbol.
    [1, 0, 0],
    [[0.95, 0.05, 0], [0.02, 0.96, 0.02], [0.05, 0.03, 0.92]],
    [[0.9, 0.09, 0.01], [0.6, 0.35, 0.05], [0.2, 0.4, 0.4]],
)
LAMPS, VIBRATIONS = np.array(["green", "amber", "red"]), np.array([2.0, 4.0, 6.0])


def write_pumps(file: str = "sample-pumps.csv") -> str:
    """Write twelve pumps' made-up readings, shuffled and with some lost, and return the name."""
    rng, logs = np.random.default_rng(0), []
    for pump in "ABCDEFGHIJKL":
        run = PUMP.sample(int(rng.integers(300, 500)), rng)
        log = {
            "pump": pump,
            "time": pd.date_range("2024-03-01 08:00", periods=len(run.states), freq="min"),
            "vibration": rng.normal(VIBRATIONS[run.states], 0.9).round(2),
            "lamp": LAMPS[run.symbols],
        }
        logs.append(pd.DataFrame(log))
    pd.concat(logs).sample(frac=0.95, random_state=0).to_csv(file, index=False)
    return file


def read_frame(file: FilePath) -> pd.DataFrame:
    """Read a table as the commands do. A column is numbers or text, and NaN where it is empty."""
    table, columns = read_table(file), {}
    print(table.description)
    for at, heading in enumerate(table.headings or range(table.width)):
        cells = table.column(at)
        if all(is_number(cell) or is_missing(cell) for cell in set(cells)):
            columns[heading] = table.numbers(at)
        else:
            columns[heading] = [cell or np.nan for cell in cells]
    return pd.DataFrame(columns)

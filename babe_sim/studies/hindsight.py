"""How much better the scores would look if everything had been known each morning."""

import pandas as pd

from babe_sim.simulation.results import Results

KEYS = ["model", "date", "branch", "product"]


def flattery(results: Results) -> pd.DataFrame:
    """`model, mae, hindsight_mae, flattery`, one day ahead, on the days that both replays scored.

    `flattery` is the share of the error that hindsight removes. With nothing hidden, there are no rows.
    """
    if results.hindsight is None:
        return pd.DataFrame(columns=["model", "mae", "hindsight_mae", "flattery"])
    return _compared(results.forecasts, results.hindsight)


def weather_flattery(results: Results) -> pd.DataFrame:
    """As `flattery`, for the first model and the drivers in `results.weather`. With none, there is no row.

    `mae` is the error without that weather, and `hindsight_mae` the replay's own, on the same days.
    """
    return _compared(results.without_weather, results.forecasts)


def _compared(honest: pd.DataFrame, hindsight: pd.DataFrame) -> pd.DataFrame:
    both = _misses(honest, "mae").merge(_misses(hindsight, "hindsight_mae"), on=KEYS)
    table = both.groupby("model", sort=False, observed=True)[["mae", "hindsight_mae"]].mean().reset_index()
    return table.assign(flattery=1 - table.hindsight_mae / table.mae.where(table.mae > 0))


def _misses(ledger: pd.DataFrame, name: str) -> pd.DataFrame:
    rows = ledger[(ledger.horizon == 1) & ledger.actual.notna()]
    return rows[KEYS].assign(**{name: (rows.forecast - rows.actual).abs()})

"""How much better the scores would look if everything had been known each morning."""

import pandas as pd

from babe_sim.scoring.losses import losses, scored_rows, scores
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
    told = scored_rows(hindsight)[[*KEYS, "forecast"]].rename(columns={"forecast": "told"})
    both = scored_rows(honest)[[*KEYS, "forecast", "actual"]].merge(told, on=KEYS)
    mae, hindsight_mae = (
        scores(losses(rows, ["model"])).mae for rows in (both, both.assign(forecast=both.told))
    )
    table = {"mae": mae, "hindsight_mae": hindsight_mae, "flattery": 1 - hindsight_mae / mae.where(mae > 0)}
    return pd.DataFrame(table).loc[both.model.unique()].reset_index()

"""Synthetic sales of any size."""

import numpy as np
import pandas as pd


def shops(series: int, days: int) -> pd.DataFrame:
    """Shops with a level of their own, a weekly pattern and promotions, in the long form."""
    random = np.random.default_rng(0)
    dates = pd.date_range(end="2024-12-31", periods=days)
    promotion = random.random((days, series)) < 0.2
    weekly = 1 + 0.1 * dates.day_of_week.to_numpy()[:, None]
    sales = random.poisson(random.uniform(20, 200, series) * weekly * (1 + 0.3 * promotion))
    return pd.DataFrame(
        {
            "date": dates.repeat(series),
            "branch": np.tile(np.array([f"shop {number}" for number in range(series)], object), days),
            "product": "all",
            "sales": sales.ravel(),
            "promotion": promotion.ravel().astype(int),
        }
    )

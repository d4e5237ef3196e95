"""Synthetic series whose true expected sales are known, and the dynamic agent's outlook for them.

A replayed day costs much the same for one series as for thirty, so many situations share a replay.
"""

from zlib import crc32

import numpy as np
import pandas as pd

from babe_sim import Scenario, Simulation

WEEK = np.array([0.9, 0.8, 0.9, 1, 1.15, 1.3, 0.95])


def series(name, dates, factor=1, *, size=120, week=WEEK, noise=0.06, typed=1, **columns):
    """`factor` scales the `truth`, and `typed` only the sales. Its name is its seed, branch and product."""
    rng = np.random.default_rng([0, crc32(name.encode())])
    truth = size * np.asarray(week)[dates.day_of_week] * factor
    sales = rng.poisson(truth * rng.lognormal(-(noise**2) / 2, noise, len(dates))) * typed
    keys = {"name": name, "date": dates, "branch": name, "product": name}
    return pd.DataFrame(keys | {"sales": sales.astype(float), "truth": truth} | columns)


def during(dates, days, *starts):
    """Which dates lie within so many days from one of the starts."""
    return dates.isin([day for start in starts for day in pd.date_range(start, periods=days)])


def yearly(dates, days, start):
    return during(dates, days, *(f"{year}-{start}" for year in dates.year.unique()))


def scenario(tables, **settings):
    frame = pd.concat(tables, ignore_index=True).drop(columns=["name", "truth"])
    return Scenario.from_frame(frame, models="dynamic", analyst={"every": 9999}, **settings)


def outlook(tables, days, **settings):
    """By name and date: the forecasts of the last days from the evening before, with receipt and truth."""
    simulation = Simulation(scenario(tables, test_days=days + 1, horizon=days, **settings))
    simulation.step()
    forecasts, receipts = simulation.coming(days)
    keys = ["date", "branch", "product"]
    lines = receipts.loc[:, "usual level":"adjustment"].add_prefix("receipt: ")
    table = forecasts.merge(receipts[keys].join(lines), on=keys)
    table = table.merge(pd.concat(tables)[[*keys, "name", "truth", "sales"]], on=keys)
    return table.set_index(["name", "date"]).sort_index()


def share(table, column="mean"):
    """Of the true expected sales."""
    return table[column].sum() / table.truth.sum()

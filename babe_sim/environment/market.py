"""A synthetic meat wholesaler in Cape Town, whose true effects and noise are known. No figure is real."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from babe_sim.arrays import Dates, Floats
from babe_sim.data.calendar import DAY, day_of_month, weekday

FIRST_DAY, LAST_DAY = np.datetime64("2023-01-01"), np.datetime64("2025-01-31")

BRANCHES = {"Bellville": 1.0, "Claremont": 1.4, "Milnerton": 0.7}
"""Each branch's relative size."""

PRODUCTS = ("scotch fillet", "Texan steak", "beef burger", "beef rasher", "wors", "mutton pack")
USUAL_SALES = (45, 60, 130, 55, 160, 70)
USUAL_PRICES = (180, 130, 80, 100, 90, 140)
USUAL_HEAT = 22.0

# fmt: off
EFFECTS = {
    #                             fillet   steak  burger  rasher    wors  mutton
    "promotion":                (   0.55,   0.50,   0.50,   0.50,   0.50,   0.55),
    "price":                    ( -0.013, -0.018, -0.030, -0.024, -0.027, -0.017),  # per rand
    "heat":                     (  0.060,  0.060,  0.060,  0.060,  0.065, -0.065),  # per °C
    "opposition_promotion":     (  -0.12,  -0.15,  -0.15,  -0.08,  -0.18,  -0.10),
    "advertisement":            (   0.08,   0.08,   0.10,   0.05,   0.10,   0.06),
    "rain":                     ( -0.008, -0.010, -0.006,      0, -0.012,  0.006),  # per mm
    "wind":                     ( -0.003, -0.004,      0,      0, -0.005,      0),  # per km/h
    "international_rugby":      (   0.15,   0.20,   0.10,   0.05,   0.25,      0),
    "national_rugby":           (   0.05,   0.08,   0.05,      0,   0.10,      0),
    "national_soccer":          (      0,      0,   0.08,      0,   0.08,      0),
    "international_soccer":     (      0,      0,      0,      0,      0,      0),
    "national_cricket":         (      0,      0,      0,      0,      0,      0),
    "international_cricket":    (      0,      0,      0,      0,      0,      0),
    "opposition_advertisement": (      0,      0,      0,      0,      0,      0),
}
"""The change in log sales per unit of each driver."""
# fmt: on

STRONG = ("promotion", "price", "heat")

WEEKDAY_EFFECTS = np.array([-0.18, -0.15, -0.10, 0.0, 0.22, 0.28, -0.07])
"""In log sales, from Monday."""
WEEK_OF_MONTH_EFFECTS = np.array([0.08, -0.05, -0.10, 0.05, 0.14])
"""In log sales. Pay comes near the end of a month, and has run low by the middle of the next."""
YEARLY_EFFECT = 0.06
"""In log sales: up by this at Christmas, and down by it half a year later."""

NOISE = 0.12
"""The standard deviation of the independent noise in log sales."""
DRIFT = 0.05
"""The standard deviation of the change in a series' log level over a quarter."""


@dataclass(frozen=True, eq=False)
class Truth:
    """What made a synthetic market's sales. No forecaster sees it."""

    effects: pd.DataFrame
    """`product, driver, effect`: the change in log sales per unit of the driver."""
    strong: tuple[str, ...]
    """The drivers that are strong for every product."""
    inert: tuple[str, ...]
    """The drivers that have no effect, and are independent of everything that has one."""
    expected: pd.DataFrame
    """`date, branch, product, median`: sales without noise. Its error is the noise floor."""


@dataclass(frozen=True, eq=False)
class Market:
    """A synthetic sales history, and the truth behind it."""

    frame: pd.DataFrame
    """`date, branch, product, sales`, then the drivers."""
    truth: Truth


def log_sales(baseline: Floats, departures: Floats, effects: Floats) -> Floats:
    """Log sales without noise, from how far each driver is from its usual value, by day and driver.

    The effects are by driver, or by day and driver if they change.
    """
    return baseline + (departures * effects).sum(axis=-1)


def meatpackers(seed: int) -> Market:
    """Generate 25 months of synthetic sales. The branches share their weather, prices and promotions."""
    rng = np.random.default_rng(seed)
    dates = np.arange(FIRST_DAY, LAST_DAY + DAY)
    shared = _weather(rng, dates) | _matches(rng, dates) | _advertisements(rng, len(dates))
    calendar = _calendar_effects(dates)
    effects = pd.DataFrame(EFFECTS, index=PRODUCTS, dtype=float)

    tables = []
    for product, usual_sales, usual_price in zip(PRODUCTS, USUAL_SALES, USUAL_PRICES, strict=True):
        drivers = pd.DataFrame(shared | _offers(rng, len(dates), usual_price))
        usual = {"price": usual_price, "heat": USUAL_HEAT}
        departures = np.column_stack([drivers[name] - usual.get(name, 0) for name in EFFECTS])
        for branch, size in BRANCHES.items():
            baseline = np.log(usual_sales * size) + calendar + _drift(rng, len(dates))
            median = np.exp(log_sales(baseline, departures, effects.loc[product].to_numpy()))
            sales = np.rint(median * rng.lognormal(0, NOISE, len(dates))).astype(np.int64)
            series = {"date": dates, "branch": branch, "product": product, "sales": sales, "median": median}
            tables.append(pd.DataFrame(series).join(drivers))

    keys = ["date", "branch", "product"]
    table = pd.concat(tables).sort_values(keys, ignore_index=True)
    truth = Truth(
        effects=effects.reset_index(names="product").melt("product", var_name="driver", value_name="effect"),
        strong=STRONG,
        inert=tuple(name for name, by_product in EFFECTS.items() if not any(by_product)),
        expected=table[[*keys, "median"]],
    )
    return Market(table.drop(columns="median"), truth)


def _calendar_effects(dates: Dates) -> Floats:
    payday = WEEK_OF_MONTH_EFFECTS[(day_of_month(dates) - 1) // 7]
    return WEEKDAY_EFFECTS[weekday(dates)] + payday + YEARLY_EFFECT * _season(dates, peak="2023-12-25")


def _weather(rng: Generator, dates: Dates) -> dict[str, Floats]:
    """Hot, dry and windy summers, and cool, wet winters: in km/h, mm and °C."""
    days, summer = len(dates), _season(dates, peak="2023-01-31")
    wind = (19 + 5 * summer) * np.exp(0.3 * _wander(rng, days, persistence=0.5))
    rain = 8 * np.maximum(_wander(rng, days, persistence=0.4) - 0.7 - 0.5 * summer, 0)
    heat = USUAL_HEAT + 4 * summer + 3.8 * _wander(rng, days, persistence=0.5)
    return {"wind": wind.round(), "rain": rain.round(1), "heat": heat.round(1)}


def _matches(rng: Generator, dates: Dates) -> dict[str, Floats]:
    """1 on the day of a match. Those with no effect fall on any day, or they would betray the weekend."""
    weekend = weekday(dates) >= 5
    chances: dict[str, float | Floats] = {
        "national_cricket": 0.2,
        "international_cricket": 0.1,
        "national_rugby": np.where(weekend, 0.45, 0.03),
        "international_rugby": np.where(weekend, 0.18, 0.01),
        "national_soccer": np.where(weekend, 0.5, 0.08),
        "international_soccer": 0.08,
    }
    return {name: rng.binomial(1, chance, len(dates)).astype(np.float64) for name, chance in chances.items()}


def _advertisements(rng: Generator, days: int) -> dict[str, Floats]:
    return {
        "advertisement": _runs(rng, days, on=(2, 5), off=(5, 20)),
        "opposition_advertisement": _runs(rng, days, on=(1, 3), off=(2, 12)),
    }


def _offers(rng: Generator, days: int, usual_price: float) -> dict[str, Floats]:
    """One product's promotions, and a price that is set anew every few days, whatever is on promotion."""
    prices = usual_price * rng.uniform(0.86, 1.14, days)
    return {
        "promotion": _runs(rng, days, on=(3, 7), off=(6, 20)),
        "opposition_promotion": _runs(rng, days, on=(3, 7), off=(6, 24)),
        "price": np.repeat(prices.round(), rng.integers(3, 9, days))[:days],
    }


def _season(dates: Dates, peak: str) -> Floats:
    """A yearly wave between −1 and 1."""
    return np.cos(2 * np.pi * (dates - np.datetime64(peak)).astype(np.float64) / 365.25)


def _wander(rng: Generator, days: int, persistence: float) -> Floats:
    """Standard normal values, each correlated with the day before's by `persistence`."""
    values = rng.standard_normal(days)
    for day in range(1, days):
        values[day] = persistence * values[day - 1] + np.sqrt(1 - persistence**2) * values[day]
    return values


def _runs(rng: Generator, days: int, on: tuple[int, int], off: tuple[int, int]) -> Floats:
    """Runs of 0 and of 1 in turn, each with a length between its shortest and longest."""
    lengths = np.column_stack([rng.integers(*span, size=days, endpoint=True) for span in (off, on)])
    return np.repeat(np.tile([0.0, 1.0], days), lengths.ravel())[:days]


def _drift(rng: Generator, days: int) -> Floats:
    """A random walk by quarters, joined by straight lines."""
    quarters = np.arange(0, days + 91, 91)
    return np.interp(np.arange(days), quarters, rng.normal(0, DRIFT, len(quarters)).cumsum())

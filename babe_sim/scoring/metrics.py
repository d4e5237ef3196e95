"""Accuracy metrics, in two steps: each day gives terms that add up, and their sums give the metrics.

Sums can grow day by day and be pooled over series, and the metrics stay exact.
"""

from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Floats

PINBALL_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)


class Terms(NamedTuple):
    days: Floats
    error: Floats
    absolute: Floats
    squared: Floats
    sold: Floats
    percentage: Floats
    percentage_days: Floats
    theil_error: Floats
    theil_change: Floats
    theil_left_out: Floats
    scaled: Floats
    scaled_days: Floats
    pinball: Floats
    covered: Floats
    interval_days: Floats


def capped(forecast: Floats, stock: Floats | None) -> Floats:
    """A forecast of demand as one of sales: no more than the stock, where that is known."""
    return forecast if stock is None else np.where(stock < forecast, stock, forecast)


def terms(
    actual: Floats,
    forecast: Floats,
    quantiles: Floats,
    previous: Floats,
    scale: Floats,
    stock: Floats | None = None,
) -> Floats:
    """The `Terms` of some forecasts, stacked on a new first axis. An unknown actual adds nothing.

    `quantiles` has a last axis of q10, q30, q70 and q90. `previous` is the actual of the scored day
    before, for Theil's U, and `scale` is the denominator of MASE. All of them broadcast, and may be NaN.
    Every forecast is `capped` by the `stock`, also the one that Theil's U compares with.
    """
    if stock is not None:
        forecast, quantiles = capped(forecast, stock), capped(quantiles, stock[..., None])
    error = forecast - actual
    scored = ~np.isnan(error)
    percentage, scaled = ratio(np.abs(error), np.abs(actual)), ratio(np.abs(error), scale)
    shortfalls = [
        actual - each
        for each in (quantiles[..., 0], quantiles[..., 1], forecast, quantiles[..., 2], quantiles[..., 3])
    ]
    losses = (
        level * each - np.minimum(each, 0) for level, each in zip(PINBALL_LEVELS, shortfalls, strict=True)
    )
    pinball = sum(losses, start=np.zeros(())) / len(PINBALL_LEVELS)
    parts = Terms(
        days=scored,
        error=error,
        absolute=np.abs(error),
        squared=error**2,
        sold=np.abs(actual),
        percentage=percentage,
        percentage_days=~np.isnan(percentage),
        theil_error=ratio(error, previous) ** 2,
        theil_change=ratio(actual - capped(previous, stock), previous) ** 2,
        theil_left_out=np.equal(previous, 0),
        scaled=scaled,
        scaled_days=~np.isnan(scaled),
        pinball=pinball,
        covered=np.logical_and(shortfalls[0] >= 0, shortfalls[-1] <= 0),
        interval_days=~np.isnan(pinball),
    )
    stacked = np.zeros((len(parts), *error.shape))
    for row, part in zip(stacked, parts, strict=True):
        np.copyto(row, part, where=scored & (part == part))
    return stacked


def metrics(sums: Floats) -> dict[str, Floats]:
    """Every metric, from `terms` summed over days. One that is undefined is NaN."""
    total = Terms(*sums)
    # A model without intervals still gets them in a new series' first week, which says nothing of the model.
    interval_days = total.interval_days * (2 * total.interval_days > total.days)
    return {
        "days": total.days,
        "mae": ratio(total.absolute, total.days),
        "mape": 100 * ratio(total.percentage, total.percentage_days),
        "mse": ratio(total.squared, total.days),
        "theil_u": np.sqrt(ratio(total.theil_error, total.theil_change)),
        "rmse": np.sqrt(ratio(total.squared, total.days)),
        "wape": 100 * ratio(total.absolute, total.sold),
        "mase": ratio(total.scaled, total.scaled_days),
        "bias": ratio(total.error, total.days),
        "pinball": ratio(total.pinball, interval_days),
        "coverage": ratio(total.covered, interval_days),
        "mape_left_out": total.days - total.percentage_days,
        "theil_u_left_out": total.theil_left_out,
    }


COUNTS = ("days", "mape_left_out", "theil_u_left_out")
"""The metrics that are whole numbers."""


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """A quotient that is NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)

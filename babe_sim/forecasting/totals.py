"""Totals of a forecast over series and days, with the range of each total itself."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Floats, Ints, Singles
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import History
from babe_sim.errors import InputError
from babe_sim.forecasting.prices import coming_prices
from babe_sim.models.paths import ERROR, PATHS, Shuffle, known_origins, percentile_weights, weekday
from babe_sim.models.protocol import QUANTILES
from babe_sim.models.quantiles import completed, further_levels

BY, PER = ("branch", "product", None), ("day", "week", "month", "all")

DECIMALS = 4
"""Amounts are rounded before they are added, so that the totals add up as they are written."""

TAILS = np.array([0.01, 0.5, 0.99])
"""The levels beyond the usual four at which a forecast's shape is fixed."""

NEW = 0.25
"""How far the doubt about a new series is `lasting`. Its days then correlate by about 0.7."""

CELLS = 5_000
"""The series-days whose paths are held at once."""


class Totals:
    """Adds up the sample paths of a forecast's table. `templates` are those of all the history's series."""

    def __init__(
        self,
        table: pd.DataFrame,
        history: History,
        start: int,
        templates: Singles,
        quantiles: tuple[float, ...],
    ) -> None:
        self._series, self._weekday, days = history.series, weekday(history, start), int(table.horizon.max())
        self._templates, self._levels = known_origins(templates), {"forecast": 0.5, "q10": 0.1, "q90": 0.9}
        self._levels |= further_levels(quantiles)
        self._dates = history.dates[start : start + days]
        self._firsts = {per: _first_days(self._dates, history.frequency, per) for per in PER}
        names = ["mean", *dict.fromkeys([*self._levels, *QUANTILES]), *{"order"}.intersection(table)]
        self._columns = {name: table[name].to_numpy(copy=True) for name in names}
        rows, is_unseen = (
            history.rows_of(table),
            np.count_nonzero(~np.isnan(templates[..., ERROR]), axis=(1, 2)) == 0,
        )
        # Whether a product is on sale, and how large a new one is, are the same questions on every day.
        on_sale, is_new = table.on_sale.to_numpy(), table.fallback.to_numpy() & is_unseen[rows]
        self._columns["lasting"] = np.maximum((4 * on_sale * (1 - on_sale)) ** 2, NEW * is_new)
        self._columns["inferred"] = (table.inferred != "").to_numpy(bool)
        self._cells = np.full((len(history.series), days), -1)
        """By series and day: the row of the table, if it has one."""
        self._cells[rows, table.horizon - 1] = np.arange(len(table))
        self._prices = coming_prices(history, start, days)
        self._sizes = usual_sales(history, start)
        self._is_counted = np.count_nonzero(history.sales[:, :start] % 1 > 0, axis=1) == 0
        self._tables: dict[str | None, dict[str, pd.DataFrame]] = {}

    def table(self, by: str | None, per: str) -> pd.DataFrame:
        if by not in BY:
            raise InputError(f'Totals are by "branch", by "product", or by None for all, and not by {by!r}.')
        if per not in PER:
            raise InputError(f'Totals are per "day", "week", "month" or "all", and not per {per!r}.')
        if by not in self._tables:
            self._add_up(by or "branch")
        return self._tables[by][per].copy()

    def _add_up(self, by: str) -> None:
        """Paths are slow to make and large to keep, so they serve every period and the whole at once."""
        groups, names = pd.factorize(pd.Series([getattr(each, by) for each in self._series]), sort=True)
        parts, whole = [], dict[str, Any]()
        for numbers, daily in self._daily_sums(groups):
            parts.append(self._by_period(daily, {by: names.take(numbers)}))
            whole = {name: whole.get(name, 0) + each.sum(0, keepdims=True) for name, each in daily.items()}
        self._tables[by] = {per: pd.concat([each[per] for each in parts], ignore_index=True) for per in PER}
        if by == "branch":
            self._tables[None] = self._by_period(whole, {})

    def _by_period(self, daily: dict[str, Any], names: dict[str, pd.Index]) -> dict[str, pd.DataFrame]:
        tables = {}
        for per, firsts in self._firsts.items():
            sums = {name: _sums(each.swapaxes(0, 1), firsts).swapaxes(0, 1) for name, each in daily.items()}
            group, period = np.nonzero(sums["rows"])
            keys = {
                **{by: each.take(group) for by, each in names.items()},
                "date": self._dates[firsts[period]].astype("datetime64[ns]"),
                "periods": np.diff(firsts, append=len(self._dates))[period],
            }
            amounts = self._amounts({name: each[group, period] for name, each in sums.items()})
            tables[per] = pd.DataFrame(keys | amounts)
        return tables

    def _daily_sums(self, groups: Ints) -> Iterator[tuple[Ints, dict[str, Any]]]:
        """A few groups at a time: their numbers, and the sums of `_addends` by group and day."""
        ordered, step = np.argsort(groups, kind="stable"), max(CELLS // len(self._dates), 1)
        carried: dict[str, Any] = {}
        for first in range(0, len(ordered), step):
            rows, following = ordered[first : first + step], ordered[first + step :][:1]
            numbers, starts = np.unique(groups[rows], return_index=True)
            sums = {name: _sums(each, starts) for name, each in self._addends(rows).items()}
            for name, each in carried.items():
                sums[name][0] += each
            goes_on = numbers[-1] in groups[following]
            carried = {name: each[-1] for name, each in sums.items() if goes_on}
            if done := len(numbers) - goes_on:
                yield numbers[:done], {name: each[:done] for name, each in sums.items()}

    def _addends(self, rows: Ints) -> dict[str, Any]:
        """By series and day: all that is added up, with a last axis for any paths or quantiles."""
        listed = (cells := self._cells[rows]) >= 0
        given = {name: np.where(listed, column[cells], 0) for name, column in self._columns.items()}
        usual, quantiles = (np.dstack([given[name] for name in names]) for names in (QUANTILES, self._levels))
        percentiles = percentiles_of(given["forecast"], usual, given["mean"], self._sizes[rows])
        shuffle = Shuffle([self._series[row] for row in rows], self._templates[rows])
        paths = shuffle.paths(percentiles, self._weekday, given["lasting"], given["inferred"] > 0)
        sells = (given["mean"] > 0) | (quantiles > 0).any(axis=2)
        sales = {"mean": given["mean"], "added": quantiles, "paths": paths}
        fractions = (quantiles % 1 != 0).any(axis=2) | (sells & ~self._is_counted[rows, None])
        addends = sales | {"rows": listed * 1, "selling": sells * 1, "fractions": fractions * 1}
        if "order" in given:
            addends["order"] = given["order"]
        if self._prices is not None:
            prices = np.where(sells, self._prices[rows], 0)
            addends |= {f"revenue_{name}": (each.T * prices.T).T for name, each in sales.items()}
        return addends

    def _amounts(self, sums: dict[str, Any]) -> dict[str, Floats]:
        exact = self._quantiles(sums, "")
        quantiles = np.where(sums["fractions"][:, None] == 0, exact.round(), exact)
        amounts = {"mean": sums["mean"], **dict(zip(self._levels, quantiles.T, strict=True))}
        if "order" in sums:
            amounts["order"] = sums["order"]
        if self._prices is not None:
            # It is rounded with the units, so that at one price it is just their value.
            rounding = np.divide(quantiles, exact, where=exact > 0, out=np.ones_like(exact))
            median, low, high, *_ = (self._quantiles(sums, "revenue_") * rounding).T
            amounts |= {"revenue_mean": sums["revenue_mean"], "revenue": median}
            amounts |= {"revenue_q10": np.minimum(low, median), "revenue_q90": np.maximum(high, median)}
        return {name: each.round(DECIMALS) for name, each in amounts.items()}

    def _quantiles(self, sums: dict[str, Any], prefix: str) -> Floats:
        """By total and level, moved so that the paths' mean is the total's. Long sums come near to that.

        A total of one forecast is that forecast. Without intervals, there is only the sum of the forecasts.
        """
        paths, mean, added = sums[f"{prefix}paths"], sums[f"{prefix}mean"][:, None], sums[f"{prefix}added"]
        ranks = np.clip(np.array(list(self._levels.values())) * (PATHS + 1) - 1, 0, PATHS - 1)
        weights = np.maximum(1 - np.abs(np.arange(PATHS)[:, None] - ranks), 0)
        quantiles, own = np.sort(paths) @ weights, np.maximum(paths.mean(axis=1, keepdims=True), 1e-12)
        # A shift upwards would lose the chance of selling nothing, and scaling down would lose the spread.
        quantiles = np.where(own < mean, quantiles * mean / own, np.maximum(quantiles + mean - own, 0))
        return np.where((sums["selling"][:, None] <= 1) | np.isnan(quantiles), added, quantiles)


def _sums(values: Floats, starts: Ints) -> Floats:
    """As `np.add.reduceat`, which is many times slower for long rows."""
    if len(starts) == len(values):
        return values
    return np.array([each.sum(axis=0) for each in np.split(values, starts[1:])])


def _first_days(dates: Dates, frequency: Frequency, per: str) -> Ints:
    """The positions at which a total begins. A week belongs to the month that has most of its days."""
    starts, stops = frequency.spans(dates)
    middles = starts + (stops - starts) // 2
    periods = middles.astype("datetime64[M]" if per == "month" else "datetime64[D]").astype(np.int64)
    # Day 0 was a Thursday.
    return np.unique({"week": (periods + 3) // 7, "all": 0 * periods}.get(per, periods), return_index=True)[1]


def usual_sales(history: History, start: int) -> Floats:
    """By series: the mean of the last year's days that sold anything, or 0."""
    sales = history.sales[:, :start][:, -history.frequency.year :]
    return sales.sum(axis=1, where=sales > 0) / np.maximum((sales > 0).sum(axis=1), 1)


def percentiles_of(forecast: Floats, usual: Floats, mean: Floats, sizes: Floats) -> Floats:
    """By series, day and percentile.

    Quantiles miss sales that are rarer than their levels. So as far as a forecast is of zeros, what its mean
    lacks is added as sales of the usual size on its highest paths.
    """
    flat, levels = usual.reshape(-1, len(QUANTILES)), np.r_[list(QUANTILES.values()), TAILS]
    tails = completed(forecast.ravel(), flat, np.full((len(flat), len(TAILS)), np.nan), TAILS)
    knots = np.hstack([flat, tails])[:, levels.argsort()]
    values = (knots @ percentile_weights(tuple(np.sort(levels)))).reshape(*mean.shape, PATHS)
    lacking = np.maximum(mean - values.mean(axis=2), 0) * (values == 0).mean(axis=2)
    rare = np.nonzero(lacking > 0)
    size = np.maximum(sizes[rare[0]], lacking[rare])[:, None]
    values[rare] += np.clip(PATHS * lacking[rare][:, None] - size * np.arange(PATHS)[::-1], 0, size)
    return values

"""The coming days as files and as a page."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from babe_sim.data.frequency import Frequency
from babe_sim.data.history import Series
from babe_sim.forecasting.forecast import ForecastResult
from babe_sim.forecasting.issued import ISSUED, stage_issued
from babe_sim.forecasting.orders import stock_in_hand
from babe_sim.forecasting.review import Review, review_file
from babe_sim.report.columns import SURELY_ON_SALE, Column, amount, chance, named, short_date
from babe_sim.report.figures import theme
from babe_sim.report.figures.forecast import interval_band
from babe_sim.report.page import render
from babe_sim.report.pages.forecast_review import review_context, span_words
from babe_sim.report.pages.forecast_totals import (
    TOTAL_COLUMNS,
    business_totals,
    longer_periods,
    totals_table,
    with_ranges,
)
from babe_sim.storage.folder import Content, claimed, scenario_inputs, scenario_record, write_folder

TABLES = ("forecast", "by_branch", "by_product", "totals", "scores", "needs_a_look")
"""Each is a CSV file, or a sheet."""

MOST_CHARTS, MOST_ROWS, PAST_DAYS = 6, 200, 28

MOST_DAYS = 7
"""More columns run beyond the edge of a screen, so the totals then stand before them."""


def _exactly(units: float) -> str:
    return f"{units:,.10g}"


ORDER_COLUMNS = {
    "series": Column("Series"),
    "in_stock": Column("In stock", _exactly),
    "arrives": Column("Arrives", str),
    "order": Column("Order", _exactly),
}


def write_forecast(result: ForecastResult, folder: str | Path, excel: bool = False) -> Review:
    """Write a forecast folder, and add the forecast to its issued ones. Returns how those did."""
    folder = Path(folder).expanduser()
    tables = {"forecast": result.table} | {f"by_{by}": result.totals(by) for by in ("branch", "product")}
    record = scenario_record(result.scenario) | {
        "command": "forecast",
        "model": result.model,
        "first_date": f"{result.table.date.min():%Y-%m-%d}",
        "days": result.table.date.nunique(),
        **({"ordering": result.ordering.model_dump()} if result.ordering else {}),
        "left_out": result.ended,
    }
    with claimed(folder, scenario_inputs(result.scenario)) as claim:
        claim.refuse_to_overwrite_inputs([ISSUED])
        issued, said = stage_issued(result, claim)
        for note in said:
            claim.tell(note)
        review, notes = review_file(issued, result.scenario), [*said, *result.notes]
        # One that has ended is named in the notes, and the planner may have ended it herself.
        history = result.scenario.history
        review = review._replace(
            looks=review.looks[np.isin(history.rows_of(review.looks), history.rows_of(result.table))]
        )
        tables |= {"totals": totals_table(result), "scores": review.scores, "needs_a_look": review.looks}
        files: dict[str, Content] = {ISSUED: issued, "report.html": _page(result, review, notes)}
        files |= {"forecast.xlsx": tables} if excel else {f"{name}.csv": tables[name] for name in TABLES}
        write_folder(folder, files, record | {"notes": [*dict.fromkeys([*history.notes, *notes])]})
    return review


def headline(result: ForecastResult) -> list[str]:
    """What is expected in all, and then its range and its worth, as far as they can be told."""
    table, unit = result.table, result.scenario.settings.data.unit
    days = span_words(table.date.min(), table.date.max(), result.scenario.history.frequency)
    whole = with_ranges(result.totals(None, "all")).iloc[0]
    total = f"{amount(whole['mean'])} {unit}{' of synthetic sales' * result.scenario.is_synthetic}"
    more = [f"Eight times in ten, the total would be {whole['range']}."] if "range" in whole else []
    if "revenue_mean" in whole:
        between = f" ({whole.revenue_range})" if "revenue_range" in whole else ""
        more.append(f"Expected revenue is {amount(whole.revenue_mean)}{between}.")
    first = f"{days[0].upper()}{days[1:]}, the {result.model} model expects {total} in all."
    return [first, " ".join(more)] if more else [first]


def first_orders(result: ForecastResult) -> dict[str, pd.DataFrame]:
    """Those to place before any new sales are known, by heading, with the `ORDER_COLUMNS` that say something.

    They are the first open day's, and any that fall on the closed days before it.
    """
    assert result.ordering
    history, table, found = result.scenario.history, result.table, {}
    terms, last = result.ordering.of(history.series), min(table.horizon[table.open], default=1)
    stock = stock_in_hand(history, history.past, terms.shelf_life)
    for ahead in range(last):
        orders = named(table[table.horizon == ahead + 1])
        rows = history.rows_of(orders)
        if stock[:, ahead:].any():
            orders["in_stock"] = stock[rows, ahead:].sum(axis=1)
        if terms.lead_time.any():
            due = history.past + ahead + terms.lead_time[rows]
            dates = history.frequency.after(history.dates[0], due).tolist()
            orders["arrives"] = [short_date(date, history.frequency) for date in dates]
        if len(orders := orders if ahead + 1 == last else orders[orders.order > 0]):
            day = orders.date.min()
            found[f"To order {span_words(day, day, history.frequency)}"] = orders
    return found


def _page(result: ForecastResult, review: Review, notes: list[str]) -> str:
    table, frequency = named(result.table), result.scenario.history.frequency
    largest = table.groupby("series")["mean"].sum().sort_values(ascending=False, kind="stable").index
    groups = [by for by in ("branch", "product") if 1 < table[by].nunique() < len(largest)]
    return render(
        "forecast.html",
        frequency,
        title=f"The coming {frequency.unit}s: {result.scenario.title}",
        synthetic=result.scenario.is_synthetic,
        headline=headline(result),
        notes=notes,
        review=review_context(review, frequency, result.scenario.settings.data.unit),
        totals=[business_totals(result, per) for per in longer_periods(result)],
        charts={name: _chart(result, table[table.series == name]) for name in largest[:MOST_CHARTS]},
        series=len(largest),
        has_interval=table.q10[table.open].notna().any(),
        grids={by: _expected(result, table, by) for by in (*groups, "series")},
        chances=_chances(table, frequency),
        most_rows=MOST_ROWS,
        **(_orders(result, table) if result.ordering else {"orders": None}),
    )


def _orders(result: ForecastResult, table: pd.DataFrame) -> dict[str, Any]:
    assert result.ordering
    orders, terms = first_orders(result), result.ordering.of(result.scenario.history.series)
    return {
        "orders": [
            (heading, rows, {name: each for name, each in ORDER_COLUMNS.items() if name in rows})
            for heading, rows in orders.items()
        ],
        "levels": sorted(
            {f"{pick(terms.service_level):.0%}" for pick in (min, max)}, key=lambda t: (len(t), t)
        ),
        "keeps": (terms.shelf_life > 1).any(),
        "plan": _grid(table, "series", result.scenario.history.frequency, "order", _exactly)
        if table.horizon.max() > 1
        else None,
    }


def _day_columns(days: pd.Index, frequency: Frequency, write: Callable[[float], str]) -> dict[str, Column]:
    if frequency.is_daily:
        return {f"{day:%F}": Column(f"{day:%a}", write, f"{day.day} {day:%b}") for day in days}
    return {f"{day:%F}": Column(short_date(day, frequency)[:-5], write, f"{day:%Y}") for day in days}


def _chances(table: pd.DataFrame, frequency: Frequency) -> tuple[pd.DataFrame, dict[str, Column]] | None:
    """The chances of being on sale, for the series and open days on which that is in doubt."""
    doubtful = table[table.open & (table.on_sale < SURELY_ON_SALE)]
    if doubtful.empty:
        return None
    chances = doubtful.pivot_table("on_sale", "series", "date")
    columns = _day_columns(chances.columns, frequency, lambda value: "" if np.isnan(value) else chance(value))
    shown = chances.set_axis(list(columns), axis=1).reset_index(names="name")
    return shown, {"name": Column("Series"), **columns}


def _expected(result: ForecastResult, table: pd.DataFrame, by: str) -> tuple[pd.DataFrame, dict[str, Column]]:
    """The grid of means, with each total's range and revenue where its rows are branches or products."""
    grid, columns = _grid(table, by, result.scenario.history.frequency)
    rows = table[by].nunique()
    for key in ("branch", "product") if by == "series" else (by,):
        if table[key].nunique() == rows:
            own = (
                result.totals(key, "all")
                .set_index(key)
                .reindex(table.groupby(by)[key].first()[grid.name[: min(rows, MOST_ROWS)]])
            )
            totals = with_ranges(pd.concat([own, result.totals(None, "all")], ignore_index=True))
            further = {name: TOTAL_COLUMNS[name] for name in ("range", "revenue_mean") if name in totals}
            grid, columns = grid.join(totals[list(further)]), columns | further
            break
    if table.date.nunique() <= MOST_DAYS:
        return grid, columns
    days = {name: each for name, each in columns.items() if name[0].isdigit()}
    return grid, {name: each for name, each in columns.items() if name not in days} | days


def _grid(
    table: pd.DataFrame,
    by: str,
    frequency: Frequency,
    column: str = "mean",
    write: Callable[[float], str] = amount,
) -> tuple[pd.DataFrame, dict[str, Column]]:
    """The sums of a column, for each day."""
    means = table.pivot_table(column, by, "date", "sum", fill_value=0)
    columns = _day_columns(means.columns, frequency, write)
    means = means.set_axis(list(columns), axis=1).assign(total=means.sum(axis=1))
    shown = means.nlargest(MOST_ROWS, "total").sort_index()
    shown = pd.concat([shown, means.sum().to_frame("Total").T]) if len(means) > 1 else shown
    columns = {"name": Column(by.capitalize()), **columns, "total": Column("Total", write)}
    return shown.reset_index(names="name"), columns


def _chart(result: ForecastResult, rows: pd.DataFrame) -> theme.Figure:
    history, colour = result.scenario.history, theme.model_lines([result.model])[result.model]["color"]
    row = history.row_of[Series(rows.branch.iloc[0], rows["product"].iloc[0])]
    days = rows.set_index("date")
    past = pd.Series(history.sales[row], pd.DatetimeIndex(history.dates))
    past = past[past.index < days.index[0]].tail(max(PAST_DAYS, history.frequency.season + 1, len(days)))
    lines = [
        theme.daily(values)
        | {"type": "scatter", "mode": "lines+markers", "name": name, "line": {"color": ink, "width": 1.5}}
        for name, values, ink in (
            ("sold", past, theme.INK),
            ("forecast", days.forecast.where(days.open, np.nan), colour),
        )
    ]
    axes = (
        theme.date_axis(past.index.union(days.index), history.frequency),
        theme.amount_axis(result.scenario.settings.data.unit),
    )
    return theme.figure(
        [*lines, interval_band(days, colour)], *axes, height=240, bargap=0, hovermode="x unified"
    )

"""The coming days as files and as a page."""

from pathlib import Path

import numpy as np
import pandas as pd

from babe_sim.data.history import Series
from babe_sim.forecasting.forecast import ForecastResult
from babe_sim.report.columns import Column, short_date
from babe_sim.report.figures import theme
from babe_sim.report.page import render
from babe_sim.report.run.verdict import amount
from babe_sim.storage.claim import claimed
from babe_sim.storage.folder import Content, scenario_record, write_folder

MOST_CHARTS, MOST_ROWS, PAST_DAYS = 6, 200, 28


def write_forecast(prospect: ForecastResult, folder: str | Path, excel: bool = False) -> None:
    """Write the forecasts, their totals, `report.html` and `run.json`."""
    folder = Path(folder)
    tables = {"forecast": prospect.table} | {f"by_{by}": prospect.totals(by) for by in ("branch", "product")}
    record = scenario_record(prospect.scenario) | {
        "command": "forecast",
        "model": prospect.model,
        "first_date": f"{prospect.table.date.min():%Y-%m-%d}",
        "days": prospect.table.date.nunique(),
        "left_out": prospect.ended,
        "notes": [*prospect.scenario.history.notes, *prospect.notes],
    }
    files: dict[str, Content] = {"report.html": _page(prospect)}
    if not excel:
        write_folder(folder, files | {f"{name}.csv": table for name, table in tables.items()}, record)
        return
    from babe_sim.storage.workbook import write_workbook

    with claimed(folder) as claim:
        write_workbook(tables, book := claim.stage / "forecast.xlsx")
        write_folder(folder, files | {book.name: book}, record)


def headline(prospect: ForecastResult) -> str:
    table, unit = prospect.table, prospect.scenario.settings.data.unit
    first, last = short_date(table.date.min()), short_date(table.date.max())
    days = f"On {first}" if first == last else f"From {first} to {last}"
    return f"{days}, the {prospect.model} model expects {amount(table['mean'].sum())} {unit} in all."


def named(prospect: ForecastResult) -> pd.DataFrame:
    """The forecasts, with each series' name."""
    table = prospect.table
    return table.assign(
        series=[str(Series(*each)) for each in zip(table.branch, table["product"], strict=True)]
    )


def _page(prospect: ForecastResult) -> str:
    table = named(prospect)
    largest = table.groupby("series")["mean"].sum().sort_values(ascending=False, kind="stable").index
    groups = [by for by in ("branch", "product") if 1 < table[by].nunique() < len(largest)]
    return render(
        "forecast.html",
        title=f"The coming days: {prospect.scenario.title}",
        synthetic=prospect.scenario.is_synthetic,
        headline=headline(prospect),
        notes=prospect.notes,
        charts={name: _chart(prospect, table[table.series == name]) for name in largest[:MOST_CHARTS]},
        series=len(largest),
        grids={by: _grid(table, by) for by in (*groups, "series")},
        most_rows=MOST_ROWS,
    )


def _grid(table: pd.DataFrame, by: str) -> tuple[pd.DataFrame, dict[str, Column]]:
    """The means, with a column for each day."""
    means = table.pivot_table("mean", by, "date", "sum", fill_value=0)
    columns = {f"{day:%F}": Column(f"{day:%a}", amount, f"{day.day} {day:%b}") for day in means.columns}
    means = means.set_axis(list(columns), axis=1).assign(total=means.sum(axis=1))
    shown = means.nlargest(MOST_ROWS, "total").sort_index()
    shown = pd.concat([shown, means.sum().to_frame("Total").T]) if len(means) > 1 else shown
    columns = {"name": Column(by.capitalize()), **columns, "total": Column("Total", amount)}
    return shown.reset_index(names="name"), columns


def _chart(prospect: ForecastResult, rows: pd.DataFrame) -> theme.Figure:
    history, colour = prospect.scenario.history, theme.MODEL_COLOURS[prospect.model]
    row = history.series.index(Series(rows.branch.iloc[0], rows["product"].iloc[0]))
    days = rows.set_index("date").asfreq("D")
    past = pd.Series(history.sales[row], pd.DatetimeIndex(history.dates))
    past = past[past.index < days.index[0]].tail(PAST_DAYS)
    band = theme.daily(days.q90 - days.q10) | {
        "type": "bar",
        "name": "80% interval",
        "base": theme.numbers(days.q10),
        "customdata": theme.numbers(days.q90),
        "opacity": 0.2,
        "marker": {"color": colour},
        "hovertemplate": "80% interval: %{base:,.2~f} to %{customdata:,.2~f}<extra></extra>",
    }
    lines = [
        theme.daily(values)
        | {"type": "scatter", "mode": "lines+markers", "name": name, "line": {"color": ink, "width": 1.5}}
        for name, values, ink in (
            ("sold", past, theme.INK),
            ("forecast", days.forecast.where(days.open, np.nan), colour),
        )
    ]
    axes = (
        theme.date_axis(past.index.union(days.index)),
        theme.amount_axis(prospect.scenario.settings.data.unit),
    )
    return theme.figure([*lines, band], *axes, height=240, bargap=0, hovermode="x unified")

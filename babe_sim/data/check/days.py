"""The data check's findings about days: missing, closed, zero, out of stock, negative or far too high."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data.calendar import WEEKDAYS, weekday
from babe_sim.data.check.finding import MOST_EXAMPLES, Finding, counted, extent, first_places, place
from babe_sim.data.check.zeros import Zeros
from babe_sim.data.history import History, Series

SPIKE = 10


def day_findings(history: History, zeros: Zeros) -> Iterator[Finding]:
    def found(kind: str, cells: Flags, what: str, advice: str, doubtful: bool = False) -> Iterator[Finding]:
        if cells.any():
            headline = f"{what} on {extent(history, cells)}."
            yield Finding(kind, headline, advice, first_places(history, cells), doubtful, cells)

    unknown = history.listed & history.open & np.isnan(history.sales)
    mark_closed = "If the shop was shut, put 0 in a column called 'open'."
    as_unknown = "They count as unknown, not as zero. If nothing was sold, enter 0"
    missing = f"{as_unknown}, or give --absent zero. {mark_closed}"
    yield from found("missing", unknown & ~history.has_row, "Rows are missing", missing, True)
    yield from found("empty", unknown & history.has_row, "The sales cell is empty", f"{as_unknown}.", True)
    if len(zeros.stock_outs):
        yield _stock_outs(history, zeros)
    yield from found(
        "idle",
        zeros.idle,
        "A whole branch sold nothing",
        f"They count as open days without customers. {mark_closed}",
        True,
    )
    yield from found(
        "returns",
        history.sales < 0,
        "Returns exceed sales",
        "These negative days are kept, though no forecast goes below zero.",
        True,
    )
    yield from found(
        "spike",
        _spikes(history.sales),
        f"Sales are over {SPIKE} times those of a busy day",
        "They are kept. Correct any that were mistyped.",
        True,
    )
    yield from found(
        "closed",
        history.listed & ~history.open,
        "Marked as closed",
        "Closed days are forecast as 0, and neither learnt nor scored.",
    )
    yield from found(
        "day off",
        zeros.weekly,
        f"Regular days off ({_weekdays(history, zeros.weekly)}): nothing sold",
        f"They count as open days, which are easy to forecast and so flatter the scores. {mark_closed}",
    )
    yield from found(
        "no row",
        zeros.ordinary & ~history.has_row,
        "No row, and so no sales,",
        "They count as days when nobody bought. If rows were lost instead, give --absent unknown.",
    )
    other = (zeros.weekly | zeros.idle | zeros.stocked_out).any()
    yield from found(
        "zero",
        zeros.ordinary & history.has_row,
        "Otherwise, sales are zero" if other else "Sales are zero",
        f"They count as days when nobody bought. {mark_closed}",
    )


def _stock_outs(history: History, zeros: Zeros) -> Finding:
    table, examples = zeros.stock_outs, []
    for run in table.nlargest(MOST_EXAMPLES, "days").itertuples():
        series = history.series.index(Series(run.branch, run.product))
        first, last = (
            (date - pd.Timestamp(history.dates[0])).days for date in (run.first_date, run.last_date)
        )
        usual = f"{run.usual_sales:,.0f}" if run.usual_sales >= 10 else f"{run.usual_sales:.2g}"
        examples.append(
            f"{place(history, series, first, last)}: {counted(run.days, 'trading day')} without a sale, "
            f"against about {usual} a day{'' if run.resumed else '; it has not sold since'}"
        )
    where = f", in {zeros.stocked_out.any(axis=1).sum():,} series" if len(history.series) > 1 else ""
    return Finding(
        "stock-out",
        f"{counted(len(table), 'suspected stock-out')}{where}: runs of zeros too long for the usual sales.",
        "They count as days when nobody bought, which pulls forecasts down. If there was nothing to sell, "
        "empty those sales cells.",
        tuple(examples),
        True,
        zeros.stocked_out,
    )


def _spikes(sales: Floats) -> Flags:
    """A busy day is the 90th percentile of a series' days with sales, if it has enough of them."""
    days = (sales > 0).sum(axis=1, keepdims=True)
    busy = np.take_along_axis(
        np.sort(np.where(sales > 0, sales, np.inf)), np.maximum(days * 9 // 10 - 1, 0), axis=1
    )
    return (sales > SPIKE * busy) & (days >= 20)


def _weekdays(history: History, cells: Flags) -> str:
    return ", ".join(f"{WEEKDAYS[day]}s" for day in np.unique(weekday(history.dates[cells.any(axis=0)])))

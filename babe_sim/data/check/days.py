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

_IF_SHUT = "If the shop was shut, put 0 in a column called 'open'."
_AS_UNKNOWN = "They count as unknown, not as zero. If nothing was sold, enter 0"
_OFF_SALE = (
    "The default model works out that nothing was on sale, and keeps its level. The other models, and the "
    "scores, count them as days when nobody bought."
)
_ADVICE = {
    "missing": f"{_AS_UNKNOWN}, or give --absent zero. {_IF_SHUT}",
    "empty": f"{_AS_UNKNOWN}.",
    "idle": f"{_OFF_SALE} {_IF_SHUT}",
    "returns": "These negative days are kept, though no forecast goes below zero.",
    "spike": "They are kept. Correct any that were mistyped.",
    "closed": "Closed days are forecast as 0, and neither learnt nor scored.",
    "sold out": "Demand counts as at least the sales. A day with nothing to sell teaches nothing.",
    "day off": f"They count as open days, which are easy to forecast and so flatter the scores. {_IF_SHUT}",
    "no row": "They count as days when nobody bought. If rows were lost instead, give --absent unknown.",
    "zero": f"They count as days when nobody bought. {_IF_SHUT}",
}
_NOT_WHOLE = "Their sums count as unknown. To see the days, check the file without --period."
_DOUBTFUL = ("missing", "empty", "idle", "returns", "spike")


def day_findings(history: History, zeros: Zeros) -> Iterator[Finding]:
    frequency, on = history.frequency, "on" if history.frequency.is_daily else "in"

    def found(kind: str, cells: Flags, what: str) -> Iterator[Finding]:
        if cells.any():
            headline = f"{frequency.worded(what)} {on} {extent(history, cells)}."
            advice, examples = frequency.worded(_ADVICE[kind]), first_places(history, cells)
            yield Finding(kind, headline, advice, examples, kind in _DOUBTFUL, cells)

    unknown = history.listed & history.open & np.isnan(history.sales)
    if history.reading.daily:
        # A sum has no cell of its own to fill in.
        cells = unknown & (np.arange(len(history.dates)) < history.past)
        if cells.any():
            headline = f"Days are missing in {extent(history, cells)}."
            yield Finding("missing", headline, _NOT_WHOLE, first_places(history, cells), True, cells)
    else:
        yield from found("missing", unknown & ~history.has_row, "Rows are missing")
        yield from found("empty", unknown & history.has_row, "The sales cell is empty")
    if len(zeros.stock_outs):
        yield _stock_outs(history, zeros)
    yield from found("idle", zeros.idle, "A whole branch sold nothing")
    yield from found("returns", history.sales < 0, "Returns exceed sales")
    yield from found("spike", spikes(history.sales), f"Sales are over {SPIKE} times those of a busy day")
    yield from found("closed", history.listed & ~history.open, "Marked as closed")
    if history.sold_out is not None:
        yield from found("sold out", history.sold_out, "Sold out")
    days_off = np.unique(weekday(history.dates[zeros.weekly.any(axis=0)]))
    weekdays = ", ".join(f"{WEEKDAYS[day]}s" for day in days_off)
    yield from found("day off", zeros.weekly, f"Regular days off ({weekdays}): nothing sold")
    yield from found("no row", zeros.ordinary & ~history.has_row, "No row, and so no sales,")
    sales = "Otherwise, sales" if (zeros.weekly | zeros.idle | zeros.stocked_out).any() else "Sales"
    yield from found("zero", zeros.ordinary & history.has_row, f"{sales} are zero")


def _stock_outs(history: History, zeros: Zeros) -> Finding:
    table, examples, unit = zeros.stock_outs, [], history.frequency.unit
    for run in table.nlargest(MOST_EXAMPLES, "days").itertuples():
        series = history.row_of[Series(run.branch, run.product)]
        first, last = pd.DatetimeIndex(history.dates).get_indexer([run.first_date, run.last_date])
        usual = f"{run.usual_sales:,.0f}" if run.usual_sales >= 10 else f"{run.usual_sales:.2g}"
        examples.append(
            f"{place(history, series, first, last)}: {counted(run.days, f'trading {unit}')} without a sale, "
            f"against about {usual} a {unit}{'' if run.resumed else '; it has not sold since'}"
        )
    where = f", in {zeros.stocked_out.any(axis=1).sum():,} series" if len(history.series) > 1 else ""
    return Finding(
        "stock-out",
        f"{counted(len(table), 'suspected stock-out')}{where}: runs of zeros too long for the usual sales.",
        f"{history.frequency.worded(_OFF_SALE)} If there was nothing to sell, put 1 in a column called "
        "'sold_out', or 0 in one called 'leftover'.",
        tuple(examples),
        True,
        zeros.stocked_out,
    )


def spikes(sales: Floats) -> Flags:
    """The days far above a `busy_day`, in the series that have enough days with sales."""
    return (sales > SPIKE * busy_day(sales)) & ((sales > 0).sum(axis=1, keepdims=True) >= 20)


def busy_day(sales: Floats) -> Floats:
    """A column with the 90th percentile of each series' days with sales. It is infinite if there are none."""
    ordered, days = np.sort(np.where(sales > 0, sales, np.inf)), (sales > 0).sum(axis=1, keepdims=True)
    return np.take_along_axis(ordered, np.maximum(days * 9 // 10 - 1, 0), axis=1)

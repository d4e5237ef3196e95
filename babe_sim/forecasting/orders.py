"""The coming days' orders of a real shop, from its forecasts and the stock that it has."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats, Ints
from babe_sim.data.check.finding import some
from babe_sim.data.history import History, Series
from babe_sim.environment.recorded import RecordedSales
from babe_sim.environment.stock import OWN
from babe_sim.environment.terms import Ordering
from babe_sim.forecasting.coming import Planned
from babe_sim.forecasting.launches import Outlook
from babe_sim.models.paths import Shuffle, known_origins, weekday
from babe_sim.models.protocol import FIELDS, FORECAST
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.shop import Shop


def order_plan(
    scenario: Scenario, model: str, outlook: Outlook, ordering: Ordering, days: int, planned: Planned
) -> pd.DataFrame:
    """The `order` to place on each of so many days.

    What the model has issued reaches to the last day that the last order looks at.
    Orders after the first open day take each day to sell its mean, and are no trials.
    """
    (history, issued, errors), start = outlook, outlook.history.past
    settings = scenario.settings.model_copy(update={"ordering": ordering})
    shop = Shop(history, settings, {model: scenario.models[model]}, first=None, has_curve=False)
    among = [planned.history.row_of[each] for each in history.series]
    arriving = np.zeros((len(among), 1)) if planned.arriving is None else planned.arriving[among]
    shop.buyers[0].last_days = planned.last_days[among]
    recorded, late_days = RecordedSales(history, ()), settings.knowledge.late_days
    for day in range(start - late_days):
        shop.learn(recorded.realise(day))
    shuffle = Shuffle(history.series, known_origins(errors))

    window = recorded.drivers(start, start + days + ordering.days - 1)
    listed = history.listed[:, None, start : start + len(window), None]
    fields, percentiles = issued.forecasts * listed, issued.percentiles(len(window)) * listed
    shelves, terms = shop.stock.shelves, shop.terms
    shelves.batches[:] = stock_in_hand(history, start, terms.shelf_life)
    orders, rows = np.empty((len(history.series), days)), np.arange(len(history.series))
    # The pipeline holds the deliveries up to that of the day's order, and takes in one more each day.
    arriving = np.pad(arriving, ((0, 0), (0, len(window))))
    ahead = np.arange(shelves.pipeline.shape[-1])
    shelves.pipeline[:] = arriving[:, ahead] * (ahead < terms.lead_time[:, None])
    for day in range(days):
        shelves.order(arriving[rows, day + terms.lead_time])
        cover = slice(day, day + ordering.days)
        window = recorded.drivers(start + cover.start, start + cover.stop)
        tries = not history.open[:, start : start + day].any()
        paths = shuffle.paths(percentiles[:, 0, cover], weekday(history, window.start))
        wanted = shop.orders(window, fields[:, :, cover, FORECAST], [paths], tries)
        # A withdrawn product's shelf is empty too, but needs no trial.
        wanted *= history.listed[rows, start + day + terms.lead_time]
        orders[:, day] = wanted[0, OWN]
        shelves.order(wanted)
        shelves.deliver()
        shelves.sell(fields[:, 0, day, FIELDS.index("mean")])
        shelves.expire()

    rows, ahead = np.nonzero(listed[:, 0, :days, 0] | (orders > 0))
    table = pd.DataFrame([history.series[row] for row in rows], columns=list(Series._fields))
    dates = history.dates[start + ahead].astype("datetime64[ns]")
    return table.assign(date=dates, horizon=ahead + 1, order=orders[rows, ahead])


def stock_in_hand(history: History, start: int, shelf_life: Ints) -> Floats:
    """The last leftovers, by series and by the last day on which they can be sold, from `start`.

    The oldest units sell first. So of those left on an earlier evening, as many are still there as have not
    been sold since, and the rest have come later.
    """
    batches = np.zeros((len(history.series), shelf_life.max()))
    if history.leftover is None:
        return batches
    for row, life in enumerate(shelf_life.tolist()):
        evenings = np.arange(start - 1, max(start - life, -1), -1)
        sold = np.nan_to_num(history.sales[row, evenings]).clip(0)
        unsold = pd.Series(history.leftover[row, evenings] - (sold.cumsum() - sold)).bfill().fillna(0)
        as_old = np.minimum.accumulate(unsold.to_numpy().clip(0))
        batches[row, life - 2 - np.arange(len(evenings))] = -np.diff(as_old, append=0)
    return batches


def assumptions(history: History, ordering: Ordering, start: int, has_arrivals: bool) -> list[str]:
    """What the orders take for granted, for want of data."""
    terms, notes = ordering.of(history.series), []
    keeps = (terms.shelf_life > 1) & history.listed[:, start]
    if history.sold_out is None:
        notes.append(
            "Past sales are taken for the demand. If shelves run empty, add a column 'leftover' or "
            "'sold_out', or name yours with --leftover or --sold-out. Otherwise the orders will sink."
        )
    if history.leftover is None:
        if keeps.any():
            notes.append("There is no column 'leftover', so the orders start from empty shelves.")
    else:
        traded = np.where(np.isnan(history.sales[:, :start]), 0, np.arange(start)).max(axis=1)
        last = history.leftover[np.arange(len(traded)), traded]
        if names := [str(history.series[row]) for row in np.flatnonzero(keeps & np.isnan(last))]:
            notes.append(f"No last leftover, so the stock is an earlier one less the sales: {some(names)}.")
        if ((terms.shelf_life == 1) & (last > 0)).any():
            notes.append("With a shelf life of 1, leftovers are waste. If they keep, give --shelf-life.")
    if (keeps & (terms.lead_time > 0)).any() and not has_arrivals:
        notes.append("Nothing is taken to be on its way. Give such units as 'arriving' in --coming FILE.")
    return notes

"""The ordering agents: they turn forecasts into orders, and see to it that no shelf stays empty for good."""

from collections.abc import Sequence

import mesa
import numpy as np

from babe_sim.agents.newsvendor import best_orders
from babe_sim.arrays import Flags, Floats
from babe_sim.data.history import Series
from babe_sim.environment.stock import DECIMALS, OWN
from babe_sim.environment.terms import Terms
from babe_sim.models.dynamic.online import ewma_update, warming
from babe_sim.models.dynamic.transform import SqrtTransform
from babe_sim.models.protocol import Days, PanelObservation
from babe_sim.models.state import Stateful, declare

DOUBT = 0.1
"""The chance that a forecast of next to nothing is wrong. More tries an empty shelf sooner, at a cost."""

USUAL_RATE, LEAST_SHARE = 0.05, 0.02
"""How fast a weekday's usual sales follow, and the least that they count for, as a share of any day's."""

SHORTEST_WAIT, LONGEST_WAIT = 8, 64
"""The days for which a shelf may stay empty. They are no whole weeks, so the trials move through the week."""

WEEKS, RISE = 8, 1.1
"""The rule of thumb goes by so many weeks, and takes a sold-out day's demand for so many times its sales."""


class Buyer(Stateful):
    """Orders for one model's shelves, from paths of demand.

    An empty shelf shows nothing of demand, so an order of nothing could never be proved wrong. Now and then
    it therefore orders one pack, as a trial.
    """

    STATE = declare(
        "transform", last_sale="series", **dict.fromkeys(("usual", "seen", "last"), "series weekday")
    )

    def __init__(self, terms: Terms) -> None:
        self._terms, series = terms, len(terms.margin)
        self.transform = SqrtTransform(series)
        self.usual, self.seen = np.zeros((2, series, 7))
        """By position modulo 7: the mean sales while there was stock, and on how many days."""
        self.last, self.last_sale = np.full((series, 7), -1e6), np.full(series, -1e6)
        """The latest such day, and the latest with a sale."""

    @property
    def pack(self) -> Floats:
        return np.where(self._terms.pack > 0, self._terms.pack, self.transform.step_in_sales())

    def orders(self, days: Days, paths: Floats, batches: Floats, pipeline: Floats, levels: Floats) -> Floats:
        """By variant and series, for the service `levels` of each."""
        terms, pack = self._terms, self.pack
        orders = best_orders(paths, batches, pipeline, terms.shelf_life, terms.lead_time, pack, levels)
        if not orders.all():
            one = np.where(pack > 0, pack, np.where(self.usual.any(axis=1), 0.01 * self.usual.max(axis=1), 1))
            orders += one * ((orders == 0) & self._is_worth_a_trial(days, batches, pipeline, levels, one))
        return orders.round(DECIMALS)

    def learn(self, period: PanelObservation) -> None:
        day, known = period.day.start, ~np.isnan(period.sales)
        self.transform.learn(period.sales)
        self.seen[:, day % 7] += known
        ewma_update(
            self.usual[:, day % 7], np.maximum(period.sales, 0), warming(self.seen[:, day % 7], USUAL_RATE)
        )
        self.last[known, day % 7] = self.last_sale[period.sales > 0] = day

    def _is_worth_a_trial(
        self, days: Days, batches: Floats, pipeline: Floats, levels: Floats, one: Floats
    ) -> Flags:
        """If the sales that may be going unseen outweigh a pack's waste, or the shelf has long been empty."""
        rows, lead, life = np.arange(len(one)), self._terms.lead_time, self._terms.shelf_life
        due, latest = days.start + lead, self.last.max(axis=1)
        usual = np.maximum(self.usual[rows, due % 7], LEAST_SHARE * self.usual.mean(axis=1))
        weeks = (days.start - self.last[rows, due % 7]) // 7
        pays = levels * DOUBT * usual * np.maximum(weeks, 1) >= (1 - levels) * one
        # Each trial that sells nothing doubles the wait.
        wait = np.clip(latest - self.last_sale, SHORTEST_WAIT, LONGEST_WAIT)
        is_stale = (days.start - latest >= wait) & ~pipeline.any(axis=-1)
        lasting = (batches * (np.arange(batches.shape[-1]) >= lead[:, None])).any(axis=-1)
        lasting |= (pipeline * (np.arange(pipeline.shape[-1]) > (lead - life)[:, None])).any(axis=-1)
        is_open = days.open[rows, np.minimum(lead, len(days) - 1)] & (lead < len(days))
        return (pays | is_stale) & ~lasting & is_open & (levels > 0)


class RuleOfThumb(Stateful):
    """A shopkeeper's paths of demand: the last eight such weekdays, plus a tenth for those that sold out."""

    STATE = declare(sales="series weekday week", latest="series")

    def __init__(self, series: int) -> None:
        self.sales, self.latest = np.full((series, 7, WEEKS), np.nan), np.full(series, np.nan)

    def paths(self, days: Days, unseen: Floats) -> Floats:
        """By series, day and path. A series that has no sales yet goes by `unseen`, by series and day."""
        sales = self.sales[:, (days.start + np.arange(len(days))) % 7]
        weeks = np.maximum((~np.isnan(sales)).sum(axis=2, keepdims=True), 1)
        paths = np.take_along_axis(sales, np.arange(WEEKS) % weeks, axis=2)
        other = np.where(np.isnan(self.latest[:, None]), unseen, self.latest[:, None])
        return np.where(np.isnan(paths), other[..., None], paths) * days.open[..., None]

    def learn(self, period: PanelObservation, step: Floats) -> None:
        sales, same = np.maximum(period.sales, 0), self.sales[:, period.day.start % 7]
        more = np.where(step > 0, np.ceil(RISE * sales / np.maximum(step, 1e-12) - 1e-9) * step, RISE * sales)
        known, demand = ~np.isnan(sales), np.where(period.sold_out, more, sales)
        same[known] = np.column_stack([demand, same[:, :-1]])[known]
        self.latest[known] = demand[known]


class OrderingAgent(mesa.Agent):
    """One series' view of the leading model's shelf. A `Buyer` orders for all series at once."""

    # Mesa's DataCollector asks every agent, and newer releases refuse one that lacks an attribute.
    estimate = forecast = sales = network = adjustment = None

    def __init__(self, model: mesa.Model, series: Sequence[Series], row: int) -> None:
        super().__init__(model)
        self.series, self.row = series[row], row
        self.branch, self.product = self.series

    def __repr__(self) -> str:
        return f"<OrderingAgent for {self.series}>"

    @property
    def ordered(self) -> float:
        """On the latest morning."""
        orders = self.model.shop.stock.ordered[:, 0, self.row]
        return next(reversed(orders[~np.isnan(orders)].tolist()), np.nan)

    @property
    def in_hand(self) -> float:
        """What is left for the next day."""
        return self.model.shop.stock.shelves.batches[0, OWN, self.row].sum().item()

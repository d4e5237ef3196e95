from itertools import product
from shutil import rmtree

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, poisson

from babe_sim import Forecast, InputError, Scenario, forecast
from babe_sim.execution.batch import replay_pools
from babe_sim.forecasting import totals
from babe_sim.models.dynamic.forecaster import Dynamic
from babe_sim.models.protocol import LEVELS
from babe_sim.storage.checkpoint import FINISHED, UNFINISHED, Checkpoint


class Known:
    """It expects 100 with a standard deviation of 10, which is right for `normal` sales."""

    def forecast(self, days):
        return Forecast.around(np.full(len(days), 100.0), 10 * norm.ppf(LEVELS))

    def learn(self, observation):
        pass

    def save(self):
        return {}

    def load(self, state):
        pass


def table(sales, unit="D", **columns):
    """From sales by branch, product and day. The first day is a Monday."""
    branches, products, days = sales.shape
    levels = [f"b{n}" for n in range(branches)], [f"p{n}" for n in range(products)]
    dates = pd.date_range("2024-01-01", periods=days, freq=unit)
    index = pd.MultiIndex.from_product([*levels, dates], names=["branch", "product", "date"])
    return pd.DataFrame({"sales": sales.ravel(), **columns}, index).reset_index()


def normal(days=70, shared=(3, 2, 70)):
    """Errors are the same along any axis on which `shared` has a 1."""
    return np.broadcast_to(100 + 10 * np.random.default_rng(0).normal(size=shared), (3, 2, days))


def known(sales, model=Known, **keys):
    return forecast(Scenario.from_frame(sales).with_forecasters({"known": model}), **keys)


def width(totals):
    return (totals.q90 - totals.q10).mean() / (2 * norm.ppf(0.9))


def test_errors_that_a_day_shares_add_up_across_pools_and_others_partly_cancel(monkeypatch):
    monkeypatch.setattr("babe_sim.scenario.pools.POOL_SERIES", 2)
    monkeypatch.setattr("babe_sim.simulation.model.FEW_ORIGINS", 50)
    shared, apart = (known(table(normal(200, shape))) for shape in [(1, 1, 200), (3, 2, 200)])
    assert len(shared.scenario.shards) == 3
    assert width(shared.totals(None)) == pytest.approx(6 * 10, rel=0.1)
    assert width(apart.totals(None)) == pytest.approx(6**0.5 * 10, rel=0.15)


def test_weeks_begin_on_monday_and_part_periods_are_counted():
    found = known(table(normal(58, (3, 2, 58))), days=14)
    weeks, months = found.totals("branch", "week").query("branch == 'b1'"), found.totals(None, "month")
    assert list(weeks) == ["branch", "date", "periods", "mean", "forecast", "q10", "q90"]
    assert weeks.date.astype(str).tolist() == ["2024-02-28", "2024-03-04", "2024-03-11"]
    assert weeks.periods.tolist() == [5, 7, 2]
    assert weeks["mean"].tolist() == [1000, 1400, 400]
    assert months[["periods", "mean"]].to_numpy().tolist() == [[2, 1200], [12, 7200]]
    for by, per in [("shop", "day"), ("branch", "year")]:
        with pytest.raises(InputError, match=r"'shop'|'year'"):
            found.totals(by, per)


def test_weeks_go_to_the_month_that_has_most_of_their_days_and_are_never_split():
    found = known(table(normal(20, (3, 2, 20)), "W-MON"), periods=7)
    # The week of 27 May has two days of June, and that of 1 July begins it.
    assert found.totals(None, "month").periods.tolist() == [2, 4, 1]
    pd.testing.assert_frame_equal(found.totals("product"), found.totals("product", "week"))


def test_a_total_of_one_forecast_is_that_forecast_and_closed_days_add_nothing(shop):
    sales = shop(days=42).query("product == 'pies'")
    coming = pd.DataFrame({"date": ["2024-02-13"], "branch": "Hill", "open": 0})
    found = forecast(Scenario.from_frame(sales, models=["dynamic"], quantiles=[0.05]), coming=coming)
    columns = ["mean", "forecast", "q10", "q90", "q5"]
    pd.testing.assert_frame_equal(found.totals("branch")[columns], found.table[columns])
    assert found.totals(None).loc[1, columns].tolist() == found.table.loc[1, columns].tolist()


def test_how_many_series_are_held_at_once_changes_no_total(monkeypatch):
    whole, parts = (known(table(normal(), price=2.5), days=10) for _ in range(2))
    expected = {keys: whole.totals(*keys) for keys in product(totals.BY, totals.PER)}
    monkeypatch.setattr(totals, "CELLS", 10)
    for keys, each in expected.items():
        pd.testing.assert_frame_equal(parts.totals(*keys), each, atol=1e-3)


def test_sales_too_rare_for_any_days_interval_still_add_up_to_their_mean():
    class Rare(Known):
        def forecast(self, days):
            return Forecast.around(np.zeros(len(days)), 0)._replace(mean=np.full(len(days), 0.05))

    sales = np.random.default_rng(0).poisson(0.05, (3, 2, 70))
    total = known(table(sales), Rare, days=28).totals(None, "all").iloc[0]
    assert total["mean"] == pytest.approx(8.4)
    assert total.forecast == pytest.approx(poisson.median(8.4), abs=2)
    assert 1 <= total.q10 <= poisson.ppf(0.1, 8.4) + 1
    assert poisson.ppf(0.9, 8.4) - 1 <= total.q90 <= 20


def test_a_product_that_may_be_off_sale_may_be_so_all_week():
    class Doubtful(Known):
        def forecast(self, days):
            if days.start < 70:
                return super().forecast(days)
            half = np.full(len(days), 50.0)
            return Forecast(half, half, half, np.tile([0, 0, 97, 108], (len(days), 1)), on_sale=half / 100)

    total = known(table(normal()[:1, :1]), Doubtful).totals(None, "all").iloc[0]
    assert total.q10 < 50
    assert total.q90 > 650


def test_an_offer_that_is_not_given_is_one_doubt_for_all_series(monkeypatch):
    class Offers(Known):
        def forecast(self, days):
            spread = np.where(np.isnan(days["offer"]), 51, 10)[:, None] * norm.ppf(LEVELS)
            return Forecast.around(100 + 100 * np.nan_to_num(days["offer"], nan=0.5), spread)

    offer = np.broadcast_to(np.random.default_rng(1).random(70) < 0.5, (3, 2, 70))
    sales = Scenario.from_frame(
        table(normal() + 100 * offer, offer=offer.ravel() * 1), data={"known_ahead": ["offer"]}
    )
    found = forecast(sales, forecasters={"offers": Offers})
    assert width(found.totals(None)) > 0.8 * 6 * 50


def test_a_model_without_intervals_has_totals_without_ranges():
    class Bare(Known):
        def forecast(self, days):
            return Forecast.around(np.full(len(days), 100.0))

    total = known(table(normal()), Bare).totals(None, "all").iloc[0]
    assert (total["mean"], total.forecast) == (4200, 4200)
    assert total[["q10", "q90"]].isna().all()


def test_a_users_model_is_asked_seldom_and_may_fail_while_it_is_young():
    asked = []

    class Slow(Known):
        def forecast(self, days):
            asked.append(days.start)
            assert days.start > 160
            return super().forecast(days)

    found = known(
        table(normal(200, (3, 2, 200))[:1, :1]), Slow, ordering={"margin": 1, "waste": 1, "shelf_life": 2}
    )
    assert asked == [*range(140, 196, 7), 200]
    assert found.totals(None, "all").order.item() == pytest.approx(found.table.order.sum())


def test_revenue_goes_by_the_planned_price_or_else_the_usual_one():
    sales = table(normal().round(), **{"Unit Price": 2.0, "competitor_price": 9.0})
    at_one_price = known(sales).totals("branch", "week")
    for units, money in {"mean": "_mean", "forecast": "", "q10": "_q10", "q90": "_q90"}.items():
        assert at_one_price[f"revenue{money}"].tolist() == pytest.approx(2 * at_one_price[units])

    sales["Unit Price"] = np.where(sales["product"] == "p0", 2 + (sales.date > "2024-02-01"), np.nan)
    sales.loc[sales.date == sales.date.max(), "Unit Price"] /= 2
    found = known(sales, coming=pd.DataFrame({"date": ["2024-03-12"], "product": "p0", "unit_price": 5}))
    np.testing.assert_equal(
        found.totals("product", "all").revenue_mean.to_numpy(), [300 * (6 * 3 + 5), np.nan]
    )
    assert any(note.startswith("No price is known for p1 at b0") for note in found.notes)
    assert "revenue" not in known(sales.drop(columns="Unit Price")).totals(None)


def test_after_resumes_and_a_launch_a_checkpoint_gives_the_same_totals_and_orders_without_relearning(
    shop, tmp_path, monkeypatch
):
    monkeypatch.setattr("babe_sim.simulation.model.ORIGINS", 4)
    sales = shop(days=90).query("product == 'pies' or date >= '2024-03-12'")
    for days in (68, 79, 90):
        keys = {"models": ["dynamic"], "test_days": 23, "knowledge": {"late_days": 2}}
        scenario = Scenario.from_frame(sales[sales.date.isin(sales.date.unique()[:days])], **keys)
        resume = Checkpoint(tmp_path) if days > 68 else None
        scenario = resume.adopt(scenario) if resume else scenario
        list(replay_pools(scenario, tmp_path, stop=days, resume=resume))
        rmtree(tmp_path / FINISHED, ignore_errors=True)
        (tmp_path / UNFINISHED).rename(tmp_path / FINISHED)
    terms = {"days": 5, "ordering": {"margin": 3, "waste": 1, "shelf_life": 2, "lead_time": 1}}
    fresh, learnt, learn = forecast(scenario, **terms), [], Dynamic.learn
    monkeypatch.setattr(Dynamic, "learn", lambda *given: learnt.append(learn(*given)))
    resumed = forecast(scenario, checkpoint=tmp_path, **terms)
    assert len(learnt) < 30
    pd.testing.assert_frame_equal(resumed.table, fresh.table, check_exact=True)
    for keys in product(totals.BY, totals.PER):
        pd.testing.assert_frame_equal(resumed.totals(*keys), fresh.totals(*keys), check_exact=True)

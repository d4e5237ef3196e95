"""Plans and what-ifs for a column that has never changed."""

import pandas as pd
import pytest

from babe_sim import Scenario, forecast


@pytest.fixture
def sales(shop):
    return shop(42, ["pies"]).drop(columns=["heat", "sky"]).assign(price=2, promotion=0)


@pytest.mark.parametrize(("driver", "usual", "new"), [("price", 2, 20), ("promotion", 0, 1)])
def test_a_plan_that_changes_a_constant_widens_the_interval_and_one_that_keeps_it_changes_nothing(
    sales, driver, usual, new
):
    scenario = Scenario.from_frame(sales, models="dynamic")
    plans = (pd.DataFrame({"date": ["2024-02-12"], driver: [value]}) for value in (usual, new))
    plain, kept, changed = (forecast(scenario, 1, plan) for plan in (None, *plans))
    pd.testing.assert_frame_equal(kept.table, plain.table)
    assert changed.table.q90[0] - changed.table.q10[0] > plain.table.q90[0] - plain.table.q10[0]
    assert any(f"Nothing has sold with {driver}" in note for note in changed.notes)


def test_a_checkpoint_without_the_driver_still_heeds_a_new_price(sales, command, no_run_page):
    sales.to_csv("sales.csv", index=False)
    pd.DataFrame({"date": ["2024-02-12"], "price": [20]}).to_csv("plan.csv", index=False)
    command("run", "sales.csv", "--models", "dynamic", "--out", "shop")
    for source in (["shop"], ["sales.csv", "--models", "dynamic", "--resume", "shop"]):
        assert "effect is unknown" in command("forecast", *source, "--coming", "plan.csv", "--out", "week")[1]
    output = " ".join(command("explain", "shop", "--set", "price=20")[1].split())
    assert "with an 80% interval of" in output
    assert "effect is unknown" in output

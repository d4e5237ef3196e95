import runpy

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import InputError, Scenario, Simulation, study
from babe_sim.models.protocol import FIELDS
from babe_sim.studies import plans
from tests.models import own as own_models

QUICK = "regression,seasonal-naive"


def spans(found):
    table = found.splits.set_index("split")
    return {
        name: (f"{row.first_test_date:%m-%d}", f"{row.last_test_date:%m-%d}", row.training_days)
        for name, row in table.iterrows()
    }


def test_a_holdout_gives_the_forecasts_of_a_replay(shop):
    scenario = Scenario.from_frame(shop(days=45), horizon=3)
    ledger = Simulation(scenario).run().forecasts.query("model != 'naive'").reset_index(drop=True)
    assert_frame_equal(study("holdout", scenario).forecasts[ledger.columns], ledger, check_exact=True)


def test_folds_that_train_on_later_days_are_marked_and_leave_out_the_dynamic_model(shop):
    found = study("folds", Scenario.from_frame(shop(days=60)), folds=3)
    assert spans(found) == {
        "fold 1": ("01-01", "01-20", 40),
        "fold 2": ("01-21", "02-09", 40),
        "fold 3": ("02-10", "02-29", 40),
        "forward 2": ("01-21", "02-09", 20),
        "forward 3": ("02-10", "02-29", 40),
    }
    for table in (found.forecasts, found.metrics):
        assert set(table[table.trained_on_later_days].split) == {"fold 1", "fold 2"}
        assert set(table[table.model == "dynamic"].split) == {"fold 3", "forward 2", "forward 3"}
    assert set(found.forecasts.groupby(["split", "model"]).size()) == {40}


@pytest.mark.parametrize("options", [{"kind": "folds"}, {"kind": "holdout", "random": True}])
def test_last_weeks_sales_are_last_weeks_in_every_split(shop, options):
    frame = shop(products=["wors"])
    ledger = study(scenario=Scenario.from_frame(frame, models=QUICK), **options).forecasts
    rule = ledger.query("model == 'seasonal-naive' and date >= '2024-01-08'")
    assert rule.forecast.tolist() == frame.set_index("date").sales.shift(7)[rule.date].tolist()


def test_a_random_third_is_seeded_and_has_its_share_of_busy_days(shop):
    frame = shop(days=300, products=["wors"])
    first, again, other = (
        next(plans.random_holdout(Scenario.from_frame(frame, seed=seed))).scored for seed in (0, 0, 1)
    )
    assert first.tolist() == again.tolist() != other.tolist()
    assert len(set(first)) == 100
    assert frame.sales[first].quantile([0.25, 0.75]).tolist() == pytest.approx(
        frame.sales.quantile([0.25, 0.75]), abs=1
    )


def test_the_length_study_has_both_forms_and_names_what_did_not_fit(shop):
    found = study("length", Scenario.from_frame(shop(days=182, products=["wors"]), models=QUICK))
    assert spans(found) == {
        "last 3 months": ("04-01", "06-30", 91),
        "last 5 months": ("02-01", "06-30", 31),
        **{f"{days} training days": ("04-01", "06-30", days) for days in (14, 28, 56)},
        "all the history": ("04-01", "06-30", 91),
    }
    assert [sentence.split("”")[0] for sentence in found.skipped] == ["“last 8 months", "“last 12 months"]
    assert "needs 14 training days" in found.skipped[0]


def test_historical_models_forecast_from_their_cut_offs_alone(shop):
    frame = shop(products=["wors"])
    changed = frame.assign(sales=frame.sales.mask(frame.index >= 64, 999))
    usual, other = (
        study("history", Scenario.from_frame(f), count=2, gap=3).forecasts for f in (frame, changed)
    )
    earliest = usual.split == "cut off 2024-03-04"
    assert usual[earliest].query("model == 'dynamic'").horizon.tolist() == [1, 2, 3, 4, 5, 6]
    assert_frame_equal(usual.loc[earliest, list(FIELDS)], other.loc[earliest, list(FIELDS)])
    assert not usual.forecast.equals(other.forecast)


def test_the_days_after_one_cut_off_get_no_long_run_test_and_no_interval(shop):
    tests = study("history", Scenario.from_frame(shop(), models="regression,naive"), gap=14).tests
    long_run = tests[tests.test == "diebold-mariano-long-run"]
    assert long_run[["effect", "effect_low", "p_value"]].count().tolist() == [3, 0, 0]


@pytest.mark.parametrize("random", [False, True])
def test_no_bin_edge_scale_or_structure_is_learnt_from_a_test_day(shop, random):
    frame = shop(days=210, products=["wors"])
    scenario = Scenario.from_frame(frame, models="classic" if random else "dynamic,classic", freeze="network")
    split = next((plans.random_holdout if random else plans.holdout)(scenario)).split()
    changed = frame.copy()
    changed.loc[split.scored, ["sales", "heat"]] *= 50
    changed.loc[split.scored, "promotion"] = 1

    def learnt(table):
        simulation = Simulation(Scenario.from_frame(table, **scenario.settings.model_dump()), split=split)
        simulation.run()
        forecasters = simulation.agent("Harbour", "wors").forecasters
        facts = [forecasters["classic"].network.save()]
        if not random:
            network = forecasters["dynamic"].network
            inputs, means = network.design.inputs(np.arange(100))[0][:100, :, 0], network.bank.means
            # A new range's components lie idle on the training days, and learn nothing when frozen.
            facts += [
                inputs[:, inputs.any(axis=0)],
                means[means != 0],
                network.bank.noise,
            ]
        return facts

    np.testing.assert_equal(learnt(frame), learnt(changed))


def test_when_frozen_only_the_adjustment_follows_the_test_days(shop):
    frame = shop(days=60, products=["wors"])
    changed = frame.assign(sales=frame.sales.mask(frame.index >= 40, 2 * frame.sales))
    usual, other = (study("holdout", Scenario.from_frame(f), frozen=True).forecasts for f in (frame, changed))
    assert (usual.estimate == other.estimate).groupby(usual.model).all().to_dict() == {
        "classic": True,
        "dynamic": True,
        "regression": True,
        "seasonal-naive": False,
    }
    assert set(usual.model[usual.adjustment != other.adjustment]) == {"classic", "dynamic"}


def test_workers_change_nothing(shop):
    # A search would have each worker import pgmpy. The test of a run in workers has one.
    scenario = Scenario.from_frame(shop(days=50), classic={"structure": "naive"})
    own = runpy.run_path(own_models.__file__)["FORECASTERS"]  # As in a plugin, they cannot be imported.
    alone, together = (study("folds", scenario, folds=2, workers=count, forecasters=own) for count in (1, 2))
    assert_frame_equal(alone.forecasts, together.forecasts, check_exact=True)
    assert_frame_equal(alone.metrics, together.metrics, check_exact=True)


def test_with_only_january_and_june_the_empty_folds_are_named(shop):
    frame = shop(days=182)
    found = study("folds", Scenario.from_frame(frame[frame.date.dt.month.isin([1, 6])], models=QUICK))
    assert found.splits.split.tolist() == ["fold 1", "fold 5", "forward 5"]
    assert "“fold 2” was skipped: its test days, 2024-02-07 to 2024-03-14, have no sales." in found.skipped


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("holdout", {}, "no split fits.* needs 14 training days.* It has 10"),
        ("folds", {"folds": 1}, "Use 2 to 100"),
        ("history", {"gap": 0}, "at least 1"),
        ("history", {"gap": -1, "count": -1}, "at least 1"),
        ("lenght", {}, "Did you mean 'length'"),
    ],
)
def test_a_study_that_cannot_run_says_what_is_needed(shop, kind, options, message):
    with pytest.raises(InputError, match=message):
        study(kind, Scenario.from_frame(shop(days=15)), **options)

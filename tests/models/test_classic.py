import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.parameter_estimator import DiscreteBayesianEstimator

from babe_sim import InputError, Scenario, Simulation
from babe_sim.mining.discretise import UNKNOWN
from babe_sim.models.classic import structure
from babe_sim.models.classic.adjustment import ErrorTable
from babe_sim.models.classic.tables import PRIOR_DAYS, CountTables

NAMES = ["sales", "wind", "heat", "rugby", "advert"]
SIZES = np.array([4, 3, 5, 2, 2])
STRUCTURES = {
    "naive": structure.naive(5),
    "augmented": ((), (0,), (0, 1), (0, 2), (3,)),
    "drivers above sales": ((1, 3), (2,), (), (), (0, 2)),
}


def random_days(days=300):
    rng = np.random.default_rng(0)
    return (
        rng.integers(0, 2, (days, 1)) + rng.integers(0, SIZES - 1, (days, 5)) + rng.integers(0, 2, (days, 5))
    ) % SIZES


def trained(parents, overlapping=(False,) * 5):
    network = CountTables(parents, SIZES, np.array(overlapping))
    for day in random_days():
        network.learn(day[None])
    return network


@pytest.mark.parametrize("shape", STRUCTURES)
@pytest.mark.parametrize("unknown", [[], [1], [2, 3], [4], [1, 2, 3, 4]])
def test_posteriors_equal_pgmpys_inference(shape, unknown):
    network = trained(STRUCTURES[shape])
    inference = VariableElimination(network.to_pgmpy(NAMES))
    days = random_days(5)
    days[:, [0, *unknown]] = UNKNOWN
    for day, posterior in zip(days, network.posterior(days), strict=True):
        evidence = {name: int(state) for name, state in zip(NAMES, day, strict=True) if state != UNKNOWN}
        assert posterior == pytest.approx(inference.query(["sales"], evidence, show_progress=False).values)


def test_a_non_disjoint_value_equals_pgmpys_virtual_evidence_on_three_bins():
    network = trained(STRUCTURES["augmented"], overlapping=(False, False, True, False, False))
    window = TabularCPD("heat", 5, [[0], [1], [1], [1], [0]])
    expected = VariableElimination(network.to_pgmpy(NAMES)).query(
        ["sales"], {"wind": 1, "rugby": 0, "advert": 1}, virtual_evidence=[window], show_progress=False
    )
    assert network.posterior(np.array([[UNKNOWN, 1, 2, 0, 1]]))[0] == pytest.approx(expected.values)


def test_tables_counted_day_by_day_equal_pgmpys_fit_of_all_days():
    network = trained(STRUCTURES["augmented"])
    days = pd.DataFrame(random_days(), columns=NAMES)
    prior = {}
    for node, name in enumerate(NAMES):
        share = days[name].value_counts(normalize=True).sort_index().to_numpy()
        columns = SIZES[list(network.parents[node])].prod()
        prior[name] = np.tile(PRIOR_DAYS * SIZES[node] * share[:, None], columns)
    ours = network.to_pgmpy(NAMES)
    theirs = ours.copy().fit(days, DiscreteBayesianEstimator(prior_type="dirichlet", pseudo_counts=prior))
    assert all(ours.get_cpds(name) == theirs.get_cpds(name) for name in NAMES)


def test_the_adjustment_forgets_old_errors_and_skips_unknown_drivers():
    adjustment = ErrorTable(np.array([2, 2]), forgetting=0.5)
    adjustment.learn(np.array([[0, 0]]), np.array([8.0]))
    adjustment.learn(np.array([[0, UNKNOWN]]), np.array([2.0]))
    today = np.array([[0, UNKNOWN], [UNKNOWN, 0], [1, 1]])
    assert adjustment.amount(today).tolist() == [(4 + 2) / 1.5, 8, 0]


def test_the_search_joins_sales_to_the_real_drivers_only(shop, whole_replay):
    frame = shop(days=600, products=["wors"])
    edges = whole_replay(frame, models="classic", test_days=1).edges
    assert (
        {"promotion", "weekday"}
        <= set(edges.query("parent == 'sales'").child)
        <= {"promotion", "weekday", "heat"}
    )


def test_a_declared_structure_is_kept(shop, whole_replay):
    declared = [("promotion", "sales"), ("weekday", "sales")]
    frame = shop(days=140, products=["wors"])
    results = whole_replay(frame, models="classic", classic={"edges": [("Promotion", "Sales"), declared[1]]})
    assert list(zip(results.edges.parent, results.edges.child, strict=True)) == declared
    days = results.forecasts.merge(frame, on="date")
    assert days.query("promotion == 1").estimate.mean() > days.query("promotion == 0").estimate.mean()


@pytest.mark.parametrize(
    ("edges", "message"),
    [([("sales", "promotoin")], "Did you mean 'promotion'"), ([("sales", "sky"), ("sky", "sales")], "cycle")],
)
def test_a_wrong_structure_is_refused(shop, edges, message):
    with pytest.raises(InputError, match=message):
        Simulation(Scenario.from_frame(shop(), classic={"edges": edges}))


@pytest.mark.parametrize("rule", ["equal-width", "equal-frequency", "pkid", "non-disjoint", "root-range"])
def test_every_discretiser_beats_last_weeks_sales(shop, replay, rule):
    frame = shop(days=240, products=["wors"])
    results = replay(frame, models="classic,seasonal-naive", classic={"discretiser": rule})
    mae = results.metrics.query("branch == ''").set_index("model").mae
    assert mae["classic"] < 0.8 * mae["seasonal-naive"]


def test_a_frozen_adjustment_does_not_chase_a_jump(shop, replay):
    frame = shop(products=["wors"])
    frame.loc[50:, "sales"] += 1000
    settings = {"models": "classic", "test_days": 20}
    assert replay(frame, **settings).forecasts.adjustment.max() > 200
    assert replay(frame, freeze="adjustment", **settings).forecasts.adjustment.abs().max() < 20

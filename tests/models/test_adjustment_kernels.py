"""The compiled parts of the dynamic adjustment, against plain NumPy and known values."""

import numpy as np
import pytest

from babe_sim.data.frequency import DAILY
from babe_sim.data.history import Series
from babe_sim.models.dynamic.adjustment import weighted_errors
from babe_sim.models.dynamic.distribution import EDGES, IMAGINED, Distribution
from babe_sim.models.dynamic.features import KEPT_DAYS, ErrorFeatures
from babe_sim.models.dynamic.mean import Mean
from babe_sim.models.dynamic.network import NetworkEstimate
from babe_sim.models.dynamic.online import FORGETTING, OnlineRidge
from babe_sim.models.dynamic.transform import round_to_steps

SERIES = [Series("Hill", "pies"), Series("Hill", "buns"), Series("Harbour", "pies")]


@pytest.fixture
def rng() -> np.random.Generator:
    return np.random.default_rng(0)


@pytest.fixture
def estimate(rng: np.random.Generator) -> NetworkEstimate:
    parts = rng.normal(0, 0.1, (3, 3, 8)) + np.eye(8)[0]
    root, by_filter, none = parts.sum(axis=2), rng.normal(1, 0.6, (3, 3, 5)), np.zeros(3)
    return NetworkEstimate(400, np.array([1, 363, 365]), parts, root, by_filter, 0 * root, 0, none, none)


def test_a_ridge_is_the_weighted_least_squares_of_its_known_targets(rng):
    x, y, w = rng.normal(size=(2, 2, 9, 3)), rng.normal(size=(2, 2, 9)), rng.uniform(size=(2, 2, 9))
    x[0, 1, 4] = y[0, 1, 4] = np.nan
    ridge = OnlineRidge(leads=2, features=3, penalty=2)
    for day in range(2):
        ridge.learn(6 + day, x[day], y[day], w[day])
    w[0] *= FORGETTING
    known = ~np.isnan(y[:, 1])
    x, y, w = x[:, 1][known], y[:, 1][known], w[:, 1][known]
    beta = np.linalg.solve(w * x.T @ x + 2 * np.eye(3), w * x.T @ y)
    assert ridge.predict(x[:, None], np.array([1]))[:, 0] == pytest.approx(x @ beta)


def test_errors_are_weighted_by_the_inverse_of_what_remained():
    roots, one, (errors, weights) = np.array([[3.0], [10.0]]), np.ones((1, 1)), np.empty((2, 1, 1))
    weighted_errors(roots, one, 2 * one, 2 * one, errors, weights)
    assert errors.item() == pytest.approx(np.average([1, 4.5], weights=[1 / 0.6, 1 / 4]))
    assert weights.item() == pytest.approx((1 / 0.6 + 1 / 4) / 2)


def test_the_features_of_an_error_are_those_of_plain_numpy(rng, estimate):
    features, scale = ErrorFeatures(SERIES, DAILY), rng.uniform(0.1, 0.2, (3, 3))
    errors = rng.normal(size=(401, 3))
    errors[400, 1] = np.nan
    for day in range(401 - KEPT_DAYS, 401):
        features.residuals.post(day, errors[day])
    features.days[:], features.unmet[:], features.lasting_error[:] = [5, 5, 0], 0.02, 0.3
    features.by_weekday[0, 401 % 7] = 1.2
    found = features.of(estimate, scale)[0]

    own, product, pool = errors[:, 0], errors[:, ::2].mean(axis=1), np.nanmean(errors, axis=1)
    recent = [1, own[400], own[400], product[400], pool[400], own[399], pool[-7:].mean(), 0.3]
    assert found[0, :13] == pytest.approx(
        [*recent, own[37], product[37], pool[37], product[36], product[34:41].mean()]
    )
    assert found[1, 8:13] == pytest.approx([own[399], product[399], pool[399], 0, 0])
    assert not found[2, 8:13].any()

    root, effects, learnt = estimate.root[0, 0], estimate.parts[0, 0, 1:], estimate.parts[:, 0, 2:].sum(1)
    sibling, crossed = (learnt[1] - learnt[0]) / 2, np.outer(effects, effects).sum() - effects @ effects
    filters = estimate.by_filter[0, 0].clip(0) - root
    gaps = np.array([1 - root, 1.2 - root, 0.06, sibling, 0, sibling, crossed / 1.11, *filters])
    assert found[0, 13:] == pytest.approx((gaps / scale[0, 0]).clip(-6, 6))


def test_running_means_fence_a_wild_day_and_pass_over_an_unknown_one():
    features, one = ErrorFeatures(SERIES, DAILY), np.ones(3)
    roots = np.array([[1.1, 50, np.nan], [1.3, 50, np.nan]])
    features.observe(8, roots, roots[0], (one, one, 0.1 * one))
    assert features.days.tolist() == [1, 1, 0]
    assert features.level == pytest.approx([1.2, 2.5, 1])
    assert features.by_weekday[:, 1] == pytest.approx([1.2, 2.5, np.nan], nan_ok=True)
    assert features.lasting_error == pytest.approx([0.05 * 2, 0.05 * 4, 0])
    assert features.scale == pytest.approx([0.2, 0.4, 0.15])
    assert features.unmet == pytest.approx([0.07 * 0.1, 0, 0])


def test_the_features_of_the_spread_are_those_of_plain_numpy(rng, estimate):
    distribution, scale = Distribution(3, 1, 0.2, np.array([0.9]), 7), rng.uniform(0.1, 0.3, (3, 3))
    distribution.recent[:], distribution.by_weekday[:] = 4, np.arange(7) / 10
    columns = np.broadcast_arrays(
        *(1, 4, (400 + estimate.leads) % 7 / 10),
        np.abs(estimate.by_filter - estimate.root[..., None]).mean(axis=2) / scale,
        np.abs(estimate.parts[..., 4:]).sum(axis=2) / (2 * scale),
        np.exp(-estimate.root / scale),
    )
    assert distribution.features(estimate, scale) == pytest.approx(np.dstack(columns).clip(max=3))


def test_quantiles_are_those_of_the_histogram_of_known_errors(rng):
    distribution, one = Distribution(500, 1, 0.2, np.array([0.05, 0.9]), 7), np.ones((1, 500))
    roots = 20 + 2 * rng.standard_t(1, (1, 500))
    roots[0, 0] = np.nan
    distribution.learn(1, roots, np.ones((1, 500, 6)), 20 * one, 2 * one, one, 3 * one[0], 0)
    counts, _ = np.histogram((roots[0, 1:] / 2 - 10).clip(-8, 8), EDGES)
    assert distribution.histogram == pytest.approx(counts)
    assert distribution.recent == pytest.approx(np.nan_to_num(0.15 * (abs(roots[0] - 20).clip(max=6) - 1)))

    counts, one = np.cumsum(counts + IMAGINED), one[:, :3]
    squares = (20 + 2 * np.interp(np.array([0.05, 0.9, 0.8]) * counts[-1], counts, EDGES[1:])) ** 2
    found = distribution.quantiles(20 * one, 2 * one, np.array([[1, 0.5, 0]]))
    assert found[0] == pytest.approx(np.array([[400, *squares[:2]], [0, 0, squares[2]], [0, 0, 0]]))


def test_the_mean_comes_to_add_up_to_what_was_sold():
    mean, centre, spread = Mean(2), np.full(2, 2.0), np.full(2, 0.2)
    for _ in range(2000):
        mean.learn(np.array([5, np.nan]), centre, spread)
    assert mean.of(centre[:, None], spread[:, None])[:, 0] == pytest.approx([5, 4 + 0.02 * np.pi], rel=0.005)


def test_sales_are_rounded_to_the_step_whose_root_is_nearest(rng):
    sales, steps = rng.uniform(0, 40, (3, 50)), np.array([1.0, 12, 0])
    counts = np.abs(np.sqrt(sales[:2, :, None] / steps[:2, None, None]) - np.sqrt(range(42))).argmin(axis=2)
    expected = np.vstack([counts * steps[:2, None], sales[2]])
    round_to_steps(sales, steps)
    assert sales == pytest.approx(expected)

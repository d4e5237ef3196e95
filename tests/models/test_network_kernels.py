"""The kernels around the Kalman filters, against plain NumPy or known values."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

from babe_sim.data.frequency import DAILY
from babe_sim.data.history import Series
from babe_sim.models.dynamic import priors
from babe_sim.models.dynamic.availability import Availability
from babe_sim.models.dynamic.dates import DateEffects
from babe_sim.models.dynamic.periods import TUNINGS
from babe_sim.models.dynamic.projection import project
from babe_sim.models.dynamic.scaling import Scaling
from babe_sim.models.dynamic.siblings import Siblings
from babe_sim.models.dynamic.surprises import LevelShifts, Recurrence

PRIORS = [priors.LEVEL, priors.WEEKDAY, priors.FLAG, priors.FIXED_DATE]
DESIGN = SimpleNamespace(priors=PRIORS, feasts=(), frequency=DAILY, first_date=np.datetime64("2024-01-01"))
SERIES = [Series("Hill", "pies"), Series("Hill", "buns"), Series("Harbour", "pies")]
CIRCLES = np.array([[[0, 0, 1], [0, 0, 0], [1, 0, 0]], [[0, 1, 0], [1, 0, 0], [0, 0, 0]], 1 - np.eye(3)])
ONE, YES = np.ones(1), np.ones(1, bool)


def test_a_projection_is_the_faded_sum_and_its_parts_share_the_blend():
    rng = np.random.default_rng(0)
    means, weights, inputs = rng.normal(size=(3, 2, 5)), rng.random((3, 2)), rng.normal(size=(4, 5, 3))
    inputs[1, 1:3] = 0
    days, scaling, fading = np.array([1, 3]), rng.random((2, 3, 3)), rng.random((2, 5))
    kinds, owners = np.array([0, 1, 2, 2, 0]), np.array([[0, 0], [1, 1], [1, 2], [2, 2], [1, 1]])
    usual, parts, by_filter = np.array([1, 1 / 7, 0, 0, 0]), np.zeros((2, 3, 3)), np.zeros((2, 2, 3))
    project(means, weights, inputs, days, scaling, kinds, fading, usual, owners, parts, by_filter)

    x, factors = inputs[days].transpose(2, 0, 1), scaling[:, kinds].transpose(2, 0, 1) * fading
    blend = factors * (weights[:, None] @ means)
    expected = ((x - usual) * blend) @ np.eye(3)[owners].mean(axis=1)
    expected[..., 0] += blend @ usual
    assert by_filter.transpose(2, 0, 1) == pytest.approx((x * factors) @ means.mT)
    assert parts.transpose(2, 0, 1) == pytest.approx(expected)


def test_effects_grow_with_the_root_of_the_level_and_with_their_weekday():
    scaling = Scaling(DESIGN, 1)
    scaling.recent[:] = 7
    scaling.follow(np.array([[1.0, 1, 1, 1, 1, 2, 0]]), noise=ONE)
    monday, saturday = scaling.on(np.array([7, 12]))[:, scaling.kinds, 0]
    assert monday == pytest.approx([1, 2, 2, 2])
    assert saturday == pytest.approx([1, 2, 2 * 1.5**0.7, 2 * 1.5**0.7])


def test_a_days_effect_is_the_median_of_its_errors_as_far_as_that_stands_out():
    dates, errors = DateEffects(DESIGN, 1), np.array([3, 2.5, -1, 4, 2])
    for error in errors:
        dates.learn(0, error - dates.on(0), ONE)
    medians = np.array([2, 2.5])  # A day of the month needs four errors to bear it out.
    score = medians * np.sqrt(5) / np.hypot(1, np.median(np.abs(errors - medians[:, None]), axis=1))
    assert dates.on(0)[0] == pytest.approx(medians * expit(3 * (score - [4.5, 6])), rel=1e-5)


def test_a_date_is_due_its_smaller_surprise_on_the_second_time_and_a_flag_on_the_first():
    recurrence, inputs = Recurrence(PRIORS, 1), np.array([[1.0, 1, 1, 1], [1, 1, 0, 0]])[..., None]
    found = [
        recurrence.doubts(inputs[day], np.full((1, 5), error), ONE, YES)
        for day, error in [(0, 9.0), (0, 9.0), (1, 0.0), (0, 5.0)]
    ]
    due = [dict(zip(components, variances[:, 0], strict=True)) for _, components, variances in found]
    assert due == [{2: 81}, {}, {}, {3: 25}]


def test_four_surprises_shift_the_level_by_the_least_and_a_return_takes_that_back():
    shifts = LevelShifts(1, surprise=3)
    days = [(20, 10), (17, 10), (np.nan, 10), (19, 10), (22, 10), (10, 17)]
    found = [shifts.find(root * ONE, expected * ONE, ONE, ~YES) for root, expected in days]
    assert [shifted.item() for shifted, _ in found] == [False] * 4 + [True] * 2
    assert [factor.item() for _, factor in found] == pytest.approx([1] * 4 + [17.1 / 10.1, 10.1 / 17.1])


def test_after_a_shift_only_the_error_that_stands_either_way_counts():
    shifts = LevelShifts(1, surprise=3)
    shifts.latest[:] = np.log(0.5)
    errors, blends = shifts.doubted(10 * ONE, np.array([[2.0, 7, 12]]), np.array([[0.5, 0.25, 0.25]]))
    assert errors[0] == pytest.approx([3, 0, -2]) and blends[0] == pytest.approx([1, -0.75])


def test_zeros_lengthen_a_run_or_the_wait_and_unknown_days_do_neither():
    availability, inputs = Availability(SERIES, DESIGN), np.zeros((len(PRIORS), 3))
    for day, sales in enumerate(np.array([[5, 0, 5], [0, 0, np.nan], [0, np.nan, 5]])):
        availability.learn(day, sales, inputs, np.full(3, 0.01), np.array([True, False, True]))
    assert availability.runs[:, 0].tolist() == [2, 2, 0] and availability.waited.tolist() == [0, 2, 0]
    assert availability.days[1:].tolist() == [0, 2]


def test_filters_are_trusted_by_their_excess_loss_here_and_at_siblings():
    losses, days = np.random.default_rng(0).uniform(1, 1.2, (3, 5)), np.array([70.0, 150, 900])
    kinship, own = np.tensordot([1, 0.3, 0.05], CIRCLES, 1), np.minimum(days, 200)[:, None]
    counted = np.diag(own[:, 0]) + 30 / (kinship @ own + 20) * kinship * own.T
    excess = counted @ (losses / losses.min(axis=1)[:, None] - 1) / (counted.sum(axis=1)[:, None] + 30)
    weights = np.exp(-32 * excess)
    trust = Siblings(SERIES, PRIORS, TUNINGS["day"]).trust(losses, 0 * losses, days, 32)
    assert trust == pytest.approx(weights / weights.sum(axis=1)[:, None])


def test_the_consensus_weighs_each_circles_mean_by_how_well_it_foretells():
    effects, weights = np.random.default_rng(0).random((2, 3, len(PRIORS)))
    total = CIRCLES @ weights
    means, informed = CIRCLES @ (weights * effects) / (total + 0.05), total / (total + 1)
    checks, misses = ((weights * informed * each).sum(axis=1) for each in (1, (effects - means) ** 2))
    usual = np.outer([0.3, 0.6, 1], misses[-1] / checks[-1] + 1e-6)
    trust = informed * ((checks + 1) / (misses + usual))[:, None] ** 2
    consensus = Siblings(SERIES, PRIORS, TUNINGS["day"])._consensus(effects, weights)
    assert consensus == pytest.approx((trust * means).sum(axis=0) / trust.sum(axis=0))

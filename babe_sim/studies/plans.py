"""The splits that each kind of study is made of."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.data.calendar import DAY
from babe_sim.environment.split import Split
from babe_sim.errors import InputError
from babe_sim.mining.discretise import cut_points, to_bins
from babe_sim.scenario.scenario import Scenario
from babe_sim.scenario.settings import LONGEST_HORIZON

TEST_MONTHS = (3, 5, 8, 12)

CURVE_LENGTHS = (14, 28, 56, 91, 182, 364, 728, 1456)
CURVE_TEST_DAYS = 91
"""Models go on learning during the test, so a longer one would blur how much they had learnt before it."""

MOST_SPLITS = 100


class Plan(NamedTuple):
    """A split by name. Its days may turn out to be too few."""

    name: str
    family: str
    training: Ints
    scored: Ints
    horizon: int
    one_origin: bool = False
    """Whether all its days are forecast on the first morning."""

    def split(self) -> Split:
        split = Split.of(self.training, self.scored, self.horizon)
        return Split(split.days, split.scored, split.scored[:1], self.horizon) if self.one_origin else split


def holdout(scenario: Scenario) -> Iterator[Plan]:
    name = f"last {scenario.test_days} days" if scenario.settings.test_days else "last third"
    yield _last(scenario, name, "holdout", scenario.test_days)


def random_holdout(scenario: Scenario) -> Iterator[Plan]:
    """A seeded third of the days, with its share of the quiet, middling and busy ones."""
    if scenario.settings.horizon > 1:
        raise InputError("A random holdout scatters its days, so it has no horizon above 1. Use --horizon 1.")
    totals = pd.DataFrame(scenario.history.sales).sum(min_count=1).to_numpy()
    rng = np.random.default_rng(scenario.settings.seed)
    by_bin = np.lexsort((rng.random(len(totals)), to_bins(totals, cut_points(totals, "pkid"))))
    evenly = ((np.arange(scenario.test_days) + rng.random()) * len(totals) / scenario.test_days).astype(int)
    scored = np.sort(by_bin[evenly])
    name = f"random {scenario.test_days} days" if scenario.settings.test_days else "random third"
    yield Plan(name, "random", np.setdiff1d(by_bin, scored), scored, horizon=1)


def folds(scenario: Scenario, count: int) -> Iterator[Plan]:
    if not 2 <= count <= MOST_SPLITS:
        raise InputError(f"--folds cannot be {count}. Use 2 to {MOST_SPLITS}.")
    days, horizon = np.arange(len(scenario.history.dates)), scenario.settings.horizon
    parts = np.array_split(days, count)
    for number, fold in enumerate(parts, start=1):
        yield Plan(f"fold {number}", "fold", np.setdiff1d(days, fold), fold, horizon)
    for before in range(1, count):
        yield Plan(f"forward {before + 1}", "forward", np.concatenate(parts[:before]), parts[before], horizon)


def length(scenario: Scenario) -> Iterator[Plan]:
    end = pd.Timestamp(scenario.history.dates[-1] + DAY)
    for months in TEST_MONTHS:
        test_days = (end - (end - pd.DateOffset(months=months))).days
        yield _last(scenario, f"last {months} months", "test length", test_days)
    test_days = scenario.settings.test_days or min(CURVE_TEST_DAYS, scenario.test_days)
    whole = _last(scenario, "", "learning curve", test_days)
    # A length just short of all there is would say nothing new.
    shorter = [days for days in CURVE_LENGTHS if days < 0.9 * len(whole.training)]
    for days in (*shorter, len(whole.training)):
        yield whole._replace(name=f"{days} training days", training=whole.training[-days:])


def history(scenario: Scenario, count: int, gap: int) -> Iterator[Plan]:
    if not (1 <= count <= MOST_SPLITS and 1 <= gap * count <= LONGEST_HORIZON):
        raise InputError(
            f"--count {count} with --gap {gap} cannot be used. Both must be at least 1, the count at most "
            f"{MOST_SPLITS}, and their product, the longest horizon, at most {LONGEST_HORIZON}."
        )
    for days in range(gap, gap * count + 1, gap):
        plan = _last(scenario, f"cut off {scenario.history.dates[-1] - days * DAY}", "history", days)
        yield plan._replace(horizon=days, one_origin=True)


def _last(scenario: Scenario, name: str, family: str, test_days: int) -> Plan:
    days = np.arange(len(scenario.history.dates))
    return Plan(name, family, days[:-test_days], days[-test_days:], scenario.settings.horizon)

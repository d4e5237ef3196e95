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

CURVE, LAST_MONTHS = "learning curve", "test length"
"""The two families of a length study."""
WHOLE = "all the history"
"""The last split of the curve."""

FEWEST_TRAINING = {"day": 14, "week": 13, "month": 12}

USUAL_GAP = {"day": 10, "week": 4, "month": 3}
"""Between the cut-offs of historical models."""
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
    name = (
        f"last {scenario.test_days} {scenario.history.frequency.unit}s"
        if scenario.settings.test_days
        else "last third"
    )
    days, first = np.arange(len(scenario.history.dates)), -scenario.test_days
    yield Plan(name, "holdout", days[:first], days[first:], scenario.settings.horizon)


def random_holdout(scenario: Scenario) -> Iterator[Plan]:
    """A seeded third of the days, with its share of the quiet, middling and busy ones."""
    unit = scenario.history.frequency.unit
    if scenario.settings.horizon > 1:
        raise InputError(
            f"A random holdout scatters its {unit}s, so it has no horizon above 1. Use --horizon 1."
        )
    totals = pd.DataFrame(scenario.history.sales).sum(min_count=1).to_numpy()
    rng = np.random.default_rng(scenario.settings.seed)
    by_bin = np.lexsort((rng.random(len(totals)), to_bins(totals, cut_points(totals, "pkid"))))
    evenly = ((np.arange(scenario.test_days) + rng.random()) * len(totals) / scenario.test_days).astype(int)
    scored = np.sort(by_bin[evenly])
    name = f"random {scenario.test_days} {unit}s" if scenario.settings.test_days else "random third"
    yield Plan(name, "random", np.setdiff1d(by_bin, scored), scored, horizon=1)


def folds(scenario: Scenario, count: int) -> Iterator[Plan]:
    if not 2 <= count <= MOST_SPLITS:
        raise InputError(f"--folds cannot be {count}. Use 2 to {MOST_SPLITS}.")
    days, horizon = np.arange(scenario.history.past), scenario.settings.horizon
    parts = np.array_split(days, count)
    for number, fold in enumerate(parts, start=1):
        yield Plan(f"fold {number}", "fold", np.setdiff1d(days, fold), fold, horizon)
    for before in range(1, count):
        yield Plan(f"forward {before + 1}", "forward", np.concatenate(parts[:before]), parts[before], horizon)


def last_months(scenario: Scenario) -> Iterator[Plan]:
    """The thesis's form of a length study. Where even its shortest test outweighs its training, a holdout."""
    end = pd.Timestamp(scenario.history.dates[scenario.history.past - 1] + DAY)
    tests = {months: (end - (end - pd.DateOffset(months=months))).days for months in TEST_MONTHS}
    tests = {months: scenario.history.frequency.periods(days) for months, days in tests.items()}
    for months, test_days in tests.items():
        yield _last(scenario, f"last {months} months", LAST_MONTHS, test_days)
    if 2 * min(tests.values()) > scenario.history.past:
        yield from holdout(scenario)


def history(scenario: Scenario, count: int, gap: int | None) -> Iterator[Plan]:
    last, frequency = scenario.history.dates[scenario.history.past - 1], scenario.history.frequency
    gap = USUAL_GAP[frequency.unit] if gap is None else gap
    if not (1 <= count <= MOST_SPLITS and 1 <= gap * count <= LONGEST_HORIZON):
        raise InputError(
            f"--count {count} with --gap {gap} cannot be used. Both must be at least 1, the count at most "
            f"{MOST_SPLITS}, and their product, the longest horizon, at most {LONGEST_HORIZON}."
        )
    for days in range(gap, gap * count + 1, gap):
        plan = _last(scenario, f"cut off {frequency.after(last, -days)}", "history", days)
        yield plan._replace(horizon=days, one_origin=True)


def _last(scenario: Scenario, name: str, family: str, test_days: int) -> Plan:
    """Planned days have no sales to test on."""
    days = np.arange(scenario.history.past)
    return Plan(name, family, days[:-test_days], days[-test_days:], scenario.settings.horizon)

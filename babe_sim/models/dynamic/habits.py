"""Habits of being off sale: a weekly day off, or an occasion such as a holiday."""

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.compiled import compiled
from babe_sim.models.dynamic.priors import Prior
from babe_sim.models.state import Stateful, declare

RATES, OPENS = np.array([0, 0.5, 0.98, 0]), np.array([0, 0, 0, 1.0])
"""An occasion has no say, puts a series off sale now and then, does so as a rule, or overrules a day off."""

OF_WEEKDAY, OF_OTHERS = np.array([0.97, 0.003, 0.027, 0]), np.array([0.9, 0.015, 0.045, 0.04])
"""The chances of those, before the occasion has been seen."""

CHANGE = 0.01
"""The chance that a habit is drawn afresh on an occasion. More drops a day off sooner, and takes one up."""


class Habits(Stateful):
    """For each series and each component that marks an occasion, a belief about which habit it has."""

    STATE = declare(beliefs="series component habit")

    def __init__(self, priors: list[Prior], series: int) -> None:
        is_weekday = np.array([prior.occasion == "weekday" for prior in priors])
        self._occasions = (
            np.flatnonzero([prior.occasion not in (None, "nearby") for prior in priors]),
            is_weekday,
        )
        self._prior = np.where(is_weekday[:, None], OF_WEEKDAY, OF_OTHERS)
        self.beliefs = np.tile(self._prior, (series, 1, 1))

    def allow(self, inputs: Floats, days: Ints, shown: bool = False) -> Floats:
        """The chance that no habit puts a series off sale, on some days of the `inputs`.

        Only habits that zeros have `shown` should lower a forecast, or every date not yet seen would.
        """
        chances = np.empty((len(self.beliefs), len(days)))
        _allow(self.beliefs, *self._occasions, inputs, days, shown * (self._prior @ RATES), chances)
        return chances

    def learn(self, inputs: Floats, sales: Floats, selling: Floats) -> None:
        """`selling` is the chance that a series would have sold something but for its habits, or NaN."""
        room = np.zeros((3, len(self._prior)))
        _learn(self.beliefs, *self._occasions, inputs, sales, selling, self._prior, *room)


@compiled()
def _allow(
    beliefs: Floats,
    occasions: Ints,
    is_weekday: Flags,
    inputs: Floats,
    days: Ints,
    unshown: Floats,
    chances: Floats,
) -> None:
    for ahead in range(len(days)):
        of_day = inputs[days[ahead]]
        for s in range(len(beliefs)):
            day_off, others = _of_day(beliefs, occasions, is_weekday, of_day, s, unshown, len(unshown))
            chances[s, ahead] = (1 - day_off) * others


@compiled()
def _learn(
    beliefs: Floats,
    occasions: Ints,
    is_weekday: Flags,
    inputs: Floats,
    sales: Floats,
    selling: Floats,
    prior: Floats,
    none: Floats,
    day_off: Floats,
    others: Floats,
) -> None:
    """Bayes' rule for each of the day's occasions, with the others' habits summed out."""
    for s in range(len(beliefs)):
        if np.isnan(selling[s]):
            continue
        for i in occasions:
            if inputs[i, s] == 1:
                day_off[i], others[i] = _of_day(beliefs, occasions, is_weekday, inputs, s, none, i)
        for i in occasions:
            if inputs[i, s] != 1:
                continue
            total = 0.0
            for habit in range(len(RATES)):
                if is_weekday[i]:
                    allowed = 1 - day_off[i] * RATES[habit]
                else:
                    allowed = (1 - day_off[i] * (1 - OPENS[habit])) * (1 - RATES[habit])
                beliefs[s, i, habit] *= 1 - selling[s] * others[i] * allowed if sales[s] == 0 else allowed
                total += beliefs[s, i, habit]
            for habit in range(len(RATES)):
                beliefs[s, i, habit] = (1 - CHANGE) * beliefs[s, i, habit] / total + CHANGE * prior[i, habit]


@compiled(error_model="numpy")
def _of_day(
    beliefs: Floats, occasions: Ints, is_weekday: Flags, inputs: Floats, s: int, unshown: Floats, but: int
) -> tuple[float, float]:
    """The chance of a weekly day off, and that no other occasion puts it off sale. One may be left out."""
    # The weekdays come first. Weeks and months have none.
    day_off, others = 1.0 if len(occasions) and is_weekday[occasions[0]] else 0.0, 1.0
    for i in occasions:
        x = inputs[i, s]
        if x != 0 and i != but:
            rate, opens = 0.0, 0.0
            for habit in range(len(RATES)):
                rate += beliefs[s, i, habit] * RATES[habit]
                opens += beliefs[s, i, habit] * OPENS[habit]
            rate = max(rate - unshown[i], 0.0) / (1 - unshown[i])
            if is_weekday[i]:
                day_off *= rate
            else:
                day_off, others = day_off * (1 - x * opens), others * (1 - x * rate)
    return day_off, others

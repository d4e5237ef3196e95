"""What a surprise means. One that comes alone is an outlier. One that recurs is an effect, or a new level."""

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.compiled import compiled
from babe_sim.models.dynamic.priors import FILTERS, Prior
from babe_sim.models.state import Stateful, declare

RECURRING, VOUCHED = 3.5, 8.0
"""In standard deviations: two surprises of the first size are believed, and one of the second on a flag."""

SHIFT_DAYS = 4
"""Surprises on so many days in a row, all one way, are a shift in level."""

LARGEST_UNREST = 3.0
"""In standard deviations. A larger error counts as this."""

SETTLING_DAYS, BACK = 28, 0.7
"""For this long, a day that undoes a shift to within this share of it shows that it was a spell."""

UNREST_RATE = 0.15


class Recurrence(Stateful):
    """Gives the effects of occasions heavy tails: a surprise that recurs on one widens that effect's prior.

    Only the first day of a run counts, or a few days of typos would bear each other out.
    """

    STATE = declare(was_on="series component", earlier="series filter component")

    def __init__(self, priors: list[Prior], series: int) -> None:
        self._occasions = np.flatnonzero([prior.occasion not in (None, "weekday") for prior in priors])
        self._flags = np.array([prior.occasion == "flag" for prior in priors])
        self.was_on = np.zeros((series, len(priors)), dtype=bool)
        self.earlier = np.full((series, len(FILTERS), len(priors)), np.nan)
        """The error when each occasion last began, or 0 if that was learnt."""

    def doubts(
        self, inputs: Floats, errors: Floats, noise: Floats, plausible: Flags
    ) -> tuple[Ints, Ints, Floats]:
        """The series and components whose surprise recurs today, and the variance that each is due.

        That and the `errors` are by filter. A user's flag vouches for its first surprise, if `plausible`.
        """
        room = len(errors) * len(self._occasions)
        cells, due = np.empty((2, room), np.int64), np.empty((room, errors.shape[1]))
        occasions = self._occasions, self._flags, self.was_on, self.earlier
        count = _recur(inputs, errors, noise, plausible, *occasions, cells, due)
        return cells[0, :count], cells[1, :count], due[:count]


@compiled()
def _recur(
    inputs: Floats,
    errors: Floats,
    noise: Floats,
    plausible: Flags,
    occasions: Ints,
    is_flag: Flags,
    was_on: Flags,
    earlier: Floats,
    cells: Ints,
    due: Floats,
) -> int:
    """An occasion that begins is due the square of the smaller of its two errors, or of a vouched one."""
    count = 0
    for s in range(len(errors)):
        for at in range(0 if np.isnan(errors[s, 0]) else len(occasions)):
            i, is_due = occasions[at], False
            begins, was_on[s, i] = inputs[i, s] == 1 and not was_on[s, i], inputs[i, s] == 1
            for k in range(errors.shape[1] if begins else 0):
                now, before = errors[s, k], earlier[s, k, i]
                if np.isnan(before):
                    size, believed = abs(now), is_flag[i] and plausible[s] and abs(now) > VOUCHED * noise[s]
                else:
                    size = min(abs(now), abs(before))
                    believed = now * before > 0 and size > RECURRING * noise[s]
                due[count, k], earlier[s, k, i] = (size**2, 0.0) if believed else (0.0, now)
                is_due |= believed
            cells[0, count], cells[1, count] = s, i
            count += is_due
    return count


class LevelShifts(Stateful):
    """Damping would hide a lasting shift for weeks, so a run of surprises is taken for one."""

    STATE = declare(**dict.fromkeys(("streak", "least", "latest", "since", "unrest"), "series"))

    def __init__(self, series: int, surprise: float) -> None:
        self._surprise = float(surprise)
        self.streak, self.least = np.zeros((2, series))
        """The run's days, negative if below the forecasts, and its smallest log ratio of root to forecast."""
        self.latest, self.since = np.zeros((2, series))
        """The log ratio of the shifts that have not yet settled, and the days since the last."""
        self.unrest = np.zeros(series)
        """The standard deviation of the last few days' errors, outside runs of surprises."""

    def doubted(self, roots: Floats, by_filter: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Errors for effects to learn from, as a shift of the last weeks may yet prove to be their doing.

        First, by filter, the part of each error that stands with or without that shift. Then two blends: of
        that, and of the error without the shift.
        """
        errors, blends = np.empty_like(by_filter), np.zeros((len(roots), 2))
        _doubted(roots, self.latest, by_filter, weights, errors, blends)
        return errors, blends

    def find(self, roots: Floats, expected: Floats, noise: Floats, explained: Flags) -> tuple[Flags, Floats]:
        """Which series have shifted by today, and the factor of their roots if it can be told, or 1."""
        shifted, logs = np.zeros(len(roots), bool), np.zeros(len(roots))
        state = self.streak, self.least, self.latest, self.since, self.unrest
        _find(roots, expected, noise, explained, self._surprise, *state, shifted, logs)
        return shifted, np.exp(logs)


@compiled()
def _doubted(
    roots: Floats, latest: Floats, by_filter: Floats, weights: Floats, errors: Floats, blends: Floats
) -> None:
    for s in range(len(roots)):
        for k in range(by_filter.shape[1]):
            error, unshifted = roots[s] - by_filter[s, k], roots[s] * np.exp(latest[s]) - by_filter[s, k]
            if not np.isnan(error):
                error = min(max(error, min(unshifted, 0.0)), max(unshifted, 0.0))
            errors[s, k] = error
            blends[s, 0] += weights[s, k] * error
            blends[s, 1] += weights[s, k] * unshifted


@compiled(error_model="numpy")
def _find(
    roots: Floats,
    expected: Floats,
    noise: Floats,
    explained: Flags,
    surprise: float,
    streak: Floats,
    least: Floats,
    latest: Floats,
    since: Floats,
    unrest: Floats,
    shifted: Flags,
    logs: Floats,
) -> None:
    """A long enough run shifts the level by its least log ratio. A day that undoes a shift takes it back."""
    for s in range(len(roots)):
        if np.isnan(roots[s]):
            continue
        error = roots[s] - expected[s]
        sign = np.sign(error) if abs(error) > surprise * noise[s] and not explained[s] else 0.0
        ratio = np.log((roots[s] + 0.1 * noise[s]) / (expected[s] + 0.1 * noise[s]))
        running = sign * streak[s] > 0
        streak[s] = streak[s] + sign if running else sign
        if not (running and abs(least[s]) < abs(ratio)):
            least[s] = ratio
        if abs(streak[s]) < 2:
            size = np.sqrt(np.pi / 2) * min(abs(error), LARGEST_UNREST * max(noise[s], unrest[s]))
            unrest[s] += UNREST_RATE * (size - unrest[s])

        since[s] += 1
        if since[s] >= SETTLING_DAYS:
            latest[s] = 0
        if sign * latest[s] < 0 and abs(ratio + latest[s]) < BACK * abs(latest[s]):
            logs[s] = -latest[s]
        elif abs(streak[s]) < SHIFT_DAYS:
            continue
        elif roots[s] > 0 and expected[s] > 2 * noise[s]:  # A ratio to next to nothing is no guide.
            logs[s] = least[s]
        latest[s] += logs[s]
        shifted[s], streak[s], since[s] = True, 0, 0

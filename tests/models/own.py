"""Models as users write them. This file is also a plugin."""

import numpy as np

from babe_sim import BaBe, Forecast


class Half:
    """Half the mean of each weekday's sales. Its state has keys that JSON lacks."""

    def __init__(self):
        self.seen = {}

    def forecast(self, days):
        sums = [self.seen.get(day.item().weekday(), (0, 1)) for day in days.dates]
        return Forecast.around([total / count / 2 for total, count in sums])

    def learn(self, observation):
        weekday = observation.day.dates[0].item().weekday()
        total, count = self.seen.get(weekday, (0, 0))
        self.seen[weekday] = total + observation.sales, count + 1

    def save(self):
        return dict(self.seen)

    def load(self, state):
        self.seen = state


class Latest:
    """Every series is forecast as the mean of all series' latest sales."""

    def __init__(self, setup):
        self.setup, self.sales = setup, np.zeros(len(setup.series))

    def forecast(self, window):
        return Forecast.around(np.full(window.open.shape, self.sales.mean()))

    def learn(self, period):
        np.copyto(self.sales, period.sales, where=~np.isnan(period.sales))

    def save(self):
        return {"sales": self.sales.copy()}

    def load(self, state):
        self.sales = state["sales"]


class LastError:
    def __init__(self):
        self.error = 0.0

    def correct(self, estimate, days):
        return estimate + self.error

    def learn(self, observation, estimate):
        self.error = observation.sales - estimate

    def save(self):
        return {"error": self.error}

    def load(self, state):
        self.error = state["error"]


FORECASTERS = {"half": Half, "latest": Latest, "mixed": BaBe(Half, LastError)}

"""Chronos-2, a pretrained transformer that forecasts from recent days without being fitted to them."""

import warnings
from typing import Any

import numpy as np

from babe_sim.arrays import Flags, Floats
from babe_sim.models.protocol import DriverWindow, Forecast, PanelObservation, Setup, bracket
from babe_sim.models.rivals.chronos_weights import pipeline
from babe_sim.models.rivals.past import PanelPast
from babe_sim.models.rivals.settings import ChronosSettings
from babe_sim.models.rivals.spread import EVEN_LEVELS
from babe_sim.models.state import Stateful, declare

GROUP = 32
"""The most series that are read together. With their drivers, that is near the 100 that its makers advise."""


class Chronos(Stateful):
    """A pool's forecaster. Its series are read in groups, within which each informs the others."""

    STATE = declare("past")

    def __init__(self, setup: Setup) -> None:
        self._settings: ChronosSettings = setup.settings or ChronosSettings()
        self._levels = setup.levels
        self.past = PanelPast(setup)

    def forecast(self, window: DriverWindow) -> Forecast:
        wanted = np.concatenate([[0.5], self._levels, EVEN_LEVELS])
        answers = np.zeros((*window.open.shape, len(wanted)))
        if span := self.past.span():
            _, sales, values, _ = self.past.before(span.stop, self._settings.context_days)
            leads = window.numbers - span.stop
            coming = np.full((len(sales), leads[-1] + 1, values.shape[-1]), np.nan)
            coming[:, leads] = np.where(window.open[..., None], window.values[..., self.past.columns], np.nan)
            values = np.concatenate([values, coming], axis=1)
            begun = np.flatnonzero(~np.isnan(sales).all(axis=1))
            for rows in np.array_split(begun, -(-len(begun) // GROUP)):
                covariates = _covariates(sales[rows], values[rows], self.past.is_category)
                model = pipeline(self._settings.folder)
                answers[rows] = _quantiles(model, sales[rows], covariates, wanted)[:, leads]
        median, quantiles, even = np.split(np.maximum(answers, 0), [1, 1 + len(self._levels)], axis=-1)
        median = median[..., 0]
        return Forecast(median, median, even.mean(axis=-1), bracket(median, quantiles, self._levels))

    def learn(self, period: PanelObservation) -> None:
        if "network" not in period.frozen:
            self.past.add(period)


def _covariates(sales: Floats, values: Floats, is_category: Flags) -> Floats:
    """The group's drivers by covariate and day, past and coming, each standardised on its past.

    Every covariate costs as much as a series. So one that several series share is given once, and one that
    has never changed is left out.
    """
    days, covariates = sales.shape[1], []
    for column, by_series in enumerate(np.moveaxis(values, -1, 0)):
        distinct = _distinct(_encoded(by_series, sales) if is_category[column] else by_series)
        for each in distinct:
            if len(known := each[:days][~np.isnan(each[:days])]) and np.ptp(known):
                covariates.append((each - known.mean()) / known.std())
    return np.reshape(covariates, (-1, values.shape[1]))


def _distinct(rows: Floats) -> list[Floats]:
    """The rows, with those merged that agree wherever both are known.

    >>> _distinct(np.array([[1, np.nan, 3], [1, 2, np.nan], [1, 5, 3]]))
    [array([1., 2., 3.]), array([1., 5., 3.])]
    """
    kept: list[Floats] = []
    for row in rows:
        if (same := next((each for each in kept if not (np.abs(each - row) > 0).any()), None)) is None:
            kept.append(row.copy())
        else:
            np.fmax(same, row, out=same)
    return kept


def _encoded(codes: Floats, sales: Floats) -> Floats:
    """A category as numbers: how far each level's sales lay from their series' mean. New ones are NaN."""
    size = np.nanmean(np.abs(sales), axis=1, keepdims=True)
    lifts = (sales - np.nanmean(sales, axis=1, keepdims=True)) / np.where(size > 0, size, 1)
    past, encoded = codes[:, : sales.shape[1]], np.full(codes.shape, np.nan)
    for code in np.unique(past[~np.isnan(past)]):
        days = past == code
        encoded[codes == code] = lifts[days].sum() / (days.sum() + 1)
    return encoded


def _quantiles(model: Any, sales: Floats, covariates: Floats, levels: Floats) -> Floats:
    """By series, coming day and level. Beyond the model's outermost levels they stay at those."""
    import torch

    days = sales.shape[1]
    # Chronos-2 standardises too, but in single precision, and it gives a constant series a spread.
    mean, sd = np.nanmean(sales, axis=1, keepdims=True), np.nanstd(sales, axis=1, keepdims=True)
    task = {
        "target": (sales - mean) / np.where(sd > 0, sd, 1),
        "past_covariates": {f"{i:05}": each[:days] for i, each in enumerate(covariates)},
        "future_covariates": {f"{i:05}": each[days:] for i, each in enumerate(covariates)},
    }
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Sums then keep their order, and workers do not compete.
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "We recommend keeping prediction length")
            (answer,) = model.predict([task], prediction_length=covariates.shape[1] - days)
    finally:
        torch.set_num_threads(threads)
    weights = np.array([np.interp(levels, model.quantiles, each) for each in np.eye(len(model.quantiles))])
    return mean[..., None] + sd[..., None] * (np.sort(answer.numpy().swapaxes(1, 2)) @ weights)

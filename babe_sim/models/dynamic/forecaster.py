"""The dynamic BaBe agents of one pool, and what they can tell of their effects."""

from dataclasses import replace

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.models.babe import BaBeLoop
from babe_sim.models.dynamic.adjustment import RegressionAdjustment, leads_for
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.distribution import NARROWEST
from babe_sim.models.dynamic.imputer import FutureDriverImputer
from babe_sim.models.dynamic.network import DynamicLinearModel
from babe_sim.models.dynamic.projection import NetworkEstimate
from babe_sim.models.dynamic.series import DynamicSeries
from babe_sim.models.protocol import DriverWindow, PanelObservation, Part, Setup
from babe_sim.models.state import declare

NINETY_PERCENT = 1.645

NOTABLE = 0.03
"""The least doubt about an untried value that is worth a word, as a share of the root."""


class Dynamic(BaBeLoop[NetworkEstimate, PanelObservation]):
    network: DynamicLinearModel
    adjustment: RegressionAdjustment

    STATE = declare(*BaBeLoop.STATE, "frozen")

    def __init__(self, setup: Setup) -> None:
        assert setup.record, "Its design matrix is precomputed."
        design, leads = (
            DesignMatrix(setup.drivers, setup.record, setup.feasts, setup.frequency),
            leads_for(setup.horizon),
        )
        network = DynamicLinearModel(design, FutureDriverImputer(setup.record, design), setup.series, leads)
        adjustment = RegressionAdjustment(setup, network.transform, leads, design.tuning.penalty, NARROWEST)
        super().__init__(network, adjustment)
        self.frozen: list[Part] = []
        """As on the last day learnt."""

    def learn(self, period: PanelObservation) -> None:
        """Beliefs age with every day, so those without any sales are lived first."""
        if (today := self.network.today) is not None:
            if period.day.start <= today:
                raise ValueError("The dynamic model learns its days in order.")
            for empty in range(today + 1, period.day.start):
                day, unknown = replace(period.day, start=empty), np.full_like(period.sales, np.nan)
                super().learn(self.network.screen(PanelObservation(day, unknown, frozenset(self.frozen))))
        super().learn(self.network.screen(period))
        self.frozen = sorted(period.frozen)

    def of(self, row: int) -> DynamicSeries:
        return DynamicSeries(self.network, self.adjustment, row)

    def receipt_parts(self) -> tuple[str, ...]:
        return self.network.design.parts

    def untried(self, window: DriverWindow) -> dict[str, Flags]:
        doubts = self.network.untried.doubts(window.values) * window.open[..., None]
        return dict(zip(self.network.untried.names, doubts.max(axis=1).T > NOTABLE, strict=True))

    def rounded(self, estimates: Floats) -> Floats:
        transform = self.network.transform
        multiples = estimates / np.where(transform.unit > 0, transform.unit, 1)[:, None]
        return transform.inverse_transform(multiples[..., None])[..., 0]

    def contrasts(self) -> pd.DataFrame:
        rows = np.arange(len(self.network.bank.days))
        table = [
            (row, driver, contrast.level, before, after)
            for driver, contrast, _ in self.network.design.contrasts
            for row, before, after in np.broadcast(rows, contrast.before, contrast.after)
        ]
        frame = pd.DataFrame(table, columns=["row", "driver", "level", "before", "after"])
        frame = frame.astype({"row": int, "before": float, "after": float})
        frame.loc[frame.level != "", ["before", "after"]] = np.nan
        return frame.sort_values("row", kind="stable", ignore_index=True)

    def effects(self) -> Floats:
        """They are NaN for a series that has sold nothing yet."""
        network = self.network
        if not network.design.contrasts:
            return np.empty((0, 3))
        _, compared, changes = zip(*network.design.contrasts, strict=True)
        mean, deviation = network.effects(np.stack(changes, axis=1))
        shifts = mean[..., None] + NINETY_PERCENT * deviation[..., None] * [0, -1, 1]
        typical = np.where(network.bank.days > 0, network.scaling.typical, np.nan)[:, None, None]
        shares = np.array([contrast.share for contrast in compared])[:, None]
        before = np.maximum(typical - shares * shifts, 0.1 * typical)
        return 100 * (np.maximum(1 + shifts / before, 0) ** 2 - 1).reshape(-1, 3)

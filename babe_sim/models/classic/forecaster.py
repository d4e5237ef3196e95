"""The classic BaBe agent of one series, and what it can show of its network."""

from typing import TYPE_CHECKING

import pandas as pd

from babe_sim.models.babe import BaBeLoop
from babe_sim.models.classic.adjustment import LikeDaysAdjustment
from babe_sim.models.classic.naming import state_table
from babe_sim.models.classic.network import DiscreteNetwork, Posterior
from babe_sim.models.protocol import Observation, Setup

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork


class Classic(BaBeLoop[Posterior, Observation]):
    network: DiscreteNetwork

    def __init__(self, setup: Setup) -> None:
        network = DiscreteNetwork(setup.drivers, setup.settings, setup.levels)
        super().__init__(network, LikeDaysAdjustment(network, setup.settings.forgetting))

    def edges(self) -> list[tuple[str, str, float]]:
        names, tables = self.network.names, self.network.tables
        return [
            (names[parent], names[child], tables.strength(parent, child))
            for child, above in enumerate(tables.parents)
            for parent in above
        ]

    def bins(self) -> pd.DataFrame:
        """What each state of each node stands for. The bins of sales come first, with their `mean`."""
        states = state_table(self.network.binning, self.network.drivers)
        return states.assign(mean=pd.Series(self.network.sales.summary[:, 1]))

    def to_pgmpy(self) -> "DiscreteBayesianNetwork":
        """The network as it stands, with the names in `bins`."""
        states = self.bins().groupby("node", sort=False).state.agg(list)
        return self.network.tables.to_pgmpy(states.index.tolist(), states.tolist())

"""Right-censoring: the distribution of demand on a sold-out day, which is the E-step of an online EM."""

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.models.outliers import LONGEST_RUN
from babe_sim.models.state import Stateful, declare

GRID = (np.arange(100) + 0.5) / 100
"""A distribution is held as its quantiles at these levels: equally likely values, in ascending order."""

RISE_ODDS = 0.001
"""The prior odds that demand has outgrown a forecast. More climbs sooner, and fattens the upper tail."""

RISE = 0.3
"""By what share it then exceeds the stock, on average. More climbs faster, and overshoots further."""

FEWEST_UNITS = 3
"""A smaller stock of whole units rises as this one would, or its rise would be rounded away."""

YOUNG_DAYS = 2 * LONGEST_RUN
"""Up to here a forecast may rest on an outlier that has not been found yet, and must not hand it on."""


class CensoredDemand(Stateful):
    """A forecast's distribution, given that demand was at least the sales b. At level u that is

        max(Q(u | demand ≥ b), b − w · RISE · b · log(1 − u)),   w = RISE_ODDS / (RISE_ODDS + chance)

    The second term is an exponential tail, which reaches above all that was ever sold. It hangs on the
    sales and not on the forecast, so imputed days cannot push each other up without end.
    """

    STATE = declare("days", "chance")

    def __init__(self) -> None:
        self.days = 0
        self.chance = 1.0
        """What the forecasts gave to the present run of sell-outs."""

    def learn_exact(self) -> None:
        """Take in a day that did not sell out."""
        self.days, self.chance = self.days + 1, 1.0

    def learn_bound(self, sales: float, quantiles: Floats, is_whole: bool) -> Floats:
        """Take in a sold-out day, and return demand on the `GRID`, given its forecast on the same."""
        self.days += 1
        above = quantiles[quantiles >= sales] if self.days > YOUNG_DAYS else quantiles[:0]
        # A tie counts half, or a forecast of exactly the stock would never be in doubt.
        self.chance *= float(len(above) + np.count_nonzero(above > sales)) / (2 * len(GRID))
        rise = RISE * max(sales, FEWEST_UNITS * is_whole) * RISE_ODDS / (RISE_ODDS + self.chance)
        tail = sales - rise * np.log1p(-GRID)
        tail = tail.round() if is_whole else tail
        return np.maximum(above[(GRID * len(above)).astype(int)], tail) if len(above) else tail

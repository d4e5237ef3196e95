"""The built-in models, by name."""

from collections.abc import Callable, Sequence

from babe_sim.arrays import Ints
from babe_sim.models.classic.forecaster import Classic
from babe_sim.models.classic.settings import ClassicSettings
from babe_sim.models.dynamic.forecaster import Dynamic
from babe_sim.models.dynamic.shard import DynamicShard
from babe_sim.models.naive import Naive, SeasonalNaive
from babe_sim.models.protocol import Conditions, Forecaster
from babe_sim.models.regression import Regression

MODELS = ("dynamic", "classic", "regression", "seasonal-naive", "naive")
"""In their default order."""

NETWORKS = ("dynamic", "classic")
"""The models that have an adjustment."""


def unadjusted(network: str) -> str:
    """The name under which a network is scored without its adjustment."""
    return f"{network}-unadjusted"


def build(
    name: str, shard: Sequence[Conditions], training: Ints, horizon: int, classic: ClassicSettings
) -> list[Forecaster]:
    """A new forecaster for each series of a shard. `training` is the days before the scored ones."""
    if name == "dynamic":
        shared = DynamicShard(shard, training, horizon)
        return [Dynamic(shared, row) for row in range(len(shard))]
    drivers = shard[0].drivers
    makers: dict[str, Callable[[], Forecaster]] = {
        "classic": lambda: Classic(drivers, classic),
        "regression": lambda: Regression(drivers),
        "seasonal-naive": SeasonalNaive,
        "naive": Naive,
    }
    return [makers[name]() for _ in shard]

"""The built-in models, by name."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from babe_sim.arrays import Ints
from babe_sim.models.baselines.naive import Naive, SeasonalNaive
from babe_sim.models.baselines.regression import Regression
from babe_sim.models.classic.forecaster import Classic
from babe_sim.models.classic.settings import ClassicSettings
from babe_sim.models.dynamic.forecaster import Dynamic
from babe_sim.models.dynamic.shard import DynamicShard
from babe_sim.models.protocol import Forecaster, SeriesDrivers


@dataclass(frozen=True)
class Model:
    """What a model can do. Pages and studies ask this, since a stored run holds only names."""

    summary: str = ""
    """Follows the name in a page's sentence, if the name alone would puzzle a reader."""
    colour: str | None = None
    is_baseline: bool = False
    """Whether it is there to be beaten."""
    is_rule: bool = False
    """Whether it only repeats recent days, so that training means nothing to it."""
    forward_only: bool = False
    """Whether it must learn its days in order of time."""
    is_adjusted: bool = False
    """Whether it is a network with an adjustment, and so is also scored without that."""
    rounds: bool = False
    """Whether its forecasts are rounded to sales that can occur."""
    has_receipts: bool = False
    """Whether each forecast comes with the amounts that add up to it."""
    has_effects: bool = False
    has_graph: bool = False


# The colours are Okabe and Ito's, made for colour-blind readers.
MODELS = {
    "dynamic": Model(
        "", "#0072b2", forward_only=True, is_adjusted=True, rounds=True, has_receipts=True, has_effects=True
    ),
    "classic": Model("", "#d55e00", is_adjusted=True, has_graph=True),
    "regression": Model("", "#009e73", is_baseline=True),
    "seasonal-naive": Model("is “same weekday last week”", "#cc79a7", is_baseline=True, is_rule=True),
    "naive": Model("repeats the last day’s sales", "#8c8c8c", is_baseline=True, is_rule=True),
}
"""In their default order."""

YARDSTICK = "seasonal-naive"
"""The rule of thumb that every verdict measures the leading model against."""

RIVAL = "regression"
"""The baseline that studies test the networks against."""


def model(name: str) -> Model:
    """The entry for a name. A user's own model has no special abilities."""
    return MODELS.get(name, Model())


def with_unadjusted(names: Iterable[str]) -> list[str]:
    """The names under which some models are scored.

    >>> with_unadjusted(["classic", "regression"])
    ['classic', 'classic-unadjusted', 'regression']
    """
    return [each for name in names for each in (name, unadjusted(name))[: 1 + model(name).is_adjusted]]


NETWORKS = ("dynamic", "classic")
"""The models that have an adjustment."""


def unadjusted(network: str) -> str:
    """The name under which a network is scored without its adjustment."""
    return f"{network}-unadjusted"


def build(
    name: str, shard: Sequence[SeriesDrivers], training: Ints, horizon: int, classic: ClassicSettings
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

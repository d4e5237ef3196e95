"""The built-in models by name, and what each can do."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from babe_sim.models.adjusted import Adjusted
from babe_sim.models.babe import BaBeLoop
from babe_sim.models.baselines.naive import Naive, SeasonalNaive
from babe_sim.models.baselines.regression import Regression
from babe_sim.models.classic.forecaster import Classic
from babe_sim.models.dynamic.forecaster import Dynamic
from babe_sim.models.policy import Shelf
from babe_sim.models.protocol import HasEffects, HasGraph, HasReceipts, PanelObservation, Rounds
from babe_sim.models.rivals.boosting import LightGBM
from babe_sim.models.rivals.chronos import Chronos
from babe_sim.models.rivals.ets import AutoETS

Ability = Literal["explains", "has_receipts", "has_effects", "has_graph"]


@dataclass(frozen=True)
class Model:
    """An entry of the registry. Pages and studies ask it, since a stored run holds only names."""

    forecaster: type = object
    """Its class, which is called with a `Setup`. The protocols that it meets tell what it can do."""
    colour: str | None = None
    summary: str = ""
    """Follows the name in a page's sentence, if the name alone would puzzle a reader."""
    is_panel: bool = False
    """Whether one forecaster serves a whole pool, or else one series."""
    spans_all: bool = False
    """Whether that pool is all the series, so that a run is one job."""
    precomputes: bool = False
    """Whether it gets the `Setup.record` of all days' drivers, and so has to keep to the barrier itself."""
    forward_only: bool = False
    """Whether it must learn its days in order of time."""
    infers_on_sale: bool = False
    """Whether it gives `Forecast.on_sale`, and so tells days with nothing on sale from a fall in demand."""
    has_priors: bool = False
    """Whether its intervals are honest from a series' first day of sales, and so need no fallback."""
    is_baseline: bool = False
    """Whether it is there to be beaten."""
    is_rule: bool = False
    """Whether it only repeats recent days, so that training means nothing to it."""
    table: str = ""
    """The field of the scenario's settings that arrives as `Setup.settings`."""
    requires: str = ""
    """A module that it needs, which the extra of its name installs."""
    network: "Model | None" = None
    """The model beneath, if this puts an adjustment on another."""
    maker: Callable[..., Any] | None = None
    """A user's class or function. It makes the forecaster or, if there is a `network`, the adjustment."""
    code: str = ""
    """What a user's model came from, if that is known: a plugin's hash, or a package and its version."""
    policy: Callable[[Shelf], float] | None = None
    """A user's rule for ordering from its forecasts."""
    sees: str = ""
    """One of `VIEWS`, if it is shown something other than its sales and sell-outs."""

    def view(self, shelf: PanelObservation, demand: PanelObservation) -> PanelObservation:
        """What it is taught of a day on which its shelf showed one thing, and the demand was another."""
        if self.sees == SALES_ONLY:
            return shelf._replace(sold_out=np.zeros_like(shelf.sold_out))
        return demand if self.sees == TRUE_DEMAND else shelf

    @property
    def is_own(self) -> bool:
        return bool(self.maker or self.policy or (self.network and self.network.is_own))

    @property
    def is_adjusted(self) -> bool:
        return issubclass(self.forecaster, BaBeLoop)

    @property
    def explains(self) -> bool:
        """Whether a forecast is quickly taken apart: by its receipt, or by asking one series' network."""
        return self.has_receipts or (self.is_adjusted and not self.is_panel)

    @property
    def rounds(self) -> bool:
        return issubclass(self.forecaster, Rounds)

    @property
    def has_receipts(self) -> bool:
        return self._shows(HasReceipts)

    @property
    def has_effects(self) -> bool:
        return self._shows(HasEffects)

    @property
    def has_graph(self) -> bool:
        return self._shows(HasGraph)

    def _shows(self, ability: type) -> bool:
        """Pages know a user's policy only by its name, which tells nothing of the model beneath."""
        return issubclass(self.forecaster, ability) and not self.policy


MODELS = {
    "dynamic": Model(
        Dynamic,
        "#0072b2",
        is_panel=True,
        precomputes=True,
        forward_only=True,
        infers_on_sale=True,
        has_priors=True,
    ),
    "classic": Model(Classic, "#d55e00", table="classic"),
    "regression": Model(Regression, "#009e73", is_baseline=True),
    "seasonal-naive": Model(
        SeasonalNaive, "#cc79a7", "is “same weekday last week”", is_baseline=True, is_rule=True
    ),
    "naive": Model(Naive, "#8c8c8c", "repeats the last day’s sales", is_baseline=True, is_rule=True),
    "lightgbm": Model(
        LightGBM,
        is_panel=True,
        spans_all=True,
        forward_only=True,
        table="lightgbm",
        requires="lightgbm",
    ),
    "autoets": Model(AutoETS, forward_only=True, requires="statsforecast"),
    "chronos-2": Model(Chronos, is_panel=True, forward_only=True, table="chronos", requires="chronos"),
}
"""The colours are Okabe and Ito's, made for colour-blind readers."""

DEFAULT_MODELS = ("dynamic", "classic", "regression", "seasonal-naive", "naive")
"""A run that began with these is resumed only with the same, so a new model does not join them."""

YARDSTICK = "seasonal-naive"
"""The rule of thumb that every verdict measures the leading model against."""

RIVAL = "regression"
"""The baseline that studies test the networks against."""

RULE_OF_THUMB = "rule-of-thumb"
"""The way of ordering that every model's cost is measured against. It is no forecaster."""

ADJUSTED = "+adjustment"

VIEWS = SALES_ONLY, TRUE_DEMAND = "+sales-only", "+true-demand"
"""Endings of a name: it learns a sold-out day as plain sales, or is shown the demand that a shelf hid."""


def split_ending(name: str) -> tuple[str, str]:
    """A name without its last ending, and that ending, whatever its case.

    >>> split_ending("naive+adjustment+Sales-Only"), split_ending("naive")
    (('naive+adjustment', '+sales-only'), ('naive', ''))
    """
    ending = next((each for each in (ADJUSTED, *VIEWS) if name.lower().endswith(each)), "")
    return name[: len(name) - len(ending)], ending


def stem(name: str) -> str:
    """A name without any endings."""
    shorter, ending = split_ending(name)
    return stem(shorter) if ending else name


def with_ending(entry: Model, ending: str) -> Model:
    if ending == ADJUSTED:
        return replace(adjusted(entry), policy=entry.policy, sees=entry.sees)
    return replace(entry, sees=ending, colour=None)


def model(name: str) -> Model:
    """The entry for a name. A user's own model has no special abilities."""
    shorter, ending = split_ending(name)
    return with_ending(model(shorter), ending) if ending else MODELS.get(name, Model())


def adjusted(network: Model, adjustment: Callable[[], Any] | None = None) -> Model:
    """The entry of a model with an adjustment on top: a user's, or else the built-in one."""
    return Model(
        Adjusted,
        is_panel=True,
        spans_all=network.spans_all,
        precomputes=network.precomputes,
        forward_only=True,
        infers_on_sale=network.infers_on_sale,
        table=network.table,
        network=network,
        maker=adjustment,
        code=network.code,
    )


def first_that(ability: Ability, models: Iterable[str] = ()) -> str:
    """The first of the models with an ability or, if none has it, the built-in one that would."""
    return next(name for name in (*models, *MODELS) if getattr(model(name), ability))


def networks(scored: Iterable[str]) -> list[str]:
    """Those of the scored models that have an adjustment.

    >>> networks(["classic", "regression", "mine", "mine-unadjusted"])
    ['classic', 'mine']
    """
    names = list(scored)
    return [name for name in names if model(name).is_adjusted or unadjusted(name) in names]


def scored_names(models: Mapping[str, Model]) -> tuple[str, ...]:
    """The names under which some models are scored.

    >>> scored_names({name: MODELS[name] for name in ["classic", "regression"]})
    ('classic', 'classic-unadjusted', 'regression')
    """
    return tuple(
        each for name, entry in models.items() for each in (name, unadjusted(name))[: 1 + entry.is_adjusted]
    )


def unadjusted(network: str) -> str:
    """The name under which a network is scored without its adjustment."""
    return f"{network}-unadjusted"

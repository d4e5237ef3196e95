"""What the network believes before it has seen a day: how large each effect may be, and how fast it moves.

Variances are in units of the noise variance, so they suit any series. They were tuned together on public
data. A larger prior learns an effect from fewer days, and mistakes more noise for one. A larger drift
follows a change sooner, and is less steady.
"""

from typing import Literal, NamedTuple

Family = Literal["level", "disturbance", "week", "season", "event", "number", "trend", "exposure"]


class Prior(NamedTuple):
    family: Family
    variance: float
    drift: float = 0
    """The variance added each day."""
    decay: float = 1
    """The share that is left a day later."""
    detail: int = 0
    """When drivers are too many, the components of the highest detail are the first to go."""
    occasion: Literal["weekday", "date", "flag", "nearby"] | None = None
    """What marks its days, if its input is 1 on those and 0 on others. No shop shuts for a `nearby` one."""
    share: float = 0
    """Its mean, as a share of the series' first root."""
    is_daily: bool = False
    """Whether it means nothing for weeks or months."""

    @property
    def is_lasting_effect(self) -> bool:
        return self.family not in ("level", "trend", "exposure") and self.decay == 1 and self.variance > 0


LEVEL = Prior("level", 1000, drift=1, share=1)
DISTURBANCE = Prior("disturbance", 0.1, drift=1, decay=0.6)
SPELL = Prior("level", 0.1, drift=1.5, decay=0.93)
"""A rise or dip that lasts some weeks."""
TREND = Prior("trend", 1)
"""Of the root's growth in a year."""

WEEKDAY = Prior("week", 8, drift=1e-4, occasion="weekday")
FRIDAY = WEEKDAY._replace(variance=12)
SATURDAY = WEEKDAY._replace(variance=32)
SUNDAY = WEEKDAY._replace(variance=80)
WEEKEND_SWING = Prior("week", 0.1, drift=3e-3, decay=0.987)

YEARLY_WAVE = Prior("season", 0.165, drift=3e-5)
YEARLY_WAVE_AT_WEEKENDS = Prior("season", 0.05)
MONTHLY_WAVE = Prior("season", 0.0055)
TURN_OF_MONTH = Prior("season", 0.3, occasion="nearby")

FIXED_DATE = Prior("event", 45, occasion="date")
FESTIVE_DAYS = Prior("event", 2, occasion="date")
FESTIVE_RAMP = Prior("event", 2)
RUN_UP = Prior("event", 1, detail=2)

RARE_EVENT = Prior("event", 7, drift=2e-4, occasion="flag")
RARE_EVENT_AT_WEEKENDS = Prior("event", 0.2, detail=2, is_daily=True)
RARE_EVENT_BY_NAME = Prior("event", 0.5, detail=1, occasion="flag")
EVE_BY_NAME = Prior("event", 0.5, detail=2, occasion="nearby")
LONG_WEEKEND = Prior("event", 0.5, detail=2, is_daily=True)
AROUND_EVENT = {
    -1: Prior("event", 1.5, detail=2, occasion="nearby"),
    -2: Prior("event", 0.2, detail=2, is_daily=True),
    1: Prior("event", 0.08, detail=2),
}
"""By days after the event."""

FLAG = Prior("event", 3, drift=3e-5, occasion="flag")
FLAG_BY_WEEKDAY = Prior("event", 0.028, detail=2, is_daily=True)
FLAG_BY_NAME = Prior("event", 10, detail=1, occasion="flag")
AFTER_FLAG = Prior("event", 0.1, detail=2, occasion="nearby")
FIRST_DAY_OF_FLAG = Prior("event", 0.05, detail=2)

SLOPE = Prior("number", 1.5, drift=3e-6)
AFTER_PRICE_CUT = Prior("number", 0.1, detail=2)
NEW_SLOPE = Prior("number", 3)
BUMP = Prior("number", 0.7, detail=1)
INTERACTION = Prior("number", 0.04, detail=2)
SLOPE_AT_WEEKENDS = INTERACTION._replace(is_daily=True)
EXPOSURE = Prior("exposure", 300, share=0.25)
"""Its input is −4 for a period without an open day, which then sells nothing."""


class FilterConfig(NamedTuple):
    """One Kalman filter's hypothesis about a series. Those that lately forecast best are trusted most."""

    chance: float
    """That it is the right one, before any day has been seen."""
    level: float
    """The level's drift."""
    disturbance: float
    """The disturbance's drift."""
    drift: float
    """Multiplies every other drift."""
    week: float
    """This and the rest multiply a family's prior variances."""
    season: float
    event: float
    number: float
    trend: float

    def variance_of(self, prior: Prior) -> float:
        is_scaled = prior.family in ("week", "season", "event", "number", "trend")
        return prior.variance * (getattr(self, prior.family) if is_scaled else 1)

    def drift_of(self, prior: Prior) -> float:
        return prior.drift * {"level": self.level, "disturbance": self.disturbance}.get(
            prior.family, self.drift
        )


FILTERS = (
    # chance, level, disturbance, drift, week, season, event, number, trend
    FilterConfig(0.38, 0.001, 0.01, 0.02, 0.02, 0.05, 0.017, 0.0055, 0.1),  # mostly noise
    FilterConfig(0.34, 0.0008, 0.1, 1, 0.18, 0.7, 1, 0.037, 0.3),  # ordinary
    FilterConfig(0.08, 0.004, 0.05, 0.67, 1, 2.7, 20, 8, 30),  # strong effects
    FilterConfig(0.12, 0.07, 0.5, 1.7, 0.1, 0.15, 0.44, 2, 10),  # a restless level
    FilterConfig(0.08, 0.0055, 0.14, 12, 1, 6.7, 20, 6.7, 30),  # restless effects
)
